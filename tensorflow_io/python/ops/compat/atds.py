"""ATDSDataset: Avro files whose fields are laid out as tensors."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.compat.avro_datasets import records_of
from tensorflow_io.python.ops.pipeline.dataset import PlannedDataset
from tensorflow_io.python.ops.runtime import bridge, errors
from tensorflow_io.python.ops.runtime.arguments import is_symbolic, location
from tensorflow_io.python.ops.text.avro_features import parse
from tensorflow_io.python.sources.avro import files, plans


@dataclasses.dataclass(frozen=True)
class _Feature:
    shape: Sequence[int]
    dtype: Any


class DenseFeature(_Feature):
    """A value, or arrays nested to exactly this shape."""


class SparseFeature(_Feature):
    """A record of the arrays `indices0`, `indices1`, ... and `values`. A size of -1 is unknown."""


class VarlenFeature(_Feature):
    """Nested arrays, given as a SparseTensor. Along a size of -1, their lengths may differ."""


class ATDSDataset(PlannedDataset):
    """Batches of Avro records, as dicts with the keys of `features`, which name their fields.

    Every file is read with the schema of the first. `shuffle_buffer_size` is in records, and
    `reader_buffer_size` has no effect.
    """

    def __init__(
        self,
        filenames: Any,
        batch_size: int,
        features: Mapping[str, _Feature],
        drop_remainder: bool = False,
        reader_buffer_size: int | None = None,
        shuffle_buffer_size: int | None = None,
        num_parallel_calls: int | None = None,
    ) -> None:
        if not features:
            raise ValueError("features is empty. Name at least one field to read.")
        wanted = [_planned(name, feature) for name, feature in features.items()]
        urls = location(filenames)
        if is_symbolic(urls):
            text = [tf.TensorSpec([], tf.string)]
            (schema,) = bridge.call("avro.schema", [urls], text, effect="read")
        else:
            with errors.opening():
                (schema,) = files.first_schema(urls)

        def decode(batch: tf.Tensor) -> dict[str, Any]:
            return dict(zip(features, parse(batch, schema, wanted, None), strict=True))

        dataset = records_of(urls, schema)
        if shuffle_buffer_size:
            dataset = dataset.shuffle(shuffle_buffer_size)
        super().__init__(dataset.batch(batch_size, drop_remainder).map(decode, num_parallel_calls))


def _planned(name: str, feature: Any) -> plans.Feature:
    if not isinstance(feature, _Feature):
        raise ValueError(f"{name!r} must be a DenseFeature, SparseFeature or VarlenFeature.")
    shape, dtype = [-1 if x is None else x for x in feature.shape], tf.as_dtype(feature.dtype).name
    if isinstance(feature, SparseFeature):
        arrays = ["values", *(f"indices{axis}" for axis in range(len(shape)))]
        return plans.Feature(name, plans.INDEXED, dtype, shape, [[name, each] for each in arrays])
    if isinstance(feature, VarlenFeature):
        return plans.Feature(name, plans.LISTS, dtype, shape, [[name]])
    if min(shape, default=0) < 0:
        raise ValueError(f"{name!r} has an open shape, so it must be a VarlenFeature.")
    return plans.Feature(name, plans.DENSE, dtype, shape, [[name]])
