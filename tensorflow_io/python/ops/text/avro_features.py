"""parse_avro: batches of binary Avro records as dense and sparse tensors."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from tensorflow_io.python.ops.runtime import bridge, errors, library
from tensorflow_io.python.ops.runtime.arguments import is_symbolic, untensored
from tensorflow_io.python.ops.runtime.hints import DTypeLike, TensorLike, Text
from tensorflow_io.python.sources.avro import plans
from tensorflow_io.python.sources.avro.plans import DENSE, INDEXED, LISTS, Feature


class VarLenFeatureWithRank:
    """Lists nested `rank` deep, which `parse_avro` gives as a SparseTensor of rank `rank + 1`.

    Args:
        dtype: That of the values.
        rank: How many lists lie around a value.

    Examples:
        >>> tfio.experimental.columnar.VarLenFeatureWithRank(tf.int64, rank=2).rank
        2
    """

    def __init__(self, dtype: DTypeLike, rank: int = 1) -> None:
        self._dtype, self._rank = dtype, rank

    @property
    def dtype(self) -> Any:
        return self._dtype

    @property
    def rank(self) -> int:
        return self._rank


def parse_avro(
    serialized: TensorLike,
    reader_schema: Text,
    features: Mapping[str, object],
    avro_names: object = None,
    name: str | None = None,
) -> dict[str, tf.Tensor | tf.SparseTensor]:
    r"""Parses a batch of binary records.

    Args:
        serialized: A vector of records, as `AvroRecordDataset` gives them.
        reader_schema: Their schema, in JSON.
        features: For each path, such as `guests[gender='male'].name`, a `tf.io.FixedLenFeature`,
            `tf.io.SparseFeature`, `tf.io.VarLenFeature` or `VarLenFeatureWithRank`.
        avro_names: Has no effect. An error gives the record's place in the batch.
        name: The name of the op.

    Returns:
        For each key of `features`, a dense or sparse tensor whose first axis is the batch.

    Raises:
        tf.errors.InvalidArgumentError: If the schema, a feature or a record is wrong. When it comes
            from this call, and not from a graph that runs later, it is a `ValueError` too.

    Examples:
        >>> schema = '{"type": "record", "name": "r", "fields": [{"name": "n", "type": "long"}]}'
        >>> features = {"n": tf.io.FixedLenFeature([], tf.int64)}
        >>> tfio.experimental.columnar.parse_avro([b"\x02"], schema, features)["n"].numpy()
        array([1])
    """
    with errors.opening():
        if not features:
            raise ValueError("features is empty. Name at least one path to read.")
        wanted = [_feature(key, feature) for key, feature in features.items()]
    parsed = dict(zip(features, parse(serialized, reader_schema, wanted, name), strict=True))
    for key, feature in features.items():
        if isinstance(feature, tf.io.SparseFeature) and not feature.already_sorted:
            shape, parsed[key] = parsed[key].shape, tf.sparse.reorder(parsed[key])
            parsed[key].set_shape(shape)
    return parsed


@errors.opening()
def parse(records: Any, schema: Any, features: Sequence[Feature], name: str | None) -> list[Any]:
    """One batch for each feature."""
    records = tf.convert_to_tensor(records, tf.string)
    if is_symbolic(schema):
        text = [tf.TensorSpec([], tf.string)]
        (plan,) = bridge.call("avro.plan", [schema, plans.as_json(features)], text)
    else:
        plan = plans.for_features(schema_text(schema), features)
    dtypes: list[Any] = []
    for each in features:
        dtypes += [each.dtype] if each.layout == DENSE else [tf.int64, each.dtype, tf.int64]
    outputs = iter(library.ops.io_parse_avro(records, plan, dtypes=dtypes, name=name))

    batches = []
    for each in features:
        rows = records.shape[0] if records.shape.rank else None
        shape = [rows, *(None if size < 0 else size for size in each.shape)]
        batch = next(outputs)
        if each.layout != DENSE:
            batch.set_shape([None, len(shape)])
            batch = tf.SparseTensor(batch, next(outputs), next(outputs))
            batch.values.set_shape([None])
            batch.dense_shape.set_shape([len(shape)])
        batch.set_shape(shape)
        batches.append(batch)
    return batches


def schema_text(schema: Any) -> str:
    schema = untensored(schema)
    if not isinstance(schema, str | bytes):
        raise TypeError(
            f"An Avro schema is JSON text, not {type(schema).__name__}. Use json.dumps."
        )
    return tf.compat.as_str(schema).removeprefix("\ufeff")


def _feature(key: str, feature: Any) -> Feature:
    if isinstance(feature, VarLenFeatureWithRank | tf.io.VarLenFeature):
        shape = [-1] * getattr(feature, "rank", 1)
        return Feature(key, LISTS, tf.as_dtype(feature.dtype).name, shape, [key])
    if isinstance(feature, tf.io.SparseFeature):
        axes = [feature.index_key] if isinstance(feature.index_key, str) else feature.index_key
        sizes = np.ravel(feature.size).tolist()
        if len(axes) != len(sizes):
            raise ValueError(f"The feature {key!r} needs one size for each of its index keys.")
        paths = [
            each[1:] if each.startswith("@") else f"{key.removesuffix('[*]')}[*].{each}"
            for each in (feature.value_key, *axes)
        ]
        return Feature(key, INDEXED, tf.as_dtype(feature.dtype).name, sizes, paths)
    if not isinstance(feature, tf.io.FixedLenFeature):
        raise ValueError(
            f"The feature {key!r} is a {type(feature).__name__}, but must be a FixedLenFeature, "
            "SparseFeature, VarLenFeature or VarLenFeatureWithRank."
        )
    dtype, known = tf.as_dtype(feature.dtype), tf.TensorShape(feature.shape)
    if not known.is_fully_defined():
        raise ValueError(f"The feature {key!r} has an open shape. Use VarLenFeatureWithRank.")
    shape = known.as_list()
    return Feature(key, DENSE, dtype.name, shape, [key], _defaults(key, feature, dtype, shape))


def _defaults(key: str, feature: Any, dtype: tf.DType, shape: list[int]) -> list[bytes]:
    if feature.default_value is None:
        return []
    value = tf.get_static_value(tf.convert_to_tensor(feature.default_value, dtype))
    values = np.ravel(np.asarray(value, dtype.as_numpy_dtype)) if value is not None else None
    if values is None or values.size not in (1, math.prod(shape)):
        raise ValueError(f"The default of {key!r} must be one constant, or have the shape {shape}.")
    return [each if dtype == tf.string else each.tobytes() for each in values]
