"""`bucket_by_sequence_length`, a chunk of rows at a time, in the order of stock tf.data.

Stock tf.data gives a batch as soon as its last row arrives, and at the end what is left of each
bucket in turn. So every row is *due* at a number: that of the row which fills its batch, or else
one past all the rows for each bucket before its own. The batches are the rows of one due number,
and the rows that wait after a batch are those that came before it and are due later.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.pipeline import batching, marks, stages
from tensorflow_io.python.ops.pipeline.flow import (
    Build,
    Groups,
    Held,
    Start,
    gathered,
    rows_in,
    staged,
)
from tensorflow_io.python.ops.pipeline.stages import int64, ours
from tensorflow_io.python.ops.runtime import internals
from tensorflow_io.python.ops.runtime.internals import Dataset, nest, structure


def bucketed(flow: Held, groups: Groups, step: Any, recall: Callable[[Any], Groups]) -> Build:
    """The batches of a `Bucket` step.

    Args:
        flow: What is known of the rows, each of which is `(length, row)`.
        groups: Their chunks.
        step: The step.
        recall: Gives such chunks of the rows that had some marks.
    """
    buckets = _Buckets(flow, step)
    reorders = flow.mode.marked and flow.is_live
    chunks = staged(groups.build, stages.Mapping(groups.expand))
    chunks = marks.with_previous(chunks, many=True) if reorders else chunks

    def build(start: Start) -> Dataset:
        if reorders or not start.mark:
            return buckets.batches(chunks(start))
        dataset = chunks(start.of("input"))
        dataset = dataset.take(0) if start.mark["ended"] else dataset
        waiting = [_row_of(start.mark["waiting"], n) for n in range(start.mark["waiting rows"])]
        if not waiting:
            return buckets.batches(dataset)
        stored = marks.stacked(waiting, internals.unbatched(dataset.element_spec[1]))
        rows = stages.rebatch(recall(waiting).flat()(Start()), len(waiting), False)
        decode = Groups.of_flat(chunks, flow.held_batch_spec).expand
        rows = stages.Mapping(lambda element: (decode(element)[0], stored))(rows)
        return buckets.batches(rows.concatenate(dataset))

    return build


def _row_of(columns: Any, row: int) -> Any:
    if isinstance(columns, Mapping):
        return {key: _row_of(each, row) for key, each in columns.items()}
    return columns[row] if row < len(columns) else marks.NONE


class _Buckets:
    def __init__(self, flow: Held, step: Any) -> None:
        self._flow, self._step = flow, step
        self._spec = flow.held_batch_spec
        self._reordering = marks.Reordering(flow.sessions)
        self._tag = stages.Mapping(lambda chunk: (chunk, False))
        self._scan = stages.Scanning(self._sort)

    def batches(self, chunks: Dataset) -> Dataset:
        spec = self._spec, stages.with_rows(chunks.element_spec[1], None)
        nothing = nest.map_structure(batching.no_rows, spec)
        ending = Dataset.from_tensors((nothing, True))
        tagged = stages.as_spec(self._tag(chunks), (spec, ending.element_spec[1]))
        sorted_chunks = self._scan(tagged.concatenate(ending), nothing, spec)
        return sorted_chunks.flat_map(stages.whole(self._cut, sorted_chunks.element_spec))

    def _buckets_of(self, measured: Any) -> tf.Tensor:
        lengths = tf.reshape(int64(measured[0]), [-1, 1])
        return tf.reduce_sum(int64(lengths >= int64(list(self._step.boundaries))), 1)

    def _sort(self, held: Any, tagged: Any) -> Any:
        chunk, ended = tagged
        rows = nest.map_structure(batching.joined, held, chunk)
        bucket, count = self._buckets_of(rows[0]), rows_in(rows)
        # Sorting by bucket, and within one by arrival, lays the rows of each batch side by side.
        order = tf.sort(bucket * count + tf.range(count)) % tf.maximum(count, 1)
        bucket = tf.gather(bucket, order)
        totals = tf.math.unsorted_segment_sum(tf.ones_like(bucket), bucket, len(self._step.sizes))
        ends = tf.gather(tf.cumsum(totals), bucket)
        size = tf.gather(int64(list(self._step.sizes)), bucket)
        place = tf.range(count)
        filler = place + size - 1 - (place - ends + tf.gather(totals, bucket)) % size
        due = tf.where(
            filler < ends, tf.gather(order, tf.minimum(filler, count - 1)), count + bucket
        )
        due = tf.gather(due, tf.math.invert_permutation(order))
        leaving = (due < count) | (ended & (not self._step.drop_remainder))
        numbers = tf.sort(tf.unique(tf.boolean_mask(due, leaving)).y)
        return gathered(rows, tf.where(~leaving)[:, 0]), (rows, due, numbers)

    def _cut(self, sorted_chunk: Any) -> Dataset:
        (measured, row_marks), due, numbers = sorted_chunk

        def batch(number: tf.Tensor) -> Any:
            places = tf.where(due == number)[:, 0]
            own = gathered(measured, places)
            value = self._padded(own[1], self._buckets_of(own)[0])
            tensors = tuple(structure.to_tensor_list(self._step.spec, value))
            return tensors, self._mark(row_marks, places, due, number)

        batches = Dataset.from_tensor_slices(numbers).map(ours(batch))
        return stages.as_spec(batches, (stages.flat_spec(self._step.spec), batches.element_spec[1]))

    def _padded(self, batch: Any, bucket: tf.Tensor) -> Any:
        step, padding = self._step, self._step.padding
        if padding and step.pads_to_boundary:
            message = (
                "When pad_to_bucket_boundary=True, elements must have length < "
                "max(bucket_boundaries)."
            )
            bucket = stages.required(bucket < len(step.boundaries), message, bucket)
            length = tf.gather(int64(list(step.boundaries)), bucket) - 1
            shapes = [[length if size < 0 else size for size in shape] for shape in padding.shapes]
            padding = padding._replace(shapes=shapes)
        return batching.conformed(batch, step.spec, padding)

    def _mark(self, row_marks: Any, places: tf.Tensor, due: tf.Tensor, number: tf.Tensor) -> Any:
        if not self._flow.mode.marked:
            return gathered(row_marks, places)
        if self._flow.is_live:
            return self._reordering.on_rows(gathered(row_marks, places))
        count, room = rows_in(due), sum(self._step.sizes)
        waiting = tf.where((due > number) & (tf.range(count) < number))[:, 0]

        def listed(column: tf.Tensor) -> tf.Tensor:
            blanks = [[0, room - tf.size(waiting)], *[[0, 0]] * (column.shape.rank - 1)]
            full = tf.pad(tf.gather(column, waiting), blanks, constant_values=marks.NONE)
            return tf.ensure_shape(full, [room, *column.shape[1:]])

        return {
            "input": gathered(row_marks, places[-1]),
            "ended": int64(number >= count),
            "waiting": nest.map_structure(listed, row_marks),
            "waiting rows": tf.size(waiting, tf.int64),
        }
