"""The types that public signatures name, so that `help()` and editors can show them."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Literal, TypeAlias, TypedDict

import numpy as np
import tensorflow as tf

#: Anything that `tf.convert_to_tensor` takes.
TensorLike: TypeAlias = "tf.Tensor | np.ndarray | np.generic | float | str | bytes | Sequence"
Integer: TypeAlias = "int | np.integer | tf.Tensor"
Number: TypeAlias = "float | np.number | tf.Tensor"
Text: TypeAlias = "str | bytes | tf.Tensor"
DTypeLike: TypeAlias = "tf.DType | np.dtype | type | str"
#: What a column gives for several rows. It is ragged if the rows are lists of unequal lengths.
ColumnBatch: TypeAlias = "tf.Tensor | tf.RaggedTensor"
#: A value, or tuples, lists and dicts of such values to any depth, as `tf.nest` takes them.
Nest: TypeAlias = "TensorLike | tf.TypeSpec | tf.DType | Mapping | None"

#: A path or a URL. Inside `tf.function` or `Dataset.map` it may be a string tensor.
Filename: TypeAlias = "str | bytes | os.PathLike | tf.Tensor"
Filenames: TypeAlias = "Filename | Sequence[Filename]"

ColumnType: TypeAlias = "tf.DType | tf.TensorSpec | str"
#: Names or positions; or a dict from each to its type.
ColumnChoice: TypeAlias = "Sequence[str | bytes | int] | Mapping[str, ColumnType]"
#: A condition as text, or as `(column, operator, value)` tuples.
RowFilter: TypeAlias = "str | Sequence"
Label: TypeAlias = "str | Sequence[str]"


class FormatOptions(TypedDict, total=False):
    """The options of single file formats. A format refuses those of another."""

    delimiter: str
    header: bool
    names: Sequence[str]
    skip_rows: int
    decimal: str
    null_values: Sequence[str]
    pad_rows: bool
    quoting: str | int
    escape: str
    encoding: str
    infer_rows: int
    parse: bool
    datasets: Sequence[str]
    database: str
    array_name: str
    shape: int | Sequence[int]
    header_bytes: int
    drop_remainder: bool
    ignore_zeros: bool


class ReadOptions(FormatOptions, total=False):
    """Those, and the ones that the older factories take as arguments of their own."""

    schema: str
    num_features: int
    dtype: DTypeLike


class NullOptions(TypedDict, total=False):
    """The types that columns are read as, and what their nulls become."""

    dtypes: Mapping[str, ColumnType]
    fill: Mapping[str, float | str | bytes]
    nulls: str | Mapping[str, str]


class TableOptions(FormatOptions, NullOptions, total=False):
    """What the factories of table files share with `tfio.read`."""

    filter: RowFilter
    on_bad_file: Literal["error", "skip"]
    name: str


class TensorOptions(TableOptions, total=False):
    """What the table factories of `IOTensor` take."""

    columns: ColumnChoice
    mode: str


class DatabaseOptions(NullOptions, total=False):
    """What the factories of databases share with `tfio.read`."""

    label: Label


class StreamOptions(TypedDict, total=False):
    """What every stream takes. `IODataset.stream` describes each."""

    max_records: int | None
    idle_timeout_ms: float | None
    max_wait_ms: float | None
    server_timeout_ms: float
    commit: Literal["processed", "checkpoint", "read", "never"]
    metadata: bool
    format: Literal["json", "avro"]
    columns: Mapping
    schema: str
    schema_registry: str | bool
    on_bad_message: Literal["error", "skip"]
    fill: Mapping[str, float | str | bytes]
    nulls: str
    #: A codec such as `tfio.image.Image`, or a dict of them by column.
    decode: object
    on_bad_sample: Literal["error", "skip"]


class KafkaOptions(StreamOptions, total=False):
    """A read of Kafka's partitions can also start at a time, in milliseconds since 1970."""

    start_time_ms: int


class PictureOptions(TypedDict, total=False):
    """The settings of `tfio.image.Image`, other than its size."""

    channels: int
    crop: str | None
    flip: bool
    dtype: DTypeLike
    seed: int


class CellOptions(TypedDict, total=False):
    """What a read of Bigtable gives for keys, and for cells that are missing."""

    with_keys: bool
    fill: float | str | bytes
    nulls: str


class FitOptions(TypedDict, total=False):
    """The arguments of Keras's `model.fit` that go with a dataset."""

    epochs: int
    initial_epoch: int
    steps_per_epoch: int | None
    callbacks: Sequence | None
    class_weight: Mapping[int, float] | None
    validation_data: tf.data.Dataset | tuple | None
    validation_steps: int | None
    validation_batch_size: int | None
    validation_freq: int | Sequence[int]
    verbose: int | str
