"""Rows that a graph can fetch by id: what the planner needs of any source."""

from __future__ import annotations

import ctypes
import dataclasses
import json
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.runtime import bridge, errors, library
from tensorflow_io.python.ops.runtime.arguments import is_symbolic
from tensorflow_io.python.sources import locations, specs
from tensorflow_io.python.sources.base import Field, Source, rows_per_block

ROW_BITS = specs.ROW_BITS
# Stands in for a size that is not known until the graph runs.
_GUESSED_SIZE = 256


@dataclasses.dataclass(frozen=True, eq=False)
class TableRows:
    """The rows of a native table."""

    name: str
    spec: tf.Tensor
    fields: Sequence[Field]
    #: A tensor while tracing with a tensor file name; None if only reading can tell.
    count: int | tf.Tensor | None
    parts: int | tf.Tensor
    row_bytes: int
    block_rows: int
    #: The Python source, if it was opened while the dataset was being built.
    source: Source | None = None
    #: The files of a native loader, and whether it reads them from the download cache.
    files: Sequence[str] = ()
    downloaded: bool = False

    places, is_cheap = None, True

    def gather(
        self,
        ids: tf.Tensor,
        *,
        streaming: bool = True,
        read_ahead: bool = True,
        keep: bool = False,
        release: bool = False,
    ) -> list[Any]:
        """One batch for each field.

        Args:
            ids: The rows.
            streaming: False for a lookup outside a dataset.
            read_ahead: Whether to start loading the blocks that follow.
            keep: Whether a block stays in memory once all its rows have been delivered.
            release: Whether its blocks may go at any time, since many tables are read in turn.
        """
        dtypes = [spec.dtype for spec in component_specs(self.fields)]
        columns = column_layout(self.fields)
        op = library.ops.io_gather if streaming else library.reader("io_gather")
        caching = {"read_ahead": streaming and read_ahead, "keep": keep, "release": release}
        components = op(self.spec, ids, dtypes=dtypes, columns=columns, **caching)
        # The kernel has checked the data against the fields' shapes.
        return from_components(self.fields, components, ids.shape[0])

    @property
    def is_addressable(self) -> bool:
        return bool(self.source and self.source.is_addressable)

    def take(self, ids: tf.Tensor) -> list[Any]:
        """As `gather`, for rows that are addressable. It reads no others, and keeps none."""
        wanted = component_specs(self.fields)
        components = bridge.call("source.take", [self.spec, ids], wanted, effect="read")
        return from_components(self.fields, components, ids.shape[0])

    def origins(self, ids: tf.Tensor) -> tf.Tensor:
        """Text that says where each row is from. sources/samples.py reads it."""
        if (source := self.source) is None:
            files, key = self.name, tf.strings.regex_replace(self.spec, r"(?s)\n.*", "")
        else:
            firsts = tf.constant(specs.first_ids(source, self.count is not None), tf.int64)
            names = [os.fsencode(source.part_name(n)) for n in range(len(source.part_rows))]
            files = tf.gather(names, tf.searchsorted(firsts, ids, "right") - 1)
            with tf.init_scope():
                key = self.spec.numpy().partition(b"\n")[0]
        return tf.strings.join([files, tf.strings.as_string(ids), key], "\0")

    def rows_in_block(self, first_id: tf.Tensor) -> tf.Tensor:
        return library.ops.io_rows_in_block(self.spec, first_id)


class TensorRows:
    """Rows that are in memory already, as dense or ragged tensors of one length."""

    #: If the rows stand for pieces of files: those, and for a row its file's index and place there.
    files: Sequence[str] = ()
    places: Callable[[int], tuple[int, int]] | None = None
    #: False if the rows only say where a clip or frame is, which is then decoded.
    is_cheap = True
    source, parts, downloaded, is_addressable = None, 1, False, False

    def __init__(self, name: str, columns: Sequence[Any]) -> None:
        self.name = name
        self._columns = columns
        self.count = columns[0].shape[0]
        self.row_bytes = sum(_value_bytes(each.dtype, each.shape[1:]) for each in columns)
        self.block_rows = rows_per_block(self.row_bytes)

    def gather(self, ids: tf.Tensor, *, streaming: bool = True) -> list[Any]:
        return [tf.gather(column, ids) for column in self._columns]


