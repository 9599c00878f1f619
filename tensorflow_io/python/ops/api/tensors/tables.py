"""The table and array factories of IOTensor.

Those that read files take what the IODataset factory of the same name takes.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import tensorflow as tf
from typing_extensions import Unpack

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
from tensorflow_io.python.ops.runtime.hints import (
    ColumnType,
    Filenames,
    NullOptions,
    TensorLike,
    TensorOptions,
    Text,
)

if TYPE_CHECKING:
    import pyarrow as pa


class TableTensors:
    @classmethod
    def from_tensor(cls, tensor: TensorLike | tf.RaggedTensor, **kwargs: object) -> ColumnIOTensor:
        """Wraps a tensor in memory, so that it can stand in for a lazy one.

        Args:
            tensor: Anything that converts to a tensor with at least one axis.
            **kwargs: Accepted for programs of the old library, and ignored.

        Returns:
            A lazy tensor of the same values.

        Raises:
            ValueError: If it is a scalar.

        Examples:
            >>> int(tfio.IOTensor.from_tensor([5, 6, 7])[-1])
            7
        """
        if not isinstance(tensor, tf.RaggedTensor):
            tensor = tf.convert_to_tensor(tensor)
        if not tensor.shape.rank:
            raise ValueError(f"from_tensor needs an axis to index, but got shape {tensor.shape}.")
        rows = TensorRows("the tensor", [tensor])
        if rows.count is None:
            rows.count = tf.shape(tensor, tf.int64)[0]
        return ColumnIOTensor(rows)

    @classmethod
    def from_parquet(cls, filename: Filenames, **kwargs: Unpack[TensorOptions]) -> ParquetIOTensor:
        """Opens Parquet files as a table.

        Args:
            filename: A file, folder or glob on any store, or a list of them.
            **kwargs: `columns`, `filter`, `dtypes`, `fill`, `nulls`, `on_bad_file` and the format's
                own options, as for `tfio.read`.

        Returns:
            A table. `.columns` lists its columns, and calling it with one gives a lazy tensor.

        Raises:
            FileNotFoundError: If there is no such file.
            ValueError: If the file is damaged or of another format, or an argument does not fit it.

        Examples:
            >>> int(tfio.IOTensor.from_parquet("clicks.parquet")("age")[2])
            20
        """
        return ParquetIOTensor(filename, "parquet", kwargs)

    @classmethod
    def from_csv(cls, filename: Filenames, **kwargs: Unpack[TensorOptions]) -> FileTableIOTensor:
        """Opens CSV files as a table.

        Unless `header=False`, the first row below any title names the columns.

        Args:
            filename: A file, folder or glob on any store, or a list of them.
            **kwargs: `columns`, `filter`, `dtypes`, `fill`, `nulls`, `on_bad_file` and the format's
                own options, as for `tfio.read`.

        Returns:
            A table. `.columns` lists its columns, and calling it with one gives a lazy tensor.

        Raises:
            FileNotFoundError: If there is no such file.
            ValueError: If the file is damaged or of another format, or an argument does not fit it.

        Examples:
            >>> int(tfio.IOTensor.from_csv("clicks.csv")("age")[2])
            20
        """
        return CsvIOTensor(filename, "csv", {"header": True, **kwargs})

    @classmethod
    def from_json(cls, filename: Filenames, **kwargs: Unpack[TensorOptions]) -> FileTableIOTensor:
        """Opens JSON lines, or one JSON array of objects, as a table.

        Args:
            filename: A file, folder or glob on any store, or a list of them.
            **kwargs: `columns`, `filter`, `dtypes`, `fill`, `nulls`, `on_bad_file` and the format's
                own options, as for `tfio.read`.

        Returns:
            A table. `.columns` lists its columns, and calling it with one gives a lazy tensor.

        Raises:
            FileNotFoundError: If there is no such file.
            ValueError: If the file is damaged or of another format, or an argument does not fit it.

        Examples:
            >>> int(tfio.IOTensor.from_json("clicks.json")("age")[2])
            20
        """
        check_json_mode(kwargs.get("mode"))
        return FileTableIOTensor(filename, "json", kwargs)

    @classmethod
    def from_avro(
        cls, filename: Filenames, schema: Text | None, **kwargs: Unpack[TensorOptions]
    ) -> FileTableIOTensor:
        """Opens Avro container files as a table.

        Args:
            filename: A file, folder or glob on any store, or a list of them.
            schema: The JSON text of the schema to read with, or None for the file's own.
            **kwargs: `columns`, `filter`, `dtypes`, `fill`, `nulls`, `on_bad_file` and the format's
                own options, as for `tfio.read`.

        Returns:
            A table. `.columns` lists its columns, and calling it with one gives a lazy tensor.

        Raises:
            FileNotFoundError: If there is no such file.
            ValueError: If the file is damaged or of another format, or an argument does not fit it.

        Examples:
            >>> int(tfio.IOTensor.from_avro("clicks.avro", None)("age")[2])
            20
        """
        return FileTableIOTensor(filename, "avro", {**kwargs, "schema": avro_schema(schema)})

    @classmethod
    def from_orc(cls, filename: Filenames, **kwargs: Unpack[TensorOptions]) -> FileTableIOTensor:
        """Opens ORC files as a table.

        Args:
            filename: A file, folder or glob on any store, or a list of them.
            **kwargs: `columns`, `filter`, `dtypes`, `fill`, `nulls`, `on_bad_file` and the format's
                own options, as for `tfio.read`.

        Returns:
            A table. `.columns` lists its columns, and calling it with one gives a lazy tensor.

        Raises:
            FileNotFoundError: If there is no such file.
            ValueError: If the file is damaged or of another format, or an argument does not fit it.

        Examples:
            >>> int(tfio.IOTensor.from_orc("clicks.orc")("age")[2])
            20
        """
        return FileTableIOTensor(filename, "orc", kwargs)

    @classmethod
    def from_feather(
        cls, filename: Filenames, **kwargs: Unpack[TensorOptions]
    ) -> FileTableIOTensor:
        """Opens Feather or Arrow IPC files as a table.

        Args:
            filename: A file, folder or glob on any store, or a list of them.
            **kwargs: `columns`, `filter`, `dtypes`, `fill`, `nulls`, `on_bad_file` and the format's
                own options, as for `tfio.read`.

        Returns:
            A table. `.columns` lists its columns, and calling it with one gives a lazy tensor.

        Raises:
            FileNotFoundError: If there is no such file.
            ValueError: If the file is damaged or of another format, or an argument does not fit it.

        Examples:
            >>> int(tfio.IOTensor.from_feather("clicks.feather")("age")[2])
            20
        """
        return FileTableIOTensor(filename, "arrow", kwargs)

    @classmethod
    def from_arrow(
        cls,
        table: pa.Table,
        spec: Mapping[str | int, ColumnType] | None = None,
        **kwargs: Unpack[NullOptions],
    ) -> ArrowIOTensor:
        """Opens a table that is in memory.

        Args:
            table: A `pyarrow.Table`, or anything that `pyarrow.table` takes.
            spec: By name or position, the columns to offer and their dtypes.
            **kwargs: `fill` and `nulls`, as for `tfio.read`.

        Returns:
            A table. Call it with a column's name or position to get a lazy tensor.

        Raises:
            ValueError: If a column of `spec` is not there.

        Examples:
            >>> import pyarrow
            >>> int(tfio.IOTensor.from_arrow(pyarrow.table({"x": [5, 6, 7]}))("x")[1])
            6
        """
        return ArrowIOTensor(table, spec, kwargs)

    @classmethod
    def from_hdf5(
        cls,
        filename: Filenames,
        spec: Mapping[str, ColumnType] | None = None,
        **kwargs: Unpack[TensorOptions],
    ) -> Hdf5IOTensor:
        """Opens the datasets of an HDF5 file.

        Args:
            filename: A file, folder or glob on any store, or a list of them.
            spec: By path, the dtype of each dataset. It is needed if `filename` is a tensor inside
                a graph.
            **kwargs: `columns`, `filter`, `dtypes`, `fill`, `nulls`, `on_bad_file` and the format's
                own options, as for `tfio.read`.

        Returns:
            A collection. `.keys` lists the paths, and calling it with one gives a lazy tensor.

        Raises:
            FileNotFoundError: If there is no such file.
            ValueError: If the file is damaged or of another format, or an argument does not fit it.

        Examples:
            >>> int(tfio.IOTensor.from_hdf5("clicks.h5")("/age")[2])
            20
        """
        return Hdf5IOTensor(filename, spec, kwargs)

    @classmethod
    def from_lmdb(cls, filename: Filenames, **kwargs: Unpack[TensorOptions]) -> LmdbIOTensor:
        """Opens an LMDB database as a mapping.

        Args:
            filename: The database's folder, or its `data.mdb`.
            **kwargs: `columns`, `filter`, `dtypes`, `fill`, `nulls`, `on_bad_file` and the format's
                own options, as for `tfio.read`.

        Returns:
            A mapping. Iterating gives the keys in order, and indexing gives a value of shape `[1]`.

        Raises:
            FileNotFoundError: If there is no such file.
            ValueError: If the file is damaged or of another format, or an argument does not fit it.

        Examples:
            >>> tfio.IOTensor.from_lmdb("capitals.lmdb")["Peru"].numpy().tolist()
            [b'Lima']
        """
        return LmdbIOTensor(filename, kwargs)

    @classmethod
    def from_numpy_file(
        cls, filename: Filenames, **kwargs: Unpack[TensorOptions]
    ) -> FileTableIOTensor:
        """Opens the arrays of an `.npz` file, which must be of one length, as a table.

        The one array of an `.npy` file is called "values".

        Args:
            filename: A file, folder or glob on any store, or a list of them.
            **kwargs: `columns`, `filter`, `dtypes`, `fill`, `nulls`, `on_bad_file` and the format's
                own options, as for `tfio.read`.

        Returns:
            A table. `.columns` lists its columns, and calling it with one gives a lazy tensor.

        Raises:
            FileNotFoundError: If there is no such file.
            ValueError: If the file is damaged or of another format, or an argument does not fit it.

        Examples:
            >>> int(tfio.IOTensor.from_numpy_file("clicks.npz")("age")[2])
            20
        """
        return FileTableIOTensor(filename, "numpy", kwargs)

    @classmethod
    def from_pcap(cls, filename: Filenames, **kwargs: Unpack[TensorOptions]) -> FileTableIOTensor:
        """Opens pcap or pcapng files as a table with the columns "time" and "data".

        Args:
            filename: A file, folder or glob on any store, or a list of them.
            **kwargs: `columns`, `filter`, `dtypes`, `fill`, `nulls`, `on_bad_file` and the format's
                own options, as for `tfio.read`.

        Returns:
            A table. `.columns` lists its columns, and calling it with one gives a lazy tensor.

        Raises:
            FileNotFoundError: If there is no such file.
            ValueError: If the file is damaged or of another format, or an argument does not fit it.

        Examples:
            >>> int(tfio.IOTensor.from_pcap("traffic.pcap")("time")[0])
            1700000000
        """
        return FileTableIOTensor(filename, "pcap", kwargs)

    @classmethod
    def from_libsvm(cls, filename: Filenames, **kwargs: Unpack[TensorOptions]) -> FileTableIOTensor:
        """Opens LIBSVM files as a table with the columns "label", "indices" and "values".

        Args:
            filename: A file, folder or glob on any store, or a list of them.
            **kwargs: `columns`, `filter`, `dtypes`, `fill`, `nulls`, `on_bad_file` and the format's
                own options, as for `tfio.read`.

        Returns:
            A table. `.columns` lists its columns, and calling it with one gives a lazy tensor.

        Raises:
            FileNotFoundError: If there is no such file.
            ValueError: If the file is damaged or of another format, or an argument does not fit it.

        Examples:
            >>> int(tfio.IOTensor.from_libsvm("points.libsvm")("label")[0])
            1
        """
        return FileTableIOTensor(filename, "libsvm", kwargs)
