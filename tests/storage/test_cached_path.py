import concurrent.futures
import gzip
import os
import pathlib
import pty
import random
import subprocess
import time
import traceback
import zlib

import pytest

from tensorflow_io.python.storage import cache, cached_path
from tests.support import processes
from tests.support.http_server import (
    HttpServer,
    cut_after,
    endless,
    hang_up,
    redirect,
    stall_after,
    status,
)

DATA = random.Random(0).randbytes(3_000_000)
FETCH = (
    "import sys; from tensorflow_io.python import storage; print(storage.cached_path(sys.argv[1]))"
)


@pytest.fixture
def url(web):
    web.files["a.bin"] = DATA
    return web.url("a.bin")


def fetched(url):
    return pathlib.Path(cached_path(url)).read_bytes()


def test_local_paths_pass_through(tmp_path):
    path = tmp_path / "a b%41.bin"
    path.write_bytes(b"x")
    for spelling in (path, str(path), bytes(path), f"file://{path}", path.as_uri()):
        assert cached_path(spelling) == str(path)
    with pytest.raises(FileNotFoundError, match="absent"):
        cached_path(tmp_path / "absent")


@pytest.mark.parametrize("validator", ["etags", "dates"])
def test_revalidates(web, url, validator):
    web.etags, web.dates = validator == "etags", validator == "dates"
    assert cached_path(url) == cached_path(url)
    assert cached_path(url).endswith("a.bin")
    assert web.bytes_sent == len(DATA)
    web.files["a.bin"] = b"new"
    web.modified += 1
    assert fetched(url) == b"new"


def test_without_validators_nothing_stale_is_served(web, url):
    web.etags = web.dates = False
    assert cached_path(url) == cached_path(url)
    web.files["a.bin"] = b"new"
    assert fetched(url) == b"new"


@pytest.mark.parametrize("missing", ["nothing", "ranges", "lengths", "etags"])
def test_survives_faults(web, url, missing):
    setattr(web, missing, False)
    web.script("a.bin", status(503), cut_after(1_200_000), status(429), hang_up, cut_after(5))
    assert fetched(url) == DATA
    if missing in ("nothing", "etags"):
        assert web.bytes_sent == len(DATA)


@pytest.mark.parametrize("honours_if_range", [True, False])
def test_a_file_replaced_during_a_cut_is_not_mixed(web, url, honours_if_range):
    def replace(handler):
        web.files["a.bin"] = DATA[::-1]
        if not honours_if_range:
            del handler.headers["If-Range"]
        handler.serve()

    web.script("a.bin", cut_after(1_500_000), replace)
    assert fetched(url) == DATA[::-1]


def test_a_stall_times_out_and_resumes(web, url, monkeypatch):
    monkeypatch.setenv("TFIO_TIMEOUT_SECONDS", "0.5")
    web.script("a.bin", stall_after(2_000_000))
    assert fetched(url) == DATA


@pytest.mark.parametrize(
    ("answer", "error", "words"),
    [
        (status(404), FileNotFoundError, "404"),
        (status(403), PermissionError, "403"),
        (status(503), ConnectionError, "503.*9 tries"),
        (cut_after(0), ConnectionError, "cut short"),
        (status(304), OSError, "304"),
        (redirect("/a.bin?token=SECRET"), OSError, "redirects"),
        (redirect("file:///a.bin"), OSError, "refusing"),
        (endless, OSError, "TFIO_CACHE_LIMIT_BYTES"),
        (status(200, Content_Length=1 << 50), OSError, "TFIO_CACHE_LIMIT_BYTES"),
        (status(200, gzip.compress(bytes(9 << 20)), Content_Encoding="gzip"), OSError, "LIMIT"),
        (status(200, gzip.compress(DATA)[:-9], Content_Encoding="gzip"), OSError, "cut short"),
        (status(200, b"x", Content_Encoding="br"), OSError, "Content-Encoding br"),
    ],
)
def test_failures_name_the_url_and_keep_nothing(
    web, url, own_cache, monkeypatch, answer, error, words
):
    monkeypatch.setenv("TFIO_CACHE_LIMIT_BYTES", "4000000")
    web.script("a.bin", *[answer] * 20)
    private = url.replace("//", "//me:SECRET@") + "?token=SECRET"
    with pytest.raises(error, match=words) as caught:
        cached_path(private)
    assert url in str(caught.value)
    assert "SECRET" not in "".join(traceback.format_exception(caught.value))
    assert not list((own_cache / "v1" / "entries").iterdir())


