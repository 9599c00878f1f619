"""The batches of a stream, whose offsets are committed only once the weights are saved."""

from __future__ import annotations

import contextlib
import dataclasses
import warnings

import tensorflow as tf

from tensorflow_io.python.ops.pipeline.stream_iterator import StreamIterator
from tensorflow_io.python.ops.readers.streams.stream import spec_text
from tensorflow_io.python.ops.runs.checkpoints import Checkpoint
from tensorflow_io.python.ops.training.feed import refusal, state_of_functions
from tensorflow_io.python.plan import cursor, sources
from tensorflow_io.python.plan.graph import Resume, Step, rewrite, steps_of, walk
from tensorflow_io.python.plan.steps import Take


class StreamFeed:
    is_stream, counted, length, offset = True, False, None, 0

    def __init__(self, last: Step) -> None:
        for step in walk(last):
            if isinstance(step, sources.Records) and step.stream.server_keeps_position:
                raise refusal(
                    f"{step.label} cannot go back to a saved position, so a record could be "
                    "trained on twice. Train on it with model.fit, or use Kafka or Kinesis."
                )
            if isinstance(step, Take) and step.is_live:
                raise refusal("take counts afresh in each run. Use max_records= instead.")
            if step.resume[0] in (Resume.REPLAY, Resume.IMPOSSIBLE):
                raise refusal(f"After {step.label}, a record could be trained on twice.")
        self._streams = steps_of(last, sources.Records)
        self._commits = any(step.stream.options.commit != "never" for step in self._streams)
        self._last = rewrite(last, _committing_at_checkpoints)
        self.sources, self.element_spec = steps_of(last, sources.Rows), last.spec
        self.outside_state = state_of_functions(last)

    def difference(self, saved: Checkpoint) -> str | None:
        """A position counts records, so by itself it holds through any change of the steps."""
        facts, now = saved.facts["data"], " and ".join(step.signature for step in self._streams)
        state = facts.get("state", {})
        before = facts.get("pipeline") or " and ".join(
            x["stream"] for x in state.get("streams", ())
        )
        if before != now:
            return f"\n  saved: {before or state['steps']}\n  now:   {now}"
        return cursor.difference(state, cursor.identity(self._last)) if state.get("mark") else None

    def start(self) -> None:
        self._iterator = StreamIterator(self._last)

    def resume(self, saved: Checkpoint) -> None:
        self.start()
        facts = saved.facts["data"]
        if "state" in facts:
            self._iterator.resume(facts["state"], same_maps=False)
        else:
            self._iterator.resume_at(**facts["iterator"])
        # The last run may have been killed between its save and its commit. A group refuses one
        # from a member that has yet to join, which commits its position on joining.
        if self._commits:
            with contextlib.suppress(tf.errors.AbortedError):
                self._iterator.commit()

    def draw(self) -> object:
        """None at the end of the stream."""
        return next(self._iterator, None)

    def next_pass(self) -> None:
        raise ValueError("A stream is read once.")

    def save(self, into: Checkpoint, can_wait: bool) -> bool:
        into.facts["data"] = {"state": self._iterator.get_state()}
        return True

    def commit(self) -> None:
        try:
            if self._commits:
                self._iterator.commit()
        except tf.errors.AbortedError as error:
            # A commit can fail during a rebalance. That loses nothing, since a run goes on from its
            # checkpoint.
            warnings.warn(f"Saved, but not committed: {error.message}", stacklevel=1)


def _committing_at_checkpoints(step: Step) -> Step:
    if not isinstance(step, sources.Records) or step.stream.options.commit == "never":
        return step
    stream = dataclasses.replace(
        step.stream,
        # Of two fields with one name, the later counts.
        spec=spec_text([("commit", "checkpoint")], step.stream.spec),
        options=dataclasses.replace(step.stream.options, commit="checkpoint"),
    )
    return dataclasses.replace(step, stream=stream)
