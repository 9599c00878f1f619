"""The artifacts of an MLflow run, through MLflow's client.

MLflow gives only whole files, and tells nothing of one but its size. So each look at a file yields
a new version, and the first read under that version ties it to a download in the cache.
"""

from __future__ import annotations

import contextlib
import functools
import os
import pathlib
import posixpath
import re
import tempfile
import threading
from collections.abc import Iterator
from typing import Any

from tensorflow_io.python import extras
from tensorflow_io.python.storage import cache, settings
from tensorflow_io.python.storage.store import Buffer, Info, TreeStore, as_folder
from tensorflow_io.python.storage.stores import foreign
from tensorflow_io.python.storage.stores.local import LocalStore

# MLflow has no empty folders, so one is a folder that holds only this file.
_MARKER = ".tfio-folder"


@functools.lru_cache(maxsize=16)
def _repository(tracking_uri: str, run_id: str, pid: int) -> Any:
    client = extras.require("mlflow.tracking", "databricks").MlflowClient(tracking_uri)
    registry = extras.require("mlflow.store.artifact.artifact_repository_registry", "databricks")
    uri = client.get_run(run_id).info.artifact_uri
    return registry.get_artifact_repository(uri, tracking_uri=tracking_uri)


class _Download:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.path: pathlib.Path | None = None


@functools.lru_cache(maxsize=4096)
def _download_of(version: str, pid: int) -> _Download:
    return _Download()


class RunStore(TreeStore):
    parallel_reads = False

    def __init__(self, root: str, top: str, run_id: str) -> None:
        self.root, self._top, self._run_id = root, top, run_id
        self._tracking_uri = settings.of("dbfs").first("MLFLOW_TRACKING_URI") or "databricks"

    def identity(self) -> str:
        return f"mlflow:{self._tracking_uri}"

    @contextlib.contextmanager
    def _open(self, key: str) -> Iterator[tuple[Any, str]]:
        if re.search(r"[#?]|%[0-9A-Fa-f]{2}", key):
            # Its client puts names into URLs as they are, and would reach another file.
            raise ValueError(f"{self.name(key)}: MLflow takes no name with #, ? or %XX in it.")
        with foreign.plain_errors(self.name(key), self._tracking_uri):
            path = key[len(self._top) :].rstrip("/")
            yield _repository(self._tracking_uri, self._run_id, os.getpid()), path

    def stat(self, key: str) -> Info:
        if as_folder(key) == self._top:
            with self._open(key):
                return Info(self._top)
        name = key.rstrip("/")
        for info in self.children(name[: name.rfind("/") + 1]):
            if info.key in (key, name + "/"):
                return info
        raise self.missing(key)

    def children(self, folder: str) -> list[Info]:
        if not folder.startswith(self._top):
            return [Info(self._top)]
        with self._open(folder) as (repository, path):
            entries = repository.list_artifacts(path or None)
        named = {folder + posixpath.basename(entry.path.rstrip("/")): entry for entry in entries}
        return [
            Info(key + "/") if e.is_dir else Info(key, e.file_size or 0, 0.0, os.urandom(8).hex())
            for key, e in named.items()
            if key != folder + _MARKER
        ]

    def read(self, key: str, start: int, length: int | None, version: str | None) -> Buffer:
        download = _download_of(version, os.getpid()) if version else _Download()
        with download.lock:
            if download.path is None or not download.path.exists():
                fresh = self._download(key)
                if download.path not in (None, fresh):
                    raise self.changed(key)
                download.path = fresh
        return LocalStore("").read(str(download.path), start, length, None)

    def _download(self, key: str) -> pathlib.Path:
        def fill(_: object, target: pathlib.Path) -> cache.Validators:
            size = self.head(key).size
            cache.check_size(size, self.name(key))
            with self._open(key) as (repository, path):
                # What every artifact plugin implements. The public method draws a bar in any log.
                repository._download_file(path, str(target))
            if target.stat().st_size != size:
                raise self.changed(key)
            return {}

        # Not the identity that `cached_path` uses, which holds that entry's lock while it reads.
        return cache.fetch(self.name(key), fill, identity=f"{self.identity()} {key}").path

    def put(self, key: str, path: str) -> None:
        with tempfile.TemporaryDirectory() as folder, self._open(key) as (repository, target):
            # The artifact takes the name of the local file.
            parent, name = posixpath.split(target)
            os.symlink(path, os.path.join(folder, name))
            repository.log_artifact(os.path.join(folder, name), parent or None)

    def make_folder(self, key: str) -> None:
        self.create(key + _MARKER).commit()

    def delete(self, key: str) -> None:
        with self._open(key) as (repository, path):
            repository.delete_artifacts(path or None)
