"""The seeds of a plan's shuffles, so that another process can draw the same orders."""

from __future__ import annotations

import dataclasses
import random
from collections.abc import Sequence
from typing import Any

from tensorflow_io.python.ops.pipeline.history import Step
from tensorflow_io.python.ops.pipeline.plan import Plan
from tensorflow_io.python.ops.readers.order import ShuffledRows

#: One number for a global shuffle, then two for each shuffle.
Seeds = list[list[int]]


def choose(plan: Plan, saved: Seeds | None) -> Seeds:
    """The saved seeds if they fit the plan. Else its own, with some drawn where it has none."""
    rows, draw = plan.reader.rows, random.SystemRandom().randrange
    own = [[rows.seed]] if isinstance(rows, ShuffledRows) else []
    for step in plan.steps:
        if step.seeds:
            own.append([draw(1, 1 << 31) if step.unseeded else int(each) for each in step.seeds])
    return saved if saved and list(map(len, saved)) == list(map(len, own)) else own


def apply(plan: Plan, seeds: Seeds) -> tuple[Any, Sequence[Step]]:
    """The plan's rows and steps, with these seeds."""
    rows: Any = plan.reader.rows
    left = iter(seeds)
    if isinstance(rows, ShuffledRows):
        rows = dataclasses.replace(rows, seed=next(left)[0], unseeded=False, draws={})
    steps = list(plan.steps)
    for index, step in enumerate(steps):
        if step.seeds:
            first, second = next(left)
            steps[index] = dataclasses.replace(step, seeds=(first, second))
    return rows, steps
