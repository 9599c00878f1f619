"""From a URL to its store and key."""

from __future__ import annotations

import importlib
import re
from collections.abc import Callable
from typing import NamedTuple

from tensorflow_io.python.storage import urls
from tensorflow_io.python.storage.store import Options, Store
from tensorflow_io.python.storage.stores.local import LocalStore

# Each module has `locate(url, options) -> (store, key)`.
_MODULES = {
    "http": "web",
    "https": "web",
    "s3": "s3",
    "gs": "gcs",
    "az": "azure",
    "azure": "azure",
    "oss": "oss",
    "oci": "oci",
    "hdfs": "hdfs",
    "viewfs": "hdfs",
    "har": "har",
    "dbfs": "dbfs",
}
BUILTIN_SCHEMES = tuple(_MODULES)
_NO_OPTIONS = Options()
_registered: dict[str, Callable[[str], Store]] = {}
_watchers: list[Callable[[str], object]] = []


class Location(NamedTuple):
    store: Store
    key: str

    @property
    def name(self) -> str:
        return self.store.name(self.key)


def register_store(scheme: str, factory: Callable[[str], Store]) -> None:
    """Adds a URL scheme, in place of any earlier store that served it.

    Args:
        scheme: A lower-case name, such as "vault" for `vault://bucket/key`.
        factory: Given the name of a bucket, gives its `Store`. It is called for each operation, so
            it should keep its connections elsewhere.

    Raises:
        ValueError: If the scheme is malformed, or is "file".

    Examples:
        >>> class Greetings(tfio.storage.Store):
        ...     def head(self, key):
        ...         return tfio.storage.Info(key, size=5)
        ...     def read(self, key, start, length, version):
        ...         return b"hello"[start:][:length]
        ...     def list(self, prefix, recursive):
        ...         return []
        >>> tfio.storage.register_store("greet", lambda bucket: Greetings())
        >>> tfio.storage.open("greet://any/file").read()
        'hello'
    """
    if not re.fullmatch(r"[a-z][a-z0-9+.-]+", scheme) or scheme == "file":
        raise ValueError(f"A scheme is a lower-case name such as 'vault', not {scheme!r}.")
    _registered[scheme] = factory
    for watcher in _watchers:
        watcher(scheme)


def watch_schemes(watcher: Callable[[str], object]) -> None:
    """Calls `watcher` with the scheme of each later `register_store`."""
    _watchers.append(watcher)


def schemes() -> list[str]:
    """Every remote scheme that works: built in, registered, or installed for fsspec."""
    from tensorflow_io.python.storage.stores import fsspec

    return sorted({*_MODULES, *_registered, *fsspec.installed_schemes()})


def locate(url: urls.PathLike, options: Options = _NO_OPTIONS) -> Location:
    """Raises ValueError for a malformed URL or an unknown scheme. Asks no server."""
    text = urls.text_of(url)
    scheme, _ = urls.split_scheme(text)
    if scheme in ("", "file"):
        if "://" in text[:3] or re.match(rf"({'|'.join(_MODULES)}):/", text):
            shown = urls.redact("url://" + text.partition(":")[2].lstrip("/")).removeprefix("url")
            raise ValueError(f"'...{shown}' is a malformed URL. Write scheme://bucket/key.")
        return Location(LocalStore("file://" if scheme else ""), urls.local_path(text))
    if scheme in _registered:
        root, path, query = urls.split_root(text)
        store = _registered[scheme](urls.split_scheme(root)[1])
        store.root = root + "/"
        return Location(store, path.removeprefix("/") + query)
    name = "huggingface" if scheme == "hf" else _MODULES.get(scheme, "fsspec")
    module = importlib.import_module(f"{__package__}.stores.{name}")
    if name == "fsspec" and not module.knows(scheme):
        raise ValueError(
            f"{urls.redact(text)}: no store serves {scheme}://. These work: local paths, "
            f"{', '.join(schemes())}. Install an fsspec package or call register_store for more."
        )
    return Location(*module.locate(text, options))
