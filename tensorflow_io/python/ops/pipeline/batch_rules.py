"""For each op that may run on a whole batch, how to do there what it does to one row.

A rule takes the op of the row's function, and its inputs as they are in the batch's function. It
gives the op's outputs with the batch as their first axis.
"""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import tensorflow as tf


@dataclasses.dataclass(frozen=True)
class Batch:
    """A value that differs from row to row. The first axis of `tensor` counts the rows."""

    tensor: tf.Tensor


#: A plain tensor is the same for every row.
Value: TypeAlias = Batch | tf.Tensor
Rule = Callable[..., Any]

RULES: dict[str, Rule] = {}


class Unbatchable(Exception):
    """Says why a function has to run once per row."""


def rule(op_types: str, rules: dict[str, Rule] = RULES) -> Callable[[Rule], Rule]:
    def register(function: Rule) -> Rule:
        rules.update(dict.fromkeys(op_types.split(), function))
        return function

    return register


def copy_op(op: tf.Operation, inputs: Sequence[tf.Tensor], **changed: Any) -> list[tf.Tensor]:
    return list(copied(op, inputs, **changed).outputs)


def copied(op: tf.Operation, inputs: Sequence[tf.Tensor], **changed: Any) -> tf.Operation:
    """The same op on other inputs, in the graph that is being traced."""
    attributes = {name: value for name, value in op.node_def.attr.items() if name[0] != "_"}
    for name, value in changed.items():
        attributes[name] = (
            tf.compat.v1.AttrValue(list={"i": value})
            if isinstance(value, list)
            else tf.compat.v1.AttrValue(i=value)
        )
    dtypes = [output.dtype for output in op.outputs]
    graph = tf.compat.v1.get_default_graph()
    return graph.create_op(op.type, list(inputs), dtypes, name=op.name, attrs=attributes)


def stacked(value: Value, rows: tf.Tensor) -> tf.Tensor:
    """The value once for each of `rows` rows."""
    if isinstance(value, Batch):
        return value.tensor
    return tf.broadcast_to(value, tf.concat([[rows], tf.shape(value)], 0))


def _all_stacked(values: Sequence[Value]) -> list[tf.Tensor]:
    rows = next(tf.shape(each.tensor)[0] for each in values if isinstance(each, Batch))
    return [stacked(each, rows) for each in values]


def _fixed(op: tf.Operation, value: Value) -> tf.Tensor:
    if isinstance(value, Batch):
        raise Unbatchable(f"{op.type} has an argument that differs from row to row")
    return value


def _axis(axis: Any) -> Any:
    """An axis of a row as one of the batch. Counted from the end, it stays as it is."""
    return axis + (tf.cast(axis >= 0, axis.dtype) if tf.is_tensor(axis) else axis >= 0)


def _prepended(first: Any, rest: tf.Tensor) -> tf.Tensor:
    return tf.concat([tf.cast([first], rest.dtype), rest], 0)


def _aligned(values: Sequence[Value]) -> list[tf.Tensor]:
    """Broadcasting matches axes from the end, so a row of lower rank needs axes in front of it."""
    ranks = [x.tensor.shape.rank - 1 if isinstance(x, Batch) else x.shape.rank for x in values]
    tensors = []
    for value, rank in zip(values, ranks, strict=True):
        tensor = value.tensor if isinstance(value, Batch) else value
        for _ in range(max(ranks) - rank if isinstance(value, Batch) else 0):
            tensor = tf.expand_dims(tensor, 1)
        tensors.append(tensor)
    return tensors


@rule("""
    Abs AddV2 Atan2 BitwiseAnd BitwiseOr BitwiseXor Bucketize Cast Ceil Cos DivNoNan Equal Erf Exp
    Expm1 Floor FloorDiv FloorMod Greater GreaterEqual Identity IsFinite IsInf IsNan LeakyRelu
    LeftShift Less LessEqual Log Log1p LogicalAnd LogicalNot LogicalOr Maximum Minimum Mul Neg
    NotEqual OnesLike Pow RealDiv Reciprocal Relu RightShift Round Rsqrt SelectV2 Sigmoid Sign Sin
    Softplus Sqrt Square SquaredDifference Sub Tanh ZerosLike
    AsString DecodeBase64 EncodeBase64 StaticRegexFullMatch StaticRegexReplace StringLength
    StringLower StringStrip StringToHashBucket StringToHashBucketFast StringToHashBucketStrong
    StringToNumber StringUpper
""")
def _elementwise(op: tf.Operation, *values: Value) -> Any:
    return copy_op(op, _aligned(values))


