"""Opens the files of a table, and decides what a bad one means."""

from __future__ import annotations

import collections
import contextlib
import json
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from tensorflow_io.python.sources.errors import blaming
from tensorflow_io.python.sources.files import detection, listing
from tensorflow_io.python.sources.files.file_list import FileList
from tensorflow_io.python.sources.files.format import TableFile
from tensorflow_io.python.sources.files.inputs import InputFile, check_zip, open_zip
from tensorflow_io.python.sources.files.text import OtherEncoding
from tensorflow_io.python.storage.workers import map_ahead

T = TypeVar("T")

_TEXT_FORMATS = ("csv", "json")
_FILES_AT_ONCE = 16
# Opening a text file reads all of it, and an IOTensor opens its file once for each column.
_KEPT_FILES = 64

_lock = threading.Lock()
_kept: collections.OrderedDict[tuple[InputFile, str, str], TableFile] = collections.OrderedDict()


class BadFiles:
    """What to do about a file that is missing or damaged."""

    def __init__(self, policy: str, warns: bool = True) -> None:
        if policy not in ("error", "skip"):
            raise ValueError(f"on_bad_file= is 'error' or 'skip', not {policy!r}.")
        self.skipping, self._warns = policy == "skip", warns
        self.last: Exception | None = None

    def report(self, error: Exception, what: str = "Skipping a bad file") -> None:
        if not self.skipping:
            raise error
        self.last = error
        if self._warns:
            warnings.warn(f"{what}: {error}", stacklevel=1)

    @contextlib.contextmanager
    def reading(self, name: str) -> Iterator[None]:
        try:
            with blaming(name):
                yield
        except DAMAGE as error:
            self.report(error, "Skipping the rest of a damaged part")

    def each(self, job: Callable[[InputFile], T], files: Sequence[InputFile]) -> dict[InputFile, T]:
        """The result of a job for each file that is not skipped."""

        def attempt(file: InputFile) -> T | Exception:
            try:
                with blaming(file.name):
                    return job(file)
            except DAMAGE as error:
                return error

        files = list(dict.fromkeys(files))
        waits = len(files) > 1 and files[0].remote
        results = map_ahead(attempt, files, _FILES_AT_ONCE) if waits else map(attempt, files)
        good = {}
        for file, result in zip(files, results, strict=True):
            if isinstance(result, Exception):
                self.report(result)
            else:
                good[file] = result
        if not good:
            raise self.none_left()
        return good

    def none_left(self) -> ValueError:
        error = ValueError(f"No file could be read. The last: {self.last}")
        error.__cause__ = self.last
        return error


# A network or permission fault says nothing about the file, so it is never skipped.
DAMAGE = (ValueError, EOFError, FileNotFoundError)


def unpack(files: FileList, format: str | None, bad: BadFiles) -> FileList:
    """Puts the tables inside zip archives in their archives' places."""
    if format == "zip" or not (files.may_name(".zip") and any(x.suffix == ".zip" for x in files)):
        return files
    inside = bad.each(_tables_in, files)
    return FileList.of(each for file in files if file in inside for each in inside[file] or [file])


def _tables_in(file: InputFile) -> list[InputFile]:
    tables = listing.tables_in(file) if file.suffix == ".zip" else []
    if tables:
        with open_zip(file.ranges()) as archive:
            check_zip(file, archive, {table.member for table in tables})
    return tables


class OtherFormat(ValueError):
    def __init__(self, file: InputFile, found: str, example: InputFile, format: str) -> None:
        # Beside files of a binary format, text is notes and settings, however many there are.
        is_data = format in _TEXT_FORMATS and found not in _TEXT_FORMATS
        # Skipping would then keep the notes, and leave out the data.
        way = f"*{file.suffix}" if is_data else f"*{example.suffix}, or pass on_bad_file='skip'"
        super().__init__(
            f"{file.name} looks like {found}, but {example.name} is {format}. Choose the files "
            f"with a glob such as {way}."
        )
        self.found = found


def likeliest(votes: Mapping[str, int]) -> str:
    # Any stray note passes for CSV, so text loses a tie.
    return max(votes, key=lambda name: (votes[name], name not in _TEXT_FORMATS))


def check_options(format: str, options: Mapping[str, Any]) -> None:
    known = detection.options_of(format)
    if unknown := [name for name in options if name not in known]:
        raise TypeError(f"The format {format} has no option {unknown[0]}=. It has {known}.")


def open_file(file: InputFile, format: str, options: Mapping[str, Any]) -> TableFile:
    detection.check(file, format)
    reader = detection.reader_of(format)
    try:
        return reader(file, **options)
    except OtherEncoding as other:
        # Characters of several bytes may look like punctuation, so the file is cut anew.
        opened = reader(file, **{**options, "encoding": other.encoding})
        opened.text.doubts |= other.doubt
        return opened


def open_shared(file: InputFile, format: str, options: Mapping[str, Any]) -> TableFile:
    """As `open_file`, but a file that another table has just opened is not opened again."""
    key = (file, format, json.dumps(options, sort_keys=True))
    with _lock:
        if key in _kept:
            _kept.move_to_end(key)
            return _kept[key]
    opened = open_file(file, format, options)
    if file.version and (opened.untyped or file.is_stored_raw):
        with _lock:
            _kept[key] = opened
            if len(_kept) > _KEPT_FILES:
                _kept.popitem(last=False)
    return opened
