"""A real Prometheus, filled by remote write; and scripted exporters."""

import json
import math
import time

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tests.databases import remote_write
from tests.databases.helpers import PASSWORD, CuttingProxy, graph_of, numbers, unique
from tests.support import stores
from tests.support.elements import assert_same, rows_of
from tests.support.http_server import HttpServer, hang_up, redirect, status

from_prometheus = tfio.experimental.IODataset.from_prometheus
from_scrape = tfio.experimental.IODataset.stream().from_prometheus_scrape
START, MANY = 1_700_000_000_000, 25_000


@pytest.fixture(scope="module")
def url():
    return stores.server("prometheus").url


def put(url, samples, name=None, **labels):
    labels = {"__name__": name or unique(), "job": "j", "instance": "i:1", **labels}
    remote_write.write(url, labels, [(START + at * 1000, value) for at, value in samples])
    return labels["__name__"]


@pytest.fixture(scope="module")
def many(url):
    return put(url, ((n, n) for n in range(MANY)))


def values(dataset, name):
    return numbers(dataset, lambda batch: batch[1]["j"]["i:1"][name])


def test_a_long_range_has_each_step_once(url, many):
    dataset = from_prometheus(many, MANY, START + MANY * 1000, url)
    assert len(dataset) == MANY
    assert numbers(dataset, lambda batch: batch[0]) == list(range(START, START + MANY * 1000, 1000))
    assert values(dataset, many) == list(range(MANY))


@pytest.mark.parametrize(
    ("step_ms", "want"), [(4000, [7, 11]), (1500, [7, 8, 10, 11]), (9000, [7])]
)
def test_steps(url, many, step_ms, want):
    assert values(from_prometheus(many, 5, START + 12_000, url, step_ms=step_ms), many) == want


def test_a_result_without_labels(url, many):
    rows = rows_of(from_prometheus(f"sum({many}) * 2", 1, START + 10_500, url))
    assert_same(rows, [(START + 9500, {"": {"": {"": 18.0}}})])


def test_gaps_nan_and_infinities(url):
    name = put(url, [(2, math.nan), (3, math.inf), (4, -math.inf), (5, 1e300)])

    def read(**keywords):
        return from_prometheus(name, 6, START + 6000, url, **keywords)

    stored = [math.nan, math.inf, -math.inf, 1e300]
    np.testing.assert_equal(values(read(), name), [math.nan, math.nan, *stored])
    np.testing.assert_equal(values(read(fill=-1), name), [-1, -1, *stored])
    np.testing.assert_equal(values(read(nulls="drop"), name), stored)
    assert values(read(nulls="mask"), f"{name}_is_null") == [True] * 2 + [False] * 4


def test_series_that_start_late_or_share_a_name(url):
    name = put(url, [(0, 1)], code="200", values='"values":[[1,"2"]]')
    put(url, [(900, 2)], name, code="500")
    with pytest.warns(UserWarning, match="several series"):
        dataset = from_prometheus(name, 901, START + 901_000, url, step_ms=1000, fill=0)
    assert_same(rows_of(dataset.skip(900))[0][1]["j"]["i:1"], {name: 0, name + '{code="500"}': 2})


def test_empty_results(url, many):
    assert_same(rows_of(from_prometheus("no_such", 1, START, url)), [(START - 1000, {})])
    assert not list(from_prometheus(many, 0, START, url))


def test_by_default_it_ends_now(url):
    ((at, series),) = from_prometheus("time()", 1, endpoint=url)
    assert float(series[""][""][""]) == int(at) / 1000
    assert abs(int(at) / 1000 - float(tf.timestamp())) < 100


