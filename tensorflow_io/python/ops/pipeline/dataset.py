"""The base of IODataset: a tf.data.Dataset that plans its steps."""

from __future__ import annotations

import dataclasses
import operator
import warnings
import weakref
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import tensorflow as tf

from tensorflow_io.python.ops.pipeline import shuffling, stages
from tensorflow_io.python.ops.pipeline.fingerprint import Fingerprint
from tensorflow_io.python.ops.pipeline.history import Step, known_int
from tensorflow_io.python.ops.pipeline.iterator import iterate
from tensorflow_io.python.ops.pipeline.plan import Plan, Stock
from tensorflow_io.python.ops.readers.provenance import Origin
from tensorflow_io.python.ops.readers.rows import Assemble, Rows, TableRows
from tensorflow_io.python.ops.runtime import workers

Self = TypeVar("Self", bound="PlannedDataset")

# Below this, timing each stage for the autotuner costs more than running the stage.
_SMALL_ELEMENT_BYTES = 256 << 10
_SMALL_ELEMENTS_AHEAD, _LARGE_ELEMENTS_AHEAD = 16, 2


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
        iterator = iterate(self._for_iteration())
        fingerprint, alive = Fingerprint.of(self._plan), weakref.ref(iterator)

        def adopt(saved: str) -> bool:
            released = PlannedDataset(shuffling.as_estimated(self._plan))
            if fits := saved == str(Fingerprint.of(released._plan)):
                # TensorFlow has restored the iterator's own state by now.
                state = alive()._serialize_to_tensors()
                stages.reset(alive(), released._for_iteration()._apply_debug_options())
                alive()._restore_from_tensors(state)
            return fits

        fingerprint.adopt = adopt
        iterator._track_trackable(fingerprint, "tfio_plan")
        return iterator

    def _for_iteration(self, small_ahead: int = _SMALL_ELEMENTS_AHEAD) -> stages.Dataset:
        workers.watch_interrupts()
        dataset, size = self._source, self._plan.element_bytes
        # A table reads ahead by itself, which leaves the autotuner nothing to do but hold up the
        # end of an epoch, for as long as its thread happens to sleep.
        plain = isinstance(self._plan.source_rows, TableRows) and not any(
            step.function for step in self._plan.steps
        )
        if size is not None and (size < _SMALL_ELEMENT_BYTES or plain):
            ahead = small_ahead if size < _SMALL_ELEMENT_BYTES else _LARGE_ELEMENTS_AHEAD
            # Set here rather than on the dataset, where later stages would inherit it.
            options = tf.data.Options()
            options.autotune.enabled = False
            # Rewriting the graph takes longer than an epoch's share of what it could save. But it
            # fuses a shuffle with a repeat, and the order has to be that of stock tf.data.
            if not self._plan.repeats:
                options.experimental_optimization.apply_default_optimizations = False
            dataset = dataset.prefetch(ahead).with_options(options)
        return dataset

    def global_shuffle(self: Self, seed: int | None = None, *, lanes: int | None = None) -> Self:
        """Shuffles all the rows, anew for each epoch. See docs/shuffling.md.

        Args:
            seed: By default it follows `tf.random.set_seed`, or is drawn.
            lanes: How many places of the data are read side by side. A later `shard(n, i)` reads
                only its own blocks if `n` divides it. By default up to 24, as memory allows.
        """
        return self._with(shuffling.global_shuffle(self._plan, seed, lanes))

    def position(self, step: int) -> shuffling.Position:
        """Where the global shuffle stands once every worker has taken `step` elements."""
        return shuffling.position(self._plan, operator.index(step))

    def starting_at(self: Self, position: Sequence[int]) -> Self:
        """The rest of this dataset from a `(seed, epoch, offset)`, in place of any `skip`.

        Without a `repeat`, that is the rest of one epoch, however often it is iterated.
        """
        return self._with(shuffling.starting_at(self._plan, position))

    def shard_parts(self: Self, num_shards: int, index: int) -> Self:
        """A share that is read without reading the others.

        It is one stretch of the rows if their number is known, and else every n-th file or part.
        """
        return self._with(shuffling.shard_parts(self._plan, num_shards, index))

    def locate(self, step: int, *, checkpoint_dir: Any = None) -> list[Origin]:
        """The file and row of each row of element `step`, counted from zero through the epochs.

        Args:
            step: With batches, the number of training steps before the one in question.
            checkpoint_dir: That of a `tfio.fit` run, whose seeds then stand for those not given.
        """
        from tensorflow_io.python.ops.training import locating

        return locating.locate(self, operator.index(step), checkpoint_dir)

    def shuffle(self: Self, buffer_size: Any, *args: Any, **kwargs: Any) -> Self:
        """As `tf.data.Dataset.shuffle`; the buffer holds row ids, not rows."""

        def learn(shuffled: stages.Dataset) -> Step:
            arguments, seeds = stages.shuffle_arguments(shuffled)
            return Step("shuffle", arguments, seeds=seeds)

        step = Step("shuffle", (buffer_size, *args), kwargs)
        return self._first_time(step, step.stock, learn)

    def repeat(self: Self, count: Any = None, name: str | None = None) -> Self:
        """As `tf.data.Dataset.repeat`."""
        return self._then(Step("repeat", (count, name)))

    def skip(self: Self, count: Any, name: str | None = None) -> Self:
        """As `tf.data.Dataset.skip`; skipped rows are not delivered, nor read if avoidable."""
        return self._then(Step("skip", (count, name)))

    def take(self: Self, count: Any, name: str | None = None) -> Self:
        """As `tf.data.Dataset.take`."""
        return self._then(Step("take", (count, name)))

    def shard(self: Self, num_shards: Any, index: Any, name: str | None = None) -> Self:
        """As `tf.data.Dataset.shard`; it also turns off tf.distribute's own sharding."""
        plan = self._plan
        if plan.unresumable and not plan.source_rows.source.version and known_int(num_shards) != 1:
            warnings.warn(
                f"Each process may get the rows of {plan.source_rows.name} in another order, so "
                f"their shards may overlap. {plan.unresumable}",
                stacklevel=2,
            )
        return self._then(Step("shard", (num_shards, index, name)))

    def map(self: Self, map_func: Callable[..., Any], *args: Any, **kwargs: Any) -> Self:
        """As `tf.data.Dataset.map`; before a batch it runs on whole batches, if that is safe."""
        label = getattr(map_func, "__name__", type(map_func).__name__)
        step, spec = Step("map", args, kwargs, label=label), self.element_spec
        return self._first_time(
            step,
            lambda dataset: step.mapping(dataset, map_func),
            lambda mapped: dataclasses.replace(step, function=stages.Traced.inside(mapped, spec)),
        )

    def prefetch(self: Self, buffer_size: Any, name: str | None = None) -> Self:
        """As `tf.data.Dataset.prefetch`."""
        return self._then(Step("prefetch", (buffer_size, name)))

    def batch(
        self: Self, batch_size: Any, drop_remainder: Any = False, *args: Any, **kwargs: Any
    ) -> Self:
        """As `tf.data.Dataset.batch`; one kernel call gathers each batch."""
        return self._then(Step("batch", (batch_size, drop_remainder, *args), kwargs))

    def _then(self: Self, step: Step) -> Self:
        return self._with(shuffling.shortcut(self._plan, step) or step.extend(self._plan))

    def _first_time(self: Self, step: Step, call: Stock, learn: Callable[[Any], Step]) -> Self:
        """Takes a step whose call draws seeds or traces, and records what that settled."""
        made = []

        def stock(dataset: stages.Dataset) -> stages.Dataset:
            made.append(call(dataset))
            return made[0]

        plan = step.extend(self._plan, stock)
        return self._with(dataclasses.replace(plan, steps=(*self._plan.steps, learn(made[0]))))

    def _with(self: Self, plan: Plan) -> Self:
        # A subclass with a constructor of its own describes one source, not what derives from it.
        kinds: Any = type(self).__mro__
        return next(kind for kind in kinds if kind.__init__ is PlannedDataset.__init__)(plan)
