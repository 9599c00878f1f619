"""A pytest plugin that deals the tests out to the workers, and starts their servers side by side.

Tests that need the same servers go to one worker, so that each server starts only once.
Any other file is a group of its own.
"""

import typing

import pytest

from tests.support import stores


class Group(typing.NamedTuple):
    name: str
    #: Folders and files, under tests/.
    paths: tuple = ()
    servers: tuple = ()


SHARING = (
    # These mostly wait, so they can run beside two busy workers. The same name puts both groups
    # on one worker. They are two because even an idle Kafka takes an eighth of a core.
    Group(
        "streams",
        tuple(f"streams/test_{name}" for name in ("kinesis", "pubsub", "pulsar", "services")),
        ("kinesalite", "pubsub", "pulsar"),
    ),
    Group("streams", ("streams/", "training/test_kills.py"), ("kafka", "kinesalite", "pubsub")),
    Group(
        "databases",
        ("conformance/", "databases/", "manual/test_docstrings.py"),
        ("bigquery", "bigtable", "ignite", "mongodb", "opensearch", "postgresql", "prometheus"),
    ),
    Group(
        "stores",
        ("filesystem/", "storage/"),
        ("azurite", "fake-gcs", "hdfs", "minio", "mlflow", "moto", "nginx"),
    ),
)
# Long work comes first, or one worker would still be at it when the others have finished.
_EARLY = (
    *(path for group in SHARING for path in group.paths),
    "training/",
    "pipeline/",
    "release/",
)


def _path_of(item):
    return item.nodeid.partition("::")[0].removeprefix("tests/")


def group_of(item):
    path = _path_of(item)
    return next((group for group in SHARING if path.startswith(group.paths)), Group(path))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    def turn(item):
        places = (at for at, early in enumerate(_EARLY) if _path_of(item).startswith(early))
        return next(places, len(_EARLY))

    items.sort(key=turn)
    for item in items:
        item.add_marker(pytest.mark.xdist_group(group_of(item).name))


def runs_everything(config):
    return config.args_source != pytest.Config.ArgsSource.ARGS and not config.option.keyword


_begun = set()


def pytest_runtest_setup(item):
    """A run of only some tests may need few of a group's servers, so they start at first use."""
    if runs_everything(item.config) and (group := group_of(item)) not in _begun:
        _begun.add(group)
        stores.start_together(group.servers)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item, nextitem):
    """Even an idle server takes time from the tests that follow."""
    try:
        return (yield)
    finally:
        if nextitem is None or group_of(nextitem) != group_of(item):
            for name in group_of(item).servers:
                stores.stop(name)
