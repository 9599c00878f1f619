"""Turns the call of a method into a step of the graph.

The stock method is first called on an empty stand-in. So it checks the arguments, draws any seed
and works out the spec exactly as it would for a stock dataset, and nothing is lowered yet.
"""

from __future__ import annotations

import dataclasses
import functools
import inspect
import random
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.pipeline import batching, polling, stages, stock
from tensorflow_io.python.ops.pipeline.functions import Function
from tensorflow_io.python.ops.pipeline.reader import Reader
from tensorflow_io.python.ops.pipeline.stages import known_int, stand_in
from tensorflow_io.python.ops.readers import provenance, sizes
from tensorflow_io.python.ops.readers.order import Layout
from tensorflow_io.python.ops.readers.rows import Assemble, TableRows, open_rows
from tensorflow_io.python.ops.readers.streams.stream import Stream
from tensorflow_io.python.ops.runtime import internals, settings
from tensorflow_io.python.ops.runtime.internals import Dataset, nest
from tensorflow_io.python.plan import grouping, shuffling, steps
from tensorflow_io.python.plan.graph import Step, rewrite, steps_of, walk
from tensorflow_io.python.plan.sources import GlobalShuffle, Records, Rows
from tensorflow_io.python.sources import views

_NOT_EAGER = (
    "{} needs the source's layout, so build the dataset outside tf.function and interleave."
)


class _Unplanned(Exception):
    """An argument is a tensor, or of a kind that only the stock step handles."""


@dataclasses.dataclass(frozen=True)
class _Call:
    last: Step
    method: str
    #: By name, with the defaults.
    given: Mapping[str, Any]

    def number(self, name: str) -> int:
        if (number := known_int(self.given[name])) is None:
            raise _Unplanned
        return number

    def numbers(self, name: str) -> list[int]:
        given = self.given[name]
        if tf.is_tensor(given) or any(known_int(each) is None for each in given):
            raise _Unplanned
        return [int(each) for each in given]

    def stock(self, rows: Dataset, /, **changed: Any) -> Dataset:
        return getattr(Dataset, self.method)(rows, **{**self.given, **changed})

    def tried(self, spec: Any = None, **changed: Any) -> Dataset:
        return self.stock(stand_in(self.last.spec if spec is None else spec), **changed)

    def step(self, kind: type[Any], *fields: Any, spec: Any = None, **changed: Any) -> Any:
        spec = self.tried(**changed).element_spec if spec is None else spec
        again = functools.partial(self.stock, **changed)
        return kind((self.last,), spec, *fields, stock=again, traced=not tf.executing_eagerly())


def first_step(source: Any, assemble: Assemble, names_rows: bool = False) -> Step:
    if isinstance(source, Step):
        return source
    if isinstance(source, Dataset | tf.compat.v1.data.Dataset):
        return stock.opaque(source)
    made: Any = {"traced": not tf.executing_eagerly(), "is_rewritten": settings.optimizing()}
    if isinstance(source, Stream):
        return Records((), polling.element_spec(source), source, **made)
    reader = Reader.of(source, assemble, names_rows)
    return Rows((), internals.unbatched(reader.batch_spec), reader, **made)


def planned(last: Step, method: str, args: Sequence[Any], kwargs: Any) -> Step | None:
    """The step for a call of a stock method; None if TensorFlow has to take it as it is."""
    if method not in _PLANNED:
        return None
    bound = _signature(method).bind(None, *args, **kwargs)
    bound.apply_defaults()
    given = {name: value for name, value in bound.arguments.items() if name != "self"}
    try:
        return _PLANNED[method](_Call(last, method, given))
    except _Unplanned:
        return None


@functools.cache
def _signature(method: str) -> inspect.Signature:
    return inspect.signature(getattr(Dataset, method))


def _map(call: _Call) -> Step:
    function = Function(call.given["map_func"], call.last.spec)
    options = {name: value for name, value in call.given.items() if name != "map_func"}
    spec = (
        None
        if any(value not in (None, False) for value in options.values())
        else function.output_spec
    )
    step = call.step(steps.Map, function, options, spec=spec, map_func=function.replayed)
    return dataclasses.replace(step, spec=function.output_spec)


