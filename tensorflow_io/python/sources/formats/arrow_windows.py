"""Reads a huge Arrow record batch a block at a time, without mapping its file.

A mapped file that another program cuts or rewrites kills the process, or changes rows that were
already checked. So pyarrow parses the batch over blank memory, which costs nothing until it is
touched. The addresses of the buffers then say where the bytes of any run of rows lie in the file.
"""

from __future__ import annotations

import mmap
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tensorflow_io.python.sources.base import BLOCK_BYTES
from tensorflow_io.python.sources.columns.from_arrow import pyarrow
from tensorflow_io.python.sources.files.compression import CUT_SHORT
from tensorflow_io.python.sources.files.inputs import Ranges


def windows(
    file: Ranges, index: int, body: tuple[int, int], fields: Sequence[int]
) -> Iterator[Any] | None:
    """Some fields of record batch `index`, whose body is at (start, length), as small batches.

    Returns None if the batch has to be read whole, as when it is compressed.
    """
    pa, blanked = pyarrow(), _BlankedFile(file, *body)
    try:
        reader = pa.ipc.open_file(blanked, options=pa.ipc.IpcReadOptions(use_threads=False))
        batch = reader.get_batch(index).select(fields)
        batch.validate()
        blanked.window(batch, 0, min(1, len(batch)))
    except (pa.ArrowException, OSError, ValueError):
        # If the cause is damage or a change, the whole read will say so.
        return None
    step = max(1, len(batch) * BLOCK_BYTES // max(1, batch.get_total_buffer_size()))
    firsts = range(0, len(batch), step)
    return (blanked.window(batch, first, min(first + step, len(batch))) for first in firsts)


class _BlankedFile(Ranges):
    """The file, but with zeros in the place of one record batch's body."""

    def __init__(self, file: Ranges, start: int, length: int) -> None:
        super().__init__(file.length, file.at)
        self._body_start, self._body_end = start, start + length
        #: The memory that pyarrow got for the body, and its offset in the file.
        self._blank, self._blank_start = pyarrow().py_buffer(b""), 0

    def read_buffer(self, size: int = -1) -> Any:
        start = self.tell()
        if not start <= self._body_start < self._body_end == start + size <= self.length:
            return super().read_buffer(size)
        # Some releases of pyarrow fetch the header together with the body.
        header = self.at(start, self._body_start - start)
        access = mmap.ACCESS_COPY if len(header) else mmap.ACCESS_READ
        memory = mmap.mmap(-1, size, access=access)
        if len(header):
            memory.write(header)
        self.seek(start + size)
        self._blank, self._blank_start = pyarrow().py_buffer(memory), start
        return self._blank

    def window(self, batch: Any, start: int, stop: int) -> Any:
        columns = [self._rows(column, start, stop) for column in batch.columns]
        return pyarrow().RecordBatch.from_arrays(columns, schema=batch.schema)

    def _rows(self, array: Any, start: int, stop: int) -> Any:
        """The true values of a run of rows of a blank array."""
        pa, types, kind = pyarrow(), pyarrow().types, array.type
        if not 0 <= start <= stop <= len(array):
            raise EOFError(CUT_SHORT)
        if start == stop or types.is_null(kind):
            return pa.nulls(stop - start, kind)
        if isinstance(kind, pa.BaseExtensionType):
            return pa.ExtensionArray.from_storage(kind, self._rows(array.storage, start, stop))
        if types.is_dictionary(kind):
            indices = self._rows(array.indices, start, stop)
            return pa.DictionaryArray.from_arrays(
                indices, array.dictionary, ordered=kind.ordered, safe=False
            )
        # Bitmaps are read in whole bytes.
        first, blank, children = start - start % 8, array.buffers(), None
        buffers = [self._values(blank[0], 1, first, stop) if blank[0] else None]
        is_list = types.is_list(kind) or types.is_large_list(kind) or types.is_map(kind)
        if types.is_struct(kind):
            children = [self._rows(array.field(i), first, stop) for i in range(kind.num_fields)]
        elif types.is_fixed_size_list(kind):
            children = [self._rows(array.values, first * kind.list_size, stop * kind.list_size)]
        elif is_list or str(kind).removeprefix("large_") in ("string", "binary"):
            bits = 64 if str(kind).startswith("large_") else 32
            offsets = np.frombuffer(self._values(blank[1], bits, first, stop + 1), f"int{bits}")
            # Rounded down too, since pyarrow misreads a map whose entries are a slice.
            low, high = int(offsets[0]) // 8 * 8, int(offsets[-1])
            buffers.append(pa.py_buffer(offsets - offsets.dtype.type(low)))
            if is_list:
                children = [self._rows(array.values, low, high)]
            else:
                buffers.append(self._values(blank[2], 8, low, high))
        else:
            # A type of no fixed width, such as a union, raises ValueError here.
            buffers.append(self._values(blank[1], kind.bit_width, first, stop))
        rows = pa.Array.from_buffers(kind, stop - first, buffers, children=children)
        return rows.slice(start - first)

    def _values(self, blank: Any, bits: int, start: int, stop: int) -> Any:
        low, high = start * bits // 8, (stop * bits + 7) // 8
        if low == high:
            return pyarrow().py_buffer(b"")
        offset = blank.address - self._blank.address
        if not 0 <= offset < self._blank.size:
            raise ValueError("its values are not stored as they are used.")
        if not 0 <= low < high <= blank.size:
            raise EOFError(CUT_SHORT)
        return pyarrow().py_buffer(self.at(self._blank_start + offset + low, high - low))
