"""Numbers and switches that come from environment variables."""

from __future__ import annotations

import math
import os


def first(*names: str) -> str | None:
    """The value of the first of these variables that is set and not empty."""
    return next(filter(None, map(os.environ.get, names)), None)


def number(name: str, default: float) -> float:
    text = os.environ.get(name)
    if not text:
        return default
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not 0 <= value < math.inf:
        raise ValueError(f"{name} must be a number that is not negative, but it is {text!r}.")
    return value


def is_true(name: str) -> bool:
    return os.environ.get(name, "").lower() in ("1", "true", "yes", "on")
