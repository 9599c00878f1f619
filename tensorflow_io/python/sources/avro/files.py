"""The records of Avro object containers, each still in its binary form."""

from __future__ import annotations

import io
import json
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tensorflow_io.python.extras import require
from tensorflow_io.python.sources import locations, native, registry, specs
from tensorflow_io.python.sources.avro import plans, schemas
from tensorflow_io.python.sources.avro.container import Container
from tensorflow_io.python.sources.avro.types import without_times
from tensorflow_io.python.sources.base import (
    BLOCK_BYTES,
    Block,
    Field,
    Source,
    Strings,
    rows_per_block,
)
from tensorflow_io.python.sources.errors import blaming
from tensorflow_io.python.sources.files import listing
from tensorflow_io.python.sources.files.inputs import InputFile

NAME = "avro-records"
FIELDS = [Field("record", "string")]


@registry.source(NAME)
class AvroRecords(Source):
    """With `schema`, each record is rewritten from its file's schema to that one."""

    fields = FIELDS
    row_bytes, guesses_row_bytes = 256, True
    block_rows = rows_per_block(row_bytes)

    def __init__(self, urls: str | Sequence[str], schema: str | None = None) -> None:
        if schema:
            schemas.parse(schema)
        self._files, self._schema = _find(urls), schema
        self.name = self._files[0].name
        self.part_rows = [None] * len(self._files)

    def read(self, part: int, start: int) -> Iterator[Block]:
        with self._files[part].stream() as stream:
            container = Container(stream)
            schemas.parse(container.schema)
            for count, data in _runs(container):
                yield [_records(data, count, container.schema, self._schema or container.schema)]

    def part_name(self, part: int) -> str:
        return self._files[part].name


@registry.function("avro.schema")
def first_schema(urls: Any) -> list[str]:
    """The schema of the first file."""
    file = _find(specs.map_text(locations.reveal, specs.as_json_data(urls)))[0]
    with blaming(file.name), file.stream() as stream:
        schema = Container(stream).schema
        schemas.parse(schema)
        return [schema]


def _find(urls: str | Sequence[str]) -> list[InputFile]:
    if not urls:
        raise ValueError("There is no Avro file to read: the list of names is empty.")
    return list(listing.find([urls] if isinstance(urls, str) else urls, None))


def _runs(container: Container) -> Iterator[tuple[int, bytes]]:
    """Counts and bytes of whole records. Writers' blocks are small, so several are joined."""
    total, size, pieces = 0, 0, []
    for count, data in container.blocks():
        pieces.append(data)
        total, size = total + count, size + len(data)
        if size + 8 * total >= BLOCK_BYTES:
            yield total, b"".join(pieces)
            total, size, pieces = 0, 0, []
    if total or size:
        yield total, b"".join(pieces)


def _records(data: bytes, count: int, written: str, wanted: str) -> Strings:
    ours, theirs = schemas.parse(written), schemas.parse(wanted)
    if written == wanted or ours.same(0, theirs, 0):
        return _split(data, count, ours, [])
    if fields := ours.projection(theirs):
        return _split(data, count, ours, fields)
    # Defaults, promotions and aliases: the whole of Avro's rules, at Python's speed.
    fastavro, output = require("fastavro", "avro"), io.BytesIO()
    _split(data, count, ours, [])  # fastavro trusts the sizes that records claim.
    old, new = (fastavro.parse_schema(without_times(json.loads(x))) for x in (written, wanted))
    source, offsets = io.BytesIO(data), [0]
    for _ in range(count):
        fastavro.schemaless_writer(output, new, fastavro.schemaless_reader(source, old, new))
        offsets.append(output.tell())
    return Strings(output.getvalue(), np.array(offsets, np.int64), (count,))


def _split(data: bytes, count: int, schema: schemas.Schema, fields: list[int]) -> Strings:
    plan = plans.for_splitting(schema, fields)
    try:
        offsets, kept = native.parse("avro.split", plan, np.array([count], np.int64), data)
    except ValueError as error:
        raise EOFError(f"a record cannot be read: {error}") from None
    return Strings(kept if fields else data, offsets.view(np.int64), (count,))
