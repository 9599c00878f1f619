"""Steps that plan a dataset afresh: a global shuffle, its positions, and shares of parts."""

from __future__ import annotations

import dataclasses
import random
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import tensorflow as tf

from tensorflow_io.python.ops import provenance
from tensorflow_io.python.ops.planner import history
from tensorflow_io.python.ops.planner.history import ONE_TO_ONE, SLICING, Step, known_int
from tensorflow_io.python.ops.planner.order import Layout, ShuffledRows
from tensorflow_io.python.ops.planner.plan import Plan
from tensorflow_io.python.ops.rows import TableRows, open_rows
from tensorflow_io.python.sources import views

_SEEDS = 1 << 63


class Position(NamedTuple):
    """A place in a global shuffle: the first `offset` rows of `epoch` are done, by any workers."""

    seed: int
    epoch: int
    offset: int


def restart(plan: Plan, rows: Any, steps: Sequence[Step]) -> Plan:
    """The plan of other steps on other rows."""
    restarted = history.replay(Plan.start(rows, plan.reader.assemble), steps)
    return dataclasses.replace(restarted, sharded=restarted.sharded or plan.sharded)


def global_shuffle(plan: Plan, seed: Any, lanes: int | None) -> Plan:
    _require_source(plan, "global_shuffle", (*ONE_TO_ONE, *SLICING))
    rows: Any = plan.reader.rows
    if isinstance(rows, TableRows) and rows.source and views.gains_from_index(rows.source):
        rows = open_rows(views.INDEXED, {"spec": provenance.spec_of(rows)})
    if not isinstance(rows.count, int):
        raise ValueError(_NOT_EAGER.format("global_shuffle"))
    ids = range(rows.count)
    for step in plan.steps:
        if step.method in SLICING:
            if step.slice is None:
                raise ValueError(f"Before global_shuffle, give {step.method} plain integers.")
            ids = ids[step.slice]
    shuffled = ShuffledRows(rows, Layout.of(rows, ids, lanes), *_seed_for(seed))
    return restart(plan, shuffled, [step for step in plan.steps if step.method in ONE_TO_ONE])


