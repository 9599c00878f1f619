"""Finds damage in Matroska and WebM, which FFmpeg passes over in silence to the next cluster.

A file is a tree of elements: id | size | body. The leading zeros of an id or a size count its
further bytes, and a size of all ones is unknown.
"""

from __future__ import annotations

MAGIC = b"\x1a\x45\xdf\xa3"

_SEGMENT, _CLUSTER = b"\x18\x53\x80\x67", b"\x1f\x43\xb6\x75"
_MAX_HEADER = 12


class Walker:
    """Steps from element to element through the bytes that FFmpeg reads, so costs no reads."""

    def __init__(self, file_size: int) -> None:
        self._file_size = file_size
        self._next, self._end = 0, file_size
        self._tail, self._tail_end = b"", 0

    def feed(self, offset: int, data: bytes) -> str | None:
        """Says what is wrong, if these bytes show something for the first time."""
        if offset == self._tail_end:
            offset, data = offset - len(self._tail), self._tail + data
        self._tail, self._tail_end = data[-_MAX_HEADER:], offset + len(data)
        while offset <= self._next < min(self._end, self._tail_end - _MAX_HEADER):
            at = self._next - offset
            if fault := self._step(data[at : at + _MAX_HEADER]):
                self._end = 0
                return fault
        return None

    def _step(self, header: bytes) -> str | None:
        id_width = 9 - header[0].bit_length()
        width = 9 - header[id_width].bit_length()
        if id_width > 4 or width > 8:
            return f"byte {self._next} starts no element"
        unknown = (1 << 7 * width) - 1
        size = int.from_bytes(header[id_width : id_width + width], "big") & unknown
        body = self._next + id_width + width
        if size != unknown and body + size > self._file_size:
            return f"it claims {body + size} bytes, but has {self._file_size}"
        if header.startswith(_SEGMENT) and size != unknown:
            self._end = body + size
        inside = size == unknown or header.startswith((_SEGMENT, _CLUSTER))
        self._next = body if inside else body + size
        return None
