"""Applies a condition to rows, and to the least and greatest values of rows not yet read."""

from __future__ import annotations

import datetime
import fractions
import math
import operator
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from tensorflow_io.python.sources.base import Strings
from tensorflow_io.python.sources.columns import conditions
from tensorflow_io.python.sources.columns.cells import Batch, Cells
from tensorflow_io.python.sources.columns.from_arrow import pyarrow
from tensorflow_io.python.sources.columns.leaves import NANOSECONDS, Leaf, Path, named, refuse
from tensorflow_io.python.sources.columns.to_arrow import strings_array

#: A column's least and greatest value as a leaf of that type holds them, or None if not known.
Bounds = Callable[[Leaf], tuple[Any, Any] | None]

_COMPARE = {
    "==": (operator.eq, "equal"),
    "!=": (operator.ne, "not_equal"),
    "<": (operator.lt, "less"),
    "<=": (operator.le, "less_equal"),
    ">": (operator.gt, "greater"),
    ">=": (operator.ge, "greater_equal"),
}


class Filter:
    """As in SQL, a comparison with a null is neither true nor false.

    With `partial`, a column that is not among the leaves may hold anything.
    """

    def __init__(
        self, condition: conditions.Condition, leaves: Sequence[Leaf], partial: bool = False
    ) -> None:
        self.leaves: dict[Path, Leaf] = {}
        self._root = self._bind(condition, leaves, partial)

    def _bind(self, condition: Any, leaves: Sequence[Leaf], partial: bool) -> Any:
        if condition[0] in conditions.JOINS:
            return [condition[0], *(self._bind(each, leaves, partial) for each in condition[1:])]
        op, name, value = condition
        if partial and not any(leaf.name == name for leaf in leaves):
            return ["unknown"]
        (below, leaf), *_ = named(leaves, name)
        if leaf.problem:
            raise refuse(leaf)
        if below or leaf.levels:
            raise ValueError(f"a filter compares single values, but {name!r} is a list or struct.")
        self.leaves[leaf.path] = leaf
        if op == "in":
            return [op, leaf, [_literal(leaf, item) for item in value]]
        return [op, leaf, None if value is None else _literal(leaf, value)]

    def matches(self, batch: Batch, rows: int) -> np.ndarray:
        """Which rows pass; with `partial`, which may."""
        return _possible(self._root, batch, rows)[0]

    def may_match(self, bounds: Bounds) -> bool:
        return _may_match(self._root, bounds)


def _literal(leaf: Leaf, value: Any) -> Any:
    if leaf.unit in NANOSECONDS and isinstance(value, str):
        try:
            moment = datetime.datetime.fromisoformat(value.replace("Z", "+00:00"))
        except ValueError:
            raise ValueError(f"the filter's {value!r} is no time such as '2024-01-31'.") from None
        value = {"ns": conditions.nanoseconds(moment)}
    if leaf.unit in NANOSECONDS and isinstance(value, Mapping):
        return fractions.Fraction(value["ns"], NANOSECONDS[leaf.unit])
    if leaf.is_text and isinstance(value, str):
        return os.fsencode(value)
    if leaf.kind == "null":
        return 0
    if not leaf.is_text and isinstance(value, int | float):
        if not leaf.dtype.startswith("float"):
            return value
        # Rounded as the column's values were, so that x == 0.1 finds a float32 0.1.
        with np.errstate(over="ignore"):
            return float(np.dtype(leaf.dtype).type(value))
    shown = "a time" if isinstance(value, Mapping) else repr(value)
    raise ValueError(f"the filter compares column {leaf.name!r}, of {leaf.kind}, with {shown}.")


def _possible(node: Any, batch: Batch, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows for which the condition may be true, and those for which it may be false."""
    op = node[0]
    if op == "unknown":
        return np.ones(rows, bool), np.ones(rows, bool)
    if op == "not":
        return _possible(node[1], batch, rows)[::-1]
    if op in ("and", "or"):
        every, some = np.ones(rows, bool), np.zeros(rows, bool)
        for each in node[1:]:
            true, false = _possible(each, batch, rows)
            every &= true if op == "and" else false
            some |= false if op == "and" else true
        return (every, some) if op == "and" else (some, every)
    cells, value = batch[node[1].path], node[2]
    present = np.ones(rows, bool) if cells.null_rows is None else ~cells.null_rows
    if value is None:
        return (~present, present) if op == "==" else (present, ~present)
    result = _compare(cells, op, value)
    return result & present, ~result & present


def _compare(cells: Cells, op: str, value: Any) -> np.ndarray:
    values = cells.values
    if isinstance(values, Strings):
        pa, compute, array = pyarrow(), pyarrow("compute"), strings_array(values)
        if op == "in":
            found = compute.is_in(array, pa.array(value, array.type))
        else:
            found = getattr(compute, _COMPARE[op][1])(array, pa.scalar(value, array.type))
        return found.to_numpy(zero_copy_only=False)
    if values.dtype.kind in "fc":
        return np.isin(values, value) if op == "in" else _COMPARE[op][0](values, value)

    # NumPy would compare large integers as floats, so the value is made to fit the column.
    values = values.view(np.uint8) if values.dtype == bool else values
    low, high = np.iinfo(values.dtype).min, np.iinfo(values.dtype).max
    if op in ("in", "==", "!="):
        items = value if op == "in" else [value]
        exact = [int(item) for item in items if low <= item <= high and item == int(item)]
        return np.isin(values, np.array(exact, values.dtype), invert=op == "!=")
    if not low <= value <= high:
        return np.full(len(values), _COMPARE[op][0](low, value))
    whole = math.ceil(value) if op in ("<", ">=") else math.floor(value)
    return _COMPARE[op][0](values, values.dtype.type(whole))


def _may_match(node: Any, bounds: Bounds) -> bool:
    op = node[0]
    if op in ("and", "or"):
        return (all if op == "and" else any)(_may_match(each, bounds) for each in node[1:])
    # Bounds leave out NaN and nulls, so they can rule out nothing that those would satisfy.
    if op in ("not", "!=", "unknown") or node[2] is None or not (known := bounds(node[1])):
        return True
    (low, high), value = known, node[2]
    if op in ("in", "=="):
        return any(low <= item <= high for item in (value if op == "in" else [value]))
    return _COMPARE[op][0](low if op in ("<", "<=") else high, value)
