"""Turns the filters and slices after a source into a list of its rows, which have numbers."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from tensorflow_io.python.ops.pipeline import building, columns, keys
from tensorflow_io.python.ops.readers.selection import Selection
from tensorflow_io.python.plan import shuffling
from tensorflow_io.python.plan.graph import Step
from tensorflow_io.python.plan.keying import Keyed
from tensorflow_io.python.plan.sources import GlobalShuffle, Records, Source, View
from tensorflow_io.python.plan.steps import Cache, Filter, Map, Repeat, Resumed, Shuffle, Slice


class Chosen(NamedTuple):
    """A graph, as the rows that it has of its source and what it then does with them."""

    source: Source
    shuffle: GlobalShuffle | None
    later: Sequence[Step]

    def on(self, source: Source, budget: int | None = None) -> Step:
        """The same steps, on other rows."""
        first = building.reshuffled(self.shuffle, source, budget) if self.shuffle else source
        return shuffling.extended(first, self.later)

    def unshuffled(self) -> Step:
        """The rows in their own order, through the maps that always give the same."""
        maps = [step for step in self.later if isinstance(step, Map | Keyed)]
        if any(not _is_fixed(step) for step in maps):
            raise ValueError(
                "This needs the same values in every epoch, so put it before any map that is "
                "random or has state."
            )
        return shuffling.extended(self.source, maps)


def obstacle(last: Step, every_slice: bool) -> str | None:
    """Says why `choose` cannot tell which rows of a source the graph has, if it cannot."""
    first, later = shuffling.chain(last)
    source: Any = first.input if isinstance(first, GlobalShuffle) else first
    if isinstance(source, Records):
        return f"needs a bounded source, and {source.label} is a stream."
    if isinstance(source, Source) and (last.traced or not tf.executing_eagerly()):
        return "needs the source's layout, so build the dataset outside tf.function."
    blocking = [] if isinstance(source, Source) else [source]
    blocking += [x for x in later if not isinstance(x, keys.PASSING | Keyed) or type(x) is Resumed]
    reordering: list[Step] = [first] * (source is not first)
    varying: list[Step] = []
    for step in _absorbed(later, every_slice):
        blocking += reordering if isinstance(step, Slice) else varying * isinstance(step, Filter)
        blocking += [step] * (isinstance(step, Filter) and not step.predicate.is_pure)
        reordering += [step] * isinstance(step, Shuffle | Repeat)
        varying += [step] * (not _is_fixed(step))
    if isinstance(first, GlobalShuffle) and first.start is not None:
        blocking.append(first)
    if blocking:
        name = (
            "map(seed=)" if isinstance(blocking[0], Keyed) else blocking[0].label.partition("(")[0]
        )
        return f"works on the source's own rows, so put it before {name}."
    table = source.reader.rows.source
    if source.length is None and not (table and (table.version or table.inputs)):
        return f"needs rows that stay the same. Save {source.label} with tfio.write first."
    return None


def choose(last: Step, method: str, every_slice: bool = True) -> Chosen:
    """Reads the source through if it has a filter, or does not know its length.

    Without `every_slice`, the slices after the last filter stay as they are.
    """
    if reason := obstacle(last, every_slice):
        raise ValueError(f"{method} {reason}")
    first, later = shuffling.chain(last)
    shuffle = first if isinstance(first, GlobalShuffle) else None
    source = building.counted(first.input if shuffle else first)
    numbers = shuffle.order.ids if shuffle else range(source.length)  # type: ignore[attr-defined]
    absorbed = _absorbed(later, every_slice)
    picking = [step for step in absorbed if isinstance(step, Slice | Filter)]
    reads = any(isinstance(step, Filter) for step in picking)
    for step in picking if not reads else ():
        numbers = step.within(numbers)  # type: ignore[union-attr]
    if len(numbers) < source.length:
        chosen = np.zeros(source.reader.rows.count, bool)
        ids = np.flatnonzero(source.reader.selection.mask()) if source.reader.selection else None
        kept = slice(numbers.start, numbers.stop, numbers.step)
        chosen[kept if ids is None else ids[kept]] = True
        name = ".".join(step.label for step in picking if not reads) or "the shuffle's share"
        source = view(source, chosen, name)
    if reads:
        chosen = np.zeros(source.reader.rows.count, bool)
        chain = [step for step in absorbed if isinstance(step, Map | Slice | Filter)]
        for ids, _ in columns.ids_and(shuffling.extended(source, chain), lambda _: 0, method):
            chosen[ids.numpy()] = True
        name = ".".join(step.label for step in picking)
        source = view(source, chosen, name, f"{method} has read the source once, and lists")
    return Chosen(source, shuffle, [x for x in shuffling.without(later, Cache) if x not in picking])


def view(source: Any, chosen: np.ndarray, name: str, how: str = "lists") -> Any:
    """The rows of a source whose ids are true in `chosen`."""
    selection = Selection(chosen)
    reader = dataclasses.replace(source.reader, selection=selection)
    summary = f"{how} {selection.count} {'windows' if reader.windows else 'rows'}"
    return View((source,), source.spec, reader, name, selection.digest, summary)


def ids_of(source: Any) -> np.ndarray:
    """Those of its rows, or of the first rows of its windows."""
    reader = source.reader
    return np.flatnonzero(reader.selection.mask()) if reader.selection else np.arange(reader.count)


def even_share(last: Step, num_shards: int, index: int) -> Step:
    """`shard_parts` with `even=True`."""
    shuffling.source_and_steps(last, "shard_parts", keys.PASSING | Keyed)
    chosen = choose(last, "shard_parts(even=True)")
    whole = chosen.source.length // num_shards * num_shards
    return shuffling.extended(
        building.stretch(chosen.source, whole, num_shards, index), chosen.later
    )


def _absorbed(later: Sequence[Step], every_slice: bool) -> Sequence[Step]:
    kinds = Filter | Slice if every_slice else Filter
    return later[: max((n + 1 for n, x in enumerate(later) if isinstance(x, kinds)), default=0)]


def _is_fixed(step: Step) -> bool:
    return not isinstance(step, Keyed) and all(each.is_pure for each in step.functions)
