"""File objects over any store."""

from __future__ import annotations

import contextlib
import io
import operator
import os
import warnings
from typing import IO, Any, NamedTuple, cast

from tensorflow_io.python.storage import reads, urls
from tensorflow_io.python.storage.registry import Location, locate
from tensorflow_io.python.storage.store import Info, Store, Upload, span_length
from tensorflow_io.python.storage.stores.local import LocalStore

_MIN_FETCH_BYTES = 32 << 10
_MAX_AHEAD_BYTES = 16 << 20
_KEPT_BLOCKS = 4


class File(IO[Any]):
    """The type of what `open` gives: a file object, of text or of bytes."""

    def abort(self) -> None:
        """Closes a writer without publishing anything."""


def open(
    url: urls.PathLike,
    mode: str = "r",
    *,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    version: str | None = None,
) -> File:
    """Opens a file of any store, as the built-in `open` does.

    A reader can seek. A writer publishes the file when it is closed, all at once. It publishes
    nothing after `abort()`, or if an exception ends its `with` block.

    Args:
        url: A path or URL.
        mode: "r", "w", "a" or "x". Add "b" for bytes.
        encoding: That of the text. The default is UTF-8.
        errors: As for the built-in `open`.
        newline: As for the built-in `open`.
        version: What `stat` gave. A reader then gives only bytes of that version. By default a
            remote file is held to its current version, and a local one is read as it is.

    Returns:
        A file object.

    Raises:
        FileNotFoundError: If a file to read is not there.
        FileExistsError: With "x", if the file is there already.
        OSError: From a read, if the file has changed since it was opened.

    Examples:
        >>> with tfio.storage.open("s3://my-bucket/notes.txt", "w") as file:
        ...     count = file.write("hello")
        >>> with tfio.storage.open("s3://my-bucket/notes.txt") as file:
        ...     file.read()
        'hello'
    """
    kind = mode.replace("b", "", 1) if "b" in mode else mode.replace("t", "", 1)
    if kind not in ("r", "w", "a", "x"):
        raise ValueError(f"{urls.redact(url)}: the mode is r, w, a or x, and b or t; not {mode!r}.")
    if "b" in mode and (encoding, errors, newline) != (None, None, None):
        raise ValueError(f"{urls.redact(url)}: a binary mode takes no encoding, errors or newline.")
    location = locate(url)
    file = _open_reader(location, version) if kind == "r" else _open_writer(location, kind)
    if "b" in mode:
        return cast(File, file)
    wrapper = io.TextIOWrapper if kind == "r" else TextWriter
    return cast(File, wrapper(file, encoding or "utf-8", errors, newline))


def _open_reader(location: Location, version: str | None) -> Any:
    store, key = location
    info = reads.file_info(location)
    if version and version != info.version:
        raise store.changed(key)
    return store.open(key, version) if isinstance(store, LocalStore) else Reader(store, info)


def _open_writer(location: Location, kind: str) -> Writer:
    store, key = location
    if kind == "a" and isinstance(store, LocalStore) and not os.path.isdir(key):
        return Writer(store.extend(key), location.name)
    with contextlib.ExitStack() as on_failure:
        writer = on_failure.enter_context(create(location))
        existing = None
        if kind != "w":
            with contextlib.suppress(FileNotFoundError):
                existing = reads.file_info(location)
        if existing and kind == "x":
            raise FileExistsError(f"{location.name}: exists already. Mode 'w' would replace it.")
        for chunk in reads.chunks(store, existing) if existing else ():
            writer.write(chunk)
        on_failure.pop_all()
    return writer


def create(location: Location) -> Writer:
    if Info(location.key).is_dir:
        raise IsADirectoryError(f"{location.name}: names a folder. Add a file name.")
    return Writer(location.store.create(location.key), location.name)


class _Block(NamedTuple):
    start: int
    data: bytes
    run: int  # How many bytes were fetched in a row, up to the end of this block.


