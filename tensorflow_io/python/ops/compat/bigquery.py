"""The classes of `tensorflow_io.bigquery`."""

from __future__ import annotations

import base64
import collections
import enum
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.api.io_dataset import IODataset
from tensorflow_io.python.ops.pipeline.dataset import PlannedDataset
from tensorflow_io.python.ops.readers.databases.opening import constant, open_database
from tensorflow_io.python.ops.readers.streams.arguments import text_argument, whole_argument
from tensorflow_io.python.ops.runtime import errors
from tensorflow_io.python.ops.runtime.hints import DTypeLike, Integer, TensorLike, Text
from tensorflow_io.python.sources.columns.from_arrow import leaves_of
from tensorflow_io.python.sources.columns.leaves import named
from tensorflow_io.python.sources.databases import base, bigquery
from tensorflow_io.python.sources.errors import blaming

_FORMAT = "tfio-bigquery-session/1"
# A table's session may have a thousand streams, and each open one holds two pages.
_MOST_AT_ONCE = 16
_SLOPPY_ROWS = 1024


class BigQueryClient:
    """A client of BigQuery's Storage Read API, with Google's default credentials.

    Args:
        endpoint: "HOST:PORT"; or "http://HOST:PORT" for no TLS and no credentials.

    Examples:
        >>> from tensorflow_io.bigquery import BigQueryClient
        >>> client = BigQueryClient()
    """

    class DataFormat(enum.Enum):
        """Either gives the same tensors, and rows always travel as Arrow."""

        AVRO = "AVRO"
        ARROW = "ARROW"

    class FieldMode(enum.Enum):
        """The table's own schema decides."""

        NULLABLE = "NULLABLE"
        REQUIRED = "REQUIRED"
        REPEATED = "REPEATED"

    def __init__(self, *, endpoint: str | None = None) -> None:
        self._endpoint = endpoint

    def read_session(
        self,
        parent: str,
        project_id: str,
        table_id: str,
        dataset_id: str,
        selected_fields: Sequence[str] | Mapping[str, Mapping] | None,
        output_types: Sequence[DTypeLike] | None = None,
        default_values: Sequence[object] | None = None,
        row_restriction: str = "",
        requested_streams: int = 1,
        data_format: DataFormat = DataFormat.AVRO,
        *,
        nulls: str | None = None,
    ) -> BigQueryReadSession:
        """Takes a snapshot of a table, which can be read for about six hours.

        Args:
            parent: "projects/ID", the project that pays.
            project_id: The table's project.
            table_id: The table.
            dataset_id: Its dataset.
            selected_fields: A list of names; or for each name a dict with any of "output_type",
                "default_value" and "mode"; or None for all.
            output_types: For a list of names, their dtypes. By default, those of the table.
            default_values: For a list of names, what a null becomes.
            row_restriction: A SQL condition. It is sent as it is, so put no user's text in it.
            requested_streams: The most streams to divide the rows among.
            data_format: Unused.
            nulls: As for `tfio.read`. By default a null becomes 0, b"" or False.

        Returns:
            The session, whose rows `parallel_read_rows` reads.

        Raises:
            ConnectionError: If the server cannot be reached.
            ValueError: If an argument is wrong, or the server refuses it.

        Examples:
            >>> from tensorflow_io.bigquery import BigQueryClient
            >>> session = BigQueryClient().read_session(
            ...     "projects/my-project", "my-project", "births", "census", ["weight"]
            ... )
            >>> [float(row["weight"]) for row in session.parallel_read_rows()]
            [3.5]
        """
        if not re.fullmatch(r"projects/[^/]+", text_argument("parent", parent)):
            raise ValueError(f"parent is 'projects/ID', not {parent!r}.")
        path = _path(project_id, dataset_id, table_id)
        most = whole_argument("requested_streams", requested_streams, 0)
        names = _fields(selected_fields, output_types, default_values)[0]
        with errors.opening():
            where = text_argument("row_restriction", row_restriction, "")
            schema, streams = bigquery.create_session(
                self._endpoint, parent, path, names, where, most
            )
        return BigQueryReadSession(
            *(parent, project_id, table_id, dataset_id, selected_fields, None, output_types),
            *(default_values, row_restriction, requested_streams, data_format, streams),
            *(base64.b64decode(schema), self),
            nulls=nulls,
        )

    def restore_session(self, text: str) -> BigQueryReadSession:
        """Gives back a session, for another worker or a later run.

        Args:
            text: What the session's `to_json` gave.

        Returns:
            The session, with the same snapshot and streams.

        Raises:
            ValueError: If the text is not from `to_json`.

        Examples:
            >>> from tensorflow_io.bigquery import BigQueryClient
            >>> same = BigQueryClient().restore_session(session.to_json())
        """
        state = json.loads(text)
        if not isinstance(state, dict) or state.get("format") != _FORMAT:
            raise ValueError("This is not from session.to_json(), or it is from a later release.")
        # Credentials go only where this client sends them, whatever the text says.
        state["source"]["endpoint"] = self._endpoint
        return BigQueryReadSession._of(state)


