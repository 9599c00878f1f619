"""Arrow IPC files and streams, and Feather 1 and 2."""

from __future__ import annotations

import struct
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from tensorflow_io.python.sources.base import BLOCK_BYTES
from tensorflow_io.python.sources.columns.filters import Filter
from tensorflow_io.python.sources.columns.from_arrow import (
    cells_of,
    distinct_names,
    in_blocks,
    leaves_of,
    pyarrow,
)
from tensorflow_io.python.sources.columns.leaves import Leaf
from tensorflow_io.python.sources.files.compression import CUT_SHORT
from tensorflow_io.python.sources.files.format import Piece, Rows, TableFile, in_runs
from tensorflow_io.python.sources.files.inputs import InputFile, Ranges
from tensorflow_io.python.sources.formats.arrow_windows import windows
from tensorflow_io.python.storage.workers import map_ahead

# A local record batch above this size is read in windows, and never held whole.
_HUGE_BYTES = 32 << 20


def checked(batches: Iterable[Any]) -> Iterator[Any]:
    """Arrow trusts the offsets in what it reads, and following a bad one would crash."""
    for batch in batches:
        try:
            batch.validate(full=True)
        except pyarrow().ArrowInvalid:
            # That also judges values, such as a decimal's digits, which are safe to read anyway.
            batch.validate()
            for column in batch.columns:
                column.view(_layout_of(column.type)).validate(full=True)
        yield batch


