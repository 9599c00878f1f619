"""Shuffles of text that is far larger once decoded than it is in its file."""

import collections
import ctypes
import gzip
import json

import fastavro
import numpy as np
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tensorflow_io.python.ops.runtime import library
from tensorflow_io.python.sources.tables.source import FileTable

BUDGET, ROWS, GROUP = 32 << 20, 24_000, 1000


def texts(short_rows=0):
    """About three times the budget, in twenty words."""
    words = ["x", *(chr(65 + n) * 4000 for n in range(20))]
    chosen = np.where(np.arange(ROWS) < short_rows, 0, 1 + np.arange(ROWS) % 20)
    return pa.table({"id": np.arange(ROWS), "text": pa.array(words).take(chosen)})


def write_arrow(path, table):
    options = pa.ipc.IpcWriteOptions(compression="zstd")
    with pa.ipc.new_file(path, table.schema, options=options) as writer:
        writer.write_table(table, GROUP)


def write_avro(path, table):
    fields = [{"name": "id", "type": "long"}, {"name": "text", "type": "string"}]
    with open(path, "wb") as file:
        schema = {"type": "record", "name": "Row", "fields": fields}
        fastavro.writer(file, schema, table.to_pylist(), "deflate")


def write_tfrecord(path, table):
    with tf.io.TFRecordWriter(path) as writer:
        for row in table.to_pylist():
            example = tf.train.Example()
            example.features.feature["id"].int64_list.value.append(row["id"])
            example.features.feature["text"].bytes_list.value.append(row["text"].encode())
            writer.write(example.SerializeToString())


def write_json(path, table):
    with gzip.open(path, "wt", 1) as file:
        file.writelines(json.dumps(row) + "\n" for row in table.to_pylist())


WRITERS = {
    "t.parquet": lambda path, table: pq.write_table(table, path, row_group_size=GROUP),
    "t.orc": lambda path, table: pa.orc.write_table(table, path, compression="zstd"),
    "t.arrow": write_arrow,
    "t.avro": write_avro,
    "t.tfrecord": write_tfrecord,
    "t.jsonl.gz": write_json,
}


@pytest.fixture
def decoded(monkeypatch):
    """Counts the rows that are decoded, under a small budget. Too many end the test at once."""
    count, read = collections.Counter(), FileTable.read

    def counting(self, part, start):
        for block in read(self, part, start):
            count["rows"] += len(block[0])
            assert count["rows"] < 3 * ROWS, "blocks are decoded again and again"
            yield block

    monkeypatch.setattr(FileTable, "read", counting)
    monkeypatch.setenv("TFIO_MEMORY_BUDGET_BYTES", str(BUDGET))
    library.native.tfio_set_memory_budget(ctypes.c_size_t(BUDGET))
    yield count
    library.native.tfio_set_memory_budget(ctypes.c_size_t(256 << 20))


def ids(dataset):
    return np.concatenate([batch["id"] for batch in dataset.batch(256)]).tolist()


@pytest.mark.sweep(every=2)
@pytest.mark.parametrize("short_rows", [0, 2 * GROUP], ids=["even", "short rows first"])
@pytest.mark.parametrize("name", WRITERS)
def test_a_global_shuffle_decodes_under_three_epochs(tmp_path, decoded, name, short_rows):
    WRITERS[name](str(tmp_path / name), texts(short_rows))
    order = ids(tfio.read(str(tmp_path / name)).global_shuffle(1))
    assert sorted(order) == list(range(ROWS)) != order
    assert decoded["rows"] >= ROWS


def test_a_buffer_shuffle_decodes_once_in_stock_order(tmp_path, decoded):
    pq.write_table(texts(), tmp_path / "t.parquet", row_group_size=GROUP)
    order = ids(tfio.read(str(tmp_path / "t.parquet")).shuffle(5000, seed=1))
    assert order == list(tf.data.Dataset.range(ROWS).shuffle(5000, seed=1).as_numpy_iterator())
    assert ROWS <= decoded["rows"] < 1.5 * ROWS


@pytest.mark.filterwarnings("ignore:.*position.order")
@pytest.mark.parametrize("form", [lambda position: position, list])
def test_a_position_in_measured_rows_resumes(tmp_path, decoded, form):
    pq.write_table(texts(), tmp_path / "t.parquet", row_group_size=GROUP)
    shuffled = tfio.read(str(tmp_path / "t.parquet")).global_shuffle(1)
    rest = shuffled.starting_at(form(shuffled.position(20_000)))
    assert ids(rest) == ids(shuffled)[20_000:]


def test_text_that_fits_is_still_a_true_permutation_and_is_decoded_once(tmp_path, decoded, capsys):
    pq.write_table(texts()[:7000], tmp_path / "t.parquet", row_group_size=GROUP)
    shuffled = tfio.read(str(tmp_path / "t.parquet")).global_shuffle(1)
    shuffled.explain()
    assert "a true permutation" in capsys.readouterr().out
    assert (len(ids(shuffled)), decoded["rows"]) == (7000, 7000)


def test_a_shuffle_that_fits_is_not_crowded_out_by_a_table_left_half_read(tmp_path, decoded):
    for name in ("left.parquet", "t.parquet"):
        pq.write_table(texts()[:7000], tmp_path / name, row_group_size=GROUP)
    left = tfio.read(str(tmp_path / "left.parquet")).take(6000).global_shuffle(1).batch(256)
    iterator = iter(left)
    next(iterator)
    decoded.clear()
    assert len(ids(tfio.read(str(tmp_path / "t.parquet")).global_shuffle(1))) == 7000
    assert decoded["rows"] <= 3 * 7000
