"""The source that reads files of any format as one table."""

from __future__ import annotations

import copy
import dataclasses
import functools
import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from tensorflow_io.python import storage
from tensorflow_io.python.sources import layouts, registry
from tensorflow_io.python.sources.base import BLOCK_BYTES, Block, Source, rows_per_block
from tensorflow_io.python.sources.columns import leaves as schemas
from tensorflow_io.python.sources.columns.casts import conform
from tensorflow_io.python.sources.columns.cells import Cells
from tensorflow_io.python.sources.columns.choice import choose
from tensorflow_io.python.sources.columns.conditions import Condition
from tensorflow_io.python.sources.columns.filters import Filter
from tensorflow_io.python.sources.columns.leaves import Leaf, Path
from tensorflow_io.python.sources.columns.nulls import NullPolicy
from tensorflow_io.python.sources.errors import blaming
from tensorflow_io.python.sources.files import detection, opening
from tensorflow_io.python.sources.files.file_list import FileList, Inputs
from tensorflow_io.python.sources.files.format import Piece, Rows, TableFile
from tensorflow_io.python.sources.files.partitions import Partitions
from tensorflow_io.python.sources.files.scanned import ScannedFile
from tensorflow_io.python.sources.layouts.base import Layout
from tensorflow_io.python.sources.tables.agreement import LateCheck, as_declared, check_related
from tensorflow_io.python.sources.tables.open_files import FEW_FILES, OpenFiles
from tensorflow_io.python.sources.tables.stored_surveys import Shelf
from tensorflow_io.python.sources.tables.surveyor import Cut, Surveyor

NAME = "table"

_SMALL_FILES_AHEAD = 8
_FILES_CUT = 32


