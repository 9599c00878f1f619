"""Makes other libraries' errors name the file."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from tensorflow_io.python.storage.store import FileChangedError

_KINDS = (
    FileChangedError,
    FileNotFoundError,
    PermissionError,
    TimeoutError,
    ConnectionError,
    EOFError,
    NotImplementedError,
    MemoryError,
)


@contextlib.contextmanager
def blaming(name: str) -> Iterator[None]:
    """Raises any failure as a built-in error whose message holds `name`.

    Parsers report damage with classes of their own; those become ValueError.
    """
    try:
        yield
    except ImportError:
        raise
    except Exception as error:
        if name in str(error) and isinstance(error, (OSError, ValueError, *_KINDS)):
            raise
        kind = next((kind for kind in _KINDS if isinstance(error, kind)), ValueError)
        raise kind(f"{name}: {str(error) or type(error).__name__}") from error
