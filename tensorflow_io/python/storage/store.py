"""The interface that every store implements."""

from __future__ import annotations

import abc
import dataclasses
import io
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from tensorflow_io.python.storage import settings, urls

Buffer = bytes | bytearray | memoryview


class FileChangedError(OSError):
    """A file is no longer the version that was being read."""


class Info(NamedTuple):
    """What a `Store` knows of one key.

    Args:
        key: Its name in the bucket. That of a folder ends in a slash, or is empty.
        size: Its size in bytes.
        mtime: When it last changed, in seconds since 1970.
        version: Text that changes when the content does. It may be empty.

    Examples:
        >>> tfio.storage.Info("train/").is_dir
        True
    """

    key: str
    size: int = 0
    mtime: float = 0.0
    version: str = ""

    @property
    def is_dir(self) -> bool:
        return self.key[-1:] in ("/", "")


@dataclasses.dataclass(frozen=True)
class Options:
    """Settings of one call that take the place of the environment's."""

    region: str | None = None
    request_timeout_ms: float | None = None

    def __post_init__(self) -> None:
        if self.request_timeout_ms is not None and not self.request_timeout_ms > 0:
            raise ValueError(f"request_timeout_ms must be above 0, not {self.request_timeout_ms}.")


class Upload(abc.ABC):
    """A file being written, of which nothing can be seen before `commit`."""

    @abc.abstractmethod
    def write(self, data: memoryview) -> None:
        """Takes all of `data`, which the caller may change afterwards."""

    @abc.abstractmethod
    def commit(self) -> None: ...

    @abc.abstractmethod
    def abort(self) -> None:
        """Discards what was written. Also called after a failed `write` or `commit`."""


class Store(abc.ABC):
    """One bucket. Keys are relative to it, and methods may be called from many threads.

    `head`, `read` and `list` make a store that can be read; `put` and `delete` one that can be
    written. Denied access must raise PermissionError.
    """

    root = ""  # The URL that a key is appended to. Set when the store is looked up.
    listable = True
    flat = True  # Whether a recursive listing is cheaper than a listing of each folder.
    chunk_bytes = 8 << 20  # A large read is split into requests of this size,
    concurrency = 4  # of which this many are in flight,
    parallel_reads = True  # or just one.

    @abc.abstractmethod
    def head(self, key: str) -> Info:
        """Describes the file `key`, or raises FileNotFoundError."""

    @abc.abstractmethod
    def read(self, key: str, start: int, length: int | None, version: str | None) -> Buffer:
        """Returns `length` bytes (None: all) from `start`, fewer only at the end of the file.

        Raises `self.changed(key)` if `version` is given and is not that of the file.
        """

    @abc.abstractmethod
    def list(self, prefix: str, recursive: bool) -> Iterable[Info]:
        """The entries whose keys start with the text `prefix`, in any order.

        Unless `recursive`, a folder after the prefix may stand for all that is in it.
        """

    def put(self, key: str, path: str) -> None:
        """Publishes the local file `path` as `key`, all at once."""
        raise self.unsupported(key, "written")

    def delete(self, key: str) -> None:
        """Removes a file, or an empty folder if `key` ends in a slash."""
        raise self.unsupported(key, "deleted")

    def create(self, key: str) -> Upload:
        """Starts a file. Unless overridden, it gathers on disk and then goes to `put`."""
        if type(self).put is Store.put:
            raise self.unsupported(key, "written")
        return SpooledUpload(lambda path: self.put(key, path))

    def make_folder(self, key: str) -> None:
        """Makes the folder `key`, which ends in a slash. By default that is an empty object."""
        self.create(key).commit()

    def stat(self, key: str) -> Info:
        """Describes a file or a folder."""
        if not Info(key).is_dir:
            try:
                return self.head(key)
            except FileNotFoundError:
                pass
        folder = as_folder(key)
        if self.has_any(folder) or not folder:
            return Info(folder)
        raise self.missing(key)

    def has_any(self, prefix: str) -> bool:
        return any(True for _ in self.list(prefix, False))

    def copy_from(self, source: Store, info: Info, key: str) -> bool:
        """Copies without moving the bytes through this process, or returns False."""
        return False

    def move(self, key: str, target: str) -> bool:
        """Renames a file or a folder in one step, or returns False."""
        return False

    def identity(self) -> str:
        """Equal for two stores that hold the same files, however their URLs are spelled."""
        return urls.redact(self.root)

    def url(self, key: str) -> str:
        return self.root + key

    def name(self, key: str) -> str:
        return urls.redact(self.url(key))

    def missing(self, key: str) -> FileNotFoundError:
        return FileNotFoundError(f"{self.name(key)}: no such file or folder.")

    def changed(self, key: str) -> OSError:
        message = f"{self.name(key)}: the file changed while it was read. Open it again."
        return FileChangedError(message)

    def unsupported(self, key: str, done: str) -> io.UnsupportedOperation:
        return io.UnsupportedOperation(f"{self.name(key)}: this store cannot be {done}.")


class TreeStore(Store):
    """A store with real folders, which it lists one at a time."""

    flat = False

    @abc.abstractmethod
    def stat(self, key: str) -> Info: ...

    @abc.abstractmethod
    def children(self, folder: str) -> Iterable[Info]:
        """What is directly in `folder`."""

    def folder_id(self, folder: str) -> str:
        """In a store with links, the folder's `version`, by which a listing tells a loop."""
        return ""

    def head(self, key: str) -> Info:
        info = self.stat(key)
        if info.is_dir:
            raise self.missing(key)
        return info

    def list(self, prefix: str, recursive: bool) -> Iterator[Info]:
        pending = [(prefix[: prefix.rfind("/") + 1], frozenset[str]())]
        while pending:
            folder, ancestors = pending.pop()
            try:
                ancestors |= {self.folder_id(folder)}
                found = [info for info in self.children(folder) if info.key.startswith(prefix)]
            except (FileNotFoundError, NotADirectoryError):
                continue
            inner = [info for info in found if info.key[-1] == "/"] if recursive else []
            loops = {info for info in inner if info.version and info.version in ancestors}
            pending += [(info.key, ancestors) for info in inner if info not in loops]
            yield from [info for info in found if info not in loops] if loops else found


class SpooledUpload(Upload):
    """Gathers a file on disk, and hands its path to `publish`."""

    def __init__(self, publish: Callable[[str], object]) -> None:
        self._publish = publish
        handle, self._path = tempfile.mkstemp(prefix="tfio-upload-")
        self._file = os.fdopen(handle, "wb")

    def write(self, data: memoryview) -> None:
        self._file.write(data)

    def commit(self) -> None:
        self._file.close()
        self._publish(self._path)
        os.unlink(self._path)

    def abort(self) -> None:
        os.unlink(self._path)
        self._file.close()


def as_folder(key: str) -> str:
    return key if Info(key).is_dir else key + "/"


def span_length(size: int, start: int, length: int | None, name: str) -> int:
    """How many bytes a read gets from a file of `size`, once it is known that they may be held."""
    count = max(0, size - start if length is None else min(length, size - start))
    limit = int(settings.number("TFIO_READ_LIMIT_BYTES", 4 << 30))
    if count > limit:
        raise OSError(
            f"{name}: one read of {count} bytes is over the limit of {limit}. "
            "Read it in pieces, or raise TFIO_READ_LIMIT_BYTES."
        )
    return count
