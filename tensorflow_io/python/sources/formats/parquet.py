"""Parquet."""

from __future__ import annotations

import fractions
import itertools
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tensorflow_io.python.sources.base import BLOCK_BYTES, rows_per_block
from tensorflow_io.python.sources.columns.filters import Filter
from tensorflow_io.python.sources.columns.from_arrow import leaves_of, pyarrow
from tensorflow_io.python.sources.columns.leaves import NANOSECONDS, Leaf, Path, refuse, unreadable
from tensorflow_io.python.sources.files.compression import CUT_SHORT
from tensorflow_io.python.sources.files.format import Piece, Rows, TableFile, arrow_rows, in_runs
from tensorflow_io.python.sources.files.inputs import InputFile, Ranges
from tensorflow_io.python.sources.formats import parquet_int96

# A remote piece up to this size is fetched at once. A larger one streams, through buffers that
# add up to this.
_FETCH_BYTES = 32 << 20
_LOCAL_BUFFER_BYTES = 64 << 10
_TRIAL_ROWS = 64
_TAIL_BYTES = 64 << 10
_NO_KEYS = "is encrypted, and tfio takes no keys"


class ParquetFile(TableFile):
    cuts_by_columns = cuts_by_filter = True

    def __init__(self, file: InputFile) -> None:
        super().__init__(file)
        with file.for_arrow() as source:
            if isinstance(source, Ranges):
                # pyarrow asks for these bytes, and the check for encryption reads some again.
                source.preload(
                    [(max(0, source.length - _TAIL_BYTES), min(source.length, _TAIL_BYTES))]
                )
            try:
                opened = pyarrow("parquet").ParquetFile(source, pre_buffer=False)
            except pyarrow().ArrowInvalid as error:
                if "magic bytes" not in str(error) and "file size" not in str(error).lower():
                    raise
                raise EOFError(f"it has no Parquet footer: {CUT_SHORT}") from error
            except OSError as error:
                if "encrypted metadata" not in str(error):
                    raise
                raise ValueError(
                    f"its footer {_NO_KEYS}. Read it with pyarrow and its keys, and pass the table "
                    "to tfio.IOTensor.from_arrow or save it again."
                ) from error
            self._metadata, schema = opened.metadata, opened.schema_arrow
            self._encrypted = _encrypted_columns(source, opened)
        self._count_rows()

        # Parquet stores one column for each leaf, in the same order.
        leaves = leaves_of(schema)
        stored = [self._metadata.schema.column(i).path for i in range(self._metadata.num_columns)]
        if len(stored) != len(leaves):
            raise ValueError("its columns are nested too deeply, or in a way that is not known.")
        self.leaves = [
            leaf.but(alias=alias) if leaf.levels else leaf
            for leaf, alias in zip(leaves, stored, strict=True)
        ]
        for index in self._encrypted:
            self.leaves[index] = unreadable(leaves[index].path, _NO_KEYS, blocking=True)
        self._index = {leaf.path: index for index, leaf in enumerate(leaves)}
        self._int96 = {
            path
            for path, index in self._index.items()
            if self._metadata.schema.column(index).physical_type == "INT96"
        }
        self._arrow_schema = (self._metadata.metadata or {}).get(b"ARROW:schema")
        #: Each leaf whose size the statistics tell, with the bytes of a value and of a usual row.
        self._varying = [
            (index, x, 8 if x.is_text else x.but(levels=()).row_bytes, x.row_bytes)
            for index, x in enumerate(self.leaves)
            if (x.is_text or x.levels) and not x.problem
        ]

    def _count_rows(self) -> None:
        metadata = self._metadata
        self._groups = [metadata.row_group(i) for i in range(metadata.num_row_groups)]
        self.rows = sum([group.num_rows for group in self._groups])
        # Some writers leave the total at zero.
        if metadata.num_rows not in (0, self.rows):
            raise EOFError(f"its row groups do not add up to its count of rows: {CUT_SHORT}")

    def alike(self, files: Sequence[InputFile]) -> Sequence[TableFile | None]:
        return [None if self._encrypted else self._twin(file) for file in files]

    def _twin(self, file: InputFile) -> ParquetFile | None:
        """Comparing a schema with a known one is far quicker than turning it into leaves."""
        pa = pyarrow()
        try:
            if file.is_small:
                start = tail = file.whole()
            else:
                start = file.head if file.is_stored_raw else b""
                tail = file.ranges().at(file.size - _TAIL_BYTES, _TAIL_BYTES) if start else b""
            length = int.from_bytes(tail[-8:-4], "little")
            if start[:4] != b"PAR1" or tail[-4:] != b"PAR1" or length + 12 > file.size:
                return None
            if length + 12 > len(tail):
                tail = file.ranges().at(file.size - length - 12, length + 12)
            reader = pyarrow("parquet").ParquetReader()
            reader.open(pa.BufferReader(tail), pre_buffer=False)
            metadata = reader.metadata
            if (
                length != metadata.serialized_size
                or not metadata.schema.equals(self._metadata.schema)
                or (metadata.metadata or {}).get(b"ARROW:schema") != self._arrow_schema
            ):
                return None
            twin = object.__new__(ParquetFile)
            twin.__dict__.update(self.__dict__, file=file, _metadata=metadata, index_key=None)
            twin._count_rows()
        except (ValueError, EOFError, OSError, pa.ArrowException):
            return None
        return twin

    @property
    def arrow_schema(self) -> Any:
        return self._metadata.schema.to_arrow_schema()

    def spans(self, piece: Piece) -> list[tuple[int, int]]:
        """The first row and the end of each run of the file's rows that a piece holds."""
        edges = [0, *itertools.accumulate(group.num_rows for group in self._groups)]
        return [(edges[index], edges[index + 1]) for index in piece.where]

    def weights(self) -> Mapping[Path, float]:
        group = next((group for group in self._groups if group.num_rows), None)
        weights = {}
        for index, leaf, value_bytes, usual_bytes in self._varying if group else ():
            chunk = group.column(index)  # type: ignore[union-attr]
            size = max(chunk.num_values, 0) * value_bytes
            size += max(chunk.total_uncompressed_size, 0) if leaf.is_text else 0
            weights[leaf.path] = size / group.num_rows - usual_bytes  # type: ignore[union-attr]
        return weights

    def pieces(self, leaves: Sequence[Leaf], keep: Filter | None) -> Sequence[Piece]:
        if len(self._groups) == 1 and self.rows and not (keep or self._encrypted):
            return [Piece(self.rows, [0])]
        columns = self._columns(leaves)
        sized = [
            (index, group.num_rows * self._group_row_bytes(group, columns))
            for index, group in enumerate(self._groups)
            if group.num_rows and (keep is None or keep.may_match(_Bounds(self, group)))
        ]
        return [Piece(sum(self._groups[i].num_rows for i in run), run) for run in in_runs(sized)]

    def row_number(self, piece: Piece, leaves: Sequence[Leaf], row: int) -> int:
        # A filter may have left out groups between those of the piece.
        for index in piece.where:
            if row < self._groups[index].num_rows:
                break
            row -= self._groups[index].num_rows
        return row + sum(group.num_rows for group in self._groups[:index])

    def row_bytes(self, leaves: Sequence[Leaf]) -> int:
        if not self.rows:
            return super().row_bytes(leaves)
        group = next(group for group in self._groups if group.num_rows)
        return self._group_row_bytes(group, self._columns(leaves))

    def read(self, piece: Piece, leaves: Sequence[Leaf], start: int) -> Iterator[Rows]:
        columns = self._columns(leaves)
        if not columns:
            step = rows_per_block(super().row_bytes(leaves))
            rows = piece.rows or 0
            yield from ((min(step, rows - first), {}) for first in range(0, rows, step))
            return
        with self.file.for_arrow() as source:
            buffer = _LOCAL_BUFFER_BYTES
            if self.file.remote:
                spans = [_span(self._groups[i].column(c)) for i in piece.where for c in columns]
                buffer = max(buffer, _FETCH_BYTES // max(4, len(columns)))
                if sum(length for _, length in spans) <= _FETCH_BYTES:
                    source.preload(spans)
                    buffer = 0

            def blocks(leaves: Sequence[Leaf], int96_unit: str) -> Iterator[Rows]:
                # Arrow's own allocator keeps what is freed, apart for each thread that has read.
                reader = pyarrow("parquet").ParquetReader(pyarrow().system_memory_pool())
                reader.open(
                    source,
                    metadata=self._metadata,
                    buffer_size=buffer,
                    pre_buffer=False,
                    page_checksum_verification=True,
                    coerce_int96_timestamp_unit=int96_unit,
                )
                return arrow_rows(self._batches(reader, piece.where, self._columns(leaves)), leaves)

            if times := [leaf for leaf in leaves if leaf.path in self._int96]:
                by_arrow = self._metadata.created_by.startswith("parquet-cpp")
                fine, coarse = blocks(leaves, "ns"), blocks(times, "ms")
                yield from parquet_int96.unwrapped(fine, coarse, times, by_arrow)
            else:
                yield from blocks(leaves, "ns")

    def _batches(self, reader: Any, groups: list[int], columns: list[int]) -> Iterator[Any]:
        names = list(dict.fromkeys(self.leaves[column].path[0] for column in columns))
        size = rows_per_block(self._group_row_bytes(self._groups[groups[0]], columns))
        # Dictionary encoding hides how long strings are, so a few rows are read first to see.
        unsure = any(self.leaves[c].is_text or self.leaves[c].ragged_rank for c in columns)
        first = min(size, _TRIAL_ROWS) if unsure else size
        for batch in reader.iter_batches(first, groups, columns, use_threads=False):
            if unsure and len(batch):
                reader.set_batch_size(
                    max(1, min(size, BLOCK_BYTES * len(batch) // (batch.nbytes + 1)))
                )
            yield batch if batch.schema.names == names else batch.rename_columns(names)

    def _columns(self, leaves: Sequence[Leaf]) -> list[int]:
        # `dtypes=` gives a column a type again, but no key.
        for index in self._encrypted & {self._index.get(leaf.path) for leaf in leaves}:
            raise refuse(self.leaves[index])
        own = self.own(leaves)
        # Arrow cannot assemble part of a map or of an extension type, so lists are read whole.
        whole = {leaf.path[0] for leaf in own if leaf.levels}
        more = [leaf for leaf in self.leaves if leaf.path[0] in whole and leaf.levels]
        return sorted({self._index[leaf.path] for leaf in own + more})

    def _group_row_bytes(self, group: Any, columns: Sequence[int]) -> int:
        total = 0
        for index in columns:
            leaf, chunk = self.leaves[index], group.column(index)
            size = max(chunk.num_values, 0) * (8 if leaf.is_text else leaf.but(levels=()).row_bytes)
            total += size + (max(chunk.total_uncompressed_size, 0) if leaf.is_text else 0)
        return max(1, total // group.num_rows)


def _encrypted_columns(source: Any, opened: Any) -> set[int]:
    """pyarrow aborts the process when asked for the metadata of one, but raises when reading it."""
    source.seek(-8, os.SEEK_END)
    footer_bytes = int.from_bytes(source.read(4), "little")
    # A footer that is plain though columns are encrypted has a signature after it.
    if footer_bytes == opened.metadata.serialized_size or not opened.num_row_groups:
        return set()
    found = set()
    for index in range(opened.metadata.num_columns):
        try:
            next(opened.reader.iter_batches(1, range(opened.num_row_groups), [index], False), None)
        except OSError as error:
            if "crypt" not in str(error):
                raise
            found.add(index)
    return found


class _Bounds:
    """A row group's statistics, as values of the leaf that is asked about."""

    def __init__(self, file: ParquetFile, group: Any) -> None:
        self._file, self._group = file, group

    def __call__(self, leaf: Leaf) -> tuple[Any, Any] | None:
        index = self._file._index.get(leaf.path)
        if index is None or leaf.path in self._file._int96:
            return None
        own, stats = self._file.leaves[index], self._group.column(index).statistics
        if stats is None or not stats.has_min_max or own.is_text != leaf.is_text:
            return None
        raw, logical = (stats.min_raw, stats.max_raw), stats.logical_type.type
        if own.is_text:
            return raw if stats.physical_type == "BYTE_ARRAY" else None
        if own.unit:
            if logical not in ("DATE", "TIME", "TIMESTAMP") or own.kind == "date[ms]":
                return None
            stored = "D" if logical == "DATE" else _unit(stats.logical_type)
            if stored != own.unit or not leaf.unit:
                return None
            scale = fractions.Fraction(NANOSECONDS[own.unit], NANOSECONDS[leaf.unit])
            return raw[0] * scale, raw[1] * scale
        narrowed = leaf.dtype != own.dtype and leaf.dtype in ("float16", "float32")
        if (
            logical == "DECIMAL"
            or narrowed
            or leaf.pattern
            or not isinstance(stats.min, int | float)
        ):
            return None
        return (stats.min, stats.max) if stats.min <= stats.max else None


def _unit(logical: Any) -> str | None:
    units = {"milliseconds": "ms", "microseconds": "us", "nanoseconds": "ns"}
    return next((unit for name, unit in units.items() if name in logical.to_json()), None)


def _span(chunk: Any) -> tuple[int, int]:
    start = chunk.data_page_offset
    if chunk.has_dictionary_page and 0 < chunk.dictionary_page_offset < start:
        start = chunk.dictionary_page_offset
    return start, chunk.total_compressed_size
