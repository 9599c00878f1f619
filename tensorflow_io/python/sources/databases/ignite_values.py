"""Values on their way to and from pyignite, which would change some of them."""

from __future__ import annotations

import datetime
import functools
import struct
from collections.abc import Mapping
from typing import Any

from tensorflow_io.python.extras import require

_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.timezone.utc)
_MICROSECOND = datetime.timedelta(microseconds=1)
_TEXT, _TIMESTAMP = 9, 33
_TEXT_HEADER = struct.Struct("<Bi")


@functools.cache
def keep_texts_whole() -> None:
    """pyignite ends a text at its first zero byte, and has no way to choose another decoder."""

    def decode(received: Any, **_: Any) -> str:
        return bytes(received)[_TEXT_HEADER.size :].decode()

    require("pyignite.datatypes", "ignite").String.to_python_not_null = staticmethod(decode)


def parameter(value: Any) -> Any:
    """pyignite would cut a text at a zero byte, and send some times a millisecond early."""
    if isinstance(value, str):
        data = value.encode()
        return _TEXT_HEADER.pack(_TEXT, len(data)) + data, _encoded()
    if isinstance(value, datetime.datetime):
        since = value.astimezone(datetime.timezone.utc) - _EPOCH
        milliseconds, rest = divmod(since // _MICROSECOND, 1000)
        return struct.pack("<Bqi", _TIMESTAMP, milliseconds, rest * 1000), _encoded()
    return value


@functools.cache
def _encoded() -> type:
    """A type hint that makes pyignite send bytes as they are."""
    base = require("pyignite.datatypes.base", "ignite").IgniteDataType
    send = staticmethod(lambda stream, data, **_: stream.write(data))
    return type("Encoded", (base,), {"from_python": send})


def as_builtin(value: Any) -> Any:
    """pyignite's values as the documents of other servers have them."""
    kind = type(value)
    if kind in (int, float, str, bool, bytes) or value is None:
        return value
    if hasattr(kind, "_schema"):
        return {name: as_builtin(getattr(value, name)) for name in value.schema}
    if kind is tuple:
        # A timestamp with its nanoseconds; or a kind with a collection, or with an enum's ordinal.
        if isinstance(value[0], datetime.datetime):
            return as_builtin(value[0]) + datetime.timedelta(microseconds=value[1] // 1000)
        return as_builtin(value[1])
    if isinstance(value, datetime.datetime):
        return value.astimezone(datetime.timezone.utc)  # It arrives in this machine's zone.
    if kind is datetime.timedelta:
        return value // _MICROSECOND
    if isinstance(value, Mapping):
        return {str(key): as_builtin(item) for key, item in value.items()}
    return [as_builtin(item) for item in value] if kind is list else value
