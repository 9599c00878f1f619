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
