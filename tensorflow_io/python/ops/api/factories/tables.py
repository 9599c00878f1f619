"""The table factories of IODataset.

Each `filename` is a file, folder or glob on any store, or a list of them. Each takes the keywords
`filter`, `dtypes`, `fill`, `nulls` and `on_bad_file` of `tfio.read`, and its format's options.
"""

from __future__ import annotations

import operator
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.pipeline.dataset import PlannedDataset, Self
from tensorflow_io.python.ops.readers.tables import elements
from tensorflow_io.python.ops.readers.tables.hdf5 import open_hdf5
from tensorflow_io.python.ops.readers.tables.opening import (
    avro_schema,
    check_json_mode,
    open_format,
)

_TEXT = tf.TensorSpec([], tf.string)


class TableFactories(PlannedDataset):
    @classmethod
    def from_parquet(cls: type[Self], filename: Any, columns: Any = None, **kwargs: Any) -> Self:
        """An `OrderedDict` for each row, keyed by dotted names as bytes, or as `columns` has them.

        `columns` is a list of names, or a dict from each to its `tf.DType` or `tf.TensorSpec`. The
        dict is needed if `filename` is a traced tensor.
        """
        table = open_format(filename, "parquet", columns, kwargs)
        return cls(*elements.with_parquet_keys(table, columns))

    @classmethod
    def from_csv(
        cls: type[Self], filename: Any, columns: Any = None, *, label: Any = None, **kwargs: Any
    ) -> Self:
        """As `tfio.read(filename, "csv", ...)`: a dict with str keys for each row."""
        kwargs.pop("name", None)
        return cls(*elements.labelled(filename, "csv", columns, label, **kwargs))

    @classmethod
    def from_feather(
        cls: type[Self], filename: Any, columns: Any = None, *, label: Any = None, **kwargs: Any
    ) -> Self:
        """As `tfio.read(filename, "arrow", ...)`: a dict with str keys for each row."""
        kwargs.pop("name", None)
        return cls(*elements.labelled(filename, "arrow", columns, label, **kwargs))

    @classmethod
    def from_json(
        cls: type[Self], filename: Any, columns: Any = None, mode: str | None = None, **kwargs: Any
    ) -> Self:
        """A tuple for each object, or a tensor if there is one column. `mode` is not needed."""
        check_json_mode(mode)
        return cls(*elements.as_tuples(open_format(filename, "json", columns, kwargs)))

    @classmethod
    def from_avro(
        cls: type[Self], filename: Any, schema: Any, columns: Any = None, **kwargs: Any
    ) -> Self:
        """A tuple for each record, or a tensor if there is one column.

        `schema` is the JSON text of the schema to read with, or None for the file's own.
        """
        table = open_format(filename, "avro", columns, kwargs, schema=avro_schema(schema))
        return cls(*elements.as_tuples(table))

    @classmethod
    def from_orc(cls: type[Self], filename: Any, **kwargs: Any) -> Self:
        """A tuple for each row, or a tensor if there is one column. It takes `columns=` too."""
        return cls(*elements.as_tuples(open_format(filename, "orc", kwargs.get("columns"), kwargs)))

    @classmethod
    def from_hdf5(
        cls: type[Self], filename: Any, dataset: Any, spec: Any = None, **kwargs: Any
    ) -> Self:
        """The slices of one dataset along its first axis; dicts, if its type is compound.

        `spec`, a `tf.DType` or a `tf.TensorSpec`, gives the dtype. It is needed if `filename` or
        `dataset` is a traced tensor.
        """
        return cls(*elements.as_tuples(open_hdf5(filename, dataset, spec, kwargs)))

    @classmethod
    def from_lmdb(cls: type[Self], filename: Any, **kwargs: Any) -> Self:
        """`(key, value)` in key order, from a database's folder or its `data.mdb`."""
        table = open_format(filename, "lmdb", {"key": _TEXT, "value": _TEXT}, kwargs)
        return cls(*elements.as_tuples(table))

    @classmethod
    def from_pcap(cls: type[Self], filename: Any, **kwargs: Any) -> Self:
        """`(seconds since 1970, bytes)` for each packet of a pcap or pcapng file."""
        columns = {"time": tf.TensorSpec([], tf.float64), "data": _TEXT}
        return cls(*elements.as_tuples(open_format(filename, "pcap", columns, kwargs)))


class ExperimentalTableFactories(TableFactories):
    @classmethod
    def from_libsvm(
        cls: type[Self],
        filename: Any,
        num_features: int,
        dtype: Any = None,
        label_dtype: Any = None,
        compression_type: str = "",
        **kwargs: Any,
    ) -> Self:
        """`(SparseTensor[1, num_features], label[1])` for each line. Indices are as written.

        `dtype` defaults to float32 and `label_dtype` to int64. Compression is told from the
        content, so `compression_type` is not needed.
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
