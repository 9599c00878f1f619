"""Changes the type of cells, and refuses where a value would be lost."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from tensorflow_io.python.sources.base import Strings
from tensorflow_io.python.sources.columns.cells import Batch, Cells, blank, objects_of, reshaped
from tensorflow_io.python.sources.columns.leaves import NANOSECONDS, Leaf

_BOOLS = {b"true": True, b"false": False, b"1": True, b"0": False}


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
    if old.is_text:
        values = _parse(objects_of(values), nulls, leaf)
    else:
        if nulls is not None:
            values = np.where(nulls, values.dtype.type(0), values)
        if old.unit and leaf.unit:
            values = _rescale(values, NANOSECONDS[old.unit] // NANOSECONDS[leaf.unit], leaf)
        values = _convert(values, leaf, asked)
    if nulls is not None:
        values = np.where(nulls, values.dtype.type(blank(leaf.dtype)), values)
    return cells.but(leaf=leaf, values=values)


def _rescale(values: np.ndarray, factor: int, leaf: Leaf) -> np.ndarray:
    values, limit = values.astype(np.int64), np.iinfo(np.int64).max // factor
    if (wrong := values[(values > limit) | (values < -limit)]).size:
        raise _misfit(leaf, wrong[0].item())
    return values * factor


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
