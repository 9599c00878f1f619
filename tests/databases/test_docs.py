import struct
import time

import pytest

from tests.databases import remote_write, servers
from tests.databases.helpers import column, postgresql_url, unique
from tests.support import stores
from tests.support.docs import run_examples
from tests.support.elements import assert_same, rows_of


def test_examples(monkeypatch):
    trips, person = unique(), unique()
    with pytest.importorskip("psycopg").connect(postgresql_url()) as link:
        link.execute(
            f"CREATE TABLE {trips} AS SELECT id, 'Oslo' AS city, id * 0.1 AS km, 2 AS riders, "
            "id * 3 AS fare FROM generate_series(1, 20) AS id"
        )
    with servers.ignite() as client:
        client.get_or_create_cache(person).put(1, "Ann")
        client.sql(f"CREATE TABLE {person} (ID BIGINT PRIMARY KEY, AGE BIGINT)")
        client.sql(f"INSERT INTO {person} VALUES (1, 31), (2, 7)")
    metrics, load = stores.server("prometheus").url, unique()
    remote_write.write(metrics, {"__name__": load}, [(int(time.time() - 3660) * 1000, 0.5)])
    articles = [{"title": "The sea", "year": year} for year in (2019, 2021)]
    stores.use("bigtable", monkeypatch)
    replace = {
        "postgresql://reader@db.example.com/taxi": postgresql_url(),
        "FROM trips": f"FROM {trips}",
        "mongodb://db.example.com": stores.server("mongodb").url,
        '"shop"': repr(unique()),
        "https://search.example.com:9200": stores.server("opensearch").url,
        '"articles"': repr(servers.new_index(articles)),
        "http://metrics.example.com:9090": metrics,
        "node_load1": load,
        "BigQueryClient()": f"BigQueryClient(endpoint={stores.server('bigquery').url!r})",
        "my-project": "p",
        "my-instance": "i",
        '"births"': '"t"',
        "census": servers.new_bigquery_table("SELECT 3.5 AS weight, CAST(NULL AS STRING) AS state"),
        "sensors": servers.new_bigtable([(b"oslo#1", "f:wind", struct.pack(">d", 4), 0)]),
        "grid.example.com:10800": stores.server("ignite").address,
        '"people"': repr(person),
        "PERSON": person,
    }
    found = run_examples("docs/databases.md", replace=replace)

    assert sorted(found["fares"].numpy()) == list(range(18, 61, 3))
    assert column(found["local"], "x") == [2]
    assert (len(list(found["orders"])), len(list(found["texts"]))) == (2 * 90, 2 * 101)
    assert column(found["articles"], "year") == [2021]
    assert found["jobs"][""][""][load] == 0.5
    assert [float(value) for _, value in found["live"]] == [1]
    assert_same(rows_of(found["my_births"]), [{"state": "?", "weight": 3.5}])
    assert_same(rows_of(found["readings"]), [("oslo#1", [0, 4])])
    assert (column(found["entries"], "value"), column(found["adults"], "ID")) == ([b"Ann"], [1])
