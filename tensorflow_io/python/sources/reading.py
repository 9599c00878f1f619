"""Answers "the block that holds this row" for any source. See core/bridge/python_loader.cc."""

from __future__ import annotations

import dataclasses
import os
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np

from tensorflow_io.python.sources import lending, registry, specs
from tensorflow_io.python.sources.base import Block, Ragged, Source, flattened
from tensorflow_io.python.sources.errors import blaming

# Each holds a file open. A few per part let two iterators read it at different places.
_CURSORS = 256
_CURSORS_PER_PART = 3


@dataclasses.dataclass(eq=False)
class _Cursor:
    """A read in progress. Keeping it is what makes a sequential format linear, not quadratic."""

    key: tuple[bytes, int]
    row: int
    blocks: Iterator[Block]


_lock = threading.Lock()
_cursors: list[_Cursor] = []


@registry.function("source.describe")
def _describe(spec: bytes) -> tuple[bytes, int, np.ndarray]:
    opened = specs.require(spec)
    source = opened.source
    rows = [-1] * len(source.part_rows) if opened.rows is None else source.part_rows
    return os.fsencode(source.name), source.parts_ahead, np.array(rows, np.int64)


@registry.function("source.read")
def _read(spec: bytes, part: int, row: int) -> list[Any]:
    opened = specs.find(spec)
    if opened is None:
        return []
    with blaming(opened.source.part_name(part)):
        start, block = _block_at(opened.source, (opened.key, part), row)
    ranks = [len(column.splits) if isinstance(column, Ragged) else 0 for column in block]
    arrays = lending.lend(flattened(block)) if opened.source.lends_blocks else flattened(block)
    return [np.array([start, len(block[0]) if block else 0, *ranks], np.int64), *arrays]


def _block_at(source: Source, key: tuple[bytes, int], row: int) -> tuple[int, Block]:
    """The block that holds `row` and its first row; past the end, the part's length and ()."""
    part = key[1]
    expected = source.part_rows[part]
    if expected is not None and row >= expected:
        return expected, ()
    first = source.seek(part, row)
    cursor = _take_cursor(key, first, row) or _Cursor(key, first, iter(source.read(part, first)))
    for block in cursor.blocks:
        start = cursor.row
        cursor.row += len(block[0])
        if expected is not None and cursor.row >= expected:
            # Running to the end closes the file, and lets the format verify its checksum.
            if cursor.row > expected or any(len(more[0]) for more in cursor.blocks):
                raise EOFError(f"it holds more than the {expected} rows that it claims")
            return start, block
        if cursor.row > row:
            _keep_cursor(cursor)
            return start, block
    if expected is not None:
        raise EOFError(
            f"it ends after {cursor.row} of its {expected} rows. Download or copy it again."
        )
    return cursor.row, ()


def _take_cursor(key: tuple[bytes, int], first: int, last: int) -> _Cursor | None:
    with _lock:
        usable = [each for each in _cursors if each.key == key and first <= each.row <= last]
        cursor = max(usable, key=lambda each: each.row, default=None)
        if cursor:
            _cursors.remove(cursor)
    return cursor


def _keep_cursor(cursor: _Cursor) -> None:
    with _lock:
        _cursors.append(cursor)
        same = [each for each in _cursors if each.key == cursor.key]
        # Held until we return, so that its file is closed outside the lock.
        dropped = same[:-_CURSORS_PER_PART] or _cursors[:-_CURSORS]
        for each in dropped:
            _cursors.remove(each)


def close_cursors() -> None:
    """Ends the reads in progress. At exit, they cannot wait until modules are being torn down."""
    with _lock:
        dropped = _cursors[:]
        _cursors.clear()
    del dropped
