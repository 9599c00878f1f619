"""A server that has answered is waited for. One that never has fails soon."""

import signal
import types
import warnings

import pytest

from tensorflow_io.python import storage
from tensorflow_io.python.sources.streams.feed import USUAL_TIMEOUT_MS, Patience
from tensorflow_io.python.storage import download, retries
from tensorflow_io.python.storage.retries import Transient, with_retries
from tests.support import processes
from tests.support.http_server import HttpServer, cut_after
from tests.support.tcp_proxy import TcpProxy


@pytest.fixture
def clock(monkeypatch):
    """Time passes only in pauses."""
    clock = types.SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    clock.pause = lambda seconds: setattr(clock, "now", clock.now + seconds)
    monkeypatch.setattr(retries, "time", clock)
    monkeypatch.setattr(retries, "_servers", {})
    monkeypatch.delenv("TFIO_OUTAGE_SECONDS")
    return clock


def away_until(clock, moment):
    def attempt():
        if clock.now < moment:
            raise Transient(ConnectionError("The server is away."), unreachable=True)
        return "answer"

    return attempt


def as_store(clock, moment):
    return with_retries(away_until(clock, moment), server="a", pause=clock.pause)


def as_stream(clock, moment, server_timeout_ms=USUAL_TIMEOUT_MS):
    return Patience.of(server_timeout_ms).persist(away_until(clock, moment), "a", clock.pause)


@pytest.mark.parametrize(("ask", "patience"), [(as_store, 1), (as_stream, 31)])
def test_five_minutes_for_a_server_that_has_answered(clock, ask, patience):
    with pytest.raises(ConnectionError, match="is away"), warnings.catch_warnings():
        warnings.simplefilter("error")
        ask(clock, 200)
    assert clock.now < patience
    ask(clock, 0)
    for _ in range(2):
        with pytest.warns(UserWarning, match="waited for, up to 300 s") as caught:
            assert ask(clock, clock.now + 290) == "answer"
        assert len(caught) == 1
    start = clock.now
    with pytest.raises(ConnectionError, match="Gave up"), pytest.warns(UserWarning):
        ask(clock, start + 400)
    assert 300 <= clock.now - start < 306


def test_only_an_outage_of_some_seconds_is_worth_a_warning(clock):
    as_store(clock, 0)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        as_store(clock, 2)
    with pytest.warns(UserWarning, match="answered before"):
        as_store(clock, clock.now + 7.5)


def test_limits_that_the_user_gives_still_hold(clock, monkeypatch):
    as_store(clock, 0)
    with pytest.raises(ConnectionError):
        as_stream(clock, 100, server_timeout_ms=5000)
    monkeypatch.setenv("TFIO_MAX_RETRIES", "2")
    with pytest.raises(ConnectionError, match="after 3 tries"):
        as_store(clock, 100)


def test_a_long_first_try_is_repeated(clock):
    def attempt():
        if not clock.now:
            clock.pause(1000)
            raise Transient(TimeoutError("It timed out."))
        return "answer"

    assert with_retries(attempt, pause=clock.pause) == "answer"


def test_a_store_that_is_away_costs_a_warning(s3, monkeypatch):
    s3.put("f", b"rows")
    monkeypatch.setenv("TFIO_OUTAGE_SECONDS", "60")
    monkeypatch.setattr(retries, "_RETRIES", 1)
    monkeypatch.setattr(retries, "_UNREMARKED_SECONDS", 0)
    with TcpProxy(s3.server.port) as proxy:
        monkeypatch.setenv("S3_ENDPOINT", f"http://{proxy.address}")
        assert storage.stat(f"{s3.url}/f").size == 4
        proxy.cut_for(4)
        with pytest.warns(UserWarning, match=f"{s3.url}/f.*answered before"):
            assert storage.read_range(f"{s3.url}/f", 1, 2) == b"ow"


def test_a_cut_reply_goes_on_where_it_stopped(monkeypatch):
    data = bytes(range(250)) * 4
    monkeypatch.setattr(download, "_CHUNK_BYTES", 10)
    monkeypatch.setenv("TFIO_MAX_RETRIES", "1")
    with HttpServer({"f": data}) as web:
        web.script("f", *[cut_after(100)] * 8)
        assert storage.read_range(web.url("f"), 50, 900) == data[50:950]
        ranges = [each.headers["Range"] for each in web.requests]
    assert ranges == [f"bytes={start}-949" for start in range(50, 950, 100)]


def test_ctrl_c_ends_the_wait(s3):
    s3.put("t.csv", b"a,b\n1,2\n")
    code = """
        import signal, sys, warnings
        import tensorflow_io as tfio
        signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
        rows = tfio.IODataset.from_objects(sys.argv[1])
        warnings.showwarning = lambda *_, **__: print("waiting", flush=True)
        print("built", flush=True)
        sys.stdin.readline()
        try:
            list(rows)
        except KeyboardInterrupt:
            print("interrupted")
    """
    with TcpProxy(s3.server.port) as proxy:
        variables = {"S3_ENDPOINT": f"http://{proxy.address}", "TFIO_OUTAGE_SECONDS": "3000"}
        child = processes.start_python(code, s3.url, **variables)
        assert child.stdout.readline() == "built\n"
        proxy.set("cut")
        print(file=child.stdin, flush=True)
        assert child.stdout.readline() == "waiting\n"
        child.send_signal(signal.SIGINT)
        assert child.stdout.readline() == "interrupted\n"
        assert child.wait(60) == 0
