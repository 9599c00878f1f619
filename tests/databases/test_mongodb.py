"""A real MongoDB, judged by pymongo."""

import datetime
import json
import math

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tensorflow_io.python.sources.databases import passes
from tests.databases.helpers import PASSWORD, CuttingProxy, column, graph_of, numbers, unique
from tests.databases.servers import mongodb, new_collection
from tests.support import stores
from tests.support.elements import assert_same, rows_of
from tests.support.waiting import eventually

bson = pytest.importorskip("bson")
json_util = pytest.importorskip("bson.json_util")
MongoDBIODataset = tfio.experimental.mongodb.MongoDBIODataset
MongoDBWriter = tfio.experimental.mongodb.MongoDBWriter
MANY, ID = 45_000, "0123456789abcdef01234567"
DAY = datetime.datetime(1970, 1, 2)
PEOPLE = [
    {"_id": 1, "name": "Ann", "age": 31, "home": {"city": "Oslo"}, "tags": ["a", "b"], "at": DAY},
    {"_id": 2, "name": "$where", "age": 2.5, "tags": [], "friend": bson.ObjectId(ID)},
    {"_id": 3, "name": None, "home": {"city": "Lima"}, "tags": "c"},
]


@pytest.fixture(scope="module")
def uri():
    return stores.server("mongodb").url


@pytest.fixture(scope="module")
def many():
    return new_collection([{"n": n, "text": "x" * 50} for n in range(MANY)])


@pytest.fixture(scope="module")
def people():
    return new_collection(PEOPLE)


def read(collection, uri=None, **keywords):
    return tfio.IODataset.from_mongodb(
        uri or stores.server("mongodb").url, "test", collection, **keywords
    )


@pytest.mark.parametrize("keywords", [{"parts": 3}, {"key": None}, {"key": "n", "columns": ["n"]}])
def test_reads_many_pages_twice(many, keywords):
    dataset = read(many, **keywords)
    assert column(dataset, "n") == column(dataset, "n") == list(range(MANY))


def test_json_is_relaxed_extended_json(uri):
    odd = {"_id": bson.ObjectId(ID), "at": DAY, "b": b"\xff", "long": bson.Int64(2**60), "s": "é"}
    odd |= {"d": bson.Decimal128("1.10"), "code": bson.Code("f()"), "far": bson.DatetimeMS(2**62)}
    documents = [{"_id": 1, "x": [math.inf]}, odd]
    texts = numbers(MongoDBIODataset(uri, "test", new_collection(documents)))
    assert list(map(json.loads, texts)) == [json.loads(json_util.dumps(x)) for x in documents]


def test_json_takes_a_query_and_fields(uri, people):
    dataset = MongoDBIODataset(uri, "test", people, query={"age": {"$gt": 3}}, columns=["name"])
    assert [json.loads(text) for text in numbers(dataset)] == [{"_id": 1, "name": "Ann"}]


def test_typed_columns(people):
    rows = rows_of(read(people, fill={"at": -1}))
    first = {"_id": 1, "name": "Ann", "age": 31.0, "home": {"city": "Oslo"}, "tags": ["a", "b"]}
    assert_same(rows[0], first | {"at": 86_400_000_000, "friend": ""})
    assert_same([row["tags"] for row in rows[1:]], [[], ["c"]])
    assert (rows[1]["friend"], rows[1]["at"], math.isnan(rows[2]["age"])) == (ID.encode(), -1, True)
    assert column(read(people, columns=["home.city"], nulls="drop"), "home.city") == [
        b"Oslo",
        b"Lima",
    ]


@pytest.mark.parametrize(
    ("filter", "ids"),
    [
        ("name != 'Ann'", [2]),
        ("not age > 3", [2]),
        ("name == '$where' or home.city in ['Lima']", [2, 3]),
        ("age == None", [3]),
        ("at > '1970-01-01'", [1]),
        (f"friend == '{ID}'", [2]),
        ("age > 100", []),
    ],
)
def test_filters(people, filter, ids):
    assert column(read(people, filter=filter, columns=["_id"]), "_id") == ids


def test_decimals_are_floats_or_exact_text():
    name = new_collection([{"x": bson.Decimal128("1.10")}, {"x": 2}])
    assert column(read(name), "x") == [1.1, 2]
    assert column(read(name, dtypes={"x": tf.string}), "x") == [b"1.10", b"2"]


def test_pipeline(many):
    stages = [{"$group": {"_id": {"$mod": ["$n", 2]}, "total": {"$sum": "$n"}}}]
    dataset = read(many, query={"n": {"$lt": 5}}, pipeline=stages, key="total")
    assert_same(rows_of(dataset), [{"_id": 1, "total": 4}, {"_id": 0, "total": 6}])