@rule("RegexFullMatch RegexReplace Substr")
def _with_scalar_arguments(op: tf.Operation, value: Value, *arguments: Value) -> Any:
    scalars = [_fixed(op, each) for each in arguments]
    if any(each.shape.rank for each in scalars):
        raise Unbatchable(f"{op.type} has an argument that is not a scalar")
    return copy_op(op, [value.tensor, *scalars])


@rule("StringJoin")
def _string_join(op: tf.Operation, *values: Value) -> Any:
    # The op itself broadcasts only scalars.
    tensors = _aligned(values)
    shape = functools.reduce(tf.broadcast_dynamic_shape, map(tf.shape, tensors))
    return copy_op(op, [tf.broadcast_to(x, shape) if x.shape.rank else x for x in tensors])


@rule("LookupTableFindV2")
def _look_up(op: tf.Operation, table: Value, keys: Value, default: Value) -> Any:
    table, default = _fixed(op, table), _fixed(op, default)
    if default.shape.rank != 0:
        raise Unbatchable("its table's values are not scalars")
    return copy_op(op, [table, keys.tensor, default])


@rule("GatherV2")
def _gather(op: tf.Operation, table: Value, indices: Value, axis: Value) -> Any:
    if op.get_attr("batch_dims") or tf.get_static_value(op.inputs[2]) != 0:
        raise Unbatchable("GatherV2 works along another axis than the first")
    return copy_op(op, [_fixed(op, table), indices.tensor, axis])


@rule("EnsureShape")
def _ensure_shape(op: tf.Operation, value: Batch) -> Any:
    """The shapes are fixed, so tracing has made the check."""
    return value.tensor


#: These treat each number or string by itself, so they work on the items of a list too.
ITEMWISE = frozenset(RULES) - {"EnsureShape"}


@rule("Softmax")
def _softmax(op: tf.Operation, value: Batch) -> Any:
    return copy_op(op, [value.tensor])


@rule("AddN")
def _add_n(op: tf.Operation, *values: Value) -> Any:
    return copy_op(op, _all_stacked(values))


@rule("BiasAdd")
def _bias_add(op: tf.Operation, *values: Value) -> Any:
    value, bias = _aligned(values)
    if op.get_attr("data_format") == b"NCHW":
        # The channels are then the row's second axis, whatever its rank.
        bias = values[1].tensor[:, None] if isinstance(values[1], Batch) else bias
        for _ in range(op.inputs[0].shape.rank - 2):
            bias = tf.expand_dims(bias, -1)
    return value + bias


@rule("All Any ArgMax ArgMin Cumsum ExpandDims Max Mean Min Prod ReduceJoin ReverseV2 Sum")
def _along_axes(op: tf.Operation, value: Batch, axes: Value) -> Any:
    if op.type == "ReduceJoin" and not op.inputs[1].shape.num_elements():
        raise Unbatchable("ReduceJoin names no axis")
    axes = _axis(_fixed(op, axes))
    return copy_op(op, [value.tensor, axes])


@rule("ConcatV2")
def _concat(op: tf.Operation, *values: Value) -> Any:
    axis = _axis(_fixed(op, values[-1]))
    return copy_op(op, [*_all_stacked(values[:-1]), axis])


@rule("Split")
def _split(op: tf.Operation, axis: Value, value: Batch) -> Any:
    return copy_op(op, [_axis(_fixed(op, axis)), value.tensor])


@rule("Pack Unpack")
def _pack(op: tf.Operation, *values: Value) -> Any:
    return copy_op(op, _all_stacked(values), axis=_axis(op.get_attr("axis")))