class BigQueryTestClient(BigQueryClient):
    """Speaks to an emulator of the Storage Read API, with no TLS and no credentials.

    Args:
        fake_server_address: The emulator's "HOST:PORT".

    Examples:
        >>> from tensorflow_io.bigquery import BigQueryTestClient
        >>> client = BigQueryTestClient("localhost:9060")
    """

    def __init__(self, fake_server_address: str) -> None:
        super().__init__(endpoint=f"http://{fake_server_address.removeprefix('http://')}")


class BigQueryReadSession:
    """A snapshot of a table, whose rows are `OrderedDict`s sorted by name.

    `BigQueryClient.read_session` makes one. The constructor only describes a session that the
    server has made already.

    Args:
        parent: "projects/ID", the project that pays.
        project_id: The table's project.
        table_id: The table.
        dataset_id: Its dataset.
        selected_fields: The columns, as for `read_session`.
        selected_fields_repeated: Has no effect, since the schema decides.
        output_types: As for `read_session`.
        default_values: As for `read_session`.
        row_restriction: Has no effect, since the server has settled it.
        requested_streams: Has no effect either.
        data_format: Has no effect. Rows always travel as Arrow.
        streams: The names of the session's streams.
        schema: Its Arrow schema, serialized.
        client_resource: The client to read with.
        nulls: As for `tfio.read`.

    Raises:
        ValueError: If the name of the table is malformed.

    Examples:
        >>> rows = session.parallel_read_rows()
    """

    def __init__(
        self,
        parent: str,
        project_id: str,
        table_id: str,
        dataset_id: str,
        selected_fields: Sequence[str] | Mapping[str, Mapping] | None,
        selected_fields_repeated: object,
        output_types: Sequence[DTypeLike] | None,
        default_values: Sequence[object] | None,
        row_restriction: str,
        requested_streams: int,
        data_format: BigQueryClient.DataFormat,
        streams: TensorLike,
        schema: bytes,
        client_resource: BigQueryClient,
        *,
        nulls: str | None = None,
    ) -> None:
        names, dtypes, fill = _fields(selected_fields, output_types, default_values)
        path, encoded = _path(project_id, dataset_id, table_id), base64.b64encode(schema).decode()
        self._state: dict[str, Any] = {
            "format": _FORMAT,
            "source": {"endpoint": client_resource._endpoint, "path": path, "schema": encoded},
            "streams": constant(streams),
            "columns": sorted(names or base.decode_schema(encoded).names),
            "dtypes": dtypes,
            "fill": fill,
            "nulls": nulls,
        }

    @classmethod
    def _of(cls, state: Mapping[str, Any]) -> BigQueryReadSession:
        session = cls.__new__(cls)
        session._state = dict(state)
        return session

    def get_streams(self) -> tf.Tensor:
        """Names the streams that the rows are divided among.

        Returns:
            A vector of names. The server may make fewer than were asked for.

        Examples:
            >>> len(session.get_streams())
            1
        """
        return tf.constant(self._state["streams"], tf.string)

    def read_rows(self, stream: Text, offset: Integer = 0) -> PlannedDataset:
        """Reads the rows of one stream.

        Args:
            stream: One of the names from `get_streams`.
            offset: How many rows to skip.

        Returns:
            A dataset of `OrderedDict`s.

        Raises:
            ConnectionError: If the server cannot be reached.
            ValueError: If an argument is wrong, or the server refuses it.

        Examples:
            >>> len(list(session.read_rows(session.get_streams()[0])))
            1
        """
        return self._read({"streams": stream, "offset": offset})

    def parallel_read_rows(
        self,
        cycle_length: int | None = None,
        sloppy: bool = False,
        block_length: int = 1,
        num_parallel_calls: object = None,
    ) -> PlannedDataset:
        """Reads all the streams, in the order that `tf.data.Dataset.interleave` would give.

        Args:
            cycle_length: How many streams are read at once; by default all, up to 16.
            sloppy: Lets the streams take longer turns, which are cheaper to merge.
            block_length: How many rows a stream gives in its turn.
            num_parallel_calls: Unused: each open stream has a thread.

        Returns:
            A dataset of `OrderedDict`s.

        Raises:
            ConnectionError: If the server cannot be reached.
            ValueError: If an argument is wrong, or the server refuses it.

        Examples:
            >>> batches = session.parallel_read_rows().batch(256)
        """
        cycle = _MOST_AT_ONCE if cycle_length in (None, tf.data.AUTOTUNE) else cycle_length
        block = max(whole_argument("block_length", block_length, 1), _SLOPPY_ROWS * bool(sloppy))
        cycle = whole_argument("cycle_length", cycle, 1)
        return self._read({"streams": self._state["streams"], "cycle": cycle, "block": block})

    def shard(self, num_shards: int, index: int) -> BigQueryReadSession:
        """Gives one worker every n-th stream. All workers must share one session.

        Args:
            num_shards: The number of workers.
            index: This worker's number, from 0.

        Returns:
            The same session with only those streams.

        Raises:
            ValueError: If `index` is not below `num_shards`.

        Examples:
            >>> mine = session.shard(4, 0).parallel_read_rows()
        """
        count = whole_argument("num_shards", num_shards, 1)
        streams = self._state["streams"][whole_argument("index", index, 0, count - 1) :: count]
        return self._of({**self._state, "streams": streams})

    def to_json(self) -> str:
        """Describes the session, so that another process can read the same snapshot.

        Returns:
            Text for `BigQueryClient.restore_session`. It holds no credentials.

        Examples:
            >>> text = session.to_json()
        """
        return json.dumps(self._state)

    def _read(self, arguments: Mapping[str, Any]) -> PlannedDataset:
        state = self._state
        leaves = leaves_of(base.decode_schema(state["source"]["schema"]))
        columns, fill = {}, {}
        with errors.opening(), blaming(state["source"]["path"]):
            for name in state["columns"]:
                for _, leaf in named(leaves, name):
                    dtype = tf.as_dtype(state["dtypes"].get(name, leaf.dtype))
                    columns[leaf.name] = tf.TensorSpec(leaf.levels, dtype)
                    if name in state["fill"]:
                        fill[leaf.name] = state["fill"][name]
                    elif state["nulls"] is None:
                        fill[leaf.name] = "" if dtype == tf.string else 0
        arguments = {**state["source"], **arguments}
        table = open_database("bigquery", arguments, columns, None, fill, state["nulls"] or "fill")
        names = [path[0] for path in table.paths]
        return IODataset(table.rows, lambda x: collections.OrderedDict(zip(names, x, strict=True)))