def shard_parts(plan: Plan, num_shards: Any, index: Any) -> Plan:
    _require_source(plan, "shard_parts", ONE_TO_ONE)
    shards, own, rows = known_int(num_shards), known_int(index), plan.reader.rows
    if shards is None or own is None or not 0 <= own < shards:
        raise ValueError(
            f"shard_parts needs two ints, 0 <= index < num_shards: {num_shards}, {index}."
        )
    steps = list(plan.steps)
    if isinstance(rows.count, int):
        first, end = (rows.count * each // shards for each in (own, own + 1))
        steps[:0] = [Step("take", (end,)), Step("skip", (first,))]
    elif isinstance(rows, TableRows) and rows.source:
        if own >= rows.parts:
            warnings.warn(
                f"{rows.name} has only {rows.parts} parts, so shard {own} is empty.", stacklevel=3
            )
        share = {"spec": provenance.spec_of(rows), "shards": shards, "index": own}
        rows = open_rows(views.SHARE, share)
    else:
        raise ValueError(_NOT_EAGER.format("shard_parts"))
    return dataclasses.replace(restart(plan, rows, steps), sharded=shards > 1)


def shortcut(plan: Plan, step: Step) -> Plan | None:
    """Takes a step after a global shuffle by arithmetic on positions, where that can be done."""
    rows: Any = plan.reader.rows
    methods = [each.method for each in plan.steps]
    if not isinstance(rows, ShuffledRows):
        return None
    count = -1 if step.args[0] is None else known_int(step.args[0])
    if step.method == "shard" and rows.unseeded and count != 1:
        warnings.warn(
            "global_shuffle has no seed, so each process draws another order and their shards "
            "overlap. Give all of them the same seed=.",
            stacklevel=4,
        )
    if count is None:
        return None
    untouched = rows.epochs == 1 and rows.start is None and set(methods) <= set(ONE_TO_ONE)
    if step.method == "repeat" and untouched and count * rows.length < 1 << 60:
        repeated = dataclasses.replace(rows, epochs=None if count < 0 else count)
        return restart(plan, repeated, plan.steps)
    if step.method != "skip" or count < 0 or not set(methods) <= {*ONE_TO_ONE, *SLICING, "batch"}:
        return None
    # Maps commute with slices, and skipping batches is skipping their rows.
    slices: list[Step] = []
    others: list[Step] = []
    scale = 1
    for each in (*plan.steps, step):
        size = 1 if each.method in ONE_TO_ONE else known_int(each.args[0])
        if size is None or (scale > 1 and each.method in ("take", "shard")):
            return None
        if each.method == "skip":
            slices.append(Step("skip", (min(size * scale, 1 << 62),)))
        else:
            (slices if each.method in SLICING else others).append(each)
            scale *= size if each.method == "batch" else 1
    return restart(plan, rows, slices + others)


def position(plan: Plan, step: int) -> Position:
    rows, skipped, stride = _counting(plan)
    if step < 0:
        raise ValueError(f"step counts elements, so it cannot be {step}.")
    start, stop = rows.start or 0, rows.stop
    if rows.start is None and stop:
        # Each iteration follows on from the last. All workers count the steps of the longest.
        iteration, step = divmod(step, max(1, -(-(stop - skipped) // stride)))
        start, stop = iteration * stop, (iteration + 1) * stop
    place = start + skipped + step * stride
    return Position(
        rows.seed, *divmod(place if stop is None else min(place, stop), rows.length or 1)
    )


def starting_at(plan: Plan, place: Sequence[Any]) -> Plan:
    rows = _counting(plan)[0]
    seed, epoch, offset = map(int, place)
    start = epoch * rows.length + offset
    if not (0 <= seed < _SEEDS and 0 <= offset <= rows.length and epoch >= 0 and start < 1 << 60):
        raise ValueError(
            f"{tuple(place)} is no position in {rows.name}, whose epochs have {rows.length} rows. "
            "Check that the data is the same."
        )
    moved = dataclasses.replace(rows, seed=seed, unseeded=False, start=start)
    return restart(plan, moved, [step for step in plan.steps if step.method != "skip"])


def _counting(plan: Plan) -> tuple[ShuffledRows, int, int]:
    """The shuffle, the rows skipped, and how many rows all workers use for one element each."""
    rows, skipped, stride = plan.reader.rows, 0, 1
    if not isinstance(rows, ShuffledRows):
        raise ValueError("Only a dataset with a global_shuffle() has positions.")
    for step in plan.steps:
        size = 1 if step.method in ONE_TO_ONE else known_int(step.args[0])
        if step.method in ("shuffle", "repeat") or size is None:
            raise ValueError(
                f"This {step.method} hides the shuffle's position. Put repeat() right after "
                "global_shuffle(), use no other shuffle, and give steps plain integers."
            )
        skipped += size * stride if step.method == "skip" else 0
        stride *= size if step.method in ("shard", "batch") else 1
    return rows, skipped, stride


_NOT_EAGER = (
    "{} needs the source's layout, so build the dataset outside tf.function and interleave."
)


def _require_source(plan: Plan, name: str, allowed: Sequence[str]) -> None:
    wrong = [step.method for step in plan.steps if step.method not in allowed]
    if isinstance(plan.reader.rows, ShuffledRows):
        wrong.insert(0, "global_shuffle")
    if wrong:
        raise ValueError(f"{name} works on the source's own rows, so put it before {wrong[0]}.")


def _seed_for(seed: Any) -> tuple[int, bool]:
    """The seed, and whether the system chose it."""
    if seed is not None:
        if (number := known_int(seed)) is None:
            raise TypeError(f"seed is an integer or None, not {seed!r}.")
        return number % _SEEDS, False
    program, own = tf.compat.v1.random.get_seed(None)
    if program is None:
        return random.SystemRandom().randrange(_SEEDS), True
    return (program << 31 | own) % _SEEDS, False
