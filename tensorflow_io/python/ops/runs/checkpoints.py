"""A run's folder of checkpoints. docs/training.md describes the format."""

from __future__ import annotations

import contextlib
import dataclasses
import glob
import json
import os
import re
import warnings
import zipfile
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from tensorflow_io.python import storage
from tensorflow_io.python.storage.stores.local import PARTIAL_SUFFIX
from tensorflow_io.python.storage.workers import Workers

_FORMAT = "tfio-fit/2"
# The format tfio-fit/1 holds no cursor, but tf.data's state of the pipeline that b63f3bc made.
_READABLE = ("tfio-fit/1", _FORMAT)
_MANIFEST = "manifest.json"
_NAME = re.compile(r"checkpoint-(\d{8,})\.zip")
# Two checkpoints are kept, in case the newer is damaged.
_KEPT = 2


@dataclasses.dataclass
class Checkpoint:
    #: JSON data.
    facts: dict[str, Any] = dataclasses.field(default_factory=dict)
    #: Buffers of bytes, by name.
    blobs: dict[str, Any] = dataclasses.field(default_factory=dict)
    #: Where it was read from, for messages.
    name: str = ""


class Folder:
    """Each checkpoint is one file, which every store publishes whole or not at all."""

    def __init__(self, url: Any) -> None:
        self.url = os.fspath(url)
        self.name = storage.redact(self.url)
        self._writer = Workers(1)
        self._writing: Future[None] | None = None
        try:
            names = storage.listdir(self.url)
        except FileNotFoundError:
            names = []
        self._numbers = sorted(int(found[1]) for name in names if (found := _NAME.fullmatch(name)))
        self._damaged: set[int] = set()

    def latest(self, blobs: bool = True) -> Checkpoint | None:
        """None only if the folder has no checkpoint: starting afresh would discard a run."""
        faults = []
        for number in reversed(self._numbers):
            try:
                found = _read(self._url(number), blobs)
            except (zipfile.BadZipFile, EOFError, KeyError, json.JSONDecodeError) as error:
                faults.append(f"{storage.redact(self._url(number))} is damaged ({error}).")
                self._damaged.add(number)
                continue
            if faults:
                warnings.warn(f"{' '.join(faults)} Going on from {found.name}.", stacklevel=2)
            return found
        if faults:
            raise ValueError(f"{' '.join(faults)} Restore a copy, or use another checkpoint_dir.")
        return None

    def prepare(self) -> None:
        """Makes the folder, and clears away what a killed save left."""
        if not storage.is_remote(self.url):
            storage.makedirs(self.url)
            pattern = os.path.join(glob.escape(storage.local_path(self.url)), f".*{PARTIAL_SUFFIX}")
            for path in glob.glob(pattern):
                os.remove(path)

    def save(self, checkpoint: Checkpoint, then: Callable[[], None]) -> None:
        """Writes in the background, and calls `then` there once the file is durable."""
        self.wait()
        self._writing = self._writer.submit(self._write, checkpoint, then)

    def wait(self) -> None:
        """Raises what the last save did."""
        writing, self._writing = self._writing, None
        if writing:
            writing.result()

    def close(self) -> None:
        try:
            self.wait()
        finally:
            self._writer.close()

    def _write(self, checkpoint: Checkpoint, then: Callable[[], None]) -> None:
        number = max(self._numbers, default=0) + 1
        with storage.open(self._url(number), "wb") as file, zipfile.ZipFile(file, "w") as archive:
            archive.writestr(_MANIFEST, json.dumps({"format": _FORMAT, **checkpoint.facts}))
            for name, data in checkpoint.blobs.items():
                with archive.open(name, "w", force_zip64=True) as entry:
                    entry.write(data)
        make_durable(self._url(number))
        then()
        kept = [each for each in (*self._numbers, number) if each not in self._damaged][-_KEPT:]
        for old in set(self._numbers) - set(kept):
            with contextlib.suppress(FileNotFoundError):
                storage.remove(self._url(old))
        self._numbers = kept

    def _url(self, number: int) -> str:
        return storage.join(self.url, f"checkpoint-{number:08d}.zip")


def make_durable(url: str) -> None:
    """A local file has to outlast a power cut before offsets are committed or older ones go."""
    if storage.is_remote(url):
        return
    path = os.path.abspath(storage.local_path(url))
    for each in (path, os.path.dirname(path)):
        descriptor = os.open(each, os.O_RDONLY)
        try:
            # Some mounted file systems cannot sync a folder.
            with contextlib.suppress(*[OSError] * (each != path)):
                os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _read(url: str, blobs: bool) -> Checkpoint:
    name = storage.redact(url)
    with storage.open(url, "rb") as file, zipfile.ZipFile(file) as archive:
        size = file.seek(0, os.SEEK_END)
        for entry in archive.infolist():
            # Entries are never compressed, so that none can claim more memory than the file has
            # bytes.
            if entry.compress_type or entry.flag_bits & 1 or entry.compress_size > size:
                raise zipfile.BadZipFile(f"{entry.filename} is not stored as it was written")
        facts = json.loads(archive.read(_MANIFEST))
        if facts["format"] not in _READABLE:
            raise ValueError(
                f"{name} has the format {facts['format']}, and this release reads {_FORMAT}. "
                "Upgrade tensorflow-io."
            )
        names = set(archive.namelist()) - {_MANIFEST} if blobs else ()
        return Checkpoint(facts, {each: archive.read(each) for each in sorted(names)}, name)
