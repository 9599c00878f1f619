import pytest

from tensorflow_io.python.storage import retries
from tests.support import stores
from tests.support.http_server import HttpServer
from tests.support.stores import azure, s3, s3_proxy  # noqa: F401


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


@pytest.fixture(autouse=True)
def no_credentials(monkeypatch):
    stores.forget_credentials(monkeypatch)
