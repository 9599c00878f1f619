"""Each database connector against its maker's bare client, and against the old library."""

from __future__ import annotations

import contextlib
import json
import os
import struct
import urllib.parse
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from tools.benchmarks.suites import Case, Contender, Job

REQUIREMENTS = ["psycopg[binary]", "pytest"]
ROWS, DOCUMENTS, HITS, CELLS, STEPS, SERIES = 1_000_000, 200_000, 100_000, 20_000, 20_000, 20
BATCH, START_MS, GOAL = 4096, 1_700_000_000_000, 1 / 1.5
QUERY = "SELECT * FROM numbers"


@contextlib.contextmanager
def prepare(folder: Path) -> Iterator[dict[str, str]]:
    """The servers run until this process ends."""
    import sqlite3

    import psycopg

    from tests.databases import remote_write, servers
    from tests.support.stores import server
    from tools.servers.databases import PASSWORD

    postgresql = f"postgresql://test:{PASSWORD}@{server('postgresql').address}/postgres"
    with psycopg.connect(postgresql, autocommit=True) as link:
        columns = "n::bigint AS id, n % 10 AS label, n / 7.0::float8 AS x, (n / 3.0)::real AS y"
        link.execute(f"CREATE TABLE numbers AS SELECT {columns} FROM generate_series(1, {ROWS}) n")
        link.execute("VACUUM ANALYZE numbers")
    with contextlib.closing(sqlite3.connect(folder / "a.db", isolation_level=None)) as embedded:
        embedded.execute(
            "CREATE TABLE numbers AS WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 "
            f"FROM r WHERE n < {ROWS}) SELECT n AS id, n % 10 AS label, n / 7.0 AS x FROM r"
        )
    for series in range(SERIES):
        labels = {"__name__": "m", "job": "j", "instance": str(series)}
        samples = [(START_MS + n * 1000, n / 7) for n in range(0, STEPS, 10)]
        remote_write.write(server("prometheus").url, labels, samples)
    documents = [{"n": n, "x": n / 7, "name": f"name {n}"} for n in range(DOCUMENTS)]
    cells = ((b"%08d" % n, "f:x", struct.pack(">q", n), 0) for n in range(CELLS))
    numbers = f"SELECT n, n / 7 AS x, n / 3 AS y FROM UNNEST(GENERATE_ARRAY(1, {4 * ROWS})) AS n"
    places = {
        "postgresql": [postgresql],
        "prometheus": [server("prometheus").url],
        "mongodb": [server("mongodb").url, "test", servers.new_collection(documents)],
        "opensearch": [server("opensearch").url, servers.new_index(documents[:HITS])],
        "bigquery": [server("bigquery").address, servers.new_bigquery_table(numbers)],
        "bigtable": [servers.new_bigtable(cells)],
    }
    yield {"PLACES": json.dumps(places), **server("bigtable").environment}


def _at(server: str) -> list[str]:
    return json.loads(os.environ["PLACES"])[server]


def _through_tfio(open: Callable[[Any, Path], Any], *clients: str) -> Callable[[Path], Job]:
    """`open` is given the library, ours or the old one. No contender's imports are timed."""

    def setup(folder: Path) -> Job:
        import importlib

        import tensorflow as tf

        import tensorflow_io as tfio

        if tfio.__version__ != "0.37.1":
            for name in ("pyarrow.compute", "tensorflow_io.bigquery", *clients):
                importlib.import_module(name)
        # TensorFlow sets up its runtime, tf.data and AutoGraph at first use, whatever the source.
        list(tfio.experimental.IODataset.range(2).map(lambda number: number + 1))
        return lambda: sum(len(tf.nest.flatten(x)[0]) for x in open(tfio, folder).batch(BATCH))

    return setup


def _our_postgresql(tfio: Any, folder: Path) -> Any:
    return tfio.experimental.IODataset.from_sql(QUERY, *_at("postgresql"))


