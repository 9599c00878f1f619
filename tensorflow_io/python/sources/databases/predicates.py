"""Puts a table's filter in the form that is simplest to say in a server's own language."""

from __future__ import annotations

import datetime
import os
from collections.abc import Callable
from typing import Any

from tensorflow_io.python.sources.columns import conditions

_OPPOSITE = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">", "in": "not in"}
_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.timezone.utc)


def translate(
    condition: conditions.Condition,
    join: Callable[[str, list[Any]], Any],
    compare: Callable[[str, str, Any], Any],
    negated: bool = False,
) -> Any:
    """Calls `compare(operator, column, value)` for each comparison, and `join` for "and" and "or".

    "not" is moved into the operators, since in some servers it would let nulls through.
    """
    operator, *operands = condition
    if operator == "not":
        return translate(operands[0], join, compare, not negated)
    if operator in ("and", "or"):
        word = "and" if (operator == "and") != negated else "or"
        return join(word, [translate(each, join, compare, negated) for each in operands])
    return compare(_OPPOSITE[operator] if negated else operator, *operands)


def literal(value: Any, is_time: bool = False) -> Any:
    """A filter's value as Python's. For a column that `is_time`, text is a time too."""
    if isinstance(value, list):
        return [literal(item, is_time) for item in value]
    if is_time and isinstance(value, str):
        try:
            moment = datetime.datetime.fromisoformat(value.replace("Z", "+00:00"))
        except ValueError:
            raise ValueError(f"the filter's {value!r} is no time such as '2024-01-31'.") from None
        value = {"ns": conditions.nanoseconds(moment)}
    if isinstance(value, dict):
        return _EPOCH + datetime.timedelta(microseconds=value["ns"] // 1000)
    if isinstance(value, str) and any("\udc80" <= letter <= "\udcff" for letter in value):
        return os.fsencode(value)
    return value
