"""The tf.data stages that flows are built from.

A stage traces its function when it is first applied, so that applying it again costs one op.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.runtime import internals, library
from tensorflow_io.python.ops.runtime.internals import (
    Dataset,
    Wrapper,
    nest,
    structure,
    variant_of,
)

ours = tf.autograph.experimental.do_not_convert


def known_int(value: Any) -> int | None:
    """A scalar argument as an int, unless it is not known while building or is no integer."""
    value = tf.get_static_value(value) if tf.is_tensor(value) else value
    if isinstance(value, int):
        return int(value)
    integral = getattr(value, "shape", None) == () and value.dtype.kind in "iub"
    return int(value) if integral else None


def int64(value: Any) -> tf.Tensor:
    return tf.cast(value, tf.int64) if tf.is_tensor(value) else tf.constant(value, tf.int64)


def whole(function: Callable[[Any], Any], element_spec: Any) -> Callable[..., Any]:
    """A function of ours for tf.data, which would pass a tuple's parts as separate arguments."""

    @ours
    def tfio(*parts: Any) -> Any:
        return function(parts if type(element_spec) is tuple else parts[0])

    return tfio


def traced(function: Callable[[Any], Any], element_spec: Any) -> tuple[Any, Any]:
    return internals.trace(whole(function, element_spec), element_spec, "Dataset.map()")


def flat_spec(element_spec: Any) -> tuple[tf.TensorSpec, ...]:
    """The tensors by which an element crosses from one stage to the next."""
    return tuple(structure.get_flat_tensor_specs(element_spec))


def tensors_in(element_spec: Any) -> list[Any]:
    """The specs in it that have a shape."""
    return [each for each in nest.flatten(element_spec) if hasattr(each, "shape")]


def as_spec(dataset: Dataset, element_spec: Any) -> Dataset:
    """The same tensors, taken for elements of another structure."""
    return Wrapper([dataset], variant_of(dataset), element_spec)


def _op(op: Any, source: Dataset, element_spec: Any, **arguments: Any) -> Dataset:
    variant = op(
        input_dataset=variant_of(source),
        output_types=structure.get_flat_tensor_types(element_spec),
        output_shapes=structure.get_flat_tensor_shapes(element_spec),
        **arguments,
    )
    return Wrapper([source], variant, element_spec)


class Mapping:
    """Maps a function of ours, which takes the whole element, with `calls` running at once."""

    def __init__(self, function: Callable[[Any], Any], calls: int = 1) -> None:
        self._function, self._calls = function, calls
        self._traced: tuple[Any, Any] | None = None

    def __call__(self, source: Dataset, declared: Callable[[Any], Any] | None = None) -> Dataset:
        """`declared` makes the spec that the stage claims out of the one that tracing found."""
        self._traced = self._traced or traced(self._function, source.element_spec)
        concrete, spec = self._traced
        return apply_traced(
            source, concrete, declared(spec) if declared else spec, None, self._calls
        )


class UserMapping:
    """Maps a function that calls one of the user's, with the keywords of `Dataset.map`."""

    def __init__(self, function: Callable[[Any], Any], options: dict[str, Any]) -> None:
        self._function, self._options = function, options

    def __call__(self, source: Dataset) -> Dataset:
        return source.map(whole(self._function, source.element_spec), **self._options)


def flat_map_traced(source: Dataset, concrete: Any, spec: Any) -> Dataset:
    arguments = {"f": concrete, "other_arguments": concrete.captured_inputs}
    return _op(tf.raw_ops.FlatMapDataset, source, spec, **arguments)


def only_row(batch: tf.Tensor) -> tf.Tensor:
    return batch[0] if batch.dtype == tf.variant else tf.squeeze(batch, 0)


def apply_traced(
    source: Dataset, concrete: Any, spec: Any, captured: Any = None, calls: int = 1
) -> Dataset:
    ops = concrete.graph.get_operations()
    parallel = {"num_parallel_calls": calls, "deterministic": "true"} if calls > 1 else {}
    return _op(
        tf.raw_ops.ParallelMapDatasetV2 if parallel else tf.raw_ops.MapDataset,
        source,
        spec,
        f=concrete,
        other_arguments=concrete.captured_inputs if captured is None else captured,
        # A short chain of ops is faster on one thread, but that executor has no control flow.
        use_inter_op_parallelism=any("func" in x.type for op in ops for x in op.op_def.attr),
        preserve_cardinality=True,
        **parallel,
    )


class Scanning:
    """As `Dataset.scan`, for a function of ours whose state keeps its spec.

    The function gets any `arguments` after the state and the element.
    """

    def __init__(self, function: Callable[..., tuple[Any, Any]]) -> None:
        self._function = function
        self._traced: tuple[Any, Any] | None = None

    def __call__(
        self,
        source: Dataset,
        state: Any,
        state_spec: Any = None,
        arguments: Sequence[tf.Tensor] = (),
    ) -> Dataset:
        state_spec = structure.type_spec_from_value(state) if state_spec is None else state_spec
        specs = (state_spec, source.element_spec, *map(tf.TensorSpec.from_tensor, arguments))
        self._traced = self._traced or traced(lambda given: self._function(*given), specs)
        concrete, (_, spec) = self._traced
        return _op(
            tf.raw_ops.ScanDataset,
            source,
            spec,
            initial_state=structure.to_tensor_list(state_spec, state),
            f=concrete,
            other_arguments=[*arguments, *concrete.captured_inputs],
            preserve_cardinality=True,
        )


