"""The flows that a bounded source starts with. See Note [Flows] in flow.py."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.pipeline import dealing, marks, stages
from tensorflow_io.python.ops.pipeline.direct import DirectBatches
from tensorflow_io.python.ops.pipeline.flow import FAR, ID, Groups, Mode, Start, staged
from tensorflow_io.python.ops.pipeline.forms import Chunks, Elements, Flow
from tensorflow_io.python.ops.pipeline.reader import IDS, Reader
from tensorflow_io.python.ops.pipeline.stages import int64, ours
from tensorflow_io.python.ops.readers import order, provenance
from tensorflow_io.python.ops.readers.rows import ROW_BITS, TableRows
from tensorflow_io.python.ops.runtime import internals, library
from tensorflow_io.python.ops.runtime.internals import Dataset
from tensorflow_io.python.plan.graph import Mark

# The ids in a chunk of them. tf.data's own state holds one.
_IDS_PER_CHUNK = 8192


def start(step: Any, mode: Mode, origin: str) -> Flow:
    """All the rows of a source. `origin` names the mark that holds their ids for `locate`."""
    reader: Reader = dataclasses.replace(step.reader, origin=origin)
    known: Any = {"mode": mode, "held": ID, "element_bytes": reader.row_bytes}
    known |= {"reader": None if mode.ids_only else reader}
    count = "an unknown number of" if reader.count is None else reader.count
    known["notes"] = {step: f"{count} rows, read in blocks"}
    if reader.rows.count is not None:
        stop = reader.rows.count if reader.count is None else reader.count
        return Indexed(**known, source=reader, first=0, stop=stop)
    groups = _scanned(reader.rows, mode, origin)
    return Uncounted(**known, groups=groups, all_rows=groups, size=_IDS_PER_CHUNK, batch_spec=IDS)


def pick(flow: Flow, wanted: Sequence[Mark]) -> Flow:
    """The elements of a flow of ids that had these marks, with no marks of their own."""
    step = flow.step if isinstance(flow, Indexed) else 1
    ids = int64([mark["position"] - step for mark in wanted])
    ids = flow.places(ids) if isinstance(flow, Indexed) else ids
    dataset = Dataset.from_tensor_slices(((ids,), {}))
    mode = dataclasses.replace(flow.mode, marked=False)
    return flow.into(Elements, build=lambda _: dataset, mode=mode, length=None)


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class Indexed(Flow):
    """Evenly spaced positions. A batch of them needs only its first, and a mark the next."""

    #: The reader, which `locate` needs even if it reads no values.
    source: Any
    first: int
    #: The position to stop before: an int, or a tensor while tracing.
    stop: Any
    step: int = 1
    endless: bool = False
    #: How far each iteration lies beyond the last.
    period: int = 0
    #: Turns positions into what the reader takes, after a step has made them its own.
    place_of: Callable[[tf.Tensor], tf.Tensor] | None = None
    #: The step that counts the iterations: a `GlobalShuffle`, a `Mix` or a `Keyed`.
    counter: Any = None

    def places(self, positions: tf.Tensor) -> tf.Tensor:
        return self.place_of(positions) if self.place_of else positions

    def global_shuffle(self, step: Any) -> Flow:
        rows, length = self.source.rows, step.order.length

        def ids_at(positions: tf.Tensor, loading: bool) -> tf.Tensor:
            positions = positions if step.reshuffles else positions % length
            return order.ids_at(rows, step.order, step.seed, loading, positions)

        # The shuffle knows which blocks come next, and the table does not.
        scatters = rows.is_addressable and not step.order.has_blocks
        scatters = scatters and (provenance.is_remote(rows) or not self.source.is_resident())
        flow = self._reading(ids_at=ids_at, reads_ahead=False, epoch_rows=length, scatters=scatters)
        flow = flow.but(
            first=step.start or 0,
            stop=FAR if step.stop is None else step.stop,
            endless=step.stop is None,
            period=(step.stop or 0) * (step.start is None),
            counter=step,
        )
        return flow.noting(step, step.order.summary + ", for every epoch" * (not step.reshuffles))

    def keyed(self, step: Any) -> Flow:
        if not step.is_indexed:
            return super().keyed(step)
        flow = self._reading(gives_keys=True).noting(step, "the reader makes each row's")
        if self.counter:
            return flow
        return flow._reading(epoch_rows=self.stop).but(period=self.stop, counter=step)

    def pinned(self, epoch: int) -> Flow:
        shift = epoch * self.period
        stop = self.stop + shift * (not self.endless)
        return self.but(first=self.first + shift, stop=stop, period=0)

    def shard_evenly(self, step: Any) -> Flow:
        """Its positions are those at which the rounds begin."""
        if not isinstance(self.stop, int):
            return super().shard_evenly(step)
        last = (step.count - 1) * self.step * (not self.endless)
        flow = self.but(
            stop=max(self.first, self.stop - last),
            step=self.step * step.count,
            stride=self.stride * step.count,
            place_of=lambda positions: self.places(positions + step.index * self.step),
        )
        return flow.noting(step, "narrows the range of rows to read")

    def _reading(self, **changes: Any) -> Indexed:
        source = dataclasses.replace(self.source, **changes)
        return self.but(source=source, reader=self.reader and source)

    def slice(self, step: Any, kept: Any) -> Flow:
        if not isinstance(self.stop, int):
            return super().slice(step, kept)
        ids = range(self.first, self.stop, self.step)[kept]
        # With fewer than two, the step changes nothing, and could overflow once multiplied.
        ids = ids if len(ids) > 1 else range(ids[0], ids[0] + 1) if ids else range(0)
        endless = self.endless and kept.stop is None and bool(ids)
        flow = self.but(first=ids.start, stop=ids.stop, step=ids.step, endless=endless)
        flow = flow.but(period=self.period * (endless == self.endless))
        return flow._picking(step, kept).noting(step, "narrows the range of rows to read")

    def repeat(self, step: Any, count: int | None) -> Flow:
        if not self.mode.numbered:
            return super().repeat(step, count)
        if self.endless or not (rows := self._rows) or count == 0:
            return self.slice(step, slice(0 if count == 0 else None))._picking(step)

        def place_of(positions: tf.Tensor) -> tf.Tensor:
            inner = self.first + positions % rows * self.step + positions // rows * self.period
            return self.places(inner)

        endless = count is None or count * rows >= FAR
        stop = FAR if endless else rows * (count or 0)
        period = rows * marks.rounds_begun(None if endless else count) * bool(self.period)
        own = {"first": 0, "stop": stop, "step": 1, "endless": endless, "period": period}
        return self.but(**own, place_of=place_of).noting(
            step, "positions count on through the rounds"
        )

    def frozen(self) -> Flow:
        if not self.mode.numbered:
            return self if not self.period else self.held_elements().frozen()
        return self.held_chunks(_IDS_PER_CHUNK).pinned(0)

    def batch(self, step: Any, size: int, drop_remainder: bool) -> Elements:
        def skipping(batches: int) -> Elements:
            rest = self.slice(None, slice(min(batches * size, FAR), None))
            return rest.batch(step, size, drop_remainder)

        batches = super().batch(step, size, drop_remainder)
        if not isinstance(self.stop, int):
            return batches
        direct, ids = None, range(self.first, self.stop, self.step)
        if not (self.place_of or self.counter):
            direct = _direct_batches(self, step, ids, size, drop_remainder)
        return batches.but(skipping=skipping, direct=direct)

    def held_elements(self) -> Elements:
        if self.mode.marked or self.mode.origins or self.counter or self.place_of:
            ids = self.held_chunks(_IDS_PER_CHUNK).but(length=self._count()).held_elements()
            return ids.but(length=self.length)
        every = self._every(self.step, self.stop, self._rows)
        return self.into(Elements, build=lambda _: stages.as_spec(every(), ((ID,), {})))

    def held_groups(self, size: int, drop_remainder: bool) -> Groups:
        stride = min(size * self.step, FAR // 2)
        count = self._rows // size if drop_remainder else (self._rows + size - 1) // size
        limit = self.stop - (stride - self.step if drop_remainder else 0)
        bounded = self.period and not self.endless

        def expand(first: tf.Tensor) -> tuple[tf.Tensor, Any]:
            stop = first // self.period * self.period + self.stop if bounded else self.stop
            positions = _ids_from(first, stride, stop, self.step)
            places = self.places(positions)
            if self.mode.origins:
                return places, self.source.origins(places)
            return places, {"position": positions + self.step} if self.mode.marked else {}

        def resumed(start: Start) -> Dataset:
            shift = start.iteration * self.period
            first = start.mark["position"] if start.mark else self.first + shift
            return Dataset.range(first, limit + (shift if bounded else 0), stride)

        if self.mode.numbered:
            return Groups(resumed, expand)
        if self.counter:
            return Groups(
                lambda _: self._by_iteration(Dataset.range(self.first, limit, stride)), expand
            )
        firsts = self._every(stride, limit, count)
        return Groups(lambda _: firsts(), expand)

    @property
    def _rows(self) -> Any:
        return (self.stop - self.first + self.step - 1) // self.step

    def _count(self) -> Any:
        return self.length if self.endless else self._rows

    def _how_batches_are_made(self) -> str:
        return "one kernel call gathers " + (
            "its rows by id" if self.counter else "a range of rows"
        )

    def dealt(self) -> Flow:
        source, shuffle = self.source, self.counter
        is_plain = isinstance(source, Reader) and not (source.selection or source.gives_keys)
        if not is_plain or self.place_of or (shuffle and not shuffle.reshuffles):
            return self
        rows = source.rows
        positions = (
            range(self.first, self.stop, self.step) if isinstance(self.stop, int) else range(0)
        )
        if not isinstance(rows, TableRows) or not dealing.can_deal(positions, shuffle):
            return self
        groups = Groups.of_flat(dealing.runs(rows, positions, shuffle), IDS)
        reader = self._reading(ids_at=None, reads_ahead=False, epoch_rows=0, scatters=False).reader
        known = {"reader": reader, "length": None, "size": _IDS_PER_CHUNK, "batch_spec": IDS}
        return self.into(Chunks, groups=groups, **known)

    def _every(self, step: int, stop: Any, count: Any) -> Callable[[], Dataset]:
        """Every `step`-th id, of which there are `count`."""
        per_block = min(self.source.rows.block_rows // step, 1 << 16)
        if per_block < 2 or self.source.is_resident():
            return lambda: Dataset.range(self.first, stop, step)
        # A service that is given a registered dataset deals out the elements of the first stage.
        # Single ids would make every worker decode every block, so that stage counts in blocks.
        stride = step * per_block
        expand = stages.Mapping(lambda first: _ids_from(first, stride, stop, step))

        def ids() -> Dataset:
            blocks = Dataset.range(self.first, stop, stride)
            return stages.unbatch(expand(blocks, lambda x: stages.with_rows(x, per_block))).take(
                count
            )

        return ids

    def _by_iteration(self, firsts: Dataset) -> Dataset:
        """Where TensorFlow makes the iterators, only a stage of its own can count them."""
        counter = self.counter
        # The extra stage makes tf.data refuse a state that was saved under the order of b63f3bc.
        firsts = stages.cancellable(firsts) if getattr(counter, "estimated", None) else firsts
        if not self.period:
            # The range is never used up. Repeating it gives the dataset its cardinality.
            return firsts.repeat() if self.endless else firsts

        @ours
        def shift(known: tf.Tensor, pair: Any) -> tuple[tf.Tensor, tf.Tensor]:
            iteration = library.ops.io_iteration(known, pair[1])
            return iteration, pair[0] + iteration * self.period

        epochs = stages.epoch_counter_of(counter, self.first, self.step, self.period)
        return internals.stock_zip((firsts, epochs), None).scan(int64(-1), shift)


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class Uncounted(Chunks):
    """The ids of a source whose parts must be read to learn their lengths."""

    #: What `groups` is until a step picks rows or changes their order.
    all_rows: Groups

    def batch(self, step: Any, size: int, drop_remainder: bool) -> Elements:
        batches = super().batch(step, size, drop_remainder)
        if self.groups is not self.all_rows:
            return batches
        return batches.but(direct=_direct_batches(self, step, None, size, drop_remainder))


def _direct_batches(
    flow: Flow, step: Any, ids: range | None, size: int, drop_remainder: bool
) -> DirectBatches | None:
    """None unless making a batch takes nothing but a gather."""
    reader = flow.reader
    if flow.waiting or step.takes_any_shape or not isinstance(reader, Reader):
        return None
    if not reader.only_gathers:
        return None
    rows: Any = reader.rows
    if ids is None and not isinstance(rows.parts, int):
        return None
    return DirectBatches(rows, reader.arrangement or (), ids, size, drop_remainder)


def _scanned(rows: Any, mode: Mode, origin: str) -> Groups:
    """Every row of a source whose parts must be read to learn their lengths."""

    def advance(first: tf.Tensor, _: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        end = first + tf.minimum(rows.rows_in_block(first), _IDS_PER_CHUNK)
        return end, tf.range(first, end)

    scan = stages.Scanning(advance)
    until_end = stages.Testing(lambda ids: tf.size(ids) > 0, stops=True)

    def from_id(first: tf.Tensor) -> Dataset:
        return until_end(scan(Dataset.range(1 << ROW_BITS), first))

    @functools.cache
    def whole_part() -> Any:
        return stages.traced(lambda part: from_id(part * (1 << ROW_BITS)), ID)[0]

    def build(start: Start) -> Dataset:
        position = start.number("position")
        later = Dataset.range((position >> ROW_BITS) + bool(start.mark), rows.parts)
        later = stages.flat_map_traced(later, whole_part(), IDS)
        return from_id(int64(position)).concatenate(later) if start.mark else later

    if mode.marked or mode.origins:
        key, offset = ("position", 1) if mode.marked else (origin, 0)
        return Groups(build, lambda ids: (ids, {key: ids + offset}))
    return Groups.of_flat(staged(build, lambda ids: stages.as_spec(ids, ((IDS,), {}))), IDS)


def _ids_from(first: tf.Tensor, stride: int, stop: Any, step: int) -> tf.Tensor:
    return tf.range(first, tf.minimum(first + stride, int64(stop)), int64(step))
