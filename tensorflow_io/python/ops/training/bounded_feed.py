"""The batches of a bounded dataset, pass after pass, from any saved place."""

from __future__ import annotations

import base64
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.pipeline import lowering, saved_stages, states, stock
from tensorflow_io.python.ops.pipeline.iterator import PlannedIterator
from tensorflow_io.python.ops.pipeline.stages import known_int
from tensorflow_io.python.ops.runs.checkpoints import Checkpoint
from tensorflow_io.python.ops.runtime import internals
from tensorflow_io.python.ops.training.feed import refusal, state_of_functions
from tensorflow_io.python.ops.training.peers import Peers
from tensorflow_io.python.plan import cursor, seeds
from tensorflow_io.python.plan.graph import Resume, Step, steps_of
from tensorflow_io.python.plan.sources import GlobalShuffle, Opaque, Records, Rows, lineage

# Note [Epoch counts]
# This concerns only a pipeline whose state is tf.data's own. There a shuffle counts its epochs in
# the dataset, and an iterator's state holds that count only while the shuffle has rows left.
# Without it, the next epoch after a restore would have the first one's order. So the state at the
# start of the pass is saved too, and restored into a spare iterator. Under a repeat the shuffle has
# gone on to later epochs since then, so the save waits a few steps until it has rows again. A save
# that cannot wait stores only the number of batches, and the restore reads up to there.


