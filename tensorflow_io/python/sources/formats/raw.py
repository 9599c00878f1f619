"""Numbers laid end to end, as `numpy.ndarray.tofile` writes the tokens of a corpus."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tensorflow_io.python import storage
from tensorflow_io.python.sources.base import rows_per_block
from tensorflow_io.python.sources.columns.cells import Cells, batch_of
from tensorflow_io.python.sources.columns.leaves import Leaf
from tensorflow_io.python.sources.files import compression, detection
from tensorflow_io.python.sources.files.format import Piece, Rows, TableFile
from tensorflow_io.python.sources.files.inputs import InputFile

_SIGNATURE_BYTES = 64


class RawFile(TableFile):
    """docs/formats.md describes the options."""

    def __init__(
        self,
        file: InputFile,
        dtype: str | None = None,
        shape: int | Sequence[int] = (),
        header_bytes: int = 0,
        drop_remainder: bool = False,
    ) -> None:
        super().__init__(file)
        self._dtype, self._shape = _checked_dtype(dtype), _checked_shape(shape)
        if type(header_bytes) is not int or header_bytes < 0:
            raise ValueError(f"header_bytes= is a number of bytes, not {header_bytes!r}.")
        self._header_bytes, self._drops_remainder = header_bytes, drop_remainder
        self._row_bytes = math.prod(self._shape) * self._dtype.itemsize
        self.leaves = [Leaf(("values",), self._dtype.name, self._shape)]
        self._is_packed = _is_packed(file)
        head = file.head if self._is_packed else bytes(self._stored(0, _SIGNATURE_BYTES))
        detection.refuse_placeholder(head)
        if not header_bytes and (found := detection.described_by(head, file.suffix)):
            raise ValueError(f"it is a {found} file, not raw. tfio.read tells the format itself.")
        if not self._is_packed:
            self.rows = self._whole_rows(file.size - header_bytes)

    def _whole_rows(self, size: int) -> int:
        """The number of rows in `size` bytes of values."""
        if size < 0:
            raise ValueError(f"it is shorter than header_bytes={self._header_bytes}.")
        values, spare_bytes = divmod(size, self._dtype.itemsize)
        if spare_bytes:
            raise ValueError(
                f"its {size} bytes are no whole number of {self._dtype.name} values. Check dtype= "
                "and header_bytes=, and that the file is whole."
            )
        rows, spare_values = divmod(values, math.prod(self._shape))
        if spare_values and not self._drops_remainder:
            raise ValueError(
                f"its {values} values are no whole number of rows of shape {list(self._shape)}. "
                f"To leave out the last {spare_values}, pass drop_remainder=True."
            )
        return rows

    def seek(self, piece: Piece, leaves: Sequence[Leaf], row: int) -> int:
        return 0 if self._is_packed else row - row % rows_per_block(self._row_bytes)

    def read(self, piece: Piece, leaves: Sequence[Leaf], start: int) -> Iterator[Rows]:
        step = rows_per_block(self._row_bytes)
        for data in self._unpacked(step) if self._is_packed else self._in_place(start, step):
            rows = len(data) // self._row_bytes
            values = np.frombuffer(data, self._dtype, rows * math.prod(self._shape))
            values = values.astype(self._dtype.name, copy=False).reshape(rows, *self._shape)
            yield rows, batch_of([Cells(self.leaves[0], values)])

    def _in_place(self, start: int, step: int) -> Iterator[Any]:
        rows = self.rows or 0
        for first in range(start, rows, step):
            length = min(step, rows - first) * self._row_bytes
            data = self._stored(self._header_bytes + first * self._row_bytes, length)
            if len(data) != length:
                raise EOFError(compression.CUT_SHORT)
            yield data

    def _unpacked(self, step: int) -> Iterator[bytes]:
        with self.file.stream(self._header_bytes) as stream:
            while len(data := stream.read(step * self._row_bytes)) == step * self._row_bytes:
                yield data
            self._whole_rows(stream.tell() - self._header_bytes)
            yield data

    def _stored(self, start: int, length: int) -> Any:
        """Asks the store itself, since the file would unpack what only looks compressed."""
        file = self.file
        return (
            storage.read_range(file.url, start, length, file.version or None) if file.size else b""
        )


def _is_packed(file: InputFile) -> bool:
    """The first values can spell a codec's signature: the uint16 token 376 is that of zlib."""
    if file.member is not None:
        return True
    if file.codec is None:
        return False
    if compression.split_suffix(storage.basename(file.name))[1]:
        return True
    try:
        return file.codec != "zlib" and bool(file.head)
    except EOFError:
        return False


def _checked_dtype(name: str | None) -> np.dtype:
    try:
        dtype = np.dtype(name) if isinstance(name, str) else None
    except (TypeError, ValueError):
        dtype = None
    if dtype is None or dtype.kind not in "iufc" or dtype.char in "gG":
        raise ValueError(
            "format='raw' needs the type of its numbers, as in dtype='uint16', or dtype='>i4' if "
            f"they are big-endian. It got dtype={name!r}."
        )
    return dtype


def _checked_shape(shape: Any) -> tuple[int, ...]:
    sizes = tuple(shape) if isinstance(shape, list | tuple) else (shape,)
    if not all(type(size) is int and size > 0 for size in sizes):
        raise ValueError(f"shape= is that of one row, such as 2048 or (28, 28), not {shape!r}.")
    return sizes
