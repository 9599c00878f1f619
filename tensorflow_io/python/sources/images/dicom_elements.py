"""Elements of a known kind. A file states each element's type itself, so it can be any."""

from __future__ import annotations

import contextlib
import math
from collections.abc import MutableSequence, Sequence
from typing import Any

from tensorflow_io.python.extras import require

#: A keyword, or a tag.
Key = str | int


def whole(dataset: Any, key: Key, default: int | None = None) -> int:
    """With no default, the element is required."""
    value = number(dataset, key)
    if value is None and default is not None:
        return default
    if value is None or value % 1:
        raise _wrong(dataset, key, "a whole number")
    return int(value)


def number(dataset: Any, key: Key) -> float | None:
    return None if _value(dataset, key) is None else numbers(dataset, key, 1)[0]


def numbers(dataset: Any, key: Key, count: int) -> list[float]:
    value = _value(dataset, key)
    values = value if isinstance(value, MutableSequence) else [value]
    with contextlib.suppress(TypeError, ValueError):
        found = list(map(float, values))
        if len(found) == count and all(map(math.isfinite, found)):
            return found
    raise _wrong(dataset, key, "a number" if count == 1 else f"{count} numbers")


def text(dataset: Any, key: Key) -> str:
    if not isinstance(value := _value(dataset, key) or "", str):
        raise _wrong(dataset, key, "one piece of text")
    return value


def binary(dataset: Any, key: Key) -> bytes:
    if not isinstance(value := _value(dataset, key), bytes):
        raise _wrong(dataset, key, "bytes")
    return value


def items(dataset: Any, key: Key) -> Sequence[Any]:
    if value := _value(dataset, key):
        if not isinstance(value, require("pydicom", "dicom").Sequence):
            raise _wrong(dataset, key, "a sequence")
        return value
    return ()


def _value(dataset: Any, key: Key) -> Any:
    """None for an element that is absent or empty."""
    value = dataset.get(key)
    value = value.value if isinstance(key, int) and value is not None else value
    return None if isinstance(value, str) and not value else value


def _wrong(dataset: Any, key: Key, wanted: str) -> ValueError:
    name = (
        key if isinstance(key, str) else require("pydicom.datadict", "dicom").keyword_for_tag(key)
    )
    value = _value(dataset, key)
    found = "missing" if value is None else f"{value!r:.60}"
    return ValueError(f"its {name} should be {wanted}, but is {found}. Write the file again.")
