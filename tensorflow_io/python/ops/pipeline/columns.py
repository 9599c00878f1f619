"""Finds the columns that arguments such as `by=` name, and reads them through."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.pipeline import batching, building, draws, keys, stages
from tensorflow_io.python.ops.pipeline.functions import Function
from tensorflow_io.python.ops.pipeline.iterator import PlannedIterator
from tensorflow_io.python.ops.pipeline.reader import IDS
from tensorflow_io.python.ops.runtime import internals
from tensorflow_io.python.ops.runtime.internals import nest
from tensorflow_io.python.plan.graph import Step, walk
from tensorflow_io.python.plan.keying import EPOCH_STRIDE, KeyedMap
from tensorflow_io.python.plan.sources import GlobalShuffle, Source
from tensorflow_io.python.plan.steps import Map
from tensorflow_io.python.storage.progress import progress_bar

_BATCH_BYTES, _BATCH_ROWS = 4 << 20, 32768


def fields_of(step: Step) -> list[int | None]:
    """For each leaf of an element, the field of its table that it is, if nothing has changed it."""
    leaves = len(nest.flatten(step.spec))
    if isinstance(step, Source):
        reader: Any = step.reader
        found: list[int | None] = []

        def note(ids: tf.Tensor) -> tf.Tensor:
            parts = reader.parts(ids)
            numbers = {id(x): n for n, x in enumerate(parts[: len(parts) - reader.names_rows])}
            found[:] = [numbers.get(id(leaf)) for leaf in nest.flatten(reader.assemble(parts))]
            return ids

        stages.traced(note, IDS)
        return found
    if isinstance(step, Map) and not isinstance(step, KeyedMap):
        function: Any = step.function
        given = fields_of(step.input)
        if len(stages.flat_spec(step.spec)) == leaves:
            return [
                None if n is None or n >= len(given) else given[n] for n in function.passed_through
            ]
    elif isinstance(step, keys.PASSING | GlobalShuffle) and not isinstance(step, Map):
        return fields_of(step.input)
    return [None] * leaves


def names_of(step: Step) -> list[str]:
    """For each leaf of an element: its keys with dots between them, its field, or its place."""
    reader = getattr(next(walk(step)), "reader", None)
    fields = getattr(reader and reader.rows, "fields", ())
    paths = [path for path, _ in internals.with_paths(step.spec)]
    names = [".".join(os.fsdecode(x) for x in path if not isinstance(x, int)) for path in paths]
    for n, field in enumerate(fields_of(step) if "" in names and fields else ()):
        names[n] = names[n] or ("" if field is None else fields[field].name)
    places = [
        ".".join(os.fsdecode(x) if isinstance(x, bytes) else str(x) for x in y) for y in paths
    ]
    return [
        x if x and names.count(x) == 1 else y or "0" for x, y in zip(names, places, strict=True)
    ]


def picker(step: Step, chosen: Any, argument: str) -> Callable[[Any], list[Any]]:
    """Gives some leaves of an element: by name or place, a list of those, or a user's function."""
    if callable(chosen):
        function = Function(chosen, step.spec)
        if not function.is_pure:
            raise ValueError(
                f"{argument} must give the same for a row each time, but it has state."
            )
        return lambda row: nest.flatten(keys.inlined(function)(row))
    names, paths = names_of(step), [path for path, _ in internals.with_paths(step.spec)]
    places = []
    for each in chosen if isinstance(chosen, list | tuple) else [chosen]:
        name = os.fsdecode(each) if isinstance(each, bytes) else each
        found = [n for n, x in enumerate(names) if name == x or paths[n] == (name,)]
        if not found:
            raise ValueError(
                f"{argument}={each!r} names no column. The columns are {names!r:.2000}."
            )
        places.append(found[0])
    return lambda row: [nest.flatten(row)[place] for place in places]


def hashed(columns: list[Any], salt: int, argument: str) -> tf.Tensor:
    """A number in [0, 2 ** 63) for some values, which stays when their type is widened."""
    number = stages.int64(0)
    for column in columns:
        if not isinstance(column, tf.Tensor) or not column.shape.is_fully_defined():
            raise ValueError(f"{argument} needs a column of fixed size, not a list.")
        if column.dtype == tf.string:
            values = tf.strings.to_hash_bucket_fast(column, (1 << 63) - 1)
        elif column.dtype.is_floating:
            real = tf.cast(column, tf.float64)
            is_whole = (tf.floor(real) == real) & (tf.abs(real) < 2.0**63)
            texts = tf.strings.as_string(real, scientific=True, precision=17)
            whole = tf.cast(tf.where(is_whole, real, tf.zeros_like(real)), tf.int64)
            values = tf.where(is_whole, whole, tf.strings.to_hash_bucket_fast(texts, (1 << 63) - 1))
        else:
            values = tf.cast(column, tf.int64)
        places = tf.range(column.shape.num_elements(), dtype=tf.int64) * EPOCH_STRIDE
        mixed = draws.Key(tf.reshape(values, [-1]) + places + number, salt).integers()
        number = draws.Key(tf.reduce_sum(mixed), salt).integers()
    return number


def read_through(last: Step, method: str, grouping: str = "batch") -> Iterator[Any]:
    """Every element of a graph, in large batches and with a progress bar."""
    sizes = [x.reader.row_bytes for x in walk(last) if isinstance(x, Source)]
    widest = max(1, batching.row_bytes(last.spec), *sizes)
    size = max(1, min(_BATCH_ROWS, _BATCH_BYTES // widest))
    batches: Any = building.planned(last, grouping, [size], {})
    with progress_bar(method, last.length, unit=" rows") as advance:
        for batch in PlannedIterator(batches):
            advance(nest.flatten(batch)[0].shape[0])
            yield batch


def ids_and(last: Step, pick: Callable[[Any], Any], method: str) -> Iterator[Any]:
    """The ids of the rows of a source that reach the end of a chain, and something of each."""
    pair = stages.ours(lambda key, row: (key, pick(row)))
    return read_through(building.planned(keys.with_keys(last), "map", [pair], {}), method)  # type: ignore[arg-type]