class Testing:
    """As `Dataset.filter`, or with `stops` as `Dataset.take_while`, for a function of ours."""

    def __init__(self, predicate: Callable[[Any], tf.Tensor], stops: bool = False) -> None:
        self._predicate = predicate
        self._op = tf.raw_ops.TakeWhileDataset if stops else tf.raw_ops.FilterDataset
        self._concrete: Any = None

    def __call__(self, source: Dataset) -> Dataset:
        if self._concrete is None:
            self._concrete = traced(self._predicate, source.element_spec)[0]
        arguments = {"predicate": self._concrete, "other_arguments": self._concrete.captured_inputs}
        return _op(self._op, source, source.element_spec, **arguments)


def up_to_last(pairs: Dataset) -> Dataset:
    """The elements of `(element, is_last)` pairs. `take_while` would have to read one pair more."""

    def with_end(pair: Any) -> Dataset:
        return Dataset.from_tensors(pair[0]).repeat(1 + int64(pair[1])).enumerate()

    numbered = pairs.flat_map(whole(with_end, pairs.element_spec))
    return Mapping(lambda each: each[1])(Testing(lambda each: each[0] == 0, stops=True)(numbered))


def with_rows(element_spec: Any, rows: int | None) -> Any:
    """The spec of dense tensors with `rows` as the size of their first axis."""

    def resized(spec: tf.TensorSpec) -> tf.TensorSpec:
        return tf.TensorSpec([rows, *(spec.shape[1:] if spec.shape.rank else [])], spec.dtype)

    return nest.map_structure(resized, element_spec)


