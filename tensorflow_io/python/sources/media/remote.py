"""Byte ranges of any URL, for core/audio/bytes.cc."""

from __future__ import annotations

import os

import numpy as np

from tensorflow_io.python import storage
from tensorflow_io.python.sources import locations, registry


def url_of(location: bytes) -> str:
    """The URL that a graph names."""
    return locations.reveal(os.fsdecode(location))


@registry.function("location.stat")
def _stat(location: bytes) -> tuple[bytes, int, str]:
    """What messages call a file, its size and its version."""
    url = url_of(location)
    found = storage.stat(url)
    if found.is_dir:
        raise ValueError(f"{storage.redact(url)} is a folder. Name a file.")
    return os.fsencode(storage.redact(url)), found.size, found.version


@registry.function("location.read_range")
def _read_range(location: bytes, version: bytes, start: int, length: int) -> tuple[np.ndarray]:
    data = storage.read_range(url_of(location), start, length, version.decode() or None)
    return (np.frombuffer(data, np.uint8),)
