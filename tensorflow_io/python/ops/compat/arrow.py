"""The datasets of `tensorflow_io.arrow`. Elements have the structure of `output_types`.

`columns` holds positions, and `output_types` and `output_shapes` one item for each. `batch_size`
adds a leading axis. `batch_mode` is "keep_remainder", "drop_remainder", or "auto" for one element
for each record batch.
"""

from __future__ import annotations

import dataclasses
import json
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import tensorflow as tf

from tensorflow_io.python.ops.api.io_dataset import IODataset
from tensorflow_io.python.ops.api.tensors.column import field_spec
from tensorflow_io.python.ops.pipeline import stock
from tensorflow_io.python.ops.pipeline.dataset import PlannedDataset
from tensorflow_io.python.ops.readers.rows import TensorRows, component_specs, from_components
from tensorflow_io.python.ops.readers.tables.memory import open_arrow
from tensorflow_io.python.ops.readers.tables.opening import declared_field, open_table
from tensorflow_io.python.ops.runtime import bridge, errors
from tensorflow_io.python.ops.runtime.arguments import is_symbolic, untensored
from tensorflow_io.python.ops.runtime.hints import Filename, Filenames, Nest, TensorLike, Text
from tensorflow_io.python.sources.columns.from_arrow import leaves_of, pyarrow
from tensorflow_io.python.sources.columns.leaves import named
from tensorflow_io.python.sources.formats import arrow_streams

if TYPE_CHECKING:
    import pandas
    import pyarrow as pa

_MODES = ("keep_remainder", "drop_remainder", "auto")
_LENGTHS = tf.TensorSpec([None], tf.int64)


class _Options:
    """The arguments that the three datasets share."""

    def _configure(self, columns: Any, types: Any, shapes: Any, size: Any, mode: str) -> None:
        self._types = [tf.as_dtype(each) for each in tf.nest.flatten(types)]
        positions = range(len(self._types)) if columns is None else tf.nest.flatten(columns)
        self._columns = tuple(map(operator.index, positions))
        self._structure = _with_tuples(types)
        self._shapes = [tf.TensorShape(shape) for shape in _one_shape_each(types, shapes)]
        if not 0 < len(self._columns) == len(self._types) == len(self._shapes):
            raise ValueError("columns, output_types and output_shapes must be equally long.")
        if mode not in _MODES:
            raise ValueError(f"batch_mode is one of {_MODES}, not {mode!r}.")
        if size is not None and operator.index(size) < 0:
            raise ValueError(f"batch_size must be above 0, not {size}.")
        if size and mode == "auto":
            raise ValueError(
                "batch_mode='auto' takes its sizes from the data: leave batch_size out."
            )
        self._batch_size, self._batch_mode = int(size) if size else None, mode
        self._dtypes = {str(c): t.name for c, t in zip(self._columns, self._types, strict=True)}

    def _element(self, columns: Iterable[Any]) -> Any:
        return tf.nest.pack_sequence_as(self._structure, list(columns))

    @property
    def columns(self) -> tuple[int, ...]:
        return self._columns

    @property
    def batch_size(self) -> int | None:
        return self._batch_size

    @property
    def batch_mode(self) -> str:
        return self._batch_mode


class _StoredDataset(_Options, PlannedDataset):
    """Rows that can be fetched by id, so that the planner applies."""

    def _start(self, rows: Any, keys: Sequence[str], lengths: Callable[[], Any]) -> None:
        if len(keys) != len(set(self._columns)):
            raise ValueError("A struct column has no one dtype. Read it with tfio.read.")
        places = [list(keys).index(str(column)) for column in self._columns]

        def pick(parts: list[Any]) -> Any:
            return self._element(parts[place] for place in places)

        def dense(*element: Any) -> Any:
            return self._element(map(_dense, tf.nest.flatten(element)))

        dataset = IODataset(rows, pick)
        specs = tf.nest.flatten(dataset.element_spec)
        has_lists = not all(isinstance(each, tf.TensorSpec) for each in specs)
        if self._batch_mode == "auto":
            sizes = tf.cast(lengths(), tf.int64)
            sizes = tf.boolean_mask(sizes, sizes > 0)
            spans = tf.data.Dataset.from_tensor_slices((tf.cumsum(sizes), sizes))
            batches = spans.map(lambda end, n: dense(pick(rows.gather(tf.range(end - n, end)))))
            step: Any = stock.opaque(batches, "record batches")
            PlannedDataset.__init__(self, dataclasses.replace(step, made_from=(dataset._last,)))
            return
        if self._batch_size:
            drop = self._batch_mode == "drop_remainder"
            dataset = dataset.batch(self._batch_size, drop)
        PlannedDataset.__init__(self, dataset.map(dense) if has_lists else dataset)

    def _declared_shapes(self) -> dict[str, Any]:
        shapes = zip(self._columns, self._shapes, strict=True)
        return {str(column): shape.as_list() for column, shape in shapes if shape.rank is not None}


