"""The batches of a stream, whose offsets are committed only once the weights are saved."""

from __future__ import annotations

import contextlib
import dataclasses
import warnings
from collections.abc import Sequence

import tensorflow as tf

from tensorflow_io.python.ops.pipeline import vectorize
from tensorflow_io.python.ops.pipeline.plan import Plan
from tensorflow_io.python.ops.pipeline.stream_dataset import StreamDataset
from tensorflow_io.python.ops.readers.streams.stream import spec_text
from tensorflow_io.python.ops.training import pipelines
from tensorflow_io.python.ops.training.checkpoints import Checkpoint


class Records:
    is_stream, counted, length = True, False, None
    plans: Sequence[Plan] = ()
    choices: Sequence[dict[str, str]] = ()

    def __init__(self, dataset: StreamDataset) -> None:
        plan, stream = dataset._plan, dataset._plan.stream
        if stream.server_keeps_position:
            raise pipelines.refusal(
                f"{stream.name} cannot go back to a saved position, so a record could be trained "
                "on twice. Train on it with model.fit, or use Kafka or Kinesis."
            )
        if any(step.method == "take" for step in plan.steps):
            raise pipelines.refusal("take counts afresh in each run. Use max_records= instead.")
        self._commits = stream.options.commit != "never"
        if self._commits:
            # Of two fields with one name, the later counts.
            stream = dataclasses.replace(
                stream,
                spec=spec_text([("commit", "checkpoint")], stream.spec),
                options=dataclasses.replace(stream.options, commit="checkpoint"),
            )
        self._dataset = StreamDataset(dataclasses.replace(plan, stream=stream))
        steps = (*plan.steps, *(plan.pushdown.before if plan.pushdown else ()))
        self.outside_state = any(vectorize.is_stateful(x.function) for x in steps if x.function)
        self.element_spec = dataset.element_spec
        # A position counts records, so it holds through any change of the steps.
        self.pipeline = f"{stream.name}, shard {plan.shard[1]} of {plan.shard[0]}"

    def start(self) -> None:
        self._iterator = iter(self._dataset)

    def resume(self, saved: Checkpoint) -> None:
        self.start()
        stored = saved.facts["data"]["iterator"]
        self._iterator._restore_from_tensors({k: tf.constant(v) for k, v in stored.items()})
        # The last run may have been killed between its save and its commit. A group refuses one
        # from a member that has yet to join, which commits its position on joining.
        if self._commits:
            with contextlib.suppress(tf.errors.AbortedError):
                self._iterator.commit()

    def draw(self) -> object:
        """None at the end of the stream."""
        return next(self._iterator, None)

    def save(self, into: Checkpoint, can_wait: bool) -> bool:
        stored = {k: v.numpy().decode() for k, v in self._iterator._serialize_to_tensors().items()}
        into.facts["data"] = {"pipeline": self.pipeline, "iterator": stored}
        return True

    def commit(self) -> None:
        try:
            if self._commits:
                self._iterator.commit()
        except tf.errors.AbortedError as error:
            # As during a rebalance. The checkpoint is what a run goes on from.
            warnings.warn(f"Saved, but not committed: {error.message}", stacklevel=1)
