"""The factories of databases."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any

from typing_extensions import Unpack

from tensorflow_io.python.ops.pipeline.dataset import PlannedDataset, Self, StreamDataset
from tensorflow_io.python.ops.readers.databases import documents, prometheus
from tensorflow_io.python.ops.readers.databases.opening import (
    address,
    as_dicts,
    constant,
    hidden,
    scalars,
    shared,
)
from tensorflow_io.python.ops.runtime import errors
from tensorflow_io.python.ops.runtime.hints import (
    ColumnChoice,
    ColumnType,
    DatabaseOptions,
    Integer,
    Nest,
    RowFilter,
    StreamOptions,
    Text,
)
from tensorflow_io.python.sources.columns import conditions
from tensorflow_io.python.sources.databases import ignite, mongodb, sql, sqlite, values  # noqa: F401


class DatabaseFactories(PlannedDataset):
    """On `IODataset`."""

    @classmethod
    def from_sql(
        cls: type[Self],
        query: Text,
        endpoint: Text | None = None,
        spec: Mapping[str, ColumnType] | None = None,
        *,
        parameters: Sequence[object] | Mapping[str, object] | None = None,
        columns: ColumnChoice | None = None,
        filter: RowFilter | None = None,
        key: str | None = None,
        parts: int = 1,
        **kwargs: Unpack[DatabaseOptions],
    ) -> Self:
        """Reads the rows of a SELECT from PostgreSQL or SQLite.

        Args:
            query: Its parameters are `$1` for PostgreSQL, and `?` or `:name` for SQLite.
            endpoint: A PostgreSQL URL or libpq string, or "sqlite:///path". By default, what the
                `PG*` variables say.
            spec: The `tf.TensorSpec` of each column, which a tensor query or endpoint needs. Only
                its dtype counts; for arrays, give the specs as `columns`.
            parameters: A list; or for SQLite, a dict.
            columns: The columns to fetch.
            filter: A condition for the server to apply, written as for `tfio.read`.
            key: A unique column. Rows come in its order, and an iterator can resume.
            parts: How many ranges of `key` to read side by side, or to deal out to workers.
            **kwargs: `label`, `dtypes`, `fill` and `nulls`, as for `tfio.read`.

        Returns:
            A dataset with a dict for each row.

        Raises:
            ConnectionError: If the server cannot be reached.
            ValueError: If an argument is wrong, or the server refuses it.

        Examples:
            >>> query = "SELECT age, city FROM clicks WHERE age < ?"
            >>> rows = tfio.IODataset.from_sql(query, "sqlite:///clicks.db", parameters=[20])
            >>> [int(row["age"]) for row in rows]
            [18, 19, 18, 19]
        """
        endpoint = constant("" if endpoint is None else endpoint)
        if isinstance(endpoint, str) and endpoint.startswith("sqlite:"):
            with errors.opening():
                endpoint = sqlite.absolute(endpoint)
        arguments = {"endpoint": address(endpoint), **_query(query, parameters, filter, key, parts)}
        return cls(*as_dicts("sql", arguments, scalars(spec) or columns, **shared(kwargs)))

    @classmethod
    def from_mongodb(
        cls: type[Self],
        uri: Text | None,
        database: Text,
        collection: Text,
        *,
        columns: ColumnChoice | None = None,
        **kwargs: object,
    ) -> Self:
        """Reads the documents of a MongoDB collection.

        Args:
            uri: A MongoDB URI; with None, that in `MONGODB_URI`.
            database: The name of the database.
            collection: The name of the collection.
            columns: The fields to fetch. "a.b" is a field of the object `a`.
            **kwargs: `query`, as `find` takes; `pipeline`, which follows it; and the keywords of
                `from_sql` from `filter` on. `key` is "_id" unless there is a pipeline.

        Returns:
            A dataset of nested dicts, whose types come from the first documents.

        Raises:
            ConnectionError: If the server cannot be reached.
            ValueError: If an argument is wrong, or the server refuses it.

        Examples:
            >>> orders = tfio.IODataset.from_mongodb("mongodb://localhost", "test", "orders")
            >>> float(next(iter(orders))["price"])
            9.5
        """
        arguments = documents.mongodb_arguments(uri, database, collection, kwargs)
        return cls(*as_dicts("mongodb", arguments, columns, **shared(kwargs)))

    @classmethod
    def from_ignite(
        cls: type[Self],
        cache: str | None,
        endpoint: str = "localhost:10800",
        *,
        query: str | None = None,
        parameters: Sequence[object] | Mapping[str, object] | None = None,
        columns: ColumnChoice | None = None,
        filter: RowFilter | None = None,
        key: str | None = None,
        parts: int = 1,
        username: str | None = None,
        password: str | None = None,
        tls: bool | Mapping[str, str] = False,
        **kwargs: Unpack[DatabaseOptions],
    ) -> Self:
        """Reads the entries of an Apache Ignite cache, or the rows of a query.

        Args:
            cache: Its name. For a query it gives the default schema, and may be None.
            endpoint: "HOST:PORT", or several with commas.
            query: A SELECT, with `?` for each of `parameters`.
            parameters: The values for the query's `?` marks.
            columns: The columns to read.
            filter: For a query, a condition for the server to apply, written as for `tfio.read`.
            key: For a query, a unique column. Rows come in its order, and an iterator can resume.
            parts: Divides a scan by the cache's partitions, and a query by ranges of `key`.
            username: By default `IGNITE_USERNAME`.
            password: By default `IGNITE_PASSWORD`.
            tls: True, or a dict with any of "ca_file", "cert_file", "key_file" and "key_password".
            **kwargs: `label`, `dtypes`, `fill` and `nulls`, as for `tfio.read`.

        Returns:
            A dataset of dicts. Those of a cache have the keys "key" and "value".

        Raises:
            ConnectionError: If the server cannot be reached.
            ValueError: If an argument is wrong, or the server refuses it.

        Examples:
            >>> entries = tfio.IODataset.from_ignite("people", "localhost:10800")
            >>> next(iter(entries))["value"].numpy()
            b'Ann'
        """
        login = {"username": username, "password": password}
        if isinstance(tls, Mapping):
            login["key_password"] = tls.get("key_password")
            tls = {name: os.fspath(x) for name, x in tls.items() if name != "key_password"} or True
        login = {name: value for name, value in login.items() if value}
        cluster = {
            "cache": cache,
            "endpoint": endpoint,
            "login": hidden(login, "Ignite"),
            "tls": tls,
        }
        if query is not None:
            arguments = {"cluster": cluster, **_query(query, parameters, filter, key, parts)}
            return cls(*as_dicts("ignite-sql", arguments, columns, **shared(kwargs)))
        if not cache or parameters or filter or key:
            raise ValueError("A scan takes a cache, and no parameters, filter or key. Pass query=.")
        arguments = {"cluster": cluster, "parts": parts}
        return cls(*as_dicts("ignite-scan", arguments, columns, **shared(kwargs)))


class ExperimentalDatabaseFactories(PlannedDataset):
    """On `experimental.IODataset` only."""

    @classmethod
    def from_prometheus(
        cls: type[Self],
        query: Text,
        length: Integer,
        offset: Integer | None = None,
        endpoint: Text | None = None,
        spec: Nest | None = None,
        *,
        step_ms: int = 1000,
        headers: Mapping[str, str] | None = None,
        fill: float | None = None,
        nulls: str = "fill",
        **kwargs: object,
    ) -> Self:
        """Reads a range of time from Prometheus, one step at a time.

        Args:
            query: The query, in PromQL.
            length: The length of the range, in seconds.
            offset: Its end, which is left out, in milliseconds since 1970. By default, now.
            endpoint: By default "http://localhost:9090".
            spec: The nested dict of `tf.TensorSpec`s, which a tensor argument needs.
            step_ms: The time between two elements.
            headers: For each request.
            fill: What a gap becomes, instead of NaN.
            nulls: "mask", "drop" or "error" treat a gap as `tfio.read` treats a null.
            **kwargs: Accepted for programs of the old library, and ignored.

        Returns:
            A dataset of `(milliseconds, {job: {instance: {metric: value}}})`.

        Raises:
            ConnectionError: If the server cannot be reached.
            ValueError: If an argument is wrong, or the server refuses it.

        Examples:
            >>> minute = tfio.experimental.IODataset.from_prometheus(
            ...     "node_load1", 60, endpoint="http://localhost:9090"
            ... )
            >>> len(list(minute))
            60
        """
        arguments = {"query": query, "length": length, "step_ms": step_ms, "fill": fill}
        return cls(*prometheus.open_range(arguments, offset, endpoint, spec, headers, nulls))


class DatabaseStreams:
    """On `experimental.IODataset.stream()`."""

    @staticmethod
    def from_prometheus_scrape(
        metric: str,
        endpoint: str,
        interval: int | None = None,
        *,
        headers: Mapping[str, str] | None = None,
        **kwargs: Unpack[StreamOptions],
    ) -> StreamDataset:
        """Asks an exporter for one series again and again, without end.

        Args:
            metric: `name`, or `name{label="value"}`.
            endpoint: The URL of the exporter's page.
            interval: Microseconds between two scrapes; by default a second.
            headers: For each request.
            **kwargs: The limits of every stream, such as `max_records`.

        Returns:
            A dataset of `(timestamp, value)`.

        Raises:
            ValueError: If an argument is wrong. A server that cannot be reached is an error at the
                latest when iteration starts.

        Examples:
            >>> values = tfio.experimental.IODataset.stream().from_prometheus_scrape(
            ...     "prometheus_ready", "http://localhost:9090/metrics", max_records=1
            ... )
            >>> [float(value) for _, value in values]
            [1.0]
        """
        return StreamDataset(prometheus.open_scrape(metric, endpoint, interval, headers, kwargs))


def _query(query: Any, parameters: Any, filter: Any, key: Any, parts: int) -> dict[str, Any]:
    if not isinstance(parameters, list | tuple | Mapping | None):
        raise TypeError(f"parameters= is a list or a dict, not a {type(parameters).__name__}.")
    return {
        "query": query,
        "parameters": values.encode(parameters),
        "filter": conditions.parse(filter),
        "key": key,
        "parts": parts,
    }
