"""Lowers a graph: each step to a flow, and the last flow to a `tf.data.Dataset`."""

from __future__ import annotations

import dataclasses
import functools
import itertools
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.pipeline import joining, marks, mixed, packed, polling, ranges, stages
from tensorflow_io.python.ops.pipeline.flow import ID, Mode, Start
from tensorflow_io.python.ops.pipeline.forms import Chunks, Elements, Flow
from tensorflow_io.python.ops.runtime import internals
from tensorflow_io.python.ops.runtime.internals import Dataset
from tensorflow_io.python.plan import graph
from tensorflow_io.python.plan.graph import Mark, Step
from tensorflow_io.python.plan.grouping import Unbatch
from tensorflow_io.python.plan.sources import Rows
from tensorflow_io.python.plan.steps import Repeat, Shard, WithOptions, Zip

PLAIN = Mode()


def mode_of(last: Step, **wanted: bool) -> Mode:
    """With TFIO_OPTIMIZE=0, no step is rewritten in any mode."""
    as_written = not all(step.is_rewritten for step in graph.walk(last))
    wanted.setdefault("numbered", wanted.get("marked", False))
    return Mode(**wanted | ({"row_by_row": True, "as_written": True} if as_written else {}))


class Lowering:
    """Flows stay with their steps for the next lowering, unless this one has more than a mode.

    Args:
        mode: What the graph is lowered for.
        sessions: For an iterator over streams, its session of each.
        dealt: For the tf.data service, the steps whose ranges it is to deal out by runs.
    """

    def __init__(
        self,
        mode: Mode,
        sessions: Mapping[Any, polling.Session] | None = None,
        dealt: Collection[Step] = (),
    ) -> None:
        self.mode, self._sessions, self._dealt = mode, sessions or {}, dealt
        #: For `locate`: the sources, by the name of the mark that holds their ids.
        self.origins: dict[str, Step] = {}

    def flow(self, step: Step) -> Flow:
        kept = self._kept(step)
        if self.mode not in kept:
            with internals.eagerly(not step.traced):
                flow: Any = step.lower(self)
                flow = flow.but(
                    length=step.length, recall=functools.partial(graph.recall, step, self)
                )
                if self.mode.as_written and step.inputs and not isinstance(flow, ranges.Indexed):
                    flow = flow.elements().noting(step, "plain tf.data")
                if step in self._dealt and isinstance(flow, ranges.Indexed):
                    flow = flow.dealt()
            kept[self.mode] = flow if self.mode.numbered else flow.shared(not step.traced)
        return kept[self.mode]

    def _kept(self, step: Step) -> dict[Any, Any]:
        return {} if self._sessions or self._dealt or self.mode.origins else step.lowered

    def elements(self, last: Step) -> Elements:
        """The flow of the graph's own elements, with nothing left waiting."""
        kept = self._kept(last)
        if (self.mode, "elements") not in kept:
            with internals.eagerly(not last.traced):
                kept[self.mode, "elements"] = self.flow(last).elements()
        return kept[self.mode, "elements"]

    def rows(self, step: Any) -> Flow:
        self.origins[name := f"source {len(self.origins)}"] = step
        return ranges.start(step, self.mode, name)

    def view(self, step: Any) -> Flow:
        below = self.flow(step.input)
        notes = {each.step: "runs on the rows of each batch" for each in below.maps}
        return self.rows(step).but(notes={**below.notes, **notes, step: step.summary})

    def mix(self, step: Any) -> Flow:
        if not step.is_indexed:
            return mixed.by_element(step, [self.flow(each) for each in step.inputs])
        told = self._told(marked=False)
        return mixed.by_position(step, [told.flow(each) for each in step.inputs], self.mode)  # type: ignore[misc]

    def pack(self, step: Any) -> Flow:
        return packed.pack(step, self.flow(step.input))

    def resumed(self, step: Any) -> Flow:
        flow = self._told().flow(step.input).pinned(step.epoch).but(mode=self.mode)
        flow = flow.slice(step, step.kept)
        how = "narrows the range of rows to read" if step.is_indexed else "reads up to there"
        return flow.noting(step, how)

    def _told(self, **changes: bool) -> Lowering:
        """A lowering whose flows are told their iteration, and do not count."""
        other = Lowering(dataclasses.replace(self.mode, numbered=True, **changes))
        other.origins = self.origins
        return other

    def records(self, step: Any) -> Flow:
        return polling.start(step, self.mode, self._sessions.get(step))

    def dataset(self, step: Step, dataset: Dataset) -> Flow:
        flat = stages.as_spec(dataset, (stages.flat_spec(step.spec), {}))
        notes = {step: "plain tf.data"}
        return Elements(mode=self.mode, held=step.spec, build=lambda _: flat, notes=notes)

    def numbers(self, step: Step, numbers: Sequence[int]) -> Flow:
        dataset = Dataset.from_tensor_slices(((stages.int64(numbers),), {}))
        return Elements(mode=PLAIN, held=ID, build=lambda _: dataset)

    def concatenate(self, step: Step, flows: Sequence[Any]) -> Flow:
        return joining.concatenate(step, flows)

    def zip(self, step: Step, flows: Sequence[Any]) -> Flow:
        return joining.zipped(step, flows)

    def pick(self, step: Step, wanted: Sequence[Mark]) -> Flow:
        flow = self.flow(step)
        if not isinstance(step, Unbatch):
            return ranges.pick(flow, wanted)
        assert isinstance(flow, Chunks)
        rounds = itertools.groupby(wanted, lambda mark: mark["iteration"])
        return joining.concatenate(step, [_replayed(flow, [*each]) for _, each in rounds])


