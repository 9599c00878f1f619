"""Rewrites of a graph around its source: a global shuffle, its positions, and shares."""

from __future__ import annotations

import dataclasses
import hashlib
import warnings
from collections.abc import Callable, Sequence
from typing import Any

from tensorflow_io.python.plan.graph import Step, rewrite, steps_of, walk
from tensorflow_io.python.plan.grouping import Batch
from tensorflow_io.python.plan.position import Position
from tensorflow_io.python.plan.sources import GlobalShuffle, Records, Rows
from tensorflow_io.python.plan.steps import (
    Cache,
    Filter,
    Map,
    OneToOne,
    Prefetch,
    Repeat,
    Shard,
    Skip,
    Slice,
    Take,
)

SEEDS = 1 << 63
_MAX_POSITION = 1 << 60


def chain(last: Step) -> tuple[Step, list[Step]]:
    """The nearest source, global shuffle or join, and the steps after it in order."""
    later: list[Step] = []
    while len(last.inputs) == 1 and not isinstance(last, GlobalShuffle):
        later.insert(0, last)
        last = last.input
    return last, later


def extended(first: Step, later: Sequence[Step]) -> Step:
    for step in later:
        first = step.on(first)
    return first


def source_and_steps(last: Step, method: str, allowed: Any) -> tuple[Rows, list[Step]]:
    """For a method that acts on a source's own rows, and so lets only some steps come first."""
    first, later = chain(last)
    wrong = [step for step in later if not isinstance(step, allowed)]
    if isinstance(first, Records):
        raise ValueError(f"{method} needs a bounded source, and {first.label} is a stream.")
    if not isinstance(first, Rows) or wrong:
        name = (wrong[0] if isinstance(first, Rows) else first).label.partition("(")[0]
        raise ValueError(f"{method} works on the source's own rows, so put it before {name}.")
    return first, later


def shuffle_globally(last: Step, shuffle: Callable[[Rows, list[slice]], GlobalShuffle]) -> Step:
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
    shuffled = shuffle(source, [step.kept for step in slices])
    # A cache after the shuffle would keep its first order. The blocks in memory do its job.
    return extended(shuffled, [step for step in later if not isinstance(step, Slice | Cache)])


def repeated(step: Repeat) -> Step:
    """Folds a repeat into a global shuffle right before it, whose positions then count on."""
    first, later = chain(step.input)
    if (
        isinstance(first, GlobalShuffle)
        and (first.epochs, first.start) == (1, None)
        and all(isinstance(each, OneToOne) for each in later)
        and (step.count or 0) * first.order.length < _MAX_POSITION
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
        isinstance(each, Map | Prefetch | Filter | Take) or type(each) is Batch for each in later
    )


def next_iteration(last: Step, after: int | None = None) -> int:
    """Counts one more iteration, or goes on `after` a given one. Gives the one that starts now.

    Shares that start at other rows count for themselves, so that they stay in step and apart.
    """
    shuffles = steps_of(last, GlobalShuffle)
    if not shuffles:
        return 0
    share = (shuffles[0].epochs, *(x.label for x in walk(last) if isinstance(x, Skip | Shard)))
    now = shuffles[0].iterations.get(share, 0) if after is None else after
    shuffles[0].iterations[share] = now + 1
    return now


def afresh(last: Step) -> Step:
    """A copy of the graph that starts at its first epoch, whatever has been read from it."""

    def reset(step: Step) -> Step:
        return dataclasses.replace(step, iterations={}) if isinstance(step, GlobalShuffle) else step

    return rewrite(last, reset)


