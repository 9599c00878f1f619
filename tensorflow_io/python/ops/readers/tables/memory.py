"""Arrow data that is in memory, as tensors."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.readers.rows import TensorRows
from tensorflow_io.python.ops.readers.tables.opening import Table
from tensorflow_io.python.sources.base import Column, Ragged, Strings
from tensorflow_io.python.sources.columns.cells import objects_of
from tensorflow_io.python.sources.columns.tables import ArrowTable


def tensor_of(column: Column) -> Any:
    if isinstance(column, Ragged):
        values = tensor_of(column.values)
        return tf.RaggedTensor.from_nested_row_splits(values, column.splits, validate=False)
    if isinstance(column, Strings):
        return tf.constant(objects_of(column), tf.string)
    return tf.constant(column)


def open_arrow(
    table: Any,
    columns: Sequence[str | int] | None,
    dtypes: Mapping[str, str],
    shapes: Mapping[str, Any],
    **nulls: Any,
) -> Table:
    """Converts some columns of a `pyarrow.Table`."""
    reader = ArrowTable("the Arrow data", table.schema, columns, dtypes, shapes, **nulls)
    rows: Any = TensorRows(reader.name, [tensor_of(column) for column in reader.block(table)])
    return Table(rows, reader.paths)
