"""One version of one file, on any store, read in order or at any place."""

from __future__ import annotations

import bisect
import collections
import contextlib
import dataclasses
import io
import os
import shutil
import stat
import tempfile
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, TypeVar, cast

from tensorflow_io.python import storage
from tensorflow_io.python.extras import require
from tensorflow_io.python.sources.columns.leaves import MAX_ROW_BYTES
from tensorflow_io.python.sources.files import compression
from tensorflow_io.python.sources.files.compression import CUT_SHORT
from tensorflow_io.python.storage import cache
from tensorflow_io.python.storage.registry import locate
from tensorflow_io.python.storage.store import FileChangedError
from tensorflow_io.python.storage.workers import map_ahead

T = TypeVar("T")

HEAD_BYTES = 4096
#: Fetching all of a file this small costs no more than fetching a piece of it.
SMALL_BYTES = 64 << 10
_STEP_BYTES = 8 << 20
# Fetching a gap this small costs less than another request.
_GAP_BYTES = 8 << 10
_REQUESTS = 8
_READ_BY_PATH, _WHOLE = "read by path", "whole content"


def _cached(compute: Callable[[Any], T]) -> T:
    """As `functools.cached_property`, whose lock before Python 3.12 is shared by every file."""

    def get(self: Any) -> T:
        known, key = self.__dict__, f"{compute.__name__} value"
        return known[key] if key in known else known.setdefault(key, compute(self))

    return cast(T, property(get, doc=compute.__doc__))


