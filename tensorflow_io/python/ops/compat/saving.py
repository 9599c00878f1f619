"""Datasets of dicts as a TFRecord file of `tf.train.Example`, and a YAML header."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import tensorflow as tf

from tensorflow_io.python import storage
from tensorflow_io.python.extras import require
from tensorflow_io.python.ops.runtime import errors
from tensorflow_io.python.ops.runtime.arguments import location
from tensorflow_io.python.ops.runtime.hints import Filename
from tensorflow_io.python.sources.errors import blaming
from tensorflow_io.python.sources.writing.encoders import framed

_LISTS = {tf.int64: "int64_list", tf.float32: "float_list", tf.string: "bytes_list"}
_PARSED_AT_ONCE = 64


def save_dataset(dataset: tf.data.Dataset, tfrecord_path: Filename, header_path: Filename) -> None:
    """Writes a dataset of dicts as `tf.train.Example`s, which keep floats as float32.

    Args:
        dataset: Its elements are dicts of dense tensors with fixed shapes.
        tfrecord_path: The TFRecord file of the elements.
        header_path: The YAML file that holds their shapes and dtypes.

    Raises:
        ValueError: If the elements are of another form.

    Examples:
        >>> rows = tf.data.Dataset.from_tensor_slices({"x": [1, 2]})
        >>> tfio.experimental.serialization.save_dataset(rows, "rows.tfrecord", "rows.yaml")
    """
    if not tf.executing_eagerly():
        raise ValueError("save_dataset runs only eagerly, so call it outside tf.function.")
    specs = dataset.element_spec
    if not isinstance(specs, Mapping) or not all(
        isinstance(spec, tf.TensorSpec) and spec.shape.is_fully_defined() for spec in specs.values()
    ):
        raise ValueError(f"save_dataset needs dicts of fixed shapes, not {specs}. Try tfio.write.")
    stored = {key: _widened(spec.dtype) for key, spec in specs.items()}
    header = {
        tf.compat.as_str(key): {"dtype": spec.dtype.as_datatype_enum, "shape": spec.shape.as_list()}
        for key, spec in specs.items()
    }
    text = require("yaml", "tfrecord").safe_dump(header)
    # Neither file is replaced until every record is written, and the header comes last.
    with (
        errors.opening(),
        storage.open(location(header_path), "w") as header_file,
        storage.open(location(tfrecord_path), "wb") as records_file,
    ):
        for element in dataset.as_numpy_iterator():
            example = tf.train.Example()
            for key, dtype in stored.items():
                values = np.asarray(element[key], dtype.as_numpy_dtype).ravel().tolist()
                getattr(example.features.feature[key], _LISTS[dtype]).value.extend(values)
            records_file.write(framed(example.SerializeToString()))
        header_file.write(text)


def load_dataset(tfrecord_path: Filename, header_path: Filename) -> tf.data.Dataset:
    """Reads what `save_dataset` wrote.

    Args:
        tfrecord_path: The TFRecord file of the elements.
        header_path: The YAML file that holds their shapes and dtypes.

    Returns:
        A dataset of dicts of int64, float32 and string tensors.

    Raises:
        FileNotFoundError: If there is no such file.
        ValueError: If the file is damaged or of another format, or an argument does not fit it.

    Examples:
        >>> serialization = tfio.experimental.serialization
        >>> rows = tf.data.Dataset.from_tensor_slices({"x": [1, 2]})
        >>> serialization.save_dataset(rows, "rows.tfrecord", "rows.yaml")
        >>> [int(row["x"]) for row in serialization.load_dataset("rows.tfrecord", "rows.yaml")]
        [1, 2]
    """
    yaml, url = require("yaml", "tfrecord"), location(header_path)
    with errors.opening(), blaming(storage.redact(url)), storage.open(url, "rb") as file:
        try:
            features = {
                str(key): tf.io.FixedLenFeature([*x["shape"]], _widened(tf.as_dtype(x["dtype"])))
                for key, x in yaml.safe_load(file).items()
            }
        except (AttributeError, KeyError, TypeError):
            raise ValueError("it is not a header that save_dataset wrote.") from None
    # Newer releases of TensorFlow refuse to parse a feature that has no values.
    empty = {key: x for key, x in features.items() if 0 in x.shape}
    stored = {key: x for key, x in features.items() if key not in empty}

    def parse(batch: tf.Tensor) -> dict[str, tf.Tensor]:
        blanks = {key: tf.zeros([tf.size(batch), *x.shape], x.dtype) for key, x in empty.items()}
        return blanks | (tf.io.parse_example(batch, stored) if stored else {})

    records = tf.data.TFRecordDataset(location(tfrecord_path)).batch(_PARSED_AT_ONCE)

    def rows_of(batch: dict[str, tf.Tensor]) -> tf.data.Dataset:
        numbers = tf.data.Dataset.range(tf.shape(next(iter(batch.values())), tf.int64)[0])
        return numbers.map(lambda number: {key: x[number] for key, x in batch.items()})

    # Saved iterators hold these stages. An unbatch of no values would crash TensorFlow 2.16.
    return records.map(parse).flat_map(rows_of) if empty else records.map(parse).unbatch()


def _widened(dtype: tf.DType) -> tf.DType:
    if dtype.is_integer or dtype.is_bool:
        return tf.int64
    if dtype.is_floating or dtype == tf.string:
        return tf.float32 if dtype.is_floating else tf.string
    raise ValueError(f"A tf.train.Example cannot hold {dtype.name}.")
