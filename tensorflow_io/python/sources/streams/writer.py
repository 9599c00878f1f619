"""What the writers of every stream share."""

from __future__ import annotations

import abc
from typing import Any, TypeVar

AnyWriter = TypeVar("AnyWriter", bound="Writer")


def bytes_of(value: Any) -> bytes:
    """Takes bytes, text, or an eager scalar string tensor."""
    value = value.numpy() if hasattr(value, "numpy") else value
    if not isinstance(value, str | bytes | bytearray | memoryview):
        raise TypeError(f"A message or key is bytes or str, not {type(value).__name__}.")
    return value.encode() if isinstance(value, str) else bytes(value)


class Writer(abc.ABC):
    @abc.abstractmethod
    def flush(self) -> None:
        """Returns once every message is stored, or raises."""

    def __enter__(self: AnyWriter) -> AnyWriter:
        return self

    def __exit__(self, kind: Any, *_: Any) -> None:
        if kind is None:
            self.flush()
