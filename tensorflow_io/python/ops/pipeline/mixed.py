"""The flow of a `Mix`. core/order/schedule.h has its order."""

from __future__ import annotations

import dataclasses
import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from tensorflow_io.python.ops.pipeline import batching, folding, joining, marks, stages
from tensorflow_io.python.ops.pipeline.flow import FAR, ID, Mode, Start, gathered
from tensorflow_io.python.ops.pipeline.forms import Flow
from tensorflow_io.python.ops.pipeline.ranges import Indexed
from tensorflow_io.python.ops.pipeline.reader import IDS
from tensorflow_io.python.ops.pipeline.stages import int64
from tensorflow_io.python.ops.runtime import library, settings
from tensorflow_io.python.ops.runtime.internals import Dataset, nest
from tensorflow_io.python.plan.graph import Length

#: With more sources than this, their blocks cannot all be allowed to exceed the memory budget.
MANY = 8
_ROWS_FOR_EACH_SOURCE, _TURNS_PER_CHUNK = 16, 1024


def counts_at_first_end(
    weights: Sequence[float], lengths: Sequence[Length], seed: int
) -> list[Any]:
    """What each source has given when one is asked for a row that it does not have."""
    if all(length == math.inf for length in lengths):
        return list(lengths)
    with tf.init_scope():
        return library.ops.io_mix_rows(*_schedule(weights, lengths, seed)).numpy().tolist()


def _schedule(
    weights: Any, ends: Sequence[Length], seed: int, firsts: Any = None
) -> tuple[Any, ...]:
    firsts = [0] * len(weights) if firsts is None else firsts
    return tf.constant(weights, tf.float64), int64(firsts), int64([min(x, FAR) for x in ends]), seed