class ArrowDataset(_StoredDataset):
    """Arrow data in memory, as a tuple of columns for each row or batch.

    Args:
        serialized_batches: The bytes of an Arrow IPC file.
        columns: The positions of the columns to read.
        output_types: The dtype of each of those columns.
        output_shapes: The shape of one row of each. By default the shapes are unknown.
        batch_size: How many rows an element holds. By default it is one row, with no batch axis.
        batch_mode: "keep_remainder" or "drop_remainder" for a last batch that is not full. "auto"
            makes an element of each record batch.
        arrow_buffer: The same bytes as a buffer, in place of `serialized_batches`.

    Raises:
        ValueError: If the data is damaged, or a column is not there.

    Examples:
        >>> from tensorflow_io.arrow import ArrowDataset
        >>> rows = ArrowDataset(tf.io.read_file("clicks.feather"), [1], (tf.int64,))
        >>> int(next(iter(rows))[0])
        18
    """

    def __init__(
        self,
        serialized_batches: Text | pa.Table | None,
        columns: Sequence[int] | None,
        output_types: Nest,
        output_shapes: Nest | None = None,
        batch_size: int | None = None,
        batch_mode: str = "keep_remainder",
        arrow_buffer: pa.Buffer | None = None,
    ) -> None:
        self._configure(columns, output_types, output_shapes, batch_size, batch_mode)
        distinct, shapes = list(dict.fromkeys(self._columns)), self._declared_shapes()
        data = arrow_buffer if serialized_batches is None else serialized_batches
        if data is None:
            raise ValueError("Give serialized_batches or arrow_buffer.")
        if is_symbolic(data):
            rows, lengths = self._decoded_in_graph(data, distinct, shapes)
            self._start(rows, list(map(str, distinct)), lambda: lengths)
            return
        with errors.opening():
            if isinstance(data, pyarrow().Table):
                table, lengths = data, [len(batch) for batch in data.to_batches()]
            else:
                table, lengths = arrow_streams.read_file_bytes(untensored(data))
            opened = open_arrow(table, distinct, self._dtypes, shapes)
        self._start(opened.rows, [path[0] for path in opened.paths], lambda: lengths)

    def _decoded_in_graph(self, data: tf.Tensor, columns: list[int], shapes: Any) -> Any:
        fields = [declared_field("", self._dtypes[str(c)], shapes.get(str(c))) for c in columns]
        request, results = json.dumps([columns, self._dtypes, shapes]), component_specs(fields)
        lengths, *arrays = bridge.call("arrow.decode", [data, request], [_LENGTHS, *results])
        # A column whose shape is not given holds scalars.
        fields = [dataclasses.replace(field, shape=field.shape or ()) for field in fields]
        rows = TensorRows("the Arrow data", from_components(fields, arrays))
        rows.count = tf.reduce_sum(lengths)
        return rows, lengths

    @classmethod
    def from_record_batches(
        cls,
        record_batches: pa.RecordBatch | Sequence[pa.RecordBatch],
        output_types: Nest,
        output_shapes: Nest | None = None,
        columns: Sequence[int] | None = None,
        batch_size: int | None = None,
        batch_mode: str = "keep_remainder",
    ) -> ArrowDataset:
        """Reads Arrow record batches that are in memory.

        Args:
            record_batches: One batch, or a list of them.
            output_types: The dtype of each of those columns.
            output_shapes: The shape of one row of each. By default the shapes are unknown.
            columns: The positions of the columns to read.
            batch_size: How many rows an element holds. By default it is one row, with no batch
                axis.
            batch_mode: "keep_remainder" or "drop_remainder" for a last batch that is not full.
                "auto" makes an element of each record batch.

        Returns:
            The dataset.

        Raises:
            ValueError: If a column is not there, or does not fit its dtype.

        Examples:
            >>> import pyarrow
            >>> from tensorflow_io.arrow import ArrowDataset
            >>> batch = pyarrow.record_batch({"x": [5, 6]})
            >>> len(ArrowDataset.from_record_batches(batch, (tf.int64,)))
            2
        """
        pa = pyarrow()
        batches = [record_batches] if isinstance(record_batches, pa.RecordBatch) else record_batches
        table = batches if isinstance(batches, pa.Table) else pa.Table.from_batches(list(batches))
        return cls(table, columns, output_types, output_shapes, batch_size, batch_mode)

    @classmethod
    def from_pandas(
        cls,
        df: pandas.DataFrame,
        columns: Sequence[int] | None = None,
        preserve_index: bool = True,
        batch_size: int | None = None,
        batch_mode: str = "keep_remainder",
    ) -> ArrowDataset:
        """Reads a pandas data frame.

        Args:
            df: The data frame.
            columns: The positions of the columns to read.
            preserve_index: Whether the index of the data frame is the last column.
            batch_size: How many rows an element holds. By default it is one row, with no batch
                axis.
            batch_mode: "keep_remainder" or "drop_remainder" for a last batch that is not full.
                "auto" makes an element of each record batch.

        Returns:
            The dataset.

        Raises:
            ValueError: If a column has a type that no tensor can hold.

        Examples:
            >>> import pandas
            >>> from tensorflow_io.arrow import ArrowDataset
            >>> len(ArrowDataset.from_pandas(pandas.DataFrame({"x": [5, 6]})))
            2
        """
        table = _table_of(df, columns, preserve_index)
        return cls(table, *_described(table.schema, None), batch_size, batch_mode)


