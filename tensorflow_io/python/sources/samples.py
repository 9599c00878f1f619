"""Fetches the files that samples name, and reports bad samples, for core/kernels/decode_ops.cc.

A sample's *origin* is the name of its file or record. For a row of a table, more parts follow, each
after a NUL: the row's id, the first line of the table's spec, and any key in an archive.
"""

from __future__ import annotations

import collections
import functools
import os
import warnings
from typing import Any

import numpy as np

from tensorflow_io.python import storage
from tensorflow_io.python.sources import locations, registry, specs
from tensorflow_io.python.sources.base import Strings
from tensorflow_io.python.storage.workers import map_ahead

_FILES_AT_ONCE, _MOST_WARNINGS = 32, 100

#: For each dataset's token, where the samples are that it has left out in this process.
skipped: dict[str, set[str]] = collections.defaultdict(set)


def _url_of(path: bytes, origin: bytes) -> str:
    """A path in a table is relative to the table's own file."""
    file, is_row, _ = os.fsdecode(origin).partition("\0")
    url = os.fsdecode(path)
    return storage.join(storage.dirname(file), url) if is_row else locations.reveal(url)


@registry.function("sample.fetch")
def _fetch(paths: np.ndarray, origins: np.ndarray) -> list[Strings]:
    """For each sample: a local path, or its contents, or why it is bad."""

    def fetch(url: str) -> tuple[bytes, Any, str]:
        if not storage.is_remote(url):
            return os.fsencode(storage.local_path(url)), b"", ""
        try:
            return b"", storage.read_range(url, 0, None), ""
        except (FileNotFoundError, IsADirectoryError, ValueError) as error:
            return b"", b"", str(error)

    urls = list(map(_url_of, paths, origins))
    is_remote = len(urls) > 1 and any(map(storage.is_remote, urls))
    found = map_ahead(fetch, urls, _FILES_AT_ONCE) if is_remote else map(fetch, urls)
    return [Strings.of(column) for column in zip(*found, strict=True)]


@functools.lru_cache(1 << 16)
def _place(path: bytes, origin: bytes) -> str:
    file, row_id, spec, key = [*os.fsdecode(origin).split("\0", 3), "", "", ""][:4]
    place = locations.public(file)
    if row_id and (opened := specs.find(spec.encode())):
        place = "{}, row {}".format(*opened.origin(int(row_id)))
    elif row_id:
        place += f", the row with the id {row_id}"
    place += f", sample {key!r}" * bool(key)
    return place + f" ({storage.redact(os.fsdecode(path))!s:.500})" * (path not in (b"", origin))


@registry.action("sample.report")
def _report(token: bytes, column: bytes, action: bytes, *bad: np.ndarray) -> None:
    known = skipped[token.decode()]
    for path, origin, fault in zip(*bad, strict=True):
        place = _place(path, origin)
        message = f"{place}: {f'in {column.decode()!r}, ' * bool(column)}{fault.decode()}"
        if action == b"error":
            raise ValueError(f"{message} To leave out such samples, pass on_bad_sample='skip'.")
        if action == b"give up":
            raise ValueError(f"Thousands of samples in a row are bad. Check decode=. {message}")
        if place not in known and len(known) < _MOST_WARNINGS:
            warnings.warn(f"A sample is left out. {message} See .skipped_samples.", stacklevel=1)
        known.add(place)
