"""`windows`: a view whose rows are the first of each window. The reader gathers the others."""

from __future__ import annotations

import dataclasses
import hashlib
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from tensorflow_io.python.ops.pipeline import columns, folding, selecting
from tensorflow_io.python.ops.pipeline.reader import Reader
from tensorflow_io.python.ops.readers.selection import Selection
from tensorflow_io.python.ops.runtime import internals
from tensorflow_io.python.ops.runtime.internals import nest
from tensorflow_io.python.plan import shuffling
from tensorflow_io.python.plan.graph import Step
from tensorflow_io.python.plan.sources import View
from tensorflow_io.python.plan.steps import Cache, Filter, OneToOne, Slice

NO_SIDE = 255


@dataclasses.dataclass(frozen=True, eq=False)
class Windows:
    """The rows stand in a line, group after group. A window is a stretch of that line."""

    size: int
    stride: int
    #: Where each group ends in the line.
    ends: np.ndarray
    #: The id at each place in the line, and the place of each id; None if they are the same.
    line: tf.Tensor | None
    places: tf.Tensor | None

    def spread(self, firsts: tf.Tensor) -> tf.Tensor:
        """The ids of all the rows of the windows that start at some ids."""
        starts = firsts if self.places is None else tf.gather(self.places, firsts)
        places = tf.reshape(starts[:, None] + tf.range(self.size, dtype=tf.int64), [-1])
        return places if self.line is None else tf.gather(self.line, places)

    def sides_in_time(self, firsts: np.ndarray, ends: Sequence[float]) -> np.ndarray:
        """Splits each group's windows in order, and leaves out those that two sides would share."""
        starts = firsts if self.places is None else self.places.numpy()[firsts]
        order = np.argsort(starts)
        counts = np.unique(np.searchsorted(self.ends, starts[order], "right"), return_counts=True)[
            1
        ]
        ranks = np.arange(len(order)) - np.repeat(np.cumsum(counts) - counts, counts)
        gap = -(-self.size // self.stride) - 1
        usable = counts - gap * (len(ends) - 1)
        # A group that is too short for all the sides goes to the first.
        found = np.where(np.repeat(usable < len(ends), counts), 0, NO_SIDE).astype(np.uint8)
        for side, (low, high) in enumerate(zip([0, *ends], ends, strict=False)):
            first, end = (np.repeat(np.floor(usable * x + 0.5), counts) for x in (low, high))
            inside = (first <= ranks - side * gap) & (ranks - side * gap < end)
            found[inside & (found == NO_SIDE)] = side
        sides = np.empty_like(found)
        sides[order] = found
        return sides


def windows(last: Step, size: int, stride: int, by: Any) -> Step:
    first, _ = shuffling.source_and_steps(last, "windows", OneToOne | Slice | Filter | Cache)
    if first.reader.windows:  # type: ignore[attr-defined]
        raise ValueError("windows cannot be made of windows. Use one larger size, and a map.")
    chosen = selecting.choose(last, "windows")
    rows, source = chosen.unshuffled(), chosen.source
    maps = shuffling.chain(rows)[1]
    if not all(folding.can_fold(step.spec) for step in (source, *maps)):
        raise ValueError("windows needs columns of fixed shape, or lists. Put this map after it.")
    line, lengths = selecting.ids_of(source), np.array([source.length])
    if by is not None:
        pick = columns.picker(rows, by, "by")
        found = columns.ids_and(rows, lambda row: columns.hashed(pick(row), 0, "by"), "windows")
        line, lengths = _grouped(line, np.concatenate([line[:0], *(each for _, each in found)]))

    counts = np.maximum(0, (lengths - size) // stride + 1)
    if not counts.any():
        warnings.warn(f"There is no window: no group has {size} rows.", stacklevel=3)
    starts = np.arange(counts.sum()) * stride
    starts += np.repeat(
        np.cumsum(lengths) - lengths - (np.cumsum(counts) - counts) * stride, counts
    )
    reader: Any = source.reader
    selection = Selection.of_ids(line[starts], reader.rows.count)
    layout = _layout(line, np.cumsum(lengths), size, stride, reader.rows.count)
    functions = [function for step in maps for function in step.functions]

    def assemble(parts: list[Any]) -> Any:
        batch = folding.folded(functions, reader.assemble(parts))
        return nest.map_structure(lambda column: _cut(column, size), batch)

    made = Reader.of(reader.rows, assemble, reader.names_rows)
    made = dataclasses.replace(made, selection=selection, windows=layout, share=reader.share)
    digest = hashlib.sha256(b"" if layout.line is None else line.data).hexdigest()[:8]
    return View(
        (rows,),
        internals.unbatched(made.batch_spec),
        made,
        f"windows({size})",
        f"{selection.digest} {size} {digest}",
        f"lists where {selection.count} windows start; one kernel call gathers a batch of them",
    )


def _grouped(ids: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ids group by group, in the order in which the groups appear; and each group's length."""
    _, firsts, groups, lengths = np.unique(keys, True, True, True)
    return ids[np.argsort(firsts[groups], kind="stable")], lengths[np.argsort(firsts)]


def _layout(line: np.ndarray, ends: np.ndarray, size: int, stride: int, table_rows: int) -> Windows:
    if (np.diff(line) == 1).all():
        return Windows(size, stride, ends + line[:1].sum(), None, None)
    places = np.zeros(table_rows, np.int64)
    places[line] = np.arange(len(line))
    return Windows(size, stride, ends, tf.constant(line), tf.constant(places))


def _cut(column: Any, size: int) -> Any:
    if isinstance(column, tf.RaggedTensor):
        splits = tf.range(0, column.nrows(tf.int64) + 1, size)
        return tf.RaggedTensor.from_row_splits(column, splits, validate=False)
    return tf.reshape(column, [-1, size, *column.shape[1:]])
