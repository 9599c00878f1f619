"""The IOTensor of an LMDB database."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.api.tensors.column import ColumnIOTensor, dataset_of
from tensorflow_io.python.ops.readers.tables.opening import open_format
from tensorflow_io.python.ops.runtime import bridge, errors
from tensorflow_io.python.ops.runtime.arguments import location

_TEXT = tf.TensorSpec([], tf.string)


class LmdbIOTensor:
    """Values by key. Iterating gives the keys, in order."""

    def __init__(self, filename: Any, keywords: Mapping[str, Any]) -> None:
        self._urls, self._keywords = location(filename), keywords
        self._rows = open_format(self._urls, "lmdb", {"key": _TEXT}, keywords, count=True).rows
        self._keys = ColumnIOTensor(self._rows)

    def __len__(self) -> int:
        return len(self._keys)

    def __iter__(self) -> Iterator[tf.Tensor]:
        return iter(self._keys)

    def __getitem__(self, key: Any) -> tf.Tensor:
        """A vector with the value of a key, or of each of several."""
        keys = tf.reshape(tf.convert_to_tensor(key, tf.string), [-1])
        result = tf.TensorSpec(keys.shape, tf.string)
        with errors.opening():
            return bridge.call("lmdb.get", [self._rows.spec, keys], [result], effect="read")[0]

    def to_dataset(self) -> Any:
        """An IODataset of `(key, value)`."""
        columns = {"key": _TEXT, "value": _TEXT}
        return dataset_of(open_format(self._urls, "lmdb", columns, self._keywords).rows, tuple)
