"""Lazy tensors, indexed along their first axis by Python's rules."""

from __future__ import annotations

import abc
import operator
from collections.abc import Callable, Iterator
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.readers.rows import Assemble, Rows, TableRows, TensorRows
from tensorflow_io.python.ops.runtime import errors
from tensorflow_io.python.ops.runtime.arguments import is_symbolic, untensored
from tensorflow_io.python.ops.runtime.hints import ColumnBatch
from tensorflow_io.python.sources.base import Field

_ROWS_PER_ITERATION = 1024
_FIRST = operator.itemgetter(0)


class RowIndexError(tf.errors.InvalidArgumentError, IndexError):
    """An index past the end. The old library raised one base or the other, by format."""


def dataset_of(rows: Any, assemble: Assemble) -> Any:
    from tensorflow_io.python.ops.api.io_dataset import IODataset

    return IODataset(rows, assemble)


class LazyTensor(abc.ABC):
    """A tensor that reads only the rows asked for. Its `.shape` is a `tf.TensorShape`."""

    #: Rows in all: an int, or a scalar int64 tensor while tracing.
    _count: Any
    #: The `tf.TensorSpec` or `tf.RaggedTensorSpec` of a batch of rows, of unknown length.
    _batch_spec: Any
    #: What messages call it.
    _name: str

    @abc.abstractmethod
    def _gather(self, ids: tf.Tensor) -> Any:
        """The rows with these ids, which are in range and in any order."""

    @abc.abstractmethod
    def to_dataset(self) -> Any:
        """An IODataset of the rows."""

    @property
    def dtype(self) -> tf.DType:
        return self._batch_spec.dtype

    @property
    def shape(self) -> Any:
        return self.spec.shape

    @property
    def spec(self) -> Any:
        """The type of `to_tensor()`."""
        batch, count = self._batch_spec, self._count
        shape = tf.TensorShape([None if is_symbolic(count) else count]).concatenate(batch.shape[1:])
        if isinstance(batch, tf.RaggedTensorSpec):
            return tf.RaggedTensorSpec(shape, batch.dtype, batch.ragged_rank)
        return tf.TensorSpec(shape, batch.dtype)

    def to_tensor(self) -> ColumnBatch:
        """Reads every row.

        Returns:
            All the rows as one tensor.

        Examples:
            >>> tfio.audio.AudioIOTensor("speech.wav").to_tensor().shape
            TensorShape([16000, 1])
        """
        return self[:]

    def window(self, size: int) -> LazyTensor:
        """Gives every run of `size` consecutive rows.

        Args:
            size: The rows in a run.

        Returns:
            A lazy tensor of shape `[rows - size + 1, size, ...]`.

        Raises:
            ValueError: If `size` is less than 1, or the rows are ragged.

        Examples:
            >>> tfio.IOTensor.from_tensor([1, 2, 3]).window(2).to_tensor().numpy().tolist()
            [[1, 2], [2, 3]]
        """
        return _Windows(self, size)

    def __len__(self) -> int:
        if is_symbolic(self._count):
            raise TypeError(f"The length of {self._name} is not known while tracing. Use .shape.")
        return self._count

    def __iter__(self) -> Iterator[Any]:
        for start in range(0, len(self), _ROWS_PER_ITERATION):
            yield from self[start : start + _ROWS_PER_ITERATION]

    def __getitem__(self, key: Any) -> Any:
        first, *rest = (key or (Ellipsis,)) if isinstance(key, tuple) else (key,)
        if first is Ellipsis or first is None:
            return self.to_tensor()[key]
        if isinstance(first, slice):
            batch = self._read(self._ids_of_slice(first))
            return batch[(slice(None), *rest)] if rest else batch
        row = self._read(tf.reshape(self._id_of_index(first), [1]))[0]
        return row[tuple(rest)] if rest else row

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: spec={self.spec}>"

    def _read(self, ids: tf.Tensor) -> Any:
        with errors.opening():
            return self._gather(ids)

    def _id_of_index(self, index: Any) -> tf.Tensor:
        index, count = _bound(index), self._count
        if is_symbolic(index) or is_symbolic(count):
            index, count = tf.cast(index, tf.int64), tf.cast(count, tf.int64)
            inside = (index >= -count) & (index < count)
            with tf.control_dependencies([tf.debugging.Assert(inside, [self._outside(), index])]):
                return tf.where(index < 0, index + count, index)
        if not -count <= index < count:
            raise RowIndexError(None, None, f"{self._outside()} {index}. It has {count} rows.")
        return tf.constant(index % count, tf.int64)

    def _outside(self) -> str:
        return f"{self._name} has no row"

    def _ids_of_slice(self, part: slice) -> tf.Tensor:
        start, stop, step = (
            None if each is None else _bound(each) for each in (part.start, part.stop, part.step)
        )
        if not is_symbolic(step) and step == 0:
            raise ValueError("A slice's step cannot be zero.")
        if not any(map(is_symbolic, (start, stop, step, self._count))):
            ids = range(self._count)[start:stop:step]
            step = ids.step if ids[1:] else 1
            return tf.range(ids.start, ids.start + len(ids) * step, step, tf.int64)

        count, step = _int64(self._count), _int64(1 if step is None else step)
        backwards = step < 0
        low = -tf.cast(backwards, tf.int64)
        high = count + low

        def clamp(bound: Any, default: tf.Tensor) -> tf.Tensor:
            if bound is None:
                return default
            bound = _int64(bound)
            return tf.clip_by_value(tf.where(bound < 0, bound + count, bound), low, high)

        start = clamp(start, tf.where(backwards, high, low))
        stop = clamp(stop, tf.where(backwards, low, high))
        stop = tf.where(backwards, tf.minimum(start, stop), tf.maximum(start, stop))
        return tf.range(start, stop, step)


