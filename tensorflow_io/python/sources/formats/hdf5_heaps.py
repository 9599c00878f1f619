"""Checks on HDF5's values of varying length, which lie in heaps and which the library trusts.

heap:    "GCOL", version, 3 spare bytes, size u64, objects
object:  index u16, 6 bytes, size u64, data padded to 8 bytes. Index 0 is the free space, and its
         size counts its header.
pointer: number of items u32, the heap's address u64, index u32. A dataset holds one for each value.
"""

from __future__ import annotations

import itertools
import math
import struct
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from tensorflow_io.python.extras import require
from tensorflow_io.python.sources.files.compression import CUT_SHORT

_OBJECT = struct.Struct("<H6xQ")
_POINTER_BYTES = 16


class CheckedHeaps:
    """A file whose heaps are walked before HDF5 sees them: it loops for ever on some damage."""

    def __init__(self, file: Any) -> None:
        self._file, self.seek, self.tell, self.read = file, file.seek, file.tell, file.read

    def readinto(self, buffer: Any) -> int:
        start, count = self._file.tell(), self._file.readinto(buffer)
        head = bytes(memoryview(buffer)[:16])
        size = int.from_bytes(head[8:], "little")
        if head.startswith(b"GCOL\x01") and size <= self._file.seek(0, 2) - start:
            self._file.seek(start)
            heap, place = self._file.read(size), 16
            while place + 16 <= size:
                index, length = _OBJECT.unpack_from(heap, place)
                step = 16 + length + -length % 8 if index else length
                if not 16 <= step <= size - place:
                    raise EOFError(CUT_SHORT)
                place += step
        self._file.seek(start + count)
        return count


def check_lengths(node: Any, file: Any, first: int, count: int) -> None:
    """HDF5 fills as much memory as a pointer claims, before it looks at the heap."""
    size, pointers = _layout(node.id.get_type())
    if not pointers or node.file.id.get_create_plist().get_sizes()[0] != 8:
        return
    stored = b"".join(_stored(node, file, size, first, count))
    values, room = len(stored) // size, file.seek(0, 2)
    for offset, item in pointers if values else ():
        claimed = int(np.ndarray(values, "<u4", stored, offset, (size,)).max()) * item
        if claimed > room:
            raise ValueError(
                f"a value of {node.name} claims {claimed} bytes, which is more than the file has, "
                "so it is damaged. Copy or write it again."
            )


def _layout(kind: Any) -> tuple[int, list[tuple[int, int]]]:
    """A type's size in the file; and for each pointer in it, its offset and the size of an item."""
    h5t, size = require("h5py", "hdf5").h5t, kind.get_size()
    if isinstance(kind, h5t.TypeStringID) and kind.is_variable_str():
        return _POINTER_BYTES, [(0, 1)]
    if isinstance(kind, h5t.TypeVlenID):
        # These bits say sequence or string. HDF5 accepts any other value, and crashes on reading.
        if kind.encode()[3] & 15:
            raise EOFError(CUT_SHORT)
        return _POINTER_BYTES, [(0, kind.get_super().get_size())]
    pointers: list[tuple[int, int]] = []
    if isinstance(kind, h5t.TypeArrayID):
        (step, inner), count = _layout(kind.get_super()), math.prod(kind.get_array_dims())
        pointers = [(at + n * step, item) for at, item in inner for n in range(count)]
        return step * count, pointers
    if isinstance(kind, h5t.TypeCompoundID):
        # The offsets given are those in memory, where a string's pointer is shorter.
        for number in sorted(range(kind.get_nmembers()), key=kind.get_member_offset):
            step, inner = _layout(member := kind.get_member_type(number))
            start = kind.get_member_offset(number) + size - kind.get_size()
            pointers += [(start + at, item) for at, item in inner]
            size += step - member.get_size()
    return size, pointers


def _stored(node: Any, file: Any, size: int, first: int, count: int) -> Iterator[bytes]:
    """Whole values as the file has them, these rows among them, where they can be had cheaply."""
    rows, *others = node.shape or (1,)
    last = min(rows, first + count)
    if not node.chunks:
        # An empty dataset has no offset, but is given a false one after a user block.
        if not node.id.get_storage_size():
            if node.size:
                _check_filled(node)
        elif (start := node.id.get_offset()) is not None:
            row, room = size * math.prod(others), file.seek(0, 2)
            if start + last * row > room:
                raise EOFError(CUT_SHORT)
            file.seek(start + first * row)
            yield file.read((last - first) * row)
        return
    settings, whole = node.id.get_create_plist(), size * math.prod(node.chunks)
    filters = [settings.get_filter(number)[0] for number in range(settings.get_nfilters())]
    deflate = require("h5py", "hdf5").h5z.FILTER_DEFLATE
    starts = [first - first % node.chunks[0], *[0] * len(others)]
    # h5py would allocate a size that the file claims, or at random if no chunk was written.
    buffer = np.empty(min(2 * whole + 1024, file.seek(0, 2)), np.uint8)
    for corner in itertools.product(*map(range, starts, [last, *others], node.chunks)):
        try:
            skipped, data = node.id.read_direct_chunk(corner, out=buffer)
            used = [each for bit, each in enumerate(filters) if not skipped >> bit & 1]
            if used == [deflate]:
                data = zlib.decompressobj().decompress(data, whole)
        except (RuntimeError, OSError, ValueError, zlib.error):
            # Never written; or damaged in a way that HDF5 reports itself.
            _check_filled(node)
            continue
        if used in ([], [deflate]):
            if len(data) < whole:
                raise EOFError(CUT_SHORT)
            yield bytes(data[:whole])


def _check_filled(node: Any) -> None:
    """h5py takes memory that HDF5 did not fill for pointers, and frees them."""
    h5d, settings = require("h5py", "hdf5").h5d, node.id.get_create_plist()
    is_undefined = settings.fill_value_defined() == h5d.FILL_VALUE_UNDEFINED
    if is_undefined or settings.get_fill_time() == h5d.FILL_TIME_NEVER:
        raise ValueError(
            f"{node.name} has values that were never written, and no fill value to stand for "
            "them. Copy or write it again."
        )
