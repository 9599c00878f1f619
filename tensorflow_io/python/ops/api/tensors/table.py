"""IOTensors that are tables. Each column is read by itself, when it is asked for."""

from __future__ import annotations

import functools
import operator
from collections.abc import Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from tensorflow_io.python.ops.api.tensors.column import (
    ColumnIOTensor,
    TensorShapedIOTensor,
    dataset_of,
    field_spec,
)
from tensorflow_io.python.ops.api.tensors.container import ContainerIOTensor
from tensorflow_io.python.ops.readers.tables.memory import open_arrow
from tensorflow_io.python.ops.readers.tables.opening import (
    Table,
    dtype_of,
    listed,
    name_of,
    open_format,
)
from tensorflow_io.python.ops.runtime import errors
from tensorflow_io.python.ops.runtime.arguments import location
from tensorflow_io.python.sources.columns.from_arrow import cells_of, leaves_of, pyarrow
from tensorflow_io.python.sources.columns.leaves import named
from tensorflow_io.python.sources.columns.nulls import modes_in


class FileTableIOTensor(ContainerIOTensor):
    """A field of a struct is a column with a dotted name."""

    _column_class = ColumnIOTensor

    def __init__(self, filename: Any, format: str, keywords: Mapping[str, Any]) -> None:
        self._open = functools.partial(open_format, location(filename), format, count=True)
        self._keywords, self._declared = dict(keywords), listed(keywords.get("columns")) or {}
        self._whole = whole = self._open(self._declared or None, keywords)
        fields = {
            ".".join(path): each for path, each in zip(whole.paths, whole.rows.fields, strict=True)
        }
        count = whole.rows.count if isinstance(whole.rows.count, int) else None
        super().__init__(
            whole.rows.name,
            {name: functools.partial(self._column, name) for name in fields},
            {name: field_spec(field, [count]) for name, field in fields.items()},
            lambda: dataset_of(whole.rows, whole.as_dict),
        )

    @property
    def columns(self) -> list[Any]:
        return list(self._members)

    def isnull(self, column: Any) -> ColumnIOTensor:
        """A column of bools that marks the nulls of another."""
        if "drop" in modes_in(self._keywords.get("nulls")):
            raise ValueError("isnull does not go with nulls='drop', which has left those rows out.")
        table = self._alone(self._key(column), nulls="mask")
        return self._column_class(table.rows, self._nulls_of)

    @staticmethod
    def _nulls_of(parts: list[Any]) -> Any:
        return parts[1]

    def _column(self, name: str) -> ColumnIOTensor:
        # Dropped rows and masks depend on the other columns.
        if self._keywords.get("nulls") not in (None, "fill", "error"):
            index = list(self._members).index(name)
            return self._column_class(self._whole.rows, operator.itemgetter(index))
        return self._column_class(self._alone(name).rows)

    def _alone(self, name: str, **changes: Any) -> Table:
        fills = (self._keywords.get("fill") or {}).items()
        fitting = [value for key, value in fills if f"{name}.".startswith(f"{name_of(key)}.")]
        fill = {name: fitting[-1]} if fitting else None
        return self._open({name: self._declared.get(name)}, self._keywords, fill=fill, **changes)

    def _resolve(self, key: Any) -> Any:
        leaves = getattr(self._whole.source, "columns", ())
        return next((".".join(path) for path, leaf in leaves if leaf.alias == key != ""), key)


class CsvIOTensor(FileTableIOTensor):
    @staticmethod
    def _nulls_of(parts: list[Any]) -> Any:
        """In text, NaN is also how programs spell a missing number."""
        values, nulls = parts
        is_number = tf.is_tensor(values) and values.dtype.is_floating
        return nulls | tf.math.is_nan(values) if is_number else nulls


class ParquetIOTensor(FileTableIOTensor):
    _column_class = TensorShapedIOTensor

    @property
    def columns(self) -> list[Any]:
        leaves = getattr(self._whole.source, "columns", ())
        aliases = {".".join(path): leaf.alias for path, leaf in leaves}
        return [tf.constant(aliases.get(name) or name) for name in self._members]

    @property
    def keys(self) -> list[Any]:
        return self.columns


class ArrowIOTensor(ContainerIOTensor):
    """A list column whose rows are all equally long is dense."""

    def __init__(self, table: Any, spec: Any, keywords: Mapping[str, Any]) -> None:
        self._table = table = pyarrow().table(table)
        self._nulls = {key: keywords[key] for key in ("fill", "nulls") if key in keywords}
        self._leaves = leaves_of(table.schema)
        self._dtypes = {str(k): dtype_of(each).name for k, each in (listed(spec) or {}).items()}
        names = listed(spec) or [leaf.name for leaf in self._leaves if not leaf.problem]
        super().__init__(
            "the Arrow table",
            {name: functools.partial(self._column, name) for name in names},
            dataset=self._whole_dataset,
        )

    @property
    def columns(self) -> list[Any]:
        return list(self._members)

    def _column(self, name: Any) -> ColumnIOTensor:
        # Dropped rows and fills are given for the table as a whole.
        names = list(self._members) if self._nulls else [name]
        table = self._open(names)
        index = [path[0] for path in table.paths].index(str(name))
        return ColumnIOTensor(table.rows, operator.itemgetter(index))

    def _whole_dataset(self) -> Any:
        table = self._open(list(self._members))
        return dataset_of(table.rows, table.as_dict)

    def _open(self, names: list[Any]) -> Table:
        dtypes = {str(name): self._dtypes[str(name)] for name in names if str(name) in self._dtypes}
        with errors.opening():
            shapes = {str(name): shape for name in names if (shape := self._even_shape(name))}
            return open_arrow(self._table, names, dtypes, shapes, **self._nulls)

    def _even_shape(self, name: Any) -> list[int] | None:
        (_, leaf), *more = named(self._leaves, name)
        if more or not leaf.ragged_rank or leaf.problem:
            return None
        sizes = [np.unique(np.diff(x)) for x in cells_of(self._table, [leaf])[leaf.path].splits]
        even = all(len(size) == 1 for size in sizes)
        return [*(int(size[0]) for size in sizes), *leaf.shape] if even else None

    def _resolve(self, key: Any) -> Any:
        names = self._table.schema.names
        by_position = isinstance(key, int) and key not in self._members and 0 <= key < len(names)
        return names[key] if by_position else key
