"""Checks of the arguments that are handed to a Feed."""

from __future__ import annotations

import numbers
from typing import Any

import tensorflow as tf


def _plain(value: Any) -> Any:
    return value.numpy() if tf.is_tensor(value) and hasattr(value, "numpy") else value


def text_argument(name: str, value: Any, empty: str | None = None) -> str:
    """`empty` is what an empty text stands for, if that is allowed."""
    value = _plain(value)
    text = (value.decode() if isinstance(value, bytes) else value) or empty
    if not isinstance(text, str):
        raise ValueError(f"{name} must be a string that is known now, and not empty.")
    return text


def whole_argument(name: str, value: Any, least: int, most: int = 1 << 31) -> int:
    value = _plain(value)
    if not isinstance(value, numbers.Real) or not least <= float(value) <= most:
        raise ValueError(f"{name} must be a number from {least} to {most}, not {value!r}.")
    return int(float(value))
