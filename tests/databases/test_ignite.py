"""Ignite, through the real pyignite. See fake_ignite.py for the server."""

import collections
import datetime
import ssl

import pytest
import tensorflow as tf
import trustme

import tensorflow_io as tfio
from tests.databases import fake_ignite
from tests.databases.fake_ignite import FakeIgnite
from tests.databases.helpers import PASSWORD, CuttingProxy, column, graph_of, restored, unique
from tests.support.elements import assert_same, rows_of
from tests.support.waiting import eventually

pyignite = pytest.importorskip("pyignite")
types = pytest.importorskip("pyignite.datatypes")
from_ignite = tfio.IODataset.from_ignite
MANY = 1300


def new_cache(entries, at=None, **options):
    with fake_ignite.client(at, **options) as client:
        cache = client.get_or_create_cache(unique())
        for key, value in entries:
            cache.put(key, value)
        return cache.name


@pytest.fixture(scope="module")
def address():
    return fake_ignite.address()


@pytest.fixture(scope="module")
def many():
    return new_cache((n, f"value {n}") for n in range(MANY))


@pytest.fixture(scope="module")
def select():
    name, rows = unique(), ", ".join(f"({n}, 'n{n}', {n or 'NULL'})" for n in range(MANY))
    with fake_ignite.client() as client:
        client.sql(f"CREATE TABLE {name} (ID BIGINT PRIMARY KEY, NAME VARCHAR, SCORE DOUBLE)")
        client.sql(f"INSERT INTO {name} (ID, NAME, SCORE) VALUES {rows}")
    return f"SELECT ID, NAME, SCORE FROM {name}"


@pytest.mark.parametrize("parts", [1, 3])
def test_scans_many_pages_twice(address, many, parts):
    dataset = from_ignite(many, address, parts=parts)
    keys = column(dataset, "key")
    assert sorted(keys) == list(range(MANY))
    assert column(dataset, "value") == [b"value %d" % key for key in keys]


def test_objects_are_nested_dicts(address):
    def kind(name, **fields):
        return pyignite.GenericObjectMeta(name, (), {}, schema=collections.OrderedDict(fields))

    place = kind("Place", city=types.String, at=types.DoubleArrayObject)
    person = kind("Person", home=types.BinaryObject, seen=types.TimestampObject, n=types.IntObject)
    seen = datetime.datetime.fromtimestamp(86_400)
    cache = new_cache([("a", person(home=place(city="Oslo", at=[1.5, 2]), seen=(seen, 7000), n=3))])
    value = {"home": {"city": "Oslo", "at": [1.5, 2.0]}, "seen": 86_400_000_007, "n": 3}
    assert_same(rows_of(from_ignite(cache, address)), [{"key": "a", "value": value}])
    assert_same(rows_of(from_ignite(cache, address, columns=["value.n"])), [{"value.n": 3}])


def test_an_empty_cache(address):
    assert not list(from_ignite(new_cache([]), address, columns={"key": tf.int64}))


def test_sql(address, select, tmp_path):
    def read(**keywords):
        return from_ignite(None, address, query=select, key="ID", **keywords)

    assert column(read(parts=3), "ID") == list(range(MANY))
    assert column(read(filter="ID < 2", fill={"SCORE": -1}), "SCORE") == [-1, 1]
    assert column(read(filter="ID < 0"), "ID") == []
    assert [int(row["ID"]) for row in restored(read(), MANY - 2, read(), tmp_path)] == [1298, 1299]
    query = f"{select} WHERE NAME IN (?, ?)"
    assert column(from_ignite(None, address, query=query, parameters=["n5", "') --"]), "ID") == [5]


def test_mistakes(address, many):
    with pytest.raises(FileNotFoundError, match="nowhere"):
        from_ignite("nowhere", address)
    with pytest.raises(ValueError, match="Check the name or query"):
        from_ignite(None, address, query="SELECT * FROM nowhere")
    with pytest.raises(ValueError, match="Pass query="):
        from_ignite(many, address, filter="key > 1")


def test_empty_pages_cuts_and_connections():
    with FakeIgnite() as server, CuttingProxy(server.port) as proxy:
        cache = new_cache(((n, "x" * 200) for n in range(MANY)), server.address)
        server.empty_pages = True
        dataset = from_ignite(cache, proxy.address)
        proxy.cut_after(250_000)
        assert column(dataset, "key") == list(range(MANY))
        assert proxy.cuts == 1
        eventually(lambda: len(server.sessions), 0)


def test_login(monkeypatch):
    with FakeIgnite(("test", PASSWORD)) as server:
        cache = new_cache([(1, 2)], server.address, username="test", password=PASSWORD)
        dataset = from_ignite(cache, server.address, username="test", password=PASSWORD)
        assert column(dataset, "value") == [2]
        assert PASSWORD.encode() not in graph_of(dataset)
        monkeypatch.setenv("IGNITE_USERNAME", "test")
        monkeypatch.setenv("IGNITE_PASSWORD", "wr0ng")
        with pytest.raises(PermissionError, match="password is wrong"):
            from_ignite(cache, server.address)


def test_tls_checks_the_certificate(tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with FakeIgnite(tls=context) as server:
        query = {"query": "SELECT 7 AS N", "endpoint": server.address}
        assert column(from_ignite(None, tls={"ca_file": tmp_path / "ca.pem"}, **query), "N") == [7]
        with pytest.raises(ConnectionError, match="tls="):
            from_ignite(None, tls=True, **query)
