"""What a release stored of its databases, written out by hand."""

import contextlib
import json
import sqlite3

import pytest

import tensorflow_io as tfio
from tensorflow_io.bigquery import BigQueryTestClient
from tensorflow_io.python.ops.runtime import library
from tests.databases.helpers import column
from tests.databases.test_bigquery import fake, session

# One int64 column, n.
SCHEMA = (
    "/////3gAAAAQAAAAAAAKAAwABgAFAAgACgAAAAABBAAMAAAACAAIAAAABAAIAAAABAAAAAEAAAAUAAAAEAAUAAgABgAHAA"
    "wAAAAQABAAAAAAAAECEAAAABwAAAAEAAAAAAAAAAEAAABuAAAACAAMAAgABwAIAAAAAAAAAUAAAAA="
)


@pytest.fixture
def endpoint(tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "a.db")) as database:
        database.executescript("CREATE TABLE t (n); INSERT INTO t VALUES (9), (1), (5), (4)")
    return f"sqlite:///{tmp_path}/a.db"


def test_a_query_in_a_graph(endpoint):
    arguments = {
        "endpoint": endpoint,
        "query": "SELECT n FROM t",
        "parameters": None,
        "filter": None,
        "key": "n",
        "parts": 2,
        "table": {"columns": None, "dtypes": {}, "shapes": {}, "fill": {}, "nulls": "fill"},
        "found": {
            "format": "tfio-database/1",
            "schema": SCHEMA,
            "parts": [[None, 5], [5, None]],
            "notes": {},
        },
    }
    request = {"source": "sql", "arguments": arguments, "counted": False}
    request["layout"] = "038cec2f5067e53d4c1dcb50b54a0de0"
    spec = f"tfio/1 python {endpoint.encode().hex()}\n{json.dumps(request)}"
    ids = [0, 1, 1 << 40, 1 << 40 | 1]
    (found,) = library.ops.io_gather(spec, ids, dtypes=["int64"], columns=[0, 0], read_ahead=False)
    assert found.numpy().tolist() == [1, 4, 5, 9]


def test_a_bigquery_session():
    with fake([3, 2]) as address:
        stored = {
            "format": "tfio-bigquery-session/1",
            "source": {"endpoint": "", "path": "projects/p/datasets/d/tables/t", "schema": SCHEMA},
            "streams": session("d", ["n"], address=address)
            .get_streams()
            .numpy()
            .astype(str)
            .tolist(),
            "columns": ["n"],
            "dtypes": {},
            "fill": {},
            "nulls": None,
        }
        restored = BigQueryTestClient(address).restore_session(json.dumps(stored))
        assert sorted(column(restored.parallel_read_rows(), "n")) == [0, 1, 2, 1000, 1001]


def test_shards_of_rows_in_no_order_warn(endpoint, recwarn):
    tfio.IODataset.from_sql("SELECT n FROM t", endpoint, key="n").shard(2, 0)
    assert not recwarn
    with pytest.warns(UserWarning, match="their shards may overlap.*key="):
        tfio.IODataset.from_sql("SELECT n FROM t", endpoint).shard(2, 0)
