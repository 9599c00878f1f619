"""The readers of a table's files. Each is opened when it is needed, and only some stay open."""

from __future__ import annotations

import collections
import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from tensorflow_io.python.sources.base import BLOCK_BYTES
from tensorflow_io.python.sources.errors import blaming
from tensorflow_io.python.sources.files import detection, opening
from tensorflow_io.python.sources.files.file_list import FileList
from tensorflow_io.python.sources.files.format import TableFile
from tensorflow_io.python.sources.files.inputs import SMALL_BYTES, InputFile
from tensorflow_io.python.storage.workers import map_ahead

#: All the files of a table with no more than these stay open, and nothing of them is stored.
FEW_FILES = 16

# A global shuffle reads up to 24 files in turn.
_RECENT_FILES = 32
# Opening a text file parses it, and a remote one takes requests. An open reader spares those.
_COSTLY_FILES = 1024
_RUN_FILES, _RUN_BYTES = 256, 1 << 20
_REQUESTS = 16
_THREADS = min(8, os.cpu_count() or 1)


class OpenFiles(Sequence[TableFile]):
    """Any thread may look a file up. Two that do so at once may each open it."""

    def __init__(
        self,
        listed: FileList,
        format: str,
        options: Mapping[str, Any],
        view: Callable[[TableFile], TableFile] | None = None,
        detects: bool = False,
    ) -> None:
        """With `detects`, a file that looks like another format is an `opening.OtherFormat`."""
        opening.check_options(format, options)
        self.listed, self.format, self.kind = listed, format, detection.reader_of(format)
        self._options, self._view, self._detects = options, view or (lambda file: file), detects
        self.example = listed[0]
        self._model: TableFile | None = None
        self._lock, self._run_lock = threading.Lock(), threading.Lock()
        self._held: dict[int, TableFile] = {}
        self._recent: collections.OrderedDict[int, TableFile] = collections.OrderedDict()
        self._runs: collections.deque[dict[int, TableFile]] = collections.deque(maxlen=2)

    def __len__(self) -> int:
        return len(self.listed)

    def __getitem__(self, number: Any) -> Any:
        number = range(len(self))[number]
        if found := self._find(number):
            return found
        if self.kind.opens_together and self._find(number - 1):
            # The files are being read in order, so those that follow are opened with this one.
            with self._run_lock:
                if not self._find(number):
                    run = next(self._in_runs(range(number, len(self)), _RUN_FILES))
                    self._runs.append(self._alike(run, _REQUESTS)[1])
            if found := self._find(number):
                return found
        ((_, opened),) = self._open([number])
        if isinstance(opened, Exception):
            raise opened
        self._keep(number, opened)
        return opened

    def each(
        self, numbers: Sequence[int], look: Callable[[TableFile], Any]
    ) -> Iterator[tuple[int, Any]]:
        """What `look` says of each file, in order; or the error, for a file that is damaged."""

        def job(run: list[int]) -> list[tuple[int, Any]]:
            results = []
            for number, opened in self._open(run):
                if not isinstance(opened, Exception):
                    try:
                        self._keep(number, opened, recent=len(run) == 1)
                        opened = look(opened)
                    except Exception as error:
                        opened = _blamed(self.listed.name(number), error)
                results.append((number, opened))
            return results

        threads = _REQUESTS if self.example.remote else _THREADS
        if len(numbers) <= (1 if self.example.remote else FEW_FILES):
            threads = 1
        runs = self._in_runs(numbers, min(_RUN_FILES, len(numbers) // threads // 2))
        if threads > 1 and not self.example.remote:
            # Threads would only fight for the GIL over small files that the system has in memory.
            for run in runs:
                started, used = time.monotonic(), time.thread_time()
                results = job(run)
                waited = time.monotonic() - started > 2 * (time.thread_time() - used)
                yield from results
                if waited or self.listed.sizes[run[0]] > SMALL_BYTES:
                    break
        for results in map_ahead(job, runs, threads) if threads > 1 else map(job, runs):
            yield from results

    def take(self, numbers: Sequence[int]) -> OpenFiles:
        taken = OpenFiles(
            self.listed.take(numbers), self.format, self._options, self._view, self._detects
        )
        taken._model = self._model
        taken._held = {new: self._held[old] for new, old in enumerate(numbers) if old in self._held}
        return taken

    def among(self, listed: FileList) -> OpenFiles:
        """The readers of a longer list, for which these files have set the format."""
        longer = OpenFiles(listed, self.format, self._options, self._view, self._detects)
        longer._model, longer.example = self._model, self.example
        longer._held = {n: x for n, x in self._held.items() if x.file == listed[n]}
        return longer

    def _in_runs(self, numbers: Sequence[int], most: int) -> Iterator[list[int]]:
        """Small files go together, and any other by itself."""
        run: list[int] = []
        total = 0
        for number in numbers:
            size = int(self.listed.sizes[number])
            if run and (size > SMALL_BYTES or len(run) >= most or total > _RUN_BYTES):
                yield run
                run, total = [], 0
            run.append(number)
            total += size if size <= SMALL_BYTES else _RUN_BYTES + 1
        if run:
            yield run

    def _find(self, number: int) -> TableFile | None:
        with self._lock:
            if number in self._recent:
                self._recent.move_to_end(number)
                return self._recent[number]
            return next((x[number] for x in (self._held, *self._runs) if number in x), None)

    def _keep(self, number: int, opened: TableFile, recent: bool = True) -> None:
        size = opened.file.size
        is_costly = (self.kind.untyped or opened.file.remote) and size > SMALL_BYTES
        is_long_text = self.kind.untyped and size > BLOCK_BYTES
        with self._lock:
            has_room = len(self._held) < _COSTLY_FILES
            if len(self) <= FEW_FILES or is_long_text or (is_costly and has_room):
                self._held[number] = opened
            elif recent:
                self._recent[number] = opened
                if len(self._recent) > _RECENT_FILES:
                    self._recent.popitem(last=False)

    def _open(self, numbers: list[int]) -> Iterator[tuple[int, TableFile | Exception]]:
        with self._lock:
            found = {n: x for n in numbers if (x := self._held.get(n) or self._recent.get(n))}
        files, alike = self._alike([n for n in numbers if n not in found], 1)
        for number in numbers:
            try:
                yield number, found.get(number) or alike.get(number) or self._anew(files[number])
            except Exception as error:
                yield number, _blamed(files[number].name, error)

    def _alike(
        self, numbers: list[int], requests: int
    ) -> tuple[dict[int, InputFile], dict[int, TableFile]]:
        """The files, and the readers of those that are like the last one to be opened in full."""
        files, model = {number: self.listed[number] for number in numbers}, self._model
        if model is None or len(self) <= FEW_FILES:
            return files, {}
        if requests > 1 and self.example.remote:
            collections.deque(map_ahead(_fetch, files.values(), requests), 0)
        opened = zip(numbers, model.alike(list(files.values())), strict=True)
        return files, {number: self._view(each) for number, each in opened if each}

    def _anew(self, file: InputFile) -> TableFile:
        if self._detects and (found := detection.detect(file)) != self.format:
            raise opening.OtherFormat(file, found, self.example, self.format)
        open_file = opening.open_shared if len(self) <= FEW_FILES else opening.open_file
        self._model = opened = open_file(file, self.format, self._options)
        return self._view(opened)


def _fetch(file: InputFile) -> None:
    if file.is_small:
        try:
            file.whole()
        except (*opening.DAMAGE, OSError):
            # Opening the file will meet the same error, and name it.
            return


def _blamed(name: str, error: Exception) -> Exception:
    """The error of a damaged file, with its name. Any other is raised."""
    try:
        with blaming(name):
            raise error
    except opening.DAMAGE as damage:
        return damage
