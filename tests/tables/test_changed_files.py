"""A file that changes while it is read never gives a row of its new version."""

import gzip
import os
import shutil

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tensorflow_io.python import storage
from tensorflow_io.python.sources.files import scratch
from tensorflow_io.python.sources.tables.source import FileTable
from tests.support import idx
from tests.tables.helpers import EVERY, read, write_csv, write_lmdb, write_tar, write_zip

# Three blocks or more in every format.
ROWS, WIDTH = 140, 100_000


def rewrite(path, new):
    path.write_bytes(new.read_bytes())


def patch(path, new):
    with open(path, "r+b") as file:
        file.write(new.read_bytes())


def cut(path, new):
    os.truncate(path, path.stat().st_size * 2 // 3)


def append(path, new):
    with open(path, "ab") as file:
        file.write(new.read_bytes())


def replace(path, new):
    os.replace(shutil.copy(new, f"{path}.next"), path)


CHANGES = [rewrite, patch, cut, append, replace]


def write_texts(path, letter):
    texts, suffix = [f"{i:03}".ljust(WIDTH, letter) for i in range(ROWS)], path.suffix[1:]
    named = {f"{i:03}.txt": text.encode() for i, text in enumerate(texts)}
    if suffix == "npy":
        np.save(path, np.array(texts, "S"))
    elif suffix == "gz":
        path.write_bytes(gzip.compress(write_csv(path, {"s": texts}).read_bytes(), 0))
    elif suffix in ("tar", "zip"):
        (write_tar if suffix == "tar" else write_zip)(path, named)
    elif suffix == "mdb":
        items = {name.encode(): text for name, text in named.items()}
        write_lmdb(path, items, subdir=False, lock=False)
    else:
        EVERY[suffix](path, {"s": np.array(texts, "S") if suffix in ("h5", "npz") else texts})
    return path


SUFFIXES = ["npy", "csv.gz", *(each for each in EVERY if each not in ("pcap", "libsvm"))]


@pytest.fixture(scope="module", params=SUFFIXES)
def versions(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("versions")
    yield [write_texts(folder / f"{letter}.{request.param}", letter) for letter in "oN"]
    shutil.rmtree(folder)


def aged_copy(source, folder):
    """Older than any tick of the file system's clock, so that a change shows in its time."""
    path = folder / f"changing{''.join(source.suffixes)}"
    shutil.copy(source, path)
    os.utime(path, (1e9, 1e9))
    return path


@pytest.mark.sweep(every=3)
@pytest.mark.parametrize("change", CHANGES)
def test_every_format_and_every_change(tmp_path, monkeypatch, versions, change):
    # Otherwise text that was parsed on opening is not read again.
    monkeypatch.setattr(scratch, "LIMIT_BYTES", 0)
    path = aged_copy(versions[0], tmp_path)
    table = FileTable(str(path))
    blocks = (block for part in range(len(table.part_rows)) for block in table.read(part, 0))
    delivered = [next(blocks)]
    assert len(delivered[0][0]) < ROWS
    change(path, versions[1])
    try:
        delivered += blocks
        assert sum(len(block[0]) for block in delivered) == ROWS
    except OSError as error:
        assert f"{path}: the file changed" in str(error)
    for column in (column for block in delivered for column in block):
        assert b"NNNN" not in bytes(getattr(column, "data", b""))
    path.unlink()


@pytest.mark.parametrize("on_bad_file", ["error", "skip"])
def test_in_a_dataset_a_change_is_an_error_and_is_never_skipped(tmp_path, on_bad_file):
    path = tmp_path / "a.npy"
    np.save(path, np.arange(4_000_000))
    iterator = iter(tfio.read(path, on_bad_file=on_bad_file).batch(10_000))
    largest = next(iterator)["values"].numpy().max()
    np.save(path, np.arange(4_000_000) + 10**7)
    with pytest.raises(tf.errors.FailedPreconditionError, match=r"a\.npy: the file changed"):
        for batch in iterator:
            largest = max(largest, batch["values"].numpy().max())
    assert largest < 10**7


def test_rows_that_were_parsed_on_opening_outlive_their_file(tmp_path):
    first = tfio.read(write_csv(tmp_path / "a.csv", {"x": [1, 2]}))
    assert read(write_csv(tmp_path / "a.csv", {"x": [3, 4, 5]})) == {"x": [3, 4, 5]}
    assert [int(row["x"]) for row in first] == [1, 2]


@pytest.mark.parametrize("change", CHANGES)
def test_mnist(tmp_path, change):
    for value in (0, 1):
        idx.write(tmp_path / str(value), np.full((12_000, 1000), value, "u1"))
    path = aged_copy(tmp_path / "0", tmp_path)
    iterator = iter(tfio.IODataset.from_mnist(path).batch(100))
    batches = [next(iterator)]
    change(path, tmp_path / "1")
    try:
        batches += iterator
        assert len(batches) == 120
    except tf.errors.FailedPreconditionError as error:
        assert f"{path} changed" in error.message
    assert not np.concatenate(batches).any()


@pytest.mark.parametrize("size", [10, 1 << 20, -1])
def test_a_local_reader_is_held_to_its_version(tmp_path, size):
    (path := tmp_path / "a").write_bytes(bytes(2 << 20))
    with storage.open(path, "rb", version=storage.stat(path).version) as file:
        assert file.read(1 << 20) == bytes(1 << 20)
        path.write_bytes(b"N" * (3 << 20))
        with pytest.raises(OSError, match=f"{path}: the file changed"):
            file.read(size)
