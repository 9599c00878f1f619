"""A plan: the user's steps so far, and the ordinary dataset that they lower to.

While a plan is open, steps that pick rows act on ids, and maps wait to see whether a batch follows.
A batch settles the plan, and so does any step that cannot be moved safely; later steps are
TensorFlow's own. Every step is lowered at once, since lowering later could happen inside a trace.
"""

from __future__ import annotations

import contextlib
import dataclasses
import math
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.pipeline import vectorize
from tensorflow_io.python.ops.pipeline.batch_rules import Unbatchable
from tensorflow_io.python.ops.pipeline.history import Step, known_int, slice_of
from tensorflow_io.python.ops.pipeline.reader import Reader
from tensorflow_io.python.ops.pipeline.selection import (
    Listed,
    Selection,
    Span,
    everything,
    is_resident,
)
from tensorflow_io.python.ops.pipeline.stages import Dataset, Traced
from tensorflow_io.python.ops.readers import sizes
from tensorflow_io.python.ops.readers.order import ShuffledRows
from tensorflow_io.python.ops.readers.rows import Assemble, Rows
from tensorflow_io.python.ops.runtime import settings

#: One step, as stock tf.data would take it.
Stock = Callable[[Dataset], Dataset]


@dataclasses.dataclass(frozen=True)
class Note:
    """What became of one step."""

    step: str
    outcome: str
    #: What a checkpoint of this step depends on. It is stored, so its wording may never change.
    signature: str


@dataclasses.dataclass(frozen=True)
class _Waiting:
    """A stateless map or a prefetch, which row-picking steps may pass beneath."""

    replay: Stock
    note: int
    function: Traced | None = None
    buffer_rows: int = 0


