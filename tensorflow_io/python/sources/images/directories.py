"""The few tags of a TIFF page that are checked before it is decoded.

tifffile takes a broken list of pages for a short one, and longer to open a file than libtiff takes
to decode a small one.
"""

from __future__ import annotations

import dataclasses
import operator
import os
import struct
from collections.abc import Iterator
from typing import Any

from tensorflow_io.python.sources.images.headers import CUT_SHORT

_WIDTH, _HEIGHT, _BITS, _SAMPLES, _SAMPLE_FORMAT = 256, 257, 258, 277, 339
_COMPRESSION, _PHOTOMETRIC, _ORIENTATION, _PLANAR = 259, 262, 274, 284
_STRIP_STARTS, _STRIP_SIZES = 273, 279
_TILE_WIDTH, _TILE_HEIGHT, _TILE_STARTS, _TILE_SIZES = 322, 323, 324, 325
_INTEGERS = {1: "B", 3: "H", 4: "I", 8: "H", 9: "I", 16: "Q", 17: "Q"}
_JPEG = 7
# Photometric interpretations, with their channels.
_GREY, _RGB, _YCBCR = (1, 1), (2, 3), (6, 3)
_KINDS = {1: "u", 2: "i", 3: "f", 4: "u", 6: "c"}


@dataclasses.dataclass(frozen=True)
class Page:
    height: int
    width: int
    channels: int
    #: NumPy's kind and size in bytes.
    dtype: str
    tile_pixels: int
    #: Where its last strip or tile ends.
    end: int
    #: Whether it is 8-bit grey or RGB, upright and with each pixel's samples together.
    is_plain: bool
    is_jpeg: bool
    bits: int
    photometric: int
    orientation: int


def pages(file: Any) -> Iterator[Page]:
    reader = _Reader(file)
    return map(reader.page, reader.directories())


def page(file: Any, index: int) -> Page:
    reader, count = _Reader(file), 0
    for count, entries in enumerate(reader.directories(), 1):
        if count == index + 1:
            return reader.page(entries)
    raise ValueError(f"it has {count} pages, and none with the index {index}.")


class _Reader:
    def __init__(self, file: Any) -> None:
        self._file, self._size = file, file.seek(0, os.SEEK_END)
        head = self._bytes(0, 4)
        if head not in (b"II*\0", b"II+\0", b"MM\0*", b"MM\0+"):
            raise ValueError("it is not a TIFF file.")
        self._order, self._big = "<" if head[:1] == b"I" else ">", b"+" in head
        self._offset = "Q" if self._big else "I"

    def directories(self) -> Iterator[bytes]:
        count_bytes, entry_bytes = (8, 20) if self._big else (2, 12)
        seen: set[int] = set()
        (at,) = self._numbers(8 if self._big else 4, self._offset)
        while at or not seen:
            if not at or at in seen:
                raise ValueError(CUT_SHORT)
            seen.add(at)
            (count,) = self._numbers(at, "Q" if self._big else "H")
            yield self._bytes(at + count_bytes, count * entry_bytes)
            (at,) = self._numbers(at + count_bytes + count * entry_bytes, self._offset)

    def page(self, entries: bytes) -> Page:
        layout = self._order + ("HHQ8s" if self._big else "HHI4s")
        # Of a tag that is there twice, the decoders take the first.
        tags = {entry[0]: entry[1:] for entry in reversed([*struct.iter_unpack(layout, entries)])}

        def values(tag: int, default: int = 0) -> tuple[int, ...]:
            kind, count, inline = tags.get(tag, (1, 0, b""))
            if kind not in _INTEGERS:
                raise ValueError(CUT_SHORT)
            if count * struct.calcsize(code := _INTEGERS[kind]) <= len(inline):
                return struct.unpack_from(f"{self._order}{count}{code}", inline) or (default,)
            return self._numbers(struct.unpack(self._order + self._offset, inline)[0], code, count)

        bits, kind = values(_BITS, 1)[0], _KINDS.get(values(_SAMPLE_FORMAT, 1)[0], "V")
        tiled = _TILE_STARTS in tags
        starts, sizes = map(
            values, (_TILE_STARTS, _TILE_SIZES) if tiled else (_STRIP_STARTS, _STRIP_SIZES)
        )
        height, width, channels = values(_HEIGHT)[0], values(_WIDTH)[0], values(_SAMPLES, 1)[0]
        if max(height, width, channels) >> 32 or not 0 < bits <= 128:
            raise ValueError(CUT_SHORT)
        is_jpeg, color = values(_COMPRESSION)[0] == _JPEG, (values(_PHOTOMETRIC)[0], channels)
        is_plain = color in (_GREY, _RGB) or (is_jpeg and color == _YCBCR)
        is_plain &= (bits, values(_ORIENTATION, 1)[0], values(_PLANAR, 1)[0]) == (8, 1, 1)
        return Page(
            height,
            width,
            channels,
            f"{kind}{1 << ((bits - 1) // 8).bit_length()}",
            values(_TILE_WIDTH)[0] * values(_TILE_HEIGHT)[0],
            max(map(operator.add, starts, sizes)),
            is_plain,
            is_jpeg,
            bits,
            color[0],
            values(_ORIENTATION, 1)[0],
        )

    def _numbers(self, at: int, code: str, count: int = 1) -> tuple[int, ...]:
        data = self._bytes(at, count * struct.calcsize(code))
        return struct.unpack(f"{self._order}{count}{code}", data)

    def _bytes(self, at: int, size: int) -> bytes:
        if at + size > self._size:
            raise ValueError(CUT_SHORT)
        self._file.seek(at)
        return self._file.read(size)