class ArrowFeatherDataset(_StoredDataset):
    """Feather or Arrow IPC files, as a tuple of columns for each row or batch.

    Args:
        filenames: The files, in order.
        columns: The positions of the columns to read.
        output_types: The dtype of each of those columns.
        output_shapes: The shape of one row of each. By default the shapes are unknown.
        batch_size: How many rows an element holds. By default it is one row, with no batch axis.
        batch_mode: "keep_remainder" or "drop_remainder" for a last batch that is not full. "auto"
            makes an element of each record batch.

    Raises:
        FileNotFoundError: If there is no such file.
        ValueError: If the file is damaged or of another format, or an argument does not fit it.

    Examples:
        >>> from tensorflow_io.arrow import ArrowFeatherDataset
        >>> int(next(iter(ArrowFeatherDataset("clicks.feather", [1], (tf.int64,))))[0])
        18
    """

    def __init__(
        self,
        filenames: Filenames,
        columns: Sequence[int] | None,
        output_types: Nest,
        output_shapes: Nest | None = None,
        batch_size: int | None = None,
        batch_mode: str = "keep_remainder",
    ) -> None:
        self._configure(columns, output_types, output_shapes, batch_size, batch_mode)
        specs = map(tf.TensorSpec, self._shapes, self._types)
        table = open_table(
            filenames, "arrow", dict(zip(self._columns, specs, strict=True)), count=True
        )

        def lengths() -> tf.Tensor:
            spec = table.rows.spec
            return bridge.call("arrow.batch_lengths", [spec], [_LENGTHS], effect="read")[0]

        self._start(table.rows, [path[0] for path in table.paths], lengths)

    @classmethod
    def from_schema(
        cls,
        filenames: Filenames,
        schema: pa.Schema,
        columns: Sequence[int] | None = None,
        batch_size: int | None = None,
        batch_mode: str = "keep_remainder",
    ) -> ArrowFeatherDataset:
        """Reads Feather or Arrow IPC files, with the dtypes and shapes of a schema.

        Args:
            filenames: The files, in order.
            schema: The schema that gives the dtypes and shapes.
            columns: The positions of the columns to read.
            batch_size: How many rows an element holds. By default it is one row, with no batch
                axis.
            batch_mode: "keep_remainder" or "drop_remainder" for a last batch that is not full.
                "auto" makes an element of each record batch.

        Returns:
            The dataset.

        Raises:
            FileNotFoundError: If there is no such file.
            ValueError: If the file is damaged or of another format, or an argument does not fit it.

        Examples:
            >>> import pyarrow
            >>> from tensorflow_io.arrow import ArrowFeatherDataset
            >>> schema = pyarrow.ipc.open_file("clicks.feather").schema
            >>> len(ArrowFeatherDataset.from_schema("clicks.feather", schema))
            100
        """
        return cls(filenames, *_described(schema, columns), batch_size, batch_mode)


