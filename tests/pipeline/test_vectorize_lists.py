"""A map over list columns gives on whole batches what it gives row by row."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tests.support.elements import assert_same, rows_of

LISTS = [[n - item for item in range(n * 5 % 4)] for n in range(14)]
COLUMNS = {
    "n": np.arange(14),
    "x": LISTS,
    "words": [[f"W{item}" for item in items] for items in LISTS],
    "nested": [[items, items[1:]] for items in LISTS],
}
CODES = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["w1", "w2"], [1, 2]), 0)

VECTORIZED = {
    "passed on": lambda r: (r["x"], r["nested"], r["n"] * 2),
    "items": lambda r: (tf.cast(r["x"], tf.float32) / 2, tf.where(r["x"] > 3, r["x"], r["n"])),
    "words": lambda r: CODES.lookup(tf.strings.lower(r["words"])),
    "sizes": lambda r: (tf.size(r["x"]), tf.shape(r["x"])[0], tf.ones_like(r["x"])),
    "slices": lambda r: (r["x"][:2], r["x"][1:], r["x"][:-1], r["x"][::-1], r["x"][-2:]),
    "joins": lambda r: tf.concat([tf.constant([7], tf.int64), r["x"], [r["n"]]], 0),
    "sums": lambda r: (tf.reduce_sum(r["x"]), tf.reduce_max(r["x"]), tf.reduce_min(r["x"])),
    "means": lambda r: tf.reduce_mean(tf.cast(r["x"], tf.float32)),
    "tests": lambda r: (tf.reduce_all(r["x"] > 3), tf.reduce_any(r["x"] > 3)),
}
PER_ROW = {
    "two lists": lambda r: r["x"][1:] - r["x"][:-1],
    "sorted": lambda r: tf.sort(r["x"]),
    "nested": lambda r: r["nested"] + 1,
}


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    path = tmp_path_factory.mktemp("lists") / "t.parquet"
    pq.write_table(pa.table(COLUMNS), path)
    return tfio.read(path)


@pytest.mark.parametrize("name", [*VECTORIZED, *PER_ROW])
def test_it_matches_rows(rows, name, capsys):
    function = {**VECTORIZED, **PER_ROW}[name]
    ours = rows.map(function).ragged_batch(4)
    stock = tf.data.Dataset.map(rows, function).ragged_batch(4)
    assert not isinstance(stock, tfio.IODataset) and ours.element_spec == stock.element_spec
    assert_same(rows_of(ours), rows_of(stock), 1e-6)
    ours.explain()
    assert ("vectorized:" in capsys.readouterr().out) == (name in VECTORIZED)


def test_an_item_past_the_end_is_an_error_and_not_the_next_rows(rows):
    firsts = rows.map(lambda row: row["x"][0])
    assert rows_of(firsts.skip(1).take(3).batch(3))[0].tolist() == [1, 2, 3]
    with pytest.raises(tf.errors.InvalidArgumentError, match="out of bounds"):
        list(firsts.batch(4))
