"""Compares the elements of datasets by value."""

from collections.abc import Mapping

import numpy as np
import tensorflow as tf


def plain(value):
    """Dicts, tuples and arrays that can be pickled. Ragged values become lists of their rows."""
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return tuple(map(plain, value))
    if isinstance(value, tf.SparseTensor):
        return tf.sparse.to_dense(tf.sparse.reorder(value)).numpy()
    if isinstance(value, tf.RaggedTensor):
        return value.to_list()
    return value.numpy() if tf.is_tensor(value) else value


def rows_of(dataset):
    return [plain(element) for element in dataset]


def unbatched(batches):
    """The rows of plain batches."""

    def split(batch):
        if isinstance(batch, dict):
            return [dict(zip(batch, row, strict=True)) for row in split(tuple(batch.values()))]
        if isinstance(batch, tuple):
            return list(zip(*map(split, batch), strict=True))
        return list(batch)

    return [row for batch in batches for row in split(batch)]


def assert_same(got, want, tolerance=0.0, where="elements"):
    got, want = plain(got), plain(want)
    if isinstance(want, dict) or isinstance(got, dict):
        assert type(got) is type(want) and set(got) == set(want), f"{where}: {got!r} != {want!r}"
        for key in want:
            assert_same(got[key], want[key], tolerance, f"{where}[{key!r}]")
    elif isinstance(want, list | tuple) or isinstance(got, list | tuple):
        assert isinstance(got, tuple) == isinstance(want, tuple), f"{where}: {got!r} != {want!r}"
        assert len(got) == len(want), f"{where}: {len(got)} items, but wanted {len(want)}"
        for index, pair in enumerate(zip(got, want, strict=True)):
            assert_same(*pair, tolerance, f"{where}[{index}]")
    elif isinstance(want, bytes | str):
        assert got == (want.encode() if isinstance(want, str) else want), where
    else:
        assert np.shape(got) == np.shape(want), f"{where}: {np.shape(got)} != {np.shape(want)}"
        if tolerance and np.asarray(got).dtype.kind in "iufc":
            np.testing.assert_allclose(got, want, tolerance, tolerance, err_msg=where)
        elif not np.array_equal(got, want):
            np.testing.assert_array_equal(got, want, err_msg=where)