@rule("OneHot")
def _one_hot(op: tf.Operation, indices: Batch, *others: Value) -> Any:
    fixed = [_fixed(op, each) for each in others]
    return copy_op(op, [indices.tensor, *fixed], axis=_axis(op.get_attr("axis")))


@rule("Squeeze")
def _squeeze(op: tf.Operation, value: Batch) -> Any:
    if not (axes := op.get_attr("squeeze_dims")):
        raise Unbatchable("Squeeze names no axis, so it would drop that of a batch of one row")
    return copy_op(op, [value.tensor], squeeze_dims=[_axis(each) for each in axes])


@rule("Transpose")
def _transpose(op: tf.Operation, value: Batch, permutation: Value) -> Any:
    axes = _fixed(op, permutation) % max(1, op.inputs[0].shape.rank)
    return copy_op(op, [value.tensor, _prepended(0, axes + 1)])


@rule("Reshape")
def _reshape(op: tf.Operation, value: Batch, shape: Value) -> Any:
    _fixed(op, shape)
    return tf.reshape(value.tensor, [-1, *op.outputs[0].shape])


@rule("Tile")
def _tile(op: tf.Operation, value: Batch, multiples: Value) -> Any:
    multiples = _prepended(1, _fixed(op, multiples))
    return copy_op(op, [value.tensor, multiples])


@rule("Pad")
def _pad(op: tf.Operation, value: Batch, paddings: Value) -> Any:
    paddings = _prepended([0, 0], _fixed(op, paddings))
    return copy_op(op, [value.tensor, paddings])


@rule("Slice")
def _slice(op: tf.Operation, value: Value, begin: Value, size: Value) -> Any:
    size = _fixed(op, size)
    if not isinstance(begin, Batch):
        return copy_op(op, [value.tensor, _prepended(0, begin), _prepended(-1, size)])
    # Cutting one axis at a time lets the gather check that each cut lies inside its own row.
    rows, firsts = _all_stacked([value, begin])
    for axis, length in enumerate(op.outputs[0].shape):
        places = firsts[:, axis, None] + tf.range(length, dtype=firsts.dtype)
        rows = tf.gather(rows, places, axis=axis + 1, batch_dims=1)
    return rows


@rule("StridedSlice")
def _strided_slice(op: tf.Operation, value: Batch, *bounds: Value) -> Any:
    begin, end, strides = (_fixed(op, each) for each in bounds)
    # Bit i of a mask is about index i, and the batch's index, a plain colon, comes first.
    masks = {f"{x}_mask": op.get_attr(f"{x}_mask") << 1 | 1 for x in ("begin", "end")}
    for name in ("ellipsis_mask", "new_axis_mask", "shrink_axis_mask"):
        masks[name] = op.get_attr(name) << 1
    inputs = [value.tensor, _prepended(0, begin), _prepended(0, end), _prepended(1, strides)]
    return copy_op(op, inputs, **masks)


@rule("MatMul")
def _mat_mul(op: tf.Operation, *values: Value) -> Any:
    left, right = _aligned(values)
    flips = op.get_attr("transpose_a"), op.get_attr("transpose_b")
    if isinstance(values[1], Batch) or flips[0]:
        return tf.matmul(left, right, *flips)
    # One large product is much faster than a small one for each row.
    product = tf.matmul(tf.reshape(left, [-1, op.inputs[0].shape[1]]), right, *flips)
    return tf.reshape(product, [-1, *op.outputs[0].shape])


@rule("IoKeyedDraws")
def _keyed_draws(op: tf.Operation, keys: Batch, *others: Value) -> Any:
    fixed = [_fixed(op, each) for each in others]
    return copy_op(op, [keys.tensor, *fixed])


def free_draws(op: tf.Operation, rows: tf.Tensor, *values: Value) -> Batch:
    """One draw for all the rows. It has no seed, so any numbers will do."""
    shape, *bounds = (_fixed(op, each) for each in values)
    if not op.outputs[0].shape.is_fully_defined():
        raise Unbatchable("its shapes are not fixed")
    draws = copy_op(op, [_prepended(rows, shape), *bounds])[0]
    return Batch(tf.ensure_shape(draws, [None, *op.outputs[0].shape]))
