"""Gives a batch the form that its step promises: dense, ragged or padded."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import tensorflow as tf

from tensorflow_io.python.ops.pipeline import stages
from tensorflow_io.python.ops.runtime import internals
from tensorflow_io.python.ops.runtime.internals import nest, structure


class Padding(NamedTuple):
    """For each column, the shape to pad to, with -1 for that of the largest row; and the filler."""

    shapes: Sequence[Sequence[Any]]
    values: Sequence[tf.Tensor]


def row_bytes(spec: Any) -> int:
    """The bytes of the columns whose size is fixed."""
    dense = [each for each in nest.flatten(spec) if isinstance(each, tf.TensorSpec)]
    return sum((each.shape.num_elements() or 0) * each.dtype.size for each in dense)


def dense_spec(spec: Any) -> Any:
    """Rows as padding sees them: a list is a tensor of unknown length."""

    def dense(each: Any) -> Any:
        return (
            tf.TensorSpec(each.shape, each.dtype) if isinstance(each, tf.RaggedTensorSpec) else each
        )

    return nest.map_structure(dense, spec)


def ragged_spec(spec: Any) -> Any:
    """That of a batch of rows whose unknown sizes differ."""
    return internals.batched(nest.map_structure(_ragged_row, spec))


def as_ragged(flat: Sequence[tf.Tensor], spec: Any) -> tuple[tf.Tensor, ...]:
    """One row, encoded so that stacking it with others gives a batch of `ragged_spec`."""

    def encode(value: Any, each: Any) -> list[tf.Tensor]:
        wanted = _ragged_row(each)
        if wanted is not each and wanted.ragged_rank:
            value = tf.RaggedTensor.from_tensor(value, ragged_rank=wanted.ragged_rank)
        return structure.to_tensor_list(wanted, value)

    row = nest.flatten(structure.from_compatible_tensor_list(spec, flat))
    return tuple(tf.nest.flatten([*map(encode, row, nest.flatten(spec))]))


def recoded(flat: Sequence[tf.Tensor], spec: Any, wanted: Any) -> tuple[tf.Tensor, ...]:
    return tuple(
        structure.to_tensor_list(wanted, structure.from_compatible_tensor_list(spec, flat))
    )


def conformed(batch: Any, spec: Any, padding: Padding | None) -> Any:
    """A batch, in which any column may be ragged, as `spec` has it."""
    columns = []
    for index, (column, each) in enumerate(
        zip(nest.flatten(batch), nest.flatten(spec), strict=True)
    ):
        if not isinstance(column, tf.RaggedTensor):
            columns.append(column)
        elif isinstance(each, tf.RaggedTensorSpec):
            columns.append(column.with_row_splits_dtype(each.row_splits_dtype))
        elif padding:
            columns.append(_padded(column, padding.shapes[index], padding.values[index]))
        else:
            columns.append(_stacked(column, index))
    return nest.pack_sequence_as(spec, columns)


def joined(*batches: Any) -> Any:
    """As `tf.concat`, whose checks of ragged tensors would stop an iterator from being saved."""
    if not any(isinstance(each, tf.RaggedTensor) for each in batches):
        return tf.concat(batches, 0)
    lists = [
        x if isinstance(x, tf.RaggedTensor) else tf.RaggedTensor.from_tensor(x) for x in batches
    ]
    values = joined(*(each.values for each in lists))
    lengths = tf.concat([each.row_lengths() for each in lists], 0)
    return tf.RaggedTensor.from_row_lengths(values, lengths, validate=False)


def no_rows(spec: Any) -> Any:
    depth = spec.ragged_rank if isinstance(spec, tf.RaggedTensorSpec) else 0
    values = tf.zeros([0, *spec.shape[1 + depth :]], spec.dtype)
    splits = [tf.zeros([1], spec.row_splits_dtype) for _ in range(depth)]
    return tf.RaggedTensor.from_nested_row_splits(values, splits, validate=False)


def _ragged_row(spec: Any) -> Any:
    if not isinstance(spec, tf.TensorSpec) or spec.shape.is_fully_defined():
        return spec
    rank = max(axis for axis, size in enumerate(spec.shape) if size is None)
    return tf.RaggedTensorSpec(spec.shape, spec.dtype, rank)


def _padded(lists: tf.RaggedTensor, shape: Sequence[Any], filler: tf.Tensor) -> tf.Tensor:
    if all(isinstance(size, int) and size < 0 for size in shape):
        return lists.to_tensor(filler)
    needed = lists.bounding_shape(out_type=tf.int64)
    wanted = tf.stack([stages.int64(size) for size in (-1, *shape)])
    wanted = tf.where(wanted < 0, needed, wanted)
    message = "Attempted to pad to a smaller size than the input element."
    wanted = stages.required(tf.reduce_all(needed <= wanted), message, wanted, tf.errors.DATA_LOSS)
    return lists.to_tensor(filler, shape=wanted)


def _stacked(lists: tf.RaggedTensor, index: int) -> tf.Tensor:
    shape = lists.bounding_shape(out_type=tf.int64)
    message = (
        f"Cannot batch tensors with different shapes in component {index}. Use padded_batch or "
        "ragged_batch for lists."
    )
    is_full = tf.reduce_prod(shape) == tf.size(lists.flat_values, tf.int64)
    return tf.reshape(lists.flat_values, stages.required(is_full, message, shape))
