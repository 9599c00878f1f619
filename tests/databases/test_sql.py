"""What `from_sql` does on both engines, judged by psycopg and Python's sqlite3."""

import contextlib
import datetime
import decimal
import math
import sqlite3
import time
import uuid

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tensorflow_io.python.sources.databases import passes
from tensorflow_io.python.storage import retries
from tests.databases.helpers import (
    PASSWORD,
    CuttingProxy,
    column,
    graph_of,
    postgresql_url,
    restored,
    unique,
)
from tests.support import stores
from tests.support.elements import assert_same, rows_of
from tests.support.waiting import eventually

psycopg = pytest.importorskip("psycopg")
from_sql = tfio.IODataset.from_sql
HOSTILE = "x'); DROP TABLE people; --"
PEOPLE = [(1, "Ann", 31.5), (2, HOSTILE, None), (3, None, 7.0), (4, "Zoë", 62.0), (90, "", 0.0)]
MANY = 120_000


class Engine:
    def __init__(self, link, endpoint, mark):
        self.link, self.endpoint, self.mark = link, endpoint, mark
        self.people, self.many = unique(), unique()
        link.execute(f"CREATE TABLE {self.people} (id bigint, name text, age double precision)")
        marks = ", ".join(["?" if mark == "?" else "%s"] * 3)
        link.cursor().executemany(f"INSERT INTO {self.people} VALUES ({marks})", PEOPLE[::-1])
        link.execute(
            f"CREATE TABLE {self.many} AS WITH RECURSIVE n(id) AS (SELECT 0 UNION ALL "
            f"SELECT id + 1 FROM n WHERE id < {MANY - 1}) "
            f"SELECT id, '{'x' * 100}' || id AS text FROM n"
        )

    def read(self, table, **keywords):
        return from_sql(f"SELECT * FROM {table}", self.endpoint, **keywords)


@pytest.fixture(scope="module")
def postgresql():
    with psycopg.connect(postgresql_url(), autocommit=True) as link:
        yield Engine(link, postgresql_url(), "$1")


@pytest.fixture(scope="module")
def sqlite(tmp_path_factory):
    path = tmp_path_factory.mktemp("sql") / "a b?#.db"
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as link:
        yield Engine(link, f"sqlite:///{path}", "?")


