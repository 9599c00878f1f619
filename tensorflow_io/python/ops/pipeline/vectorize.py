"""Decides whether a function of one row can safely run on a whole batch, and converts it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.pipeline import stages
from tensorflow_io.python.ops.pipeline.batch_rules import RULES, Batch, Value, copy_op, stacked
from tensorflow_io.python.ops.pipeline.stages import Traced
from tensorflow_io.python.ops.runtime import library

#: Each of these is in test_vectorize.py.
VECTORIZABLE = frozenset([*RULES, "Shape"])


def is_stateful(function: Traced) -> bool:
    return any(op.op_def.is_stateful for op in function.concrete.graph.get_operations())


def is_identity(function: Traced) -> bool:
    graph = function.concrete.graph
    origins = []
    for tensor in graph.outputs:
        while tensor.op.type == "Identity":
            tensor = tensor.op.inputs[0]
        origins.append(tensor.name)
    return origins == [tensor.name for tensor in graph.inputs]


def obstacle(function: Traced) -> str | None:
    """Why a stateless function must run once per row, as far as its ops and shapes tell."""
    specs = stages.flat_specs(function.input_spec)
    if not all(
        isinstance(spec, tf.TensorSpec) for spec in specs + stages.flat_specs(function.output_spec)
    ):
        return "it takes or gives something other than dense tensors"
    graph = function.concrete.graph
    varying = {tensor.op for tensor in graph.inputs[: len(specs)]}
    for op in graph.get_operations():
        if any("func" in attribute.type for attribute in op.op_def.attr):
            return f"{op.type} calls another function"
        if any(tensor.op in varying for tensor in op.inputs):
            varying.add(op)
            if op.type not in VECTORIZABLE:
                return f"{op.type} is not known to be safe on a batch"
            if any(tensor.shape.rank is None for tensor in op.inputs):
                return "its shapes are not fixed"
        if op in varying and not all(tensor.shape.num_elements() for tensor in op.outputs):
            return "its shapes are not fixed"
    return None


def on_batch(functions: Sequence[Traced], batch: Any) -> Any:
    """Applies functions that have no `obstacle` in turn to each row of a batch.

    Raises:
        Unbatchable: If an op is used in a way that its rule does not cover.
    """
    tensors = stages.flat_specs(batch)
    for function in functions:
        tensors = _convert(function.concrete, library.separated(tensors))
    return stages.from_tensors(stages.batched(functions[-1].output_spec), tensors)


def _convert(function: Any, batches: Sequence[tf.Tensor]) -> list[tf.Tensor]:
    given = [*map(Batch, batches), *map(tf.identity, function.captured_inputs)]
    values = {x.name: value for x, value in zip(function.graph.inputs, given, strict=True)}
    for op in function.graph.get_operations():
        if op.type != "Placeholder":
            outputs = _on_batch(op, [values[each.name] for each in op.inputs])
            values.update(zip((each.name for each in op.outputs), outputs, strict=True))
    rows, results = tf.shape(batches[0])[0], []
    for output in function.graph.outputs:
        results.append(stacked(values[output.name], rows))
        results[-1].set_shape([None, *output.shape])
    return results


def _on_batch(op: tf.Operation, inputs: Sequence[Value]) -> Sequence[Value]:
    if not any(isinstance(each, Batch) for each in inputs):
        return library.separated(copy_op(op, inputs))
    if op.type == "Shape":
        return [tf.constant(op.inputs[0].shape.as_list(), op.outputs[0].dtype)]
    outputs = library.separated(tf.nest.flatten(RULES[op.type](op, *inputs)))
    for output, original in zip(outputs, op.outputs, strict=True):
        output.set_shape([None, *original.shape])
    return [Batch(each) for each in outputs]