def _filter(call: _Call) -> Step:
    predicate = Function(call.given["predicate"], call.last.spec, "Dataset.filter()")
    result, scalar = predicate.output_spec, tf.TensorSpec([], tf.bool)
    # If the function gives anything else, the stock method raises the error.
    is_test = isinstance(result, tf.TensorSpec) and result.is_compatible_with(scalar)
    spec = call.last.spec if is_test else None
    return call.step(steps.Filter, predicate, spec=spec, predicate=predicate.replayed)


def _shuffle(call: _Call) -> Step:
    size = call.number("buffer_size")
    reshuffle, *drawn = internals.attributes_of(
        call.tried(), "reshuffle_each_iteration", "seed", "seed2"
    )
    seeds = tuple(each if (number := known_int(each)) is None else number for each in drawn)
    return call.step(steps.Shuffle, size, reshuffle, seeds, spec=call.last.spec)


def _repeat(call: _Call) -> Step:
    count = -1 if call.given["count"] is None else call.number("count")
    return shuffling.repeated(call.step(steps.Repeat, None if count < 0 else count))


def _shard(call: _Call) -> Step:
    if shuffling.divides_partitions(call.last):
        share_of("shard", call.given["num_shards"], call.given["index"])
    step = call.step(steps.Shard, call.number("num_shards"), call.number("index"))
    if not 0 <= step.index < step.count:
        raise _Unplanned
    if step.count > 1 and any(each.unseeded for each in steps_of(step, GlobalShuffle)):
        warnings.warn(
            "global_shuffle has no seed, so each process draws another order and their shards "
            "overlap. Give all of them the same seed=.",
            stacklevel=5,
        )
    for source in steps_of(step, Rows) if step.count > 1 else ():
        reader: Any = source.reader
        if reader.unresumable and not reader.rows.source.version:
            warnings.warn(
                f"Each process may get the rows of {reader.name} in another order, so their "
                f"shards may overlap. {reader.unresumable}",
                stacklevel=5,
            )
    return shuffling.sharded(step)


def _cache(call: _Call) -> Step:
    if tf.is_tensor(call.given["filename"]) or call.given["filename"]:
        raise _Unplanned
    return call.step(steps.Cache)


def _batch(kind: type[grouping.Batch], call: _Call, *more: Any, spec: Any = None) -> Any:
    if (size := call.number("batch_size")) < 1:
        raise _Unplanned
    if kind.takes_any_shape and any(
        x.shape.rank is None for x in stages.tensors_in(call.last.spec)
    ):
        raise _Unplanned
    return call.step(kind, size, bool(call.number("drop_remainder")), *more, spec=spec)


def _padding(rows: Any, shapes: Any, values: Any) -> batching.Padding:
    padded = stand_in(rows).padded_batch(1, shapes, values)
    shapes, values = internals.attributes_of(padded, "padded_shapes", "padding_values")
    sizes = [tf.get_static_value(each) for each in nest.flatten(shapes)]
    if any(each is None for each in sizes):
        raise _Unplanned
    return batching.Padding([each.tolist() for each in sizes], nest.flatten(values))


def _padded_batch(call: _Call) -> Step:
    rows = batching.dense_spec(call.last.spec)
    spec = call.tried(rows).element_spec
    padding = _padding(rows, call.given["padded_shapes"], call.given["padding_values"])
    return _batch(grouping.PaddedBatch, call, padding, spec=spec)


def _bucket(call: _Call) -> Step:
    given, spec = call.given, call.last.spec
    boundaries, sizes = call.numbers("bucket_boundaries"), call.numbers("bucket_batch_sizes")
    if boundaries != sorted(boundaries) or min(sizes, default=0) < 1:
        raise _Unplanned
    if any(each.shape.rank is None for each in stages.tensors_in(spec)):
        raise _Unplanned
    length = Function(given["element_length_func"], spec, "Dataset.group_by_window()")
    if length.output_spec != tf.TensorSpec([], getattr(length.output_spec, "dtype", tf.int32)):
        raise _Unplanned
    measure = length.beside_its_argument()
    rows = spec if given["no_padding"] else batching.dense_spec(spec)
    nought = stages.ours(lambda *_: tf.zeros([], length.output_spec.dtype))
    batches = call.tried(rows, element_length_func=nought).element_spec
    shapes, values = given["padded_shapes"] or None, given["padding_values"]
    padding = None if given["no_padding"] else _padding(rows, shapes, values)
    flags = bool(call.number("drop_remainder")), padding, bool(given["pad_to_bucket_boundary"])
    own = {"spec": batches, "element_length_func": length.replayed}
    return call.step(grouping.Bucket, measure, boundaries, sizes, *flags, **own)