def _replayed(flow: Chunks, wanted: Sequence[Mark]) -> Flow:
    """Rows of batches have no address, so this reads on from the batch of the first."""
    start = Start(wanted[0]["iteration"], {**wanted[0], "rows": wanted[0]["rows"] - 1})
    rows = flow.held_elements().build(start)
    spec = rows.element_spec[1]

    lines = tf.stack([marks.as_line(marks.as_tensors(each, spec)) for each in wanted])

    def test(element: Any) -> tf.Tensor:
        return tf.reduce_any(tf.reduce_all(lines == marks.as_line(element[1]), 1))

    is_wanted = stages.Testing(test)
    dataset = stages.Mapping(lambda x: (x[0], {}))(is_wanted(rows).take(len(wanted)))
    return flow.into(Elements, build=lambda _: dataset, mode=PLAIN, length=None)


def lower(last: Step, lowering: Lowering | None = None) -> Dataset:
    """The graph as a dataset that TensorFlow can iterate over, save and serialize by itself."""
    with internals.eagerly(not last.traced):
        elements = (lowering or Lowering(mode_of(last))).elements(last)
        return with_options(stages.as_spec(elements.build(Start()), last.spec), last)


def element_bytes(last: Step) -> int | None:
    """The size of an element, if it comes straight from a source."""
    return Lowering(mode_of(last)).elements(last).element_bytes


def lower_for_service(last: Step) -> Dataset:
    def final_ranges(step: Step) -> list[Step]:
        if step.is_indexed and not graph.steps_of(step, Repeat):
            return [step]
        # Two sides of a zip have to be dealt alike, which only single rows are sure to be.
        return [] if isinstance(step, Zip) else [x for y in step.inputs for x in final_ranges(y)]

    return lower(last, Lowering(mode_of(last), dealt=final_ranges(last)))


def with_options(dataset: Dataset, last: Step) -> Dataset:
    # tf.distribute would shard a shard again. And it would have each worker read a whole stream
    # and keep every n-th element, which loses records unless all of them see one order.
    shares = [step.count > 1 for step in graph.steps_of(last, Shard)]
    if last.is_live or any(shares) or any(step.is_share for step in graph.steps_of(last, Rows)):
        dataset = dataset.with_options(stages.no_automatic_sharding())
    for step in graph.steps_of(last, WithOptions):
        dataset = dataset.with_options(step.options)
    return dataset