def test_a_front_end_that_aligns_ranges_to_the_step(monkeypatch):
    """Thanos does so. A range that ends now follows it, and one that the user gave does not."""
    series = {"metric": {}, "values": [[START // 1000, "5"], [START // 1000 + 1, "6"]]}
    answer = {"status": "success", "data": {"resultType": "matrix", "result": [series]}}
    page = json.dumps(answer, separators=(",", ":")).encode()
    monkeypatch.setattr(time, "time_ns", lambda: (START + 2500) * 10**6)
    with HttpServer({"api/v1/query_range": page}) as server:
        rows = rows_of(from_prometheus("m", 2, endpoint=server.root))
        assert_same(rows, [(START + 1000 * n, {"": {"": {"": 5.0 + n}}}) for n in range(2)])
        with pytest.raises(ValueError, match="multiples of the step"):
            from_prometheus("m", 2, START + 2500, server.root)


def test_tensor_arguments(url, many):
    spec = {"j": {"i:1": {many: tf.TensorSpec([], tf.float32)}}}
    ends = tf.data.Dataset.from_tensor_slices([START + 5000, START + 9000])
    dataset = ends.flat_map(lambda end: from_prometheus(many, 2, end, url, spec))
    assert values(dataset, many) == [3, 4, 7, 8]


def test_cut_in_mid_read(url, many):
    with CuttingProxy(stores.server("prometheus").port) as proxy:
        proxy.cut_after(100_000, 300_000)
        dataset = from_prometheus(many, MANY, START + MANY * 1000, f"http://{proxy.address}")
        assert (values(dataset, many), proxy.cuts) == (list(range(MANY)), 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(("up{", 1), "parse error"), (("up", -1), "in seconds"), (("up", 1, 1e18), "milliseconds")],
)
def test_mistakes(url, arguments, message):
    with pytest.raises(ValueError, match=message):
        from_prometheus(*arguments, endpoint=url)


def test_a_login_stays_out_of_graphs(url, many):
    endpoint = url.replace("//", f"//test:{PASSWORD}@")
    dataset = from_prometheus(many, 1, START + 1000, endpoint, headers={"X-Key": PASSWORD})
    assert values(dataset, many) == [0]
    assert PASSWORD.encode() not in graph_of(dataset)


PAGE = '# HELP m A metric.\nm_total 9\nm{a="x} \\" y",b="2"} 1e3 1700000000\nm{a="z",} +Inf\n'


@pytest.mark.parametrize("page", [PAGE, "\ufeff" + PAGE.replace("\n", "\r\n").rstrip()])
def test_scrape(page):
    with HttpServer({"metrics": page.encode()}) as server:
        server.script("metrics", status(503), hang_up)
        with pytest.warns(UserWarning, match="2 series match"):
            rows = list(from_scrape("m", server.url("metrics"), 50_000, max_records=3))
        assert [float(row.value) for row in rows] == [1000] * 3
        assert int(rows[2].timestamp - rows[0].timestamp) >= 50
        assert next(iter(from_scrape('m{a="z"}', server.url("metrics")))).value == math.inf


def test_scrape_follows_a_redirect_only_within_its_server():
    with HttpServer({"metrics/": b"m 2\n"}) as server, HttpServer({"metrics": b"m 3\n"}) as other:
        server.script("metrics", *[redirect("/metrics/")] * 5)
        server.script("moved", redirect(other.url("metrics")))
        (row,) = from_scrape("m", server.url("metrics"), max_records=1)
        assert float(row.value) == 2
        with pytest.raises((OSError, tf.errors.OpError), match="302"):
            next(iter(from_scrape("m", server.url("moved"))))
        assert other.requests == []


def test_scrape_gives_nan_while_a_series_is_gone():
    with HttpServer({"metrics": b"m 2\n"}) as server:
        server.script("metrics", status(200, b"m 0\n"), status(200, b"m 1\n"), status(200, b""))
        dataset = from_scrape("m", server.url("metrics"), 1000, max_records=3)
        np.testing.assert_equal([float(value) for _, value in dataset], [1, math.nan, 2])


def test_scrape_mistakes():
    with HttpServer({"metrics": b"m 2\nbad x\n"}) as server:
        for metric, message in ("other", "has no metric"), ("bad", "no number"):
            with pytest.raises((ValueError, tf.errors.OpError), match=message):
                next(iter(from_scrape(metric, server.url("metrics"))))
        server.script("metrics", status(401, b"wr0ng"))
        with pytest.raises((PermissionError, tf.errors.OpError), match="access denied") as raised:
            next(iter(from_scrape("m", server.url("metrics").replace("//", "//u:wr0ng@"))))
        assert "wr0ng" not in str(raised.value)
        assert server.requests[-1].headers["Authorization"] == "Basic dTp3cjBuZw=="
