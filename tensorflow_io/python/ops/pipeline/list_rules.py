"""For ops on a row's list, whose length differs from row to row, how to run on a whole batch."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from tensorflow_io.python.ops.pipeline import batch_rules, stages
from tensorflow_io.python.ops.pipeline.batch_rules import Batch, Unbatchable, stacked


@dataclasses.dataclass(frozen=True)
class Lists:
    """A dense value whose first axis differs in length from row to row."""

    ragged: tf.RaggedTensor


@dataclasses.dataclass(frozen=True)
class Encoded:
    """A ragged value, as the variant by which it enters or leaves a row's function."""

    ragged: tf.RaggedTensor


@dataclasses.dataclass(frozen=True)
class _Part:
    """The values or splits of nested lists, which a function may only pass on."""

    ragged: tf.RaggedTensor
    index: int


RULES: dict[str, Callable[..., Any]] = {}


def convert(op: tf.Operation, inputs: Sequence[Any]) -> Sequence[Any]:
    if op.type == "Identity" or (op.type == "EnsureShape" and _holds_for_any_length(op)):
        return inputs
    coding = op.type in ("RaggedTensorFromVariant", "RaggedTensorToVariant")
    if not coding and any(isinstance(each, Encoded | _Part) for each in inputs):
        raise Unbatchable(f"{op.type} works on nested lists")
    rule = _itemwise if op.type in batch_rules.ITEMWISE else RULES.get(op.type)
    if rule is None or (not coding and any(x.shape.rank is None for x in op.outputs)):
        raise Unbatchable(f"{op.type} is not known to be safe on a batch of lists")
    results = rule(op, *inputs)
    return results if isinstance(results, list) else [results]


def _holds_for_any_length(op: tf.Operation) -> bool:
    return op.inputs[0].shape.is_subtype_of(tf.TensorShape(op.get_attr("shape")))


def _rule(op_types: str) -> Callable[[Any], Any]:
    return batch_rules.rule(op_types, RULES)


def _constant(op: tf.Operation, index: int) -> list[int]:
    if (value := tf.get_static_value(op.inputs[index])) is None:
        raise Unbatchable(f"{op.type} has an argument that is not a constant")
    return np.ravel(value).tolist()


def _itemwise(op: tf.Operation, *values: Any) -> Lists:
    """The items of all the lists make one batch, with a row for each item."""
    first = next(each.ragged for each in values if isinstance(each, Lists))
    rank, items = op.outputs[0].shape.rank - 1, []
    for value, original in zip(values, op.inputs, strict=True):
        if isinstance(value, Lists):
            if value.ragged.row_splits is not first.row_splits:
                raise Unbatchable(f"{op.type} takes lists that may differ in length")
            fits = original.shape.rank == rank + 1 or op.type == "GatherV2"
            items.append(Batch(value.ragged.values))
        elif isinstance(value, Batch):
            fits = original.shape.rank <= rank
            items.append(Batch(tf.gather(value.tensor, first.value_rowids())))
        else:
            fits = op.type in ("GatherV2", "LookupTableFindV2") or original.shape.rank <= rank
            items.append(value)
        if not fits:
            raise Unbatchable(f"{op.type} broadcasts along a list")
    (result,) = tf.nest.flatten(batch_rules.RULES[op.type](op, *items))
    result.set_shape([None, *op.outputs[0].shape[1:]])
    return Lists(first.with_values(result))


@_rule("RaggedTensorFromVariant")
def _decode(op: tf.Operation, value: Encoded) -> Any:
    if len(op.outputs) == 1:
        return Lists(value.ragged)
    return [_Part(value.ragged, index) for index in range(len(op.outputs))]


@_rule("RaggedTensorToVariant")
def _encode(op: tf.Operation, *parts: Any) -> Encoded:
    if len(parts) == 1 and isinstance(parts[0], Lists) and not op.get_attr("batched_input"):
        return Encoded(parts[0].ragged)
    whole = all(
        isinstance(part, _Part) and part.ragged is parts[0].ragged and part.index == index
        for index, part in enumerate(parts)
    )
    if not whole or len(parts) != parts[0].ragged.ragged_rank or op.get_attr("batched_input"):
        raise Unbatchable("it makes nested lists")
    return Encoded(parts[0].ragged)


