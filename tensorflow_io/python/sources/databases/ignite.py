"""Apache Ignite, by pyignite: a scan of a cache, or a SQL query."""

from __future__ import annotations

import contextlib
import datetime
import itertools
import json
import os
import re
import ssl
from collections.abc import Generator, Iterator, Mapping, Sequence
from typing import Any

from tensorflow_io.python.extras import require
from tensorflow_io.python.sources.columns.from_arrow import distinct_names, pyarrow
from tensorflow_io.python.sources.databases import base, documents
from tensorflow_io.python.sources.databases.dialect import Dialect, Statement
from tensorflow_io.python.sources.databases.ignite_values import (
    as_builtin,
    keep_texts_whole,
    parameter,
)
from tensorflow_io.python.sources.databases.sql import SqlSource
from tensorflow_io.python.storage import settings
from tensorflow_io.python.storage.retries import Transient

_PORT = 10800
# pyignite makes a class for every value of a page, so a large one costs far more than its bytes.
_PAGE_ROWS = 1024
_SELECT = 1
_TLS = {"ca_file": "ssl_ca_certfile", "cert_file": "ssl_certfile", "key_file": "ssl_keyfile"}
_QUOTED_OR_COMMENT = re.compile(r"""'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/""", re.DOTALL)
_INNERMOST_PARENTHESES = re.compile(r"\([^()]*\)")


class Cluster:
    """`login` is JSON: the username, the password, and the password of the key for TLS."""

    def __init__(self, cache: str | None, endpoint: str, login: str | None, tls: Any) -> None:
        self._nodes = []
        for node in endpoint.split(","):
            if not (found := re.fullmatch(r"([\w.-]+)(?::(\d{1,5}))?", node.strip())):
                raise ValueError("An Ignite endpoint is 'HOST:PORT', or several with commas.")
            self._nodes.append((found[1], int(found[2] or _PORT)))
        self.cache, self.name = cache, f"Ignite {f'cache {cache} ' if cache else ''}at {endpoint}"
        given = json.loads(login or "{}")
        self._options: dict[str, Any] = {
            name: given.get(name) or os.environ.get(f"IGNITE_{name.upper()}")
            for name in ("username", "password")
        }
        if tls:
            files = tls if isinstance(tls, Mapping) else {}
            if unknown := files.keys() - _TLS.keys():
                raise ValueError(f"tls= has the keys {list(_TLS)}, and not {unknown.pop()!r}.")
            # pyignite's defaults are TLS 1.1, and to trust any certificate.
            self._options |= {"use_ssl": True, "ssl_cert_reqs": ssl.CERT_REQUIRED}
            self._options |= {"ssl_version": ssl.PROTOCOL_TLS, "ssl_ciphers": None}
            self._options["ssl_keyfile_password"] = given.get("key_password")
            self._options["ssl_ca_certfile"] = ssl.get_default_verify_paths().cafile
            self._options |= {_TLS[name]: value for name, value in files.items()}

    @contextlib.contextmanager
    def client(self) -> Iterator[Any]:
        errors = require("pyignite.exceptions", "ignite")
        keep_texts_whole()
        seconds = settings.number("TFIO_TIMEOUT_SECONDS", 0) or 600
        client = require("pyignite", "ignite").Client(
            partition_aware=False, timeout=seconds, **self._options
        )
        try:
            # Closing the connection also frees its cursors.
            with contextlib.closing(client):
                client.connect(self._nodes)
                yield client
            return
        except errors.AuthenticationError:
            failure: Exception = PermissionError(
                f"{self.name}: the username or password is wrong. Pass username= and password=, "
                "or set IGNITE_USERNAME and IGNITE_PASSWORD."
            )
        except errors.ParseError:
            failure = ValueError(
                f"{self.name}: a value is a serialized Java object, such as SQL's DATE, which "
                "pyignite cannot read. Convert it in a query, as in CAST(DAY AS TIMESTAMP)."
            )
        except errors.ReconnectError:
            message = f"{self.name}: cannot connect. Check the endpoint and tls=."
            failure = Transient(ConnectionError(message), unreachable=True)
        except (OSError, EOFError):
            failure = Transient(ConnectionError(f"{self.name}: the connection was cut short."))
        except errors.CacheError as error:
            kind = FileNotFoundError if "Cache does not exist" in str(error) else ValueError
            failure = kind(f"{self.name}: {str(error)[:600].rstrip('.')}. Check the name or query.")
        raise failure


def _all_of(cursor: Any) -> Iterator[Any]:
    # pyignite takes an empty page for the end, even if the server says that more will follow.
    while True:
        # Without the chain, a read that is left early would close the cursor after its connection.
        yield from itertools.chain(cursor)
        if not cursor.more:
            return


