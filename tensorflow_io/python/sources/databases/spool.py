"""A local copy of a result that has no stable order. See Note [Two kinds of order] in base.py."""

from __future__ import annotations

import bisect
import functools
import hashlib
import itertools
import pickle
import tempfile
import threading
import time
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from tensorflow_io.python.sources.base import Block, Ragged, Strings
from tensorflow_io.python.sources.databases.passes import Blocks, Pass

_IN_MEMORY_BYTES = 256 << 10
# Sources stay open long after their datasets are dropped, and must not fill the disk.
_ALWAYS_KEPT = 4
_OTHERS_BYTES = 4 << 30

_lock = threading.Lock()
_spools: weakref.WeakSet[Spool] = weakref.WeakSet()


class _Part:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        #: The first row of each block, and then the number of rows so far.
        self.starts = [0]
        self.offsets: list[int] = []
        self.reading: Pass | None = None
        self.finished = False


class Spool:
    """`begin(part, skip)` gives a pass that puts each run of the query through `skip`."""

    def __init__(self, name: str, parts: int, begin: Callable[[int, Any], Pass]) -> None:
        self._name, self._begin = name, begin
        self._parts = [_Part() for _ in range(parts)]
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._file.close).atexit = False
        self._file_lock = threading.Lock()
        self._size, self._used = 0, time.monotonic()
        with _lock:
            older = sorted(_spools, key=lambda spool: -spool._used)[_ALWAYS_KEPT:]
            _spools.add(self)
        for spool, total in zip(older, itertools.accumulate(x._size for x in older), strict=True):
            if total > _OTHERS_BYTES and spool._size > _IN_MEMORY_BYTES:
                spool._discard()

    def starts(self, part: int) -> list[int]:
        return self._parts[part].starts

    def read(self, number: int, start: int) -> Iterator[Block]:
        part = self._parts[number]
        for index in itertools.count(bisect.bisect_left(part.starts, start)):
            self._used = time.monotonic()
            with part.lock:
                stored = index < len(part.offsets)
                block = self._load(part.offsets[index]) if stored else self._fetch(number)
            if block is None:
                return
            yield block

    def _fetch(self, number: int) -> Block | None:
        part = self._parts[number]
        if part.finished:
            return None
        part.reading = part.reading or self._begin(number, functools.partial(self._skip, part))
        block = part.reading.next()
        if block is None:
            part.finished, part.reading = True, None
            return None
        try:
            part.offsets.append(self._store(block))
        except BaseException:
            # Its next try then starts from what is stored, rather than after the lost block.
            part.reading.release(0)
            raise
        part.starts.append(part.starts[-1] + len(block[0]))
        return block

    def _skip(self, part: _Part, blocks: Blocks) -> Blocks:
        """A new run of the query can take over only if it begins with the rows already given."""
        try:
            if missing := part.starts[-1]:
                seen, rest = _Digest(), None
                for block, _ in blocks:
                    rows = min(missing, len(block[0]))
                    seen.add([_cut(column, 0, rows) for column in block])
                    if not (missing := missing - rows):
                        rest = [_cut(column, rows, len(column)) for column in block]
                        break
                if rest is None or seen.value() != _Digest(map(self._load, part.offsets)).value():
                    raise ConnectionError(
                        f"{self._name}: the read was cut after {part.starts[-1]} rows, and a "
                        "second try gave other rows or another order, so going on would drop or "
                        "repeat some. Build the dataset again, with key= if it takes one."
                    )
                if len(rest[0]):
                    yield rest, None
            yield from blocks
        finally:
            blocks.close()

    def _store(self, block: Block) -> int:
        with self._file_lock:
            self._check_kept()
            offset = self._size
            try:
                self._file.seek(offset)
                pickle.dump(block, self._file, protocol=5)
                self._file.flush()
            except OSError as error:
                raise OSError(
                    f"{self._name}: rows with no stable order are copied to "
                    f"{tempfile.gettempdir()}, which failed ({error.strerror}). Set TMPDIR to a "
                    "larger disk, or pass key=."
                ) from None
            self._size = self._file.tell()
            return offset

    def _load(self, offset: int) -> Block:
        with self._file_lock:
            self._check_kept()
            self._file.seek(offset)
            return pickle.load(self._file)

    def _discard(self) -> None:
        with self._file_lock:
            self._file.close()
            self._size = 0

    def _check_kept(self) -> None:
        if self._file.closed:
            raise ValueError(
                f"{self._name}: the local copy of its rows was dropped to make room for newer "
                "datasets. Build the dataset again, or pass key= so that it needs no copy."
            )


class _Digest:
    """Of rows, however they are cut into blocks."""

    def __init__(self, blocks: Iterable[Block] = ()) -> None:
        self._hashes: dict[tuple[int, int], Any] = {}
        for block in blocks:
            self.add(block)

    def add(self, block: Block) -> None:
        for number, column in enumerate(block):
            for level, array in enumerate(_arrays(column)):
                running = self._hashes.setdefault((number, level), hashlib.sha256())
                running.update(array.tobytes())

    def value(self) -> list[bytes]:
        return [each.digest() for each in self._hashes.values()]


def _arrays(column: Any) -> list[np.ndarray]:
    if isinstance(column, Ragged):
        lengths = [np.diff(level).astype(np.int64) for level in column.splits]
        return [*lengths, *_arrays(column.values)]
    if isinstance(column, Strings):
        data = np.frombuffer(column.data, np.uint8)[column.offsets[0] : column.offsets[-1]]
        return [np.diff(column.offsets).astype(np.int64), data]
    return [column]


def _cut(column: Any, start: int, stop: int) -> Any:
    if isinstance(column, Ragged):
        splits = []
        for level in column.splits:
            splits.append(level[start : stop + 1] - level[start])
            start, stop = int(level[start]), int(level[stop])
        return Ragged(splits, _cut(column.values, start, stop))
    if isinstance(column, Strings):
        each = int(np.prod(column.shape[1:]))
        offsets = column.offsets[start * each : stop * each + 1]
        data = np.frombuffer(column.data, np.uint8)[offsets[0] : offsets[-1]]
        return Strings(data, offsets - offsets[0], (stop - start, *column.shape[1:]))
    return column[start:stop]
