"""The base of IODataset: a tf.data.Dataset that plans its steps."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import tensorflow as tf

from tensorflow_io.python.ops import workers
from tensorflow_io.python.ops.planner import stages
from tensorflow_io.python.ops.planner.fingerprint import Fingerprint
from tensorflow_io.python.ops.planner.iterator import iterate
from tensorflow_io.python.ops.planner.plan import Plan
from tensorflow_io.python.ops.rows import Assemble, Rows

Self = TypeVar("Self", bound="PlannedDataset")

# Below this, timing each stage for the autotuner costs more than running the stage.
_SMALL_ELEMENT_BYTES = 256 << 10
_SMALL_ELEMENTS_AHEAD = 16


class PlannedDataset(stages.Wrapper):
    """Gives the same elements, order, spec and cardinality as the same steps of stock tf.data.

    A subclass with a constructor of its own calls `super().__init__(rows, assemble)`, or passes
    another PlannedDataset to stand for.
    """

    def __init__(self, rows: Rows | Plan | PlannedDataset, assemble: Assemble = tuple) -> None:
        if isinstance(rows, PlannedDataset):
            rows = rows._plan
        self._plan: Plan = rows if isinstance(rows, Plan) else Plan.start(rows, assemble)
        dataset = self._plan.dataset
        if self._plan.sharded:
            # Otherwise tf.distribute would silently shard the shard.
            options = tf.data.Options()
            options.experimental_distribute.auto_shard_policy = (
                tf.data.experimental.AutoShardPolicy.OFF
            )
            dataset = dataset.with_options(options)
        super().__init__(dataset, stages.variant_of(dataset), dataset.element_spec)

    def explain(self) -> None:
        """Prints what the planner did with each step, and why."""
        source, *steps = self._plan.notes
        print(f"{source.step}: {source.outcome}")
        width = max((len(note.step) for note in steps), default=0)
        for note in steps:
            print(f"  {note.step:<{width}}  {note.outcome}")

    def __iter__(self) -> Any:
        workers.watch_interrupts()
        dataset, size = self._source, self._plan.element_bytes
        if size is not None and size < _SMALL_ELEMENT_BYTES:
            # Set here rather than on the dataset, where later stages would inherit it.
            options = tf.data.Options()
            options.autotune.enabled = False
            # Rewriting the graph takes longer than an epoch's share of what it could save. But it
            # fuses a shuffle with a repeat, and the order has to be that of stock tf.data.
            if not self._plan.repeats:
                options.experimental_optimization.apply_default_optimizations = False
            dataset = dataset.prefetch(_SMALL_ELEMENTS_AHEAD).with_options(options)
        iterator = iterate(dataset)
        iterator._track_trackable(Fingerprint.of(self._plan), "tfio_plan")
        return iterator

    def shuffle(self: Self, buffer_size: Any, *args: Any, **kwargs: Any) -> Self:
        """As `tf.data.Dataset.shuffle`; the buffer holds row ids, not rows."""
        stock = _step("shuffle", buffer_size, *args, **kwargs)
        return self._with(self._plan.shuffle(stock, buffer_size))

    def repeat(self: Self, count: Any = None, name: str | None = None) -> Self:
        """As `tf.data.Dataset.repeat`."""
        return self._with(self._plan.repeat(_step("repeat", count, name)))

    def skip(self: Self, count: Any, name: str | None = None) -> Self:
        """As `tf.data.Dataset.skip`; skipped rows are not delivered, nor read if avoidable."""
        return self._with(self._plan.skip(_step("skip", count, name), count))

    def take(self: Self, count: Any, name: str | None = None) -> Self:
        """As `tf.data.Dataset.take`."""
        return self._with(self._plan.take(_step("take", count, name), count))

    def shard(self: Self, num_shards: Any, index: Any, name: str | None = None) -> Self:
        """As `tf.data.Dataset.shard`; it also turns off tf.distribute's own sharding."""
        stock = _step("shard", num_shards, index, name)
        return self._with(self._plan.shard(stock, num_shards, index))

    def map(self: Self, map_func: Callable[..., Any], *args: Any, **kwargs: Any) -> Self:
        """As `tf.data.Dataset.map`; before a batch it runs on whole batches, if that is safe."""

        def again(dataset: stages.Dataset, function: Any) -> stages.Dataset:
            return dataset.map(function, *args, **kwargs)

        label = getattr(map_func, "__name__", type(map_func).__name__)
        return self._with(self._plan.map(lambda dataset: again(dataset, map_func), again, label))

    def prefetch(self: Self, buffer_size: Any, name: str | None = None) -> Self:
        """As `tf.data.Dataset.prefetch`."""
        return self._with(self._plan.prefetch(_step("prefetch", buffer_size, name), buffer_size))

    def batch(
        self: Self, batch_size: Any, drop_remainder: Any = False, *args: Any, **kwargs: Any
    ) -> Self:
        """As `tf.data.Dataset.batch`; one kernel call gathers each batch."""
        stock = _step("batch", batch_size, drop_remainder, *args, **kwargs)
        return self._with(self._plan.batch(stock, batch_size, drop_remainder))

    def _with(self: Self, plan: Plan) -> Self:
        # A subclass with a constructor of its own describes one source, not what derives from it.
        kinds: Any = type(self).__mro__
        return next(kind for kind in kinds if kind.__init__ is PlannedDataset.__init__)(plan)


def _step(method: str, *args: Any, **kwargs: Any) -> Callable[[stages.Dataset], stages.Dataset]:
    return lambda dataset: getattr(dataset, method)(*args, **kwargs)