@base.database("ignite-scan")
class Scan(base.Database):
    """Each row is {"key": ..., "value": ...}. A part is a list of partitions; -1 is all."""

    way_to_order = "Read it with query= and key=."

    def __init__(
        self, cluster: Mapping[str, Any], parts: int, *, table: Mapping[str, Any], found: Any = None
    ) -> None:
        self._cluster, self._count = Cluster(**cluster), base.check_parts(parts)
        super().__init__(self._cluster.name, table, found)
        warn = not table.get("columns")
        self._converter = documents.Converter(self.name, self.schema, warn=warn)

    def has_order(self) -> bool:
        return False

    def survey(self) -> tuple[Any, list[Any]]:
        with self._cluster.client() as client:
            sample = list(itertools.islice(self._entries(client, -1), documents.SAMPLE))
            total = self._partitions(client) if self._count > 1 else 0
        parts = [list(range(first, total, self._count)) for first in range(self._count)]
        return documents.infer(sample, self.options), list(filter(None, parts)) or [[-1]]

    def pages(self, part: Any, after: Any) -> base.Pages:
        with self._cluster.client() as client:
            entries = itertools.chain.from_iterable(self._entries(client, each) for each in part)
            for batch, _ in documents.in_pages(entries, self._converter.batch):
                yield batch, None

    def _entries(self, client: Any, partition: int) -> Iterator[dict[str, Any]]:
        cursor = client.get_cache(self._cluster.cache).scan(_PAGE_ROWS, partition)
        return (
            {"key": as_builtin(key), "value": as_builtin(value)} for key, value in _all_of(cursor)
        )

    def _partitions(self, client: Any) -> int:
        cache = client.get_cache(self._cluster.cache).cache_id
        affinity = require("pyignite.api.affinity", "ignite")
        answer = affinity.cache_get_node_partitions(client.random_node, [cache])
        found = {} if answer.status else answer.value["partition_mapping"].get(cache, {})
        owned = sorted(itertools.chain.from_iterable(found.get("node_mapping", {}).values()))
        if not owned or owned != list(range(len(owned))):
            raise ValueError("the server does not list the cache's partitions. Leave parts= out.")
        return len(owned)


def _is_sorted_without_a_limit(query: str) -> bool:
    outline, nested = _QUOTED_OR_COMMENT.sub(" ", query), 1
    while nested:
        outline, nested = _INNERMOST_PARENTHESES.subn(" ", outline)
    clauses = re.findall(r"\b(ORDER\s+BY|LIMIT|OFFSET|FETCH)\b", outline.upper())
    return bool(clauses) and clauses[-1].startswith("ORDER")


class _Sql(Dialect):
    numbers_rows = False

    def __init__(self, cluster: Cluster, has_key: bool) -> None:
        self._cluster, self._has_key, self.name = cluster, has_key, cluster.name

    def source(self, query: str, fields: Sequence[Any]) -> str:
        # Calcite drops the ORDER BY of a subquery unless it has a limit or an offset.
        if not self._has_key and _is_sorted_without_a_limit(query):
            query += "\nOFFSET 0 ROWS"
        return super().source(query, fields)

    def describe(self, query: str, parameters: Any, table: Mapping[str, Any]) -> list[Any]:
        """The protocol names the columns, but only their values show their types."""
        if isinstance(parameters, dict):
            raise ValueError("Ignite's parameters are question marks. Give them as a list.")
        with self._cluster.client() as client:
            # Calcite would run a DELETE even when told to expect a SELECT, but not as a subquery.
            nothing = f"SELECT 1 FROM {super().source(query, [])} WHERE 1 = 0"
            list(self._run(client, nothing, parameters))
            rows = self._run(client, query, parameters)
            names = next(rows)
            if distinct_names(names) != names:
                raise ValueError(f"two of the columns {names} share a name. Rename one with AS.")
            sample = itertools.islice(rows, documents.SAMPLE)
            found = [dict.fromkeys(names), *(dict(zip(names, x, strict=True)) for x in sample)]
        return list(documents.infer(found, {**table, "columns": None}))

    def operand(self, field: Any, value: Any, statement: Statement) -> str:
        if isinstance(value, datetime.datetime) and not value.tzinfo:
            # A key comes back from Arrow in UTC, but without saying so.
            value = value.replace(tzinfo=datetime.timezone.utc)
        is_blob = isinstance(value, str) and field.type == pyarrow().large_binary()
        return statement.bind(os.fsencode(value) if is_blob else value)

    def batches(self, sql: str, parameters: Any, schema: Any) -> Generator[Any, None, None]:
        convert = documents.Converter(self.name, schema).batch_of_rows
        with self._cluster.client() as client:
            rows = itertools.islice(self._run(client, sql, parameters), 1, None)
            for batch, _ in documents.in_pages(rows, convert):
                yield batch

    def _run(self, client: Any, sql: str, parameters: Sequence[Any]) -> Iterator[list[Any]]:
        """The names of the columns, and then the rows."""
        options = {"statement_type": _SELECT, "lazy": True, "include_field_names": True}
        arguments = [parameter(value) for value in parameters]
        cursor = client.sql(sql, _PAGE_ROWS, arguments, cache=self._cluster.cache, **options)
        return ([as_builtin(value) for value in row] for row in _all_of(cursor))


@base.database("ignite-sql")
class Query(SqlSource):
    def __init__(self, cluster: Mapping[str, Any], **arguments: Any) -> None:
        dialect = _Sql(Cluster(**cluster), has_key=arguments.get("key") is not None)
        super().__init__(dialect, **arguments)