@dataclasses.dataclass(frozen=True)
class InputFile:
    url: str = dataclasses.field(repr=False)
    size: int
    version: str
    #: The name of the file inside the zip archive at `url`, if it is one.
    member: str | None = None

    @_cached
    def name(self) -> str:
        return storage.redact(self.url) + ("" if self.member is None else f"/{self.member}")

    @property
    def remote(self) -> bool:
        return storage.is_remote(self.url)

    @property
    def suffix(self) -> str:
        """The ending of its name, before any that names a compression."""
        path = self.name.partition("?")[0] if self.remote else self.name
        return compression.split_suffix(path)[0]

    @_cached
    def codec(self) -> str | None:
        return compression.detect(self._stored_head)

    @property
    def is_stored_raw(self) -> bool:
        """Whether the bytes are stored as they are, so that a stream can start anywhere."""
        return self.member is None and self.codec is None

    @_cached
    def head(self) -> bytes:
        """The first bytes of the content."""
        if self.codec is None:
            return self._stored_head
        with self.stream() as stream:
            return stream.read(HEAD_BYTES)

    @_cached
    def _stored_head(self) -> bytes:
        if self.member is None:
            return bytes(self._range(0, min(HEAD_BYTES, self.size)))
        with contextlib.ExitStack() as stack:
            return self._stored(stack).read(HEAD_BYTES)

    @property
    def is_small(self) -> bool:
        return self.size <= SMALL_BYTES and self.member is None

    def whole(self) -> bytes:
        """The bytes of a small file as they are stored. Later reads are served from them."""
        if _WHOLE not in self.__dict__:
            data = bytes(self._range(0, self.size))
            if len(data) != self.size:
                raise EOFError(CUT_SHORT)
            self.__dict__[_WHOLE] = data
        return self.__dict__[_WHOLE]

    @contextlib.contextmanager
    def stream(self, start: int = 0) -> Iterator[Stream]:
        """The content, decompressed, from byte `start`."""
        with contextlib.ExitStack() as stack:
            file = self._stored(stack)
            if self.codec:
                file = stack.enter_context(compression.decompressing(file, self.codec))
            stream = Stream(file, self.is_stored_raw, self.codec)
            stream.skip(start)
            yield stream

    def excerpt(self, start: int, length: int, ending: bytes = b"") -> Excerpt:
        """Fetches some bytes of a plain file, in one request."""
        return Excerpt(start, bytes(self.ranges().at(start, length)) + ending)

    def ranges(self) -> Ranges:
        """The content as a file that fetches exactly what is asked for."""
        if self.is_stored_raw:
            return Ranges(self.size, self._range)
        return Ranges(os.fstat(self._unpacked.fileno()).st_size, self._unpacked_range)

    def seekable(self) -> Any:
        """The content as a file that suits many small reads. The caller closes it."""
        return self._open() if self.is_stored_raw else self.ranges()

    def local_path(self) -> str | None:
        """Where a library can read the content by its own means, if it can.

        Nothing holds such reads to this version, so what they give has to pass `verified`.
        """
        if self.remote or not self.is_stored_raw:
            return None
        with self._open() as unchanged:
            self.__dict__[_READ_BY_PATH] = True
            return unchanged.name

    def verified(self, blocks: Iterable[T]) -> Iterator[T]:
        """Blocks that were read from this file, each given only if the file is still unchanged."""
        try:
            for block in blocks:
                self._check_reads_by_path()
                yield block
        except Exception:
            # A parser that met a change reports damage, which would send the user the wrong way.
            self._check_version()
            raise
        # A file that was cut can look as if it ended there.
        self._check_reads_by_path()

    def _check_reads_by_path(self) -> None:
        # The store has checked any other read, and rows that were parsed earlier are still good.
        if _READ_BY_PATH in self.__dict__:
            self._check_version()

    def _check_version(self) -> None:
        if self.remote or not self.version:
            return
        store, key = locate(self.url)
        # A file that has been removed stays as it was for those who have it open.
        with contextlib.suppress(FileNotFoundError):
            if store.stat(key).version != self.version:
                raise store.changed(key)

    def for_arrow(self) -> Any:
        """As `ranges`, but with no need of the GIL if local. The caller closes it."""
        path = self.local_path()
        return require("pyarrow", "arrow").OSFile(os.fsencode(path)) if path else self.ranges()

    def _open(self) -> Any:
        return storage.open(self.url, "rb", version=self.version or None)

    def _range(self, start: int, length: int) -> Any:
        if (whole := self.__dict__.get(_WHOLE)) is not None:
            return whole[start : start + length]
        return storage.read_range(self.url, start, length, self.version or None) if length else b""

    def _unpacked_range(self, start: int, length: int) -> bytes:
        return os.pread(self._unpacked.fileno(), length, start)

    def _stored(self, stack: contextlib.ExitStack) -> Any:
        known = self.__dict__.get(_WHOLE) or self.__dict__.get("_stored_head value", b"")
        if self.member is None and 0 < len(known) == self.size:
            return io.BytesIO(known)
        file = stack.enter_context(self._open())
        if self.member is None:
            return file
        return stack.enter_context(stack.enter_context(open_zip(file)).open(self.member))

    @_cached
    def _unpacked(self) -> Any:
        """A nameless copy, which the system removes however this process ends."""
        file = tempfile.TemporaryFile()  # noqa: SIM115
        with self.stream() as stream:
            while data := stream.read(_STEP_BYTES):
                cache.check_size(file.tell() + len(data), self.name)
                if shutil.disk_usage(tempfile.gettempdir()).free < 4 * _STEP_BYTES:
                    raise OSError(f"{self.name}: no room to unpack it. Set TMPDIR, or unpack it.")
                file.write(data)
        file.flush()
        return _Closing(file)


@dataclasses.dataclass(frozen=True)
class Excerpt:
    """Stands in for a file, to a reader that only streams it."""

    start: int
    data: bytes

    def stream(self) -> Stream:
        return Stream(io.BytesIO(self.data), position=self.start)


class _Closing:
    def __init__(self, file: Any) -> None:
        self.fileno, self._close = file.fileno, file.close

    def __del__(self) -> None:
        self._close()


def check_zip(file: InputFile, archive: zipfile.ZipFile, used: Collection[str | None]) -> None:
    """Refuses what zipfile would misread in silence. `used` names the members to be read."""
    members = archive.infolist()
    if file.head.startswith(b"PK\3\4") and all(info.header_offset for info in members):
        raise ValueError(
            "its directory leaves out its first file, so it is probably several archives in one. "
            "Read them one by one, or mend it with `zip -FF`."
        )
    counts = collections.Counter(info.filename for info in members)
    for info in (info for info in members if info.filename in used):
        if counts[info.filename] > 1:
            raise ValueError(f"it holds {info.filename!r} twice. Unpack it and make it again.")
        if stat.S_ISLNK(info.external_attr >> 16):
            raise ValueError(f"{info.filename!r} is a link. Make the archive without `zip -y`.")


