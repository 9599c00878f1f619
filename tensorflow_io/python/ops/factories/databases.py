"""The factories of databases. docs/databases.md describes the keywords that they share."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from tensorflow_io.python.ops import errors
from tensorflow_io.python.ops.databases.opening import address, as_dicts, constant, shared
from tensorflow_io.python.ops.dataset import PlannedDataset, Self
from tensorflow_io.python.sources.columns import conditions
from tensorflow_io.python.sources.databases import sql, sqlite, values  # noqa: F401 (registers it)


class DatabaseFactories(PlannedDataset):
    """On `IODataset`."""

    @classmethod
    def from_sql(
        cls: type[Self],
        query: Any,
        endpoint: Any = None,
        spec: Any = None,
        *,
        parameters: Any = None,
        columns: Any = None,
        filter: Any = None,
        key: str | None = None,
        parts: int = 1,
        **kwargs: Any,
    ) -> Self:
        """The rows of a SELECT, as dicts.

        Args:
            query: Its parameters are `$1` for PostgreSQL, and `?` or `:name` for SQLite.
            endpoint: A PostgreSQL URL or libpq string, or "sqlite:///path". By default, what the
                `PG*` variables say.
            spec: The `tf.TensorSpec` of each column, which a tensor query or endpoint needs.
            parameters: A list; or for SQLite, a dict.
            columns: The columns to fetch.
            filter: A condition for the server to apply, written as for `tfio.read`.
            key: A unique column. Rows come in its order, and an iterator can resume.
            parts: How many ranges of `key` to read side by side, or to deal out to workers.
            **kwargs: `label`, `dtypes`, `fill` and `nulls`, as for `tfio.read`.
        """
        if not isinstance(parameters, list | tuple | Mapping | None):
            raise TypeError(f"parameters= is a list or a dict, not a {type(parameters).__name__}.")
        endpoint = constant("" if endpoint is None else endpoint)
        if isinstance(endpoint, str) and endpoint.startswith("sqlite:"):
            with errors.opening():
                endpoint = sqlite.absolute(endpoint)
        arguments = {
            "endpoint": address(endpoint),
            "query": query,
            "parameters": values.encode(parameters),
            "filter": conditions.parse(filter),
            "key": key,
            "parts": parts,
        }
        return cls(*as_dicts("sql", arguments, spec or columns, **shared(kwargs)))


class ExperimentalDatabaseFactories:
    """On `experimental.IODataset` only."""


class DatabaseStreams:
    """On `experimental.IODataset.stream()`."""
