"""Arrow IPC data from bytes, sockets, standard input and Python iterators, for tensorflow_io.arrow.

A stream cannot be read again from a position, so a graph opens it, holds a handle, and pulls.
"""

from __future__ import annotations

import collections
import contextlib
import itertools
import json
import os
import secrets
import socket
import threading
import uuid
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from tensorflow_io.python.sources import registry, specs
from tensorflow_io.python.sources.base import Block, Ragged
from tensorflow_io.python.sources.columns.cells import reshaped
from tensorflow_io.python.sources.columns.from_arrow import cells_of, leaves_of, pyarrow
from tensorflow_io.python.sources.columns.leaves import named
from tensorflow_io.python.sources.columns.tables import ArrowTable
from tensorflow_io.python.sources.errors import blaming
from tensorflow_io.python.sources.files.inputs import Stream
from tensorflow_io.python.sources.formats.arrow import checked

UNEVEN = "the lists in a batch differ in length. Leave batch_size out, and call .ragged_batch(n)."

_CONNECT_SECONDS = 30
# Nothing tells us when an iterator is dropped, so the oldest streams are closed in time.
_OPEN_STREAMS = 64

_lock = threading.Lock()
_open: collections.OrderedDict[int, Iterator[list[Any]]] = collections.OrderedDict()
_feeds: weakref.WeakValueDictionary[str, Feed] = weakref.WeakValueDictionary()
# An iterator can outlive the dataset object that holds its feed.
_recent_feeds: collections.deque[Feed] = collections.deque(maxlen=_OPEN_STREAMS)


class Feed:
    """Record batches from this process. The endpoint works for as long as the feed lives."""

    def __init__(self, first: Iterable[Any], again: Callable[[], Iterable[Any]] | None) -> None:
        self._first: Iterable[Any] | None = first
        self._again = again
        self.endpoint = f"memory://{uuid.uuid4().hex}"
        _feeds[self.endpoint] = self
        _recent_feeds.append(self)

    def batches(self) -> Iterable[Any]:
        first, self._first = self._first, None
        if first is None and self._again is None:
            raise ValueError(
                "its iterator is used up. Pass record_batch_iter_factory= to repeat it."
            )
        return self._again() if first is None else first  # type: ignore[misc]


def read_file_bytes(data: Any) -> tuple[Any, list[int]]:
    """The table in the bytes of an IPC file or stream, and the lengths of its record batches."""
    pa = pyarrow()
    with blaming("serialized_batches"):
        buffer = data if isinstance(data, pa.Buffer) else pa.py_buffer(data)
        if buffer[:6].to_pybytes() == b"ARROW1":
            reader = pa.ipc.open_file(buffer)
            batches = list(checked(map(reader.get_batch, range(reader.num_record_batches))))
        else:
            batches = list(checked(reader := pa.ipc.open_stream(buffer)))
        return pa.Table.from_batches(batches, reader.schema), [len(each) for each in batches]


@registry.function("arrow.decode")
def _decode(data: bytes, request: bytes) -> list[Any]:
    """The lengths of the record batches, then each column's splits and values."""
    table, lengths = read_file_bytes(data)
    arrays: list[Any] = [np.array(lengths, np.int64)]
    columns, dtypes, shapes = json.loads(request)
    for column in ArrowTable("the Arrow data", table.schema, columns, dtypes, shapes).block(table):
        arrays += [*column.splits, column.values] if isinstance(column, Ragged) else [column]
    return arrays


@registry.function("arrow.batch_lengths")
def _batch_lengths(spec: bytes) -> tuple[np.ndarray]:
    source: Any = specs.find(spec).source  # type: ignore[union-attr]
    return (np.array([n for file in source.files for n in file.batch_lengths()], np.int64),)


@registry.function("arrow.stream.open")
def _open_stream(endpoints: Any, request: bytes) -> tuple[int]:
    names = [os.fsdecode(each) for each in np.array(endpoints, object).ravel()]
    handle = secrets.randbits(62)
    with _lock:
        _open[handle] = _elements(names, *json.loads(request))
        if len(_open) > _OPEN_STREAMS:
            _open.popitem(last=False)
    return (handle,)