def position(last: Step, step: int) -> Position:
    shuffle, first, end, stride = _counting(last)
    if step < 0:
        raise ValueError(f"step counts elements, so it cannot be {step}.")
    place = first + step * stride
    if end is not None:
        # All workers count the steps of the longest.
        steps = max(1, -(-(end - first) // stride))
        if shuffle.start is None:
            iteration, step = divmod(step, steps)
            place = iteration * (shuffle.stop or 0) + min(first + step * stride, end)
        elif step >= steps:
            place = end if shuffle.stop is None else shuffle.stop
    # The three numbers may be stored alone, so they have to tell the two orders apart.
    seed = ~shuffle.seed if shuffle.estimated else shuffle.seed
    return Position(seed, *divmod(place, shuffle.order.length or 1), _order_number(shuffle))


def starting_at(last: Step, place: Sequence[Any]) -> Step:
    shuffle, _, end, _ = _counting(last, dropping=False)
    seed, epoch, offset = map(int, place)
    name, rows = shuffle.input.label, shuffle.order.length
    start = epoch * rows + offset
    if not (
        -SEEDS <= seed < SEEDS and 0 <= offset <= rows and epoch >= 0 and start < _MAX_POSITION
    ):
        raise ValueError(
            f"{tuple(place)} is no position in {name}, whose epochs have {rows} rows. "
            "Check that the data is the same."
        )
    # At the start of an epoch, any order gives each row once.
    if 0 < offset < rows:
        shuffle = shuffle if seed < 0 else shuffle.as_estimated()
        _check_order(shuffle, place)
    if shuffle.start is None and end is not None and end != shuffle.stop:
        end += start // shuffle.stop * shuffle.stop if shuffle.stop else 0
    else:
        end = start
    moved = dataclasses.replace(
        shuffle,
        seed=max(seed, ~seed),
        unseeded=False,
        start=start,
        end=end if start < end else None,
    )
    return extended(moved, [step for step in chain(last)[1] if not isinstance(step, Skip)])


def _check_order(shuffle: GlobalShuffle, place: Sequence[Any]) -> None:
    name, order = shuffle.input.label, getattr(place, "order", None)
    if order not in (None, _order_number(shuffle)) or (place[0] < 0 and not shuffle.estimated):
        raise ValueError(
            f"{tuple(place)} is a position in another order of {name}, so rows would be repeated "
            "and lost. Use the same data, filter=, lanes= and TFIO_MEMORY_BUDGET_BYTES as before, "
            "or start at the next epoch."
        )
    if order is None and shuffle.order.has_blocks:
        warnings.warn(
            f"{tuple(place)} does not say which order of {name} it is of, and that order depends "
            "on TFIO_MEMORY_BUDGET_BYTES. To have it checked, store position.order too.",
            stacklevel=4,
        )


def _order_number(shuffle: GlobalShuffle) -> int:
    text = f"{shuffle.order.digest} {shuffle.choice}"
    return int(hashlib.sha256(text.encode()).hexdigest()[:15], 16)


def _counting(last: Step, dropping: bool = True) -> tuple[GlobalShuffle, int, int | None, int]:
    """The shuffle, the positions that its first iteration spans, and how many make one step."""
    shuffle, later = chain(last)
    if not isinstance(shuffle, GlobalShuffle):
        raise ValueError(
            "Only a dataset with a global_shuffle() has positions, and only with steps that are "
            "planned after it. Any iterator has get_state()."
        )
    first, end, stride = shuffle.start or 0, shuffle.stop, 1
    for step in later:
        if isinstance(step, Skip):
            first += step.count * stride
        elif isinstance(step, Take):
            limit = first + step.count * stride
            end = end if step.count < 0 else limit if end is None else min(end, limit)
        elif isinstance(step, Shard):
            stride *= step.count
        elif isinstance(step, Batch):
            if step.drop_remainder and dropping and end is not None:
                whole = -(-(end - first) // stride) // step.size * step.size
                end = min(end, first + whole * stride)
            stride *= step.size
        elif not isinstance(step, OneToOne):
            hint = "Put repeat() right after global_shuffle(), or use" * isinstance(step, Repeat)
            raise ValueError(
                f"This {step.label.partition('(')[0]} hides the shuffle's position. "
                f"{hint or 'Use'} the iterator's get_state(), which follows every step."
            )
    return shuffle, first, end, stride
