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
from tensorflow_io.python.ops.runtime.hints import DTypeLike, Filenames
from tensorflow_io.python.ops.text.avro_features import parse
from tensorflow_io.python.sources.avro import files, plans


@dataclasses.dataclass(frozen=True)
class _Feature:
    shape: Sequence[int]
    dtype: DTypeLike


class DenseFeature(_Feature):
    """A field of `ATDSDataset` that is one value, or arrays nested to exactly one shape.

    Args:
        shape: The shape of the field in one record.
        dtype: That of its values.

    Examples:
        >>> from tensorflow_io.python.experimental.atds.features import DenseFeature
        >>> embedding = DenseFeature([64], tf.float32)
    """


class SparseFeature(_Feature):
    """A field of `ATDSDataset` that is a record of `indices0`, `indices1`, ... and `values`.

    Args:
        shape: The dense shape of the field in one record. A size of -1 is unknown.
        dtype: That of its values.

    Examples:
        >>> from tensorflow_io.python.experimental.atds.features import SparseFeature
        >>> words = SparseFeature([50_000], tf.float32)
    """


class VarlenFeature(_Feature):
    """A field of `ATDSDataset` that is nested arrays. It is given as a sparse tensor.

    Args:
        shape: The shape of the field in one record. Along a size of -1, lengths may differ.
        dtype: That of its values.

    Examples:
        >>> from tensorflow_io.python.experimental.atds.features import VarlenFeature
        >>> history = VarlenFeature([-1], tf.int64)
    """


class ATDSDataset(PlannedDataset):
    """Batches of Avro records whose fields are laid out as tensors, as dicts.

    Args:
        filenames: A file, folder or glob, or a list of them. All are read with the schema of the
            first.
        batch_size: How many records a batch holds.
        features: For each field to read, a `DenseFeature`, `SparseFeature` or `VarlenFeature`.
        drop_remainder: Whether to leave out a last batch that is not full.
        reader_buffer_size: Has no effect.
        shuffle_buffer_size: How many records to shuffle among. By default they stay in order.
        num_parallel_calls: How many batches to parse at once.

    Raises:
        FileNotFoundError: If there is no such file.
        ValueError: If the file is damaged or of another format, or an argument does not fit it.

    Examples:
        >>> from tensorflow_io.python.experimental.atds.features import DenseFeature
        >>> features = {"age": DenseFeature([], tf.int64)}
        >>> batches = tfio.experimental.columnar.ATDSDataset("clicks.avro", 2, features)
        >>> next(iter(batches))["age"].numpy().tolist()
        [18, 19]
    """

    def __init__(
        self,
        filenames: Filenames,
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