def open_zip(file: Any) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(file)
    except zipfile.BadZipFile as error:
        raise EOFError(CUT_SHORT) from error


class Stream(io.RawIOBase):
    """Reads in order. A read is short only at the end, and never allocates more than is there."""

    def __init__(
        self, file: Any, seekable: bool = False, codec: str | None = None, position: int = 0
    ) -> None:
        self._file, self._seekable, self._codec = file, seekable, codec
        self._position = position

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def read(self, size: int = -1) -> bytes:
        if not 0 <= size <= MAX_ROW_BYTES:
            raise ValueError(
                f"it claims a record of {size} bytes, and the limit is {MAX_ROW_BYTES >> 20} MiB. "
                "The file is probably damaged."
            )
        pieces = []
        while size and (piece := self._some(min(size, _STEP_BYTES))):
            pieces.append(piece)
            size -= len(piece)
            self._position += len(piece)
        return b"".join(pieces)

    def exactly(self, size: int) -> bytes:
        data = self.read(size)
        if len(data) != size:
            raise EOFError(CUT_SHORT)
        return data

    def next_or_end(self, size: int) -> bytes:
        """`size` bytes, or none at the end."""
        data = self.read(size)
        return data + self.exactly(size - len(data)) if 0 < len(data) < size else data

    def skip(self, count: int) -> None:
        if self._seekable:
            self._position = self._file.seek(count, os.SEEK_CUR)
            return
        while count:
            count -= len(self.exactly(min(count, _STEP_BYTES)))

    def _some(self, size: int) -> bytes:
        try:
            return self._file.read(size)
        except FileChangedError:
            raise
        except Exception as error:
            # A store's errors name the URL and keep their class. A codec's say little.
            if self._codec is None or "://" in str(error) or getattr(error, "errno", None):
                raise
            raise EOFError(f"its {self._codec} data fails ({error}): {CUT_SHORT}") from error


class Ranges(io.RawIOBase):
    """A seekable file over a function that fetches (start, length)."""

    def __init__(self, size: int, fetch: Any) -> None:
        self.length, self._fetch = size, fetch
        self._position = 0
        self._starts: list[int] = []
        self._held: list[memoryview] = []

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = (0, self._position, self.length)[whence] + offset
        if position < 0:
            raise OSError(CUT_SHORT)
        self._position = position
        return position

    def preload(self, spans: Sequence[tuple[int, int]]) -> None:
        """Fetches these (start, length) spans together, for the reads that follow."""
        joined: list[list[int]] = []
        for start, length in sorted(spans):
            if joined and start <= joined[-1][1] + _GAP_BYTES:
                joined[-1][1] = max(joined[-1][1], start + length)
            else:
                joined.append([start, start + length])
        fetched = map_ahead(lambda span: self.at(span[0], span[1] - span[0]), joined, _REQUESTS)
        self._held = [memoryview(data) for data in fetched]
        self._starts = [start for start, _ in joined]

    def at(self, start: int, length: int) -> Any:
        """Exactly these bytes."""
        if start < 0 or length < 0 or start + length > self.length:
            raise EOFError(CUT_SHORT)
        index = bisect.bisect_right(self._starts, start) - 1
        if index >= 0 and (offset := start - self._starts[index]) + length <= len(
            self._held[index]
        ):
            return self._held[index][offset : offset + length]
        data = self._fetch(start, length)
        if len(data) != length:
            raise EOFError(CUT_SHORT)
        return data

    def read_buffer(self, size: int = -1) -> Any:
        """As `read`, without a copy. pyarrow looks for this method."""
        left = max(0, self.length - self._position)
        size = left if size < 0 else min(size, left)
        data = self.at(self._position, size) if size else b""
        self._position += size
        return data

    def read(self, size: int = -1) -> bytes:
        return bytes(self.read_buffer(size))

    def readinto(self, buffer: Any) -> int:
        data = self.read_buffer(len(view := memoryview(buffer).cast("B")))
        view[: len(data)] = data
        return len(data)
