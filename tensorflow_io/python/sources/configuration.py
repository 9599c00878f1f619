"""Lets a graph configure a store."""

from __future__ import annotations

import os

from tensorflow_io.python.sources import registry
from tensorflow_io.python.storage import settings

NAME = "storage.configure"


@registry.function(NAME)
def _configure(scheme: bytes, key: bytes, value: bytes, present: int) -> tuple[int]:
    settings.configure(scheme.decode(), key.decode(), os.fsdecode(value) if present else None)
    return (0,)
