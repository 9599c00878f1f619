"""Steps that plan a dataset afresh: a global shuffle, its positions, and shares of parts."""

from __future__ import annotations

import dataclasses
import random
import warnings
from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.pipeline import history
from tensorflow_io.python.ops.pipeline.history import ONE_TO_ONE, SLICING, Step, known_int
from tensorflow_io.python.ops.pipeline.plan import Plan
from tensorflow_io.python.ops.pipeline.position import Position
from tensorflow_io.python.ops.readers import provenance, sizes
from tensorflow_io.python.ops.readers.order import Layout, ShuffledRows
from tensorflow_io.python.ops.readers.rows import TableRows, open_rows
from tensorflow_io.python.sources import views

_SEEDS = 1 << 63


def restart(plan: Plan, rows: Any, steps: Sequence[Step]) -> Plan:
    """The plan of other steps on other rows."""
    start = dataclasses.replace(Plan.start(rows, plan.reader.assemble), measures=plan.measures)
    restarted = history.replay(start, steps)
    return dataclasses.replace(restarted, sharded=restarted.sharded or plan.sharded)


def as_estimated(plan: Plan) -> Plan:
    """The plan that b63f3bc made of the same steps."""
    rows: Any = plan.reader.rows
    rows = rows.as_estimated() if isinstance(rows, ShuffledRows) else rows
    return restart(dataclasses.replace(plan, measures=False), rows, plan.steps)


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
    estimated = Layout.of(rows, ids, lanes)
    layout = Layout.of(sizes.measured(rows, ids), ids, lanes)
    former = estimated if estimated.digest != layout.digest else None
    shuffled = ShuffledRows(rows, layout, *_seed_for(seed), estimated=former)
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
    rows, first, end, stride = _counting(plan)
    if step < 0:
        raise ValueError(f"step counts elements, so it cannot be {step}.")
    place = first + step * stride
    if end is not None:
        # All workers count the steps of the longest.
        steps = max(1, -(-(end - first) // stride))
        if rows.start is None:
            iteration, step = divmod(step, steps)
            place = iteration * (rows.stop or 0) + min(first + step * stride, rows.stop or end)
        elif step >= steps:
            place = end if rows.stop is None else rows.stop
    seed = ~rows.seed if rows.estimated else rows.seed
    return Position(seed, *divmod(place, rows.length or 1), _order_number(rows))


def starting_at(plan: Plan, place: Sequence[Any]) -> Plan:
    rows, _, end, _ = _counting(plan, dropping=False)
    seed, epoch, offset = map(int, place)
    start = epoch * rows.length + offset
    if not (abs(seed) < _SEEDS and 0 <= offset <= rows.length and epoch >= 0 and start < 1 << 60):
        raise ValueError(
            f"{tuple(place)} is no position in {rows.name}, whose epochs have {rows.length} rows. "
            "Check that the data is the same."
        )
    order = getattr(place, "order", None)
    # At the start of an epoch, any order gives each row once.
    if 0 < offset < rows.length:
        rows = rows if seed < 0 else rows.as_estimated()
        if order not in (None, _order_number(rows)) or (seed < 0 and not rows.estimated):
            raise ValueError(
                f"{tuple(place)} is a position in another order of {rows.name}, so rows would be "
                "repeated and lost. Use the same data, filter=, lanes= and "
                "TFIO_MEMORY_BUDGET_BYTES as before, or start at the next epoch."
            )
        if order is None and len(rows.layout.runs) > 1:
            warnings.warn(
                f"{tuple(place)} does not say which order of {rows.name} it is of, and that order "
                "depends on TFIO_MEMORY_BUDGET_BYTES. To check it, store position.order too.",
                stacklevel=3,
            )
    if rows.start is None and end is not None and end != rows.stop:
        end += start // rows.stop * rows.stop if rows.stop else 0
        rows = dataclasses.replace(rows, end=end if start < end else None)
    else:
        rows = dataclasses.replace(rows, end=None)
    moved = dataclasses.replace(rows, seed=max(seed, ~seed), unseeded=False, start=start)
    return restart(plan, moved, [step for step in plan.steps if step.method != "skip"])


def _order_number(rows: ShuffledRows) -> int:
    chosen = provenance.choices(rows.rows).get("filter")
    return int(provenance.digest([rows.layout.digest, chosen]), 16)


def _counting(plan: Plan, dropping: bool = True) -> tuple[ShuffledRows, int, int | None, int]:
    """The shuffle, the positions that its first iteration spans, and how many make one step."""
    rows, stride = plan.reader.rows, 1
    if not isinstance(rows, ShuffledRows):
        raise ValueError("Only a dataset with a global_shuffle() has positions.")
    first, end = rows.start or 0, rows.stop
    for step in plan.steps:
        size = 1 if step.method in ONE_TO_ONE else known_int(step.args[0])
        if step.method in ("shuffle", "repeat") or size is None:
            raise ValueError(
                f"This {step.method} hides the shuffle's position. Put repeat() right after "
                "global_shuffle(), use no other shuffle, and give steps plain integers."
            )
        if step.method == "skip":
            first += size * stride
        elif step.method == "take" and size >= 0:
            end = first + size * stride if end is None else min(end, first + size * stride)
        elif step.method == "batch" and dropping and end is not None and known_int(step.args[1]):
            end = min(end, first + -(-(end - first) // stride) // size * size * stride)
        stride *= size if step.method in ("shard", "batch") else 1
    return rows, first, end, stride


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
