"""Lowers a selection of rows to a dataset that reads them, many to a kernel call."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.pipeline import stages, vectorize
from tensorflow_io.python.ops.pipeline.selection import Groups, Selection
from tensorflow_io.python.ops.pipeline.stages import Dataset, Traced, Unbatcher
from tensorflow_io.python.ops.readers.rows import Assemble, Rows

# Rows wanted one at a time are still read in chunks. An iterator checkpoint holds one chunk.
_CHUNK_BYTES = 256 << 10
_CHUNK_ROWS = 1024


class Reader:
    def __init__(self, rows: Rows, assemble: Assemble) -> None:
        self.rows = rows
        self.assemble = assemble
        self._chunk = max(1, min(_CHUNK_ROWS, _CHUNK_BYTES // max(1, rows.row_bytes)))
        # TensorFlow 2.16 crashes on unbatching a row that has no values.
        if rows.has_empty_axis:
            self._chunk = 1

    def single_rows(self, selection: Selection) -> Dataset:
        groups = selection.groups(self._chunk, False)
        unbatcher = Unbatcher(self._gather(groups), groups.dataset.element_spec, self._chunk == 1)
        return unbatcher.apply(groups.dataset, self._chunk, selection.count)

    def batches(
        self,
        selection: Selection,
        size: int,
        drop_remainder: bool,
        functions: Sequence[Traced],
        element_spec: Any,
    ) -> Dataset:
        groups = selection.groups(size, drop_remainder)
        gather = self._gather(groups)

        def read(group: tf.Tensor) -> Any:
            return vectorize.on_batch(functions, gather(group)) if functions else gather(group)

        function = Traced.of(read, groups.dataset.element_spec)
        return stages.mapped(groups.dataset, function, element_spec)

    def _gather(self, groups: Groups) -> Callable[[tf.Tensor], Any]:
        def gather(group: tf.Tensor) -> Any:
            ids = groups.expand(group) if groups.expand else group
            return self.assemble(self.rows.gather(ids))

        return gather