class BoundedFeed:
    """The `Feed` of a dataset that ends, and is then read again."""

    is_stream = False

    def __init__(self, last: Step, saved: Checkpoint | None, peers: Peers) -> None:
        own = seeds.choose(last, saved.facts["data"].get("seeds") if saved else None)
        self._seeds = seeds.choose(last, peers.from_first(own))
        # The graph is copied, so that it starts at its first epoch whatever the program has read
        # from it.
        self._last = last = seeds.apply(last, self._seeds)
        steps = lineage(last)
        self.sources = [step for step in steps if isinstance(step, Rows)]
        self.element_spec = last.spec
        self.length = last.length if isinstance(last.length, int) else None
        self.outside_state = state_of_functions(last)
        peers.require_same(states.identity(last), saved and saved.facts["progress"]["step"])
        self._check(steps, alone=peers.count == 1)
        self._pass = -1
        self._held: list[Any] = []

    @property
    def counted(self) -> bool:
        """Whether a saved state knows the number of rows of every source."""
        return all(source.length is not None for source in self.sources)

    def difference(self, saved: Checkpoint) -> str | None:
        facts = saved.facts["data"]
        if "state" in facts:
            last = states.with_orders(self._last, facts["state"].get("orders", []))
            return cursor.difference(facts["state"], cursor.identity(last))
        then, now = facts["pipeline"], states.released().descriptions(self._last)
        return None if then in now else f"\n  saved: {then}\n  now:   {now[-1]}"

    def start(self) -> None:
        """Tries a save, after one batch, since some stages only exist from then on."""
        try:
            self.next_pass()
            self._held = [next(self._iterator)]
        except StopIteration:
            raise ValueError("The dataset has no batches to train on.") from None
        if self._iterator.lowering:
            try:
                # tf.data takes a lookup in a constant table for state too.
                self._note_opaque_state(saved_stages.has_outside_state(self._iterator))
            except tf.errors.OpError as error:
                raise _unsavable(error) from None

    def resume(self, saved: Checkpoint) -> None:
        facts = saved.facts["data"]
        self._note_opaque_state(facts["outside_state"])
        state = facts.get("state", {**states.identity(self._last), "lowering": states.RELEASE})
        if state.get("lowering") == states.RELEASE:
            states.released().for_iteration(self._last, True)
        if "mark" not in state:
            self._last = states.with_orders(self._last, state["orders"])
            if "data/iterator" not in saved.blobs:
                return self._read_up_to(facts["pass"], facts["offset"])
            state = {**state, "tf.data": base64.b64encode(saved.blobs["data/iterator"])}
        self._iterator = PlannedIterator(self._last, saved_often=True)
        try:
            self._iterator.resume(state, same_maps=False)
        except ValueError as error:
            raise ValueError(f"{saved.name}: {error} Or use another checkpoint_dir.") from None
        if self._iterator.lowering:
            self._start = saved_stages.parse(saved.blobs["data/start"])
            if not self._repeats():
                spare = PlannedIterator(self._last, saved_often=True)
                saved_stages.restore(spare, tf.io.parse_tensor(self._start.data, tf.variant))
        self._pass, self.offset = facts["pass"], facts["offset"]

    def next_pass(self) -> None:
        self._iterator = PlannedIterator(self._last, saved_often=True)
        try:
            if self._iterator.lowering:
                self._start = saved_stages.save(self._iterator)
        except tf.errors.OpError as error:
            raise _unsavable(error) from None
        self._pass, self.offset = self._pass + 1, 0
        if not self._pass and not self._iterator.lowering:
            # `start` draws a batch before the first save.
            self._unread = self._iterator.get_state()

    def draw(self) -> Any:
        """None at the end of a pass."""
        batch = self._held.pop() if self._held else next(self._iterator, None)
        self.offset += batch is not None
        return batch

    def save(self, into: Checkpoint, can_wait: bool) -> bool:
        """False if this is no place to save at. See Note [Epoch counts]."""
        if not self._iterator.lowering:
            state = self._unread if self._held else self._iterator.get_state()
        else:
            state = {**states.identity(self._last), "lowering": self._iterator.lowering}
            now = saved_stages.save(self._iterator) if self.offset else self._start
            found = list(stock.stages_of(self._iterator._dataset, into_ours=True))
            is_reproducible = not any(map(_is_unseeded, found))
            counters = [x for x in found if stock.kind(x) in ("Shuffle", "Random", "EpochCounter")]
            known = max(now.generators, 0 if self._repeats() else self._start.generators)
            if not now.holds_error and (known >= len(counters) or not is_reproducible):
                into.blobs |= {"data/start": self._start.data, "data/iterator": now.data}
            elif can_wait or not is_reproducible:
                return False
        into.facts["data"] = {
            "state": state,
            "seeds": self._seeds,
            "pass": self._pass,
            "offset": self.offset,
            "outside_state": bool(self.outside_state),
        }
        return True

    def commit(self) -> None:
        """Files have no server to tell."""

    def _note_opaque_state(self, found: bool) -> None:
        names = [step.label for step in steps_of(self._last, Opaque)]
        if found and names and not self.outside_state:
            self.outside_state = [f"a function in TensorFlow's own steps ({', '.join(names)})"]

    def _repeats(self) -> bool:
        found = stock.stages_of(self._iterator._dataset, into_ours=True)
        return any(stock.kind(each) == "Repeat" for each in found)

    def _read_up_to(self, last: int, offset: int) -> None:
        self.next_pass()
        while self._pass < last:
            for _ in self._iterator:
                pass
            self.next_pass()
        while self.offset < offset and self.draw() is not None:
            pass

    def _check(self, steps: list[Step], alone: bool) -> None:
        """Refuses what can be told to be unresumable without reading."""
        for step in steps:
            if isinstance(step, Records):
                hiding = next(each for each in steps if not each.has_marks)
                raise refusal(
                    f"After {step.label}, {hiding.label} hides which records were trained on. "
                    "Remove that step."
                )
            if isinstance(step, Rows) and step.resume[0] is Resume.IMPOSSIBLE:
                raise refusal(str(step.reader.unresumable))
            if isinstance(step, GlobalShuffle) and step.unseeded:
                raise refusal(
                    "Steps that are not planned follow its global_shuffle: give that a seed."
                )
        if not cursor.is_marked(self._last):
            for each in stock.stages_of(lowering.lower(self._last), into_ours=True):
                if (
                    _is_unseeded(each)
                    and not internals.attributes_of(each, "reshuffle_each_iteration")[0]
                ):
                    raise refusal("A shuffle with reshuffle_each_iteration=False needs a seed.")
                if _is_unseeded(each) and not alone:
                    raise refusal("In several processes, a stock shuffle needs a seed.")


def _is_unseeded(dataset: Any) -> bool:
    seeds = internals.attributes_of(dataset, "seed", "seed2")
    return stock.kind(dataset) == "Shuffle" and not any(map(known_int, seeds))


def _unsavable(error: tf.errors.OpError) -> ValueError:
    return refusal(
        "TensorFlow cannot save one of its stages, such as from_generator or a tf.data service "
        f"client. Use an IODataset, or train with model.fit. ({error.message})"
    )
