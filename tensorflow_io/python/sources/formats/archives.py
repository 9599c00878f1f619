"""Tar and zip archives of samples, in the WebDataset convention.

The files `a/b.jpg` and `a/b.seg.png` are the columns "jpg" and "seg.png" of the sample "a/b".
"""

from __future__ import annotations

import collections
import copy
import itertools
import os
import tarfile
import warnings
from collections.abc import Generator, Iterator
from typing import Any

from tensorflow_io.python.sources import index
from tensorflow_io.python.sources.columns.cells import batch_of, text_cells
from tensorflow_io.python.sources.columns.leaves import Leaf
from tensorflow_io.python.sources.files.compression import CUT_SHORT
from tensorflow_io.python.sources.files.format import Piece, Rows, TableFile, in_runs
from tensorflow_io.python.sources.files.inputs import InputFile, Stream, check_zip, open_zip
from tensorflow_io.python.sources.files.sampled import SampledFile

KEY = "__key__"

# tar pads an archive to whole records, which are 10 KiB unless `tar -b` asks for up to this.
_LARGEST_RECORD_BYTES = 2 << 20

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
    """A sample's files must follow one another.

    `ignore_zeros` reads on past the blocks of zeros that end an archive, as `tar -i` does.
    """

    ending = bytes(2 * tarfile.BLOCKSIZE)

    def __init__(
        self, file: InputFile, infer_rows: int | None = None, ignore_zeros: bool = False
    ) -> None:
        super().__init__(file)
        self._whole, self._ignore_zeros = file, ignore_zeros
        #: By topic, the warnings that have been given.
        self._doubts: dict[str, str] = {}
        self.sample(infer_rows)

    def records(self, tops: set[str] | None) -> Generator[tuple[Any, int], None, None]:
        for sample, _ in self._samples(tops):
            yield sample, sum(len(data or b"") for name, data in sample.items() if name != KEY)

    def starts(self) -> Iterator[int]:
        yield from (start for _, start in self._samples(set()))
        index.save(self._doubts_key, self._doubts)

    def indexed(self) -> TableFile:
        indexed = super().indexed()
        # A piece cannot see that its samples recur in another, so the whole is checked once.
        if (doubts := index.load(self._doubts_key)) is not None:
            for topic, message in doubts.items():
                self._warn(topic, message)
        elif self._doubts_key and self.file.is_stored_raw:
            collections.deque(self._samples(set()), 0)
        return indexed

    @property
    def _doubts_key(self) -> Any:
        return self.index_key and [self.index_key, "doubts"]

    def _warn(self, topic: str, message: str) -> None:
        self._doubts[topic] = message
        warnings.warn(f"{self._whole.name}: {message}", stacklevel=1)

    def _samples(self, tops: set[str] | None) -> Iterator[tuple[_Sample, int]]:
        """Each sample and its first byte."""
        # To keep this small, it maps the hash of each key to a number for its set of columns.
        seen: dict[int, int] = {}
        layouts: dict[frozenset[str], int] = {}
        repeats = False
        for key, members in itertools.groupby(self._members(tops), lambda member: member[0]):
            sample: _Sample = {KEY: key}
            first = None
            for _, column, data, start in members:
                if column in sample:
                    raise ValueError(f"the sample {os.fsdecode(key)!r} has two {column!r} files.")
                sample[column], first = data, start if first is None else first
            layout = layouts.setdefault(frozenset(sample), len(layouts))
            if seen.get(hash(key), layout) != layout:
                raise ValueError(
                    f"the files of the sample {os.fsdecode(key)!r} do not follow one another. "
                    "Unpack the archive and make it again with `tar --sort=name`, or as a zip."
                )
            if hash(key) in seen and not repeats:
                repeats = True
                self._warn(
                    "repeats",
                    f"the sample {os.fsdecode(key)!r} comes twice, and both are read. If the later "
                    "replaces the earlier, unpack the archive and make it again.",
                )
            seen[hash(key)] = layout
            yield sample, first or 0

    def _members(self, tops: set[str] | None) -> Iterator[tuple[bytes, str, Any, int]]:
        """Each file's sample, column, contents and first byte."""
        with self.file.stream() as stream:
            base = stream.tell()
            try:
                with tarfile.open(
                    fileobj=stream, mode="r|", tarinfo=_StrictInfo, ignore_zeros=self._ignore_zeros
                ) as archive:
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
                    self._check_end(archive.fileobj, base + archive.offset)
            except tarfile.TarError as error:
                raise EOFError(f"it is not a whole tar archive: {CUT_SHORT}") from error

    def _check_end(self, rest: Any, end: int) -> None:
        """tarfile stops at a block of zeros, here at byte `end`, whatever comes after it."""
        length, stray = tarfile.BLOCKSIZE, False
        # Reading to its end also makes a compressed stream verify its checksum.
        while data := rest.read(1 << 20):
            length, stray = length + len(data), stray or bool(data.strip(b"\0"))
            if b"u" in data[257 :: tarfile.BLOCKSIZE] and b"ustar" in data:
                raise ValueError(
                    f"more files follow the zeros at byte {end}. If it is several archives in "
                    "one, pass ignore_zeros=True. Otherwise it is damaged: copy it again."
                )
        length -= len(self.ending) * (self.file is not self._whole)
        if length > _LARGEST_RECORD_BYTES + len(self.ending):
            raise EOFError(f"its files end at byte {end}, {length} bytes early: {CUT_SHORT}")
        if stray or length > len(self.ending) + -(end + len(self.ending)) % tarfile.RECORDSIZE:
            self._warn(
                "end",
                f"its files end at byte {end}, but {length} bytes follow, which is not how tar "
                "pads by default. If a download or copy stopped half-way, samples are missing: "
                "get it again. If the archive is whole, pass ignore_zeros=True.",
            )


class _StrictInfo(tarfile.TarInfo):
    """tarfile takes a damaged or missing header for the end of the archive."""

    @classmethod
    def fromtarfile(cls, archive: Any) -> Any:  # type: ignore[override]
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if isinstance(error, tarfile.EOFHeaderError):  # type: ignore[attr-defined]
                raise
            if archive.ignore_zeros and isinstance(error, tarfile.EmptyHeaderError):  # type: ignore[attr-defined]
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
            check_zip(file, archive, {x for each in self._samples.values() for x in each.values()})
        names = dict.fromkeys(name for sample in self._samples.values() for name in sample)
        self.leaves = [Leaf((KEY,), "string"), *(Leaf((name,), "binary") for name in names)]
        self.rows = len(self._samples)
        self._row_bytes = total // max(1, self.rows)

    def indexed(self) -> TableFile:
        indexed = copy.copy(self)
        runs = in_runs((sample, self._row_bytes) for sample in self._samples.items())
        indexed._pieces = (
            [Piece(len(run), dict(run)) for run in runs] if self.file.is_stored_raw else ()
        )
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
