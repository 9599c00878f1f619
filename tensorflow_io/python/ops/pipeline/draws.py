"""Copies a traced function op by op, and makes its random draws a function of a key."""

from __future__ import annotations

import collections
import dataclasses
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from tensorflow_io.python.ops.pipeline import batch_rules
from tensorflow_io.python.ops.pipeline.stages import int64, ours
from tensorflow_io.python.ops.runtime import internals, library
from tensorflow_io.python.plan.keying import number_for

_MAX_INT64, _MAX_INT32 = (1 << 63) - 1, (1 << 31) - 1
_SEED_VARIABLE = "seed_generator_state"
#: For each random op, what takes its place: a function of the op, a `Key` and the op's inputs.
TWINS: dict[str, Callable[..., Any]] = {}


@dataclasses.dataclass(frozen=True)
class Key:
    """Draws `shape` numbers for each of some keys."""

    keys: tf.Tensor
    salt: int

    def integers(self, shape: Any = (), low: Any = 0, high: Any = _MAX_INT64) -> tf.Tensor:
        return self._draw(shape, tf.stack([int64(low), int64(high)]), tf.int64, "uniform")

    def floats(self, shape: Any, dtype: tf.DType, kind: str = "uniform") -> tf.Tensor:
        values = self._draw(shape, int64([]), dtype if dtype == tf.float64 else tf.float32, kind)
        if kind == "uniform" and dtype != values.dtype:
            # Rounding to a short float could give 1.
            steps = 1024 if dtype == tf.float16 else 128
            values = tf.floor(values * steps) / steps
        return tf.cast(values, dtype)

    def _draw(self, shape: Any, bounds: tf.Tensor, dtype: tf.DType, kind: str) -> tf.Tensor:
        known = tf.get_static_value(shape := int64(shape))
        shape = shape if known is None else int64(known)
        draws = library.ops.io_keyed_draws(self.keys, shape, bounds, dtype, self.salt, kind)
        if known is not None:
            draws.set_shape(self.keys.shape.concatenate(known))
        return draws


@dataclasses.dataclass
class _SeedState:
    """Stands for the variable from which a random layer of Keras takes its seeds."""

    seed: int
    reads: int = 0


def replay(
    concrete: Any, arguments: Sequence[tf.Tensor], key: Key | None = None, only: Any = None
) -> list[Any]:
    """Gives the flat results of a concrete function, with its ops put into the present graph.

    `only` is a set of the ops that are needed, if not all are.
    """
    seeds = {
        id(variable.handle): _SeedState(int(np.ravel(_value_of(variable))[0]))
        for variable in concrete.variables
        if key and _SEED_VARIABLE in variable.name
    }
    captured = [seeds.get(id(each), each) for each in concrete.captured_inputs]
    return _Replay(key).run(concrete.graph, [*arguments, *captured], key and key.keys, only)


def _value_of(variable: Any) -> np.ndarray:
    with tf.init_scope():
        return variable.numpy()


