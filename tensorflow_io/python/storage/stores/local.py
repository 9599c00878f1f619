"""The local disk. A key is a path."""

from __future__ import annotations

import contextlib
import errno
import io
import os
import shutil
import stat
from collections.abc import Iterator
from typing import Any, TypeVar

from tensorflow_io.python.storage.store import (
    Buffer,
    Info,
    SpooledUpload,
    TreeStore,
    Upload,
    as_folder,
    span_length,
)

T = TypeVar("T")

# Files that are being written, or whose writer was killed. Listings leave them out.
PARTIAL_SUFFIX = ".tfio-partial"

# Each refill asks for the file's status, so the buffer is larger than Python's own.
_BUFFER_BYTES = 32 << 10


def partial_beside(path: str) -> str:
    return path[: path.rfind("/") + 1] + f".{os.urandom(8).hex()}{PARTIAL_SUFFIX}"


def is_stream(path: str) -> bool:
    return not os.path.isfile(path) and os.path.exists(path) and not os.path.isdir(path)


class LocalStore(TreeStore):
    parallel_reads = False  # The kernel reads ahead.

    def __init__(self, root: str) -> None:
        self.root = root

    def identity(self) -> str:
        return "file://"

    def stat(self, key: str) -> Info:
        try:
            return _info(key, os.stat(key))
        except (FileNotFoundError, NotADirectoryError):
            raise self.missing(key) from None

    def folder_id(self, folder: str) -> str:
        return self.stat(folder or ".").version

    def children(self, folder: str) -> Iterator[Info]:
        # With a handle, the system does not walk the folder's path again for each file.
        handle = os.open(folder or ".", os.O_RDONLY | os.O_DIRECTORY)
        try:
            # Entries that are made in order lie in order in memory, which speeds each later pass.
            for name in sorted(os.listdir(handle)):
                if name.endswith(PARTIAL_SUFFIX):
                    continue
                try:
                    yield _info(folder + name, os.stat(name, dir_fd=handle))
                except OSError:
                    # A broken link is listed, so that reading it fails instead of it being missed.
                    with contextlib.suppress(FileNotFoundError):
                        yield _info(folder + name, os.lstat(folder + name))
        finally:
            os.close(handle)

    def read(self, key: str, start: int, length: int | None, version: str | None) -> Buffer:
        if stat.S_IFMT(os.stat(key).st_mode) not in (stat.S_IFREG, stat.S_IFDIR):
            raise io.UnsupportedOperation(f"{key}: is a pipe or a device, which has no ranges.")
        # A Python file object would double the system calls, which count for a small file.
        handle = os.open(key, os.O_RDONLY)
        try:
            info = _info(key, os.fstat(handle))
            if info.is_dir:
                raise IsADirectoryError(f"{key}: is a folder, not a file.")
            if version and version != info.version:
                raise self.changed(key)
            count = span_length(info.size, start, length, key)
            data = _read_at(handle, min(start, info.size), count)
            if len(data) < count or (version and _info(key, os.fstat(handle)) != info):
                raise self.changed(key)
            return data
        finally:
            os.close(handle)

    def open(self, key: str, version: str | None) -> io.BufferedReader:
        """A file for reading. With a `version`, no read returns bytes of any other."""
        if not version or is_stream(key):
            return open(key, "rb")
        return io.BufferedReader(_OneVersion(self, key, version), _BUFFER_BYTES)

    def create(self, key: str) -> Upload:
        if os.path.isdir(key):
            raise IsADirectoryError(f"{key}: is a folder, and cannot be written as a file.")
        if key.startswith("/dev/std") or is_stream(key):
            return self.extend(key)  # A device or a pipe must not be replaced by a file.
        return _Replacement(os.path.realpath(key))

    def extend(self, key: str) -> Upload:
        def publish(path: str) -> None:
            os.makedirs(os.path.dirname(key) or ".", exist_ok=True)
            with open(path, "rb") as source, open(key, "ab") as target:
                shutil.copyfileobj(source, target)

        return SpooledUpload(publish)

    def make_folder(self, key: str) -> None:
        os.makedirs(key, exist_ok=True)

    def delete(self, key: str) -> None:
        (os.rmdir if key.endswith("/") else os.unlink)(key)

    def move(self, key: str, target: str) -> bool:
        os.makedirs(os.path.dirname(target.rstrip("/")) or ".", exist_ok=True)
        try:
            os.replace(key.rstrip("/"), target.rstrip("/"))
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
            _move_between_disks(key.rstrip("/"), target.rstrip("/"))
        return True


def _move_between_disks(source: str, target: str) -> None:
    """The source goes last, so that an interruption leaves it or the whole copy."""
    partial = partial_beside(target)
    is_folder = os.path.isdir(source) and not os.path.islink(source)
    remove = shutil.rmtree if is_folder else os.unlink
    try:
        if is_folder:
            shutil.copytree(source, partial, symlinks=True)
        else:
            shutil.copy2(source, partial, follow_symlinks=False)
        os.replace(partial, target)
    except BaseException:
        with contextlib.suppress(OSError):
            remove(partial)
        raise
    remove(source)


def _read_at(handle: int, start: int, count: int) -> bytes:
    """Short only at the end of the file. One system call gives at most 2 GiB."""
    pieces = []
    while count and (piece := os.pread(handle, count, start)):
        pieces.append(piece)
        start, count = start + len(piece), count - len(piece)
    return b"".join(pieces)


def _info(key: str, status: os.stat_result) -> Info:
    if stat.S_ISDIR(status.st_mode):
        return Info(as_folder(key), 0, status.st_mtime, f"{status.st_dev}:{status.st_ino}")
    size = status.st_size
    # This skips the constructor, whose cost shows in a listing of a million files.
    return tuple.__new__(Info, (key, size, status.st_mtime, f"{size}-{status.st_mtime_ns}"))


class _OneVersion(io.FileIO):
    """Looks at the file after each read, since a write sets the time before it changes a byte."""

    def __init__(self, store: LocalStore, key: str, version: str) -> None:
        super().__init__(key)
        self._store, self._key, self._version = store, key, version

    def readinto(self, buffer: Any) -> Any:
        return self._if_unchanged(super().readinto(buffer))

    def readall(self) -> bytes:
        return self._if_unchanged(super().readall())

    def _if_unchanged(self, result: T) -> T:
        if _info(self._key, os.fstat(self.fileno())).version != self._version:
            raise self._store.changed(self._key)
        return result


class _Replacement(Upload):
    def __init__(self, path: str) -> None:
        self._path, self._partial = path, partial_beside(path)
        try:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            self._file = open(self._partial, "xb")  # noqa: SIM115
        except OSError as error:
            raise type(error)(f"{path}: cannot be written ({error.strerror}).") from None

    def write(self, data: memoryview) -> None:
        self._file.write(data)

    def commit(self) -> None:
        self._file.flush()
        os.fsync(self._file.fileno())
        self._file.close()
        with contextlib.suppress(FileNotFoundError):
            shutil.copymode(self._path, self._partial)
        os.replace(self._partial, self._path)

    def abort(self) -> None:
        os.unlink(self._partial)
        self._file.close()
