"""Translates between Python's exceptions and TensorFlow's status codes."""

from __future__ import annotations

import contextlib
import io
import re
from collections.abc import Iterator

import tensorflow as tf

# The first match wins. Nothing maps to OUT_OF_RANGE, which tf.data takes for the end of the data.
_CODES: list[tuple[type[BaseException] | tuple[type[BaseException], ...], int]] = [
    (FileNotFoundError, tf.errors.NOT_FOUND),
    (PermissionError, tf.errors.PERMISSION_DENIED),
    (FileExistsError, tf.errors.ALREADY_EXISTS),
    (TimeoutError, tf.errors.DEADLINE_EXCEEDED),
    (ConnectionError, tf.errors.UNAVAILABLE),
    ((io.UnsupportedOperation, NotImplementedError), tf.errors.UNIMPLEMENTED),
    (EOFError, tf.errors.DATA_LOSS),
    (MemoryError, tf.errors.RESOURCE_EXHAUSTED),
    ((ValueError, TypeError, LookupError), tf.errors.INVALID_ARGUMENT),
    ((OSError, ImportError), tf.errors.FAILED_PRECONDITION),
]


# Programs written for TensorFlow catch its classes, and everyone else catches the built-in ones.
class NotFoundError(tf.errors.NotFoundError, FileNotFoundError):
    pass


class PermissionDeniedError(tf.errors.PermissionDeniedError, PermissionError):
    pass


class DeadlineExceededError(tf.errors.DeadlineExceededError, TimeoutError):
    pass


class UnavailableError(tf.errors.UnavailableError, ConnectionError):
    pass


class DataLossError(tf.errors.DataLossError, ValueError):
    pass


class InvalidArgumentError(tf.errors.InvalidArgumentError, ValueError):
    pass


_BOTH = {
    tf.errors.NOT_FOUND: NotFoundError,
    tf.errors.PERMISSION_DENIED: PermissionDeniedError,
    tf.errors.DEADLINE_EXCEEDED: DeadlineExceededError,
    tf.errors.UNAVAILABLE: UnavailableError,
    tf.errors.DATA_LOSS: DataLossError,
    tf.errors.INVALID_ARGUMENT: InvalidArgumentError,
}


def status_of(error: BaseException) -> tuple[int, str]:
    for kinds, code in _CODES:
        if isinstance(error, kinds):
            return code, str(error)
    return tf.errors.UNKNOWN, f"{type(error).__name__}: {error}"


@contextlib.contextmanager
def opening() -> Iterator[None]:
    """Raises a failure to open data as both a `tf.errors` class and a built-in one."""
    try:
        yield
    except tf.errors.OpError as error:
        if error.error_code not in _BOTH:
            raise
        # Drops the names of the node and op that TensorFlow puts around our message.
        message = re.sub(r"^\{\{.*?\}\} | \[Op:\w+\].*$", "", error.message, flags=re.DOTALL)
        raise _BOTH[error.error_code](None, None, message) from None
    except (OSError, ValueError, EOFError) as error:
        code, message = status_of(error)
        if code not in _BOTH:
            raise
        raise _BOTH[code](None, None, message) from error
