"""File names as arguments of ops."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from tensorflow_io.python import storage
from tensorflow_io.python.ops.runtime import errors
from tensorflow_io.python.sources import locations, specs


def is_symbolic(value: Any) -> bool:
    return tf.is_symbolic_tensor(value)


def untensored(value: Any) -> Any:
    """The NumPy value of an eager tensor. Anything else is returned as it is."""
    return value.numpy() if tf.is_tensor(value) else value


def location(value: Any) -> Any:
    """A file name argument as str, a list of str, or the tensor that it is while tracing."""
    if is_symbolic(value):
        return value
    value = specs.as_json_data(untensored(value))
    if isinstance(value, list | tuple):
        names = [location(item) for item in value]
        return tf.stack(map_concealed(names)) if any(map(is_symbolic, names)) else names
    if not isinstance(value, str | os.PathLike):
        raise TypeError(f"Expected a file name or URL, but got {type(value).__name__}.")
    with errors.opening():
        return locations.normalize(value)


def map_concealed(names: Sequence[Any]) -> list[Any]:
    """Names as they may enter a graph: tensors as they are, the rest as bytes with no secret."""
    return [name if is_symbolic(name) else os.fsencode(locations.conceal(name)) for name in names]


def one_location(filename: Any) -> Any:
    found = location(filename)
    if isinstance(found, list):
        raise TypeError("Expected one file name or URL, but got a list.")
    return found


def shown_name(found: Any, otherwise: str) -> str:
    return otherwise if is_symbolic(found) else storage.redact(found)
