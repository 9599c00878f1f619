"""Rows with no values, on which TensorFlow 2.16's own unbatch crashes."""

import numpy as np
import pytest
import tensorflow as tf

from tensorflow_io.python.ops.pipeline import stages


@pytest.mark.parametrize("wrap", [dict, lambda row: (row, row["n"])], ids=["dict", "tuple"])
@pytest.mark.parametrize("width", [0, 2])
def test_rows_keep_their_values_and_spec(width, wrap):
    lists = [[7] * n for n in range(5)]
    columns = {"n": np.arange(5), "x": np.ones((5, width)), "list": tf.ragged.constant(lists)}
    batches = tf.data.Dataset.from_tensors(columns).repeat(2).map(wrap)
    rows = stages.unbatch(batches)
    assert rows.element_spec == batches.unbatch().element_spec
    got = [row[0] if isinstance(row, tuple) else row for row in rows]
    assert [(row["n"], row["x"].shape, row["list"].numpy().tolist()) for row in got] == [
        (n, [width], lists[n]) for n in range(5)
    ] * 2


@pytest.mark.parametrize("shape", [[2, None, 3], None], ids=["one size", "the rank"])
@pytest.mark.parametrize("dtype", [tf.int32, tf.string])
def test_rows_that_turn_out_to_be_empty(shape, dtype):
    def batch(width):
        values = tf.reshape(tf.range(6 * width, dtype=tf.int32), [2, width, 3])
        return tf.range(2), tf.as_string(values) if dtype == tf.string else values

    spec = tf.TensorSpec([2], tf.int32), tf.TensorSpec(shape, dtype)
    batches = stages.as_spec(tf.data.Dataset.from_tensor_slices([2, 0, 1]).map(batch), spec)
    rows = stages.unbatch(batches)
    assert rows.element_spec == batches.unbatch().element_spec and len(rows) == 6
    wanted = [row.numpy() for width in (2, 0, 1) for row in batch(width)[1]]
    np.testing.assert_equal([row.numpy() for _, row in rows], wanted)
