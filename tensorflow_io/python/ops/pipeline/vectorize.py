"""Converts a function of one row, op by op, to a function of a whole batch."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.pipeline import list_rules
from tensorflow_io.python.ops.pipeline.batch_rules import (
    RULES,
    Batch,
    Unbatchable,
    copy_op,
    free_draws,
    stacked,
)
from tensorflow_io.python.ops.pipeline.list_rules import Encoded, Lists
from tensorflow_io.python.ops.readers import samples
from tensorflow_io.python.ops.runtime import internals, library
from tensorflow_io.python.ops.runtime.internals import nest

#: Each of these is in test_vectorize.py.
VECTORIZABLE = frozenset([*RULES, *list_rules.RULES, "Shape", "Size"])
# Kernels that broadcast take five axes, and the batch needs one.
_MAX_BROADCAST_RANK = 4
_PLAIN_DRAWS = ("RandomStandardNormal", "RandomUniform", "RandomUniformInt", "TruncatedNormal")


def is_columnar(batch_spec: Any) -> bool:
    """Whether batches of this spec can be cut and joined: their rows have fixed shapes or lists."""
    return batch_spec is not None and all(
        isinstance(spec, tf.RaggedTensorSpec)
        or (isinstance(spec, tf.TensorSpec) and spec.shape[1:].is_fully_defined())
        for spec in nest.flatten(batch_spec)
    )


def check_specs(batch_spec: Any, output_spec: Any) -> None:
    specs = nest.flatten(output_spec) + nest.flatten(batch_spec)
    if not all(isinstance(spec, tf.TensorSpec | tf.RaggedTensorSpec) for spec in specs):
        raise Unbatchable("it takes or gives something other than dense tensors and lists")
    if not is_columnar(batch_spec):
        raise Unbatchable("its shapes are not fixed")


def on_batch(function: Any, output_spec: Any, batch: Any) -> Any:
    """Applies a concrete function of tf.data to each row. Lists are ragged, in and out.

    Raises:
        Unbatchable: If an op has no rule, or is used in a way that its rule does not cover.
    """
    graph, columns = function.graph, nest.flatten(batch)
    given = [*map(_argument, columns, graph.inputs), *map(tf.identity, function.captured_inputs)]
    rows = tf.cast(row_count(batch), tf.int32)
    return nest.pack_sequence_as(output_spec, _results(graph, given, rows))


def _results(graph: Any, given: Sequence[Any], rows: tf.Tensor) -> list[Any]:
    values = {x.name: value for x, value in zip(graph.inputs, given, strict=True)}
    for op in graph.get_operations():
        if op.type != "Placeholder":
            outputs = _convert(op, [values[each.name] for each in op.inputs], rows)
            values.update(zip((each.name for each in op.outputs), outputs, strict=True))
    return [_result(values[output.name], output, rows) for output in graph.outputs]


def row_count(batch: Any) -> tf.Tensor:
    first = nest.flatten(batch)[0]
    if isinstance(first, tf.RaggedTensor):
        return first.nrows(tf.int64)
    return tf.shape(first, tf.int64)[0]


def _argument(column: Any, parameter: tf.Tensor) -> Any:
    column = tf.nest.map_structure(library.on_its_own, column, expand_composites=True)
    if not isinstance(column, tf.RaggedTensor):
        return Batch(column)
    if parameter.dtype == tf.variant:
        return Encoded(column)
    if column.ragged_rank > 1:
        raise Unbatchable("its shapes are not fixed")
    return Lists(column)


def _result(value: Any, output: tf.Tensor, rows: tf.Tensor) -> Any:
    if isinstance(value, Lists | Encoded):
        return value.ragged
    if output.dtype == tf.variant or not output.shape.is_fully_defined():
        raise Unbatchable("its shapes are not fixed")
    result = stacked(value, rows)
    result.set_shape([None, *output.shape])
    return result


def _only_mirrors(op: tf.Operation) -> bool:
    """Both sides of such a condition can run on every row, as neither can fail."""
    if op.type != "StatelessIf" or op.inputs[0].dtype != tf.bool or op.inputs[0].shape.rank != 0:
        return False
    kinds = {x.type for graph in internals.called_graphs(op) for x in graph.get_operations()}
    return kinds - {"Const", "Identity", "Placeholder"} == {"ReverseV2"}


def _decoded(op: tf.Operation, inputs: Sequence[Any]) -> list[Any]:
    """The kernel takes a batch as it does one sample. It joins samples whose lengths differ."""
    shape = op.outputs[0].shape
    if not shape[1:].is_fully_defined():
        raise Unbatchable("its shapes are not fixed")
    given = [each.tensor if isinstance(each, Batch) else each for each in inputs]
    values, lengths = copy_op(op, given)
    values.set_shape([None, *shape] if shape.is_fully_defined() else shape)
    lengths.set_shape([None])
    values, lengths = library.separated([values, lengths])
    if shape.is_fully_defined():
        return [Batch(values), Batch(lengths)]
    lists = tf.RaggedTensor.from_row_lengths(values, tf.maximum(lengths, 0), validate=False)
    return [Lists(lists), Batch(lengths)]


def _convert(op: tf.Operation, inputs: Sequence[Any], rows: tf.Tensor) -> Sequence[Any]:
    if all(isinstance(each, tf.Tensor | Batch) for each in inputs) and _only_mirrors(op):
        sides = [_results(graph, inputs[1:], rows) for graph in internals.called_graphs(op)]
        if any(x.shape[1:] != y.shape[1:] for x, y in zip(*sides, strict=True)):
            raise Unbatchable("its shapes are not fixed")
        test = stacked(inputs[0], rows)
        return [Batch(tf.compat.v1.where(test, x, y)) for x, y in zip(*sides, strict=True)]
    if op.type == samples.OP:
        return _decoded(op, inputs)
    if any("func" in attribute.type for attribute in op.op_def.attr):
        raise Unbatchable(f"{op.type} calls another function")
    if op.type in _PLAIN_DRAWS and all(isinstance(each, tf.Tensor | Batch) for each in inputs):
        return [free_draws(op, rows, *inputs)]
    if "seed2" in op.node_def.attr:
        raise Unbatchable(f"{op.type} is not known to be safe on a batch")
    if all(isinstance(each, tf.Tensor) for each in inputs):
        return library.separated(copy_op(op, inputs))
    if not all(isinstance(each, tf.Tensor | Batch) for each in inputs):
        return list_rules.convert(op, inputs)
    if op.type not in RULES and op.type not in ("Shape", "Size"):
        raise Unbatchable(f"{op.type} is not known to be safe on a batch")
    shapes = [each.shape for each in op.inputs if each.dtype != tf.resource]
    if any(x.rank is None for x in shapes) or not all(x.shape.num_elements() for x in op.outputs):
        raise Unbatchable("its shapes are not fixed")
    if op.type in ("Shape", "Size"):
        sizes = shapes[0].as_list() if op.type == "Shape" else shapes[0].num_elements()
        return [tf.constant(sizes, op.outputs[0].dtype)]
    if len({tuple(x) for x in shapes if x.rank > _MAX_BROADCAST_RANK}) > 1:
        raise Unbatchable("its rows have too many axes")
    outputs = library.separated(tf.nest.flatten(RULES[op.type](op, *inputs)))
    for output, original in zip(outputs, op.outputs, strict=True):
        output.set_shape([None, *original.shape])
    return [Batch(each) for each in outputs]
