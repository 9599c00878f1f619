"""Which rows and cells of Bigtable to read."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from tensorflow_io.python.extras import require

if TYPE_CHECKING:
    from google.cloud.bigtable_v2 import RowFilter


def key_of(value: Any) -> bytes:
    value = value.numpy() if hasattr(value, "numpy") else value
    if not isinstance(value, str | bytes):
        raise TypeError(f"A row key is str or bytes, not {type(value).__name__}.")
    return value.encode() if isinstance(value, str) else bytes(value)


def after(key: bytes) -> bytes:
    """The least key above `key`, by which every kind of range becomes a half-open one."""
    return key + b"\0"


@dataclasses.dataclass(frozen=True)
class RowRange:
    """The keys from `start` up to but not including `end`. None is no end.

    The functions of `tfio.bigtable.row_range` make one.

    Args:
        impl: The pair of `start` and `end`.

    Examples:
        >>> tfio.bigtable.row_range.right_open("a", "c").end
        b'c'
    """

    #: (start, end)
    impl: tuple[bytes, bytes | None] = (b"", None)

    @property
    def start(self) -> bytes:
        return self.impl[0]

    @property
    def end(self) -> bytes | None:
        return self.impl[1]

    @property
    def is_empty(self) -> bool:
        return self.end is not None and self.end <= self.start

    def within(self, other: RowRange) -> RowRange:
        """Finds the keys that two ranges share.

        Args:
            other: The second range.

        Returns:
            A range, which may be empty.

        Examples:
            >>> ranges = tfio.bigtable.row_range
            >>> ranges.right_open("a", "c").within(ranges.starting_at("b")).start
            b'b'
        """
        ends = [end for end in (self.end, other.end) if end is not None]
        return RowRange((max(self.start, other.start), min(ends, default=None)))


class RowSet:
    """Keys and ranges. As in Bigtable itself, a set with nothing added stands for every row.

    Args:
        impl: The keys and ranges to start with.

    Examples:
        >>> rows = tfio.bigtable.row_set.from_rows_or_ranges("oslo#1", "rome#1")
    """

    def __init__(self, impl: Iterable[str | bytes | RowRange] = ()) -> None:
        self._ranges: list[RowRange] = []
        for each in impl:
            self.append(each)

    def append(self, row_or_range: str | bytes | RowRange) -> None:
        """Adds one key, or a range of keys.

        Args:
            row_or_range: What to add.

        Examples:
            >>> rows = tfio.bigtable.row_set.empty()
            >>> rows.append("oslo#1")
        """
        if not isinstance(row_or_range, RowRange):
            key = key_of(row_or_range)
            row_or_range = RowRange((key, after(key)))
        self._ranges.append(row_or_range)

    def ranges(self) -> list[RowRange]:
        """Lists what the set covers.

        Returns:
            Ranges in order. None of them is empty, and none overlaps another.

        Examples:
            >>> len(tfio.bigtable.row_set.from_rows_or_ranges("a", "b", "a").ranges())
            2
        """
        merged: list[RowRange] = []
        for each in sorted(self._ranges or [RowRange()], key=lambda each: each.start):
            last = merged[-1] if merged else None
            if each.is_empty or (last and last.end is None):
                continue
            if last and last.end is not None and each.start <= last.end:
                merged[-1] = RowRange((last.start, each.end and max(last.end, each.end)))
            else:
                merged.append(each)
        return merged

    def __repr__(self) -> str:
        return f"RowSet({self._ranges})"


class BigtableFilter:
    """Chooses which cells of a row to read. The functions of `tfio.bigtable.filters` make one.

    Args:
        impl: A RowFilter of Bigtable's API, as the message or as a dict of its fields.

    Examples:
        >>> two_newest = tfio.bigtable.filters.BigtableFilter({"cells_per_column_limit_filter": 2})
    """

    def __init__(self, impl: Mapping[str, object] | RowFilter) -> None:
        self._impl = impl

    def encoded(self) -> bytes:
        """Serializes the filter.

        Returns:
            The bytes of its RowFilter message.

        Examples:
            >>> tfio.bigtable.filters.latest().encoded()
            b'`\\x01'
        """
        kind = require("google.cloud.bigtable_v2", "bigtable").RowFilter
        return kind.serialize(kind(self._impl))

    def __repr__(self) -> str:
        return f"BigtableFilter({self._impl})"


def latest() -> BigtableFilter:
    """Chooses the newest cell of each column.

    Returns:
        A filter for `read_rows`.

    Examples:
        >>> newest = tfio.bigtable.filters.latest()
    """
    return BigtableFilter({"cells_per_column_limit_filter": 1})
