"""TFRecord files, of `tf.train.Example` or `SequenceExample` messages or of any bytes.

record:  length u64, checksum of the length u32, data, checksum of the data u32
"""

from __future__ import annotations

import contextlib
from collections.abc import Generator, Iterator
from typing import Any

import numpy as np

from tensorflow_io.python.sources import native
from tensorflow_io.python.sources.base import BLOCK_BYTES
from tensorflow_io.python.sources.columns.leaves import MAX_ROW_BYTES
from tensorflow_io.python.sources.examples.file import ExampleFile
from tensorflow_io.python.sources.examples.records import Records, count_of, in_runs
from tensorflow_io.python.sources.files.compression import CUT_SHORT
from tensorflow_io.python.sources.files.format import Piece
from tensorflow_io.python.sources.files.inputs import InputFile
from tensorflow_io.python.sources.files.spanned import SpannedFile
from tensorflow_io.python.storage.workers import map_ahead

_HEADER_BYTES, _FRAME_BYTES = 12, 16
# A codec that meets damage gives nothing of that read, so it is asked for little at a time.
_SMALL_READ_BYTES = 256 << 10
_REQUEST_BYTES = 2 * BLOCK_BYTES
_REQUESTS = 3


class TFRecordFile(SpannedFile, ExampleFile):
    """`parse=False` gives each record's bytes; by default, so do records that are no Examples."""

    def __init__(
        self, file: InputFile, parse: bool | None = None, infer_rows: int | None = None
    ) -> None:
        super().__init__(file)
        if file.head and not self.begins(file.head):
            raise ValueError("it is not a TFRecord file. Check that it is the right file.")
        self.sample(_records_in(self._streamed(), 0), parse, infer_rows)

    @staticmethod
    def begins(head: bytes) -> bool:
        if len(head) < _HEADER_BYTES or any(head[4:8]):
            return False
        _, _, is_damaged = _find(head[:_HEADER_BYTES])
        return not is_damaged

    def _spans(self) -> list[tuple[int, int, int]]:
        spans, start = [], 0
        for run in in_runs(self.records(Piece(None)), _FRAME_BYTES):
            rows = count_of(run)
            length = rows * _FRAME_BYTES + sum(int(records.sizes.sum()) for records in run)
            spans.append((start, length, rows))
            start += length
        return spans

    def records(self, piece: Piece) -> Generator[Records, None, None]:
        start, length = piece.where or (0, self.file.size)
        is_ranged = self.file.is_stored_raw and (piece.where or not self.file.is_small)
        chunks = self._fetched(start, start + length) if is_ranged else self._streamed()
        return _records_in(chunks, start)

    def _streamed(self) -> Generator[Any, None, None]:
        with self.file.stream() as stream:
            while chunk := stream.read(_SMALL_READ_BYTES):
                yield chunk

    def _fetched(self, start: int, end: int) -> Generator[Any, None, None]:
        """Some bytes of a plain file. A remote one's are fetched while earlier ones are parsed."""
        ranges, step = self.file.ranges(), _REQUEST_BYTES if self.file.remote else BLOCK_BYTES
        starts = range(start, end, step)

        def fetch(offset: int) -> Any:
            return ranges.at(offset, min(step, end - offset))

        waits = self.file.remote and len(starts) > 1
        yield from map_ahead(fetch, starts, _REQUESTS) if waits else map(fetch, starts)


def _find(data: Any) -> tuple[Records, int, bool]:
    """The whole records that `data` starts with, their bytes, and whether the next is damaged."""
    spans, numbers = native.parse("tfrecord.find", data)
    used, is_damaged = numbers.view(np.int64).tolist()
    return Records.found(data, spans), used, bool(is_damaged)


def _records_in(
    chunks: Generator[Any, None, None], position: int
) -> Generator[Records, None, None]:
    """Only a record that lies across chunks is copied, and only as its bytes arrive."""
    begun = bytearray()

    def whole(data: Any) -> Iterator[Records]:
        nonlocal position, begun
        records, used, is_damaged = _find(data)
        yield records
        position += used
        if is_damaged:
            raise EOFError(f"the record at byte {position} fails its checksum: {CUT_SHORT}")
        begun = bytearray(memoryview(data)[used:])

    with contextlib.closing(chunks):
        for chunk in (memoryview(each) for each in chunks):
            while begun and chunk:
                missing = _frame_bytes(begun) - len(begun)
                begun += chunk[:missing]
                is_complete, chunk = len(chunk) >= missing, chunk[missing:]
                if is_complete:
                    yield from whole(begun)
            if chunk:
                yield from whole(chunk)
    if begun:
        _frame_bytes(begun)
        raise EOFError(CUT_SHORT)


def _frame_bytes(begun: bytearray) -> int:
    """The size of a record with its frame, or of its header until that is there and verified."""
    if len(begun) < _HEADER_BYTES:
        return _HEADER_BYTES
    if (size := int.from_bytes(begun[:8], "little")) > MAX_ROW_BYTES:
        raise ValueError(
            f"it claims a record of {size} bytes, and the limit is {MAX_ROW_BYTES >> 20} MiB. "
            "The file is probably damaged."
        )
    return size + _FRAME_BYTES