def unbatch(batches: Dataset) -> Dataset:
    """As `Dataset.unbatch`, which crashes TensorFlow 2.16 on a row with no values.

    So a tensor that may have such rows crosses that stage with a filler, and with its true shape.
    """
    spec, row_spec = batches.element_spec, internals.unbatched(batches.element_spec)
    kinds = flat_spec(spec)
    risky = [x.dtype != tf.variant and not x.shape[1:].num_elements() for x in kinds]
    if not any(risky):
        if not all(isinstance(each, tf.TensorSpec) for each in nest.flatten(spec)):
            return batches.unbatch()
        return _op(tf.raw_ops.UnbatchDataset, batches, row_spec)

    def filled(batch: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        shape = tf.shape(batch, tf.int64)
        values = tf.cond(
            tf.reduce_all(shape > 0),
            lambda: tf.reshape(batch, [shape[0], -1]),
            lambda: tf.zeros([shape[0], 1], batch.dtype),
        )
        return values, tf.repeat([shape], shape[0], 0)

    def emptied(values: tf.Tensor, shape: tf.Tensor) -> tf.Tensor:
        return tf.reshape(values[: tf.reduce_prod(shape[1:])], shape[1:])

    def each_risky(change: Callable[[Any], Any], tensors: Any) -> tuple[Any, ...]:
        return tuple(
            change(x) if is_risky else x for x, is_risky in zip(tensors, risky, strict=True)
        )

    size = next((x.shape[0] for x in tensors_in(spec) if x.shape.rank and x.shape[0]), None)
    # The last batch may be shorter than is declared, so its size must not be folded to a constant.
    loose = internals.batched(row_spec)
    fill = Mapping(lambda x: each_risky(filled, structure.to_batched_tensor_list(loose, x)))
    safe = fill(as_spec(batches, loose), lambda found: with_rows(found, size))
    rows = _op(tf.raw_ops.UnbatchDataset, safe, internals.unbatched(safe.element_spec))
    return Mapping(lambda row: each_risky(lambda x: emptied(*x), row))(rows, lambda _: row_spec)


def rebatch(batches: Dataset, size: int, drop_remainder: bool) -> Dataset:
    spec = with_rows(batches.element_spec, size if drop_remainder else None)
    arguments = {"batch_sizes": [size], "drop_remainder": drop_remainder}
    return _op(tf.raw_ops.RebatchDatasetV2, batches, spec, **arguments)


def epoch_counter(step: Any) -> tf.Tensor:
    """Lets all the datasets that are built for one shuffle count their epochs together."""
    if "epochs" not in step.iterations:
        seeds = {"seed": int64(step.seeds[0]), "seed2": int64(step.seeds[1])}
        step.iterations["epochs"] = tf.raw_ops.AnonymousSeedGenerator(
            **seeds, reshuffle=step.reshuffle
        )
    return step.iterations["epochs"].handle


def shuffle(
    source: Dataset, size: int, reshuffle: bool, seeds: Sequence[int], counter: Any = None
) -> Dataset:
    """`Dataset.shuffle`, with seeds that the program's own seed is not mixed into."""
    shuffled = _op(
        tf.raw_ops.ShuffleDatasetV3,
        source,
        source.element_spec,
        buffer_size=size,
        seed=seeds[0],
        seed2=seeds[1],
        seed_generator=tf.raw_ops.DummySeedGenerator() if counter is None else counter,
        reshuffle_each_iteration=reshuffle,
    )
    return Shuffle(source, shuffled, reshuffle, seeds)


class Shuffle(Wrapper):
    """Has the name and attributes by which `tfio.fit` knows a stock shuffle."""

    def __init__(self, source: Dataset, op: Dataset, reshuffle: bool, seeds: Sequence[int]) -> None:
        self._reshuffle_each_iteration, (self._seed, self._seed2) = reshuffle, seeds
        super().__init__([source], variant_of(op), source.element_spec)


class EpochCounter(Wrapper):
    """Counts the iterators that are made, where only TensorFlow sees them being made.

    Each iterator of it gives other random numbers. `IoIteration` works out from the first of them
    how many iterators came before.
    """

    def __init__(self) -> None:
        generator = tf.raw_ops.DummySeedGenerator()
        variant = internals.random_dataset(
            1, 1, generator, [tf.int64], [[]], rerandomize_each_iteration=True
        )
        super().__init__([], variant, tf.TensorSpec([], tf.int64))


def epoch_counter_of(step: Any, *share: Any) -> EpochCounter:
    """The counter of the iterations over one share of a step's elements."""
    with internals.eagerly(not step.traced):
        return step.iterations.setdefault(("draws", *share), EpochCounter())


def iterations_of(step: Any) -> Dataset:
    """Gives without end how many iterators came before this one."""

    def count(known: tf.Tensor, draw: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        return (library.ops.io_iteration(known, draw),) * 2

    return Scanning(count)(epoch_counter_of(step), int64(-1))


class Memory:
    """One cache, which datasets that are built at different times can share."""

    def __init__(self) -> None:
        self._handle, self._deleter = tf.raw_ops.AnonymousMemoryCache()

    def __call__(self, source: Dataset) -> Dataset:
        spec = source.element_spec
        cached = _op(tf.raw_ops.CacheDatasetV2, source, spec, filename="", cache=self._handle)
        cached.memory = self
        return cached


def separator(source: Dataset) -> Dataset:
    """A stage that does nothing, to stand in the place of a step that has been moved.

    Without it, tf.data could fuse a shuffle with a repeat that the user had not put right after it,
    and that would change the order.
    """
    return source.with_options(tf.data.Options())


def cancellable(source: Dataset) -> Dataset:
    """Fails once the stages above are cancelled, as when their iterator is dropped.

    Of tf.data's sequential stages only `sleep` looks, so a filter that drops everything would
    otherwise run, and hold up its iterator's destructor, for ever.
    """
    return _op(tf.raw_ops.SleepDataset, source, source.element_spec, sleep_microseconds=0)


def stand_in(element_spec: Any) -> Dataset:
    """An empty dataset on which a stock method can check its arguments and work out its spec."""
    if not _STAND_IN:
        with tf.init_scope():
            _STAND_IN.append(traced(lambda number: number, tf.TensorSpec([], tf.int64))[0])
    return apply_traced(Dataset.range(0), _STAND_IN[0], element_spec)


_STAND_IN: list[Any] = []


def required(condition: tf.Tensor, message: str, value: tf.Tensor, code: int = 3) -> tf.Tensor:
    """The integers in `value`, or an error. Unlike an Assert, it lets an iterator be saved."""
    # TensorFlow would remove a stateless op whose result is not used.
    return value * tf.cast(library.ops.io_require(condition, message, code=code), value.dtype)


class Register:
    """A vector of integers that a stage writes, and Python or another stage reads."""

    def __init__(self, first: Sequence[int] = ()) -> None:
        # A tf.Variable would be mirrored under a strategy, and could not be made in a trace.
        with tf.device("CPU:0"):
            name = "cd2c89b7-88b7-44c8-ad83-06c2a9158347"  # TensorFlow's name for "anonymous".
            self.handle = tf.raw_ops.VarHandleOp(dtype=tf.int64, shape=[None], shared_name=name)
            self.write(int64(first))

    def write(self, numbers: tf.Tensor) -> Any:
        return tf.raw_ops.AssignVariableOp(resource=self.handle, value=numbers)

    def read(self) -> tf.Tensor:
        return tf.raw_ops.ReadVariableOp(resource=self.handle, dtype=tf.int64)


def restart(iterator: Any, dataset: Dataset) -> Dataset:
    """Makes an iterator start on another dataset of the same spec, which it has to keep alive."""
    dataset = internals.with_debug_options(dataset)
    tf.raw_ops.MakeIterator(dataset=variant_of(dataset), iterator=internals.resource_of(iterator))
    return dataset


def no_automatic_sharding() -> tf.data.Options:
    options = tf.data.Options()
    options.experimental_distribute.auto_shard_policy = tf.data.experimental.AutoShardPolicy.OFF
    return options
