"""Reading the lines of a text file, and adding to one."""

from __future__ import annotations

import codecs
import io
import os
import threading
from typing import Any

import numpy as np

from tensorflow_io.python import storage
from tensorflow_io.python.sources import locations, registry
from tensorflow_io.python.sources.base import BLOCK_BYTES, Strings
from tensorflow_io.python.sources.errors import blaming
from tensorflow_io.python.sources.files.inputs import InputFile
from tensorflow_io.python.sources.files.text import Text, warn
from tensorflow_io.python.sources.media.containers import check_size

_TAIL_BYTES = 1 << 16
# Appending to an object rewrites it, so two at once would lose one's lines.
_writing = threading.Lock()


@registry.function("text.read")
def _read(location: bytes, memory: bytes, offset: int, length: int) -> list[Strings]:
    if offset < 0:
        raise ValueError(f"offset cannot be negative, but is {offset}.")
    # A line begins at `offset` only if the byte before it ends one.
    start = max(offset - 1, 0)
    if memory or not location:
        return [_lines(io.BytesIO(memory[start:]), offset, length, b"\n")]
    url = locations.reveal(os.fsdecode(location))
    found = storage.stat(url)
    file = InputFile(url, found.size, found.version)
    with blaming(file.name):
        text = Text(file, None)
        head = text.start()
        warn(file.name, text.doubts)
        end = b"\r" if "\r" in head.rstrip("\r") and "\n" not in head else b"\n"
        with text.stream(min(start, file.size) if text.seekable else start) as stream:
            return [_lines(stream, offset, length, end)]


def _lines(stream: Any, offset: int, length: int, end: bytes) -> Strings:
    wanted = float("inf") if length < 0 else length + bool(offset)
    data = bytearray()
    while len(data) < wanted and (more := stream.read(min(wanted - len(data), BLOCK_BYTES))):
        check_size(len(data) + len(more), "Reading it all at once")
        data += more
    while data and not data.endswith(end) and (more := stream.read(_TAIL_BYTES)):
        check_size(len(data) + len(more), "Reading it all at once")
        data += more[: more.find(end) + 1 or None]
    text = bytes(data.partition(end)[2] if offset else data.removeprefix(codecs.BOM_UTF8))
    lines = text.replace(b"\r\n", b"\n").split(end)
    return Strings.of(lines if lines[-1] else lines[:-1])


@registry.function("text.write")
def _write(location: bytes, texts: Any, append: bool) -> list[bool]:
    data = b"".join(np.ravel(np.asarray(texts, object)))
    write(locations.reveal(os.fsdecode(location)), data, append)
    return [True]


def write(url: str, data: bytes, append: bool) -> None:
    with _writing, storage.open(url, "ab" if append else "wb") as file:
        file.write(data)
