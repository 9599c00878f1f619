"""Finds the `Position` after some steps, and makes a graph that starts at one.

A position counts the elements of one step for all workers together: the last before the shards and
batches. Right after a global shuffle those are the shuffle's own positions.
"""

from __future__ import annotations

import dataclasses
import math
import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from tensorflow_io.python.plan import cursor
from tensorflow_io.python.plan.graph import Length, Step, steps_of, walk
from tensorflow_io.python.plan.grouping import Batch, Pack
from tensorflow_io.python.plan.keying import Keyed, number_for
from tensorflow_io.python.plan.mixing import Mix
from tensorflow_io.python.plan.position import Position
from tensorflow_io.python.plan.shuffling import MAX_POSITION, SEEDS, extended
from tensorflow_io.python.plan.sources import GlobalShuffle, Rows, View
from tensorflow_io.python.plan.steps import (
    EvenShard,
    OneToOne,
    Repeat,
    Resumed,
    Shard,
    Skip,
    Take,
)

#: Counts the elements of a step in one iteration by reading them, up to a limit.
Count = Callable[[Step, int, int], int]


class _Span(NamedTuple):
    """The counted elements that an iteration delivers, and how many of them make one step."""

    first: int
    end: int | None
    stride: int

    @property
    def steps(self) -> Length:
        """All workers count the steps of the longest."""
        return math.inf if self.end is None else max(1, -(-(self.end - self.first) // self.stride))


def position(last: Step, step: int, count: Count) -> Position:
    counted, later = _counted(last)
    if step < 0:
        raise ValueError(f"step counts elements, so it cannot be {step}.")
    if isinstance(counted, GlobalShuffle):
        return _in_shuffle(counted, later, step)
    resumed = counted if isinstance(counted, Resumed) else None
    whole = resumed.input if resumed else counted
    epoch, first, end = (resumed.epoch, resumed.offset, resumed.end) if resumed else (0, 0, None)
    while True:
        length, span = whole.length, _span(later, first, end)
        if length is None and not is_endless(whole):
            length = count(whole, epoch, span.first + (step + 1) * span.stride)
        stops = [each for each in (length, end) if each not in (None, math.inf)]
        span = _span(later, first, min(stops, default=None))
        if step < span.steps:
            break
        if resumed:
            return Position(_seed(whole), epoch + 1, 0, _digest(whole))
        passed = 1 if whole.length is None else step // span.steps
        epoch, step = epoch + passed, step - passed * span.steps
    return Position(_seed(whole), epoch, span.first + step * span.stride, _digest(whole))


def starting_at(last: Step, place: Sequence[Any]) -> Step:
    counted, later = _counted(last)
    rest = [step for step in later if not isinstance(step, Skip)]
    if isinstance(counted, GlobalShuffle):
        return extended(_moved(counted, later, place), rest)
    whole = counted.input if isinstance(counted, Resumed) else counted
    (seed, epoch, offset), order = map(int, place), getattr(place, "order", None)
    most = MAX_POSITION if whole.length is None else min(whole.length, MAX_POSITION)
    if not (0 <= offset <= most and 0 <= epoch < MAX_POSITION):
        raise ValueError(f"{tuple(place)} is no position in {whole.label}. Check the data.")
    if offset and (seed != _seed(whole) or order not in (None, _digest(whole))):
        raise _other_order(place, whole.label)
    if offset and order is None and any(x.order.has_blocks for x in steps_of(whole, GlobalShuffle)):
        _warn_of_unknown_order(place, whole.label)
    end = _span(later, 0, None, dropping=False).end
    end = end if end is None or offset < end else None
    return extended(Resumed((whole,), whole.spec, epoch, offset, end), rest)


def _counted(last: Step) -> tuple[Step, list[Step]]:
    """The step whose elements a position counts, and those after it."""
    later: list[Step] = []
    while isinstance(last, OneToOne | Skip | Take | Shard | Batch):
        if isinstance(last, Keyed) and not last.is_indexed:
            # A seeded map numbers the elements that reach it, so none may be skipped before it.
            break
        later.insert(0, last)
        last = last.input
    if isinstance(last, GlobalShuffle):
        return last, later
    steps = list(walk(last))
    if not any(isinstance(each, GlobalShuffle | Mix | Pack | View) for each in steps):
        raise ValueError(
            "Only a dataset with a global_shuffle() has positions, or one from split, mix, pack or "
            "windows, and only with steps that are planned after it. Any iterator has get_state()."
        )
    hiding = next((each for each in steps if not each.has_marks or each.is_live), None)
    shares = [x for x in steps if isinstance(x, Shard) and x.count > 1]
    if hiding or shares or any(each.is_share for each in steps_of(last, Rows)):
        hint = (
            "Use"
            if hiding
            else "Put repeat() right after global_shuffle(), or use"
            if isinstance(last, Repeat)
            else "Put the shard after it, or use"
        )
        raise ValueError(
            f"This {(hiding or last).label.partition('(')[0]} hides the shuffle's position. {hint} "
            "the iterator's get_state(), which follows every step."
        )
    if any(each.unseeded for each in steps_of(last, GlobalShuffle)):
        raise ValueError(f"A position after {last.label} needs a seed in each global_shuffle.")
    return last, later


def _span(later: Sequence[Step], first: int, end: int | None, dropping: bool = True) -> _Span:
    stride = 1
    for step in later:
        group = (
            step.size if isinstance(step, Batch) else step.count if isinstance(step, Shard) else 1
        )
        drops = isinstance(step, EvenShard) or (isinstance(step, Batch) and step.drop_remainder)
        if isinstance(step, Skip):
            first += step.count * stride
        elif isinstance(step, Take):
            limit = first + step.count * stride
            end = end if step.count < 0 else limit if end is None else min(end, limit)
        elif drops and dropping and end is not None:
            end = min(end, first + -(-(end - first) // stride) // group * group * stride)
        stride *= group
    return _Span(first, end, stride)


def is_endless(step: Step) -> bool:
    goes_on = step.length is None and bool(step.inputs) and not isinstance(step, Take)
    return step.length == math.inf or (goes_on and all(map(is_endless, step.inputs)))


def _seed(step: Step) -> int:
    seeds = [x.seed for x in steps_of(step, Mix)] + [x.seed for x in steps_of(step, GlobalShuffle)]
    return seeds[0] if seeds else 0


def _digest(step: Step) -> int:
    identity = cursor.identity(step)
    return number_for(identity["steps"], identity["choices"])


def _in_shuffle(shuffle: GlobalShuffle, later: Sequence[Step], step: int) -> Position:
    first, end, stride = span = _span(later, shuffle.start or 0, shuffle.stop)
    place = first + step * stride
    if end is not None:
        if shuffle.start is None:
            iteration, step = divmod(step, span.steps)
            place = iteration * (shuffle.stop or 0) + min(first + step * stride, end)
        elif step >= span.steps:
            place = end if shuffle.stop is None else shuffle.stop
    # A user may store only the seed, epoch and offset. So the seed's sign has to tell this order
    # from the one that b63f3bc gave.
    seed = ~shuffle.seed if shuffle.estimated else shuffle.seed
    return Position(seed, *divmod(place, shuffle.order.length or 1), shuffle.order_number)


def _moved(shuffle: GlobalShuffle, later: Sequence[Step], place: Sequence[Any]) -> Step:
    end = _span(later, shuffle.start or 0, shuffle.stop, dropping=False).end
    seed, epoch, offset = map(int, place)
    name, rows = shuffle.input.label, shuffle.order.length
    start = epoch * rows + offset
    if not (-SEEDS <= seed < SEEDS and 0 <= offset <= rows and epoch >= 0 and start < MAX_POSITION):
        raise ValueError(
            f"{tuple(place)} is no position in {name}, whose epochs have {rows} rows. "
            "Check that the data is the same."
        )
    # At the start of an epoch, any order gives each row once.
    if 0 < offset < rows:
        shuffle, order = (
            shuffle if seed < 0 else shuffle.as_estimated(),
            getattr(place, "order", None),
        )
        if order not in (None, shuffle.order_number) or (seed < 0 and not shuffle.estimated):
            raise _other_order(place, name)
        if order is None and shuffle.order.has_blocks:
            _warn_of_unknown_order(place, name, stacklevel=5)
    if shuffle.start is None and end is not None and end != shuffle.stop:
        end += start // shuffle.stop * shuffle.stop if shuffle.stop else 0
    else:
        end = start
    return dataclasses.replace(
        shuffle,
        seed=max(seed, ~seed),
        unseeded=False,
        start=start,
        end=end if start < end else None,
    )


def _other_order(place: Sequence[Any], name: str) -> ValueError:
    return ValueError(
        f"{tuple(place)} is a position in another order of {name}, so rows would be repeated and "
        "lost. Use the same data, steps, filter=, lanes= and TFIO_MEMORY_BUDGET_BYTES as before, "
        "or start at the next epoch."
    )


def _warn_of_unknown_order(place: Sequence[Any], name: str, stacklevel: int = 4) -> None:
    warnings.warn(
        f"{tuple(place)} does not say which order of {name} it is of, and that order depends on "
        "TFIO_MEMORY_BUDGET_BYTES. To have it checked, store position.order too.",
        stacklevel=stacklevel,
    )
