"""Every store can replace the shards of a folder, and be read when that stops half-way."""

import pytest

from tensorflow_io.python import storage
from tensorflow_io.python.sources.files import listing
from tensorflow_io.python.sources.writing.publishing import Staging
from tests.storage.backends import BACKENDS


def write(url, contents):
    with Staging(url, ".csv") as staging:
        for content in contents:
            with storage.open(staging.next_url(), "wb") as file:
                file.write(content)
        staging.publish()


def read(url):
    return [bytes(storage.read_range(file.url, 0, None)) for file in listing.find([url], None)]


@pytest.mark.parametrize("kind", BACKENDS)
def test_an_overwrite_that_stops_after_one_shard(kind, monkeypatch, tmp_path):
    bucket = BACKENDS[kind](monkeypatch, tmp_path)
    url, rename = f"{bucket.url}/out", storage.rename

    def rename_and_fail(*arguments, **options):
        rename(*arguments, **options)
        raise ConnectionError("The line dropped.")

    write(url, [b"old 0", b"old 1"])
    with monkeypatch.context() as patch, pytest.raises(ConnectionError, match="To finish"):
        patch.setattr(storage, "rename", rename_and_fail)
        write(url, [b"new 0", b"new 1"])
    assert read(url) == read(f"{url}/*.csv") == [b"new 0", b"new 1"]
    write(url, [b"last"])
    keys = bucket.keys()
    assert [key for key in keys if not key.endswith("/")] == ["out/part-00000-of-00001.csv"]
    assert bucket.get("out/part-00000-of-00001.csv") == b"last"