@pytest.fixture(params=["postgresql", "sqlite"])
def engine(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def proxy():
    with CuttingProxy(stores.server("postgresql").port) as proxy:
        yield proxy


@pytest.mark.parametrize("keywords", [{}, {"key": "id"}, {"key": "id", "parts": 5}])
def test_reads_many_pages_twice(engine, keywords):
    dataset = engine.read(engine.many, **keywords)
    assert column(dataset, "id") == list(range(MANY))
    assert column(dataset.skip(MANY - 1), "text") == [b"x" * 100 + b"%d" % (MANY - 1)]


def test_a_fresh_dataset_can_skip(engine):
    assert column(engine.read(engine.many).skip(MANY - 2), "id") == [MANY - 2, MANY - 1]


@pytest.mark.parametrize("key", ["id", "name"])
def test_parts_of_sparse_and_text_keys(engine, key):
    dataset = engine.read(engine.people, key=key, parts=3, filter="name != None")
    assert sorted(column(dataset, "id")) == [1, 2, 4, 90]


@pytest.mark.parametrize(
    ("filter", "ids"),
    [
        ("age > 10 and id != 4", [1]),
        ("not age > 10", [3, 90]),
        ("name == None or id in (1, 4)", [1, 3, 4]),
        ([("name", "==", HOSTILE)], [2]),
        ([("name", "not in", ["Ann", ""])], [2, 4]),
        ([("id", "in", [])], []),
    ],
)
def test_filters(engine, filter, ids):
    dataset = engine.read(engine.people, filter=filter, key="id", columns=["id"])
    assert list(dataset.element_spec) == ["id"]
    assert column(dataset, "id") == ids


def test_parameters_stay_values(engine):
    query = f"SELECT id FROM {engine.people} WHERE name = {engine.mark}; -- the end"
    assert column(
        from_sql(query, engine.endpoint, parameters=[HOSTILE], filter="id > 1"), "id"
    ) == [2]


def test_nulls_and_labels(engine):
    def read(**keywords):
        return engine.read(engine.people, key="id", **keywords)

    assert_same(rows_of(read())[1], {"id": 2, "name": HOSTILE, "age": math.nan})
    assert column(read(nulls="drop"), "id") == [1, 4, 90]
    assert column(read(nulls="mask"), "name_is_null") == [False, False, True, False, False]
    assert column(read(fill={"age": -1}), "age")[1] == -1
    assert_same(rows_of(read(columns=["name"], label="age"))[0], ({"name": "Ann"}, 31.5))
    with pytest.raises(tf.errors.InvalidArgumentError, match="has a null"):
        list(read(nulls="error"))


def test_an_empty_result(engine):
    dataset = engine.read(f"{engine.people} WHERE id < 0", key="id", parts=3)
    assert (list(dataset), set(dataset.element_spec)) == ([], {"id", "name", "age"})


def test_a_tensor_query(engine):
    spec = {"id": tf.TensorSpec([None], tf.int32)}
    queries = tf.data.Dataset.from_tensor_slices(["SELECT 1 AS id", "SELECT 5 AS id, 6 AS other"])
    dataset = queries.flat_map(lambda query: from_sql(query, engine.endpoint, spec))
    assert column(dataset, "id") == [1, 5]
    assert PASSWORD.encode() not in graph_of(dataset)


def test_resumes_only_with_a_key(engine, tmp_path):
    def read(**keywords):
        return engine.read(engine.many, **keywords).batch(1000)

    assert next(restored(read(key="id"), 70, read(key="id"), tmp_path))["id"][0] == 70_000
    with pytest.raises(ValueError, match="Pass key="):
        restored(read(), 70, read(), tmp_path)
    # Stock tf.data's iterator knows nothing of that, so the source refuses as well.
    with pytest.raises(tf.errors.InvalidArgumentError, match="Pass key="):
        stock = [tf.data.Dataset.prefetch(read(), 1) for _ in range(2)]
        list(restored(stock[0], 70, stock[1], tmp_path))


@pytest.mark.parametrize(
    "query", ["SELECT 1 AS k UNION ALL SELECT 1", "SELECT 1 AS k UNION SELECT NULL"]
)
@pytest.mark.parametrize("parts", [1, 2])
def test_refuses_a_key_that_is_not_unique(engine, query, parts):
    with pytest.raises(tf.errors.InvalidArgumentError, match="nulls or repeated"):
        list(from_sql(query, engine.endpoint, key="k", parts=parts))


@pytest.mark.parametrize(
    ("query", "keywords", "message"),
    [
        ("SELECT * FROM nowhere", {}, "nowhere"),
        ("DELETE FROM {}", {}, "Check the"),
        ("SELECT * FROM {}", {"columns": ["nam"]}, "Did you mean 'name'"),
        ("SELECT * FROM {}", {"filter": "agee > 1"}, "Did you mean 'age'"),
        ("SELECT * FROM {}", {"parts": 2}, "key="),
        ("", {}, "one SELECT"),
    ],
)
def test_mistakes(engine, query, keywords, message):
    with pytest.raises(ValueError, match=message):
        from_sql(query.format(engine.people), engine.endpoint, **keywords)


def test_sqlite_columns_of_mixed_types_and_named_parameters():
    query = "SELECT :a AS n, 1 AS t, x'00ff' AS b UNION ALL SELECT 2.5, 'two', NULL"
    dataset = from_sql(query, "sqlite:///:memory:", parameters={"a": 1}, filter="n > 0")
    assert_same(
        rows_of(dataset), [{"n": 1, "t": "1", "b": b"\0\xff"}, {"n": 2.5, "t": "two", "b": ""}]
    )


def test_sqlite_refuses_a_key_of_mixed_types():
    with pytest.raises(ValueError, match="mixed types"):
        from_sql("SELECT 10 AS k UNION SELECT '9'", "sqlite:///:memory:", key="k")


def test_a_checkpoint_is_refused_once_the_parts_have_moved(tmp_path):
    def read(last):
        query = "WITH r(n) AS (SELECT 0 UNION SELECT n + 1 FROM r WHERE n < ?) SELECT n FROM r"
        return from_sql(query, "sqlite:///:memory:", parameters=[last], key="n", parts=2)

    with pytest.raises(ValueError, match="different dataset"):
        restored(read(9), 7, read(19), tmp_path)


def test_sqlite_files_that_are_missing_or_damaged(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"none\.db"):
        from_sql("SELECT 1", f"sqlite:///{tmp_path}/none.db")
    assert not list(tmp_path.iterdir())
    (tmp_path / "bad.db").write_bytes(b"no database" * 100)
    with pytest.raises(ValueError, match=r"bad\.db.*not a database"):
        from_sql("SELECT * FROM t", f"sqlite:///{tmp_path}/bad.db")


ID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
TYPES = {
    "true": (tf.bool, True),
    "7::int2": (tf.int16, 7),
    "7::int4": (tf.int32, 7),
    "1.5::real": (tf.float32, 1.5),
    "12.25::numeric(6, 2)": (tf.float64, 12.25),
    "'ab'::char(3)": (tf.string, "ab "),
    r"'\x00ff'::bytea": (tf.string, b"\0\xff"),
    "'1970-01-03'::date": (tf.int32, 2),
    "'00:00:02'::time": (tf.int64, 2_000_000),
    "'1970-01-01 02:00:01+02'::timestamptz": (tf.int64, 1_000_000),
    "'1 minute'::interval": (tf.int64, 60_000_000),
    f"'{ID}'::uuid": (tf.string, ID),
    """'{"a": 1}'::jsonb""": (tf.string, '{"a": 1}'),
    "ARRAY[1, 2]": (tf.int32, [1, 2]),
    "ARRAY['a', 'b']": (tf.string, ["a", "b"]),
    "ARRAY[[1, 2], [3, 4]]": (tf.int32, [1, 2, 3, 4]),
    "'NaN'::numeric": (tf.float64, math.nan),
    "ARRAY[1.5]": (tf.float64, [1.5]),
    "'{}'::float8[]": (tf.float64, []),
}


@pytest.mark.parametrize("parameters", [None, [1]])
def test_postgresql_types(postgresql, parameters):
    names = ", ".join(f"{text} AS c{number}" for number, text in enumerate(TYPES))
    query = f"SELECT {names} WHERE {'$1' if parameters else 1} = 1"
    (row,) = from_sql(query, postgresql.endpoint, parameters=parameters)
    for number, (text, (dtype, value)) in enumerate(TYPES.items()):
        assert row[f"c{number}"].dtype == dtype, text
        assert_same(row[f"c{number}"], value, where=text)


def test_postgresql_parameters_of_every_kind(postgresql):
    given = {
        "'2024-01-31'::date": datetime.date(2024, 1, 31),
        "'2024-01-31 05:00Z'::timestamptz": datetime.datetime.fromisoformat(
            "2024-01-31T06:00+01:00"
        ),
        "1.10": decimal.Decimal("1.1"),
        f"'{ID}'": uuid.UUID(ID),
        r"'\x00'::bytea": b"\0",
        "ARRAY[1, 2]::bigint[]": np.array([1, 2]),
        "3": tf.constant(3),
    }
    terms = ", ".join(f"{text} = ${n} AS c{n}" for n, text in enumerate(given, 1))
    (row,) = rows_of(from_sql(f"SELECT {terms}", postgresql.endpoint, parameters=[*given.values()]))
    assert list(row.values()) == [True] * len(given)


def test_postgresql_never_rounds_a_long_integer(postgresql):
    query = "SELECT 9007199254740993::numeric AS n"
    with pytest.raises(tf.errors.InvalidArgumentError, match="would round"):
        list(from_sql(query, postgresql.endpoint))
    assert column(from_sql(query, postgresql.endpoint, dtypes={"n": tf.int64}), "n") == [2**53 + 1]


def test_postgresql_time_keys_and_filters(postgresql):
    moment = "'2024-01-01'::timestamptz + n * interval '1 day'"
    query = f"SELECT n, {moment} AS at FROM generate_series(0, 9) n"
    dataset = from_sql(query, postgresql.endpoint, key="at", parts=3, filter="at >= '2024-01-04'")
    assert column(dataset, "n") == list(range(3, 10))


def test_postgresql_error_in_mid_result_is_no_short_read(postgresql):
    query = "SELECT 1 / (300000 - n) AS x FROM generate_series(1, 400000) n"
    with pytest.raises(tf.errors.InvalidArgumentError, match="division by zero"):
        column(from_sql(query, postgresql.endpoint), "x")


def test_postgresql_endpoints(postgresql, monkeypatch):
    server = stores.server("postgresql")
    libpq = f"host=127.0.0.1 port={server.port} dbname=postgres user=test password={PASSWORD}"
    for endpoint in libpq, postgresql_url().replace("ql:", "ql+psycopg:"):
        dataset = from_sql("SELECT 1 AS x", endpoint)
        assert column(dataset, "x") == [1]
        assert PASSWORD.encode() not in graph_of(dataset)
    stores.use("postgresql", monkeypatch)
    assert column(tfio.experimental.IODataset.from_sql("SELECT 1 AS x"), "x") == [1]


@pytest.mark.parametrize("password", ["wr0ng", "wr0ng%zz", "wr0ng@x/y", "a b wr0ng"])
def test_postgresql_wrong_password_is_not_shown(password):
    # Whatever libpq makes of an odd password, the host stays on loopback.
    server = stores.server("postgresql")
    for endpoint in (
        f"{postgresql_url(password=password)}?hostaddr=127.0.0.1&port={server.port}",
        f"host=127.0.0.1 port={server.port} user=test password={password}",
    ):
        with pytest.raises((PermissionError, ValueError)) as raised:
            from_sql("SELECT 1", endpoint)
        assert "wr0ng" not in str(raised.getrepr(style="native", chain=True))
        assert password != "wr0ng" or isinstance(raised.value, PermissionError)


@pytest.mark.parametrize("keywords", [{}, {"key": "id"}, {"key": "id", "filter": "id >= 0"}])
def test_postgresql_cut_in_mid_read(postgresql, proxy, keywords):
    dataset = from_sql(
        f"SELECT * FROM {postgresql.many}", postgresql_url(proxy.address), **keywords
    )
    proxy.cut_after(6 << 20, 11 << 20)
    assert column(dataset, "id") == list(range(MANY))
    assert proxy.cuts == 2


def test_postgresql_cut_with_another_order_is_an_error(postgresql, proxy):
    query = f"SELECT * FROM {postgresql.many} ORDER BY random()"
    dataset = from_sql(query, postgresql_url(proxy.address))
    proxy.cut_after(8 << 20)
    with pytest.raises(tf.errors.OpError, match="drop or repeat"):
        column(dataset, "id")


def test_postgresql_that_is_down(proxy):
    proxy.set("cut")
    with pytest.raises(ConnectionError, match=proxy.address):
        from_sql("SELECT 1", postgresql_url(proxy.address))


def test_postgresql_idle_connections_are_released(postgresql):
    name = unique()
    query = "SELECT n, repeat('x', 1000) FROM generate_series(1, 30000) n"
    iterator = iter(from_sql(query, f"{postgresql.endpoint}?application_name={name}").batch(100))
    next(iterator)

    def connections(release=True):
        if release:
            passes.release_idle(0)
        count = "SELECT count(*) FROM pg_stat_activity WHERE application_name = %s"
        return postgresql.link.execute(count, [name]).fetchone()[0]

    eventually(lambda: connections(release=False), 1)
    eventually(connections, 0)
    assert [int(batch["n"][0]) for batch in iterator] == list(range(101, 30001, 100))


def test_postgresql_infinite_times_keep_their_order(postgresql):
    values = "('-infinity'), ('1970-01-02'), (NULL), ('infinity')"
    query = (
        f"SELECT v::date AS d, v::timestamptz AS t, ARRAY[v::date] AS l FROM (VALUES {values}) x(v)"
    )
    batch = next(iter(from_sql(query, postgresql.endpoint, fill={"d": 0, "t": 0, "l": 0}).batch(4)))
    days = [-(1 << 31), 1, 0, (1 << 31) - 1]
    assert batch["d"].numpy().tolist() == batch["l"].values.numpy().tolist() == days
    assert batch["t"].numpy().tolist() == [-(1 << 63), 86_400_000_000, 0, (1 << 63) - 1]
    with pytest.raises(tf.errors.OpError, match=r"too late|overflow"):
        rows_of(from_sql("SELECT '294276-01-01'::timestamp AS t", postgresql.endpoint))


def test_postgresql_statement_timeout_does_not_count_a_slow_program(postgresql):
    query = "SELECT n, repeat('x', 1000) FROM generate_series(1, 80000) n"
    endpoint = f"{postgresql.endpoint}?options=-c%20statement_timeout%3D2000"
    batches = iter(from_sql(query, endpoint, key="n").batch(1000))
    first = next(batches)
    time.sleep(3)
    assert [n for x in (first, *batches) for n in x["n"].numpy()] == list(range(1, 80_001))


def test_postgresql_outage_is_waited_out(postgresql, proxy, monkeypatch):
    monkeypatch.delenv("TFIO_MAX_RETRIES")
    monkeypatch.setenv("TFIO_OUTAGE_SECONDS", "60")
    dataset = from_sql(f"SELECT * FROM {postgresql.many}", postgresql_url(proxy.address), key="id")
    # A random pause could otherwise last from before the warning is due until the server is back.
    monkeypatch.setattr(retries, "_UNREMARKED_SECONDS", 0)
    proxy.cut_for(4)
    with pytest.warns(UserWarning, match="TFIO_OUTAGE_SECONDS"):
        assert column(dataset, "id") == list(range(MANY))
