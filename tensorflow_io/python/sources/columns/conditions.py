"""Turns a user's filter into JSON data. The text form is parsed, never run.

A condition is ["and", ...], ["or", ...], ["not", condition] or [operator, column, value]. A value
is JSON's, or {"ns": nanoseconds since 1970}. SavedModels hold this form, so it may only grow.
"""

from __future__ import annotations

import ast
import datetime
import itertools
import os
from typing import Any

import numpy as np

Condition = list[Any]

JOINS = ("and", "or", "not")
_MIRRORED = {"==": "==", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_OPERATORS = {
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.In: "in",
    ast.NotIn: "not in",
    ast.Is: "==",
    ast.IsNot: "!=",
}
_FORMS = """Write it as "age >= 18 and city in ('Lima', 'Oslo')" or [("age", ">=", 18)]."""


def parse(given: Any) -> Condition | None:
    """Takes text, a (column, operator, value), a list of those, or a list of such lists."""
    if given is None or (isinstance(given, list | tuple) and not given):
        return None
    if isinstance(given, str):
        try:
            return _of_node(ast.parse(given.strip(), mode="eval").body)
        except (SyntaxError, RecursionError, ValueError, TypeError) as error:
            raise ValueError(f"The filter {given!r:.200} is not understood. {_FORMS}") from error
    if not isinstance(given, list | tuple):
        raise TypeError(f"A filter cannot be a {type(given).__name__}. {_FORMS}")
    if _is_comparison(given):
        return _comparison(*given)
    return [
        "and" if all(map(_is_comparison, given)) else "or",
        *(parse(x) or ["and"] for x in given),
    ]


def columns_of(condition: Condition | None) -> list[str]:
    if condition is None:
        return []
    if condition[0] in JOINS:
        return list(dict.fromkeys(name for each in condition[1:] for name in columns_of(each)))
    return [condition[1]]


def nanoseconds(moment: datetime.date | np.datetime64) -> int:
    """A time with no zone is taken as UTC."""
    if isinstance(moment, np.datetime64):
        micro = moment.astype("datetime64[us]")
        return int(micro.astype(np.int64)) * 1000 + int((moment - micro) / np.timedelta64(1, "ns"))
    if not isinstance(moment, datetime.datetime):
        moment = datetime.datetime.combine(moment, datetime.time())
    moment = moment if moment.tzinfo else moment.replace(tzinfo=datetime.timezone.utc)
    since = moment - datetime.datetime(1970, 1, 1, tzinfo=datetime.timezone.utc)
    return since // datetime.timedelta(microseconds=1) * 1000 + getattr(moment, "nanosecond", 0)


def _is_comparison(item: Any) -> bool:
    return isinstance(item, list | tuple) and len(item) == 3 and isinstance(item[0], str | bytes)


def _comparison(column: str | bytes, operator: Any, value: Any) -> Condition:
    operator = "==" if operator == "=" else operator
    if operator not in _OPERATORS.values():
        raise ValueError(f"A filter has no operator {operator!r}. {_FORMS}")
    if operator in ("in", "not in"):
        if not isinstance(value, list | tuple | set | frozenset | range | np.ndarray):
            raise ValueError(f"In a filter, {operator!r} takes a list of values, not {value!r}.")
        items = sorted(value, key=repr) if isinstance(value, set | frozenset) else value
        member = ["in", os.fsdecode(column), [_literal(item) for item in items]]
        if None in member[2]:
            member[2] = [item for item in member[2] if item is not None]
            member = ["or", member, ["==", member[1], None]]
        return member if operator == "in" else ["not", member]
    if value is None and operator not in ("==", "!="):
        raise ValueError(f"In a filter, None goes with == or !=, not {operator}.")
    return [operator, os.fsdecode(column), _literal(value)]


def _literal(value: Any) -> Any:
    if isinstance(value, datetime.date | np.datetime64):
        return {"ns": nanoseconds(value)}
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, bytes):
        return os.fsdecode(value)
    if value is None or isinstance(value, str | int | float):
        return value
    raise TypeError(f"A filter compares with numbers, text and times, not {type(value).__name__}.")


def _of_node(node: ast.expr) -> Condition:
    if isinstance(node, ast.BoolOp):
        return ["and" if isinstance(node.op, ast.And) else "or", *map(_of_node, node.values)]
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        return ["not", _of_node(node.operand)]
    if not isinstance(node, ast.Compare):
        return _comparison(_column(node) or _fail(), "==", True)
    parts = []
    for (left, right), op in zip(
        itertools.pairwise([node.left, *node.comparators]), node.ops, strict=True
    ):
        operator = _OPERATORS[type(op)]
        if not _column(left):
            left, right, operator = right, left, _MIRRORED.get(operator) or _fail()
        parts.append(_comparison(_column(left) or _fail(), operator, ast.literal_eval(right)))
    return parts[0] if len(parts) == 1 else ["and", *parts]


def _column(node: ast.expr) -> str | None:
    if isinstance(node, ast.Attribute) and (outer := _column(node.value)):
        return f"{outer}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else None


def _fail() -> str:
    raise ValueError("each comparison needs a column on one side and a value on the other")
