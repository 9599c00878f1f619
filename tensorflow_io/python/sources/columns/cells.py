"""One leaf's values for a run of rows, with a record of which were null."""

from __future__ import annotations

import dataclasses
import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tensorflow_io.python.sources.base import Column, Ragged, Strings
from tensorflow_io.python.sources.columns.leaves import Leaf, Path


@dataclasses.dataclass(frozen=True)
class Cells:
    leaf: Leaf
    #: Of shape (count, *leaf.shape). A null holds `blank`.
    values: Any
    splits: Sequence[np.ndarray] = ()
    #: Of the shape of `values`; None if no value is null.
    null_values: np.ndarray | None = None
    #: The rows that hold a null value or a null list; None if there are none.
    null_rows: np.ndarray | None = None

    @classmethod
    def of(cls, leaf: Leaf, values: Any, nulls: np.ndarray | None = None) -> Cells:
        """The cells of a dense leaf."""
        if nulls is None or not nulls.any():
            return cls(leaf, values)
        return cls(leaf, values, (), nulls, np.asarray(nulls.reshape(len(nulls), -1).any(1)))

    @classmethod
    def nulls(cls, leaf: Leaf, rows: int, splits: Sequence[np.ndarray] = ()) -> Cells:
        """Rows that hold no value, inside the outer lists that `splits` describes."""
        splits, count = list(splits), int(splits[-1][-1]) if splits else rows
        null_rows = rows_with(np.ones(count, bool), splits)
        while len(splits) < leaf.ragged_rank:
            splits.append(np.zeros(count + 1, np.int64))
            count = 0
        shape = (count, *leaf.shape)
        if leaf.is_text:
            values: Any = Strings(b"", np.zeros(math.prod(shape) + 1, np.int64), shape)
        else:
            values = np.full(shape, blank(leaf.dtype), leaf.dtype)
        null_values = np.ones(shape, bool) if count else None
        return cls(leaf, values, splits, null_values, null_rows if null_rows.any() else None)

    def __len__(self) -> int:
        return len(self.splits[0]) - 1 if self.splits else len(self.values)

    @property
    def column(self) -> Column:
        return Ragged(self.splits, self.values) if self.splits else self.values

    def but(self, **changes: Any) -> Cells:
        return dataclasses.replace(self, **changes)

    def where(self, keep: np.ndarray) -> Cells:
        """The rows for which `keep` is true."""
        null_rows, splits = _some(self.null_rows, keep), []
        for level in self.splits:
            lengths = np.diff(level)
            splits.append(splits_of(lengths[keep]))
            keep = np.repeat(keep, lengths)
        values = self.values
        values = _strings_where(values, keep) if isinstance(values, Strings) else values[keep]
        return Cells(self.leaf, values, splits, _some(self.null_values, keep), null_rows)

    def to_list(self) -> list[Any]:
        """Python values, with None for a null value. For small amounts."""
        values = objects_of(self.values)
        if self.null_values is not None:
            values = np.where(self.null_values, None, values)  # type: ignore[call-overload]
        items = values.tolist()
        for level in reversed(self.splits):
            items = [items[start:end] for start, end in itertools.pairwise(level.tolist())]
        return items


#: Some leaves of a run of rows.
Batch = Mapping[Path, Cells]


def batch_of(columns: Sequence[Cells]) -> dict[Path, Cells]:
    return {cells.leaf.path: cells for cells in columns}


def blank(dtype: str) -> Any:
    """What a null reads as."""
    return np.nan if dtype.startswith(("float", "complex")) else 0


def splits_of(lengths: Any) -> np.ndarray:
    splits = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=splits[1:])
    return splits


def rows_with(marked: np.ndarray, splits: Sequence[np.ndarray]) -> np.ndarray:
    """Which outermost lists hold a marked item."""
    for level in reversed(splits):
        marked = np.diff(splits_of(marked)[level]) > 0
    return marked


def reshaped(values: Any, shape: tuple[int, ...]) -> Any:
    if isinstance(values, Strings):
        return Strings(values.data, values.offsets, shape)
    return None if values is None else values.reshape(shape)


def objects_of(values: Any) -> np.ndarray:
    """The values as an array of Python objects."""
    if not isinstance(values, Strings):
        return values.astype(object)
    data = bytes(values.data)
    items = np.empty(len(values.offsets) - 1, object)
    items[:] = [data[start:end] for start, end in itertools.pairwise(values.offsets.tolist())]
    return items.reshape(values.shape)


def text_cells(leaf: Leaf, items: Sequence[bytes | str | None]) -> Cells:
    nulls = np.fromiter((item is None for item in items), bool, len(items))
    return Cells.of(leaf, Strings.of(item or b"" for item in items), nulls)


def _some(nulls: np.ndarray | None, keep: np.ndarray) -> np.ndarray | None:
    kept = None if nulls is None else nulls[keep]
    return kept if kept is not None and kept.any() else None


def _strings_where(strings: Strings, keep: np.ndarray) -> Strings:
    inner = strings.shape[1:]
    each, lengths = np.repeat(keep, math.prod(inner)), np.diff(strings.offsets)
    data = np.frombuffer(strings.data, np.uint8)[np.repeat(each, lengths)]
    return Strings(data, splits_of(lengths[each]), (int(keep.sum()), *inner))
