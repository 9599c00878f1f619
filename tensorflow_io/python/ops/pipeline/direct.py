"""Batches that Python gathers itself, with no tf.data pipeline.

Note [Direct batches]
If a graph only cuts a table, or a range of one, into batches, its pipeline would only call one
kernel. Tracing and starting that pipeline takes longer than reading a small file, and its stages
cost several times as much as the kernel. So an iterator calls the kernel itself, while the table
reads ahead as usual. Once TensorFlow asks for the iterator's resource, as `tf.function` does, the
iterator lowers the graph from its mark, and uses tf.data from then on.
"""

from __future__ import annotations

import collections
import dataclasses
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from tensorflow_io.python.ops.readers.rows import ROW_BITS, TableRows, column_layout
from tensorflow_io.python.ops.runtime import internals
from tensorflow_io.python.plan.graph import Mark

_BATCHES_AT_ONCE, _TENSORS_AT_ONCE, _BYTES_AT_ONCE = 16, 512, 1 << 20


@dataclasses.dataclass(frozen=True)
class DirectBatches:
    rows: TableRows
    #: For each tensor of a flattened element, the number of the table's column that it is.
    columns: Sequence[int]
    #: None for all the rows of a table that has not been counted.
    ids: range | None
    size: int
    drop_remainder: bool

    @property
    def bytes(self) -> int:
        return self.size * self.rows.row_bytes

    @property
    def are_small(self) -> bool:
        """Others need a prefetch, as they are slow to copy or outrun the table's read-ahead."""
        parts, count = self.rows.parts, self.rows.count or 0
        spans_parts = bool(self.ids and parts > 1 and self.size * self.ids.step * parts > count)
        return self.bytes <= _BYTES_AT_ONCE and not spans_parts

    def reading(self, mark: Mark | None) -> DirectReading:
        return (_UncountedReading if self.ids is None else DirectReading)(self, mark)


class DirectReading:
    """One pass over the batches, which starts after `mark`."""

    def __init__(self, batches: DirectBatches, mark: Mark | None) -> None:
        ids, fields, self._size = batches.ids, batches.rows.fields, batches.size
        ids = range(0) if ids is None else ids
        self._spec, self._first_mark = batches.rows.spec, mark
        self._ungathered = range(mark["position"], ids.stop, ids.step) if mark else ids
        if batches.drop_remainder:
            self._ungathered = self._ungathered[: len(self._ungathered) // self._size * self._size]
        #: The columns of each batch that has been gathered, and the position after it.
        self._gathered: collections.deque[tuple[list[tf.Tensor], int]] = collections.deque()
        self._position: int | None = None

        dtypes = [tf.as_dtype(field.dtype).as_datatype_enum for field in fields]
        fitting = min(_TENSORS_AT_ONCE // len(fields), _BYTES_AT_ONCE // max(1, batches.bytes))
        count, self._width = max(1, min(_BATCHES_AT_ONCE, fitting)), len(fields)
        self._dtypes = dtypes
        self._gather = internals.eager_op(
            "IoGatherBatches", dtypes=dtypes * count, columns=column_layout(fields), batches=count
        )

    @property
    def mark(self) -> Mark | None:
        """That of the last batch that was delivered, as the pipeline would have it."""
        return self._first_mark if self._position is None else {"position": self._position}

    @property
    def has_gathered(self) -> bool:
        """Whether the next batch needs no op."""
        return bool(self._gathered)

    def next(self) -> list[tf.Tensor]:
        """The table's columns for the next batch."""
        if not self._gathered:
            self._gather_more()
        columns, self._position = self._gathered.popleft()
        return columns

    def _gather_more(self) -> None:
        ids, size, width = self._ungathered, self._size, self._width
        if not ids:
            raise tf.errors.OutOfRangeError(None, None, "End of sequence")
        numbers = np.array([ids[0], ids[-1] + 1, ids.step, size], np.int64)
        try:
            tensors, count = self._gather(self._spec, numbers)
        except tf.errors.OpError:
            # As in tf.data, a program that catches the error goes on with the next batch.
            self._ungathered = ids[size:]
            raise
        first, step, rows = ids.start, ids.step, len(ids)
        gathered = collections.deque(
            (tensors[(n - 1) * width : n * width], first + min(n * size, rows) * step)
            for n in range(1, int(count) + 1)
        )
        self._gathered, self._ungathered = gathered, ids[len(gathered) * size :]


class _UncountedReading(DirectReading):
    """Learns where the rows are as their blocks load. See Note [Row ids] in core/table/table.h."""

    def __init__(self, batches: DirectBatches, mark: Mark | None) -> None:
        super().__init__(batches, None)
        self._first_mark, self._drops_remainder = mark, batches.drop_remainder
        self._next_id, self._parts = mark["position"] if mark else 0, batches.rows.parts
        self._rows_in_block = internals.eager_op("IoRowsInBlock")
        layout = column_layout(batches.rows.fields)
        self._gather_ids = internals.eager_op("IoGather", dtypes=self._dtypes, columns=layout)

    def _gather_more(self) -> None:
        if not self._ungathered:
            runs = self._next_runs()
            rows = sum(map(len, runs))
            if not rows or (rows < self._size and self._drops_remainder):
                raise tf.errors.OutOfRangeError(None, None, "End of sequence")
            self._next_id = runs[-1].stop
            if len(runs) > 1:
                ids = np.concatenate([np.arange(run.start, run.stop) for run in runs])
                self._gathered.append((self._gather_ids(self._spec, ids), self._next_id))
                return
            self._ungathered = runs[0]
        super()._gather_more()

    def _next_runs(self) -> list[range]:
        """The ids of the whole batches in the next block, or else of one that spans blocks."""
        runs: list[range] = []
        first, missing = self._next_id, self._size
        while missing and first >> ROW_BITS < self._parts:
            rows = int(self._rows_in_block(self._spec, np.array(first, np.int64)))
            if not rows:
                first = ((first >> ROW_BITS) + 1) << ROW_BITS
            elif not runs and rows >= missing:
                return [range(first, first + rows - rows % missing)]
            else:
                runs.append(range(first, first + min(rows, missing)))
                first, missing = runs[-1].stop, missing - len(runs[-1])
        return runs
