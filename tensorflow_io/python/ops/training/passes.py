"""The batches of a bounded dataset, pass after pass, from any saved place."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.pipeline.dataset import PlannedDataset
from tensorflow_io.python.ops.pipeline.fingerprint import Fingerprint
from tensorflow_io.python.ops.pipeline.iterator import iterate
from tensorflow_io.python.ops.pipeline.shuffling import as_estimated, restart
from tensorflow_io.python.ops.training import iterators, pipelines, seeds
from tensorflow_io.python.ops.training.checkpoints import Checkpoint

# Note [Epoch counts]
# A shuffle counts its epochs in the dataset, and an iterator's state holds that count only while
# the shuffle has rows left. Without it, the next epoch after a restore would have the first one's
# order. So the state at the start of the pass is saved too, and restored into a spare iterator.
# Under a repeat that is too old, and the save waits a few steps. One that cannot wait stores only
# the number of batches, and the restore reads up to there.


class Passes:
    is_stream = False

    def __init__(self, dataset: Any, saved: Checkpoint | None) -> None:
        pipelines.check(dataset)
        self.plans = pipelines.plans(dataset)
        self._seeds = None
        if isinstance(dataset, PlannedDataset):
            # A copy, so that it starts at its first epoch whatever the program has read from it.
            plan = dataset._plan
            self._seeds = seeds.choose(plan, saved.facts["data"].get("seeds") if saved else None)
            plan = restart(plan, *seeds.apply(plan, self._seeds))
            if saved and saved.facts["data"]["pipeline"] != str(Fingerprint.of(plan)):
                released = as_estimated(plan)
                fits = saved.facts["data"]["pipeline"] == str(Fingerprint.of(released))
                plan = released if fits else plan
            dataset = PlannedDataset(plan)
        self.choices = [pipelines.choices(plan) for plan in self.plans]
        self.element_spec, self.pipeline = dataset.element_spec, pipelines.describe(dataset)
        self.length = count if (count := int(dataset.cardinality())) >= 0 else None
        self._reproducible = pipelines.is_reproducible(dataset)
        self._generators = pipelines.generators(dataset) if self._reproducible else 0
        self._repeats = pipelines.repeats(dataset)

        options = tf.data.Options()
        # A stage that ran ahead by itself would race with the save at the start of a pass.
        options.experimental_warm_start = False
        if isinstance(dataset, PlannedDataset):
            # Each prefetched batch makes a save slower.
            dataset = dataset._for_iteration(small_ahead=2)
        self._dataset = dataset.with_options(options)
        self._pass = -1
        self._held: list[Any] = []
        self.outside_state = False

    @property
    def counted(self) -> bool:
        """Whether `pipeline` holds the number of rows of every source."""
        return all(isinstance(plan.source_rows.count, int) for plan in self.plans)

    def start(self) -> None:
        """Tries a save, after one batch, since some stages only exist from then on."""
        try:
            self.next_pass()
            self._held = [next(self._iterator)]
        except StopIteration:
            raise ValueError("The dataset has no batches to train on.") from None
        try:
            self.outside_state = iterators.has_outside_state(self._iterator)
        except tf.errors.OpError as error:
            raise _unsavable(error) from None

    def resume(self, saved: Checkpoint) -> None:
        facts, self.outside_state = saved.facts["data"], saved.facts["data"]["outside_state"]
        if "data/iterator" in saved.blobs:
            try:
                self._iterator = iterate(self._dataset)
                iterators.restore(self._iterator, saved.blobs["data/iterator"])
                self._start = iterators.parse(saved.blobs["data/start"])
                if not self._repeats:
                    iterators.restore(iterate(self._dataset), self._start.data)
            except tf.errors.OpError as error:
                raise ValueError(
                    f"The position in {saved.name} does not fit this dataset. Use the same steps "
                    f"and the same TensorFlow, or another checkpoint_dir. ({error.message})"
                ) from None
            self._pass, self.offset = facts["pass"], facts["offset"]
        else:
            self._read_up_to(facts["pass"], facts["offset"])

    def _read_up_to(self, last: int, offset: int) -> None:
        self.next_pass()
        while self._pass < last:
            for _ in self._iterator:
                pass
            self.next_pass()
        while self.offset < offset and self.draw() is not None:
            pass

    def next_pass(self) -> None:
        self._iterator = iterate(self._dataset)
        try:
            self._start = iterators.save(self._iterator)
        except tf.errors.OpError as error:
            raise _unsavable(error) from None
        self._pass, self.offset = self._pass + 1, 0

    def draw(self) -> Any:
        """None at the end of a pass."""
        batch = self._held.pop() if self._held else next(self._iterator, None)
        self.offset += batch is not None
        return batch

    def save(self, into: Checkpoint, can_wait: bool) -> bool:
        """False if this is no place to save at. See Note [Epoch counts]."""
        state = iterators.save(self._iterator) if self.offset else self._start
        known = state.generators if self._repeats else max(state.generators, self._start.generators)
        if not state.holds_error and known >= self._generators:
            into.blobs |= {"data/start": self._start.data, "data/iterator": state.data}
        elif can_wait or not self._reproducible:
            return False
        into.facts["data"] = {
            "pipeline": self.pipeline,
            "choices": self.choices,
            "seeds": self._seeds,
            "pass": self._pass,
            "offset": self.offset,
            "outside_state": self.outside_state,
        }
        return True

    def commit(self) -> None:
        """Files have no server to tell."""


def _unsavable(error: tf.errors.OpError) -> ValueError:
    return pipelines.refusal(
        "TensorFlow cannot save one of its stages, such as from_generator or a tf.data service "
        f"client. Use an IODataset, or train with model.fit. ({error.message})"
    )
