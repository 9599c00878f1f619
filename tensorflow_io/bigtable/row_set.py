"""Sets of row keys and ranges."""

from __future__ import annotations

from tensorflow_io.bigtable import row_range as _row_range
from tensorflow_io.python.sources.databases.bigtable_rows import RowRange, RowSet

__all__ = ["RowSet", "empty", "from_rows_or_ranges", "intersect"]


def empty() -> RowSet:
    """Makes a set to append keys and ranges to. Until then it stands for every row.

    Returns:
        The set.

    Examples:
        >>> rows = tfio.bigtable.row_set.empty()
        >>> rows.append("oslo#1")
    """
    return RowSet()


def from_rows_or_ranges(*args: str | bytes | RowRange) -> RowSet:
    """Makes a set of row keys and ranges.

    Args:
        *args: Keys, and ranges from `tfio.bigtable.row_range`.

    Returns:
        The set.

    Examples:
        >>> rows = tfio.bigtable.row_set.from_rows_or_ranges("lima#1", "oslo#1")
    """
    return RowSet(args)


def intersect(row_set: RowSet, row_range: RowRange) -> RowSet:
    """Cuts a set of rows down to a range.

    Args:
        row_set: The set.
        row_range: The range.

    Returns:
        A new set of the rows that are in both.

    Examples:
        >>> rows = tfio.bigtable.row_set.from_rows_or_ranges("lima#1", "oslo#1")
        >>> oslo = tfio.bigtable.row_set.intersect(rows, tfio.bigtable.row_range.prefix("oslo"))
    """
    return RowSet([each.within(row_range) for each in row_set.ranges()] or [_row_range.empty()])
