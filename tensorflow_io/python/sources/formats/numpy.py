"""NumPy's .npy files, and the .npz archives of them."""

from __future__ import annotations

import contextlib
import dataclasses
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tensorflow_io.python.sources.base import rows_per_block
from tensorflow_io.python.sources.columns.from_numpy import cells_of_array, leaves_of_dtype
from tensorflow_io.python.sources.columns.leaves import MAX_ROW_BYTES, Leaf, Path, unreadable
from tensorflow_io.python.sources.files.arrays import ArraysFile
from tensorflow_io.python.sources.files.compression import CUT_SHORT
from tensorflow_io.python.sources.files.format import Piece, Rows
from tensorflow_io.python.sources.files.inputs import InputFile, Stream, open_zip

_MAX_DEFLATE_RATIO = 1032


@dataclasses.dataclass(frozen=True)
class _Array:
    member: str | None
    dtype: np.dtype
    shape: tuple[int, ...]
    fortran: bool
    offset: int

    @property
    def row_bytes(self) -> int:
        return math.prod(self.shape[1:]) * self.dtype.itemsize

    def blocks(self, stream: Stream, start: int, size: int) -> Iterator[np.ndarray]:
        rows, inner = self.shape[0], self.shape[1:]
        stream.skip(self.offset + (0 if self.fortran else start * self.row_bytes))
        whole = self._values(stream, rows).reshape(self.shape, order="F") if self.fortran else None
        for first in range(start, rows, size):
            count = min(size, rows - first)
            if whole is None:
                yield self._values(stream, count).reshape(count, *inner)
            else:
                yield whole[first : first + count]
        stream.read(1)  # At its end, a compressed stream verifies its checksum.

    def _values(self, stream: Stream, rows: int) -> np.ndarray:
        return np.frombuffer(stream.exactly(rows * self.row_bytes), self.dtype)


class NumpyFile(ArraysFile):
    """`array_name` is what to call the one array of an .npy file."""

    def __init__(self, file: InputFile, array_name: str = "values") -> None:
        super().__init__(file)
        self._arrays: dict[Path, _Array] = {}
        if file.head.startswith(np.lib.format.MAGIC_PREFIX):
            with file.stream() as stream:
                self._add(
                    (array_name,), None, stream, file.size if file.is_stored_raw else math.inf
                )
            return
        if not file.head.startswith(b"PK"):
            raise ValueError("it is not an .npy or .npz file. Check that it is the right file.")
        with open_zip(source := file.ranges()) as archive:
            for info in archive.infolist():
                if info.filename.endswith(".npy") and not info.filename.startswith("__MACOSX/"):
                    size = min(info.file_size, source.length * _MAX_DEFLATE_RATIO)
                    with archive.open(info) as member:
                        self._add((info.filename[:-4],), info.filename, Stream(member), size)
        if not self.leaves:
            raise ValueError("the archive holds no .npy arrays. Check that it is the right file.")

    def _add(self, path: Path, member: str | None, stream: Stream, size: float) -> None:
        version = np.lib.format.read_magic(stream)
        if version == (1, 0):
            shape, fortran, dtype = np.lib.format.read_array_header_1_0(stream)
        else:
            shape, fortran, dtype = np.lib.format.read_array_header_2_0(stream)
        if version == (3, 0) and dtype.names:
            # This version differs only in that its field names are UTF-8.
            dtype.names = tuple(name.encode("latin-1").decode() for name in dtype.names)
        array = _Array(member, dtype, shape, fortran and len(shape) > 1, stream.tell())
        claimed = math.prod(shape) * dtype.itemsize
        leaves = leaves_of_dtype(dtype, path, shape[1:])
        if dtype.hasobject or not dtype.itemsize:
            leaves = leaves_of_dtype(np.dtype(object if dtype.hasobject else "V0"), path, ())
        elif min(shape, default=0) < 0 or array.offset + claimed > size:
            raise EOFError(f"array {path[0]!r} claims {dtype} {shape} in {size} bytes: {CUT_SHORT}")
        elif array.fortran and claimed > MAX_ROW_BYTES:
            problem = f"is in Fortran order and over {MAX_ROW_BYTES >> 20} MiB: save it in C order"
            leaves = [unreadable(path, problem, blocking=True)]
        self._arrays[path] = array
        self.add_array(path, shape[0] if shape else None, leaves)

    def row_bytes(self, leaves: Sequence[Leaf]) -> int:
        return sum(self._arrays[path].row_bytes for path in self.arrays_of(leaves))

    def seek(self, piece: Piece, leaves: Sequence[Leaf], row: int) -> int:
        direct = self.file.is_stored_raw and not any(
            a.member or a.fortran for a in self._arrays.values()
        )
        return row - row % rows_per_block(self.row_bytes(leaves)) if direct else 0

    def read(self, piece: Piece, leaves: Sequence[Leaf], start: int) -> Iterator[Rows]:
        rows, step = piece.rows or 0, rows_per_block(self.row_bytes(leaves))
        arrays = self.arrays_of(leaves)
        with contextlib.ExitStack() as stack:
            # Each array gets a stream of its own, since they are read side by side.
            columns = [
                self._arrays[path].blocks(self._stream(self._arrays[path], stack), start, step)
                for path in arrays
            ]
            for first, *blocks in zip(range(start, rows, step), *columns, strict=True):
                batch = {
                    leaf.path: cells_of_array(block, leaf, 1)
                    for block, own in zip(blocks, arrays.values(), strict=True)
                    for leaf in own
                }
                yield min(step, rows - first), batch

    def _stream(self, array: _Array, stack: contextlib.ExitStack) -> Any:
        if array.member is None:
            return stack.enter_context(self.file.stream())
        archive = stack.enter_context(open_zip(self.file.ranges()))
        return Stream(stack.enter_context(archive.open(array.member)))