def test_ids_of_several_types_are_all_read():
    ids = [1, 2.5, "a", "b", {"x": 1}, bson.ObjectId(ID), DAY]
    name = new_collection([{"_id": each, "n": n} for n, each in enumerate(ids)])
    assert column(read(name, parts=3, columns=["n"]), "n") == list(range(len(ids)))


def test_a_view_needs_no_id(uri, people):
    with mongodb() as database:
        view = database.create_collection(unique(), viewOn=people, pipeline=[{"$unset": "_id"}])
    assert len(list(MongoDBIODataset(uri, "test", view.name))) == 3


def test_later_documents_that_differ():
    name = new_collection([{"n": n} for n in range(1500)] + [{"n": 0.5, "late": 1}])
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"holds 0\.5"):
        column(read(name, columns=["n"]), "n")
    with pytest.warns(UserWarning, match="'late'"):
        assert column(read(name, dtypes={"n": tf.float32}), "n")[-1] == 0.5
    assert column(read(name, columns={"late": tf.int32}, nulls="drop"), "late") == [1]


def test_an_empty_collection(uri):
    name = new_collection([])
    assert list(MongoDBIODataset(uri, "test", name, parts=2)) == []
    assert list(read(name, columns={"x": tf.int64})) == []


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"filter": "agee > 1"}, "no document has"),
        ({"columns": ["nam"]}, "Did you mean"),
        ({"query": {"$bad": 1}}, "unknown top level operator"),
        ({"pipeline": [{"$out": "x"}]}, "neither write"),
        ({"key": "name"}, "nulls or repeated"),
        ({"filter": [("$where", "==", "1")]}, "not the name of a field"),
    ],
)
def test_mistakes(people, keywords, message):
    with pytest.raises((ValueError, tf.errors.InvalidArgumentError), match=message):
        list(read(people, **keywords))


def test_a_missing_collection():
    with pytest.raises(FileNotFoundError, match="no such collection"):
        read("nowhere")


def test_login(uri, people, monkeypatch):
    user = unique()
    with mongodb() as database:
        database.command("createUser", user, pwd=PASSWORD, roles=["read"])
    good = f"{uri.replace('//', f'//{user}:{PASSWORD}@')}/test"
    assert PASSWORD.encode() not in graph_of(dataset := read(people, good))
    assert len(list(dataset)) == 3
    monkeypatch.setenv("MONGODB_URI", good)
    assert len(list(MongoDBIODataset(None, "test", people))) == 3
    for password, kind in ("wr0ng", PermissionError), ("wr0ng@x", ValueError):
        for opener in MongoDBIODataset, MongoDBWriter:
            with pytest.raises(kind) as raised:
                opener(good.replace(PASSWORD, password), "test", people)
            assert "wr0ng" not in str(raised.getrepr(style="native", chain=True)).replace(
                '"wr0ng', ""
            )


@pytest.mark.parametrize("keywords", [{}, {"key": None}])
def test_cut_in_mid_read(many, keywords):
    with CuttingProxy(stores.server("mongodb").port) as proxy:
        dataset = read(many, f"mongodb://{proxy.address}", **keywords)
        proxy.cut_after(2_500_000)
        assert (column(dataset, "n"), proxy.cuts) == (list(range(MANY)), 1)


def test_an_idle_cursor_is_released():
    name = new_collection([{"_id": n, "n": n} for n in range(MANY)])
    iterator = iter(read(name, columns=["n"]).batch(100))
    next(iterator)
    with mongodb() as database:

        def cursors():
            idle = [{"$currentOp": {"idleCursors": True}}, {"$match": {"ns": f"test.{name}"}}]
            return len(list(database.client.admin.aggregate(idle)))

        eventually(cursors, 1)
        eventually(lambda: passes.release_idle(0) or cursors(), 0)
    assert [int(batch["n"][0]) for batch in iterator] == list(range(100, MANY, 100))


def test_writer(uri):
    name, document = unique(), {"n": 0}
    with MongoDBWriter(uri, "test", name) as writer:
        writer.write(document)
        writer.write(tf.constant(f'{{"_id": {{"$oid": "{ID}"}}, "n": 1}}'))
        writer.write_many({"n": np.int32(n), "x": np.ones(2)} for n in range(2, 1500))
        with pytest.raises(ValueError, match="duplicate key"):
            writer.write({"_id": bson.ObjectId(ID)})
        with pytest.raises(TypeError, match="dict"):
            writer.write([1])
    with mongodb() as database:
        stored = list(database[name].find())
    assert [each["n"] for each in stored] == list(range(1500))
    assert (document, stored[1]["_id"], stored[2]["x"]) == ({"n": 0}, bson.ObjectId(ID), [1, 1])