class ArrowStreamDataset(_Options, PlannedDataset):
    """Arrow IPC streams from sockets or standard input, one after another.

    Each iteration connects anew. Its iterators cannot be saved in a checkpoint.

    Args:
        endpoints: Each is "host:port", "unix:///path", or "fd://0" for standard input.
        columns: The positions of the columns to read.
        output_types: The dtype of each of those columns.
        output_shapes: The shape of one row of each. By default the shapes are unknown.
        batch_size: How many rows an element holds. By default it is one row, with no batch axis.
        batch_mode: "keep_remainder" or "drop_remainder" for a last batch that is not full. "auto"
            makes an element of each record batch.

    Raises:
        ValueError: If an argument is malformed. A stream that cannot be reached is an error when
            iteration starts.

    Examples:
        >>> from tensorflow_io.arrow import ArrowStreamDataset
        >>> piped = ArrowStreamDataset("fd://0", [0], (tf.int64,), batch_size=32)
    """

    def __init__(
        self,
        endpoints: TensorLike,
        columns: Sequence[int] | None,
        output_types: Nest,
        output_shapes: Nest | None = None,
        batch_size: int | None = None,
        batch_mode: str = "keep_remainder",
    ) -> None:
        self._configure(columns, output_types, output_shapes, batch_size, batch_mode)
        request = json.dumps([self._columns, self._dtypes, self._batch_size, batch_mode])
        leading = tf.TensorShape([self._batch_size if batch_mode == "drop_remainder" else None])
        results = [tf.TensorSpec([], tf.bool), *(tf.TensorSpec(None, each) for each in self._types)]

        def pull(handle: tf.Tensor) -> tuple[tf.Tensor, ...]:
            blanks = [tf.zeros([0], each) for each in self._types]
            return tuple(
                bridge.call("arrow.stream.next", [handle, *blanks], results, effect="write")
            )

        def shaped(_: tf.Tensor, *parts: tf.Tensor) -> Any:
            return self._element(
                map(tf.ensure_shape, parts, map(leading.concatenate, self._shapes))
            )

        def receive(names: tf.Tensor) -> tf.data.Dataset:
            result = tf.TensorSpec([], tf.int64)
            (handle,) = bridge.call("arrow.stream.open", [names, request], [result], effect="write")
            pulled = tf.data.Dataset.from_tensors(handle).repeat().map(pull)
            return pulled.take_while(lambda more, *_: more).map(shaped)

        names = tf.convert_to_tensor(endpoints, tf.string)
        dataset = tf.data.Dataset.from_tensors(names).flat_map(receive)
        if not self._batch_size and batch_mode != "auto":
            dataset = dataset.flat_map(self._one_by_one)
        PlannedDataset.__init__(self, dataset)

    def _one_by_one(self, *batch: Any) -> tf.data.Dataset:
        # Dataset.unbatch crashes TensorFlow 2.16 on a row with no values.
        columns = tf.nest.flatten(batch)
        rows = tf.data.Dataset.range(tf.shape(columns[0], tf.int64)[0])
        return rows.map(lambda row: self._element(column[row] for column in columns))

    @classmethod
    def from_schema(
        cls,
        endpoints: TensorLike,
        schema: pa.Schema,
        columns: Sequence[int] | None = None,
        batch_size: int | None = None,
        batch_mode: str = "keep_remainder",
    ) -> ArrowStreamDataset:
        """Reads Arrow IPC streams, with the dtypes and shapes of a schema.

        Args:
            endpoints: Each is "host:port", "unix:///path", or "fd://0" for standard input.
            schema: The schema that gives the dtypes and shapes.
            columns: The positions of the columns to read.
            batch_size: How many rows an element holds. By default it is one row, with no batch
                axis.
            batch_mode: "keep_remainder" or "drop_remainder" for a last batch that is not full.
                "auto" makes an element of each record batch.

        Returns:
            The dataset.

        Raises:
            ValueError: If a column has a type that no tensor can hold.

        Examples:
            >>> import pyarrow
            >>> from tensorflow_io.arrow import ArrowStreamDataset
            >>> piped = ArrowStreamDataset.from_schema("fd://0", pyarrow.schema({"x": "int64"}))
        """
        return cls(endpoints, *_described(schema, columns), batch_size, batch_mode)

    @classmethod
    def from_record_batches(
        cls,
        record_batch_iter: Iterable[pa.RecordBatch],
        output_types: Nest,
        output_shapes: Nest | None = None,
        columns: Sequence[int] | None = None,
        batch_size: int | None = None,
        batch_mode: str = "keep_remainder",
        record_batch_iter_factory: Callable[[], Iterable[pa.RecordBatch]] | None = None,
    ) -> ArrowStreamDataset:
        """Reads record batches as they are made.

        Args:
            record_batch_iter: The batches. A second epoch needs a list, or the factory.
            output_types: The dtype of each of those columns.
            output_shapes: The shape of one row of each. By default the shapes are unknown.
            columns: The positions of the columns to read.
            batch_size: How many rows an element holds. By default it is one row, with no batch
                axis.
            batch_mode: "keep_remainder" or "drop_remainder" for a last batch that is not full.
                "auto" makes an element of each record batch.
            record_batch_iter_factory: Gives the batches again, for each later epoch.

        Returns:
            The dataset.

        Raises:
            ValueError: If an argument is malformed.

        Examples:
            >>> import pyarrow
            >>> from tensorflow_io.arrow import ArrowStreamDataset
            >>> batches = (pyarrow.record_batch({"x": [n]}) for n in range(3))
            >>> len(list(ArrowStreamDataset.from_record_batches(batches, (tf.int64,))))
            3
        """
        again = record_batch_iter_factory
        if again is None and isinstance(record_batch_iter, Sequence):
            again = record_batch_iter.__iter__
        feed = arrow_streams.Feed(record_batch_iter, again)
        dataset = cls(feed.endpoint, columns, output_types, output_shapes, batch_size, batch_mode)
        dataset._feed = feed
        return dataset

    @classmethod
    def from_pandas(
        cls,
        data_frames: pandas.DataFrame | Iterable[pandas.DataFrame],
        columns: Sequence[int] | None = None,
        preserve_index: bool = True,
        batch_size: int | None = None,
    ) -> ArrowStreamDataset:
        """Reads pandas data frames as they are made.

        Args:
            data_frames: One data frame, or several with the same columns.
            columns: The positions of the columns to read.
            preserve_index: Whether the index of the data frame is the last column.
            batch_size: How many rows an element holds. By default it is one row, with no batch
                axis.

        Returns:
            The dataset.

        Raises:
            ValueError: If there is no data frame.

        Examples:
            >>> import pandas
            >>> from tensorflow_io.arrow import ArrowStreamDataset
            >>> len(list(ArrowStreamDataset.from_pandas(pandas.DataFrame({"x": [5, 6]}))))
            2
        """
        frames = [data_frames] if hasattr(data_frames, "columns") else data_frames
        rest = iter(frames)
        if (first := next(rest, None)) is None:
            raise ValueError("data_frames is empty, so the types of the columns are not known.")

        def batches(*groups: Iterable[Any]) -> Iterable[Any]:
            tables = (_table_of(df, columns, preserve_index) for each in groups for df in each)
            return (batch for table in tables for batch in table.to_batches())

        positions, types, shapes = _described(
            _table_of(first, columns, preserve_index).schema, None
        )
        again = None if rest is frames else lambda: batches(frames)
        return cls.from_record_batches(
            batches([first], rest), types, shapes, positions, batch_size, _MODES[0], again
        )


