"""Changes the type of cells, and refuses where a value would be lost."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from tensorflow_io.python.sources.base import Strings
from tensorflow_io.python.sources.columns import times
from tensorflow_io.python.sources.columns.cells import (
    Batch,
    Cells,
    blank,
    objects_of,
    reshaped,
    rows_with,
)
from tensorflow_io.python.sources.columns.leaves import NANOSECONDS, Leaf

_BOOLS = {b"true": True, b"false": False, b"1": True, b"0": False}
_COUNT = r"^-?\d+$"
_MOMENTS = ("date", "timestamp")
# The days from 1970 to the end of 9999. A larger count is a date such as 20240131.
_LAST_DAY = 2_932_896


def conform(batch: Batch, leaf: Leaf, rows: int, asked: bool = False) -> Cells:
    """A batch's cells for `leaf`, in its type; nulls if the batch lacks it.

    If the type was `asked` for, rounding to a narrower float is allowed.
    """
    cells = batch.get(leaf.path)
    if cells is not None and (cells.leaf.kind, cells.leaf.levels) == (leaf.kind, leaf.levels):
        return cells
    if cells is None or cells.leaf.kind == "null":
        # Lists that were all empty say nothing of their items' type, yet are not null.
        outer = (batch.get(leaf.path[:depth]) for depth in range(len(leaf.path), 0, -1))
        shell = next((each for each in outer if each is not None), None)
        if shell is None or not 0 < len(shell.splits) <= leaf.ragged_rank:
            return Cells.nulls(leaf, rows)
        return Cells.nulls(leaf, rows, shell.splits).but(null_rows=shell.null_rows)
    if cells.leaf.levels != leaf.levels:
        cells = _as_lists(cells, leaf) if leaf.ragged_rank else _as_dense(cells, leaf)
    return _as_kind(cells, leaf, asked)


def _as_lists(cells: Cells, leaf: Leaf) -> Cells:
    shape, splits = cells.values.shape, list(cells.splits)
    if not cells.leaf.levels:
        shape = (*shape, 1)
    while len(splits) < leaf.ragged_rank and len(shape) > 1:
        splits.append(np.arange(shape[0] + 1) * shape[1])
        shape = (shape[0] * shape[1], *shape[2:])
    if (len(splits), shape[1:]) != (leaf.ragged_rank, leaf.shape):
        raise ValueError(f"column {leaf.name!r} is {cells.leaf.type}, not {leaf.type}.")
    values, nulls = reshaped(cells.values, shape), reshaped(cells.null_values, shape)
    return cells.but(values=values, null_values=nulls, splits=splits)


def _as_dense(cells: Cells, leaf: Leaf) -> Cells:
    rows, size = len(cells), math.prod(leaf.shape)
    ends = np.arange(rows + 1)
    for level in cells.splits:
        ends = level[ends]
    counts = np.diff(ends) * math.prod(cells.values.shape[1:])
    absent = (counts == 0) & (False if cells.null_rows is None else cells.null_rows)
    if (wrong := counts[(counts != size) & ~absent]).size:
        raise ValueError(
            f"column {leaf.name!r} has a row of {wrong[0]} values, which does not fit the shape "
            f"{list(leaf.shape)}. Give None for a size that varies."
        )
    shape, values, nulls = (rows, *leaf.shape), cells.values, cells.null_values
    if absent.any():
        holes = np.repeat(absent, size)
        nulls = _spread(False if nulls is None else nulls.ravel(), holes, True, bool)
        if isinstance(values, Strings):
            ends = np.concatenate([[0], np.cumsum(~holes)])
            values = Strings(values.data, values.offsets[ends], shape)
        else:
            values = _spread(values.ravel(), holes, blank(cells.leaf.dtype), values.dtype)
    return cells.but(values=reshaped(values, shape), null_values=reshaped(nulls, shape), splits=())


def _spread(present: Any, holes: np.ndarray, filler: Any, dtype: Any) -> np.ndarray:
    result = np.full(len(holes), filler, dtype)
    result[~holes] = present
    return result


def _as_kind(cells: Cells, leaf: Leaf, asked: bool) -> Cells:
    old, values, nulls = cells.leaf, cells.values, cells.null_values
    if old.kind == leaf.kind or (old.is_text and leaf.is_text):
        return cells.but(leaf=leaf)
    if leaf.is_text:
        raise ValueError(f"column {leaf.name!r} is {old.kind}, not text. Ask for {old.dtype}.")
    if leaf.unit and (old.is_text or (leaf.pattern and not old.unit)):
        return _parse_times(cells, leaf)
    if old.is_text:
        values = _parse(objects_of(values), nulls, leaf)
    else:
        if nulls is not None:
            values = np.where(nulls, values.dtype.type(0), values)
        if old.unit and leaf.unit:
            values = _rescale(values, old, leaf)
        elif leaf.unit:
            _check_counts(values, leaf)
        values = _convert(values, leaf, asked)
    if nulls is not None:
        values = np.where(nulls, values.dtype.type(blank(leaf.dtype)), values)
    return cells.but(leaf=leaf, values=values)


def _rescale(values: np.ndarray, old: Leaf, leaf: Leaf) -> np.ndarray:
    alike = old.family == leaf.family or {old.family, leaf.family} <= {*_MOMENTS}
    if not alike or old.unit not in NANOSECONDS:
        raise ValueError(f"column {leaf.name!r} is {old.kind}, which is no {leaf.kind}.")
    values, before, after = values.astype(np.int64), NANOSECONDS[old.unit], NANOSECONDS[leaf.unit]
    if before < after:
        result, wrong = values // (after // before), values % (after // before) != 0
    else:
        limit = np.iinfo(np.int64).max // (before // after)
        result, wrong = values * (before // after), (values > limit) | (values < -limit)
    if wrong.any():
        shown = values[wrong].view(f"M8[{old.unit}]" if old.family in _MOMENTS else np.int64)
        raise _misfit(leaf, str(shown[0]))
    return result


def _check_counts(counts: np.ndarray, leaf: Leaf) -> None:
    if leaf.unit == "D" and (wrong := counts[counts > _LAST_DAY]).size:
        raise _no_time(leaf, wrong[0].item())


def _parse_times(cells: Cells, leaf: Leaf) -> Cells:
    texts, shape = cells.values, cells.values.shape
    if not cells.leaf.is_text:
        texts = Strings.of(map(str, texts.ravel().tolist()))
    moments = times.parse(texts, leaf.pattern)
    nulls = moments.absent.reshape(shape)
    nulls = nulls if cells.null_values is None else nulls | cells.null_values
    if (unread := ~moments.valid & ~nulls.ravel()).any():
        if leaf.pattern or moments.valid.any() or not times.matching(texts, _COUNT)[unread].all():
            raise _no_time(leaf, objects_of(texts).ravel()[unread][0].decode(errors="replace"))
        # Whole numbers count the unit, as they do in a column of integers.
        values = _parse(objects_of(texts), nulls, leaf)
        _check_counts(values, leaf)
    else:
        values = _count_units(moments, texts, leaf).reshape(shape)
    if not nulls.any():
        return cells.but(leaf=leaf, values=values)
    null_rows = rows_with(np.asarray(nulls.reshape(len(nulls), -1).any(1)), cells.splits)
    null_rows = null_rows if cells.null_rows is None else null_rows | cells.null_rows
    return Cells(
        leaf, np.where(nulls, values.dtype.type(0), values), cells.splits, nulls, null_rows
    )


def _count_units(moments: times.Moments, texts: Strings, leaf: Leaf) -> np.ndarray:
    unit, seconds = NANOSECONDS[leaf.unit], moments.seconds
    if unit > times.BILLION:
        values, wrong = seconds // (unit // times.BILLION), seconds % (unit // times.BILLION) != 0
    else:
        values = seconds * (times.BILLION // unit) + moments.nanoseconds // unit
        # A product that has wrapped does not divide back to its factor.
        wrong = values // (times.BILLION // unit) != seconds
    if (wrong := wrong | (moments.nanoseconds % unit != 0)).any():
        raise _misfit(leaf, objects_of(texts).ravel()[wrong][0].decode(errors="replace"))
    return values.astype(leaf.dtype)


def _no_time(leaf: Leaf, value: Any) -> ValueError:
    return ValueError(
        f"column {leaf.name!r} holds {value!r:.80}, which is no time such as "
        f"{leaf.pattern or '2024-01-31 12:00:00'}. Give its pattern, as in "
        f"dtypes={{{leaf.name!r}: '%d/%m/%Y %H:%M'}}; or in CSV name it in null_values=."
    )


def _convert(values: np.ndarray, leaf: Leaf, asked: bool) -> np.ndarray:
    if values.dtype.kind == "c" and not leaf.dtype.startswith("complex"):
        raise ValueError(f"column {leaf.name!r} is complex, which {leaf.dtype} cannot hold.")
    with np.errstate(all="ignore"):
        result = values.astype(leaf.dtype)
        if result.dtype.kind in "fc" and (asked or values.dtype.kind in "fc"):
            lost = np.isinf(result) & np.isfinite(values)
        else:
            lost = (result.real.astype(values.dtype) != values) | (
                (result.real < 0) != (values < 0)
            )
    if lost.any():
        raise _misfit(leaf, values[lost][0].item())
    return result


def _parse(texts: np.ndarray, nulls: np.ndarray | None, leaf: Leaf) -> np.ndarray:
    kind = np.dtype(leaf.dtype).kind
    items = []
    for text in (texts if nulls is None else np.where(nulls, b"0", texts)).ravel().tolist():
        try:
            if b"_" in text:
                raise ValueError
            if kind == "b":
                items.append(_BOOLS[text.strip().lower()])
            else:
                items.append(int(text) if kind in "iu" else float(text))  # type: ignore[arg-type]
        except (ValueError, KeyError):
            raise _misfit(leaf, text.decode(errors="replace")) from None
    if kind in "iu":
        limits = np.iinfo(leaf.dtype)
        for item in (min(items, default=0), max(items, default=0)):
            if not limits.min <= item <= limits.max:
                raise _misfit(leaf, item)
    return np.array(items, leaf.dtype).reshape(texts.shape)


def _misfit(leaf: Leaf, value: Any) -> ValueError:
    return ValueError(
        f"column {leaf.name!r} holds {value!r:.80}, which {leaf.kind} cannot hold exactly. Choose "
        f"its type with dtypes={{{leaf.name!r}: ...}}."
    )
