"""The rows of a global shuffle. See Note [Lanes] in core/order/order.h."""

from __future__ import annotations

import dataclasses
import functools
import hashlib
import math
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from tensorflow_io.python.ops.readers import provenance
from tensorflow_io.python.ops.readers.rows import Rows, TableRows
from tensorflow_io.python.ops.readers.selection import Selection
from tensorflow_io.python.ops.readers.sizes import MOST_PARTS
from tensorflow_io.python.ops.runtime import library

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
    #: The rows in a block, by which the runs were found; 0 for a true permutation, which has one.
    probe_rows: int = 0
    #: If it is given, `ids` are numbers among these rows.
    selection: Selection | None = None

    @classmethod
    def of(
        cls, rows: Rows, ids: range, lanes: int | None, selection: Selection | None, budget: int
    ) -> Layout:
        if lanes is not None and not (isinstance(lanes, int) and 0 < lanes <= _MAX_LANES):
            raise ValueError(f"lanes= is a number from 1 to {_MAX_LANES}, not {lanes!r}.")
        ids = ids if len(ids) > 1 else range(ids.start, ids.start + len(ids))
        count = len(ids)
        # A block is held whole, however few of its rows are wanted.
        rows_read_for_each = len(selection.span(ids)) / count if selection and count else ids.step
        row_bytes = math.ceil(max(1, rows.row_bytes) * rows_read_for_each)
        block_rows = int(-(-rows.block_rows // rows_read_for_each))
        fits = count * row_bytes <= budget
        if (
            not isinstance(rows, TableRows)
            or not count
            or (fits and not lanes and not provenance.is_remote(rows))
        ):
            return cls.permutation(ids, selection)

        runs = np.diff(run_edges(rows, ids, selection)).tolist()
        longest = max(runs)
        budget_rows = budget / row_bytes
        lanes, window = _lanes_and_window(count, longest, block_rows, budget_rows, fits, lanes)
        why = "it is larger than the memory budget" if not fits else "it is remote"
        summary = (
            f"{len(runs)} shuffled blocks, mixed in a window of {min(count, window * lanes)} rows "
            f"over {lanes} lanes"
            + (f", as {why}" if not fits or provenance.is_remote(rows) else "")
        )
        if longest > window * lanes:
            summary += f"; one block of {longest} rows can only be read from its start"
        return cls(ids, runs, lanes, window, block_rows, summary, rows.block_rows, selection)

    @classmethod
    def permutation(cls, ids: range, selection: Selection | None) -> Layout:
        runs, whole = [len(ids)] * bool(ids), len(ids) or 1
        return cls(ids, runs, 1, whole, whole, "a true permutation", 0, selection)

    @property
    def length(self) -> int:
        """The rows in an epoch."""
        return len(self.ids)

    @property
    def has_blocks(self) -> bool:
        return len(self.runs) > 1 or self.window_rows < self.length

    @property
    def settings(self) -> list[int]:
        """What the memory budget had a say in. Cursors store it."""
        return [self.lanes, self.window_rows, self.block_rows, self.probe_rows]

    def with_settings(self, rows: Rows, settings: Sequence[int]) -> Layout:
        """The order of the same rows that had these settings."""
        lanes, window, block_rows, probe_rows = map(int, settings)
        runs = [self.length] * bool(self.length)
        if probe_rows > 0 and isinstance(rows, TableRows):
            probed = dataclasses.replace(rows, block_rows=probe_rows)
            runs = np.diff(run_edges(probed, self.ids, self.selection)).tolist()
        saved = lanes, window, block_rows, "as it was saved", probe_rows
        return Layout(self.ids, runs, *saved, self.selection)

    @functools.cached_property
    def text(self) -> str:
        numbers = (self.lanes, self.window_rows, self.block_rows, self.ids.start, self.ids.step)
        return f"{' '.join(map(str, numbers))}\n{' '.join(map(str, self.runs))}"

    @functools.cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()[:16]


def run_edges(rows: TableRows, ids: range, selection: Selection | None = None) -> np.ndarray:
    """For each run, the number among `ids` of its first row; and then the number of ids."""
    starts = provenance.run_starts(rows)
    starts = -((ids.start - (selection.numbers_at(starts) if selection else starts)) // ids.step)
    edges = np.sort(np.clip(np.append(starts, [0, len(ids)]), 0, len(ids)))
    return edges[np.append(True, np.diff(edges) > 0)]


def ids_at(rows: Rows, layout: Layout, seed: int, loading: bool, positions: tf.Tensor) -> tf.Tensor:
    """The rows at some positions. With `loading`, a table starts to load the next windows."""
    order = f"tfio-order/1 {layout.digest} {seed} {layout.text}"
    spec = ""
    # The one window of a true permutation is the whole table, which may be very many files.
    if loading and isinstance(rows, TableRows) and (layout.has_blocks or rows.parts <= MOST_PARTS):
        spec = rows.spec
    if layout.selection:
        ids = library.ops.io_shuffled_chosen_ids(order, spec, positions, layout.selection.lines)
    else:
        ids = library.ops.io_shuffled_ids(order, spec, positions)
    ids.set_shape(positions.shape)
    return ids


def _lanes_and_window(
    count: int, longest_run: int, block_rows: int, budget_rows: float, fits: bool, lanes: int | None
) -> tuple[int, int]:
    """How many lanes there are, and how many rows each mixes. Stored orders depend on this.

    Args:
        count: The rows to shuffle.
        longest_run: The most rows that can only be read from their start.
        block_rows: The rows in a block.
        budget_rows: How many rows the memory budget holds.
        fits: Whether it holds them all.
        lanes: The number that the user asked for, if any.
    """
    runs_are_blocks = longest_run <= 1.1 * block_rows
    windows_held = _HELD_WINDOWS if runs_are_blocks else _HELD_WINDOWS_OF_LONG_RUNS
    rows_in_all_windows = int(budget_rows / windows_held)

    # A lane that starts inside a run has to read up to there, so there is about one for each run.
    most_lanes = count / longest_run + 0.5
    if not fits:
        most_lanes = min(most_lanes, rows_in_all_windows / block_rows)
    lanes = lanes or next(each for each in _LANES if each <= max(most_lanes, 1))

    window = count if fits else rows_in_all_windows // lanes
    if runs_are_blocks and not fits:
        window = max(window, longest_run)
    return lanes, max(window, block_rows)