@pytest.mark.parametrize(("name", "encode"), [("gzip", gzip.compress), ("deflate", zlib.compress)])
def test_content_encoding_is_undone(web, url, name, encode):
    web.script("a.bin", status(200, encode(DATA), Content_Encoding=name))
    assert fetched(url) == DATA


def test_a_password_stays_with_its_host_and_out_of_the_cache(web, url, own_cache):
    with HttpServer() as front:
        front.script("go", redirect("/on", 301))
        front.script("on", redirect(url, 307))
        assert fetched(front.url("go").replace("//", "//me:SECRET@") + "?t=SECRET") == DATA
    assert [r.headers["Authorization"] for r in front.requests] == ["Basic bWU6U0VDUkVU"] * 2
    assert web.requests[0].headers["Authorization"] is None
    for path in own_cache.rglob("*"):
        assert "SECRET" not in path.name
        assert path.is_dir() or b"SECRET" not in path.read_bytes()


def test_offline_uses_the_copy_but_a_deleted_file_does_not(web, url):
    path = cached_path(url)
    web.script("a.bin", status(404))
    with pytest.raises(FileNotFoundError):
        cached_path(url)
    web.stop()
    with pytest.warns(UserWarning, match="cached copy"):
        assert cached_path(url) == path
    with pytest.raises(ConnectionError, match="cannot connect"):
        cached_path(web.url("other"))


@pytest.mark.parametrize("victim", ["entry.json", "*a.bin"])
def test_a_damaged_entry_is_downloaded_again(url, victim):
    next(pathlib.Path(cached_path(url)).parent.glob(victim)).write_bytes(b"[1]")
    assert fetched(url) == DATA


def test_the_least_recently_used_go_first(web, monkeypatch):
    monkeypatch.setenv("TFIO_CACHE_LIMIT_BYTES", "250")
    for name in "abac":
        web.files[name] = name.encode() * 100
        cached_path(web.url(name))
        time.sleep(0.02)
    assert [entry.url for entry in cache.entries()] == [web.url("a"), web.url("c")]


def test_processes_and_threads_share_one_download(web, url):
    children = [processes.start_python(FETCH, url) for _ in range(3)]
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        paths = set(pool.map(cached_path, [url] * 4))
    paths |= {processes.finish(child)[0].strip() for child in children}
    assert [pathlib.Path(path).read_bytes() for path in paths] == [DATA]
    assert web.bytes_sent == len(DATA)


def test_a_killed_download_is_never_served(web, url, own_cache):
    web.script("a.bin", stall_after(2_500_000))
    child = processes.start_python(FETCH, url)
    while not any(path.stat().st_size for path in own_cache.rglob("partial")):
        assert child.poll() is None
        time.sleep(0.01)
    child.kill()
    processes.finish(child)
    assert fetched(url) == DATA
    assert not list(own_cache.rglob("partial*"))


def test_proxy_variables(web):
    web.files["a.bin"] = DATA
    proxy = web.root.replace("//", "//me:SECRET@")
    target = "http://localhost:9/a.bin"
    path = processes.run_python(FETCH, target, http_proxy=proxy, no_proxy="", NO_PROXY="")
    assert pathlib.Path(path.strip()).read_bytes() == DATA
    assert web.requests[0].target == target
    assert web.requests[0].headers["Proxy-Authorization"] == "Basic bWU6U0VDUkVU"


def test_the_bar_shows_only_on_a_terminal(web, url):
    assert processes.finish(processes.start_python(FETCH, url))[1] == ""
    web.files["a.bin"] = DATA[1:]
    screen, terminal = pty.openpty()
    command = processes.python_command(FETCH, url)
    environment = processes.child_environment(TQDM_NCOLS="80", TQDM_NROWS="24")
    subprocess.run(command, env=environment, stderr=terminal, check=True)
    os.close(terminal)
    assert b"100%" in os.read(screen, 1 << 16)
    os.close(screen)