def list_feather_columns(filename: Filename, **kwargs: object) -> dict[str, tf.TypeSpec]:
    """Describes the columns of a Feather or Arrow IPC file.

    Args:
        filename: A path or URL. It may be a string tensor.
        **kwargs: `memory` gives the bytes of the file, in place of the file.

    Returns:
        By name, the spec of each whole column.

    Raises:
        FileNotFoundError: If there is no such file.
        ValueError: If the file is damaged or of another format, or an argument does not fit it.

    Examples:
        >>> from tensorflow_io.arrow import list_feather_columns
        >>> list_feather_columns("clicks.feather")["age"].shape
        TensorShape([100])
    """
    if memory := kwargs.get("memory"):
        pa = pyarrow()
        data = pa.BufferReader(untensored(memory))
        table = pyarrow("feather").read_table(data, use_threads=False)
        leaves = [leaf for leaf in leaves_of(table.schema) if not leaf.problem]
        fields, count = [leaf.field(leaf.name) for leaf in leaves], len(table)
    else:
        rows: Any = open_table(filename, "arrow", count=True).rows
        fields, count = rows.fields, rows.count
    specs = {field.name: field_spec(field, [count]) for field in fields}
    return {
        name: tf.TensorSpec.from_spec(spec, name) if isinstance(spec, tf.TensorSpec) else spec
        for name, spec in specs.items()
    }