class _Replay:
    def __init__(self, key: Key | None) -> None:
        self._salt = key and key.salt
        # Draws that share a seed share a number, so that an image and its mask are flipped alike.
        self._numbers: dict[Hashable, int] = collections.defaultdict(lambda: len(self._numbers))

    def run(self, graph: Any, inputs: Sequence[Any], keys: Any, only: Any = None) -> list[Any]:
        values = {x.name: value for x, value in zip(graph.inputs, inputs, strict=True)}
        given, scope = {each.op for each in graph.inputs}, object()
        copies: dict[tf.Operation, list[Any]] = collections.defaultdict(list)
        for op in graph.get_operations():
            if op in given or (only is not None and op not in only):
                continue
            with tf.control_dependencies([x for y in op.control_inputs for x in copies[y]]):
                outputs = self._copy(op, [values[x.name] for x in op.inputs], keys, scope)
            if isinstance(outputs, tf.Operation):
                copies[op], outputs = [outputs], outputs.outputs
            for output, original in zip(outputs, op.outputs, strict=True):
                if tf.is_tensor(output) and output.dtype != tf.resource:
                    output.set_shape(original.shape)
                values[original.name] = output
        return [values[each.name] for each in graph.outputs]

    def _key(self, keys: tf.Tensor, name: Hashable = None) -> Key:
        number = self._numbers[object() if name is None else name]
        return Key(keys, number_for(self._salt, number))

    def _copy(self, op: tf.Operation, inputs: list[Any], keys: Any, scope: object) -> Any:
        if inputs and isinstance(state := inputs[0], _SeedState) and "Call" not in op.type:
            if op.type != "ReadVariableOp":
                return [state] * len(op.outputs)
            state.reads += 1
            seed = self._key(keys, (state.seed, state.reads)).integers([2], 0, _MAX_INT32)
            return [tf.cast(seed, op.outputs[0].dtype)]
        if keys is not None and op.type in TWINS:
            seeds = seeds_of(op)
            key = self._key(keys, (scope, seeds) if any(seeds) else None)
            return tf.nest.flatten(TWINS[op.type](op, key, *inputs))
        if op.type in ("PartitionedCall", "StatefulPartitionedCall"):
            return self.run(internals.called_graphs(op)[0], inputs, keys)
        if keys is not None and op.type in ("If", "Case"):
            return self._branches(op, inputs, keys)
        if keys is not None and op.type == "While":
            return self._loop(op, inputs, keys)
        internals.bring_called_functions(op)
        return batch_rules.copied(op, inputs)

    def _branches(self, op: tf.Operation, inputs: list[Any], keys: tf.Tensor) -> list[Any]:
        def branch(graph: Any) -> Callable[[], Any]:
            # TensorFlow refuses a branch that has no result.
            return ours(lambda: [*self.run(graph, inputs[1:], keys), keys])

        branches = [*map(branch, internals.called_graphs(op))]
        is_if = op.type == "If"
        results = tf.cond(inputs[0], *branches) if is_if else tf.switch_case(inputs[0], branches)
        return tf.nest.flatten(results)[:-1]

    def _loop(self, op: tf.Operation, inputs: list[Any], keys: tf.Tensor) -> list[Any]:
        test, body = internals.called_graphs(op)
        changing = [n for n, x in enumerate(inputs) if tf.is_tensor(x) and x.dtype != tf.resource]

        def filled(values: Sequence[Any]) -> list[Any]:
            given = dict(zip(changing, values, strict=True))
            return [given.get(n, each) for n, each in enumerate(inputs)]

        def step(own: tf.Tensor, values: Sequence[Any]) -> Any:
            results = self.run(body, filled(values), own)
            return self._key(own).integers(), [results[n] for n in changing]

        _, values = tf.while_loop(
            ours(lambda own, values: self.run(test, filled(values), own)[0]),
            ours(step),
            (keys, [inputs[n] for n in changing]),
            shape_invariants=(keys.shape, [op.outputs[n].shape for n in changing]),
        )
        return filled(values)


def seeds_of(op: tf.Operation) -> tuple[int, ...]:
    """Both are 0 unless the op or the program has a seed."""
    return tuple(op.get_attr(name) for name in ("seed", "seed2") if name in op.node_def.attr)


def _twin(op_types: str) -> Callable[[Any], Any]:
    return batch_rules.rule(op_types, TWINS)


@_twin("RandomUniform RandomStandardNormal TruncatedNormal")
def _floats(op: tf.Operation, key: Key, shape: tf.Tensor) -> Any:
    kinds = {"RandomUniform": "uniform", "RandomStandardNormal": "normal"}
    return key.floats(shape, op.outputs[0].dtype, kinds.get(op.type, "truncated"))


@_twin("RandomUniformInt")
def _integers(op: tf.Operation, key: Key, shape: tf.Tensor, low: Any, high: Any) -> Any:
    return tf.cast(key.integers(shape, low, high), op.outputs[0].dtype)


@_twin("RandomShuffle")
def _shuffle(op: tf.Operation, key: Key, value: tf.Tensor) -> Any:
    if value.shape.rank == 0:
        return value
    return tf.gather(value, tf.argsort(key.floats(tf.shape(value)[:1], tf.float64)))


@_twin("Multinomial")
def _categorical(op: tf.Operation, key: Key, logits: tf.Tensor, count: tf.Tensor) -> Any:
    return tf.random.stateless_categorical(logits, count, key.integers([2]), op.outputs[0].dtype)


@_twin("RandomGamma RandomPoissonV2")
def _with_parameter(op: tf.Operation, key: Key, shape: tf.Tensor, parameter: tf.Tensor) -> Any:
    shape, seed = tf.concat([shape, tf.shape(parameter, shape.dtype)], 0), key.integers([2])
    if op.type == "RandomGamma":
        return tf.raw_ops.StatelessRandomGammaV2(shape=shape, seed=seed, alpha=parameter)
    return tf.random.stateless_poisson(shape, seed, parameter, op.outputs[0].dtype)


@_twin("SampleDistortedBoundingBoxV2")
def _box(op: tf.Operation, key: Key, size: tf.Tensor, boxes: tf.Tensor, covered: tf.Tensor) -> Any:
    names = "aspect_ratio_range", "area_range", "max_attempts", "use_image_if_no_bounding_boxes"
    settings = {name: op.get_attr(name) for name in names}
    return list(
        tf.image.stateless_sample_distorted_bounding_box(
            size, boxes, key.integers([2]), covered, **settings
        )
    )


@_twin("RngReadAndSkip")
def _generator_state(op: tf.Operation, key: Key, *_: tf.Tensor) -> Any:
    """A `tf.random.Generator` reads its state this way, and then draws without state."""
    return key.integers(op.outputs[0].shape.as_list())
