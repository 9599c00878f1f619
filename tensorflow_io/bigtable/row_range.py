"""Ranges of row keys. As in Bigtable itself, an empty key as an end is no end."""

from __future__ import annotations

from tensorflow_io.python.sources.databases import bigtable_rows as _rows
from tensorflow_io.python.sources.databases.bigtable_rows import RowRange

__all__ = [
    "RowRange",
    "closed_range",
    "empty",
    "ending_at",
    "infinite",
    "left_open",
    "open_range",
    "prefix",
    "right_open",
    "starting_at",
]

_Key = str | bytes


def infinite() -> RowRange:
    return RowRange()


def empty() -> RowRange:
    return RowRange((b"\0", b"\0"))


def prefix(prefix_str: _Key) -> RowRange:
    start = _rows.key_of(prefix_str)
    stem = start.rstrip(b"\xff")
    return RowRange((start, stem[:-1] + bytes([stem[-1] + 1]) if stem else None))


def starting_at(row_key: _Key) -> RowRange:
    return right_open(row_key, "")


def ending_at(row_key: _Key) -> RowRange:
    return closed_range("", row_key)


def right_open(start: _Key, end: _Key) -> RowRange:
    return RowRange((_rows.key_of(start), _rows.key_of(end) or None))


def closed_range(start: _Key, end: _Key) -> RowRange:
    last = _rows.key_of(end)
    return right_open(start, last and _rows.after(last))


def left_open(start: _Key, end: _Key) -> RowRange:
    return closed_range(_rows.after(_rows.key_of(start)), end)


def open_range(start: _Key, end: _Key) -> RowRange:
    return right_open(_rows.after(_rows.key_of(start)), end)
