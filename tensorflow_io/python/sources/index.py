"""Small facts that take a whole read to learn, kept in $TFIO_CACHE_DIR/index-v1.

An entry's name digests the version of the data, so one is never stale. Losing one costs only time.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import pathlib
from collections.abc import Callable
from typing import Any

from tensorflow_io.python import storage
from tensorflow_io.python.storage import cache
from tensorflow_io.version import VERSION


def load(key: Any) -> Any:
    """None if it is absent or damaged, or if `key` is None."""
    if key is None:
        return None
    try:
        digest, _, text = _path(key).read_bytes().partition(b"\n")
    except OSError:
        return None
    return json.loads(text) if digest == _digest(text) else None


def save(key: Any, value: Any) -> None:
    if key is None:
        return
    text = json.dumps(value, separators=(",", ":")).encode()
    # A read-only cache must not stop the read.
    with contextlib.suppress(OSError):
        cache.index_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        with storage.open(_path(key), "wb") as file:
            file.write(_digest(text) + b"\n" + text)


def cached(key: Any, compute: Callable[[], Any]) -> Any:
    if (value := load(key)) is None:
        save(key, value := compute())
    return value


def _path(key: Any) -> pathlib.Path:
    # Another release may parse, and so count, differently.
    return (
        cache.index_folder() / _digest(json.dumps([VERSION, key], sort_keys=True).encode()).decode()
    )


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).hexdigest().encode()