def _path(project: str, dataset: str, table: str) -> str:
    places = {"projects": project, "datasets": dataset, "tables": table}
    path = "/".join(f"{kind}/{text_argument(f'{kind[:-1]}_id', x)}" for kind, x in places.items())
    if path.count("/") != 5:
        raise ValueError("project_id, dataset_id and table_id cannot hold a slash.")
    return path


def _fields(selected: Any, types: Any, defaults: Any) -> tuple[list[str], dict, dict]:
    if not isinstance(selected, Mapping):
        if not isinstance(selected, list | tuple | None):
            raise ValueError("selected_fields is a list of names, or a dict by name.")
        names, selected = constant(list(selected or ())), {}
        for what, given in (("output_types", types), ("default_values", defaults)):
            if given and len(given) != len(names):
                raise ValueError(f"{what} needs an item for each of the {len(names)} fields.")
        for n, name in enumerate(names):
            selected[name] = {
                "output_type": types[n] if types else None,
                "default_value": defaults[n] if defaults else None,
            }
    dtypes, fill = {}, {}
    for name, each in selected.items():
        if each.get("output_type") is not None:
            dtypes[name] = tf.as_dtype(each["output_type"]).name
        if each.get("default_value") is not None:
            fill[name] = constant(each["default_value"])
    return list(selected), dtypes, fill
