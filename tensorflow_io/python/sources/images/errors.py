"""Turns whatever a codec raises into one kind of error."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from tensorflow_io.python.sources.images.headers import CUT_SHORT


@contextlib.contextmanager
def decoding(what: str) -> Iterator[None]:
    """Only for work on bytes in memory, where even an OSError can mean nothing but bad data."""
    try:
        yield
    except (ImportError, MemoryError, Warning):
        raise
    except Exception as error:
        known = type(error) is ValueError and str(error).endswith(".")
        reason = error if known else f"{CUT_SHORT} ({type(error).__name__}: {error!s:.300})"
        raise ValueError(f"Cannot decode the {what}: {reason}") from error
