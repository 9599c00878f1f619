"""Connections to MongoDB, its errors as ours, and the writer."""

from __future__ import annotations

import contextlib
import decimal
import json
import os
import threading
import weakref
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from tensorflow_io.python.extras import require
from tensorflow_io.python.sources.databases import secrets
from tensorflow_io.python.sources.streams.writer import Writer
from tensorflow_io.python.storage.retries import Transient

_UNAUTHORIZED = (13, 18, 8000)
# A cursor that is gone, and a server that steps down, shuts down or loses a shard.
_PASSING = (6, 7, 43, 89, 91, 175, 189, 237, 262, 9001, 10107, 11600, 11602, 13435, 13436)
# pymongo would wait half a minute for a server, and for ever for an answer.
_DEFAULTS = {"serverSelectionTimeoutMS": 5000, "socketTimeoutMS": 600_000}


def bson(module: str = "") -> Any:
    return require(f"bson.{module}" if module else "bson", "mongodb")


def text_of(value: Any) -> str:
    """Canonical extended JSON, which keeps every type."""
    util = bson("json_util")
    return util.dumps(_plain(value), json_options=util.CANONICAL_JSON_OPTIONS)


def loads(text: str) -> Any:
    util = bson("json_util")
    times = bson("codec_options").DatetimeConversion.DATETIME_AUTO
    return util.loads(text, json_options=util.JSONOptions(datetime_conversion=times))


def _plain(value: Any) -> Any:
    """Tensors, NumPy's values and decimals as BSON takes them."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, decimal.Decimal):
        return bson().Decimal128(value)
    value = value.numpy() if hasattr(value, "numpy") else value
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


class Connection:
    """Each use has a client of its own, so that no thread of pymongo's outlives a read."""

    def __init__(self, uri: str | None, database: str, collection: str) -> None:
        self._uri = (uri or "").strip() or os.environ.get("MONGODB_URI", "")
        if not self._uri.startswith(("mongodb://", "mongodb+srv://")):
            raise ValueError("Give a URI that starts with mongodb://, or set MONGODB_URI.")
        self._database, self._collection = database, collection
        self.name = f"{database}.{collection} at {secrets.public(self._uri)}"

    def open(self) -> Any:
        given = self._uri.lower()
        options = {name: ms for name, ms in _DEFAULTS.items() if name.lower() not in given}
        client = require("pymongo", "mongodb").MongoClient(self._uri, **options)
        return client[self._database][self._collection]

    @contextlib.contextmanager
    def collection(self) -> Iterator[Any]:
        with self.translating():
            collection = self.open()
            with collection.database.client:
                yield collection

    def kind(self, collection: Any) -> str:
        """Whether it is a "collection", a "view" or a "timeseries"."""
        asked = {"nameOnly": True, "authorizedCollections": True}
        for each in collection.database.list_collections(filter={"name": collection.name}, **asked):
            return each["type"]
        raise FileNotFoundError(f"{self.name}: there is no such collection. Check the names.")

    @contextlib.contextmanager
    def translating(self) -> Iterator[None]:
        errors = require("pymongo.errors", "mongodb")
        try:
            yield
            return
        except (errors.PyMongoError, bson("errors").BSONError, OverflowError, ValueError) as error:
            code, details = getattr(error, "code", None), getattr(error, "details", None)
            text = details.get("errmsg") if isinstance(details, Mapping) else None
            text = secrets.scrub(text or str(error), self._uri).partition(" (configured")[0]
            message = f"{self.name}: {text[:600].rstrip('.')}."
            failure: Exception = ValueError(message)
            if code in _UNAUTHORIZED:
                failure = PermissionError(f"{message} Check the user, its password and its roles.")
            elif isinstance(error, errors.ConnectionFailure) or code in _PASSING:
                absent = isinstance(error, errors.ServerSelectionTimeoutError)
                failure = Transient(
                    ConnectionError(f"{message} Check the URI."), unreachable=absent
                )
        # Outside the `except` block: the client's exception may quote the URI.
        raise failure


