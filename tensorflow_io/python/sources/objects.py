"""The objects under some URLs: their names, or their names and contents."""

from __future__ import annotations

import contextlib
import hashlib
import os
from collections.abc import Iterator, Sequence

from tensorflow_io.python import storage
from tensorflow_io.python.sources import registry
from tensorflow_io.python.sources.base import (
    BLOCK_BYTES,
    Block,
    Field,
    Input,
    Source,
    Strings,
    rows_per_block,
)

NAME = "objects"

# Each part fetches all its objects at once, and several parts are in flight.
_OBJECTS_PER_PART = 32


@registry.source(NAME)
class Objects(Source):
    parts_ahead, is_addressable = 3, True

    def __init__(
        self,
        urls: str | Sequence[str],
        contents: bool,
        region: str | None = None,
        request_timeout_ms: float | None = None,
    ) -> None:
        self._region, self._timeout, self._contents = region, request_timeout_ms, contents
        found = storage.list_objects(urls, region=region, request_timeout_ms=request_timeout_ms)
        self.name = storage.redact(urls if isinstance(urls, str) else urls[0])
        self.fields = fields(contents)
        self.row_bytes = sum(len(each.url) + contents * each.size for each in found) // len(found)
        self._objects = found
        self._parts = list(_grouped(found)) if contents else [found]
        self.inputs = [Input(storage.redact(x.url), x.size, x.version) for x in found]
        self.part_rows = [len(part) for part in self._parts]
        self.block_rows = max(self.part_rows) if contents else rows_per_block(self.row_bytes)
        if all(each.version for each in found):
            versions = ascii([(storage.redact(each.url), each.version) for each in found])
            self.version = hashlib.sha256(versions.encode()).hexdigest()

    def read(self, part: int, start: int) -> Iterator[Block]:
        objects = self._parts[part]
        for first in range(0, len(objects), self.block_rows):
            yield self._block(objects[first : first + self.block_rows])

    def take(self, rows: Sequence[int]) -> Block:
        return self._block([self._objects[row] for row in rows])

    def _block(self, objects: Sequence[storage.Stat]) -> Block:
        if not self._contents:
            return [Strings.of(os.fsencode(each.url) for each in objects)]
        fetching = storage.fetch_objects(
            objects, region=self._region, request_timeout_ms=self._timeout
        )
        with contextlib.closing(fetching):
            contents = Strings.of(data for _, data in fetching)
        return [Strings.of(os.fsencode(storage.redact(each.url)) for each in objects), contents]

    def origin(self, part: int, row: int) -> tuple[str, int]:
        return storage.redact(self._parts[part][row].url), 0

    def part_name(self, part: int) -> str:
        # The storage layer's errors name the object, which says more than any name given here.
        return ""


def fields(contents: bool) -> list[Field]:
    return [Field("url", "string"), Field("contents", "string")][: 1 + contents]


def _grouped(objects: Sequence[storage.Stat]) -> Iterator[list[storage.Stat]]:
    part: list[storage.Stat] = []
    size = 0
    for each in objects:
        if part and (len(part) == _OBJECTS_PER_PART or size + each.size > BLOCK_BYTES):
            yield part
            part, size = [], 0
        part.append(each)
        size += each.size
    yield part