def _unbatch(call: _Call) -> Any:
    spec = call.tried().element_spec
    sizes = [each.shape[0] for each in stages.tensors_in(call.last.spec) if each.shape.rank]
    return call.step(grouping.Unbatch, next(filter(None, sizes), None), spec=spec)


def _rebatch(call: _Call) -> Step:
    if call.number("batch_size") < 1:
        raise _Unplanned
    spec = call.tried().element_spec
    rows = dataclasses.replace(_unbatch(_Call(call.last, "unbatch", {})), stock=lambda x: x)
    return _batch(grouping.Rebatch, dataclasses.replace(call, last=rows), spec=spec)


def _concatenate(call: _Call) -> Step:
    other = call.given["dataset"]
    if not isinstance(other, stock.OfGraph):
        raise _Unplanned
    spec = call.tried(dataset=stand_in(other._last.spec)).element_spec
    # A long chain of concatenations becomes one step.
    earlier = call.last.inputs if isinstance(call.last, steps.Concatenate) else (call.last,)
    return steps.Concatenate(
        (*earlier, other._last),
        spec,
        stock=lambda *datasets: functools.reduce(Dataset.concatenate, datasets),
        traced=not tf.executing_eagerly(),
    )


_PLANNED: dict[str, Callable[[_Call], Step]] = {
    "batch": functools.partial(_batch, grouping.Batch),
    "bucket_by_sequence_length": _bucket,
    "cache": _cache,
    "concatenate": _concatenate,
    "enumerate": lambda call: call.step(steps.Enumerate, call.number("start")),
    "filter": _filter,
    "map": _map,
    "padded_batch": _padded_batch,
    "prefetch": lambda call: call.step(steps.Prefetch, call.number("buffer_size")),
    "ragged_batch": functools.partial(_batch, grouping.RaggedBatch),
    "rebatch": _rebatch,
    "repeat": _repeat,
    "shard": _shard,
    "shuffle": _shuffle,
    "skip": lambda call: call.step(steps.Skip, call.number("count")),
    "take": lambda call: call.step(steps.Take, call.number("count")),
    "unbatch": _unbatch,
    "with_options": lambda call: call.step(steps.WithOptions, call.given["options"]),
}


def zipped(structure: Any) -> Step:
    """`structure` nests steps, as the argument of `zip` does datasets."""

    def again(*datasets: Dataset) -> Dataset:
        return internals.stock_zip(nest.pack_sequence_as(structure, datasets), None)

    inputs = tuple(nest.flatten(structure))
    spec = nest.map_structure(lambda step: step.spec, structure)
    return steps.Zip(inputs, spec, stock=again, traced=not tf.executing_eagerly())


def global_shuffle(last: Step, seed: Any, lanes: int | None, reshuffles: bool) -> Step:
    def shuffle(source: Any, slices: list[steps.Slice]) -> Step:
        source = counted(source, "global_shuffle")
        ids = range(source.length)
        for each in slices:
            ids = each.within(ids)
        number, unseeded = _seed_for(seed)
        return GlobalShuffle(
            **_laid_out(source, ids, lanes),
            seed=number,
            unseeded=unseeded,
            lanes=lanes,
            reshuffles=reshuffles,
            traced=not tf.executing_eagerly(),
        )

    return shuffling.shuffle_globally(last, shuffle)


def reshuffled(shuffle: GlobalShuffle, source: Any, budget: int | None) -> Step:
    """The same kind of shuffle, of all the rows of another source."""
    layout = _laid_out(source, range(source.length), shuffle.lanes, budget)
    return dataclasses.replace(shuffle, **layout, iterations={})


def _laid_out(source: Any, ids: range, lanes: int | None, budget: int | None = None) -> Any:
    rows, selection = source.reader.rows, source.reader.selection
    given = lanes, selection, budget or settings.memory_budget()
    estimated = Layout.of(rows, ids, *given)
    order = Layout.of(sizes.measured(rows, selection.span(ids) if selection else ids), ids, *given)
    if rows.is_addressable and not lanes:
        order = Layout.permutation(order.ids, selection)
    # b63f3bc could not shuffle a selection of rows, so there is no older order to keep for one.
    differs = estimated.digest != order.digest and not selection
    return {
        "inputs": (source,),
        "spec": source.spec,
        "order": order,
        "estimated": estimated if differs else None,
        "choice": source.reader.choices.get("filter", "") + (source.digest if selection else ""),
    }


