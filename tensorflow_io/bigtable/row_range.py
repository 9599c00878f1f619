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
    """Makes the range of all rows.

    Returns:
        The range, for `tfio.bigtable.row_set`.

    Examples:
        >>> rows = tfio.bigtable.row_range.infinite()
    """
    return RowRange()


def empty() -> RowRange:
    """Makes a range of no rows.

    Returns:
        The range, for `tfio.bigtable.row_set`.

    Examples:
        >>> rows = tfio.bigtable.row_range.empty()
    """
    return RowRange((b"\0", b"\0"))


def prefix(prefix_str: _Key) -> RowRange:
    """Makes the range of the keys that start with some text.

    Args:
        prefix_str: That text.

    Returns:
        The range, for `tfio.bigtable.row_set`.

    Examples:
        >>> rows = tfio.bigtable.row_range.prefix("oslo#")
    """
    start = _rows.key_of(prefix_str)
    stem = start.rstrip(b"\xff")
    return RowRange((start, stem[:-1] + bytes([stem[-1] + 1]) if stem else None))


def starting_at(row_key: _Key) -> RowRange:
    """Makes the range from one key on, that key included.

    Args:
        row_key: That key.

    Returns:
        The range, for `tfio.bigtable.row_set`.

    Examples:
        >>> rows = tfio.bigtable.row_range.starting_at("m")
    """
    return right_open(row_key, "")


def ending_at(row_key: _Key) -> RowRange:
    """Makes the range up to one key, that key included.

    Args:
        row_key: That key.

    Returns:
        The range, for `tfio.bigtable.row_set`.

    Examples:
        >>> rows = tfio.bigtable.row_range.ending_at("m")
    """
    return closed_range("", row_key)


def right_open(start: _Key, end: _Key) -> RowRange:
    """Makes a range that includes its start, but not its end.

    Args:
        start: The first key. An empty one is the start of the table.
        end: The last key. An empty one is the end of the table.

    Returns:
        The range, for `tfio.bigtable.row_set`.

    Examples:
        >>> rows = tfio.bigtable.row_range.right_open("a", "m")
    """
    return RowRange((_rows.key_of(start), _rows.key_of(end) or None))


def closed_range(start: _Key, end: _Key) -> RowRange:
    """Makes a range that includes both its start and its end.

    Args:
        start: The first key. An empty one is the start of the table.
        end: The last key. An empty one is the end of the table.

    Returns:
        The range, for `tfio.bigtable.row_set`.

    Examples:
        >>> rows = tfio.bigtable.row_range.closed_range("a", "m")
    """
    last = _rows.key_of(end)
    return right_open(start, last and _rows.after(last))


def left_open(start: _Key, end: _Key) -> RowRange:
    """Makes a range that includes its end, but not its start.

    Args:
        start: The first key. An empty one is the start of the table.
        end: The last key. An empty one is the end of the table.

    Returns:
        The range, for `tfio.bigtable.row_set`.

    Examples:
        >>> rows = tfio.bigtable.row_range.left_open("a", "m")
    """
    return closed_range(_rows.after(_rows.key_of(start)), end)


def open_range(start: _Key, end: _Key) -> RowRange:
    """Makes a range that includes neither its start nor its end.

    Args:
        start: The first key. An empty one is the start of the table.
        end: The last key. An empty one is the end of the table.

    Returns:
        The range, for `tfio.bigtable.row_set`.

    Examples:
        >>> rows = tfio.bigtable.row_range.open_range("a", "m")
    """
    return right_open(_rows.after(_rows.key_of(start)), end)