def _layout_of(kind: Any) -> Any:
    """A type that is stored as `kind` is, but for which every value is valid."""
    pa, types = pyarrow(), pyarrow().types
    if isinstance(kind, pa.BaseExtensionType):
        return _layout_of(kind.storage_type)
    if types.is_dictionary(kind):
        return pa.dictionary(kind.index_type, _layout_of(kind.value_type))
    if types.is_struct(kind):
        return pa.struct([(field.name, _layout_of(field.type)) for field in kind])
    if types.is_list(kind) or types.is_map(kind):
        return pa.list_(_layout_of(kind.field(0).type))
    if types.is_large_list(kind):
        return pa.large_list(_layout_of(kind.value_type))
    if types.is_fixed_size_list(kind):
        return pa.list_(_layout_of(kind.value_type), kind.list_size)
    if types.is_decimal(kind) or types.is_date(kind) or types.is_time(kind):
        return pa.binary(kind.bit_width // 8)
    texts = {"string": pa.binary, "large_string": pa.large_binary, "string_view": pa.binary_view}
    return texts[str(kind)]() if str(kind) in texts else kind


class ArrowFile(TableFile):
    def __init__(self, file: InputFile) -> None:
        super().__init__(file)
        #: The rows and bytes of each record batch, if the file lists them.
        self.batches: list[tuple[int, int]] = []
        if file.head.startswith(b"FEA1"):
            table = self._feather_1()
            schema, self.rows = table.schema, len(table)
        elif file.head.startswith(b"ARROW1"):
            listed = _list_batches(file.ranges(), 16 if file.remote else 0)
            self.batches = [(rows, size) for rows, _, size in listed]
            self._bodies = [(start, size) for _, start, size in listed]
            self.rows = sum(rows for rows, _ in self.batches)
            with file.for_arrow() as source:
                schema = pyarrow().ipc.open_file(source).schema
        else:
            with file.stream() as stream:
                schema = pyarrow().ipc.open_stream(stream).schema
        self.leaves = leaves_of(schema)
        self._names = distinct_names(schema.names)

    def pieces(self, leaves: Sequence[Leaf], keep: Filter | None) -> Sequence[Piece]:
        if not self.batches:
            return [Piece(self.rows)]
        # Opening a piece parses the footer and reads the dictionaries, so pieces are not small.
        runs = in_runs(((i, size) for i, (_, size) in enumerate(self.batches)), 4 * BLOCK_BYTES)
        return [Piece(sum(self.batches[i][0] for i in run), run) for run in runs]

    def read(self, piece: Piece, leaves: Sequence[Leaf], start: int) -> Iterator[Rows]:
        for block in self.blocks(piece, {leaf.path[0] for leaf in leaves}):
            yield len(block), cells_of(block, leaves)

    def batch_lengths(self) -> list[int]:
        if self.rows is not None:
            return [rows for rows, _ in self.batches] or [self.rows]
        with self.file.stream() as stream:
            return [len(batch) for batch in pyarrow().ipc.open_stream(stream)]

    def blocks(self, piece: Piece, tops: set[str]) -> Iterator[Any]:
        ipc = pyarrow().ipc
        if self.file.head.startswith(b"FEA1"):
            yield from in_blocks(checked(self._feather_1().to_batches()))
            return
        if piece.where is None:
            with self.file.stream() as stream:
                yield from in_blocks(checked(ipc.open_stream(stream)))
            return

        fields = [index for index, name in enumerate(self._names) if name in tops] or [0]
        names = [self._names[index] for index in fields]
        some = fields if len(fields) < len(self._names) else None
        options = ipc.IpcReadOptions(included_fields=some, use_threads=False)

        def batches(source: Any) -> Iterator[Any]:
            reader = ipc.open_file(source, options=options)
            for index in piece.where:
                body, cut = self._bodies[index], None
                if body[1] > _HUGE_BYTES and not self.file.remote:
                    cut = windows(self.file.ranges(), index, body, fields)
                for batch in cut or [reader.get_batch(index)]:
                    yield batch.rename_columns(names)

        with self.file.for_arrow() as source:
            yield from in_blocks(checked(batches(source)))

    def _feather_1(self) -> Any:
        with self.file.for_arrow() as source, warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*[Ff]eather")
            return pyarrow("feather").read_table(source, use_threads=False)


def _list_batches(file: Ranges, requests: int) -> list[tuple[int, int, int]]:
    """The rows of each record batch, and the start and size of its body.

    pyarrow gives a record batch's length only by reading it, so this looks in its header.
    The file ends: footer, int32 footer size, "ARROW1". Field 3 of the footer lists the batches as
    (int64 offset, int32 header size, padding, int64 body size). A header is 4 or 8 bytes of prefix
    and a Message, whose field 2 is a RecordBatch, whose field 0 is the length.
    """
    size, magic = struct.unpack("<i6s", file.at(file.length - 10, 10))
    if magic != b"ARROW1":
        raise EOFError(f"it has no Arrow footer: {CUT_SHORT}")

    def describe(block: tuple[int, int, int]) -> tuple[int, int, int]:
        header = bytes(file.at(block[0], block[1]))
        message = header[8:] if header.startswith(b"\xff\xff\xff\xff") else header[4:]
        place = _field(message, _field(message, 0, 2), 0)
        rows = struct.unpack_from("<q", message, place)[0] if place else 0
        if rows < 0 or not 0 <= block[2] <= file.length:
            raise EOFError(CUT_SHORT)
        return rows, block[0] + block[1], block[2]

    try:
        footer = bytes(file.at(file.length - 10 - size, size))
        if not (place := _field(footer, 0, 3)):
            return []
        vector = _follow(footer, place)
        count = struct.unpack_from("<I", footer, vector)[0]
        blocks = struct.iter_unpack("<qi4xq", footer[vector + 4 : vector + 4 + 24 * count])
        return list(map_ahead(describe, blocks, requests) if requests else map(describe, blocks))
    except struct.error:
        raise EOFError(CUT_SHORT) from None


def _follow(data: bytes, place: int) -> int:
    return place + struct.unpack_from("<I", data, place)[0]


def _field(data: bytes, pointer: int, index: int) -> int:
    """Where a field of the FlatBuffers table at `pointer` lies; 0 if it has its default."""
    table = _follow(data, pointer)
    layout = table - struct.unpack_from("<i", data, table)[0]
    if 4 + 2 * index >= struct.unpack_from("<H", data, layout)[0]:
        return 0
    offset = struct.unpack_from("<H", data, layout + 4 + 2 * index)[0]
    return table + offset if offset else 0