@registry.source(NAME)
class FileTable(Source):
    """The arguments are those of `tfio.read`, as JSON, and these:

    Args:
        options: The format's own options.
        shapes: By column name, the shape that its values are to have.
        count: Whether to read the pieces whose length is not stored, to learn it.
        uses_layout: False reads the files of a published data set as if they were any others.

    A part is a piece of a file. But where the columns are taken from the first files alone, the
    others stay closed until they are read, and then a part is a whole file.
    """

    guesses_row_bytes = lends_blocks = True

    def __init__(
        self,
        urls: str | Sequence[str],
        format: str | None = None,
        options: Mapping[str, Any] | None = None,
        columns: Sequence[str | int] | None = None,
        dtypes: Mapping[str, str] | None = None,
        shapes: Mapping[str, Sequence[int | None]] | None = None,
        filter: Condition | None = None,
        fill: Mapping[str, Any] | None = None,
        nulls: str = "fill",
        on_bad_file: str = "error",
        count: bool = False,
        split: str | None = None,
        version: int | str | None = None,
        infer_files: int | None = None,
        uses_layout: bool = True,
    ) -> None:
        if infer_files is not None and (type(infer_files) is not int or infer_files < 1):
            raise ValueError(f"infer_files= is a number of files or None, not {infer_files!r}.")
        urls = [urls] if isinstance(urls, str) else urls
        self.name = storage.redact(urls[0]) + (f" and {len(urls) - 1} more" if urls[1:] else "")
        self._bad = bad = opening.BadFiles(on_bad_file)
        format = None if format is None else detection.canonical(format)
        on_missing = bad.report if bad.skipping else None
        request = layouts.Request(
            urls, format, options or {}, split, version, filter, dtypes or {}, on_missing
        )
        if uses_layout:
            layout = layouts.resolve(request)
        else:
            layout = Layout(request.plain_files(), format, request.options)
        # Its listing takes several times the room of the list of files.
        del request
        dtypes, shapes = {**layout.dtypes, **(dtypes or {})}, {**layout.shapes, **(shapes or {})}
        self._condition = filter
        listed = self._list(urls, layout, dtypes)

        def guess_cut(schema: Sequence[Leaf]) -> Cut | None:
            try:
                schema = self._with_partitions(schema)
                return self._cut_for(*choose(schema, columns, dtypes, shapes, None))
            except ValueError:
                return None

        first = self._first_files(listed, None if count else infer_files)
        self.surveyor = self._survey(listed if first is None else listed.take(first), guess_cut)
        self.files, self._is_lazy = self.surveyor.files, first is not None
        if self._is_lazy:
            self.files = self.files.among(listed)
        elif len(self.files) < len(listed):
            self._keep_files(self.surveyor.kept)
        self.format = self.files.format
        self.surveyor.warn_of_doubts()

        with blaming(self.name):
            #: Every leaf, in the type that holds it in all the files.
            self.schema = self._with_partitions(self._stored_leaves())
            typed, self.columns = choose(self.schema, columns, dtypes, shapes, self.name)
            self._asked = {leaf.path for leaf in set(typed) - set(self.schema)}
            self._cut = self._cut_for(typed, self.columns)
            self._nulls = NullPolicy(self.columns, nulls, fill)
        self.fields, self.paths = self._nulls.fields, self._nulls.paths
        self._filter, self._leaves = self._cut.keep, self._cut.leaves or []
        self._thinned = bool(self._filter) or self._nulls.drops or bad.skipping
        stored = [leaf for leaf in self.schema if leaf.path not in self._from_folders]
        inferred = {leaf.path for leaf in self._leaves} - self._asked
        self._late_check = LateCheck(stored, inferred, wants_all=columns is None)
        self._plan()
        self.can_count = self._is_lazy and not self._thinned and self._recorded_rows is None
        if count:
            self.part_rows = [
                self._count(i) if n is None else n for i, n in enumerate(self.part_rows)
            ]

    def _list(self, urls: Sequence[str], layout: Layout, dtypes: Mapping[str, str]) -> FileList:
        """The files to read, found without opening any but zip archives."""
        listed = FileList.of(layout.files)
        self.layout = dataclasses.replace(layout, files=listed, rows=None, partitions=None)
        self.version, self.inputs = listed.digest(), Inputs(listed)
        if layout.version is not None:
            self.pinned = {"version": layout.version}
            self.version = self.version and f"{self.version} {layout.version}"
        folders = [url.rstrip("/") + "/" for url in urls]
        shared = os.path.commonprefix([*folders, listed.prefix])  # noqa: RUF071
        self._folder = shared[: shared.rfind("/") + 1]

        self._recorded_rows = None if layout.rows is None else np.array(layout.rows, np.int64)
        if layout.rows is None and layout.partitions is None:
            listed = opening.unpack(listed, layout.format, self._bad)
        self._partitions = layout.partitions or Partitions.of_folders(urls, listed)
        with blaming(self.name):
            passing = self._partitions.passing(self._condition, dtypes)
        if passing is None or len(passing) == len(listed):
            return listed
        # The first file stays to give the columns, even if no row can pass.
        self._keep_files(passing or [0])
        return listed.take(passing or [0])

    def _keep_files(self, numbers: Sequence[int]) -> None:
        self._partitions = self._partitions.take(numbers)
        if self._recorded_rows is not None:
            self._recorded_rows = self._recorded_rows[list(numbers)]

    def _first_files(self, listed: FileList, infer_files: int | None) -> Sequence[int] | None:
        """Those that give the columns. None if all do."""
        if self._recorded_rows is not None:
            return np.flatnonzero(self._recorded_rows)[: infer_files or 1].tolist() or [0]
        return range(infer_files) if infer_files and infer_files < len(listed) else None

    def _survey(self, listed: FileList, guess_cut: Callable[..., Cut | None]) -> Surveyor:
        layout = self.layout
        reading = [layout.options, layout.version if layout.view else None]
        # A folder must lie inside a store, and "s3://" is what two buckets have in common.
        folder = "" if self._folder.endswith("://") else self._folder
        given = layout.format, layout.options, layout.view, self._bad
        return Surveyor(listed, *given, Shelf(folder, reading), guess_cut)

    def _stored_leaves(self) -> list[Leaf]:
        found = self.surveyor.schemas()
        for name, leaves in found:
            check_related(*found[0], name, leaves)
        return as_declared(schemas.unify(found, self.files.kind.untyped), self.layout.schema)

    def _with_partitions(self, leaves: Sequence[Leaf]) -> list[Leaf]:
        stored = {leaf.path[0] for leaf in leaves}
        self._from_folders = {x.path for x in self._partitions.leaves if x.path[0] not in stored}
        return [*leaves, *(x for x in self._partitions.leaves if x.path in self._from_folders)]

    def _cut_for(self, typed: Sequence[Leaf], chosen: Sequence[tuple[Path, Leaf]]) -> Cut:
        keep = None if self._condition is None else Filter(self._condition, typed)
        needed = {leaf.path: leaf for _, leaf in chosen} | (keep.leaves if keep else {})
        return Cut(list(needed.values()), keep, self._condition)

    def _plan(self) -> None:
        lengths: list[Any]
        if not self._is_lazy:
            counts, lengths = self.surveyor.parts(self._cut)
        else:
            counts, recorded = np.ones(len(self.files), np.int32), self._recorded_rows
            lengths = [None] * len(counts) if recorded is None else recorded.tolist()
        #: The number of the first part after each file.
        self._ends = np.cumsum(counts)
        self._lengths = lengths or [0]
        self.part_rows = [None] * len(self._lengths) if self._thinned else self._lengths
        self._pieces = functools.lru_cache(_FILES_CUT)(
            functools.partial(_pieces_of, self.files, self._cut)
        )
        self.row_bytes = self.surveyor.row_bytes(self._leaves)
        self.surveyor.finish()
        if self.row_bytes > schemas.MAX_ROW_BYTES:
            raise ValueError(
                f"{self.name}: a row takes {self.row_bytes} bytes, and the limit is "
                f"{schemas.MAX_ROW_BYTES >> 20} MiB. Choose fewer columns, or save smaller rows."
            )
        self.block_rows = rows_per_block(self.row_bytes)
        first = self.files.listed[0]
        # Each part that is started holds its buffers until it ends.
        short = (self._lengths[0] or math.inf) <= 2 * self.block_rows or first.is_small
        small = first.remote and first.size < BLOCK_BYTES
        self.parts_ahead = _SMALL_FILES_AHEAD if small else 2 if short else 1

    def indexed(self) -> Source:
        kind = self.files.kind
        needs_scan = kind.indexed is not TableFile.indexed
        if self._is_lazy and needs_scan and None not in self.part_rows:
            return self
        indexed = copy.copy(self)
        if self._is_lazy:
            indexed._survey_all()
        if issubclass(kind, ScannedFile) and None not in indexed._lengths:
            # This saves what each scan found, so that no other process has to repeat it.
            for file in indexed.files if len(indexed.files) <= FEW_FILES else ():
                file.indexed()
        elif needs_scan:
            indexed._cut = dataclasses.replace(self._cut, indexed=True)
            indexed._plan()
        return indexed

    def _survey_all(self) -> None:
        self.surveyor = self._survey(self.files.listed, lambda _: self._cut)
        self.files, self._is_lazy, self.can_count = self.surveyor.files, False, False
        self._keep_files(self.surveyor.kept)
        self.surveyor.warn_of_doubts()
        for name, leaves in self.surveyor.schemas():
            with blaming(name):
                self._late_check.of_leaves(leaves, self.files.kind.untyped)
        self._plan()

    def _file_of(self, part: int) -> int:
        return int(np.searchsorted(self._ends, part, "right")) % len(self._ends)

    def _open(self, part: int) -> tuple[TableFile, Sequence[Piece]]:
        """The reader of a part's file, and the pieces of the part."""
        number = self._file_of(part)
        file, pieces = self._pieces(number)
        if self._is_lazy:
            return file, pieces
        first = int(self._ends[number - 1]) if number else 0
        if [piece.rows for piece in pieces[part - first :][:1]] != [self._lengths[part]]:
            raise ValueError(
                "its rows are not those that were counted, though its size and time are the same. "
                "Touch the file, and open it again."
            )
        return file, [pieces[part - first]]

    def origin(self, part: int, row: int) -> tuple[str, int]:
        file, pieces = self._open(part)
        row = self._unthinned(part, row)
        for piece in pieces:
            if piece is pieces[-1] or piece.rows is None or row < piece.rows:
                break
            row -= piece.rows
        return file.file.name, file.row_number(piece, self._leaves, row)

    def _unthinned(self, part: int, row: int) -> int:
        """The number that a row has in its piece, counting those that are filtered out."""
        first = 0
        for columns, keep in self._filtered(part, 0) if self._thinned else ():
            keep = np.ones(len(columns[0]), bool) if keep is None else keep
            kept = np.flatnonzero(keep & self._nulls.keeps(columns))
            if row < len(kept):
                return first + int(kept[row])
            first, row = first + len(keep), row - len(kept)
        return first + row

    def _count(self, part: int) -> int:
        with blaming(self.part_name(part)):
            return sum(len(block[0]) for block in self.read(part, 0))

    def part_name(self, part: int) -> str:
        return self.files.listed.name(self._file_of(part))

    @functools.cached_property
    def _seeks(self) -> bool:
        """One file answers for all, so that planning a shuffle need not open the others."""
        return self.files.kind.seek is not TableFile.seek and self.surveyor.files[0].seeks

    def seek(self, part: int, row: int) -> int:
        if self._thinned or not row or not self._seeks:
            return 0
        with blaming(self.part_name(part)):
            file, pieces = self._open(part)
        return file.seek(pieces[0], self._leaves, row) if len(pieces) == 1 else 0

    def read(self, part: int, start: int) -> Iterator[Block]:
        for columns in self.cells(part, start):
            block = self._nulls.apply(columns, self.part_name(part))
            if len(block[0]):
                yield block

    def cells(self, part: int, start: int = 0) -> Iterator[list[Cells]]:
        """The chosen columns of the rows that pass the filter, with their nulls still marked."""
        for columns, keep in self._filtered(part, start):
            if keep is None or keep.all():
                yield columns
            elif keep.any():
                yield [cells.where(keep) for cells in columns]

    def _filtered(self, part: int, start: int) -> Iterator[tuple[list[Cells], np.ndarray | None]]:
        for rows, found in self._blocks(part, start):
            found = dict(found)
            for leaf in self._leaves:
                if leaf.path in self._from_folders:
                    found[leaf.path] = self._partitions.cells(self._file_of(part), leaf, rows)
            batch = {x.path: conform(found, x, rows, x.path in self._asked) for x in self._leaves}
            columns = [batch[leaf.path] for _, leaf in self.columns]
            yield columns, None if self._filter is None else self._filter.matches(batch, rows)

    def _blocks(self, part: int, start: int) -> Iterator[Rows]:
        name, pieces = self.part_name(part), []
        if self._lengths[part] != 0:
            with self._bad.reading(name):
                file, found = self._open(part)
                pieces = [piece for piece in found if piece.rows != 0]
        if pieces and self._is_lazy:
            # Such a file is not damaged, so it is never skipped.
            self._late_check.of_file(file)
        with self._bad.reading(name):
            for piece in pieces:
                blocks = file.file.verified(file.read(piece, self._leaves, start))
                yield from (each for each in blocks if each[0])


def _pieces_of(files: OpenFiles, cut: Cut, number: int) -> tuple[TableFile, Sequence[Piece]]:
    reader = cut.reader(files[number])
    return reader, cut.pieces(reader)