@dataclasses.dataclass(frozen=True, eq=False)
class MixedReader:
    """Fetches by *places*: `epoch * span + row * sources + source`."""

    flows: Sequence[Indexed]
    span: int
    row_spec: Any
    vectorizes: bool
    keeps_blocks: bool = False
    gives_keys: bool = False

    @property
    def spec(self) -> Any:
        return (ID, self.row_spec) if self.gives_keys else self.row_spec

    @functools.cached_property
    def batch_spec(self) -> Any:
        return batching.ragged_spec(self.spec)

    @property
    def row_bytes(self) -> int:
        return max(batching.row_bytes(self.row_spec), self._widest)

    @property
    def is_cheap(self) -> bool:
        return all(x.source.is_cheap and not x.functions for x in self.flows)

    @property
    def chunk_rows(self) -> int:
        return max(self.least_rows, min(flow.source.chunk_rows for flow in self.flows))

    @property
    def least_rows(self) -> int:
        """Each fetch costs a call for each source, and if they do not all fit, a block of each."""
        if len(self.flows) <= MANY:
            return 1
        most = max(1, settings.memory_budget() // 8 // self.row_bytes)
        return min(most, _ROWS_FOR_EACH_SOURCE * len(self.flows)) if self.is_resident() else most

    @functools.cached_property
    def _widest(self) -> int:
        sample = self.flows[:: -(-len(self.flows) // 4)] if len(self.flows) > MANY else ()
        measured = [flow.source.measured_row_bytes() for flow in sample]
        return max(1, *measured, *(flow.source.row_bytes for flow in self.flows))

    def is_resident(self, measuring: bool = False) -> bool:
        rows = sum(flow.source.rows.count for flow in self.flows)  # type: ignore[misc]
        fits = rows * self._widest <= settings.memory_budget()
        return fits and all(flow.source.is_resident(measuring) for flow in self.flows)

    def holds_window(self, window: int, measuring: bool) -> bool:
        few = len(self.flows) <= MANY
        whole = window * len(self.flows)
        return self.is_resident(measuring) or (
            few and all(flow.source.holds_window(whole, measuring) for flow in self.flows)
        )

    def origins(self, places: tf.Tensor) -> Mapping[str, tf.Tensor]:
        found, rows = {}, tf.size(places, tf.int64)
        for flow, (own, chosen) in zip(self.flows, self._divided(places), strict=True):
            for name, ids in flow.source.origins(own).items():
                found[name] = tf.scatter_nd(chosen[:, None], ids + 1, [rows]) - 1
        return found

    def fetch(self, places: tf.Tensor) -> Any:
        parts, chosen = zip(*self._divided(places), strict=True)
        options = {"keeps_blocks": self.keeps_blocks, "is_one_of_many": len(self.flows) > MANY}
        batches = []
        for flow, own in zip(self.flows, parts, strict=True):
            changes = {name: True for name, wanted in options.items() if wanted}
            batch = dataclasses.replace(flow.source, **changes).fetch(own)  # type: ignore[arg-type]
            batches.append(nest.flatten(folding.folded(flow.functions, batch, self.vectorizes)))
        columns = [batching.joined(*column) for column in zip(*batches, strict=True)]
        order = tf.math.invert_permutation(tf.concat(chosen, 0))
        batch = nest.pack_sequence_as(self.row_spec, gathered(tuple(columns), order))
        return (places, batch) if self.gives_keys else batch

    def _divided(self, places: tf.Tensor) -> list[tuple[tf.Tensor, tf.Tensor]]:
        """For each source, its own places, and where they stand among those given."""
        count = len(self.flows)
        epochs, rows, sources = places // self.span, places % self.span // count, places % count
        ranges = int64([[x.first, x.step, x.period] for x in self.flows])
        first, step, period = (tf.gather(ranges[:, n], sources) for n in range(3))
        parts = (first + rows * step + epochs * period, tf.range(tf.size(places, tf.int64)))
        positions, chosen = (
            library.separated(tf.dynamic_partition(each, tf.cast(sources, tf.int32), count))
            for each in parts
        )
        return [(x.places(y), z) for x, y, z in zip(self.flows, positions, chosen, strict=True)]


def by_position(step: Any, flows: Sequence[Indexed], mode: Mode) -> Flow:
    """A mix of indexed inputs is indexed itself."""
    count, length, endless = len(flows), step.length, step.length == math.inf
    span = FAR // count * count if endless else max(1, *step.counts) * count
    # Else each epoch would take the same few rows of a large source that is shuffled and repeated.
    flows = [
        flow.but(period=rows * flow.step) if flow.endless and flow.counter and not endless else flow
        for flow, rows in zip(flows, step.counts, strict=True)
    ]
    reader = MixedReader(flows, span, step.spec, not mode.as_written)

    def place_of(positions: tf.Tensor) -> tf.Tensor:
        epochs, rows = (0, positions) if endless else (positions // length, positions % length)
        places = library.ops.io_mix_places(*_schedule(step.weights, step.counts, step.seed), rows)
        return tf.ensure_shape(places, IDS.shape) + epochs * span

    notes = {key: note for flow in flows for key, note in flow.notes.items()}
    notes |= {
        each.step: "runs on its source's rows of each batch" for x in flows for each in x.maps
    }
    has_maps = any(flow.functions for flow in flows)
    return Indexed(
        mode=mode,
        held=ID,
        reader=None if mode.ids_only else reader,
        source=reader,
        element_bytes=None if has_maps else reader.row_bytes,
        notes=notes | {step: "works out each position's source and row"},
        first=0,
        stop=FAR if endless else length,
        endless=endless,
        period=0 if endless else length,
        place_of=place_of,
        counter=step,
    )


def by_element(step: Any, flows: Sequence[Flow]) -> Flow:
    """Its mark holds that of each input, and how many elements each has given."""
    rows, mode = [flow.settled().elements() for flow in flows], flows[0].mode
    count, stops = len(rows), step.stop == "first"
    taggers: dict[int, stages.Mapping] = {}
    scans: list[stages.Scanning] = []

    def build(start: Start) -> Dataset:
        taken = start.mark["taken"] if start.mark else [0] * count
        starts = [
            start.of(f"input {n}") if taken[n] else Start(start.iteration) for n in range(count)
        ]
        datasets = [each.build(own) for each, own in zip(rows, starts, strict=True)]
        specs = {f"input {n}": each.element_spec[1] for n, each in enumerate(datasets)}
        if mode.marked or mode.origins:
            for n, dataset in enumerate(datasets):
                tag = functools.partial(_tagged, specs, n, mode.marked)
                datasets[n] = taggers.setdefault(n, stages.Mapping(tag))(dataset)
        spec = stages.flat_spec(step.spec), datasets[0].element_spec[1]
        if mode.origins:
            spec = spec[0], nest.map_structure(lambda x: tf.TensorSpec(None, tf.int64), spec[1])
        datasets = [stages.as_spec(each, spec) for each in datasets]
        mixed = Dataset.choose_from_datasets(datasets, _turns(step, taken), stops)
        if not mode.marked:
            return mixed
        lines = [
            marks.as_line(marks.as_tensors(own.mark, spec) if own.mark else marks.blank(spec))
            for own, spec in zip(starts, specs.values(), strict=True)
        ]
        scans[:] = scans or [stages.Scanning(functools.partial(_carried, specs))]
        return scans[0](mixed, (int64(taken), tf.concat(lines, 0)))

    first = rows[0].but(build=build, element_bytes=None)
    reason = "takes single elements in turn, as not every input's rows can be found by number"
    return joining.joined(first, [first, *rows[1:]], step).noting(step, reason)


def _turns(step: Any, taken: Sequence[int]) -> Dataset:
    def sources(first: tf.Tensor) -> tf.Tensor:
        schedule = _schedule(step.weights, [FAR] * len(taken), step.seed, taken)
        return library.ops.io_mix_places(
            *schedule, first + tf.range(int64(_TURNS_PER_CHUNK))
        ) % len(taken)

    return stages.unbatch(stages.Mapping(sources)(Dataset.range(0, FAR, _TURNS_PER_CHUNK)))


def _sizes(specs: Any) -> list[int]:
    return [each.shape.num_elements() for each in nest.flatten(specs)]


def _tagged(specs: Mapping[str, Any], side: int, marked: bool, element: Any) -> Any:
    """Gives the marks of all inputs one form."""
    if not marked:
        blanks = {name: marks.blank(spec) for name, spec in specs.items()}
        return element[0], blanks | {f"input {side}": element[1]}
    widths = [sum(_sizes(spec)) for spec in specs.values()]
    padding = [[sum(widths[:side]), sum(widths[side + 1 :])]]
    return element[0], (int64(side), tf.pad(marks.as_line(element[1]), padding))


def _carried(specs: Mapping[str, Any], state: Any, element: Any) -> Any:
    (taken, line), (flat, (side, own)) = state, element
    owners = np.repeat(np.arange(len(specs)), [sum(_sizes(spec)) for spec in specs.values()])
    taken += tf.one_hot(side, len(specs), dtype=tf.int64)
    line = tf.where(int64(owners) == side, own, line)
    parts = iter(library.separated(tf.split(line, [x for y in specs.values() for x in _sizes(y)])))
    inner = {
        name: nest.map_structure(lambda each: tf.reshape(next(parts), each.shape), spec)
        for name, spec in specs.items()
    }
    return (taken, line), (flat, inner | {"taken": taken})
