"""Opens the files of a table, and decides what a bad one means."""

from __future__ import annotations

import collections
import contextlib
import json
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from tensorflow_io.python.sources.errors import blaming
from tensorflow_io.python.sources.files import detection, listing
from tensorflow_io.python.sources.files.format import TableFile
from tensorflow_io.python.sources.files.inputs import InputFile, check_zip, open_zip
from tensorflow_io.python.sources.files.text import OtherEncoding
from tensorflow_io.python.storage.workers import map_ahead

T = TypeVar("T")

_FILES_AT_ONCE = 16
# Opening a text file reads all of it, and an IOTensor opens its file once for each column.
_KEPT_FILES = 64

_lock = threading.Lock()
_kept: collections.OrderedDict[tuple[InputFile, str, str], TableFile] = collections.OrderedDict()


class BadFiles:
    """What to do about a file that is missing or damaged."""

    def __init__(self, policy: str) -> None:
        if policy not in ("error", "skip"):
            raise ValueError(f"on_bad_file= is 'error' or 'skip', not {policy!r}.")
        self.skipping = policy == "skip"
        self.last: Exception | None = None

    def report(self, error: Exception, what: str = "Skipping a bad file") -> None:
        if not self.skipping:
            raise error
        self.last = error
        warnings.warn(f"{what}: {error}", stacklevel=1)

    @contextlib.contextmanager
    def reading(self, file: InputFile) -> Iterator[None]:
        try:
            with blaming(file.name):
                yield
        except _DAMAGE as error:
            self.report(error, "Skipping the rest of a damaged part")

    def each(self, job: Callable[[InputFile], T], files: Sequence[InputFile]) -> dict[InputFile, T]:
        """The result of a job for each file that is not skipped."""

        def attempt(file: InputFile) -> T | Exception:
            try:
                with blaming(file.name):
                    return job(file)
            except _DAMAGE as error:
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
            raise ValueError(f"No file could be read. The last: {self.last}") from self.last
        return good


# A network or permission fault says nothing about the file, so it is never skipped.
_DAMAGE = (ValueError, EOFError, FileNotFoundError)


def unpack(files: Sequence[InputFile], format: str | None, bad: BadFiles) -> list[InputFile]:
    """Puts the tables inside zip archives in their archives' places."""
    if format == "zip" or not any(file.suffix == ".zip" for file in files):
        return list(files)
    inside = bad.each(_tables_in, files)
    return [each for file in files if file in inside for each in inside[file] or [file]]


def _tables_in(file: InputFile) -> list[InputFile]:
    tables = listing.tables_in(file) if file.suffix == ".zip" else []
    if tables:
        with open_zip(file.ranges()) as archive:
            check_zip(file, archive, {table.member for table in tables})
    return tables


def open_files(
    files: Sequence[InputFile], format: str | None, options: Mapping[str, Any], bad: BadFiles
) -> tuple[str, list[TableFile]]:
    """Gives the format too: that of most of the files, if none is named."""
    if format is None:
        formats = bad.each(detection.detect, files)
        votes = collections.Counter(formats.values())
        # Any stray note passes for CSV, so text loses a tie.
        format = max(votes, key=lambda name: (votes[name], name not in ("csv", "json")))
        example = next(file for file in formats if formats[file] == format)
        for file, found in formats.items():
            if found != format:
                bad.report(
                    ValueError(
                        f"{file.name} looks like {found}, but {example.name} is {format}. Choose "
                        f"the files with a glob such as *{example.suffix}, or pass "
                        "on_bad_file='skip'."
                    )
                )
        files = [file for file in files if formats.get(file) == format]
    known = detection.options_of(format)
    if unknown := [name for name in options if name not in known]:
        raise TypeError(f"The format {format} has no option {unknown[0]}=. It has {known}.")
    opened = bad.each(lambda file: _open(file, format, options), files)
    _warn_of_doubts(opened.values())
    return format, [opened[file] for file in files if file in opened]


def _warn_of_doubts(files: Iterable[TableFile]) -> None:
    """Gives one warning for each topic, however many of the text files share it."""
    topics: dict[str, list[tuple[str, str]]] = {}
    for each in files:
        for topic, message in [*each.text.doubts.items()] if hasattr(each, "text") else ():
            topics.setdefault(topic, []).append((each.file.name, message))
    for (name, message), *others in topics.values():
        more = f" So it is with {len(others)} more files, such as {others[0][0]}." if others else ""
        warnings.warn(f"{name}: {message}{more}", stacklevel=1)


def _open(file: InputFile, format: str, options: Mapping[str, Any]) -> TableFile:
    key = (file, format, json.dumps(options, sort_keys=True))
    with _lock:
        if key in _kept:
            _kept.move_to_end(key)
            return _kept[key]
    detection.check(file, format)
    reader = detection.reader_of(format)
    try:
        opened = reader(file, **options)
    except OtherEncoding as other:
        # Characters of several bytes may look like punctuation, so the file is cut anew.
        opened = reader(file, **{**options, "encoding": other.encoding})
        opened.text.doubts |= other.doubt
    if file.version and (opened.untyped or file.plain):
        with _lock:
            _kept[key] = opened
            if len(_kept) > _KEPT_FILES:
                _kept.popitem(last=False)
    return opened