def counted(source: Any, method: str = "This") -> Any:
    """The same source with its row counts, and places to start from. It may be read through."""
    rows = source.reader.rows
    if isinstance(rows, TableRows) and rows.source and views.gains_from_index(rows.source):
        source = _on_rows(source, open_rows(views.INDEXED, {"spec": provenance.spec_of(rows)}))
    if source.length is None:
        raise ValueError(_NOT_EAGER.format(method))
    return source


def counted_length(last: Step) -> int | None:
    """The length of a graph whose sources have put off counting. None for any other graph."""

    def puts_off(step: Any) -> bool:
        return isinstance(step, Rows) and getattr(step.reader.rows.source, "can_count", False)

    # `list` asks for the length too, and a look at the first rows must not open every file.
    if last.length is not None or steps_of(last, steps.Take) or not tf.executing_eagerly():
        return None
    if not any(map(puts_off, walk(last))):
        return None
    length = rewrite(last, lambda step: counted(step) if puts_off(step) else step).length
    return length if isinstance(length, int) else None


def share_of(method: str, num_shards: Any, index: Any) -> tuple[int, int]:
    shards, own = known_int(num_shards), known_int(index)
    if shards is None or own is None or not 0 <= own < shards:
        raise ValueError(
            f"{method} needs two ints, 0 <= index < num_shards: {num_shards}, {index}."
        )
    return shards, own


def even_shard(last: Step, num_shards: Any, index: Any) -> Step:
    if last.is_live:
        raise ValueError("A stream is divided by its partitions, which even=True cannot level.")
    step: Any = planned(last, "shard", share_of("shard", num_shards, index), {})
    return steps.EvenShard(step.inputs, step.spec, step.count, step.index, traced=step.traced)


def shard_parts(last: Step, shards: int, own: int) -> Step:
    source, later = shuffling.source_and_steps(last, "shard_parts", steps.OneToOne | steps.Filter)
    rows = source.reader.rows
    if source.length is not None:
        share = stretch(source, source.length, shards, own)
    elif isinstance(rows, TableRows) and rows.source:
        if own >= rows.parts:
            warnings.warn(
                f"{rows.name} has only {rows.parts} parts, so shard {own} is empty.", stacklevel=3
            )
        arguments = {"spec": provenance.spec_of(rows), "shards": shards, "index": own}
        share = _on_rows(source, open_rows(views.SHARE, arguments), share=f"{own} of {shards}")
        share = dataclasses.replace(share, is_share=shards > 1)
    else:
        raise ValueError(_NOT_EAGER.format("shard_parts"))
    return shuffling.extended(share, later)


def stretch(source: Any, rows: int, shards: int, own: int) -> Any:
    """One worker's part of a source's first rows."""

    def shared(step: Step) -> Step:
        return dataclasses.replace(step, is_share=shards > 1) if isinstance(step, Rows) else step

    first, end = (rows * each // shards for each in (own, own + 1))
    return planned(planned(rewrite(source, shared), "take", [end], {}), "skip", [first], {})  # type: ignore[arg-type]


def _on_rows(source: Any, rows: Any, **more: Any) -> Any:
    return dataclasses.replace(source, reader=dataclasses.replace(source.reader, rows=rows, **more))


def fixed_seed(seed: Any) -> int:
    """For a step on which all processes have to agree, so that its default is 0."""
    if (number := 0 if seed is None else known_int(seed)) is None:
        raise TypeError(f"seed is an integer or None, not {seed!r}.")
    return number % shuffling.SEEDS


def count_of(name: str, value: Any, most: int = 1 << 40) -> int:
    if (number := known_int(value)) is None or not 0 < number <= most:
        raise ValueError(f"{name} is a whole number from 1 to {most}, not {value!r}.")
    return number


def _seed_for(seed: Any) -> tuple[int, bool]:
    """The seed, and whether the system chose it."""
    if seed is not None:
        return fixed_seed(seed), False
    program, own = tf.compat.v1.random.get_seed(None)
    if program is None:
        return random.SystemRandom().randrange(shuffling.SEEDS), True
    return (program << 31 | own) % shuffling.SEEDS, False
