"""The classes of `tfio.bigtable`."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

import tensorflow as tf
from typing_extensions import Unpack

from tensorflow_io.python.ops.api.io_dataset import IODataset
from tensorflow_io.python.ops.pipeline.dataset import PlannedDataset
from tensorflow_io.python.ops.readers.databases.opening import constant, open_database
from tensorflow_io.python.ops.readers.streams.arguments import text_argument, whole_argument
from tensorflow_io.python.ops.runtime.hints import CellOptions, DTypeLike
from tensorflow_io.python.sources.databases.bigtable import CELLS, DTYPES, KEY
from tensorflow_io.python.sources.databases.bigtable_rows import BigtableFilter, RowSet, latest

_USUAL_LANES = 4


class BigtableClient:
    """A client of Google Cloud Bigtable, with Google's default credentials.

    If `BIGTABLE_EMULATOR_HOST` is set, it speaks to that emulator instead.

    Args:
        project_id: The Google Cloud project.
        instance_id: The Bigtable instance.
        endpoint: "HOST:PORT"; or "http://HOST:PORT" for no TLS and no credentials.
        app_profile_id: The app profile to read with.

    Raises:
        ValueError: If a name is malformed.

    Examples:
        >>> client = tfio.bigtable.BigtableClient("my-project", "my-instance")
    """

    def __init__(
        self,
        project_id: str,
        instance_id: str,
        *,
        endpoint: str | None = None,
        app_profile_id: str = "",
    ) -> None:
        if not endpoint and (emulator := os.environ.get("BIGTABLE_EMULATOR_HOST")):
            endpoint = f"http://{emulator.removeprefix('http://')}"
        self.endpoint, self.app_profile_id = endpoint, app_profile_id
        self.path = f"projects/{_name('project_id', project_id)}"
        self.path += f"/instances/{_name('instance_id', instance_id)}"

    def get_table(self, table_id: str) -> BigtableTable:
        """Names a table of the instance. It asks no server yet.

        Args:
            table_id: The name of the table.

        Returns:
            The table.

        Raises:
            ValueError: If the name is malformed.

        Examples:
            >>> table = tfio.bigtable.BigtableClient("my-project", "my-instance").get_table("wind")
        """
        return BigtableTable(self, table_id)


class BigtableTable:
    """One table of Bigtable. `BigtableClient.get_table` gives it.

    Args:
        client_resource: The client.
        table_id: The name of the table.

    Raises:
        ValueError: If the name is malformed.

    Examples:
        >>> client = tfio.bigtable.BigtableClient("my-project", "my-instance")
        >>> table = tfio.bigtable.BigtableTable(client, "wind")
    """

    def __init__(self, client_resource: BigtableClient, table_id: str) -> None:
        self._client = client_resource
        self._path = f"{client_resource.path}/tables/{_name('table_id', table_id)}"

    def read_rows(
        self,
        columns: Sequence[str],
        row_set: RowSet | None,
        filter: BigtableFilter | None = None,
        output_type: DTypeLike = tf.string,
        **kwargs: Unpack[CellOptions],
    ) -> PlannedDataset:
        """Reads the rows that have any of some columns, in the order of their keys.

        Args:
            columns: Each "family:qualifier".
            row_set: Which rows; None for all.
            filter: Which cells. Of those that pass, the newest of each column is read.
            output_type: Numbers are big-endian, and a bool is one byte.
            **kwargs: `with_keys=True` gives `(key, cells)`. A missing cell becomes `fill`, by
                default 0 or b""; `nulls` is "drop" or "error" instead, or "mask" to add a mask.

        Returns:
            A dataset with a vector for each row, which has a cell for each of `columns`.

        Raises:
            ConnectionError: If the server cannot be reached.
            ValueError: If an argument is wrong, or the server refuses it.

        Examples:
            >>> table = tfio.bigtable.BigtableClient("my-project", "my-instance").get_table("wind")
            >>> [row.numpy().tolist() for row in table.read_rows(["f:speed"], None)]
            [[b'calm']]
        """
        return self._read(columns, row_set, filter, output_type, 1, **kwargs)

    def parallel_read_rows(
        self,
        columns: Sequence[str],
        num_parallel_calls: int = tf.data.AUTOTUNE,
        row_set: RowSet | None = None,
        filter: BigtableFilter | None = None,
        output_type: DTypeLike = tf.string,
        **kwargs: Unpack[CellOptions],
    ) -> PlannedDataset:
        """Reads as `read_rows` does, but several of the server's key ranges at once.

        Args:
            columns: Each is "family:qualifier".
            num_parallel_calls: How many ranges to read at once. They take turns in the result.
            row_set: Which rows to read. The default is all.
            filter: Which cells to consider. Of those that pass, the newest of each column is read.
            output_type: The dtype of the cells. Numbers are big-endian, and a bool is one byte.
            **kwargs: `with_keys`, `fill` and `nulls`, as for `read_rows`.

        Returns:
            A dataset with a vector for each row.

        Raises:
            ConnectionError: If the server cannot be reached.
            ValueError: If an argument is wrong, or the server refuses it.

        Examples:
            >>> table = tfio.bigtable.BigtableClient("my-project", "my-instance").get_table("wind")
            >>> len(list(table.parallel_read_rows(["f:speed"], 4)))
            1
        """
        lanes = _USUAL_LANES if num_parallel_calls in (None, -1) else num_parallel_calls
        lanes = whole_argument("num_parallel_calls", lanes, 1, 1024)
        return self._read(columns, row_set, filter, output_type, lanes, **kwargs)

    def _read(
        self,
        columns: Any,
        row_set: Any,
        filter: Any,
        output_type: Any,
        lanes: int,
        *,
        with_keys: bool = False,
        fill: Any = None,
        nulls: str | None = None,
    ) -> PlannedDataset:
        columns = constant(list(columns) if isinstance(columns, tuple) else columns)
        named = isinstance(columns, list) and all(str(x).find(":") > 0 for x in columns)
        if not columns or not named:
            raise ValueError(f"columns is a list of 'family:qualifier', not {columns!r:.200}.")
        if (dtype := tf.as_dtype(output_type).name) not in DTYPES:
            raise ValueError(f"output_type is one of {DTYPES}, not {dtype}.")
        if not isinstance(row_set, RowSet | None) or not isinstance(filter, BigtableFilter | None):
            raise TypeError(
                "row_set comes from tfio.bigtable.row_set, and filter from its filters."
            )
        if fill is None and nulls is None:
            fill = "" if dtype == "string" else 0
        ranges = (row_set or RowSet()).ranges()
        arguments = {
            "endpoint": self._client.endpoint,
            "path": self._path,
            "profile": self._client.app_profile_id,
            "cells": columns,
            "ranges": [[each.start.hex(), each.end and each.end.hex()] for each in ranges],
            "filter": (filter or latest()).encoded().hex(),
            "dtype": dtype,
            "lanes": lanes,
        }
        chosen = [KEY, CELLS] if with_keys else [CELLS]
        fills = None if fill is None else {CELLS: fill}
        table = open_database("bigtable", arguments, chosen, None, fills, nulls or "fill")

        def assemble(parts: list[Any]) -> Any:
            if with_keys and nulls == "mask":
                parts = [parts[0], *parts[2:]]
            return parts[0] if len(parts) == 1 else tuple(parts)

        return IODataset(table.rows, assemble)


def _name(what: str, value: Any) -> str:
    if "/" in (text := text_argument(what, value)):
        raise ValueError(f"{what} cannot hold a slash.")
    return text
