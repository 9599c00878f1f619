"""The classes of `tfio.bigtable`."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.api.io_dataset import IODataset
from tensorflow_io.python.ops.pipeline.dataset import PlannedDataset
from tensorflow_io.python.ops.readers.databases.opening import constant, open_database
from tensorflow_io.python.ops.readers.streams.arguments import text_argument, whole_argument
from tensorflow_io.python.sources.databases.bigtable import CELLS, DTYPES, KEY
from tensorflow_io.python.sources.databases.bigtable_rows import BigtableFilter, RowSet, latest

_USUAL_LANES = 4


class BigtableClient:
    """Reads an instance with Google's default credentials, or the `BIGTABLE_EMULATOR_HOST`.

    Args:
        endpoint: "HOST:PORT"; or "http://HOST:PORT" for no TLS and no credentials.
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
        return BigtableTable(self, table_id)


class BigtableTable:
    def __init__(self, client_resource: BigtableClient, table_id: str) -> None:
        self._client = client_resource
        self._path = f"{client_resource.path}/tables/{_name('table_id', table_id)}"

    def read_rows(
        self,
        columns: Sequence[str],
        row_set: RowSet | None,
        filter: BigtableFilter | None = None,
        output_type: Any = tf.string,
        **kwargs: Any,
    ) -> PlannedDataset:
        """A tensor of `len(columns)` for each row that has any of them, in the order of the keys.

        Args:
            columns: Each "family:qualifier".
            row_set: Which rows; None for all.
            filter: Which cells. Of those that pass, the newest of each column is read.
            output_type: Numbers are big-endian, and a bool is one byte.
            **kwargs: `with_keys=True` gives `(key, cells)`. A missing cell becomes `fill`, by
                default 0 or b""; `nulls` is "drop" or "error" instead, or "mask" to add a mask.
        """
        return self._read(columns, row_set, filter, output_type, 1, **kwargs)

    def parallel_read_rows(
        self,
        columns: Sequence[str],
        num_parallel_calls: int = tf.data.AUTOTUNE,
        row_set: RowSet | None = None,
        filter: BigtableFilter | None = None,
        output_type: Any = tf.string,
        **kwargs: Any,
    ) -> PlannedDataset:
        """As `read_rows`, but several of the server's key ranges are read at once, in turns."""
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