Rows = TableRows | TensorRows
#: Turns one batch per field into a batch of the dataset's elements: `tuple`, for example.
Assemble = Callable[[list[Any]], Any]


def component_specs(fields: Sequence[Field]) -> list[tf.TensorSpec]:
    """How a batch crosses an op: for each field the row splits of each level, then the values."""
    found = []
    for field in fields:
        shape = None if field.shape is None else [None, *field.shape]
        found += [tf.TensorSpec([None], tf.int64)] * field.ragged_rank
        found.append(tf.TensorSpec(shape, tf.as_dtype(field.dtype)))
    return found


def column_layout(fields: Sequence[Field]) -> list[int]:
    """The attribute `columns` of the gathering ops. See core/kernels/gather_ops.cc."""
    layout = []
    for field in fields:
        sizes = [-1 if size is None else size for size in field.shape or ()]
        layout += [field.ragged_rank, -1 if field.shape is None else len(sizes), *sizes]
    return layout


def from_components(
    fields: Sequence[Field], components: Sequence[tf.Tensor], rows: int | None = None
) -> list[Any]:
    """One dense or ragged batch for each field."""
    left, batches = iter(components), []
    for field in fields:
        splits = [next(left) for _ in range(field.ragged_rank)]
        for level in splits:
            level.set_shape([None])
        values = next(left)
        if field.shape is not None:
            values.set_shape([None if splits else rows, *field.shape])
        batches.append(tf.RaggedTensor.from_nested_row_splits(values, splits, validate=False))
    return batches


def declared_field(name: str, spec: Any) -> Field:
    """The field that a user describes by a `tf.DType` or the `tf.TensorSpec` of one row."""
    if not isinstance(spec, tf.TensorSpec):
        return Field(name, tf.as_dtype(spec).name, None)
    return Field(name, spec.dtype.name, None if spec.shape.rank is None else tuple(spec.shape))


def estimate_row_bytes(fields: Sequence[Field]) -> int:
    return sum(
        _value_bytes(tf.as_dtype(field.dtype), [None] * field.ragged_rank + list(field.shape or ()))
        for field in fields
    )


def open_rows(
    source: str,
    arguments: Mapping[str, Any],
    *,
    fields: Sequence[Field] | None = None,
    counted: bool = False,
) -> TableRows:
    """Opens a registered source. Each argument is JSON data or a tensor.

    While tracing, given `fields`, the source is opened each time the graph runs. Then `counted`
    promises that the format stores its row counts, which gives the dataset a cardinality.
    """
    tensors = {key: value for key, value in arguments.items() if is_symbolic(value)}
    constants = {
        key: specs.as_json_data(value.numpy()) if tf.is_tensor(value) else value
        for key, value in arguments.items()
        if key not in tensors
    }
    if tensors and fields is None:
        raise ValueError(
            f"{', '.join(tensors)} is a tensor, so the file cannot be opened while tracing to "
            "learn its dtypes and shapes. Give them as arguments."
        )
    if fields is None or tf.executing_eagerly():
        with errors.opening():
            opened = specs.open_source(source, constants)
        found = opened.source
        return TableRows(
            found.name,
            tf.constant(opened.spec),
            found.fields,
            opened.rows,
            len(found.part_rows),
            found.row_bytes,
            found.block_rows,
            found,
        )

    request = [source, specs.map_text(locations.conceal, constants), list(tensors), counted]
    spec, count, parts = bridge.call(
        "source.open",
        [json.dumps(request), *tensors.values()],
        [tf.TensorSpec([], tf.string), tf.TensorSpec([], tf.int64), tf.TensorSpec([], tf.int64)],
        effect="read",
    )
    row_bytes = estimate_row_bytes(fields)
    return TableRows(
        source,
        spec,
        fields,
        count if counted else None,
        parts,
        row_bytes,
        rows_per_block(row_bytes),
    )


def reserve(count: int) -> None:
    """Lets that many more tables stay open, for a mix that reads them in turn."""
    specs.reserve(count)
    library.native.tfio_reserve_tables(ctypes.c_size_t(count))


def _value_bytes(dtype: tf.DType, shape: Sequence[int | None]) -> int:
    total = _GUESSED_SIZE if dtype == tf.string else dtype.size
    for size in shape:
        total *= _GUESSED_SIZE if size is None else size
    return total
