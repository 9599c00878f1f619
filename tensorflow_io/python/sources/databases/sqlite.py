"""SQLite, by Python's own module."""

from __future__ import annotations

import contextlib
import datetime
import decimal
import os
import sqlite3
import urllib.parse
import uuid
from collections.abc import Generator, Iterator, Mapping
from typing import Any

from tensorflow_io.python import storage
from tensorflow_io.python.sources import locations
from tensorflow_io.python.sources.columns.from_arrow import pyarrow
from tensorflow_io.python.sources.databases import documents
from tensorflow_io.python.sources.databases.dialect import MIXED, Dialect, Statement
from tensorflow_io.python.storage.retries import Transient

PREFIX = "sqlite:///"


def absolute(endpoint: str) -> str:
    """As in SQLAlchemy, a fourth slash starts an absolute path."""
    if not endpoint.startswith(PREFIX):
        raise ValueError(
            "A SQLite endpoint is 'sqlite:///relative.db' or 'sqlite:////full/path.db'."
        )
    path = endpoint.removeprefix(PREFIX)
    if path == ":memory:":
        return endpoint
    if not os.path.exists(path) and os.path.isfile(f"/{path}"):
        path = f"/{path}"
    return PREFIX + locations.conceal(locations.normalize(path))


class Sqlite(Dialect):
    def __init__(self, endpoint: str) -> None:
        self._path = locations.reveal(endpoint.removeprefix(PREFIX))
        self.name = PREFIX + storage.redact(self._path)

    def describe(self, query: str, parameters: Any, table: Mapping[str, Any]) -> list[Any]:
        """A column may hold any type whatever it declares, so all its values are looked at."""
        pa, source, parameters = pyarrow(), self.source(query, ()), _adapted(parameters)
        with self._connection() as link:
            heading = link.execute(f"SELECT * FROM {source} LIMIT 0", parameters).description
            fields = [pa.field(each[0], pa.null()) for each in heading]
            kinds = ", ".join(f"group_concat(DISTINCT typeof({self.column(f)}))" for f in fields)
            found = link.execute(f"SELECT {kinds} FROM {source}", parameters).fetchone()
        types = {"integer": pa.int64(), "real": pa.float64(), "text": pa.large_string()}
        types["blob"] = pa.large_binary()
        for number, seen in enumerate(found):
            held = [kind for name, kind in types.items() if name in (seen or "")]
            fields[number] = fields[number].with_type(held[-1] if held else pa.null())
            if len(held) > 1 and held[-1] != pa.float64():
                fields[number] = fields[number].with_metadata({MIXED: b""})
        return fields

    def operand(self, field: Any, value: Any, statement: Statement) -> str:
        if isinstance(value, datetime.datetime):
            raise ValueError(
                f"SQLite has no type for times. Compare column {field.name!r} with the text or "
                "number that it holds."
            )
        is_blob = isinstance(value, str) and field.type == pyarrow().large_binary()
        return statement.bind(os.fsencode(value) if is_blob else value)

    def batches(self, sql: str, parameters: Any, schema: Any) -> Generator[Any, None, None]:
        convert = documents.Converter(self.name, schema).batch_of_rows
        with self._connection() as link:
            # Text need not be decoded to become a tensor, nor be valid UTF-8.
            link.text_factory = bytes
            for batch, _ in documents.in_pages(link.execute(sql, _adapted(parameters)), convert):
                yield batch

    @contextlib.contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        path = self._path
        if path != ":memory:":
            path = storage.cached_path(path)
            if not os.path.isfile(path):
                raise FileNotFoundError(f"{self.name}: there is no such file. Check the path.")
        try:
            address = f"file:{urllib.parse.quote(os.fsencode(path))}?mode=ro"
            link = sqlite3.connect(address, uri=True, check_same_thread=False)
            with contextlib.closing(link):
                yield link
        except sqlite3.Error as error:
            if "is locked" in str(error):
                raise Transient(TimeoutError(f"{self.name}: a writer keeps it locked.")) from None
            raise ValueError(f"{self.name}: {error}. Check the file and the query.") from None


def _adapted(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _adapted(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_adapted(item) for item in value]
    as_text = datetime.date | datetime.time | decimal.Decimal | uuid.UUID
    return str(value) if isinstance(value, as_text) else value
