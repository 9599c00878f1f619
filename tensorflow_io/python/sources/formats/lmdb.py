"""LMDB databases, of the data formats 1 (LMDB 0.9) and 3 (LMDB 1.0), as 64-bit machines write them.

The tree is read here, not by liblmdb, which maps the file (so damage kills the process), needs it
to be local, and refuses a database that the program itself has open.

    page:  number u64, [format 3: transaction u64], pad u16, flags u16, lower u16, upper u16,
           then a u16 offset for each node
    node:  size u32 (in a branch: a page number, which runs into flags), flags u16, key size u16,
           key, then the value or the number of the page where it overflows
    meta:  after the header of pages 0 and 1: magic u32, format u32, address u64, map size u64,
           two trees (free pages, main), last page u64, transaction u64
    tree:  page size u32, flags u16, depth u16, three page counts u64, entries u64, root u64
"""

from __future__ import annotations

import bisect
import struct
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tensorflow_io.python.sources import registry, specs
from tensorflow_io.python.sources.base import Strings
from tensorflow_io.python.sources.columns.cells import Cells, batch_of
from tensorflow_io.python.sources.columns.leaves import MAX_ROW_BYTES, Leaf
from tensorflow_io.python.sources.errors import blaming
from tensorflow_io.python.sources.files.compression import CUT_SHORT
from tensorflow_io.python.sources.files.format import Piece, Rows, TableFile, in_runs
from tensorflow_io.python.sources.files.inputs import InputFile

_MAGIC = b"\xde\xc0\xef\xbe"
_TREE = struct.Struct("<IHH5Q")
_NODE = struct.Struct("<IHH")
_BRANCH, _LEAF = 1, 2
_OVERFLOWS, _IS_TREE = 1, 2
_DUPLICATES, _OWN_ORDER = 0x04, 0x02 | 0x08
_MAX_DEPTH = 32
_KEY, _VALUE = Leaf(("key",), "binary"), Leaf(("value",), "binary")

#: A key, the node's flags and size, and what follows the key.
_Node = tuple[bytes, int, int, bytes]


