"""The storage layer as TensorFlow's file API calls it. See core/filesystem/gfile_plugin.cc."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import itertools
import os
from typing import Any

import numpy as np

from tensorflow_io.python import storage
from tensorflow_io.python.sources import registry
from tensorflow_io.python.sources.base import Strings
from tensorflow_io.python.storage import reads
from tensorflow_io.python.storage.registry import locate
from tensorflow_io.python.storage.retries import Transient, with_retries
from tensorflow_io.python.storage.store import FileChangedError, as_folder

_APPENDABLE = (b"hdfs://", b"viewfs://")
_SAMPLE_BYTES = 4096


@registry.function("file.stat")
def _stat(url: bytes) -> list[np.ndarray]:
    found = storage.stat(url)
    return [np.array([found.size, int(found.mtime * 1e9), found.is_dir], np.int64)]


@registry.function("file.open")
def _open(url: bytes) -> tuple[int, str, int]:
    """The size, the version to hold to, and whether to look for more at the end."""
    info = reads.file_info(locate(url))
    if is_log(url):
        # Each flush replaces the object, but only ever with a longer form of itself.
        return info.size, "", 1
    follow = url.startswith(_APPENDABLE) and os.environ.get("HDFS_DISABLE_READ_EOF_RETRIED") != "1"
    if follow:
        return info.size, f"{info.version} {info.size} {_sample_of(url, info.size)}", 1
    return info.size, info.version, 0


def _sample_of(url: bytes, size: int) -> str:
    """A digest of both ends of a file's first `size` bytes, which an append leaves as they are."""
    count = min(size, _SAMPLE_BYTES)
    ends = b"".join(storage.read_range(url, start, count) for start in {0, size - count})
    return hashlib.sha256(ends).hexdigest()


def _read_growing(url: bytes, pin: str, start: int, length: int) -> memoryview:
    """HDFS gives a file another version when it is appended to, as well as when it is replaced."""
    version, size, sample = pin.split()

    def attempt() -> memoryview:
        try:
            now = storage.stat(url)
            is_same = now.version == version or (
                now.size > int(size) and _sample_of(url, int(size)) == sample
            )
            data = storage.read_range(url, start, length, now.version) if is_same else None
        except FileChangedError as error:
            raise Transient(error) from None
        if data is None:
            store, key = locate(url)
            raise store.changed(key)
        return data

    try:
        return storage.read_range(url, start, length, version)
    except FileChangedError:
        return with_retries(attempt)


def is_log(url: bytes) -> bool:
    return b"tfevents" in url.rpartition(b"/")[2]


@registry.function("file.read")
def _read(url: bytes, version: bytes, start: int, length: int) -> list[np.ndarray]:
    if url.startswith(_APPENDABLE) and b" " in version:
        data = _read_growing(url, version.decode(), start, length)
    else:
        data = storage.read_range(url, start, length, version.decode() or None)
    if len(data) != length:
        raise OSError(f"{storage.redact(url)}: changed while it was being read. Open it again.")
    return [np.frombuffer(data, np.uint8)]


@registry.function("file.listdir")
def _listdir(url: bytes) -> list[Strings]:
    return [Strings.of(map(os.fsencode, storage.listdir(url)))]


@registry.function("file.glob")
def _glob(pattern: bytes) -> list[Strings]:
    return [Strings.of(map(os.fsencode, storage.glob(pattern)))]


def _rmtree(url: bytes) -> None:
    # TensorFlow's own file systems take a file here too.
    (storage.rmtree if storage.stat(url).is_dir else storage.remove)(url)


registry.action("file.makedirs")(storage.makedirs)
registry.action("file.remove")(storage.remove)
registry.action("file.rmdir")(storage.rmdir)
registry.action("file.rmtree")(_rmtree)
# TensorFlow has dealt with `overwrite=False` before it calls a file system.
registry.action("file.copy")(functools.partial(storage.copy, overwrite=True))
registry.action("file.rename")(functools.partial(storage.rename, overwrite=True))


class Output:
    """A file open for writing. An object cannot grow, so each flush publishes it anew."""

    def __init__(self, url: bytes, append: bool) -> None:
        self.url = url
        self.owner = os.getpid()
        self._file: Any = storage.open(url, "ab" if append else "wb")

    def write(self, data: bytes) -> None:
        if data:
            self._file = self._file or storage.open(self.url, "ab")
            self._file.write(data)

    def publish(self) -> None:
        file, self._file = self._file, None
        if file:
            file.close()

    def abort(self) -> None:
        if self._file:
            self._file.abort()


outputs: dict[int, Output] = {}
_handles = itertools.count()


@registry.function("file.create")
def _create(url: bytes, append: int) -> tuple[int, int]:
    # An object store would take the write, and the file would then hide the folder.
    with contextlib.suppress(PermissionError):
        store, key = locate(url)
        if store.flat and store.listable and key and store.has_any(as_folder(key)):
            raise IsADirectoryError(f"{storage.redact(url)}: is a folder. Add a file name.")
    handle, output = next(_handles), Output(url, bool(append))
    size = storage.stat(url).size if append and storage.exists(url) else 0
    outputs[handle] = output
    return handle, size


def _write(handle: int, data: bytes, *, publish: bool = False, close: bool = False) -> None:
    # Taken out while in use, so that one which fails is never published.
    output = outputs.pop(handle, None)
    if output is None:
        raise OSError("The program failed while this file was open.")
    if output.owner != os.getpid():
        raise OSError(f"{storage.redact(output.url)}: was opened before a fork. Open it again.")
    output.write(data)
    if publish:
        output.publish()
    if not close:
        outputs[handle] = output


registry.action("file.write")(_write)
registry.action("file.flush")(functools.partial(_write, publish=True))
registry.action("file.close")(functools.partial(_write, publish=True, close=True))
