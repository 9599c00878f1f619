"""Applies a condition to rows, and to the least and greatest values of rows not yet read."""

from __future__ import annotations

import dataclasses
import datetime
import fractions
import math
import operator
import os
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from tensorflow_io.python.sources.base import Strings
from tensorflow_io.python.sources.columns import conditions, times
from tensorflow_io.python.sources.columns.cells import Batch, Cells, objects_of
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

# A date with its year last, or with a month's name. Its day and month could be in either order.
_OTHER_DATE = (
    r"^\s*(\d\d?[-/. ](\d\d?|[A-Za-z]{3,9})[-/. ]\d{2,4}|[A-Za-z]{3,9},? .*\d\d?,? .*\d{4}"
    r"|\d{4}\.\d\d?\.\d\d?|\d{4}-\d\d-\d\d[T ]\d\d?:\d\d.* [A-Za-z/_]+)(\s|$)"
)


@dataclasses.dataclass(frozen=True)
class _TimeAmongText:
    """A time that a column of text is compared with. Its cells need not be spelled the same way."""

    nanoseconds: int
    #: As the filter spells it; None if it was given as a datetime.
    text: bytes | None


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
        value = {"ns": _nanoseconds(value)}
    if leaf.unit in NANOSECONDS and isinstance(value, Mapping):
        return fractions.Fraction(value["ns"], NANOSECONDS[leaf.unit])
    if leaf.is_text and isinstance(value, str):
        time = times.nanoseconds_of(value)
        return os.fsencode(value) if time is None else _TimeAmongText(time, os.fsencode(value))
    if leaf.is_text and isinstance(value, Mapping):
        return _TimeAmongText(value["ns"], None)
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


def _nanoseconds(text: str) -> int:
    if (time := times.nanoseconds_of(text)) is not None:
        return time
    try:
        return conditions.nanoseconds(datetime.datetime.fromisoformat(text.replace("Z", "+00:00")))
    except ValueError:
        raise ValueError(f"the filter's {text!r} is no time such as '2024-01-31'.") from None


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
    if any(isinstance(item, _TimeAmongText) for item in (value if op == "in" else [value])):
        result, present = _compare_times(cells, op, value, present)
    else:
        result = _compare(cells, op, value)
    return result & present, ~result & present


def _compare_times(
    cells: Cells, op: str, value: Any, present: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Compares the texts that are times as times, and others as text. Gives the present too."""
    moments, items = times.parse(cells.values), value if op == "in" else [value]
    wanted = [item for item in items if isinstance(item, _TimeAmongText)]
    if op == "in":
        result = np.logical_or.reduce([moments.signs(item.nanoseconds) == 0 for item in wanted])
    else:
        result = _COMPARE[op][0](moments.signs(value.nanoseconds), 0)
    if moments.valid.all():
        return result, present
    ordered = op not in ("in", "==", "!=")
    present = present & ~moments.absent if ordered else present
    _check_other_texts(cells, present & ~moments.valid & ~moments.absent, wanted, ordered)
    texts = [item.text if isinstance(item, _TimeAmongText) else item for item in items]
    texts = [b"0" if text is None else text for text in texts]
    as_text = _compare(cells, op, texts if op == "in" else texts[0])
    return np.where(moments.valid, result, as_text), present


def _check_other_texts(
    cells: Cells, others: np.ndarray, wanted: Sequence[_TimeAmongText], ordered: bool
) -> None:
    def message(rows: np.ndarray) -> str:
        name, text = cells.leaf.name, objects_of(cells.where(rows).values)[0]
        return (
            f"the filter compares column {name!r} with a time, but it holds "
            f"{text.decode(errors='replace')!r:.80}. Give the pattern of its times, as in "
            f"dtypes={{{name!r}: '%d/%m/%Y %H:%M'}}."
        )

    spelled = all(item.text for item in wanted)
    if (wrong := others & times.matching(cells.values, _OTHER_DATE if spelled else "")).any():
        raise ValueError(message(wrong))
    # Text that starts with its year and month, as a file's name may, sorts in the order of time.
    if ordered and (odd := others & ~times.matching(cells.values, r"^\d{4}[-/]\d\d")).any():
        warnings.warn(f"Comparing as text: {message(odd)}", stacklevel=1)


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
    (low, high), items = known, node[2] if op == "in" else [node[2]]
    if not all(_sorts_as_text(x, low, high) for x in items if isinstance(x, _TimeAmongText)):
        return True
    items = [item.text if isinstance(item, _TimeAmongText) else item for item in items]
    if op in ("in", "=="):
        return any(low <= item <= high for item in items)
    return _COMPARE[op][0](low if op in ("<", "<=") else high, items[0])


def _sorts_as_text(time: _TimeAmongText, low: bytes, high: bytes) -> bool:
    """Whether the least and greatest text say as much about times, by being spelled alike."""
    if time.text is None:
        return False
    shapes = {re.sub(rb"\d", b"0", text) for text in (time.text, low, high)}
    return len(shapes) == 1 and bool(re.fullmatch(rb"0000-00-00([T ][0:.]+Z?)?", shapes.pop()))
