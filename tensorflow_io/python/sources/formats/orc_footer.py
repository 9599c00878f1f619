"""The least and greatest times of an ORC file, from the statistics that pyarrow does not give.

The file ends: footer, postscript, one byte for the postscript's length. Both are Protocol Buffers,
and the footer is compressed as the data is, in chunks that each have a header of three bytes.
"""

from __future__ import annotations

import collections
import zlib
from typing import Any

from tensorflow_io.python.sources import protobuf
from tensorflow_io.python.sources.columns.from_arrow import pyarrow
from tensorflow_io.python.sources.files.inputs import Ranges

_MAX_CHUNK_BYTES = 8 << 20
_CODECS = ("UNCOMPRESSED", "ZLIB", "SNAPPY", "ZSTD")
# Numbers of fields: of the footer, of a type, and of a column's statistics.
_TYPES, _STATISTICS, _SUBTYPES, _TIMESTAMPS = 4, 7, 2, 9


def time_bounds(file: Ranges, opened: Any) -> list[list[int]]:
    """For each top-level column, the extremes of the times in it, in milliseconds since 1970."""
    if opened.compression not in _CODECS:
        return [[] for _ in opened.schema]
    length = opened.file_footer_length
    data = bytes(file.at(file.length - 1 - opened.file_postscript_length - length, length))
    try:
        return _bounds(data if opened.compression == "UNCOMPRESSED" else _unpacked(data, opened))
    except ValueError as error:
        raise EOFError(f"its footer is damaged: {error}. Download or copy it again.") from None


def _bounds(message: bytes) -> list[list[int]]:
    footer = _fields(message)
    tops = []
    for subtypes in _fields(footer[_TYPES][0])[_SUBTYPES]:
        tops += [subtypes] if isinstance(subtypes, int) else _varints(subtypes)
    bounds = []
    # Columns are numbered depth first, so those inside one come before the next.
    for first, end in zip(tops, [*tops[1:], None], strict=True):
        found = [x for each in footer[_STATISTICS][first:end] for x in _fields(each)[_TIMESTAMPS]]
        zigzags = [x for each in map(_fields, found) for n in (1, 2, 3, 4) for x in each[n]]
        bounds.append([(x >> 1) ^ -(x & 1) for x in zigzags])
    return bounds


def _unpacked(data: bytes, opened: Any) -> bytes:
    pa, chunks, place = pyarrow(), [], 0
    while place < len(data):
        length, stored = divmod(int.from_bytes(data[place : place + 3], "little"), 2)
        chunk, place = data[place + 3 : place + 3 + length], place + 3 + length
        if stored:
            chunks.append(chunk)
        elif opened.compression == "ZLIB":
            chunks.append(zlib.decompressobj(-zlib.MAX_WBITS).decompress(chunk, _MAX_CHUNK_BYTES))
        elif opened.compression == "SNAPPY":
            size = min(protobuf.varint(chunk, 0)[0], _MAX_CHUNK_BYTES)
            chunks.append(pa.decompress(chunk, size, "snappy", asbytes=True))
        else:
            stream = pa.CompressedInputStream(pa.BufferReader(chunk), "zstd")
            chunks.append(stream.read(_MAX_CHUNK_BYTES))
    return b"".join(chunks)


def _fields(message: bytes) -> dict[int, list[Any]]:
    """A message's values by field number: an int for a varint, and bytes for the rest."""
    fields = collections.defaultdict[int, list[Any]](list)
    for (number, _), value in protobuf.fields_of(message):
        fields[number].append(value)
    return fields


def _varints(data: bytes) -> list[int]:
    numbers, place = [], 0
    while place < len(data):
        number, place = protobuf.varint(data, place)
        numbers.append(number)
    return numbers