def _adbc(folder: Path) -> Job:
    import adbc_driver_postgresql.dbapi
    import pyarrow  # noqa: F401

    def job() -> float:
        with adbc_driver_postgresql.dbapi.connect(*_at("postgresql")) as link, link.cursor() as c:
            return len(c.execute(QUERY).fetch_arrow_table())

    return job


def _sqlite3(folder: Path) -> Job:
    import sqlite3

    import numpy as np

    def job() -> float:
        cursor, count = sqlite3.connect(folder / "a.db").execute(QUERY), 0
        while rows := cursor.fetchmany(BATCH):
            count += len([np.array(column) for column in zip(*rows, strict=True)][0])  # noqa: RUF015
        return count

    return job


def _our_prometheus(tfio: Any, folder: Path) -> Any:
    end = START_MS + STEPS * 1000
    return tfio.experimental.IODataset.from_prometheus("m", STEPS, end, *_at("prometheus"))


def _ask(url: str, body: Any = None) -> Any:
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(url, data, {"Content-Type": "application/json"})
    with urllib.request.urlopen(request) as answer:
        return json.load(answer)


def _query_range(folder: Path) -> Job:
    import numpy as np

    def job() -> float:
        count = 0
        for first in range(START_MS // 1000, START_MS // 1000 + STEPS, 10_000):
            form = {"query": "m", "start": first, "end": first + 9999, "step": 1}
            url = f"{_at('prometheus')[0]}/api/v1/query_range?{urllib.parse.urlencode(form)}"
            for series in _ask(url)["data"]["result"]:
                count += len(np.array([float(value) for _, value in series["values"]]))
        return count / SERIES

    return job


def _as_arrays(documents: list[Any]) -> int:
    import numpy as np

    columns = [[each[name] for each in documents] for name in ("n", "x", "name")]
    if "_id" in documents[0]:
        columns.append([str(each["_id"]) for each in documents])
    return min(len(np.array(column)) for column in columns)


def _pymongo(as_json: bool) -> Job:
    import itertools

    import numpy  # noqa: F401
    import pymongo
    from bson import json_util

    def job() -> float:
        uri, database, collection = _at("mongodb")
        with pymongo.MongoClient[Any](uri) as client:
            cursor, count = client[database][collection].find(), 0
            while rows := list(itertools.islice(cursor, BATCH)):
                count += len(list(map(json_util.dumps, rows))) if as_json else _as_arrays(rows)
        return count

    return job


def _scroll(folder: Path) -> Job:
    import numpy  # noqa: F401

    def job() -> float:
        (url, index), count = _at("opensearch"), 0
        page = _ask(f"{url}/{index}/_search?scroll=1m", {"size": 10_000, "sort": ["_doc"]})
        while hits := page["hits"]["hits"]:
            count += _as_arrays([hit["_source"] for hit in hits])
            page = _ask(f"{url}/_search/scroll", {"scroll": "1m", "scroll_id": page["_scroll_id"]})
        return count

    return job


def _our_bigquery(tfio: Any, folder: Path) -> Any:
    address, dataset = _at("bigquery")
    client = tfio.bigquery.BigQueryTestClient(address)
    return client.read_session("projects/p", "p", "t", dataset, None).parallel_read_rows()


def _storage_client(folder: Path) -> Job:
    import grpc
    import pyarrow  # noqa: F401
    from google.cloud import bigquery_storage_v1 as api

    def job() -> float:
        address, dataset = _at("bigquery")
        channel = grpc.insecure_channel(address, [("grpc.max_receive_message_length", -1)])
        transport: Any = api.BigQueryReadClient.get_transport_class("grpc")
        client = api.BigQueryReadClient(transport=transport(channel=channel))
        table = {"table": f"projects/p/datasets/{dataset}/tables/t", "data_format": "ARROW"}
        asked = api.types.ReadSession(table)
        made = client.create_read_session(
            parent="projects/p", read_session=asked, max_stream_count=1
        )
        return len(client.read_rows(made.streams[0].name).to_arrow(made))

    return job


def _our_bigtable(tfio: Any, folder: Path) -> Any:
    table = tfio.bigtable.BigtableClient("p", "i").get_table(*_at("bigtable"))
    return table.read_rows(["f:x"], tfio.bigtable.row_set.empty(), output_type="int64")


def _data_client(folder: Path) -> Job:
    from google.auth.credentials import AnonymousCredentials
    from google.cloud.bigtable import data

    def job() -> float:
        with data.BigtableDataClient(project="p", credentials=AnonymousCredentials()) as client:
            rows = client.get_table("i", *_at("bigtable")).read_rows_stream(data.ReadRowsQuery())
            return len([int(row.cells[0]) for row in rows])

    return job


def _case(title: str, label: str, ours: Callable[[Path], Job], rival: Contender) -> Case:
    return Case(title, [Contender(label, ours), rival], max_rounds=1 if rival.old else 3)


CASES = [
    _case(
        f"PostgreSQL: {ROWS:,} rows of four numbers",
        "from_sql",
        _through_tfio(_our_postgresql, "adbc_driver_postgresql"),
        Contender("ADBC, as one Arrow table", _adbc, goal=GOAL),
    ),
    _case(
        "PostgreSQL: the same, against the old library",
        "from_sql",
        _through_tfio(_our_postgresql, "adbc_driver_postgresql"),
        Contender("tensorflow-io 0.37.1", _through_tfio(_our_postgresql), old=True, goal=10),
    ),
    _case(
        f"SQLite: {ROWS:,} rows of three numbers",
        "from_sql",
        _through_tfio(
            lambda tfio, folder: tfio.IODataset.from_sql(QUERY, f"sqlite:///{folder}/a.db")
        ),
        Contender("sqlite3, to arrays", _sqlite3, goal=GOAL),
    ),
    _case(
        f"Prometheus: {STEPS:,} steps of {SERIES} series",
        "from_prometheus",
        _through_tfio(_our_prometheus),
        Contender("query_range, to arrays", _query_range, goal=GOAL),
    ),
    _case(
        f"MongoDB: {DOCUMENTS:,} documents as columns",
        "from_mongodb",
        _through_tfio(lambda tfio, _: tfio.IODataset.from_mongodb(*_at("mongodb")), "pymongo"),
        Contender("pymongo, to arrays", lambda _: _pymongo(False), goal=GOAL),
    ),
    _case(
        f"MongoDB: {DOCUMENTS:,} documents as JSON",
        "MongoDBIODataset",
        _through_tfio(
            lambda tfio, _: tfio.experimental.mongodb.MongoDBIODataset(*_at("mongodb")), "pymongo"
        ),
        Contender("pymongo and json_util", lambda _: _pymongo(True), goal=GOAL),
    ),
    _case(
        f"OpenSearch: {HITS:,} documents",
        "ElasticsearchIODataset",
        _through_tfio(
            lambda tfio, _: tfio.experimental.elasticsearch.ElasticsearchIODataset(
                *_at("opensearch")
            )
        ),
        Contender("scroll loop, to arrays", _scroll, goal=GOAL),
    ),
    _case(
        f"BigQuery: {4 * ROWS:,} rows of three numbers from bqemulator",
        "parallel_read_rows",
        _through_tfio(_our_bigquery, "google.cloud.bigquery_storage_v1"),
        Contender("BigQueryReadClient, as one Arrow table", _storage_client, goal=GOAL),
    ),
    _case(
        f"Bigtable: {CELLS:,} rows of one cell from the emulator",
        "read_rows",
        _through_tfio(_our_bigtable, "google.cloud.bigtable_v2"),
        Contender("BigtableDataClient", _data_client, goal=GOAL),
    ),
]
