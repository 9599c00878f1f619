"""The tf.data stages that plans are built from. Most of our use of private APIs is here."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import tensorflow as tf
from tensorflow.python.data.ops import optional_ops, structured_function
from tensorflow.python.data.util import nest, structure
from tensorflow.python.ops import gen_experimental_dataset_ops

Dataset: TypeAlias = tf.compat.v2.data.Dataset


class Wrapper(Dataset):
    """A dataset op that reads from one other dataset."""

    def __init__(self, source: Dataset, variant: tf.Tensor, element_spec: Any) -> None:
        self._source = source
        self._element_spec = element_spec
        Dataset.__init__(self, variant)

    def _inputs(self) -> list[Dataset]:
        return [self._source]

    @property
    def element_spec(self) -> Any:
        return self._element_spec


def variant_of(dataset: Dataset) -> tf.Tensor:
    return dataset._variant_tensor


class Traced:
    """A function of one element, traced once so that it can be applied again and again."""

    def __init__(self, wrapper: Any, input_spec: Any) -> None:
        self.concrete = wrapper.function
        self.input_spec = input_spec
        self.output_spec = wrapper.output_structure

    @classmethod
    def of(cls, function: Callable[[Any], Any], input_spec: Any) -> Traced:
        """Traces a function of ours, which takes one tensor and needs no AutoGraph."""

        @tf.autograph.experimental.do_not_convert
        def tfio(value: Any) -> Any:
            return function(value)

        wrapper = structured_function.StructuredFunctionWrapper(
            tfio, "Dataset.map()", input_structure=input_spec
        )
        return cls(wrapper, input_spec)

    @classmethod
    def inside(cls, mapped: Dataset, input_spec: Any) -> Traced:
        """The function that `Dataset.map` traced when it made `mapped`."""
        return cls(mapped._map_func, input_spec)

    def on_tensors(self, tensors: Sequence[tf.Tensor]) -> list[tf.Tensor]:
        return tf.nest.flatten(self.concrete(*tensors))

    def on_element(self, *element: Any) -> Any:
        """Takes its arguments as `Dataset.map` passes them."""
        return self.on_value(element if type(self.input_spec) is tuple else element[0])

    def replayed(self) -> Callable[..., Any]:
        """A function for `Dataset.map`."""
        return tf.autograph.experimental.do_not_convert(lambda *row: self.on_element(*row))

    def on_value(self, value: Any) -> Any:
        return from_tensors(self.output_spec, self.on_tensors(to_tensors(self.input_spec, value)))


def flat_specs(element_spec: Any) -> list[tf.TypeSpec]:
    return nest.flatten(element_spec)


def to_tensors(element_spec: Any, element: Any) -> list[tf.Tensor]:
    return structure.to_tensor_list(element_spec, element)


def from_tensors(element_spec: Any, tensors: Sequence[tf.Tensor]) -> Any:
    return structure.from_compatible_tensor_list(element_spec, tensors)


class _Map(Wrapper):
    def __init__(
        self, source: Dataset, function: Traced, element_spec: Any, shapes: list[tf.TensorShape]
    ) -> None:
        self._function = function
        variant = tf.raw_ops.MapDataset(
            input_dataset=variant_of(source),
            other_arguments=function.concrete.captured_inputs,
            f=function.concrete,
            output_types=structure.get_flat_tensor_types(element_spec),
            output_shapes=shapes,
            # These functions are short chains, for which handing ops to other threads is a loss.
            use_inter_op_parallelism=False,
            preserve_cardinality=True,
        )
        super().__init__(source, variant, element_spec)

    def _functions(self) -> list[Any]:
        return [self]

    @property
    def function(self) -> Any:
        return self._function.concrete


def mapped(source: Dataset, function: Traced, element_spec: Any) -> Dataset:
    return _Map(source, function, element_spec, structure.get_flat_tensor_shapes(element_spec))


def _only_row(batch: tf.Tensor) -> tf.Tensor:
    return batch[0] if batch.dtype == tf.variant else tf.squeeze(batch, 0)


class Unbatcher:
    """Like `map(function).unbatch()`, for a function that gives a batch, but keeps the length."""

    def __init__(
        self, function: Callable[[Any], Any], input_spec: Any, single: bool = False
    ) -> None:
        """`single` promises batches of one row, which need no copy."""

        def batched_tensors(value: Any) -> tuple[tf.Tensor, ...]:
            batch = function(value)
            spec = structure.type_spec_from_value(batch)
            self.element_spec = nest.map_structure(lambda each: each._unbatch(), spec)
            tensors = structure.to_batched_tensor_list(spec, batch)
            return tuple(map(_only_row, tensors) if single else tensors)

        self._single = single
        self._function = Traced.of(batched_tensors, input_spec)

    def apply(self, source: Dataset, size: int, count: int | tf.Tensor | None) -> Dataset:
        """Each batch has `size` rows, except that the last may have fewer: `count` in all."""
        if self._single:
            return mapped(source, self._function, self.element_spec)
        # Unbatch derives its cardinality from the declared batch size, without checking it, and
        # `take` then cuts off the rows that the last batch lacks. assert_cardinality would do the
        # same, but fails when the tf.data service gives a worker only a share of the rows.
        shapes = structure.get_flat_tensor_shapes(self.element_spec)
        batched = [tf.TensorShape([size, *(shape if shape.rank else [])]) for shape in shapes]
        batches = _Map(source, self._function, self._function.output_spec, batched)
        variant = tf.raw_ops.UnbatchDataset(
            input_dataset=variant_of(batches),
            output_types=structure.get_flat_tensor_types(self.element_spec),
            output_shapes=shapes,
        )
        rows = Wrapper(batches, variant, self.element_spec)
        return rows if count is None else rows.take(count)


def unbatch(batches: Dataset) -> Dataset:
    """As `Dataset.unbatch`, which crashes TensorFlow 2.16 on a row with no values."""
    spec = batches.element_spec
    dense = [each.shape[1:] for each in flat_specs(spec) if isinstance(each, tf.TensorSpec)]
    if all(shape.num_elements() for shape in dense):
        return batches.unbatch()

    def rows_of(*batch: Any) -> Dataset:
        tensors = structure.to_batched_tensor_list(spec, batch if type(spec) is tuple else batch[0])
        numbers = Dataset.range(tf.shape(tensors[0], tf.int64)[0])
        return numbers.map(lambda number: tuple(each[number] for each in tensors))

    rows = batches.flat_map(tf.autograph.experimental.do_not_convert(rows_of))
    return Wrapper(rows, variant_of(rows), nest.map_structure(lambda each: each._unbatch(), spec))


def batched(element_spec: Any) -> Any:
    return nest.map_structure(lambda spec: spec._batch(None), element_spec)


def optional(element_spec: Any, element: Any) -> tf.experimental.Optional:
    """Unlike `Optional.from_value`, it keeps the spec that it is given."""
    variant = tf.raw_ops.OptionalFromValue(components=to_tensors(element_spec, element))
    return optional_ops._OptionalImpl(variant, element_spec)


def reset(iterator: Any, dataset: Dataset) -> None:
    """Makes an iterator start on another dataset of the same spec."""
    tf.raw_ops.MakeIterator(dataset=variant_of(dataset), iterator=iterator._iterator_resource)


def shuffle_arguments(shuffled: Dataset) -> tuple[tuple[Any, bool], tuple[Any, Any]]:
    """What `Dataset.shuffle` settled on: (buffer size, whether to reshuffle), and the seeds."""
    arguments = shuffled._buffer_size, shuffled._reshuffle_each_iteration
    return arguments, (shuffled._seed, shuffled._seed2)


class Shuffle(Wrapper):
    """`Dataset.shuffle`, with seeds that the program's own seed is not mixed into."""

    def __init__(self, source: Dataset, size: Any, reshuffle: bool, seed: Any, seed2: Any) -> None:
        self._buffer_size, self._reshuffle_each_iteration = size, reshuffle
        self._seed, self._seed2 = seed, seed2
        variant = tf.raw_ops.ShuffleDatasetV3(
            input_dataset=variant_of(source),
            buffer_size=size,
            seed=seed,
            seed2=seed2,
            seed_generator=tf.raw_ops.DummySeedGenerator(),
            reshuffle_each_iteration=reshuffle,
            output_types=structure.get_flat_tensor_types(source.element_spec),
            output_shapes=structure.get_flat_tensor_shapes(source.element_spec),
        )
        super().__init__(source, variant, source.element_spec)


class Draws(Dataset):
    """Random numbers, of which the first tells how many iterators came before this one."""

    element_spec = tf.TensorSpec([], tf.int64)

    def __init__(self) -> None:
        # The op itself, since Dataset.random would mix in the program's seed.
        variant = gen_experimental_dataset_ops.random_dataset_v2(
            1, 1, tf.raw_ops.DummySeedGenerator(), [tf.int64], [[]], rerandomize_each_iteration=True
        )
        Dataset.__init__(self, variant)

    def _inputs(self) -> list[Dataset]:
        return []


def cancellable(source: Dataset) -> Dataset:
    """Fails once the stages above are cancelled, as when their iterator is dropped.

    Of tf.data's sequential stages only `sleep` looks, so a filter that drops everything would
    otherwise run, and hold up its iterator's destructor, for ever.
    """
    variant = tf.raw_ops.SleepDataset(
        input_dataset=variant_of(source),
        sleep_microseconds=0,
        output_types=structure.get_flat_tensor_types(source.element_spec),
        output_shapes=structure.get_flat_tensor_shapes(source.element_spec),
    )
    return Wrapper(source, variant, source.element_spec)
