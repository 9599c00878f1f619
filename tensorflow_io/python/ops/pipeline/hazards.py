"""Warnings about pipelines that run, but almost surely not as their author means."""

from __future__ import annotations

import collections
import math
import warnings

from tensorflow_io.python.plan import shuffling
from tensorflow_io.python.plan.graph import Step, walk
from tensorflow_io.python.plan.grouping import Bucket, Pack
from tensorflow_io.python.plan.sources import GlobalShuffle
from tensorflow_io.python.plan.steps import Cache, EvenShard, Filter, Shuffle, Skip, Take

# Two sides of a split are made close together, though not always from the same object.
_recent_cuts: collections.deque[tuple[str, ...]] = collections.deque(maxlen=16)


def check(step: Step) -> None:
    """Looks at a step that has just been added."""
    if isinstance(step, Take | Skip) and step.count > 0 and _reshuffles(step.input):
        cut = (str(step.count), *(each.label for each in walk(step.input)))
        if ("skip" if isinstance(step, Take) else "take", *cut) in _recent_cuts:
            _warn(
                f"take({step.count}) and skip({step.count}) come after a shuffle that has a new "
                "order in each epoch, so as a split they would share rows. Use split([0.9, 0.1]) "
                "before the shuffle, or pass reshuffle_each_iteration=False."
            )
        _recent_cuts.append((step.label.partition("(")[0], *cut))
    varies = isinstance(step, Filter | Bucket | Pack) and step.input.length != math.inf
    if varies and any(isinstance(each, EvenShard) and each.count > 1 for each in walk(step)):
        _warn(
            f"After {step.label}, the workers no longer have the same number of elements. Put "
            "shard(even=True) after it."
        )


def _reshuffles(last: Step) -> bool:
    """An endless dataset is not being split: skipping on it resumes, and taking ends an epoch."""
    first, later = shuffling.chain(last)
    found = isinstance(first, GlobalShuffle) and first.reshuffles and first.start is None
    for step in later:
        found = not isinstance(step, Cache) and (
            found or (isinstance(step, Shuffle) and step.reshuffle)
        )
    return found and last.length != math.inf


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=5)
