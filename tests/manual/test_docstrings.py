"""What `help()` shows of each public function and class, and whether its example is true."""

import doctest
import importlib
import inspect
import re
import shutil
import time

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tensorflow_io.python.ops.runtime import hints
from tensorflow_io.python.sources.files import detection
from tensorflow_io.python.storage import registry
from tests.databases import remote_write, servers
from tests.databases.helpers import unique
from tests.manual import example_files
from tests.release import surface
from tests.support import stores
from tests.support.kafka import MockCluster
from tests.support.services import kinesis, pubsub  # noqa: F401
from tests.support.stores import s3  # noqa: F401

# A store's methods are for its author to override, and the example of `register_store` shows how.
EXEMPT = re.compile(r"Store(\..*)?|Stateful\..*|BigQueryClient\.(DataFormat|FieldMode)")
#: These take arguments, but no value of the right type makes them fail.
NEVER_FAIL = re.compile(
    r".*\.(bigtable|bigtable_rows|atds)\..*|.*\.urls\..*|.*\.(glob_escape|parse_uri|is_tar|AddRun"
    r"|call|compute_output_shape|ignore_errors)|.*\.(Position|Stat|Info|Timestamp|ObjectStore"
    r"|EventMultiplexer|BigQuery(Test)?Client|VarLenFeatureWithRank)"
)


def public():
    """By the name that it is defined under, each public function, method and class of ours."""
    found = {}
    streams = [tfio.IODataset.stream(), tfio.experimental.IODataset.stream()]
    values = [getattr(each, name) for each in streams for name in dir(each) if name[0] != "_"]
    values += [resolve(name) for name in surface.names()]
    for value in values:
        value = getattr(value, "__func__", value)
        is_code = inspect.isfunction(value) or inspect.isclass(value)
        is_ours = is_code and value.__module__.startswith("tensorflow_io")
        if is_ours and not EXEMPT.fullmatch(value.__qualname__):
            found[f"{value.__module__}.{value.__qualname__}"] = value
    return dict(sorted(found.items()))


def resolve(name):
    try:
        return importlib.import_module(name)
    except ImportError:
        parent, _, last = name.rpartition(".")
        return getattr(resolve(parent), last)


PUBLIC = public()


def parameters_of(value):
    """A class that is only made by its factories has none."""
    is_made_by_factories = inspect.isclass(value) and "Args:" not in (value.__doc__ or "")
    if is_made_by_factories and "__init__" not in vars(value):
        return []
    return [
        x for x in inspect.signature(value).parameters.values() if x.name not in ("self", "cls")
    ]


def faults_of(name, value):
    text, parameters = inspect.cleandoc(value.__doc__ or ""), parameters_of(value)
    described = re.search(r"^Args:\n((?:    .*\n)+)", text, re.M)
    names = re.findall(r"^    \**(\w+):", described[1], re.M) if described else []
    result = "None" if inspect.isclass(value) else str(inspect.signature(value).return_annotation)
    types = [str(each.annotation) for each in parameters] + [result]
    checks = {
        "arguments": names == [each.name for each in parameters],
        "result": ("\nReturns:" in text) == (result != "None"),
        "errors": "\nRaises:" in text or not parameters or NEVER_FAIL.fullmatch(name),
        "example": "\nExamples:\n    >>> " in text,
        "types": not any(re.search(r"\bAny\b|_empty", each) for each in types),
        "points to a file": not re.search(r"docs/|\.md\b|examples/", text),
    }
    return [fault for fault, passes in checks.items() if not passes]


def test_each_has_arguments_result_errors_types_and_an_example():
    assert len(PUBLIC) > 250
    faults = {name: faults_of(name, value) for name, value in PUBLIC.items()}
    assert {name: found for name, found in faults.items() if found} == {}


def test_editors_are_offered_the_options_that_the_formats_take():
    # The options of a TFDS shard come from its folder, and never from a user.
    formats = set(detection.FORMATS) - {"tfds"}
    taken = {name for format in formats for name in detection.options_of(format)}
    assert set(hints.ReadOptions.__annotations__) == taken


def test_a_decorated_function_shows_its_own_signature():
    assert [*inspect.signature(tfio.audio.resample).parameters][:3] == [
        "input",
        "rate_in",
        "rate_out",
    ]
    assert tfio.audio.resample.__name__ == "resample"
    assert tfio.IODataset.take.__doc__ == tf.data.Dataset.take.__doc__


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    example_files.write_all(folder := tmp_path_factory.mktemp("examples"))
    return folder