@dataclasses.dataclass(frozen=True)
class Plan:
    dataset: Dataset
    reader: Reader
    notes: tuple[Note, ...]
    #: None once the plan is settled.
    selection: Selection | None
    waiting: tuple[_Waiting, ...] = ()
    #: How many source rows each delivered row stands for, and how many the shuffles span.
    stride: int = 1
    window: int = 0
    sharded: bool = False
    #: Bytes in an element, while no stage of the user's could gain from autotuning.
    element_bytes: int | None = None
    steps: tuple[Step, ...] = ()
    #: False for a plan that has to fit a checkpoint of b63f3bc, which trusted estimated sizes.
    measures: bool = True

    @classmethod
    def start(cls, rows: Rows, assemble: Assemble) -> Plan:
        reader, selection = Reader(rows, assemble), everything(rows)
        count = rows.count if isinstance(rows.count, int) else "an unknown number of"
        outcome = f"{count} rows, read in blocks"
        if not settings.optimizing():
            outcome += "; TFIO_OPTIMIZE=0, so no step is rewritten"
        form = "whole" if is_resident(rows) else "blocks"
        signature = f"{selection.lowering} {form} {count if isinstance(count, int) else '?'}"
        notes = [Note(rows.name, outcome, signature)]
        if isinstance(rows, ShuffledRows):
            notes.append(Note(f"global_shuffle({rows.seed})", rows.layout.summary, rows.signature))
            if rows.epochs != 1:
                notes.append(Note("repeat", "positions count on through the epochs", "epochs"))
        return cls(
            reader.single_rows(selection),
            reader,
            tuple(notes),
            selection if settings.optimizing() else None,
            element_bytes=rows.row_bytes if settings.optimizing() else None,
        )

    @property
    def source_rows(self) -> Any:
        """The rows in the source's own order."""
        rows = self.reader.rows
        return rows.rows if isinstance(rows, ShuffledRows) else rows

    @property
    def unresumable(self) -> str | None:
        return getattr(getattr(self.source_rows, "source", None), "unresumable", None)

    @property
    def repeats(self) -> bool:
        return any(note.step == "repeat()" for note in self.notes)

    def shuffle(self, stock: Stock, buffer_size: Any) -> Plan:
        size = known_int(buffer_size)
        step = f"shuffle({_shown(size)})"
        if self.selection is None:
            return self._settle(stock, step)
        window = self.window + (size or 0) * self.stride

        def is_bounded(rows: Any) -> bool:
            # The last row of a block leaves a buffer about ln(rows in a block) buffers late.
            held = window * (math.log(rows.block_rows) + 2) + 2 * rows.block_rows
            return (size or 0) > 0 and held * rows.row_bytes <= settings.memory_budget()

        rows = self.source_rows
        fits = is_bounded(rows) or is_resident(rows)
        if fits and self.measures and tf.executing_eagerly():
            # Reading will meet the same error, at its own row.
            with contextlib.suppress(tf.errors.OpError):
                fits = is_bounded(sizes.measured(rows)) or (
                    is_resident(rows) and sizes.measured(rows, range(rows.count)) is rows
                )
        if not fits:
            return self._settle(stock, step, "on ids it could hold more than the memory budget")
        return dataclasses.replace(self._on_ids(stock, step), window=window)

    def repeat(self, stock: Stock) -> Plan:
        if self.selection is None:
            return self._settle(stock, "repeat()")
        return self._on_ids(stock, "repeat()")

    def skip(self, stock: Stock, count: Any) -> Plan:
        n = known_int(count)
        return self._pick(stock, f"skip({_shown(n)})", slice_of("skip", n))

    def take(self, stock: Stock, count: Any) -> Plan:
        n = known_int(count)
        return self._pick(stock, f"take({_shown(n)})", slice_of("take", n))

    def shard(self, stock: Stock, num_shards: Any, index: Any) -> Plan:
        n, i = known_int(num_shards), known_int(index)
        plan = self._pick(stock, f"shard({_shown(n)}, {_shown(i)})", slice_of("shard", n, i))
        return dataclasses.replace(
            plan, stride=self.stride * max(n or 1, 1), sharded=self.sharded or n != 1
        )

    def map(self, stock: Stock, again: Callable[[Dataset, Any], Dataset], label: str) -> Plan:
        """`again(dataset, function)` maps another function with the user's options."""
        step = f"map({label})"
        mapped = stock(self.dataset)
        plan = dataclasses.replace(self, element_bytes=None)
        if self.selection is None:
            return plan._settle(lambda _: mapped, step, signature="map")
        function = Traced.inside(mapped, self.dataset.element_spec)
        if vectorize.is_stateful(function):
            return plan._settle(lambda _: mapped, step, "it is random or has state", "map")
        replayed = function.replayed()
        waiting = _Waiting(lambda dataset: again(dataset, replayed), len(self.notes), function)
        note = Note(step, "runs once per row, as no batch follows it", "map")
        # tf.data deletes a map that does nothing, so such a map keeps no steps apart.
        return plan._wait(
            mapped, waiting, note, None if vectorize.is_identity(function) else _apart
        )

    def prefetch(self, stock: Stock, buffer_size: Any) -> Plan:
        size = known_int(buffer_size)
        step = f"prefetch({_shown(size)})"
        if self.selection is None or size is None:
            return self._settle(stock, step, signature="prefetch")
        waiting = _Waiting(stock, len(self.notes), buffer_rows=size)
        note = Note(step, "as written", "prefetch")
        return self._wait(stock(self.dataset), waiting, note, _apart if size else stock)

    def batch(self, stock: Stock, batch_size: Any, drop_remainder: Any) -> Plan:
        size, drop = known_int(batch_size), known_int(drop_remainder)
        step = f"batch({_shown(size)})"
        batched = stock(self.dataset)
        if self.selection is None or size is None or drop is None or size <= 0:
            return self._settle(lambda _: batched, step, "its arguments are tensors")

        maps = [each for each in self.waiting if each.function]
        functions = [each.function for each in maps if each.function]
        for each, function in zip(maps, functions, strict=True):
            if reason := vectorize.obstacle(function):
                return self._batch_rows(batched, step, each, reason)
        try:
            dataset = self.reader.batches(
                self.selection, size, bool(drop), functions, batched.element_spec
            )
        except Unbatchable as reason:
            return self._batch_rows(batched, step, maps[0], str(reason))

        plan = self
        for each in self.waiting:
            if each.function:
                plan = plan._renote(each, "vectorized: runs once per batch")
            else:
                rows = each.buffer_rows
                dataset = dataset.prefetch(rows if rows < 0 else -(-rows // size))
                plan = plan._renote(each, "moved after the batch")
        how = "a range of rows" if isinstance(self.selection, Span) else "its rows by id"
        note = Note(step, f"one kernel call gathers {how}", f"{step} gathered")
        return dataclasses.replace(
            plan,
            dataset=dataset,
            notes=(*plan.notes, note),
            selection=None,
            element_bytes=size * self.reader.rows.row_bytes,
        )

    def regroup(self, _: Stock, batches: Dataset) -> Plan:
        """Stands for batches of the source's rows that its factory has cut by itself."""
        return dataclasses.replace(self, dataset=batches, selection=None)

    def _batch_rows(self, batched: Dataset, step: str, blocker: _Waiting, reason: str) -> Plan:
        plan = self
        for each in self.waiting:
            if each.function:
                why = reason if each is blocker else "another map before the batch has to"
                plan = plan._renote(each, f"runs once per row: {why}")
        return plan._settle(lambda _: batched, step, "a map before it runs once per row")

    def _pick(self, stock: Stock, step: str, part: slice | None) -> Plan:
        if self.selection is None:
            return self._settle(stock, step)
        if part and isinstance(self.selection, Span) and isinstance(self.selection.stop, int):
            note = Note(step, "narrows the range of rows to read", f"{step} range")
            return self._select(self.selection.sliced(part), note)
        return self._on_ids(stock, step)

    def _on_ids(self, stock: Stock, step: str) -> Plan:
        assert self.selection is not None
        note = Note(step, "runs on row ids", f"{step} ids")
        return self._select(Listed(stock(self.selection.ids())), note)

    def _select(self, selection: Selection, note: Note) -> Plan:
        dataset = self.reader.single_rows(selection)
        for each in self.waiting:
            dataset = each.replay(dataset)
        return dataclasses.replace(
            self, dataset=dataset, notes=(*self.notes, note), selection=selection
        )

    def _wait(
        self, dataset: Dataset, waiting: _Waiting, note: Note, stand_in: Stock | None
    ) -> Plan:
        selection = self.selection
        if isinstance(selection, Listed) and stand_in:
            selection = Listed(stand_in(selection.dataset))
        return dataclasses.replace(
            self,
            dataset=dataset,
            notes=(*self.notes, note),
            selection=selection,
            waiting=(*self.waiting, waiting),
        )

    def _settle(self, stock: Stock, step: str, reason: str = "", signature: str = "") -> Plan:
        outcome = "plain tf.data"
        if self.selection is not None and reason:
            outcome += f" from here on, as {reason}"
        note = Note(step, outcome, signature or step)
        return dataclasses.replace(
            self, dataset=stock(self.dataset), notes=(*self.notes, note), selection=None
        )

    def _renote(self, waiting: _Waiting, outcome: str) -> Plan:
        notes = list(self.notes)
        notes[waiting.note] = dataclasses.replace(notes[waiting.note], outcome=outcome)
        return dataclasses.replace(self, notes=tuple(notes))


def _apart(ids: Dataset) -> Dataset:
    """Costs nothing, but stands where a waiting step stood.

    tf.data fuses a shuffle with a repeat right after it, which changes the order.
    """
    return ids.with_options(tf.data.Options())


def _shown(value: int | None) -> str:
    return "?" if value is None else str(value)
