"""A bounded source as a pipeline sees it: a function from row ids to a batch."""

from __future__ import annotations

import dataclasses
import functools
import math
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.pipeline import stages
from tensorflow_io.python.ops.readers import provenance, sizes
from tensorflow_io.python.ops.readers.rows import Assemble, Rows, TableRows, TensorRows
from tensorflow_io.python.ops.runtime import internals, settings

IDS = tf.TensorSpec([None], tf.int64)
# Rows that are wanted one at a time are still read in chunks. tf.data's own state holds one.
_CHUNK_BYTES, _CHUNK_ROWS = 256 << 10, 1024


@dataclasses.dataclass(frozen=True, eq=False)
class Reader:
    rows: Rows
    assemble: Assemble
    batch_spec: Any
    #: Turns what a flow counts in into ids, as a global shuffle does with positions.
    ids_at: Callable[[tf.Tensor], tf.Tensor] | None = None
    #: Whether the blocks after those that are asked for will be wanted too.
    reads_ahead: bool = True
    #: Whether blocks stay in memory once all their rows have been delivered.
    keeps_blocks: bool = False
    #: Which share of a source's parts the rows are, if they are one.
    share: str = ""

    @classmethod
    def of(cls, rows: Rows, assemble: Assemble) -> Reader:
        return cls(rows, assemble, stages.traced(lambda ids: assemble(rows.gather(ids)), IDS)[1])

    @property
    def name(self) -> str:
        return self.rows.name

    @property
    def count(self) -> int | None:
        return self.rows.count if isinstance(self.rows.count, int) else None

    @property
    def unresumable(self) -> str | None:
        return self.rows.source.unresumable if self.rows.source else None

    @functools.cached_property
    def choices(self) -> dict[str, str]:
        """Digests of the arguments that choose what it gives. They are stored."""
        columns = [str(path) for path, _ in internals.with_paths(self.batch_spec)]
        return provenance.choices(self.rows) | {"label": provenance.digest(columns)}

    @property
    def signature(self) -> str:
        rows, source = self.rows, self.rows.source
        parts = [f"{self.count} rows" if self.count is not None else f"{rows.parts} parts"]
        parts += [f"{name}={digest[:8]}" for name, digest in sorted(self.choices.items())]
        parts += [source.division] if source and source.division else []
        parts += [self.share] if self.share else []
        if self.unresumable and isinstance(rows, TableRows):
            # Only this opening of the source is sure to give the same order.
            parts.append(provenance.spec_of(rows).partition("\n")[0])
        return " ".join(parts)

    @property
    def chunk_rows(self) -> int:
        # TensorFlow 2.16 crashes on unbatching a row that has no values.
        if self.rows.has_empty_axis:
            return 1
        return max(1, min(_CHUNK_ROWS, _CHUNK_BYTES // max(1, self.rows.row_bytes)))

    def ids(self, places: tf.Tensor) -> tf.Tensor:
        return self.ids_at(places) if self.ids_at else places

    def fetch(self, places: tf.Tensor) -> Any:
        if not isinstance(self.rows, TableRows):
            return self.assemble(self.rows.gather(self.ids(places)))
        options = {"read_ahead": self.reads_ahead, "keep": self.keeps_blocks}
        return self.assemble(self.rows.gather(self.ids(places), **options))

    def is_resident(self, measuring: bool = False) -> bool:
        """Whether all the rows fit the memory budget, so that any order decodes each block once."""
        rows, count = self.rows, self.count
        if isinstance(rows, TensorRows):
            return True
        if count is None or count * rows.row_bytes > settings.memory_budget():
            return False
        return not measuring or self._measured(range(count)) is rows

    def holds_window(self, window: int, measuring: bool) -> bool:
        """Whether the blocks that a shuffle buffer over `window` rows keeps fit the budget."""

        def fits(rows: Rows) -> bool:
            # The last row of a block leaves the buffer about ln(rows in a block) buffers late.
            held = window * (math.log(rows.block_rows) + 2) + 2 * rows.block_rows
            return window > 0 and held * rows.row_bytes <= settings.memory_budget()

        bounded = fits(self.rows) and (not measuring or fits(self._measured(None)))
        return bounded or self.is_resident(measuring)

    def _measured(self, ids: range | None) -> Rows:
        try:
            return sizes.measured(self.rows, ids) if tf.executing_eagerly() else self.rows
        except tf.errors.OpError:
            # Reading will meet the same error, at its own row.
            return self.rows
