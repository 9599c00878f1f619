"""Which rows and cells of Bigtable to read."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable
from typing import Any

from tensorflow_io.python.extras import require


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
    """The keys from `start` up to but not including `end`. None is no end."""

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
        ends = [end for end in (self.end, other.end) if end is not None]
        return RowRange((max(self.start, other.start), min(ends, default=None)))


class RowSet:
    """Keys and ranges. As in Bigtable itself, a set with nothing added stands for every row."""

    def __init__(self, impl: Iterable[Any] = ()) -> None:
        self._ranges: list[RowRange] = []
        for each in impl:
            self.append(each)

    def append(self, row_or_range: Any) -> None:
        if not isinstance(row_or_range, RowRange):
            key = key_of(row_or_range)
            row_or_range = RowRange((key, after(key)))
        self._ranges.append(row_or_range)

    def ranges(self) -> list[RowRange]:
        """In order, none empty and none overlapping."""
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
    """`impl` is a RowFilter of Bigtable's API: a dict of its fields, or the message."""

    def __init__(self, impl: Any) -> None:
        self._impl = impl

    def encoded(self) -> bytes:
        kind = require("google.cloud.bigtable_v2", "bigtable").RowFilter
        return kind.serialize(kind(self._impl))

    def __repr__(self) -> str:
        return f"BigtableFilter({self._impl})"


def latest() -> BigtableFilter:
    """The newest cell of each column."""
    return BigtableFilter({"cells_per_column_limit_filter": 1})
