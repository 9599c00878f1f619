"""Checks the arguments of `tfio.mix`, and makes its step."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from tensorflow_io.python.ops.pipeline import columns, folding, mixed, selecting
from tensorflow_io.python.ops.readers import rows
from tensorflow_io.python.ops.runtime import internals, settings
from tensorflow_io.python.ops.runtime.internals import nest
from tensorflow_io.python.plan.graph import Step, steps_of, walk
from tensorflow_io.python.plan.mixing import Mix
from tensorflow_io.python.plan.sources import GlobalShuffle, lineage
from tensorflow_io.python.plan.steps import Cache, Filter, Map, Shuffle

_MAX_INPUTS, _LEAST_WEIGHT = 1 << 14, 1e-12


def mix(inputs: Sequence[Step], weights: Any, seed: int, stop: str) -> Step:
    if stop not in ("first", "all"):
        raise ValueError(f"stop= is 'first' or 'all', not {stop!r}.")
    shares = _shares(weights, len(inputs))
    spec = _common_spec(inputs)
    inputs, shares = zip(*((x, y) for x, y in zip(inputs, shares, strict=True) if y), strict=True)  # type: ignore[assignment]
    rows.reserve(2 * len(inputs))
    counts = None
    if all(step.spec == spec and _can_be_indexed(step) for step in inputs):
        inputs = _indexed(inputs)
        counts = [step.length for step in inputs]
        if 0 in counts and stop == "first":
            raise ValueError(
                f"Dataset {counts.index(0)} of the mix is empty, so with stop='first' the mix "
                "would end at once. Check its filter, or give it the weight 0."
            )
        counts = mixed.counts_at_first_end(shares, counts, seed) if stop == "first" else counts
    return Mix(tuple(inputs), spec, shares, seed, stop, counts, traced=not tf.executing_eagerly())


def _shares(weights: Any, count: int) -> Sequence[float]:
    if not 0 < count <= _MAX_INPUTS:
        raise ValueError(f"mix takes 1 to {_MAX_INPUTS} datasets, not {count}.")
    given = np.ones(count) if weights is None else np.asarray(weights)
    if given.shape != (count,):
        raise ValueError(f"mix has {count} datasets, so it needs {count} weights: {weights!r:.200}")
    if given.dtype.kind not in "iuf" or not all(0 <= each < math.inf for each in given):
        raise ValueError(f"The weights of a mix are finite and not negative: {weights!r:.200}")
    if not given.any():
        raise ValueError("The weights of this mix are all 0. At least one has to be positive.")
    # The weights are rounded, so that [3, 1] and [0.75, 0.25] are the same mix.
    shares = given.astype(np.float64) / given.max()
    return [max(float(f"{each:.12g}"), _LEAST_WEIGHT) if each else 0 for each in shares]


def _common_spec(inputs: Sequence[Step]) -> Any:
    spec = inputs[0].spec
    for number, step in enumerate(inputs):
        if step.spec == spec:
            continue
        known, own = (dict(internals.with_paths(each)) for each in (spec, step.spec))
        source = lineage(step)[0].label
        if known.keys() != own.keys():
            raise ValueError(
                f"The datasets of a mix need the same columns. The first has "
                f"{columns.names_of(inputs[0])!r:.1000}, and number {number} ({source}) has "
                f"{columns.names_of(step)!r:.1000}. Choose them with columns=, or in a map."
            )
        common = [known[path].most_specific_common_supertype([own[path]]) for path in known]
        if None in common:
            path, name = [*known][common.index(None)], columns.names_of(step)[common.index(None)]
            raise ValueError(
                f"Column {name!r} is {known[path]} in the first dataset of the mix, and "
                f"{own[path]} in number {number} ({source}). Make them agree with dtypes=, or in "
                "a map."
            )
        spec = nest.pack_sequence_as(spec, common)
    return spec


def _can_be_indexed(last: Step) -> bool:
    """It follows from the graph alone, since the form of the mix's mark depends on it."""
    steps = list(walk(last))
    if not all(folding.can_fold(step.spec) for step in steps) or steps_of(last, Mix):
        return False
    # A cache is there to keep what its maps have made.
    holds_rows = any(
        isinstance(x, Shuffle) or (isinstance(x, Cache) and steps_of(x, Map)) for x in steps
    )
    repeats = all(x.function.is_pure or x.function.draws_freely for x in steps_of(last, Map))
    # Finding the rows that a filter keeps must not mean decoding them all beforehand.
    filters = [x for y in steps_of(last, Filter) for x in steps_of(y, Map)]
    repeats = repeats and not any(each.function.decodes for each in filters)
    return last.is_indexed or (repeats and not holds_rows and not selecting.obstacle(last, False))


def _indexed(inputs: Sequence[Step]) -> list[Step]:
    """Global shuffles that do not fit the memory budget together each get a share of it."""
    shuffles: list[Any] = [each for step in inputs for each in steps_of(step, GlobalShuffle)]
    tables = {x.input.reader.name: x.input.reader.rows for x in shuffles}
    budget = settings.memory_budget()
    fits = sum(each.count * each.row_bytes for each in tables.values()) <= budget
    share = None if fits or len(shuffles) > mixed.MANY else budget // len(shuffles)
    found = []
    for step in inputs:
        if not step.is_indexed or (share and not selecting.obstacle(step, False)):
            chosen = selecting.choose(step, "mix", every_slice=False)
            step = chosen.on(chosen.source, share)
        found.append(step)
    return found
