"""Decides whether a function of one row can safely run on a whole batch, and converts it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.planner import stages
from tensorflow_io.python.ops.planner.stages import Traced

# tf.vectorized_map converts more than these, but not always faithfully: its GatherV2, for one,
# turns an index out of range into a read of the next row. Each op here is in test_vectorize.py.
VECTORIZABLE = frozenset(
    """
    Abs AddN AddV2 All Any ArgMax ArgMin Atan2 BiasAdd BitwiseAnd BitwiseOr BitwiseXor Cast Ceil
    ConcatV2 Cos Cumsum DivNoNan Equal Exp ExpandDims Expm1 Floor FloorDiv FloorMod Greater
    GreaterEqual Identity IsFinite IsInf IsNan LeftShift Less LessEqual Log Log1p LogicalAnd
    LogicalNot LogicalOr MatMul Max Maximum Mean Min Minimum Mul Neg NotEqual OneHot Pack Pad Pow
    Prod RealDiv Reciprocal Relu Reshape ReverseV2 RightShift Round Rsqrt SelectV2 Shape Sigmoid
    Sign Sin Slice Softmax Split Sqrt Square SquaredDifference Squeeze StridedSlice Sub Sum Tanh
    Tile Transpose Unpack
    """.split()  # noqa: SIM905
)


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
    """Why a stateless function must run once per row, or None if it need not."""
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
            # With no axis named, Squeeze would also drop the batch axis of a batch of one.
            if op.type not in VECTORIZABLE or (
                op.type == "Squeeze" and not op.get_attr("squeeze_dims")
            ):
                return f"{op.type} is not known to be safe on a batch"
        if op in varying and not all(tensor.shape.num_elements() for tensor in op.outputs):
            return "its shapes are not fixed"
    return None


def on_batch(functions: Sequence[Traced], batch: Any) -> Any:
    """Applies the functions in turn to each row of a batch. Raises if they do not convert."""
    tensors = stages.flat_specs(batch)
    for function in functions:
        tensors = stages.on_stacked(function, tensors)
    return stages.from_tensors(stages.batched(functions[-1].output_spec), tensors)
