"""Sets of row keys and ranges."""

from __future__ import annotations

from tensorflow_io.bigtable import row_range as _row_range
from tensorflow_io.python.sources.databases.bigtable_rows import RowRange, RowSet

__all__ = ["RowSet", "empty", "from_rows_or_ranges", "intersect"]


def empty() -> RowSet:
    """A set to append to. Until then it stands for every row."""
    return RowSet()


def from_rows_or_ranges(*args: str | bytes | RowRange) -> RowSet:
    return RowSet(args)


def intersect(row_set: RowSet, row_range: RowRange) -> RowSet:
    """A new set of the rows that are in both."""
    return RowSet([each.within(row_range) for each in row_set.ranges()] or [_row_range.empty()])
