"""Stages that keep marks right through a step. See Note [Marks] in plan/cursor.py.

With `many`, a dataset's elements are chunks, and each mark has a value for each row.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from tensorflow_io.python.ops.pipeline import stages
from tensorflow_io.python.ops.pipeline.flow import (
    FAR,
    Build,
    Mode,
    Start,
    gathered,
    rows_in,
    staged,
)
from tensorflow_io.python.ops.pipeline.stages import int64, ours
from tensorflow_io.python.ops.runtime import internals, library
from tensorflow_io.python.ops.runtime.internals import Dataset, nest, structure
from tensorflow_io.python.plan.graph import Length

#: The value of a mark that says nothing, as that of an input which has yet to start.
NONE = -1


def last(marks: Any) -> Any:
    return nest.map_structure(lambda each: each[-1], marks)


def for_rows(marks: Any, rows: tf.Tensor) -> Any:
    """The same marks for each row of a chunk."""

    def spread(each: tf.Tensor) -> tf.Tensor:
        shape = tf.concat([[rows], tf.shape(each, tf.int64)], 0)
        return tf.ensure_shape(tf.broadcast_to(each, shape), [None, *each.shape])

    return nest.map_structure(spread, marks)


def blank(spec: Any) -> Any:
    return nest.map_structure(lambda x: tf.fill([n or 1 for n in x.shape], int64(NONE)), spec)


def as_tensors(mark: Any, spec: Any) -> Any:
    """A mark from a cursor, in which a list has lost the blanks at its end."""

    def tensor(value: Any, each: tf.TensorSpec) -> tf.Tensor:
        value = int64(value)
        missing = [[0, size - now] for size, now in zip(each.shape, value.shape, strict=False)]
        return tf.pad(value, missing, constant_values=NONE) if missing else value

    if isinstance(spec, Mapping):
        return {key: as_tensors(mark[key], each) for key, each in spec.items()}
    return tensor(mark, spec)


def stacked(marks: Sequence[Any], spec: Any) -> Any:
    """Marks from a cursor, as those of a chunk."""
    if isinstance(spec, Mapping):
        return {key: stacked([mark[key] for mark in marks], each) for key, each in spec.items()}
    return tf.stack([as_tensors(mark, spec) for mark in marks]) if spec.shape.rank else int64(marks)


def as_line(marks: Any) -> tf.Tensor:
    """All the numbers of one element's marks."""
    parts = [tf.reshape(each, [-1]) for each in nest.flatten(marks)]
    return tf.concat(parts, 0) if parts[1:] else parts[0]


def from_line(line: np.ndarray, spec: Any) -> Any:
    """The marks as JSON data. Blanks at the end of a list are left out."""
    sizes = [each.shape.num_elements() for each in nest.flatten(spec)]
    values = []
    for numbers, each in zip(
        np.split(line, np.cumsum(sizes)[:-1]), nest.flatten(spec), strict=True
    ):
        array = numbers.reshape(each.shape)
        if array.ndim == 1:
            array = array[: np.flatnonzero(np.append(True, array != NONE))[-1]]
        values.append(array.tolist())
    return nest.pack_sequence_as(spec, values)


def counted(dataset: Dataset, taken: int) -> Dataset:
    """Adds to each element's marks how many have come so far."""
    flat, inner = dataset.element_spec
    pairs = internals.stock_zip((dataset, Dataset.range(taken + 1, FAR)), None)
    return stages.as_spec(pairs, (flat, {"input": inner, "taken": pairs.element_spec[1]}))


def cached(build: Build) -> Build:
    memory = stages.Memory()

    def from_memory(start: Start) -> Dataset:
        dataset = build(Start(0, start.mark))
        return dataset if start.mark else memory(dataset)

    return from_memory


def rounds_begun(count: int | None) -> int:
    """How many iterations of its input one of a repeat stands for.

    After its last round, a stock repeat begins one more, and so a shuffle passes over that epoch.
    """
    return count + 1 if count and count > 1 else 1


def repeated(build: Build, count: int | None, length: Length, many: bool) -> Build:
    """Builds its input anew for each round, so that a global shuffle is told its epoch."""

    def rounds(start: Start) -> Dataset:
        first = start.number("round")
        # Like a stock repeat, it ends once a whole round has given nothing.
        latest = stages.Register([first if start.mark else first - 1])

        def one(number: tf.Tensor, mark: Any = None) -> Dataset:
            def tag(element: Any) -> Any:
                if length is None:
                    latest.write(number[None])
                flat, inner = element
                own = for_rows(number, rows_in(flat)) if many else number
                return flat, {"input": inner, "round": own} if inner else inner

            iteration = start.iteration * rounds_begun(count) + number
            return stages.Mapping(tag)(build(Start(iteration, mark)))

        # Whole rounds share one function. A second copy of a random map would repeat its draws.
        end = 0 if length == 0 else FAR if count is None else count
        whole = Dataset.range(first + bool(start.mark), end)
        if length is None:
            whole = whole.take_while(ours(lambda number: number <= latest.read()[0] + 1))
        dataset = whole.flat_map(ours(one))
        if start.mark:
            return one(int64(first), start.mark["input"]).concatenate(dataset)
        return dataset

    return rounds


