"""A pytest plugin that lets a run of the whole suite take a sample of a test with many cases.

    @pytest.mark.sweep(every=3)

Such a test runs all its cases when its file or name is chosen, or with `--every=1`.
"""

import collections

import pytest

from tests.support import scheduling


def pytest_addoption(parser):
    parser.addoption(
        "--every", type=int, metavar="N", help="run one in N cases of each test, so all with 1"
    )


def pytest_configure(config):
    config.addinivalue_line("markers", "sweep(every): the whole suite runs one case in `every`")
    if config.option.every is not None and config.option.every < 1:
        raise pytest.UsageError("--every must be 1 or more.")


def _every(item):
    if item.config.option.every:
        return item.config.option.every
    mark = item.get_closest_marker("sweep")
    return mark.kwargs["every"] if mark and scheduling.runs_everything(item.config) else 1


def pytest_collection_modifyitems(config, items):
    """Keeps diagonals of each test's table of cases, so that one argument's values take turns.

    With 50 sources and three pipelines, a third of the cases still meets each source once.
    """
    numbers = collections.defaultdict(dict)
    kept, left_out = [], []
    for item in items:
        diagonal = 0
        # Unlike `params`, this has one entry for the arguments that vary together.
        for axis, value in enumerate(item.callspec._idlist if hasattr(item, "callspec") else ()):
            known = numbers[item.parent, item.originalname, axis]
            diagonal += known.setdefault(value, len(known))
        (left_out if diagonal % _every(item) else kept).append(item)
    config.hook.pytest_deselected(items=left_out)
    items[:] = kept
