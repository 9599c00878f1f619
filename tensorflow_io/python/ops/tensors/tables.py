"""The table and array factories of IOTensor."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.rows import TensorRows
from tensorflow_io.python.ops.tensors.column import ColumnIOTensor


class TableTensors:
    @classmethod
    def from_tensor(cls, tensor: Any, **kwargs: Any) -> ColumnIOTensor:
        """Wraps anything that converts to a tensor with at least one axis."""
        if not isinstance(tensor, tf.RaggedTensor):
            tensor = tf.convert_to_tensor(tensor)
        if not tensor.shape.rank:
            raise ValueError(f"from_tensor needs an axis to index, but got shape {tensor.shape}.")
        rows = TensorRows("the tensor", [tensor])
        if rows.count is None:
            rows.count = tf.shape(tensor, tf.int64)[0]
        return ColumnIOTensor(rows)
