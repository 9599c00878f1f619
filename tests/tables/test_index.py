"""The index that gives row counts to formats that store none."""

import gzip
import io
import json
import pathlib
import tarfile

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tensorflow_io.python.sources import index, specs
from tensorflow_io.python.sources.files import opening

COUNT = 3000
PADDING = "x" * 3000


def write_csv(path):
    # A line break inside quotes is no place to cut.
    rows = "".join(f'{n},"{PADDING}\r\n{n}"\r\n' for n in range(COUNT))
    path.write_bytes(b"\xef\xbb\xbfn,text\r\n" + rows.encode())


def write_json(path):
    text = "".join(json.dumps({"n": n, "text": PADDING}) + "\n" for n in range(COUNT))
    path.write_bytes(gzip.compress(text.encode(), 1) if path.suffix == ".gz" else text.encode())


def write_tfrecord(path):
    with tf.io.TFRecordWriter(str(path)) as writer:
        for n in range(COUNT):
            example = tf.train.Example()
            example.features.feature["n"].int64_list.value.append(n)
            example.features.feature["text"].bytes_list.value.append(PADDING.encode())
            writer.write(example.SerializeToString())


def write_tar(path):
    with tarfile.open(path, "w") as archive:
        for n in range(COUNT):
            for suffix, data in (("n", b"%d" % n), ("text", PADDING.encode())):
                member = tarfile.TarInfo(f"{n:05}.{suffix}")
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))


WRITERS = {"a.csv": write_csv, "a.jsonl": write_json, "a.jsonl.gz": write_json}
WRITERS |= {"a.tfrecord": write_tfrecord, "a.tar": write_tar}


def numbers(dataset):
    return [int(n) for batch in dataset.batch(500) for n in np.ravel(batch["n"])]


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_is_counted_once_and_cut_into_blocks(name, tmp_path, monkeypatch):
    monkeypatch.setenv("TFIO_CACHE_DIR", str(tmp_path / "cache"))
    WRITERS[name](path := tmp_path / name)
    shuffled = tfio.read(path).global_shuffle(1, lanes=2)
    order = numbers(shuffled)
    assert len(shuffled) == COUNT and sorted(order) == list(range(COUNT)) != order
    assert (shuffled._last.input.reader.rows.parts > 1) == (not name.endswith(".gz"))
    assert shuffled.batch(4).locate(300) == [(str(path), n) for n in order[1200:1204]]

    def again():
        opening._kept.clear(), specs._open.clear()
        return numbers(tfio.read(path).global_shuffle(1, lanes=2))

    entries = list(pathlib.Path(tmp_path, "cache/index-v1").iterdir())
    assert entries and sum(entry.stat().st_size for entry in entries) < 5000
    with monkeypatch.context() as patch:
        patch.setattr(index, "save", lambda *_: pytest.fail("the file was indexed again"))
        assert again() == order
    for entry in entries:
        entry.write_bytes(entry.read_bytes().replace(b"1", b"2"))
    assert again() == order


def test_a_changed_file_is_counted_afresh(tmp_path):
    for count in (5, 9):
        (tmp_path / "a.jsonl").write_text("".join(f'{{"n": {n}}}\n' for n in range(count)))
        assert sorted(numbers(tfio.read(tmp_path).global_shuffle(1))) == list(range(count))
