"""Any scheme that an installed fsspec package serves."""

from __future__ import annotations

import contextlib
import datetime
import importlib.util
import os
from collections.abc import Iterator
from typing import Any

from tensorflow_io.python.storage import urls
from tensorflow_io.python.storage.store import (
    Buffer,
    Info,
    Options,
    Store,
    as_folder,
)
from tensorflow_io.python.storage.stores.foreign import ForeignStore, plain_errors
from tensorflow_io.python.storage.stores.local import PARTIAL_SUFFIX, partial_beside

# fsspec ships these classes, but they work only with another package.
_NEEDS = {
    "arrow_hdfs": "pyarrow",
    "dask": "distributed",
    "git": "pygit2",
    "gist": "requests",
    "github": "requests",
    "jlab": "requests",
    "jupyter": "requests",
    "libarchive": "libarchive",
    "sftp": "paramiko",
    "smb": "smbclient",
    "ssh": "paramiko",
    "webhdfs": "requests",
}
# These wrap another file system, which a plain URL cannot name, or are ours already.
_NOT_STORES = {"asyncwrapper", "blockcache", "cached", "data", "dir", "filecache", "generic"}
_NOT_STORES |= {"reference", "simplecache", "tar", "zip", "libarchive", "file", "local", "wandb"}
_STAMPS = ("mtime", "LastModified", "last_modified", "updated", "modify", "created")


def installed_schemes() -> list[str]:
    if importlib.util.find_spec("fsspec") is None:
        return []
    import fsspec
    from fsspec.registry import known_implementations

    def installed(scheme: str) -> bool:
        package = _NEEDS.get(scheme) or known_implementations[scheme]["class"].partition(".")[0]
        return importlib.util.find_spec(package) is not None

    return sorted({*fsspec.registry, *filter(installed, known_implementations)} - _NOT_STORES)


def knows(scheme: str) -> bool:
    return scheme in installed_schemes()


def locate(url: str, options: Options) -> tuple[Store, str]:
    root, path, _ = urls.split_root(url)
    return FsspecStore(root + "/"), path[1:]


class FsspecStore(ForeignStore):
    # Many file systems hold one connection, which threads cannot share.
    parallel_reads = False

    def __init__(self, root: str) -> None:
        # Kept apart, since `root` changes if the store is registered under another scheme.
        self.root = self._address = root

    @contextlib.contextmanager
    def _open(self, key: str) -> Iterator[tuple[Any, str]]:
        import fsspec.core

        # fsspec keeps one instance for each process, thread and address.
        with plain_errors(self.name(key), self._address):
            system, _ = fsspec.core.url_to_fs(self._address)
            yield system, system._strip_protocol(self._address + key)

    def stat(self, key: str) -> Info:
        with self._open(key) as (system, path):
            system.invalidate_cache()
            return _info(key.rstrip("/"), system.info(path))

    def children(self, folder: str) -> list[Info]:
        with self._open(folder) as (system, path):
            system.invalidate_cache()
            entries = system.ls(path, detail=True)
        names = {entry["name"].strip("/"): entry for entry in entries}
        return [
            _info(folder + name.rpartition("/")[2], entry)
            for name, entry in names.items()
            if name != path.strip("/") and not name.endswith(PARTIAL_SUFFIX)
        ]

    def fetch(self, key: str, start: int, count: int) -> Buffer:
        with self._open(key) as (system, path):
            return system.cat_file(path, start=start, end=start + count)

    def put(self, key: str, path: str) -> None:
        with self._open(key) as (system, target):
            system.makedirs(os.path.dirname(target), exist_ok=True)
            partial = partial_beside(target)
            try:
                system.put_file(path, partial)
                _move(system, partial, target)
            except BaseException:
                with contextlib.suppress(Exception):
                    system.rm_file(partial)
                raise

    def make_folder(self, key: str) -> None:
        with self._open(key) as (system, path):
            system.makedirs(path, exist_ok=True)

    def delete(self, key: str) -> None:
        with self._open(key) as (system, path):
            (system.rmdir if key.endswith("/") else system.rm_file)(path)


def _move(system: Any, source: str, target: str) -> None:
    import fsspec

    if type(system).mv is fsspec.AbstractFileSystem.mv:
        # The general `mv` would take wildcards in a name for a pattern.
        system.cp_file(source, target)
        system.rm_file(source)
    else:
        system.mv(source, target)


def _info(key: str, entry: dict[str, Any]) -> Info:
    if entry["type"] == "directory":
        return Info(as_folder(key))
    stamp = next((entry[name] for name in _STAMPS if entry.get(name)), 0.0)
    if isinstance(stamp, datetime.datetime):
        stamp = stamp.timestamp()
    size = int(entry["size"] or 0)
    tag = entry.get("ETag") or entry.get("etag") or stamp
    return Info(key, size, stamp if isinstance(stamp, float | int) else 0.0, f"{size}-{tag}")