class ColumnIOTensor(LazyTensor):
    """One column of some rows.

    Args:
        rows: Anything with `name`, `count` and `gather`, whose count is known.
        pick: Turns one batch per field into a batch of this column. By default, the first.
    """

    def __init__(self, rows: Rows, pick: Assemble = _FIRST) -> None:
        if rows.count is None:
            raise ValueError(f"{rows.name} does not say how many rows it has, so has no index.")
        self._rows, self._pick = rows, pick
        self._name, self._count = rows.name, rows.count
        self._batch_spec = batch_spec(rows, pick)

    def _gather(self, ids: tf.Tensor) -> Any:
        return self._pick(self._rows.gather(ids, streaming=False))

    def to_dataset(self) -> tf.data.Dataset:
        """Gives the rows one at a time.

        Returns:
            An `IODataset` of the rows.

        Examples:
            >>> len(tfio.audio.AudioIOTensor("speech.wav").to_dataset())
            16000
        """
        return dataset_of(self._rows, self._pick)


class TensorShapedIOTensor(ColumnIOTensor):
    """A column whose `.shape` is an int64 tensor, as for audio, HDF5 and Parquet."""

    @property
    def shape(self) -> tf.Tensor:
        """The sizes; -1 along a ragged axis."""
        inner = self._batch_spec.shape[1:]
        if isinstance(self._batch_spec, tf.RaggedTensorSpec) or inner.is_fully_defined():
            sizes = tf.constant([-1 if size is None else size for size in inner], tf.int64)
        else:
            # Only the file can tell, and one row of it is enough.
            sizes = tf.shape(self[:1], tf.int64)[1:]
        return tf.concat([[_int64(self._count)], sizes], 0)


class _Windows(LazyTensor):
    def __init__(self, column: LazyTensor, size: int) -> None:
        if operator.index(size) < 1:
            raise ValueError(f"A window holds at least one row, not {size}.")
        if not isinstance(column._batch_spec, tf.TensorSpec):
            raise ValueError(f"{column._name} is ragged, so it has no windows.")
        self._column, self._size, self._name = column, size, column._name
        count = column._count - size + 1
        self._count = tf.maximum(count, 0) if is_symbolic(count) else max(count, 0)
        inner = column._batch_spec.shape[1:]
        self._batch_spec = tf.TensorSpec(tf.TensorShape([None, size]) + inner, column.dtype)

    def _gather(self, ids: tf.Tensor) -> Any:
        wanted = tf.reshape(ids[:, None] + tf.range(self._size, dtype=tf.int64), [-1])
        distinct, places = tf.unique(wanted)
        return tf.gather(self._column._gather(distinct), tf.reshape(places, [-1, self._size]))

    def to_dataset(self) -> Any:
        """An IODataset of the windows."""
        starts = TensorRows(self._name, [tf.range(len(self), dtype=tf.int64)])
        return dataset_of(starts, lambda parts: self._gather(parts[0]))


def field_spec(field: Field, leading: list[int | None]) -> Any:
    """The type of a field's values, with these axes in front."""
    shape = None if field.shape is None else [*leading, *[None] * field.ragged_rank, *field.shape]
    if field.ragged_rank:
        return tf.RaggedTensorSpec(shape, field.dtype, field.ragged_rank + len(leading) - 1)
    return tf.TensorSpec(shape, field.dtype)


def batch_spec(rows: Rows, pick: Callable[[list[Any]], Any]) -> Any:
    """The type of what `pick` makes of a batch of `rows`, found without reading."""
    if isinstance(rows, TableRows) and pick is _FIRST:
        return field_spec(rows.fields[0], [None])
    found = []

    @tf.autograph.experimental.do_not_convert
    def probe(ids: tf.Tensor) -> None:
        batch = pick(rows.gather(ids, streaming=False))
        found.append(tf.nest.map_structure(tf.type_spec_from_value, batch))

    tf.function(probe, autograph=False).get_concrete_function(tf.TensorSpec([None], tf.int64))
    return found[0]


def _bound(value: Any) -> Any:
    """An index as an int, or as the tensor that it is while tracing."""
    if is_symbolic(value):
        if not value.dtype.is_integer or value.shape.rank not in (0, None):
            raise TypeError(f"An index is one integer or a slice, not {value}.")
        return value
    try:
        return operator.index(untensored(value))
    except TypeError:
        raise TypeError(f"An index is one integer or a slice, not {value!r:.80}.") from None


def _int64(value: Any) -> tf.Tensor:
    if tf.is_tensor(value):
        return tf.cast(value, tf.int64)
    return tf.constant(max(-(1 << 62), min(value, 1 << 62)), tf.int64)