class Reader(io.BufferedIOBase):
    """Reads ahead by as much as was read in a row, so jumps are cheap and scans fast."""

    mode = "rb"

    def __init__(self, store: Store, info: Info) -> None:
        self._store, self._info = store, info
        self.name, self.size, self.version = store.name(info.key), info.size, info.version
        self._position = 0
        self._blocks: list[_Block] = []

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        if self.closed:
            raise ValueError(f"{self.name}: the file is closed.")
        return self._position

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        bases = {os.SEEK_SET: 0, os.SEEK_CUR: self.tell(), os.SEEK_END: self.size}
        if whence not in bases or bases[whence] + offset < 0:
            raise ValueError(f"{self.name}: cannot seek to {offset} from whence={whence}.")
        self._position = bases[whence] + operator.index(offset)
        return self._position

    def read(self, size: int | None = -1) -> bytes:
        start = self.tell()
        wanted = None if size is None or size < 0 else operator.index(size)
        stop = start + span_length(self.size, start, wanted, self.name)
        pieces = []
        while start < stop:
            block = self._block_at(start, stop - start)
            pieces.append(block.data[start - block.start : stop - block.start])
            start += len(pieces[-1])
        self._blocks = [block for block in self._blocks if len(block.data) <= _MAX_AHEAD_BYTES]
        self._position = stop
        return b"".join(pieces)

    def read1(self, size: int | None = -1) -> bytes:
        return self.read(_MIN_FETCH_BYTES if size is None or size < 0 else size)

    def peek(self, size: int = 0) -> bytes:
        data = self.read(max(size, 1024))
        self._position -= len(data)
        return data

    def readline(self, size: int | None = -1) -> bytes:
        start = position = self.tell()
        stop = self.size if size is None or size < 0 else min(self.size, start + size)
        pieces = []
        while position < stop:
            span_length(position, start, None, self.name)
            block = self._block_at(position, 1)
            begin, end = position - block.start, stop - block.start
            newline = block.data.find(b"\n", begin, end) + 1
            pieces.append(block.data[begin : newline or end])
            position += len(pieces[-1])
            if newline:
                break
        self._position = position
        return b"".join(pieces)

    def close(self) -> None:
        self._blocks = []
        super().close()

    def _block_at(self, position: int, wanted: int) -> _Block:
        run = 0
        for block in reversed(self._blocks):
            if block.start <= position < block.start + len(block.data):
                return block
        for block in self._blocks:
            if block.start + len(block.data) == position:
                run = block.run
                self._blocks.remove(block)
                break
        length = max(wanted, _MIN_FETCH_BYTES, min(run, _MAX_AHEAD_BYTES))
        stop = min(position + length, self.size)
        data = b"".join(reads.chunks(self._store, self._info, position, stop))
        block = _Block(position, data, run + len(data))
        # A scan that ran into an older block would start its count again.
        others = [old for old in self._blocks if not position < old.start <= stop]
        self._blocks = [*others[1 - _KEPT_BLOCKS :], block]
        return block


class Writer(io.BufferedIOBase):
    mode = "wb"

    def __init__(self, upload: Upload, name: str) -> None:
        self._upload, self.name = upload, name
        self._position = 0
        self._owner = os.getpid()
        self._failure: BaseException | None = None

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def write(self, data: Any) -> int:
        if self._failure:
            # A zip or Parquet writer goes on to write its footer, which must not hide the cause.
            raise self._failure
        if self.closed:
            raise ValueError(f"{self.name}: the file is closed.")
        view = memoryview(data)
        view = view.cast("B") if view.c_contiguous and view.nbytes else memoryview(view.tobytes())
        try:
            self._upload.write(view)
        except BaseException as error:
            self.abort()
            self._failure = error
            raise
        self._position += len(view)
        return len(view)

    def close(self) -> None:
        if cause := self._failure:
            self._failure = None
            raise OSError(
                f"{self.name}: a write failed earlier, so nothing was published. ({cause})"
            ) from cause
        if self.closed:
            return
        try:
            self._upload.commit()
        except BaseException:
            self.abort()
            raise
        super().close()

    def abort(self) -> None:
        """Closes the file and publishes nothing."""
        if self.closed:
            return
        super().close()
        # A forked child must leave its parent's upload alone.
        if self._owner == os.getpid():
            with contextlib.suppress(OSError):
                self._upload.abort()

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        (self.abort if kind else self.close)()

    def __del__(self) -> None:
        if not self.closed and self._owner == os.getpid():
            self.abort()
            warnings.warn(f"{self.name} was never closed, so nothing was written.", stacklevel=2)


class TextWriter(io.TextIOWrapper):
    buffer: Any

    def abort(self) -> None:
        """Closes the file and publishes nothing."""
        self.buffer.abort()

    def close(self) -> None:
        if self.closed:
            self.buffer.close()  # Reports a failed write.
        super().close()

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        (self.abort if kind else self.close)()

    def __del__(self) -> None:
        """Unlike the base class, does not close, which would publish."""
