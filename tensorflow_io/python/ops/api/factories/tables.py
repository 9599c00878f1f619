"""The table factories of IODataset.

Each `filename` is a file, folder or glob on any store, or a list of them. Each takes the keywords
`filter`, `dtypes`, `fill`, `nulls` and `on_bad_file` of `tfio.read`, and its format's options.
"""

from __future__ import annotations

import operator
from typing import Any

import tensorflow as tf
from typing_extensions import Unpack

from tensorflow_io.python.ops.pipeline.dataset import PlannedDataset, Self
from tensorflow_io.python.ops.readers.tables import elements
from tensorflow_io.python.ops.readers.tables.hdf5 import open_hdf5
from tensorflow_io.python.ops.readers.tables.opening import (
    avro_schema,
    check_json_mode,
    open_format,
)
from tensorflow_io.python.ops.runtime.hints import (
    ColumnChoice,
    ColumnType,
    DTypeLike,
    Filenames,
    Label,
    TableOptions,
    TensorOptions,
    Text,
)

_TEXT = tf.TensorSpec([], tf.string)


class TableFactories(PlannedDataset):
    @classmethod
    def from_parquet(
        cls: type[Self],
        filename: Filenames,
        columns: ColumnChoice | None = None,
        **kwargs: Unpack[TableOptions],
    ) -> Self:
        """Reads Parquet files, with the keys that the old library gave. See also `tfio.read`.

        Args:
            filename: A file, folder or glob on any store, or a list of them.
            columns: The names to read, or a dict from each to its `tf.DType` or `tf.TensorSpec`.
                The dict is needed if the file name is a tensor inside `tf.function` or
                `Dataset.map`.
            **kwargs: `filter`, `dtypes`, `fill`, `nulls`, `on_bad_file` and the format's own
                options, as for `tfio.read`.

        Returns:
            A dataset with an `OrderedDict` for each row. Its keys are dotted names as bytes, or as
            `columns` has them.

        Raises:
            FileNotFoundError: If there is no such file.
            ValueError: If the file is damaged or of another format, or an argument does not fit it.

        Examples:
            >>> int(next(iter(tfio.IODataset.from_parquet("clicks.parquet")))[b"age"])
            18
        """
        table = open_format(filename, "parquet", columns, kwargs)
        return cls(*elements.with_parquet_keys(table, columns))

    @classmethod
    def from_csv(
        cls: type[Self],
        filename: Filenames,
        columns: ColumnChoice | None = None,
        *,
        label: Label | None = None,
        **kwargs: Unpack[TableOptions],
    ) -> Self:
        """Reads CSV files, as `tfio.read` does.

        Args:
            filename: A file, folder or glob on any store, or a list of them.
            columns: The names to read, or a dict from each to its `tf.DType` or `tf.TensorSpec`.
                The dict is needed if the file name is a tensor inside `tf.function` or
                `Dataset.map`.
            label: A column, or a list of them, to split off. Elements are then `(features, label)`.
            **kwargs: `filter`, `dtypes`, `fill`, `nulls`, `on_bad_file` and the format's own
                options, as for `tfio.read`.

        Returns:
            A dataset with a dict for each row.

        Raises:
            FileNotFoundError: If there is no such file.
            ValueError: If the file is damaged or of another format, or an argument does not fit it.

        Examples:
            >>> int(next(iter(tfio.IODataset.from_csv("clicks.csv")))["age"])
            18
        """
        kwargs.pop("name", None)
        return cls(*elements.labelled(filename, "csv", columns, label, **kwargs))

    @classmethod
    def from_feather(
        cls: type[Self],
        filename: Filenames,
        columns: ColumnChoice | None = None,
        *,
        label: Label | None = None,
        **kwargs: Unpack[TableOptions],
    ) -> Self:
        """Reads Feather and Arrow IPC files, as `tfio.read` does.

        Args:
            filename: A file, folder or glob on any store, or a list of them.
            columns: The names to read, or a dict from each to its `tf.DType` or `tf.TensorSpec`.
                The dict is needed if the file name is a tensor inside `tf.function` or
                `Dataset.map`.
            label: A column, or a list of them, to split off. Elements are then `(features, label)`.
            **kwargs: `filter`, `dtypes`, `fill`, `nulls`, `on_bad_file` and the format's own
                options, as for `tfio.read`.

        Returns:
            A dataset with a dict for each row.

        Raises:
            FileNotFoundError: If there is no such file.
            ValueError: If the file is damaged or of another format, or an argument does not fit it.

        Examples:
            >>> int(next(iter(tfio.IODataset.from_feather("clicks.feather")))["age"])
            18
        """
        kwargs.pop("name", None)
        return cls(*elements.labelled(filename, "arrow", columns, label, **kwargs))

    @classmethod
    def from_json(
        cls: type[Self],
        filename: Filenames,
        columns: ColumnChoice | None = None,
        mode: str | None = None,
        **kwargs: Unpack[TableOptions],
    ) -> Self:
        """Reads JSON lines, or one JSON array of objects.

        Args:
            filename: A file, folder or glob on any store, or a list of them.
            columns: The names to read, or a dict from each to its `tf.DType` or `tf.TensorSpec`.
                The dict is needed if the file name is a tensor inside `tf.function` or
                `Dataset.map`.
            mode: Not needed, since the content tells which of the two a file is.
            **kwargs: `filter`, `dtypes`, `fill`, `nulls`, `on_bad_file` and the format's own
                options, as for `tfio.read`.

        Returns:
            A dataset with a tuple for each object, or a tensor if there is one column.

        Raises:
            FileNotFoundError: If there is no such file.
            ValueError: If the file is damaged or of another format, or an argument does not fit it.

        Examples:
            >>> int(next(iter(tfio.IODataset.from_json("clicks.json", ["age"]))))
            18
        """
        check_json_mode(mode)
        return cls(*elements.as_tuples(open_format(filename, "json", columns, kwargs)))

    @classmethod
    def from_avro(
        cls: type[Self],
        filename: Filenames,
        schema: Text | None,
        columns: ColumnChoice | None = None,
        **kwargs: Unpack[TableOptions],
    ) -> Self:
        """Reads Avro container files.

        Args:
            filename: A file, folder or glob on any store, or a list of them.
            schema: The JSON text of the schema to read with, or None for the file's own.
            columns: The names to read, or a dict from each to its `tf.DType` or `tf.TensorSpec`.
                The dict is needed if the file name is a tensor inside `tf.function` or
                `Dataset.map`.
            **kwargs: `filter`, `dtypes`, `fill`, `nulls`, `on_bad_file` and the format's own
                options, as for `tfio.read`.

        Returns:
            A dataset with a tuple for each record, or a tensor if there is one column.

        Raises:
            FileNotFoundError: If there is no such file.
            ValueError: If the file is damaged or of another format, or an argument does not fit it.

        Examples:
            >>> int(next(iter(tfio.IODataset.from_avro("clicks.avro", None, ["age"]))))
            18
        """
        table = open_format(filename, "avro", columns, kwargs, schema=avro_schema(schema))
        return cls(*elements.as_tuples(table))

    @classmethod
    def from_orc(cls: type[Self], filename: Filenames, **kwargs: Unpack[TensorOptions]) -> Self:
        """Reads ORC files.

        Args:
            filename: A file, folder or glob on any store, or a list of them.
            **kwargs: `columns`, `filter`, `dtypes`, `fill`, `nulls` and `on_bad_file`, as for
                `tfio.read`.

        Returns:
            A dataset with a tuple for each row, or a tensor if there is one column.

        Raises:
            FileNotFoundError: If there is no such file.
            ValueError: If the file is damaged or of another format, or an argument does not fit it.

        Examples:
            >>> int(next(iter(tfio.IODataset.from_orc("clicks.orc", columns=["age"]))))
            18
        """
        return cls(*elements.as_tuples(open_format(filename, "orc", kwargs.get("columns"), kwargs)))

    @classmethod
    def from_hdf5(
        cls: type[Self],
        filename: Filenames,
        dataset: Text,
        spec: ColumnType | None = None,
        **kwargs: Unpack[TableOptions],
    ) -> Self:
        """Reads one dataset of an HDF5 file along its first axis.

        Args:
            filename: A file, folder or glob on any store, or a list of them.
            dataset: Its path in the file, such as "/images".
            spec: Its dtype. It is needed if `filename` or `dataset` is a tensor inside a graph.
            **kwargs: `filter`, `dtypes`, `fill`, `nulls`, `on_bad_file` and the format's own
                options, as for `tfio.read`.

        Returns:
            A dataset of the slices. They are dicts if the type is compound.

        Raises:
            FileNotFoundError: If there is no such file.
            ValueError: If the file is damaged or of another format, or an argument does not fit it.

        Examples:
            >>> int(next(iter(tfio.IODataset.from_hdf5("clicks.h5", "/age"))))
            18
        """
        return cls(*elements.as_tuples(open_hdf5(filename, dataset, spec, kwargs)))

    @classmethod
    def from_lmdb(cls: type[Self], filename: Filenames, **kwargs: Unpack[TableOptions]) -> Self:
        """Reads an LMDB database in the order of its keys.

        Args:
            filename: The database's folder, or its `data.mdb`.
            **kwargs: `filter`, `dtypes`, `fill`, `nulls`, `on_bad_file` and the format's own
                options, as for `tfio.read`.

        Returns:
            A dataset of `(key, value)`.

        Raises:
            FileNotFoundError: If there is no such file.
            ValueError: If the file is damaged or of another format, or an argument does not fit it.

        Examples:
            >>> [value.numpy() for key, value in tfio.IODataset.from_lmdb("capitals.lmdb")]
            [b'Oslo', b'Lima']
        """
        table = open_format(filename, "lmdb", {"key": _TEXT, "value": _TEXT}, kwargs)
        return cls(*elements.as_tuples(table))

    @classmethod
    def from_pcap(cls: type[Self], filename: Filenames, **kwargs: Unpack[TableOptions]) -> Self:
        """Reads the packets of pcap or pcapng files.

        Args:
            filename: A file, folder or glob on any store, or a list of them.
            **kwargs: `filter`, `dtypes`, `fill`, `nulls`, `on_bad_file` and the format's own
                options, as for `tfio.read`.

        Returns:
            A dataset of `(seconds since 1970, bytes)`.

        Raises:
            FileNotFoundError: If there is no such file.
            ValueError: If the file is damaged or of another format, or an argument does not fit it.

        Examples:
            >>> seconds, packet = next(iter(tfio.IODataset.from_pcap("traffic.pcap")))
        """
        columns = {"time": tf.TensorSpec([], tf.float64), "data": _TEXT}
        return cls(*elements.as_tuples(open_format(filename, "pcap", columns, kwargs)))


