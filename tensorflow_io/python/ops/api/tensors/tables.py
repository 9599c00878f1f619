"""The table and array factories of IOTensor.

Those that read files take what the IODataset factory of the same name takes.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.api.tensors.column import ColumnIOTensor
from tensorflow_io.python.ops.api.tensors.hdf5 import Hdf5IOTensor
from tensorflow_io.python.ops.api.tensors.lmdb import LmdbIOTensor
from tensorflow_io.python.ops.api.tensors.table import (
    ArrowIOTensor,
    CsvIOTensor,
    FileTableIOTensor,
    ParquetIOTensor,
)
from tensorflow_io.python.ops.readers.rows import TensorRows
from tensorflow_io.python.ops.readers.tables.opening import avro_schema, check_json_mode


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

    @classmethod
    def from_parquet(cls, filename: Any, **kwargs: Any) -> ParquetIOTensor:
        """A table whose `.columns` and `.keys` are string tensors."""
        return ParquetIOTensor(filename, "parquet", kwargs)

    @classmethod
    def from_csv(cls, filename: Any, **kwargs: Any) -> FileTableIOTensor:
        """A table. Unless `header=False`, the first row below any title names its columns."""
        return CsvIOTensor(filename, "csv", {"header": True, **kwargs})

    @classmethod
    def from_json(cls, filename: Any, **kwargs: Any) -> FileTableIOTensor:
        """A table, from JSON lines or one array of objects."""
        check_json_mode(kwargs.get("mode"))
        return FileTableIOTensor(filename, "json", kwargs)

    @classmethod
    def from_avro(cls, filename: Any, schema: Any, **kwargs: Any) -> FileTableIOTensor:
        """A table. `schema` is JSON text, or None for the file's own."""
        return FileTableIOTensor(filename, "avro", {**kwargs, "schema": avro_schema(schema)})

    @classmethod
    def from_orc(cls, filename: Any, **kwargs: Any) -> FileTableIOTensor:
        """A table."""
        return FileTableIOTensor(filename, "orc", kwargs)

    @classmethod
    def from_feather(cls, filename: Any, **kwargs: Any) -> FileTableIOTensor:
        """A table, from Feather 1 or 2 or an Arrow IPC file."""
        return FileTableIOTensor(filename, "arrow", kwargs)

    @classmethod
    def from_arrow(
        cls, table: Any, spec: Mapping[Any, Any] | None = None, **kwargs: Any
    ) -> ArrowIOTensor:
        """A `pyarrow.Table`. `spec` gives, by name or position, the columns and their dtypes."""
        return ArrowIOTensor(table, spec, kwargs)

    @classmethod
    def from_hdf5(
        cls, filename: Any, spec: Mapping[Any, Any] | None = None, **kwargs: Any
    ) -> Hdf5IOTensor:
        """Every dataset, by its path. `spec` gives their dtypes if `filename` is traced."""
        return Hdf5IOTensor(filename, spec, kwargs)

    @classmethod
    def from_lmdb(cls, filename: Any, **kwargs: Any) -> LmdbIOTensor:
        """A mapping: iterating gives the keys, and `tensor[key]` a value of shape `[1]`."""
        return LmdbIOTensor(filename, kwargs)

    @classmethod
    def from_numpy_file(cls, filename: Any, **kwargs: Any) -> FileTableIOTensor:
        """The arrays of an `.npz` file, if of one length; an `.npy` file's is called "values"."""
        return FileTableIOTensor(filename, "numpy", kwargs)

    @classmethod
    def from_pcap(cls, filename: Any, **kwargs: Any) -> FileTableIOTensor:
        """A table with the columns "time" and "data"."""
        return FileTableIOTensor(filename, "pcap", kwargs)

    @classmethod
    def from_libsvm(cls, filename: Any, **kwargs: Any) -> FileTableIOTensor:
        """A table with the columns "label", "indices" and "values"."""
        return FileTableIOTensor(filename, "libsvm", kwargs)