def with_previous(build: Build, many: bool) -> Build:
    """Makes each mark a pair of the one before, and the element's own."""

    def shift(previous: Any, element: Any) -> Any:
        flat, own = element
        if not many:
            return own, (flat, {"before": previous, "after": own})
        before = nest.map_structure(lambda a, b: tf.concat([a[None], b[:-1]], 0), previous, own)
        return last(own), (flat, {"before": before, "after": own})

    scan = stages.Scanning(shift)

    def paired(start: Start) -> Dataset:
        dataset = build(start)
        spec = internals.unbatched(dataset.element_spec[1]) if many else dataset.element_spec[1]
        return scan(dataset, as_tensors(start.mark, spec) if start.mark else blank(spec))

    return paired


def unbatched(build: Build, spec: Any, mode: Mode, is_live: bool) -> Build:
    """Elements that are batches, as chunks.

    A row's mark is that of the batch before, and how many rows of its own batch are done. A stream
    may cut other batches the next time, so there a batch counts only once its last row is done.
    """

    def as_chunk(flat: Any) -> tuple[tf.Tensor, ...]:
        batch = structure.from_compatible_tensor_list(spec, flat)
        tensors = tuple(structure.to_batched_tensor_list(spec, batch))
        rows = rows_in(tensors)
        same = tf.reduce_all([rows_in(each) == rows for each in tensors])
        message = "All components must have the same size in the 0th dimension"
        return (tensors[0][: stages.required(same, message, rows)], *tensors[1:])

    def with_origins(element: Any) -> Any:
        flat = as_chunk(element[0])
        message = "locate cannot follow a map that changes the number of rows in a batch."

        def of_rows(ids: tf.Tensor) -> tf.Tensor:
            if not ids.shape.rank:
                return for_rows(ids, rows_in(flat))
            return stages.required(rows_in(ids) == rows_in(flat), message, ids)

        return flat, nest.map_structure(of_rows, element[1])

    def with_marks(state: Any, element: Any) -> Any:
        (iteration, begun, done), flat, pair = state, as_chunk(element[0]), element[1]
        rows = rows_in(flat)
        numbers = tf.range(1, rows + 1)
        own = {"input": pair["before"], "begun": begun, "iteration": iteration}
        own = {**for_rows(own, rows), "rows": numbers}
        if is_live:
            both = nest.map_structure(lambda *x: tf.stack(x), pair["before"], pair["after"])
            own = gathered(both, tf.cast(numbers == rows, tf.int32))
        return (iteration, int64(1), int64(0)), nest.map_structure(
            lambda each: each[done:], (flat, own)
        )

    filled = stages.Testing(lambda element: rows_in(element) > 0)
    if not mode.marked:
        chunks = staged(build, stages.Mapping(with_origins))
        sizes = {each.shape[0] if each.shape.rank else None for each in nest.flatten(spec)}
        return chunks if sizes - {None, 0} else staged(chunks, filled)
    pairs, scan = with_previous(build, many=False), stages.Scanning(with_marks)

    def resumed(start: Start) -> Dataset:
        if is_live:
            return filled(scan(pairs(start), (int64(0),) * 3))
        begun = start.number("begun")
        batches = pairs(start.of("input") if begun else Start(start.iteration))
        return filled(
            scan(batches, (int64(start.iteration), int64(begun), int64(start.number("rows"))))
        )

    return resumed


def map_records(change: Callable[..., Any], sessions: Mapping[str, int], *marks: Any) -> Any:
    """The first of some alike marks, with `change(session, values...)` for each stream's own."""
    if not isinstance(marks[0], Mapping):
        return marks[0]
    return {
        key: change(sessions[key], *(each[key] for each in marks))
        if key in sessions
        else map_records(change, sessions, *(each[key] for each in marks))
        for key in marks[0]
    }


class Reordering:
    """Tells streams which records an element is made of, after a step that changes their order.

    In return it gets a mark that rises from element to element again. See core/stream/ledger.h.
    """

    _stages = itertools.count()

    def __init__(self, sessions: Mapping[str, int]) -> None:
        self._sessions, self._stage = sessions, next(self._stages) % (1 << 20) + 1

    def on_rows(self, pairs: Any) -> Any:
        """The mark of a batch, given the pairs that `with_previous` gave its rows."""

        def reorder(session: int, after: tf.Tensor, before: tf.Tensor) -> tf.Tensor:
            return library.ops.io_stream_reorder(session, self._stage, before, after)[None]

        return last(map_records(reorder, self._sessions, pairs["after"], pairs["before"]))

    def on_element(self, element: Any) -> Any:
        return element[0], self.on_rows(nest.map_structure(lambda each: each[None], element[1]))
