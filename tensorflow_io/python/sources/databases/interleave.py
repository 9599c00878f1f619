"""Reads several streams of a server side by side, in the order of `tf.data.Dataset.interleave`.

That order depends on the rows alone, and not on timing or on how the server cuts its pages.
"""

from __future__ import annotations

import concurrent.futures
import threading
from collections.abc import Callable, Generator, Sequence
from typing import Any, NamedTuple

import numpy as np

from tensorflow_io.python.sources.base import BLOCK_BYTES
from tensorflow_io.python.sources.columns.from_arrow import pyarrow
from tensorflow_io.python.sources.databases.base import Pages

#: Given a lane and a position in it, the Arrow tables after that position.
Open = Callable[[Any, Any], Generator[Any, None, None]]
#: Given a position and the rows that follow it, the position after those.
Advance = Callable[[Any, Any], Any]


class Position(NamedTuple):
    #: For each slot, its lane's number and position; None if it is free.
    slots: tuple[tuple[int, Any] | None, ...]
    turn: int
    next_lane: int


class _Lane:
    """Its next page is fetched on a thread while the others are served."""

    def __init__(self, number: int, position: Any, tables: Generator[Any, None, None]) -> None:
        self.number, self.position, self._tables = number, position, tables
        self.rows: Any = ()
        self._ended = False
        self._fetch()

    def _fetch(self) -> None:
        def run() -> None:
            try:
                coming.set_result(next(self._tables, None))
            except BaseException as error:
                coming.set_exception(error)

        coming: concurrent.futures.Future[Any] = concurrent.futures.Future()
        self._coming = coming
        threading.Thread(target=run, name="tfio-lane", daemon=True).start()

    def hold(self, rows: int) -> int:
        """How many rows it holds, which is fewer than `rows` only at its end."""
        while len(self.rows) < rows and not self._ended:
            if (table := self._coming.result()) is None:
                self._ended = True
            else:
                self.rows = pyarrow().concat_tables([self.rows, table]) if len(self.rows) else table
                self._fetch()
        return len(self.rows)

    def take(self, count: int, advance: Advance) -> Any:
        taken, self.rows = self.rows[:count], self.rows[count:]
        self.position = advance(self.position, taken)
        return taken

    def close(self) -> None:
        self._coming.add_done_callback(lambda _: self._tables.close())


def interleaved(
    lanes: Sequence[Any], open: Open, advance: Advance, cycle: int, block: int, after: Any
) -> Pages:
    def begin(number: int, position: Any) -> _Lane:
        return _Lane(number, position, open(lanes[number], position))

    cycle = min(cycle, len(lanes))
    after = after or Position(tuple((number, None) for number in range(cycle)), 0, cycle)
    slots = [slot and begin(*slot) for slot in after.slots]
    turn, next_lane = after.turn, after.next_lane
    try:
        while any(slots) or next_lane < len(lanes):
            if slots[turn] is None and next_lane < len(lanes):
                slots[turn], next_lane = begin(next_lane, None), next_lane + 1
            busy = [lane for lane in slots[turn:] + slots[:turn] if lane]
            settled = len(busy) == cycle or next_lane == len(lanes)
            if settled and (rounds := min(lane.hold(block) for lane in busy) // block):
                round_bytes = block * sum(lane.rows.nbytes // len(lane.rows) + 1 for lane in busy)
                rounds = min(rounds, 2 * BLOCK_BYTES // round_bytes + 1)
                page = _rounds([lane.take(rounds * block, advance) for lane in busy], block)
            else:
                page, lane = None, slots[turn]
                if lane and (held := lane.hold(block)):
                    page = lane.take(min(held, block), advance)
                if lane and held < block:
                    slots[turn] = None
                turn = (turn + 1) % cycle
            if page is not None:
                places = tuple((x.number, x.position) if x else None for x in slots)
                yield page, Position(places, turn, next_lane)
    finally:
        for lane in filter(None, slots):
            lane.close()


def _rounds(tables: list[Any], block: int) -> Any:
    """A block of each table in turn, until all are used up."""
    pa = pyarrow()
    whole = pa.concat_tables(tables)
    if len(tables) == 1 or len(tables[0]) == block:
        return whole
    grid = np.arange(len(whole), dtype=np.int64).reshape(len(tables), -1, block)
    order = grid.transpose(1, 0, 2).ravel()
    return whole.take(pa.Array.from_buffers(pa.int64(), len(order), [None, pa.py_buffer(order)]))