def _table_of(df: Any, columns: Any, preserve_index: bool) -> Any:
    df = df if columns is None else df.iloc[:, list(columns)]
    return pyarrow().Table.from_pandas(df, preserve_index=bool(preserve_index), nthreads=1)


def arrow_schema_to_tensor_types(
    schema: pa.Schema,
) -> tuple[tuple[tf.DType, ...], tuple[tf.TensorShape, ...]]:
    """The `output_types` and `output_shapes` of all the columns of a schema."""
    return _described(schema, None)[1:]


def arrow_to_tensor_type(pa_t: pa.DataType) -> tuple[tf.DType, list[int | None]]:
    """The dtype of a column of this type, and the shape of one row."""
    (dtype,), (shape,) = arrow_schema_to_tensor_types(pyarrow().schema([("column", pa_t)]))
    return dtype, shape.as_list()


def _described(schema: Any, columns: Any) -> tuple[Any, Any, Any]:
    """The columns, output_types and output_shapes for a schema."""
    positions = tuple(range(len(schema)) if columns is None else columns)
    leaves = [named(leaves_of(schema), position)[0][1] for position in positions]
    types = tuple(tf.as_dtype(leaf.dtype) for leaf in leaves)
    return positions, types, tuple(tf.TensorShape(leaf.levels) for leaf in leaves)


def _with_tuples(types: Any) -> Any:
    """The same nest with tuples for lists, which tf.data would stack into one tensor."""
    if isinstance(types, Mapping):
        return {key: _with_tuples(each) for key, each in types.items()}
    if not isinstance(types, list | tuple):
        return types
    members = map(_with_tuples, types)
    return type(types)(*members) if hasattr(types, "_fields") else tuple(members)


def _one_shape_each(types: Any, shapes: Any) -> list[Any]:
    """A shape for each of the flattened `types`, from a nest like theirs or from a flat list."""
    count = len(tf.nest.flatten(types))
    if shapes is None:
        return [None] * count
    if not tf.nest.is_nested(types):
        # A shape is itself a list, so only what is inside tells `([],)` from a bare shape.
        is_wrapped = isinstance(shapes, list | tuple) and len(shapes) == 1
        is_wrapped = is_wrapped and isinstance(shapes[0], list | tuple | tf.TensorShape)
        return list(shapes) if is_wrapped else [shapes]
    if isinstance(types, Mapping) and isinstance(shapes, Mapping):
        pairs = [(types[key], shapes.get(key)) for key in sorted(types)]
    elif len(shapes) == len(types) and not isinstance(types, Mapping):
        pairs = list(zip(types, shapes, strict=True))
    else:
        return list(shapes)
    return [shape for pair in pairs for shape in _one_shape_each(*pair)]


def _dense(batch: Any) -> tf.Tensor:
    if not isinstance(batch, tf.RaggedTensor):
        return batch
    dense = batch.to_tensor()
    even = tf.debugging.Assert(tf.size(dense) == tf.size(batch), [arrow_streams.UNEVEN])
    with tf.control_dependencies([even]):
        return tf.identity(dense)