class MongoDBWriter(Writer):
    """Stores documents in MongoDB. Each call returns once the server has acknowledged it.

    A document is a dict, or JSON text. Extended JSON such as `{"$oid": ...}` gives its type.

    Args:
        uri: A MongoDB URI. With None, that in `MONGODB_URI`.
        database: The name of the database.
        collection: The name of the collection.

    Raises:
        ConnectionError: If the server cannot be reached.
        ValueError: If an argument is wrong, or the server refuses it.

    Examples:
        >>> mongodb = tfio.experimental.mongodb
        >>> with mongodb.MongoDBWriter("mongodb://localhost", "test", "orders") as writer:
        ...     writer.write({"price": 4.0})
    """

    def __init__(self, uri: str | None, database: str, collection: str) -> None:
        self._connection = Connection(uri, database, collection)
        self._lock = threading.Lock()
        self._collection: Any = None
        self._process = 0
        with self._using() as opened:
            opened.database.command("ping")

    def write(self, doc: Mapping[str, object] | str | bytes) -> None:
        """Stores one document.

        Args:
            doc: A dict, or JSON text.

        Raises:
            ConnectionError: If the server cannot be reached.
            ValueError: If an argument is wrong, or the server refuses it.

        Examples:
            >>> mongodb = tfio.experimental.mongodb
            >>> with mongodb.MongoDBWriter("mongodb://localhost", "test", "orders") as writer:
            ...     writer.write('{"price": 4.0}')
        """
        self.write_many([doc])

    def write_many(self, docs: Iterable[Mapping[str, object] | str | bytes]) -> None:
        """Stores many documents, far faster than a `write` for each.

        After an error, the documents before the bad one are stored.

        Args:
            docs: Dicts, or JSON texts.

        Raises:
            ConnectionError: If the server cannot be reached.
            ValueError: If an argument is wrong, or the server refuses it.

        Examples:
            >>> mongodb = tfio.experimental.mongodb
            >>> with mongodb.MongoDBWriter("mongodb://localhost", "test", "orders") as writer:
            ...     writer.write_many({"price": n / 2} for n in range(100))
        """
        with self._using() as collection:
            remaining = map(_document, docs)
            for first in remaining:
                rest = (each for _, each in zip(range(999), remaining, strict=False))
                collection.insert_many([first, *rest])

    def flush(self) -> None:
        """Does nothing, since no document is held back.

        Examples:
            >>> mongodb = tfio.experimental.mongodb
            >>> mongodb.MongoDBWriter("mongodb://localhost", "test", "orders").flush()
        """

    def close(self) -> None:
        """Closes the connection. Leaving a `with` block does so too.

        Examples:
            >>> mongodb = tfio.experimental.mongodb
            >>> mongodb.MongoDBWriter("mongodb://localhost", "test", "orders").close()
        """
        with self._lock:
            if self._collection is not None and self._process == os.getpid():
                self._collection.database.client.close()
            self._collection = None

    def __exit__(self, kind: Any, *_: Any) -> None:
        self.close()

    @contextlib.contextmanager
    def _using(self) -> Iterator[Any]:
        try:
            with self._connection.translating():
                with self._lock:
                    if self._collection is None or self._process != os.getpid():
                        self._collection, self._process = self._connection.open(), os.getpid()
                        weakref.finalize(self, self._collection.database.client.close)
                yield self._collection
        except Transient as transient:
            # pymongo has retried where the server can tell a repeat. More could store one twice.
            raise transient.error from None


def _document(value: Any) -> dict[str, Any]:
    value = _plain(value)
    value = json.loads(value) if isinstance(value, str | bytes) else value
    if not isinstance(value, dict):
        raise TypeError(f"A document is a dict or a JSON object, not a {type(value).__name__}.")
    return _typed(value)


def _typed(value: Any) -> Any:
    if isinstance(value, dict):
        return bson("json_util").object_hook({key: _typed(item) for key, item in value.items()})
    return [_typed(item) for item in value] if isinstance(value, list) else value