@pytest.fixture(scope="module")
def kafka():
    with MockCluster() as cluster:
        yield cluster


def on_kafka(request, variables):
    cluster = request.getfixturevalue("kafka")
    cluster.fill(topic := cluster.new_topic(), [b"first", b"second"])
    return {"localhost:9092": cluster.servers, '"events"': repr(topic)}


def on_kinesis(request, variables):
    (stream := request.getfixturevalue("kinesis")()).put([b"first"])
    return {'"visits"': repr(stream.name)}


def on_pubsub(request, variables):
    (queue := request.getfixturevalue("pubsub")()).put([b"first"])
    return {
        "projects/shop/topics/sales": queue.topic,
        "projects/shop/subscriptions/training": queue.path,
    }


def on_pulsar(request, variables):
    url, topic = stores.server("pulsar").url, unique()
    with tfio.experimental.streaming.PulsarWriter(url, topic) as writer:
        writer.write(b"first")
    return {"pulsar://localhost:6650": url, '"orders"': repr(topic)}


def on_mongodb(request, variables):
    collection = servers.new_collection([{"price": 9.5}])
    return {"mongodb://localhost": stores.server("mongodb").url, '"orders"': repr(collection)}


def on_ignite(request, variables):
    with servers.ignite() as client:
        client.get_or_create_cache(cache := unique()).put(1, "Ann")
    return {"localhost:10800": stores.server("ignite").address, '"people"': repr(cache)}


def on_prometheus(request, variables):
    url, metric = stores.server("prometheus").url, unique()
    remote_write.write(url, {"__name__": metric}, [(int(time.time() - 90) * 1000, 0.5)])
    return {"http://localhost:9090": url, "node_load1": metric}


def on_opensearch(request, variables):
    index = servers.new_index([{"title": "The sea"}])
    return {"http://localhost:9200": stores.server("opensearch").url, '"articles"': repr(index)}


def on_bigtable(request, variables):
    stores.use("bigtable", request.getfixturevalue("monkeypatch"))
    table = servers.new_bigtable([(b"oslo#1", "f:speed", b"calm", 0)])
    return {"my-project": "p", "my-instance": "i", '"wind"': repr(table)}


def on_bigquery(request, variables):
    """The methods of a session take for granted the one that `read_session`'s example makes."""
    from tensorflow_io.bigquery import BigQueryClient

    url, dataset = stores.server("bigquery").url, servers.new_bigquery_table("SELECT 3.5 AS weight")
    session = BigQueryClient(endpoint=url).read_session("projects/p", "p", "t", dataset, None)
    variables["session"] = session
    names = {"my-project": "p", '"births"': '"t"', '"census"': repr(dataset)}
    return {"BigQueryClient()": f"BigQueryClient(endpoint={url!r})", **names}


def on_s3(request, variables):
    return {"s3://my-bucket": request.getfixturevalue("s3").url}


#: By a word that shows that an example needs a server: what fills it, and gives its own names.
SERVERS = {
    "localhost:9092": on_kafka,
    '"visits"': on_kinesis,
    "projects/shop": on_pubsub,
    "pulsar://": on_pulsar,
    "mongodb://": on_mongodb,
    "localhost:10800": on_ignite,
    "localhost:9090": on_prometheus,
    "localhost:9200": on_opensearch,
    "my-instance": on_bigtable,
    "session": on_bigquery,
    "s3://my-bucket": on_s3,
}


@pytest.mark.parametrize("name", PUBLIC)
def test_the_example(name, files, tmp_path, monkeypatch, request):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "files"))
    monkeypatch.setattr(registry, "_registered", {})
    monkeypatch.setattr(registry, "_watchers", [])
    text = inspect.cleandoc(PUBLIC[name].__doc__).partition("Examples:")[2]
    variables = {"np": np, "tf": tf, "tfio": tfio}
    for prepare in [prepare for word, prepare in SERVERS.items() if word in text]:
        for old, new in prepare(request, variables).items():
            text = text.replace(old, new)
    example, report = doctest.DocTestParser().get_doctest(text, variables, name, None, 0), []
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
    failed, tried = runner.run(example, out=report.append)
    assert tried and not failed, "".join(report)
