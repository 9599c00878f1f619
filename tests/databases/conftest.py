import pytest

from tensorflow_io.python.sources.databases import passes


@pytest.fixture(autouse=True)
def few_retries_and_no_cursor_left(monkeypatch):
    monkeypatch.setenv("TFIO_MAX_RETRIES", "3")
    yield
    passes.release_idle(0)
