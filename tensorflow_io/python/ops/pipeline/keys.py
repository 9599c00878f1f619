"""Makes a graph whose elements each carry something more. See Note [Keys] in plan/keying.py."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.pipeline import draws, stages
from tensorflow_io.python.ops.pipeline.flow import ID
from tensorflow_io.python.ops.pipeline.functions import Function
from tensorflow_io.python.ops.runtime import internals
from tensorflow_io.python.plan.graph import Step, rewrite, steps_of
from tensorflow_io.python.plan.keying import Keyed, KeyedMap, number_for
from tensorflow_io.python.plan.steps import (
    Cache,
    Filter,
    Map,
    Prefetch,
    Repeat,
    Shuffle,
    Slice,
    WithOptions,
)

#: Each element that comes out of these is one that went in, or is made of one alone.
PASSING = Map | Filter | Slice | Shuffle | Repeat | Prefetch | WithOptions | Cache


def carrying(step: Step, carrier: Step) -> Step:
    """A `PASSING` step, on an input whose elements are pairs of something more and what it took."""
    extra = carrier.spec[0]
    count, spec = len(stages.flat_spec(extra)), (extra, step.spec)

    def lifted(function: Any, keeps: bool) -> Function:
        def call(flat: Any) -> Any:
            return *flat[: count * keeps], *draws.replay(function.concrete, flat[count:])

        return function.remade(call, carrier.spec, spec if keeps else function.output_spec)

    changes: dict[str, Any] = {"inputs": (carrier,), "spec": spec}
    if isinstance(step, Map):
        changes["function"] = lifted(step.function, keeps=True)
    elif isinstance(step, Filter):
        changes["predicate"] = lifted(step.predicate, keeps=False)
    return dataclasses.replace(step, **changes)


def with_keys(step: Step, iterations: dict[Any, Any] | None = None) -> Step:
    """A graph of the same elements, each with its key. Graphs may share a count of `iterations`."""
    spec, counts = (ID, step.spec), {} if iterations is None else iterations
    if isinstance(step, KeyedMap):
        return dataclasses.replace(step, spec=spec, function=_keyed(step.written, step.salt, True))
    if not isinstance(step, PASSING):
        return Keyed((step,), spec, False, counts, traced=step.traced)
    if isinstance(step, Cache):
        return Keyed((carrying(step, with_keys(step.input)),), spec, True, traced=step.traced)
    # A shuffle buffer counts its epochs in its dataset, which all that derive from it must share.
    kept = step.lowered if isinstance(step, Shuffle) else {}
    if "with keys" not in kept:
        kept["with keys"] = carrying(step, with_keys(step.input, iterations))
    return kept["with keys"]


def keyed_map(step: Any, seed: int, iterations: dict[Any, Any] | None = None) -> KeyedMap:
    """The `Map` with its draws made a function of the seed, the epoch and the row."""
    with internals.eagerly(not step.traced):
        salt = number_for(seed, len(steps_of(step, KeyedMap)))
        own = {"written": step.function, "seed": seed, "salt": salt, "traced": step.traced}
        function = _keyed(step.function, salt, False)
        rows = with_keys(step.input, iterations)
        return KeyedMap((rows,), step.spec, function, step.options, **own)


def all_keyed(last: Step, seed: int) -> Step:
    """A copy of the graph in which every map that draws has keys."""

    def keyed(step: Step) -> Step:
        if type(step) is not Map or step.function.is_pure:
            return step
        other = keyed_map(step, seed)
        return other if other.function.outside_state != step.function.outside_state else step

    return rewrite(last, keyed)


def inlined(function: Function) -> Callable[[Any], Any]:
    """A function to call inside another, which can then still be vectorized."""

    def call(value: Any) -> Any:
        flat = internals.structure.to_tensor_list(function.input_spec, value)
        results = draws.replay(function.concrete, flat)
        return internals.structure.from_compatible_tensor_list(function.output_spec, results)

    return call


def _keyed(function: Any, salt: int, keeps: bool) -> Function:
    def call(flat: tuple[tf.Tensor, ...]) -> Any:
        return *flat[:keeps], *draws.replay(function.concrete, flat[1:], draws.Key(flat[0], salt))

    spec = (ID, function.output_spec) if keeps else function.output_spec
    return function.remade(call, (ID, function.input_spec), spec)
