"""Which rows a dataset delivers, and in what order, worked out on ids without reading any."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.pipeline.stages import Dataset, Draws, Unbatcher
from tensorflow_io.python.ops.readers.order import ShuffledRows
from tensorflow_io.python.ops.readers.rows import ROW_BITS, Rows, TensorRows
from tensorflow_io.python.ops.runtime import library, settings

# Ids of one step of a scan. An iterator checkpoint holds that many.
_IDS_PER_STEP = 8192

# Stands for the end of an endless range.
_FAR = 1 << 62

ID = tf.TensorSpec([], tf.int64)


def is_resident(rows: Rows) -> bool:
    """Whether all the rows fit the memory budget, so that any order decodes each block once."""
    if isinstance(rows, ShuffledRows):
        return is_resident(rows.rows)
    if isinstance(rows, TensorRows):
        return True
    return isinstance(rows.count, int) and rows.count * rows.row_bytes <= settings.memory_budget()


@dataclasses.dataclass(frozen=True)
class Groups:
    """A dataset each of whose elements stands for up to `size` ids."""

    dataset: Dataset
    #: Turns an element into its vector of ids; None if it is that already.
    expand: Callable[[tf.Tensor], tf.Tensor] | None = None


@dataclasses.dataclass(frozen=True)
class Span:
    """Evenly spaced rows. A batch of them needs only its first id."""

    rows: Rows
    start: int
    stop: Any  # An int, or a tensor while tracing.
    step: int = 1

    lowering = "ranges"

    @property
    def count(self) -> Any:
        return self._length

    @property
    def _length(self) -> Any:
        return (self.stop - self.start + self.step - 1) // self.step

    def sliced(self, part: slice) -> Span:
        ids = range(self.start, self.stop, self.step)[part]
        if len(ids) < 2:
            # Its step changes nothing, and could overflow once multiplied by a batch size.
            return Span(self.rows, ids[0], ids[0] + 1) if ids else Span(self.rows, 0, 0)
        return Span(self.rows, ids.start, ids.stop, ids.step)

    def ids(self) -> Dataset:
        return self._every(self.step, self.stop, self.count)

    def groups(self, size: int, drop_remainder: bool) -> Groups:
        count = self.count // size if drop_remainder else (self.count + size - 1) // size
        stride = min(size * self.step, 1 << 61)
        starts = self._every(stride, self.start + count * stride, count)
        return Groups(starts, lambda first: _ids_from(first, stride, self.stop, self.step))

    def _every(self, step: int, stop: Any, count: Any) -> Dataset:
        per_block = self.rows.block_rows // step
        if is_resident(self.rows) or per_block < 2:
            return Dataset.range(self.start, stop, step)
        # The tf.data service deals out the elements of the first stage. Single ids would make
        # every worker decode every block, so that stage counts in blocks.
        per_block = min(per_block, 1 << 16)
        stride = step * per_block
        expand = Unbatcher(lambda first: _ids_from(first, stride, stop, step), ID)
        return expand.apply(Dataset.range(self.start, stop, stride), per_block, count)


@dataclasses.dataclass(frozen=True)
class Positions(Span):
    """Evenly spaced positions of a global shuffle."""

    endless: bool = False
    #: How far each iteration lies beyond the last.
    period: int = 0

    @classmethod
    def of(cls, rows: Any) -> Positions:
        if rows.stop is None:
            return cls(rows, rows.start or 0, _FAR, endless=True)
        return cls(rows, rows.start or 0, rows.stop, period=rows.stop * (rows.start is None))

    @property
    def count(self) -> Any:
        return None if self.endless else self._length

    def sliced(self, part: slice) -> Span:
        span = super().sliced(part)
        endless = self.endless and part.stop is None and span.count > 0
        return Positions(self.rows, span.start, span.stop, span.step, endless, self.period)

    def ids(self) -> Dataset:
        groups = self.groups(_IDS_PER_STEP, False)
        assert groups.expand
        return Unbatcher(groups.expand, ID).apply(groups.dataset, _IDS_PER_STEP, self.count)

    def groups(self, size: int, drop_remainder: bool) -> Groups:
        count = self._length // size if drop_remainder else -(-self._length // size)
        stride, period = min(size * self.step, _FAR // 2), self.period
        starts = Dataset.range(self.start, self.start + count * stride, stride)
        if not period:
            # The range is never used up. Repeating it gives the dataset its cardinality.
            starts = starts.repeat() if self.endless else starts
            return Groups(starts, lambda first: _ids_from(first, stride, self.stop, self.step))

        @tf.autograph.experimental.do_not_convert
        def shift(known: tf.Tensor, pair: Any) -> tuple[tf.Tensor, tf.Tensor]:
            iteration = library.ops.io_iteration(known, pair[1])
            return iteration, pair[0] + iteration * period

        # Shares that start elsewhere count for themselves, so that they stay in step, and apart.
        counts = self.rows.draws if tf.executing_eagerly() else dict(self.rows.draws)
        draws = counts.setdefault((self.start, self.step, period), Draws())
        return Groups(
            Dataset.zip((starts, draws)).scan(tf.constant(-1, tf.int64), shift),
            lambda first: _ids_from(first, stride, first // period * period + self.stop, self.step),
        )


@dataclasses.dataclass(frozen=True)
class Scan:
    """Every row of a source whose parts must be read to learn their lengths."""

    vectors: Dataset

    lowering = "scan"
    count = None

    @classmethod
    def of(cls, rows: Any) -> Scan:
        @tf.autograph.experimental.do_not_convert
        def advance(first: tf.Tensor, _: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            end = first + tf.minimum(rows.rows_in_block(first), _IDS_PER_STEP)
            return end, tf.range(first, end)

        @tf.autograph.experimental.do_not_convert
        def has_ids(ids: tf.Tensor) -> tf.Tensor:
            return tf.size(ids) > 0

        @tf.autograph.experimental.do_not_convert
        def ids_of(part: tf.Tensor) -> Dataset:
            steps = Dataset.range(1 << ROW_BITS)
            return steps.scan(part * (1 << ROW_BITS), advance).take_while(has_ids)

        return cls(Dataset.range(rows.parts).flat_map(ids_of))

    def ids(self) -> Dataset:
        return Unbatcher(lambda ids: ids, self.vectors.element_spec).apply(self.vectors, 1, None)

    def groups(self, size: int, drop_remainder: bool) -> Groups:
        return Groups(self.vectors.rebatch(size, drop_remainder))


@dataclasses.dataclass(frozen=True)
class Listed:
    """Any order: a dataset of single ids, which TensorFlow's own steps have arranged."""

    dataset: Dataset

    lowering = "ids"

    @property
    def count(self) -> Any:
        count = self.dataset.cardinality()
        if not tf.executing_eagerly():
            return count
        return int(count) if count >= 0 else None

    def ids(self) -> Dataset:
        return self.dataset

    def groups(self, size: int, drop_remainder: bool) -> Groups:
        return Groups(self.dataset.batch(size, drop_remainder))


Selection = Span | Scan | Listed


def everything(rows: Rows) -> Selection:
    if isinstance(rows, ShuffledRows):
        return Positions.of(rows)
    if rows.count is None:
        return Scan.of(rows)
    return Span(rows, 0, rows.count)


def _ids_from(first: tf.Tensor, stride: int, stop: Any, step: int) -> tf.Tensor:
    end = tf.minimum(first + stride, tf.cast(stop, tf.int64) if tf.is_tensor(stop) else stop)
    return tf.range(first, end, tf.constant(step, tf.int64))
