import pytest

from tensorflow_io.python.storage import retries
from tests.support.http_server import HttpServer


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("TFIO_CACHE_DIR", str(folder))
    return folder


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(retries, "_FIRST_PAUSE_SECONDS", 0.001)


@pytest.fixture
def web():
    with HttpServer() as server:
        yield server
