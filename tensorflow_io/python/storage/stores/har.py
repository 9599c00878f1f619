"""Hadoop archives, read only: `har://hdfs-namenode:port/x.har/name` or `har:///x.har/name`.

An archive is a folder of `part-N` files and an `_index`, which has a line for each name:

    <path> dir <properties> 0 0 <child> ...
    <path> file <part> <offset> <length> <properties>
"""

from __future__ import annotations

import functools
import re
import urllib.parse
from collections.abc import Iterator

from tensorflow_io.python.storage import urls
from tensorflow_io.python.storage.store import Buffer, Info, Options, Store, as_folder, span_length
from tensorflow_io.python.storage.stores import hdfs

# key -> (part, offset, length). The key of a folder ends in a slash.
_Index = dict[str, tuple[str, int, int]]


def locate(url: str, options: Options) -> tuple[Store, str]:
    match = re.fullmatch(r"(har://(?:hdfs-([^/]*))?(/.*?\.har))(?:/(.*))?", url, re.DOTALL)
    if not match:
        form = "har://hdfs-namenode:port/archive.har/name"
        raise ValueError(f"{urls.redact(url)}: is malformed. Write {form}.")
    return HarStore(match[1] + "/", f"hdfs://{match[2] or ''}{match[3]}/"), match[4] or ""


class HarStore(Store):
    def __init__(self, root: str, folder: str) -> None:
        self.root, self._url = root, folder
        self._store, self._folder = hdfs.locate(folder, Options())

    def _entries(self) -> tuple[_Index, Info]:
        info = self._store.head(self._folder + "_index")
        return _read_index(self._url, info.version), info

    def head(self, key: str) -> Info:
        index, info = self._entries()
        if key not in index:
            raise self.missing(key)
        return info._replace(key=key, size=index[key][2])

    def list(self, prefix: str, recursive: bool) -> Iterator[Info]:
        index, info = self._entries()
        for key, (_, _, size) in index.items():
            if key.startswith(prefix):
                yield info._replace(key=key, size=size)

    def read(self, key: str, start: int, length: int | None, version: str | None) -> Buffer:
        if version not in (None, self.head(key).version):
            raise self.changed(key)
        part, offset, size = self._entries()[0][key]
        count = span_length(size, start, length, self.name(key))
        data = self._store.read(self._folder + part, offset + start, count, None)
        if len(data) != count:
            raise OSError(f"{self.name(key)}: the archive's {part} is cut short.")
        return data


@functools.lru_cache(maxsize=4)
def _read_index(url: str, version: str) -> _Index:
    store, folder = hdfs.locate(url, Options())
    # Names are escaped from the archive format's version 2 on.
    is_first = bytes(store.read(folder + "_masterindex", 0, 8, None)).split()[:1] == [b"1"]
    return parse_index(url, bytes(store.read(folder + "_index", 0, None, version)), not is_first)


def parse_index(url: str, data: bytes, escaped: bool) -> _Index:
    decode = urllib.parse.unquote_plus if escaped else str
    index = {}
    for number, line in enumerate(data.decode(errors="replace").splitlines(), 1):
        match = re.match(r"(\S+) (?:dir |file (part-\d+) (\d{1,18}) (\d{1,18})( |$))", line)
        if not match:
            raise OSError(f"{url}_index: line {number} is not that of a Hadoop archive.")
        key = decode(match[1]).lstrip("/")
        if match[2]:
            index[key] = (match[2], int(match[3]), int(match[4]))
        else:
            index[as_folder(key)] = ("", 0, 0)
    return index
