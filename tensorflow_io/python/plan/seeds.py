"""The seeds of a graph's shuffles, so that another process can draw the same orders."""

from __future__ import annotations

import dataclasses
import random

from tensorflow_io.python.plan.graph import Step, rewrite, walk
from tensorflow_io.python.plan.shuffling import afresh
from tensorflow_io.python.plan.sources import GlobalShuffle
from tensorflow_io.python.plan.steps import Shuffle

#: One number for each global shuffle and two for each shuffle buffer, in the order of the steps.
Seeds = list[list[int]]


def choose(last: Step, saved: Seeds | None) -> Seeds:
    """The saved seeds if they fit the graph. Else its own, with some drawn where it has none."""
    draw, own = random.SystemRandom().randrange, []
    for step in walk(last):
        if isinstance(step, GlobalShuffle):
            own.append([step.seed])
        elif isinstance(step, Shuffle):
            own.append([draw(1, 1 << 31) if step.unseeded else each for each in step.seeds])
    return saved if saved and list(map(len, saved)) == list(map(len, own)) else own


def apply(last: Step, seeds: Seeds) -> Step:
    """A copy of the graph with these seeds, which starts at its first epoch."""
    left = iter(seeds)

    def seeded(step: Step) -> Step:
        if isinstance(step, GlobalShuffle):
            return dataclasses.replace(step, seed=next(left)[0], unseeded=False)
        if isinstance(step, Shuffle):
            first, second = next(left)
            return dataclasses.replace(step, seeds=(first, second))
        return step

    return rewrite(afresh(last), seeded)