@registry.function("arrow.stream.next")
def _next(handle: int, *blanks: Any) -> list[Any]:
    """Whether there was more, then each column of a batch; at the end, `blanks` in their place."""
    with _lock:
        elements = _open.pop(handle, None)
    if elements is None:
        raise ValueError(
            "This Arrow stream has failed, or was opened by another process. Make a new iterator."
        )
    if (columns := next(elements, None)) is None:
        return [False, *blanks]
    with _lock:
        _open[handle] = elements
    return [True, *columns]


def _elements(
    endpoints: Sequence[str], columns: list[int], dtypes: Any, size: int | None, mode: str
) -> Iterator[list[Any]]:
    """Dense batches. With no size and no "auto", each is a run of rows whose lists are alike."""
    name = ", ".join(endpoints)
    batches: Iterator[Any] = (x for each in endpoints for x in _receive(each) if len(x))
    if size:
        batches = _rebatched(batches, size, mode == "drop_remainder")
    elif mode != "auto":
        batches = (run for each in batches for run in _even_runs(each, columns))
    reader, schema = None, None
    with blaming(name):
        for batch in batches:
            if reader is None or batch.schema != schema:
                reader, schema = ArrowTable(name, batch.schema, columns, dtypes), batch.schema
            yield _dense(reader.block(batch))


def _receive(endpoint: str) -> Iterator[Any]:
    with blaming(endpoint), contextlib.ExitStack() as stack:
        if endpoint.startswith("memory://"):
            if (feed := _feeds.get(endpoint)) is None:
                raise ValueError("record batches in memory can only be read by their own process.")
            yield from feed.batches()
            return
        if endpoint in ("fd://0", "fd://-"):
            file: Any = stack.enter_context(open(0, "rb", buffering=0, closefd=False))
        else:
            file = stack.enter_context(stack.enter_context(_connect(endpoint)).makefile("rb"))
        yield from checked(pyarrow().ipc.open_stream(Stream(file)))


def _connect(endpoint: str) -> socket.socket:
    if endpoint.startswith("unix://"):
        connection = socket.socket(socket.AF_UNIX)
        try:
            connection.connect(endpoint.removeprefix("unix://"))
        except OSError:
            connection.close()
            raise
        return connection
    host, _, port = endpoint.removeprefix("tcp://").rpartition(":")
    if not host or not port.isdecimal():
        raise ValueError("an endpoint is 'host:port', 'unix:///path' or 'fd://0'.")
    connection = socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS)
    # A producer may take any time to make its next batch.
    connection.settimeout(None)
    return connection


def _rebatched(batches: Iterable[Any], size: int, drop_remainder: bool) -> Iterator[Any]:
    held: list[Any] = []
    rows = 0
    for batch in batches:
        while rows + len(batch) >= size:
            yield pyarrow().Table.from_batches([*held, batch.slice(0, size - rows)])
            batch, held, rows = batch.slice(size - rows), [], 0
        if len(batch):
            held.append(batch)
            rows += len(batch)
    if rows and not drop_remainder:
        yield pyarrow().Table.from_batches(held)


def _even_runs(batch: Any, columns: Sequence[int]) -> Iterator[Any]:
    schema = leaves_of(batch.schema)
    lists = [leaf for each in columns for _, leaf in named(schema, each) if leaf.ragged_rank]
    cuts = {0, len(batch)}
    for cells in cells_of(batch, lists).values():
        if len(cells.splits) > 1:
            cuts.update(range(len(batch)))
        elif cells.splits:
            cuts.update((np.flatnonzero(np.diff(cells.splits[0], 2)) + 1).tolist())
    return (batch.slice(start, end - start) for start, end in itertools.pairwise(sorted(cuts)))


def _dense(block: Block) -> list[Any]:
    columns = []
    for column in block:
        if isinstance(column, Ragged):
            sizes = [np.unique(np.diff(level)).tolist() or [0] for level in column.splits]
            if any(len(size) > 1 for size in sizes):
                raise ValueError(UNEVEN)
            shape = (len(column), *(size[0] for size in sizes), *column.values.shape[1:])
            column = reshaped(column.values, shape)
        columns.append(column)
    return columns