class LmdbFile(TableFile):
    """`database` names a sub-database."""

    def __init__(self, file: InputFile, database: str | None = None) -> None:
        super().__init__(file)
        self.leaves = [_KEY, _VALUE]
        source = file.ranges()
        self._header = file.head.index(_MAGIC)
        start = self._header + 24
        self._format = int.from_bytes(source.at(self._header + 4, 4), "little")
        self._page_size = int.from_bytes(source.at(start, 4), "little")
        if (self._format, self._header) not in ((1, 16), (3, 24)):
            raise ValueError(f"its LMDB data format ({self._format}) is not one of 1 and 3.")
        if not 256 <= self._page_size <= 1 << 16:
            raise EOFError(CUT_SHORT)
        metas = [bytes(source.at(n * self._page_size + start + 48, 64)) for n in (0, 1)]
        self._choose(max(metas, key=lambda meta: meta[:55:-1])[:48], source)
        if database is not None:
            # Format 3 ends the name with a zero byte.
            node = self._find(source, database.encode() + b"\0" * (self._format == 3))
            if node is None or not node[1] & _IS_TREE:
                raise ValueError(f"it has no sub-database {database!r}.")
            self._choose(node[3], source)

    def _choose(self, tree: bytes, source: Any) -> None:
        _, self._flags, _, *pages, entries, self._root = _TREE.unpack(tree)
        self.rows, self._bytes = entries, sum(pages) * self._page_size
        if self._flags & _DUPLICATES:
            raise ValueError("it allows several values for a key (dupsort), which cannot be read.")
        if max(self._bytes, entries * _NODE.size) > source.length:
            raise EOFError(CUT_SHORT)

    def row_bytes(self, leaves: Sequence[Leaf]) -> int:
        return self._bytes // max(1, self.rows or 0)

    def read(self, piece: Piece, leaves: Sequence[Leaf], start: int) -> Iterator[Rows]:
        with_values = _VALUE in self.own(leaves)
        with self.file.seekable() as source:
            nodes = self._nodes(source, self._root, set(), 0)
            for run in in_runs((node, len(node[0]) + node[2] * with_values) for node in nodes):
                columns = [Cells(_KEY, Strings.of(node[0] for node in run))]
                if with_values:
                    columns.append(Cells(_VALUE, Strings.of(self._value(source, n) for n in run)))
                yield len(run), batch_of(columns)

    def get(self, key: bytes) -> bytes | None:
        source = self.file.ranges()
        node = self._find(source, key)
        return None if node is None else self._value(source, node)

    def _find(self, source: Any, key: bytes) -> _Node | None:
        if not self.rows:
            return None
        if self._flags & _OWN_ORDER:
            return next((n for n in self._nodes(source, self._root, set(), 0) if n[0] == key), None)
        number = self._root
        for _ in range(_MAX_DEPTH):
            is_leaf, nodes = self._page(source, number)
            if is_leaf:
                return next((node for node in nodes if node[0] == key), None)
            # A branch's first key stands for everything before its second.
            number = _child(nodes[bisect.bisect_right([node[0] for node in nodes[1:]], key)])
        raise EOFError(CUT_SHORT)

    def _nodes(self, source: Any, number: int, branches: set[int], depth: int) -> Iterator[_Node]:
        is_leaf, nodes = self._page(source, number)
        if is_leaf:
            yield from nodes
            return
        if number in branches or depth > _MAX_DEPTH:
            raise EOFError(CUT_SHORT)
        branches.add(number)
        for node in nodes:
            yield from self._nodes(source, _child(node), branches, depth + 1)

    def _page(self, source: Any, number: int) -> tuple[bool, list[_Node]]:
        page = _read(source, number * self._page_size, self._page_size)
        flags, lower = struct.unpack_from("<HH", page, self._header - 6)
        # Format 3 counts from the end of the header, and pads keys to an even length.
        base, pad = (0, 0) if self._format == 1 else (self._header, 1)
        count = (lower + base - self._header) // 2
        kind = flags & (_BRANCH | _LEAF)
        if page[:8] != number.to_bytes(8, "little") or kind not in (_BRANCH, _LEAF) or count < 1:
            raise EOFError(f"page {number} is not part of a tree: {CUT_SHORT}")
        nodes = []
        try:
            for offset in struct.unpack_from(f"<{count}H", page, self._header):
                size, flags, key_size = _NODE.unpack_from(page, offset + base)
                key = offset + base + _NODE.size
                value = key + key_size + (key_size & pad)
                length = 0 if kind == _BRANCH else 8 if flags & _OVERFLOWS else size
                if max(key + key_size, value + length if length else 0) > len(page):
                    raise struct.error
                nodes.append(
                    (page[key : key + key_size], flags, size, page[value : value + length])
                )
        except struct.error:
            raise EOFError(f"page {number} overruns itself: {CUT_SHORT}") from None
        return kind == _LEAF, nodes

    def _value(self, source: Any, node: _Node) -> bytes:
        key, flags, size, data = node
        if flags & _IS_TREE:
            name = key.rstrip(b"\0").decode(errors="replace")
            raise ValueError(f"it holds sub-databases. Choose one, as in database={name!r}.")
        if not flags & _OVERFLOWS:
            return data
        if size > MAX_ROW_BYTES:
            raise ValueError(
                f"a value claims {size} bytes; the limit is {MAX_ROW_BYTES >> 20} MiB."
            )
        page = _read(source, int.from_bytes(data, "little") * self._page_size, self._header + size)
        if page[:8] != data:
            raise EOFError(CUT_SHORT)
        return page[self._header :]


def _child(node: _Node) -> int:
    return node[2] | node[1] << 32


def _read(source: Any, start: int, length: int) -> bytes:
    if start >> 62:
        raise EOFError(CUT_SHORT)
    source.seek(start)
    data = source.read(length)
    if len(data) != length:
        raise EOFError(CUT_SHORT)
    return data


@registry.function("lmdb.get")
def _get(spec: bytes, keys: np.ndarray) -> tuple[Strings]:
    """The values of some keys in the databases of a table source."""
    source: Any = specs.find(spec).source  # type: ignore[union-attr]
    values = []
    with blaming(source.name):
        for key in keys.tolist():
            found = (value for file in source.files if (value := file.get(key)) is not None)
            if (value := next(found, None)) is None:
                raise ValueError(f"it has no key {key!r:.200}.")
            values.append(value)
    return (Strings.of(values),)
