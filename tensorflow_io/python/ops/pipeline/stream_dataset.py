"""The base of every stream dataset."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.pipeline import stages
from tensorflow_io.python.ops.pipeline.plan import known_int
from tensorflow_io.python.ops.pipeline.stages import Traced
from tensorflow_io.python.ops.pipeline.stream_iterator import StreamIterator
from tensorflow_io.python.ops.pipeline.stream_plan import Step, StreamPlan
from tensorflow_io.python.ops.readers.streams.stream import Stream
from tensorflow_io.python.ops.runtime import workers


class StreamDataset(stages.Wrapper):
    """A `tf.data.Dataset` whose iterator knows which records the program has received.

    `map`, `filter`, `batch`, `prefetch`, `take` and `shard` keep that knowledge. Any other method
    gives an ordinary dataset. See docs/streams.md.
    """

    def __init__(self, stream: Stream | StreamPlan) -> None:
        self._plan = stream if isinstance(stream, StreamPlan) else StreamPlan(stream)
        workers.watch_interrupts()
        dataset = self._plan.lower()
        super().__init__(dataset, stages.variant_of(dataset), dataset.element_spec)

    def __iter__(self) -> Any:
        workers.watch_interrupts()
        return StreamIterator(self._plan) if tf.executing_eagerly() else iter(self._source)

    @property
    def skipped_messages(self) -> int:
        """How many messages `on_bad_message="skip"` has passed over in this process."""
        decoder = self._plan.stream.options.decoder
        return decoder.skipped if decoder else 0

    def explain(self) -> None:
        """Prints what became of each step."""
        plan = self._plan
        print(
            f"{plan.stream.name}: a stream, read in blocks; commit={plan.stream.options.commit!r}"
        )
        if plan.pushdown:
            print(f"  batch({plan.pushdown.size}): gathered by the stream kernel")
            for step in plan.pushdown.before:
                print(f"  {step.method}: moved onto whole batches")
        for step in plan.steps:
            print(f"  {step.method}: plain tf.data")

    def shard(self, num_shards: Any, index: Any, name: str | None = None) -> StreamDataset:
        """Takes a share of the stream's partitions, rather than every n-th record."""
        count, number = known_int(num_shards), known_int(index)
        if count is None or number is None or not 0 <= number < count:
            raise ValueError(
                f"shard needs two ints, 0 <= index < num_shards: {num_shards}, {index}."
            )
        shards, shard = self._plan.shard
        both = (shards * count, shard + shards * number)
        return StreamDataset(dataclasses.replace(self._plan, shard=both))

    def map(
        self,
        map_func: Callable[..., Any],
        num_parallel_calls: Any = None,
        deterministic: bool | None = None,
        *args: Any,
        **kwargs: Any,
    ) -> StreamDataset:
        """As `tf.data.Dataset.map`, but always in order, since a position is a count of records."""
        args = (*_in_order(num_parallel_calls), *args)
        function = Traced.inside(self._source.map(map_func, *args, **kwargs), self.element_spec)
        return self._then(Step("map", args, kwargs, function))

    def filter(self, predicate: Callable[..., Any], name: str | None = None) -> StreamDataset:
        """As `tf.data.Dataset.filter`."""
        function = Traced.inside(self._source.map(predicate), self.element_spec)
        return self._then(Step("filter", (name,), {}, function))

    def batch(
        self,
        batch_size: Any,
        drop_remainder: Any = False,
        num_parallel_calls: Any = None,
        deterministic: bool | None = None,
        *args: Any,
        **kwargs: Any,
    ) -> StreamDataset:
        """As `tf.data.Dataset.batch`; but a batch is cut short once `max_wait_ms` is over."""
        args = (batch_size, drop_remainder, *_in_order(num_parallel_calls), *args)
        step = Step("batch", args, kwargs)
        spec = step.apply(self._source, False).element_spec
        size, drop = known_int(batch_size), known_int(drop_remainder)
        return StreamDataset(self._plan.batched(step, size, drop, spec))

    def prefetch(self, buffer_size: Any, name: str | None = None) -> StreamDataset:
        """As `tf.data.Dataset.prefetch`. Nothing is committed for being prefetched."""
        return self._then(Step("prefetch", (buffer_size, name), {}))

    def take(self, count: Any, name: str | None = None) -> StreamDataset:
        """As `tf.data.Dataset.take`. It counts afresh after a restore; `max_records` does not."""
        return self._then(Step("take", (count, name), {}))

    def _then(self, step: Step) -> StreamDataset:
        return StreamDataset(self._plan.then(step))


def _in_order(num_parallel_calls: Any) -> tuple[Any, bool | None]:
    return num_parallel_calls, None if num_parallel_calls is None else True
