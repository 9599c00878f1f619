"""The rows of a global shuffle. See Note [Lanes] in core/order/order.h."""

from __future__ import annotations

import dataclasses
import functools
import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from tensorflow_io.python.ops.readers import provenance
from tensorflow_io.python.ops.readers.rows import Rows, TableRows
from tensorflow_io.python.ops.runtime import library, settings

# A worker reads only its own blocks if the number of workers divides the number of lanes.
_LANES = (24, 12, 6, 4, 2, 1)
_MAX_LANES = 1 << 16
# Windows held by a lane: the one in use and the next, and a margin. Inside a long run, blocks are
# not cut where windows are, which takes one more.
_HELD_WINDOWS = 2.25
_HELD_WINDOWS_OF_LONG_RUNS = 3.5


@dataclasses.dataclass(frozen=True)
class Layout:
    """Everything but the seed that the order depends on."""

    ids: range
    runs: Sequence[int]
    lanes: int
    window_rows: int
    block_rows: int
    #: What `explain` says of it.
    summary: str

    @classmethod
    def of(cls, rows: Rows, ids: range, lanes: int | None) -> Layout:
        if lanes is not None and not (isinstance(lanes, int) and 0 < lanes <= _MAX_LANES):
            raise ValueError(f"lanes= is a number from 1 to {_MAX_LANES}, not {lanes!r}.")
        ids = ids if len(ids) > 1 else range(ids.start, ids.start + len(ids))
        count, budget = len(ids), settings.memory_budget()
        # A block is held whole, however few of its rows are wanted.
        row_bytes, block_rows = max(1, rows.row_bytes) * ids.step, -(-rows.block_rows // ids.step)
        fits = count * row_bytes <= budget
        if (
            not isinstance(rows, TableRows)
            or not count
            or (fits and not lanes and not provenance.is_remote(rows))
        ):
            return cls(ids, [count] * bool(count), 1, count or 1, count or 1, "a true permutation")

        starts = -((ids.start - provenance.run_starts(rows)) // ids.step)
        runs = np.diff(np.unique(np.clip([0, *starts, count], 0, count))).tolist()
        longest = max(runs)
        held = _HELD_WINDOWS if longest <= 1.1 * block_rows else _HELD_WINDOWS_OF_LONG_RUNS
        room = int(budget / row_bytes / held)
        # A lane that starts inside a run has to read up to there, so runs must not span many.
        most = count / longest + 0.5 if fits else min(count / longest + 0.5, room / block_rows)
        lanes = lanes or next(each for each in _LANES if each <= max(most, 1))
        window = count if fits else max(room // lanes, longest if held == _HELD_WINDOWS else 0)
        window = max(window, block_rows)
        why = "it is larger than the memory budget" if not fits else "it is remote"
        summary = (
            f"{len(runs)} shuffled blocks, mixed in a window of {min(count, window * lanes)} rows "
            f"over {lanes} lanes"
            + (f", as {why}" if not fits or provenance.is_remote(rows) else "")
        )
        if longest > window * lanes:
            summary += f"; one block of {longest} rows can only be read from its start"
        return cls(ids, runs, lanes, window, block_rows, summary)

    @functools.cached_property
    def text(self) -> str:
        numbers = (self.lanes, self.window_rows, self.block_rows, self.ids.start, self.ids.step)
        return f"{' '.join(map(str, numbers))}\n{' '.join(map(str, self.runs))}"

    @functools.cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()[:16]


@dataclasses.dataclass(frozen=True, eq=False)
class ShuffledRows:
    """Rows whose ids are positions: `epoch * rows in an epoch + offset`."""

    rows: Any
    layout: Layout
    seed: int
    #: Whether the system chose the seed, so that another process would not.
    unseeded: bool
    #: How many epochs an iteration covers; None for no end.
    epochs: int | None = 1
    #: Where every iteration starts. If None, each follows on from the last.
    start: int | None = None
    #: Where an iteration from `start` ends, if a `take` ends it early.
    end: int | None = None
    #: The layout by the estimated size of a row, if measuring gave another. b63f3bc used it.
    estimated: Layout | None = None
    #: The counts of iterations, which datasets that derive from one shuffle share.
    draws: dict[Any, Any] = dataclasses.field(default_factory=dict)

    def __getattr__(self, name: str) -> Any:
        if name not in ("name", "row_bytes", "block_rows", "has_empty_axis", "count"):
            raise AttributeError(name)
        return getattr(self.rows, name)

    @property
    def length(self) -> int:
        """The rows in an epoch."""
        return len(self.layout.ids)

    @property
    def stop(self) -> int | None:
        if self.end is not None:
            return self.end
        if self.epochs is None:
            return None if self.length else 0
        period, start = self.epochs * self.length, self.start or 0
        if period and (start % period or self.epochs == 1):
            return (start // period + 1) * period
        return max(period, start)

    def as_estimated(self) -> ShuffledRows:
        return dataclasses.replace(self, layout=self.estimated or self.layout, estimated=None)

    @property
    def signature(self) -> str:
        return f"global_shuffle({self.seed}, {self.layout.digest}, {self.epochs}, {self.start})"

    def gather(self, ids: tf.Tensor, *, streaming: bool = True) -> list[Any]:
        order = f"tfio-order/1 {self.layout.digest} {self.seed} {self.layout.text}"
        if not isinstance(self.rows, TableRows):
            return self.rows.gather(self._ids(order, "", ids))
        # The shuffle knows which blocks come next, and the table does not.
        return self.rows.gather(self._ids(order, self.rows.spec, ids), read_ahead=False)

    @staticmethod
    def _ids(order: str, spec: Any, positions: tf.Tensor) -> tf.Tensor:
        ids = library.ops.io_shuffled_ids(order, spec, positions)
        ids.set_shape(positions.shape)
        return ids
