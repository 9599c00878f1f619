"""Tar and zip archives of samples, in the WebDataset convention.

The files `a/b.jpg` and `a/b.seg.png` are the columns "jpg" and "seg.png" of the sample "a/b".
"""

from __future__ import annotations

import copy
import itertools
import os
import tarfile
from collections.abc import Generator, Iterator
from typing import Any

from tensorflow_io.python.sources.columns.cells import batch_of, text_cells
from tensorflow_io.python.sources.columns.leaves import Leaf
from tensorflow_io.python.sources.files.compression import CUT_SHORT
from tensorflow_io.python.sources.files.format import Piece, Rows, TableFile, in_runs
from tensorflow_io.python.sources.files.inputs import InputFile, Stream, open_zip
from tensorflow_io.python.sources.files.sampled import SampledFile

KEY = "__key__"

_Sample = dict[str, bytes | None]


def _split(name: str) -> tuple[str, str] | None:
    """A member's sample and column; None if it is hidden."""
    *folders, base = (part for part in name.split("/") if part != ".")
    if base.startswith((".", "__")) or base == "_SUCCESS" or "__MACOSX" in folders:
        return None
    stem, _, column = base.partition(".")
    return "/".join([*folders, stem]), column.lower() or "data"


class _Samples(SampledFile):
    def parse(self, records: list[_Sample], tops: set[str] | None) -> Rows:
        names = dict.fromkeys(name for record in records for name in record)
        leaves = [Leaf((name,), "string" if name == KEY else "binary") for name in names]
        columns = [text_cells(leaf, [each.get(leaf.name) for each in records]) for leaf in leaves]
        return len(records), batch_of(columns)


class TarFile(_Samples):
    """A sample's files must follow one another."""

    ending = bytes(2 * tarfile.BLOCKSIZE)

    def __init__(self, file: InputFile, infer_rows: int | None = None) -> None:
        super().__init__(file)
        self.sample(infer_rows)

    def records(self, tops: set[str] | None) -> Generator[tuple[Any, int], None, None]:
        sample: _Sample = {}
        size = 0
        for key, column, data, _ in self._members(tops):
            if sample and sample[KEY] != key:
                yield sample, size
                sample, size = {}, 0
            if column in sample:
                raise ValueError(f"the sample {os.fsdecode(key)!r} has two {column!r} files.")
            sample |= {KEY: key, column: data}
            size += len(data or b"")
        if sample:
            yield sample, size

    def starts(self) -> Iterator[int]:
        samples = itertools.groupby(self._members(set()), lambda member: member[0])
        return (next(members)[3] for _, members in samples)

    def _members(self, tops: set[str] | None) -> Iterator[tuple[bytes, str, Any, int]]:
        """Each file's sample, column, contents and first byte."""
        with self.file.stream() as stream:
            try:
                with tarfile.open(fileobj=stream, mode="r|", tarinfo=_StrictInfo) as archive:
                    while info := archive.next():
                        archive.members.clear()  # type: ignore[attr-defined]
                        if info.isdir() or not (parts := _split(info.name)):
                            continue
                        if not info.isfile():
                            raise ValueError(
                                f"{info.name!r} is a link or a device. Make the archive with "
                                "`tar --dereference --hard-dereference`."
                            )
                        data = None
                        if tops is None or parts[1] in tops:
                            data = Stream(archive.extractfile(info)).exactly(info.size)
                        yield os.fsencode(parts[0]), parts[1], data, info.offset
            except tarfile.TarError as error:
                raise EOFError(f"it is not a whole tar archive: {CUT_SHORT}") from error
            while stream.read(1 << 20):  # At its end, a compressed stream verifies its checksum.
                pass


class _StrictInfo(tarfile.TarInfo):
    """tarfile takes a damaged or missing header for the end of the archive."""

    @classmethod
    def fromtarfile(cls, archive: Any) -> Any:  # type: ignore[override]
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if isinstance(error, tarfile.EOFHeaderError):  # type: ignore[attr-defined]
                raise
            raise tarfile.ReadError(str(error)) from error


class ZipFile(_Samples):
    """A sample's files may lie anywhere. Samples come in the order of their first files."""

    def __init__(self, file: InputFile) -> None:
        super().__init__(file)
        self._samples: dict[str, dict[str, str]] = {}
        total = 0
        with file.seekable() as source, open_zip(source) as archive:
            for info in archive.infolist():
                if not info.is_dir() and (parts := _split(info.filename)):
                    sample = self._samples.setdefault(parts[0], {})
                    if sample.setdefault(parts[1], info.filename) is not info.filename:
                        raise ValueError(f"the sample {parts[0]!r} has two {parts[1]!r} files.")
                    total += info.file_size
        names = dict.fromkeys(name for sample in self._samples.values() for name in sample)
        self.leaves = [Leaf((KEY,), "string"), *(Leaf((name,), "binary") for name in names)]
        self.rows = len(self._samples)
        self._row_bytes = total // max(1, self.rows)

    def indexed(self) -> TableFile:
        indexed = copy.copy(self)
        runs = in_runs((sample, self._row_bytes) for sample in self._samples.items())
        indexed._pieces = [Piece(len(run), dict(run)) for run in runs] if self.file.plain else ()
        return indexed

    def only(self, piece: Piece) -> SampledFile:
        reader = copy.copy(self)
        reader._samples = piece.where
        return reader

    def records(self, tops: set[str] | None) -> Generator[tuple[Any, int], None, None]:
        with self.file.seekable() as source, open_zip(source) as archive:

            def content(name: str) -> bytes:
                with archive.open(name) as member:
                    return Stream(member).exactly(archive.getinfo(name).file_size)

            for key, names in self._samples.items():
                sample = {c: content(name) for c, name in names.items() if not tops or c in tops}
                yield {KEY: os.fsencode(key), **sample}, sum(map(len, sample.values()))
