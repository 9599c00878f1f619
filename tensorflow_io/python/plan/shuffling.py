"""Rewrites of a graph around its source: a global shuffle, its epochs, and shares."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

from tensorflow_io.python.plan.graph import Step, rewrite, steps_of, walk
from tensorflow_io.python.plan.grouping import Batch
from tensorflow_io.python.plan.keying import Keyed
from tensorflow_io.python.plan.mixing import Mix
from tensorflow_io.python.plan.sources import GlobalShuffle, Records, Source
from tensorflow_io.python.plan.steps import (
    Cache,
    Filter,
    Map,
    OneToOne,
    Prefetch,
    Repeat,
    Resumed,
    Shard,
    Shuffle,
    Skip,
    Slice,
    Take,
)

SEEDS = 1 << 63
MAX_POSITION = 1 << 60


def chain(last: Step) -> tuple[Step, list[Step]]:
    """The nearest source, global shuffle or join, and the steps after it in order."""
    later: list[Step] = []
    while len(last.inputs) == 1 and not isinstance(last, Source | GlobalShuffle | Mix):
        later.insert(0, last)
        last = last.input
    return last, later


def extended(first: Step, later: Sequence[Step]) -> Step:
    for step in later:
        first = step.on(first)
    return first


def source_and_steps(last: Step, method: str, allowed: Any) -> tuple[Source, list[Step]]:
    """For a method that acts on a source's own rows, and so lets only some steps come first."""
    first, later = chain(last)
    wrong = [step for step in later if not isinstance(step, allowed) or type(step) is Resumed]
    if isinstance(first, Records):
        raise ValueError(f"{method} needs a bounded source, and {first.label} is a stream.")
    if not isinstance(first, Source) or wrong:
        name = (wrong[0] if isinstance(first, Source) else first).label.partition("(")[0]
        raise ValueError(f"{method} works on the source's own rows, so put it before {name}.")
    return first, later


def shuffle_globally(last: Step, shuffle: Callable[[Source, list[Slice]], Step]) -> Step:
    """Puts a shuffle right after the source. It takes over the slices, and the rest moves after.

    Args:
        last: The graph so far.
        shuffle: Makes the step, given the source and the slices that choose its rows.
    """
    source, later = source_and_steps(last, "global_shuffle", OneToOne | Slice | Filter | Cache)
    slices = [step for step in later if isinstance(step, Slice)]
    if slices and any(isinstance(step, Filter) for step in later[: later.index(slices[-1])]):
        raise ValueError(
            f"global_shuffle cannot tell which rows {slices[-1].label} keeps after a filter. Put "
            "it before the filter, or give the condition to the source as filter=."
        )
    shuffled = shuffle(source, slices)
    # A cache after the shuffle would keep its first order. The blocks in memory do its job.
    return extended(shuffled, without(later, Slice | Cache))


def without(later: Sequence[Step], kinds: Any) -> list[Step]:
    """The steps but for some kinds, which include caches. What renewed a cache's keys goes too."""
    return [x for x in later if not isinstance(x, kinds) and not getattr(x, "renews", False)]


def repeated(step: Repeat) -> Step:
    """Folds a repeat into a global shuffle right before it, whose positions then count on."""
    first, later = chain(step.input)
    if (
        isinstance(first, GlobalShuffle)
        and (first.epochs, first.start) == (1, None)
        and all(isinstance(each, OneToOne) for each in later)
        and (step.count or 0) * first.order.length < MAX_POSITION
    ):
        return extended(dataclasses.replace(first, epochs=step.count), later)
    return step


def sharded(step: Shard) -> Step:
    """A stream is divided by partitions, unless a step has tied its records to one another."""
    first, later = chain(step.input)
    if not divides_partitions(step.input):
        return step
    assert isinstance(first, Records)
    shards, shard = first.shards * step.count, first.shard + first.shards * step.index
    return extended(dataclasses.replace(first, shards=shards, shard=shard), later)


def divides_partitions(last: Step) -> bool:
    first, later = chain(last)
    return isinstance(first, Records) and all(
        isinstance(each, Map | Prefetch | Filter | Take) or type(each) is Batch
        for each in later[bool(later) and isinstance(later[0], Keyed) :]
    )


def counters(last: Step) -> list[GlobalShuffle | Keyed]:
    """The steps whose elements depend on the iteration. The first keeps the count."""
    return [*steps_of(last, GlobalShuffle), *steps_of(last, Keyed)]


def next_iteration(last: Step, after: int | None = None) -> int:
    """Counts one more iteration, or goes on `after` a given one. Gives the one that starts now.

    Shares that start at other rows count for themselves, so that they stay in step and apart.
    """
    if not (found := counters(last)):
        return 0
    shares = (step.label for step in walk(last) if isinstance(step, Skip | Shard | Resumed))
    share = (getattr(found[0], "epochs", 1), getattr(found[0], "start", None), *shares)
    now = found[0].iterations.get(share, 0) if after is None else after
    found[0].iterations[share] = now + 1
    return now


def afresh(last: Step) -> Step:
    """A copy of the graph that starts at its first epoch, whatever has been read from it."""

    def reset(step: Step) -> Step:
        counts = isinstance(step, GlobalShuffle | Keyed | Mix | Shuffle)
        return dataclasses.replace(step, iterations={}) if counts else step  # type: ignore[call-arg]

    return rewrite(last, reset)