@_rule("Shape Size")
def _shape(op: tf.Operation, value: Lists) -> Batch:
    inner, dtype = value.ragged.values.shape[1:], op.outputs[0].dtype
    lengths = tf.cast(value.ragged.row_lengths(), dtype)
    if op.type == "Size":
        return Batch(lengths * inner.num_elements())
    return Batch(
        tf.stack([lengths, *(tf.fill(tf.shape(lengths), tf.cast(n, dtype)) for n in inner)], 1)
    )


@_rule("StridedSlice")
def _strided_slice(op: tf.Operation, value: Any, *_: Any) -> Any:
    begin, end, strides = (_constant(op, index) for index in (1, 2, 3))
    if len(begin) > 1 or op.get_attr("ellipsis_mask") or op.get_attr("new_axis_mask"):
        raise Unbatchable("StridedSlice cuts more than the first axis of a list")
    lists = value.ragged
    if not op.get_attr("shrink_axis_mask"):
        first = None if op.get_attr("begin_mask") else begin[0]
        return Lists(lists[:, first : None if op.get_attr("end_mask") else end[0] : strides[0]])
    starts, limits = lists.row_starts(), lists.row_limits()
    places = (starts if begin[0] >= 0 else limits) + begin[0]
    inside = tf.reduce_all((starts <= places) & (places < limits))
    message = f"slice index {begin[0]} of dimension 0 out of bounds"
    return Batch(tf.gather(lists.values, stages.required(inside, message, places)))


@_rule("ConcatV2")
def _concat(op: tf.Operation, *values: Any) -> Lists:
    if _constant(op, len(values) - 1)[0] % op.outputs[0].shape.rank:
        raise Unbatchable("ConcatV2 joins lists along another axis than the first")
    rows = next(each.ragged.nrows(tf.int32) for each in values if isinstance(each, Lists))
    items, lengths = [], []
    for value in values[:-1]:
        if isinstance(value, Lists):
            items.append(value.ragged.values)
            lengths.append(stages.int64(value.ragged.row_lengths()))
        else:
            dense = stacked(value, rows)
            items.append(tf.reshape(dense, [-1, *op.outputs[0].shape[1:]]))
            lengths.append(tf.fill([rows], tf.shape(dense, tf.int64)[1]))
    # The pieces lie one argument after another, and are wanted one row after another.
    pieces = tf.RaggedTensor.from_row_lengths(
        tf.concat(items, 0), tf.concat(lengths, 0), None, False
    )
    order = tf.transpose(tf.reshape(tf.range(len(items) * rows), [len(items), rows]))
    joined = tf.gather(pieces, tf.reshape(order, [-1]))
    splits = joined.row_splits[:: len(items)]
    return Lists(tf.RaggedTensor.from_row_splits(joined.values, splits, validate=False))


@_rule("All Any Max Mean Min Sum")
def _reduce(op: tf.Operation, value: Any, _: Any) -> Batch:
    rank, dtype = op.inputs[0].shape.rank, op.outputs[0].dtype
    if [axis % rank for axis in _constant(op, 1)] != [0] or op.get_attr("keep_dims"):
        raise Unbatchable(f"{op.type} reduces more than the first axis of a list")
    # Summed one after another, narrower floats would lose more than rounding.
    if dtype not in (tf.bool, tf.int32, tf.int64, tf.float32, tf.float64):
        raise Unbatchable(f"{op.type} reduces a list of {dtype.name}")
    lists = value.ragged
    segments = lists.value_rowids(), lists.nrows()
    lengths = tf.reshape(stages.int64(lists.row_lengths()), [-1] + [1] * (rank - 1))
    if op.type in ("Max", "Min"):
        if dtype.is_floating:
            raise Unbatchable(f"{op.type} of a list of floats may meet a NaN")
        extreme = tf.math.unsorted_segment_max if op.type == "Max" else tf.math.unsorted_segment_min
        return Batch(extreme(lists.values, *segments))
    wide = tf.float64 if dtype.is_floating else tf.int64
    sums = tf.math.unsorted_segment_sum(tf.cast(lists.values, wide), *segments)
    if op.type in ("All", "Any"):
        return Batch(sums == lengths if op.type == "All" else sums > 0)
    if op.type == "Mean" and not dtype.is_floating:
        raise Unbatchable("Mean of a list of integers rounds in its own way")
    return Batch(tf.cast(sums / tf.cast(lengths, wide) if op.type == "Mean" else sums, dtype))