class ExperimentalTableFactories(TableFactories):
    @classmethod
    def from_libsvm(
        cls: type[Self],
        filename: Filenames,
        num_features: int,
        dtype: DTypeLike | None = None,
        label_dtype: DTypeLike | None = None,
        compression_type: str = "",
        **kwargs: object,
    ) -> Self:
        """Reads LIBSVM text files. Indices are used as they are written.

        Args:
            filename: A file, folder or glob on any store, or a list of them.
            num_features: The width of a row, which is more than the largest index.
            dtype: That of the features. The default is float32.
            label_dtype: That of the labels. The default is int64.
            compression_type: Not needed, since the content tells.
            **kwargs: `filter`, `dtypes`, `fill`, `nulls`, `on_bad_file` and the format's own
                options, as for `tfio.read`.

        Returns:
            A dataset of `(features, label)`: a sparse `[1, num_features]`, and a dense `[1]`.

        Raises:
            FileNotFoundError: If there is no such file.
            ValueError: If the file is damaged or of another format, or an argument does not fit it.

        Examples:
            >>> points = tfio.experimental.IODataset.from_libsvm("points.libsvm", 4)
            >>> tf.sparse.to_dense(next(iter(points))[0]).numpy().tolist()
            [[0.0, 0.5, 0.0, 2.0]]
        """
        width = operator.index(num_features)
        if width < 1:
            raise ValueError(f"num_features must be at least 1, not {width}.")
        if compression_type not in (None, "", "GZIP", "ZLIB"):
            raise ValueError(f"compression_type is '', 'GZIP' or 'ZLIB', not {compression_type!r}.")
        columns = {
            "indices": tf.TensorSpec([None], tf.int64),
            "values": tf.TensorSpec([None], dtype or tf.float32),
            "label": tf.TensorSpec([], label_dtype or tf.int64),
        }
        table = open_format(filename, "libsvm", columns, kwargs, num_features=width, nulls="fill")

        def assemble(parts: list[Any]) -> tuple[tf.SparseTensor, tf.Tensor]:
            indices, values, labels = parts
            rows = indices.value_rowids()
            places = tf.stack([rows, tf.zeros_like(rows), indices.values], 1)
            features = tf.SparseTensor(places, values.values, [indices.nrows(), 1, width])
            features = tf.sparse.reorder(features)
            features.set_shape([None, 1, width])
            return features, labels[:, None]

        return cls(table.rows, assemble)
