"""NumPy's .npy files, and the .npz archives of them."""

from __future__ import annotations

import contextlib
import dataclasses
import math
import zipfile
from collections.abc import Iterator, Sequence
from typing import IO

import numpy as np

from tensorflow_io.python import storage
from tensorflow_io.python.sources import registry
from tensorflow_io.python.sources.base import Block, Field, Source, rows_per_block
from tensorflow_io.python.sources.errors import blaming

NAME = "numpy"

# The most that one read may take: a row, or the whole of an array in Fortran order.
_MAX_READ_BYTES = 1 << 30
_MAX_DEFLATE_RATIO = 1032


@dataclasses.dataclass(frozen=True)
class _Array:
    name: str
    member: str | None
    dtype: np.dtype
    shape: tuple[int, ...]
    fortran: bool
    offset: int

    @property
    def row_bytes(self) -> int:
        return math.prod(self.shape[1:]) * self.dtype.itemsize

    def blocks(self, file: IO[bytes], start: int, size: int) -> Iterator[np.ndarray]:
        rows, inner = self.shape[0], self.shape[1:]
        file.seek(self.offset + (0 if self.fortran else start * self.row_bytes))
        whole = self._values(file, rows).reshape(self.shape, order="F") if self.fortran else None
        for first in range(start, rows, size):
            count = min(size, rows - first)
            if whole is None:
                yield self._values(file, count).reshape(count, *inner)
            else:
                yield whole[first : first + count]

    def _values(self, file: IO[bytes], rows: int) -> np.ndarray:
        data = file.read(rows * self.row_bytes)
        if len(data) != rows * self.row_bytes:
            raise EOFError("the file is cut short. Download or copy it again.")
        values = np.frombuffer(data, self.dtype)
        return values.astype(np.int64) if self.dtype.kind in "mM" else values


@registry.source(NAME)
class NumpyFile(Source):
    def __init__(self, url: str, names: Sequence[str] | None = None) -> None:
        self.name = storage.redact(url)
        self._url = url
        with blaming(self.name):
            found = storage.stat(url)
            self.version = found.version
            with self._open() as file:
                self._arrays = _find_arrays(file, found.size, names)
            if len({array.shape[0] for array in self._arrays}) != 1:
                shapes = {array.name: array.shape for array in self._arrays}
                raise ValueError(
                    f"the arrays differ in length: {shapes}. Choose some of one length with spec=."
                )
        self.fields = [Field(a.name, _dtype_name(a.dtype), a.shape[1:]) for a in self._arrays]
        self.part_rows = [self._arrays[0].shape[0]]
        self.row_bytes = sum(array.row_bytes for array in self._arrays)
        self.block_rows = rows_per_block(self.row_bytes)

    def seek(self, part: int, row: int) -> int:
        direct = all(array.member is None and not array.fortran for array in self._arrays)
        return row - row % self.block_rows if direct else 0

    def read(self, part: int, start: int) -> Iterator[Block]:
        with contextlib.ExitStack() as stack:
            columns = []
            # Each array gets a file of its own, since they are read side by side.
            for array in self._arrays:
                file = stack.enter_context(self._open())
                if array.member is not None:
                    archive = stack.enter_context(zipfile.ZipFile(file))
                    file = stack.enter_context(archive.open(array.member))
                columns.append(array.blocks(file, start, self.block_rows))
            yield from zip(*columns, strict=True)

    def _open(self) -> IO[bytes]:
        return storage.open(self._url, "rb", version=self.version)


def _find_arrays(file: IO[bytes], size: int, names: Sequence[str] | None) -> list[_Array]:
    start = file.read(6)
    file.seek(0)
    if start == np.lib.format.MAGIC_PREFIX:
        if names and len(names) > 1:
            raise ValueError(f"an .npy file holds one array, but spec= names {len(names)}.")
        return [_read_header(file, names[0] if names else "", None, size)]
    if not start.startswith(b"PK"):
        cause = "it is not an .npy or .npz file" if start else "the file is empty"
        raise ValueError(f"{cause}. Check that it is the right file, and whole.")
    try:
        archive = zipfile.ZipFile(file)
    except zipfile.BadZipFile as error:
        raise EOFError("the archive is cut short or damaged. Download or copy it again.") from error
    members = {
        info.filename[: -len(".npy")]: info
        for info in archive.infolist()
        if info.filename.endswith(".npy") and not info.filename.startswith("__MACOSX/")
    }
    if missing := [name for name in names or [] if name not in members]:
        raise ValueError(f"it has no array {missing[0]!r}. Its arrays are {list(members)}.")
    if not members:
        raise ValueError("the archive holds no .npy arrays. Check that it is the right file.")
    arrays = []
    for name in names or members:
        info = members[name]
        with archive.open(info) as member:
            limit = min(info.file_size, size * _MAX_DEFLATE_RATIO)
            arrays.append(_read_header(member, name, info.filename, limit))
    return arrays


def _read_header(file: IO[bytes], name: str, member: str | None, size: int) -> _Array:
    what = f"array {name!r}" if member else "the array"
    if np.lib.format.read_magic(file) == (1, 0):
        shape, fortran, dtype = np.lib.format.read_array_header_1_0(file)
    else:
        shape, fortran, dtype = np.lib.format.read_array_header_2_0(file)
    if dtype.kind not in "biufcSUmM" or dtype.char in "gG" or not dtype.itemsize:
        raise ValueError(
            f"{what} has dtype {dtype}, which no tensor can hold (and pickles are never loaded). "
            "Save it as numbers or fixed-width strings, or leave it out with spec=."
        )
    if not shape or min(shape) < 0:
        raise ValueError(f"{what} has the shape {shape}, so no rows. Leave it out with spec=.")
    array = _Array(name, member, dtype, shape, fortran and len(shape) > 1, file.tell())
    claimed = shape[0] * array.row_bytes
    if array.offset + claimed > size:
        raise EOFError(
            f"{what} claims {dtype} {shape} ({claimed} bytes), but only {size} are there: the "
            "file is cut short or damaged. Download or copy it again."
        )
    if (claimed if array.fortran else array.row_bytes) > _MAX_READ_BYTES:
        raise ValueError(
            f"{what} needs over {_MAX_READ_BYTES >> 20} MiB in one read. Save it in C order "
            "(np.ascontiguousarray), with smaller rows."
        )
    return array


def _dtype_name(dtype: np.dtype) -> str:
    return "string" if dtype.kind in "SU" else "int64" if dtype.kind in "mM" else dtype.name
