"""The steps of a flow, and its two general forms. See Note [Flows] in flow.py."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.pipeline import batching, buckets, marks, stages, vectorize
from tensorflow_io.python.ops.pipeline.direct import DirectBatches
from tensorflow_io.python.ops.pipeline.flow import (
    FAR,
    Build,
    Groups,
    Held,
    Start,
    Waiting,
    gathered,
    rows_in,
    staged,
)
from tensorflow_io.python.ops.pipeline.functions import STATEFUL, Function
from tensorflow_io.python.ops.pipeline.reader import keeping_blocks
from tensorflow_io.python.ops.pipeline.stages import Mapping, ours
from tensorflow_io.python.ops.runtime import internals
from tensorflow_io.python.ops.runtime.internals import Dataset, nest, structure
from tensorflow_io.python.plan.keying import EPOCH_STRIDE

# A chunk is large enough to hide the cost of its stages, and small enough for the CPU's cache.
_CHUNK_ROWS, _CHUNK_BYTES = 4096, 1 << 20
# A chunk that is decoded has to keep all cores busy.
_DECODED_ROWS, _DECODED_BYTES = 256, 8 << 20


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class Flow(Held):
    """A form says how to give what it holds. It overrides the steps that it has a shortcut for."""

    def held_elements(self) -> Elements:
        """The same flow, holding one element in each of tf.data's."""
        raise NotImplementedError

    def held_groups(self, size: int, drop_remainder: bool) -> Groups:
        """Batches of what is held, all of `size` but the last."""
        raise NotImplementedError

    def held_chunks(self, size: int) -> Chunks:
        """The same flow, holding up to about `size` elements in each of tf.data's."""
        groups, spec = self.held_groups(size, False), self.held_batch_spec
        return self.into(Chunks, groups=groups, size=size, batch_spec=spec)

    def shared(self, eager: bool) -> Flow:
        """Builds its dataset only once, so that all that derive from it count the same epochs."""
        return self

    def elements(self) -> Elements:
        """Applies all that waits, one element at a time."""
        rows = self._decoded()._fetched().held_elements()
        for each in rows.waiting:
            rows = rows.each(each)
        return rows.but(waiting=(), length=self.length)

    def _decoded(self) -> Flow:
        """The same flow with its samples decoded on chunks, even if a later map needs rows."""
        ends = [n + 1 for n, x in enumerate(self.waiting) if x.function and x.function.decodes]
        if not ends:
            return self
        flow, chunked = self.but(waiting=self.waiting[: ends[-1]]).chunks()
        if not chunked:
            return self.but(notes=flow.notes)
        return flow.but(waiting=(*flow.waiting, *self.waiting[ends[-1] :]), length=self._count())

    def _fetched(self) -> Flow:
        """The same flow, holding rows rather than ids. Its maps go on waiting."""
        if not (reader := self.reader):
            return self
        size = reader.chunk_rows
        groups = self.but(waiting=()).applied(self.held_groups(size, False))
        flow = self.into(Chunks, groups=groups, size=size, batch_spec=reader.batch_spec)
        return flow.but(held=reader.spec, reader=None, length=self._count())

    def chunks(self) -> tuple[Flow, bool]:
        """Applies all that waits to whole chunks, if that is possible. Also says whether it was."""
        regroups = self.decodes and not self.is_live
        if self.mode.row_by_row or not (self.reader or regroups or isinstance(self, Chunks)):
            return self, False
        flow, spec = self.batched()
        if not vectorize.is_columnar(spec):
            return flow, False
        sizes = [batching.row_bytes(function.output_spec) for function in self.functions]
        widest = max([self.reader.row_bytes if self.reader else 1, *sizes, 1])
        least = self.reader.least_rows if self.reader else 1
        if regroups:
            held = Flow.held_chunks(flow, max(least, min(_DECODED_ROWS, _DECODED_BYTES // widest)))
        else:
            held = flow.held_chunks(max(least, min(_CHUNK_ROWS, _CHUNK_BYTES // widest)))
        if not self.reader and not self.functions:
            return held, True
        groups = flow.applied(held.groups)
        known = {"batch_spec": spec, "runs_ahead": True, "unread": None}
        return held.vectorized().but(groups=groups, **known), True

    def settled(self) -> Chunks | Elements:
        """Applies all that waits, in the fastest way that there is."""
        flow, chunked = self.chunks()
        return flow if chunked and isinstance(flow, Chunks) else flow.elements()

    def in_chunks(self, size: int) -> Chunks:
        """As `settled`, but single elements of any shapes are gathered into chunks of `size`."""
        flow = self.settled()
        if isinstance(flow, Chunks):
            return flow
        size = 1 if self.is_live else size
        groups, spec = flow.held_groups(size, False, True), batching.ragged_spec(flow.held)
        return flow.into(Chunks, groups=groups, size=size, batch_spec=spec)

    def global_shuffle(self, step: Any) -> Flow:
        raise NotImplementedError

    def unchanged(self, step: Any) -> Flow:
        return self._with_separator().noting(step, "holds for the whole pipeline")

    def map(self, step: Any, function: Function) -> Flow:
        if self.mode.ids_only:
            return self if function.is_identity else self._with_separator()
        if not (function.is_pure or function.draws_freely):
            rows = self.elements().each(Waiting(step, function))
            advice = "; with seed= its draws can run on batches" * bool(function.program_seed)
            return rows.noting(step, f"runs on each element: {STATEFUL}{advice}")
        flow = self if function.is_identity else self._with_separator()
        flow = flow.but(waiting=(*self.waiting, Waiting(step, function)))
        return flow.noting(step, "runs on each element, as no batch follows it")

    def prefetch(self, step: Any, size: int) -> Flow:
        # Whether tf.data deletes a prefetch of nothing depends on its release.
        flow = (
            self._with_separator()
            if size
            else self._with_separator(lambda dataset: dataset.prefetch(0))
        )
        return flow.but(waiting=(*self.waiting, Waiting(step))).noting(step, "as written")

    def filter(self, step: Any, predicate: Function) -> Flow:
        tested, spec = self.but(waiting=(*self.waiting, Waiting(step, predicate))).batched()
        flow, chunked = self.chunks() if spec is not None else (self.but(notes=tested.notes), False)
        if not chunked or not isinstance(flow, Chunks):
            test = stages.Testing(lambda element: predicate.on_tensors(element[0])[0])
            flow = flow.elements().then(test).but(element_bytes=None)
            return flow.noting(step, flow.notes.get(step, "runs on each element"))
        masked = flow.masked(predicate.on_batch).but(runs_ahead=True)
        ids = self._as_ids()
        repeats = all(function.is_pure for function in ids.functions) and not ids.decodes
        if (reader := ids.reader) and repeats and not self.mode.marked and reader.is_resident():
            ids = ids.but(reader=keeping_blocks(reader))
            unread = ids.held_chunks(flow.size).masked(
                lambda x: predicate.on_batch(ids.on_batch(x))
            )
            masked = masked.but(unread=unread.but(waiting=tuple(ids.maps)))
        return masked.noting(step, "vectorized: masks a chunk of rows at a time")

    def slice(self, step: Any, kept: Any) -> Flow:
        return self.held_elements().slice(step, kept)

    def shard_evenly(self, step: Any) -> Flow:
        return self.held_elements().shard_evenly(step)

    def pinned(self, epoch: int) -> Flow:
        """Gives the elements of one iteration, whichever it is asked for."""
        raise NotImplementedError

    def keyed(self, step: Any) -> Flow:
        flow: Any = self.settled() if step.renews else self.enumerate(step, step.first)

        def shifted(pair: Any) -> Any:
            ((keys, *flat), own), iteration = pair
            return (keys + iteration * EPOCH_STRIDE, *flat), own

        inner, shift = (
            flow.groups.flat() if isinstance(flow, Chunks) else flow.build,
            Mapping(shifted),
        )

        def build(start: Start) -> Dataset:
            told = Dataset.from_tensors(stages.int64(start.iteration)).repeat()
            iterations = told if self.mode.numbered else stages.iterations_of(step)
            return shift(internals.stock_zip((inner(start), iterations), None))

        flow = flow.with_flat(build) if isinstance(flow, Chunks) else flow.but(build=build)
        return flow.noting(step, "are those of this epoch" if step.renews else "count the elements")

    def repeat(self, step: Any, count: int | None) -> Flow:
        return self.held_elements().repeat(step, count)

    def shuffle(self, step: Any) -> Flow:
        window = self.window + step.size * self.stride if step.size > 0 else 0
        flow, outcome = self._as_ids().but(window=window), "runs on row ids"
        reader = None if self.mode.as_written else flow.reader
        # The rows that a filter has kept may lie any distance apart.
        window *= not self.is_sparse
        if not reader or not reader.holds_window(window, self.mode.measuring):
            flow, outcome = self.settled().but(element_bytes=None), "its buffer holds whole rows"
            outcome += ", as on ids it could hold more than the memory budget" * bool(self.reader)
        rows = flow.held_elements()

        def shuffle(dataset: Dataset) -> Dataset:
            # Each iterator of a stream has a dataset of its own.
            counter = (
                stages.epoch_counter(step) if self.is_live and tf.executing_eagerly() else None
            )
            return stages.shuffle(dataset, step.size, step.reshuffle, step.seeds, counter)

        build = staged(rows.build, shuffle)
        if self.mode.marked:
            spans = marks.with_previous(rows.build, many=False)
            build = staged(spans, shuffle, Mapping(marks.Reordering(self.sessions).on_element))
        return rows.but(build=build).noting(step, outcome)

    def cache(self, step: Any) -> Flow:
        flow, spec = self._as_ids().batched()
        reader, repeats = flow.reader, all(function.is_pure for function in flow.functions)
        is_cheap = spec is not None and repeats and not flow.decodes
        if reader and is_cheap and reader.is_cheap and reader.is_resident(True):
            flow = flow.but(reader=keeping_blocks(reader))
            return flow.frozen().noting(step, "keeps the decoded blocks; vectorized maps run again")
        return self.settled().frozen().noting(step, "keeps what it is given in memory")

    def frozen(self) -> Flow:
        """Gives what it holds in its first iteration every time."""
        return self.held_chunks(_CHUNK_ROWS).frozen()

    def enumerate(self, step: Any, first: int) -> Flow:
        return self.settled().enumerate(step, first)

    def batch(self, step: Any, size: int, drop_remainder: bool) -> Elements:
        if self.reader and self.reader.least_rows > size:
            return self._fetched().batch(step, size, drop_remainder)
        flow, spec = self.batched()
        if spec is None or (step.takes_any_shape and not vectorize.is_columnar(spec)):
            rows = flow.elements()
            groups = rows.held_groups(size, drop_remainder, step.takes_any_shape)
            return rows.grouped(step, groups).noting(step, "stacks single elements")
        groups = flow.held_groups(size, drop_remainder)
        groups = flow.applied(groups) if self.reader or self.functions else groups
        return flow.vectorized().grouped(step, groups).noting(step, self._how_batches_are_made())

    def grouped(self, step: Any, groups: Groups) -> Elements:
        """The batches of a grouping step as elements. Only prefetches are waiting by now."""
        spec = internals.batched(self.held) if self.mode.ids_only else step.spec

        def finish(element: Any) -> Any:
            batch, row_marks = groups.expand(element)
            batch = batch if self.mode.ids_only else batching.conformed(batch, spec, step.padding)
            own = row_marks if self.mode.origins else marks.last(row_marks)
            return tuple(structure.to_tensor_list(spec, batch)), own

        def declared(found: Any) -> Any:
            return stages.flat_spec(spec), found[1]

        stage, notes = Mapping(finish), dict(self.notes)
        is_done = groups.is_flat and isinstance(self, Elements) and not step.takes_any_shape
        build = staged(groups.build, lambda dataset: stage(dataset, declared))
        build = groups.build if is_done and not self.mode.marked else build
        for each in self.waiting:
            ahead = each.step.size if each.step.size < 0 else -(-each.step.size // step.size)
            build = staged(build, lambda dataset, ahead=ahead: dataset.prefetch(ahead))  # type: ignore[misc]
            notes[each.step] = "moved after the batch"
        size = self.element_bytes and self.element_bytes * step.size
        return self.into(
            Elements, build=build, held=spec, waiting=(), notes=notes, element_bytes=size
        )

    def bucket(self, step: Any) -> Flow:
        rows = max(step.sizes)

        def measured(flow: Flow) -> Chunks:
            return flow.map(step, step.measure).in_chunks(rows)

        flow = measured(self)
        build = buckets.bucketed(flow, flow.groups, step, lambda x: measured(self.recall(x)).groups)
        outcome = f"sorts a chunk of rows at a time; its length function {flow.notes[step]}"
        outcome = outcome.replace("vectorized: ", "").replace(", as no batch follows it", "")
        size = flow.element_bytes and flow.element_bytes * rows
        batches = flow.into(Elements, build=build, held=step.spec, element_bytes=size)
        return batches.noting(step, outcome)

    def unbatch(self, step: Any) -> Flow:
        flow = self.elements()
        build = marks.unbatched(flow.build, flow.held, self.mode, self.is_live)
        spec = nest.map_structure(
            lambda each: internals.batched(internals.unbatched(each)), flow.held
        )
        groups, held = Groups.of_flat(build, spec), internals.unbatched(flow.held)
        rows = flow.into(Chunks, groups=groups, size=step.size or 1, batch_spec=spec, held=held)
        return rows.noting(step, "takes each batch for a chunk of rows")

    def _with_separator(self, stage: Callable[[Dataset], Dataset] = stages.separator) -> Flow:
        """Leaves a stage where a step that waits was written, if there is a dataset yet."""
        return self

    def _as_ids(self) -> Flow:
        """The same flow, holding ids rather than rows if it can."""
        return self

    def _count(self) -> Any:
        """The length, which a form may know as a tensor too."""
        return self.length

    def _how_batches_are_made(self) -> str:
        return "one kernel call gathers its rows by id" if self.reader else "joins chunks of rows"

    def _picking(self, step: Any, kept: Any = None) -> Any:
        flow = self.but(stride=self.stride * (kept.step or 1)) if kept else self
        return flow.noting(step, "runs on row ids" if self.reader else self._PICKS)

    _PICKS = "runs on chunks of rows"


def _sliced(kept: Any) -> Callable[[Dataset], Dataset]:
    return lambda dataset: dataset.take(-1 if kept.stop is None else kept.stop).skip(kept.start)


def built_once(build: Build, eager: bool) -> Build:
    built: list[Dataset] = []

    def once(start: Start) -> Dataset:
        if not built:
            with internals.eagerly(eager):
                built.append(build(start))
        return built[0]

    return once


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class Elements(Flow):
    build: Build
    #: For the batches of a range: gives them without the first few, by skipping their rows.
    skipping: Callable[[int], Elements] | None = None
    #: For the batches of a range, if an iterator can gather them without tf.data.
    direct: DirectBatches | None = None

    _PICKS = "runs on each element"

    def but(self, **changes: Any) -> Elements:
        """The shortcuts belong to one dataset, so they go when that is replaced."""
        dropped = {"skipping": None, "direct": None} if "build" in changes else {}
        return super().but(**dropped | changes)

    def then(self, *more: Callable[[Dataset], Dataset]) -> Elements:
        return self.but(build=staged(self.build, *more))

    def each(self, waiting: Waiting) -> Elements:
        """Applies a map or a prefetch to each element, as stock tf.data would."""
        step, function = waiting
        if function is None:
            return self.then(lambda dataset: dataset.prefetch(step.size))
        options = dict(getattr(step, "options", {}))
        if self.mode.marked and options.get("num_parallel_calls") is not None:
            # A mark covers all earlier elements, so none may overtake another.
            options["deterministic"] = True

        def apply(element: Any) -> Any:
            return function.on_tensors(element[0]), element[1]

        flow = self.then(stages.UserMapping(apply, options))
        return flow.but(held=function.output_spec, element_bytes=None)

    def held_elements(self) -> Elements:
        return self

    def held_groups(self, size: int, drop_remainder: bool, any_shape: bool = False) -> Groups:
        build, spec = self.build, self.held_batch_spec
        if any_shape and not vectorize.is_columnar(spec):
            build = staged(build, Mapping(lambda x: (batching.as_ragged(x[0], self.held), x[1])))
            spec = batching.ragged_spec(self.held)
        return Groups.of_flat(staged(build, lambda x: x.batch(size, drop_remainder)), spec)

    def shared(self, eager: bool) -> Flow:
        return self.but(build=built_once(self.build, eager), skipping=self.skipping)

    def slice(self, step: Any, kept: Any) -> Flow:
        if self.skipping and kept.stop is None and kept.step is None:
            skipped = self.skipping(kept.start)
            flow = self.but(build=skipped.build, skipping=skipped.skipping)
            return flow.noting(step, "narrows the range of rows to read")
        # A stream goes on, so that `take` is a number of elements for each run.
        if not self.mode.marked or (self.is_live and kept.stop is not None):
            return self.then(step.stock or _sliced(kept))._picking(step, kept)

        def build(start: Start) -> Dataset:
            taken = start.number("taken")
            rest = range(FAR)[kept]
            rest = rest[len(range(rest.start, min(taken, rest.stop), rest.step)) :]
            dataset = marks.counted(self.build(start.of("input")), taken)
            return dataset.skip(rest.start - taken).shard(rest.step, 0).take(len(rest))

        return self.but(build=build)._picking(step, kept)

    def shard_evenly(self, step: Any) -> Flow:
        count, own = step.count, step.count - 1 if self.mode.marked else step.index

        def pick(round: Any) -> Dataset:
            values, row_marks = round
            chosen = nest.map_structure(lambda each: each.skip(step.index).take(1), values)
            return internals.stock_zip(
                (chosen, nest.map_structure(lambda x: x.skip(own), row_marks)), None
            )

        def dealt(dataset: Dataset) -> Dataset:
            if not self.mode.marked and self.length is not None:
                whole = -1 if self.length == math.inf else self.length // count * count
                return dataset.take(whole).shard(count, step.index)
            rounds = dataset.window(count, drop_remainder=True)
            return rounds.flat_map(stages.whole(pick, rounds.element_spec))

        return self.then(dealt)._picking(step, step.kept)

    def pinned(self, epoch: int) -> Flow:
        return self.but(build=lambda start: self.build(Start(epoch, start.mark)))

    def repeat(self, step: Any, count: int | None) -> Flow:
        if not self.mode.numbered:
            return self.then(lambda dataset: dataset.repeat(count))._picking(step)
        build = marks.repeated(self.build, count, self.length, many=False)
        return self.but(build=build)._picking(step)

    def frozen(self) -> Flow:
        return self.but(build=marks.cached(self.build))

    def enumerate(self, step: Any, first: int) -> Flow:
        if self.waiting or self.reader:
            return super().enumerate(step, first)

        def build(start: Start) -> Dataset:
            taken, rows = start.number("taken"), self.build(start.of("input"))
            rows = marks.counted(rows, taken) if self.mode.marked else rows
            flat, own = rows.element_spec
            pairs = rows.enumerate(first + taken)
            return stages.as_spec(pairs, ((pairs.element_spec[0], *flat), own))

        return self.but(build=build, held=step.spec).noting(step, self._PICKS)

    def _with_separator(self, stage: Callable[[Dataset], Dataset] = stages.separator) -> Flow:
        return self.but(build=staged(self.build, stage), skipping=self.skipping)

    def _count(self) -> Any:
        # Inside a graph the length is a tensor, which only the dataset itself can give.
        traced = self.length is None and not self.mode.marked and not tf.executing_eagerly()
        return self.build(Start()).cardinality() if traced else self.length

    def _how_batches_are_made(self) -> str:
        return super()._how_batches_are_made() if self.reader else "stacks single elements"


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class Chunks(Flow):
    """No chunk is empty."""

    groups: Groups
    #: The most rows in a chunk, if the length is known.
    size: int
    batch_spec: Any
    #: After a filter: the ids of the same rows, which a shuffle moves much faster than the rows.
    unread: Chunks | None = None

    @property
    def held_batch_spec(self) -> Any:
        return self.batch_spec

    @property
    def _needs_stock_stages(self) -> bool:
        """Only tf.data's own stages on elements let TensorFlow work out the cardinality."""
        return not self.mode.marked and self.length not in (None, math.inf)

    def with_flat(self, build: Build) -> Chunks:
        groups = Groups.of_flat(build, self.batch_spec)
        return self.into(Chunks, groups=groups, size=self.size, batch_spec=self.batch_spec)

    def thinned(self, build: Build) -> Chunks:
        """With flat chunks that have lost some rows, and perhaps all."""
        return self.with_flat(staged(build, stages.Testing(lambda x: rows_in(x) > 0)))

    def masked(self, test: Callable[[Any], tf.Tensor]) -> Chunks:
        """With only the rows for which `test` of their chunk is true."""

        def mask(element: Any) -> Any:
            chunk = self.groups.expand(element)
            flat = Groups(self.groups.build, lambda _: chunk).flatten(None)
            return gathered(flat, tf.where(test(chunk[0]))[:, 0])

        return self.thinned(staged(self.groups.build, Mapping(mask))).but(is_sparse=True)

    def held_chunks(self, size: int) -> Chunks:
        return self

    def held_groups(self, size: int, drop_remainder: bool) -> Groups:
        if self._needs_stock_stages or not vectorize.is_columnar(self.batch_spec):
            rows = self.but(held=internals.unbatched(self.batch_spec)).held_elements()
            return rows.held_groups(size, drop_remainder)
        build = staged(self.groups.flat(), lambda x: stages.rebatch(x, size, drop_remainder))
        # It never ends, and a repeat lets TensorFlow know that.
        endless = self.length == math.inf and not self.mode.marked
        return Groups.of_flat(staged(build, Dataset.repeat) if endless else build, self.batch_spec)

    def held_elements(self) -> Elements:
        length, held = self.length, self.held
        counted = length is not None and (tf.is_tensor(length) or length != math.inf)
        if self.size == 1 and not self.groups.is_flat and not self.is_live:
            single = Mapping(lambda x: nest.map_structure(stages.only_row, self.groups.flatten(x)))
            build = staged(self.groups.build, single)
        else:
            # Unbatch derives its cardinality from the declared size of a batch, without checking
            # it, and `take` cuts off the rows that the last one lacks. assert_cardinality would
            # fail when the tf.data service gives a worker only a share of the rows.
            flatten, size = Mapping(self.groups.flatten), None if length is None else self.size
            build = staged(
                self.groups.build,
                lambda dataset: flatten(dataset, lambda spec: stages.with_rows(spec, size)),
                stages.unbatch,
                *[lambda dataset: dataset.take(length)] * counted,
            )
        lists = internals.unbatched(self.batch_spec)
        if [x.dtype for x in stages.flat_spec(lists)] != [x.dtype for x in stages.flat_spec(held)]:
            # A list that has been through a function is a dense row, but was ragged in its chunk.
            build = staged(build, Mapping(lambda x: (batching.recoded(x[0], lists, held), x[1])))
        declared = stages.flat_spec(held)
        build = staged(build, lambda x: stages.as_spec(x, (declared, x.element_spec[1])))
        return self.into(Elements, build=build)

    def shared(self, eager: bool) -> Flow:
        return self.but(groups=self.groups._replace(build=built_once(self.groups.build, eager)))

    def slice(self, step: Any, kept: Any) -> Flow:
        stop = FAR if kept.stop is None else kept.stop
        is_plain = not self.mode.marked and (self.reader or self.length)
        if is_plain or (self.is_live and stop < FAR):
            return super().slice(step, kept)

        def mask(taken: tf.Tensor, element: Any) -> Any:
            flat, inner = self.groups.flatten(element)
            numbers, after = taken + tf.range(rows_in(flat)), taken + rows_in(flat)
            wanted = (numbers >= kept.start) & ((numbers - kept.start) % (kept.step or 1) == 0)
            chunk = flat, self.marks(inner, taken=numbers + 1)
            chunk = gathered(chunk, tf.where(wanted & (numbers < stop))[:, 0])
            return after, (chunk, after >= stop) if stop < FAR else chunk

        masked = self._counting(mask)

        def taken(start: Start) -> Dataset:
            chunks = stages.up_to_last(masked(start))
            return chunks if start.number("taken") < stop else chunks.take(0)

        return self.thinned(taken if stop < FAR else masked)._picking(step, kept)

    def shard_evenly(self, step: Any) -> Flow:
        if self._needs_stock_stages or not vectorize.is_columnar(self.batch_spec):
            return super().shard_evenly(step)
        count, own = step.count, step.count - 1 if self.mode.marked else step.index

        def pick(chunk: Any) -> Any:
            firsts = tf.range(rows_in(chunk) // count) * count
            return gathered(chunk[0], firsts + step.index), gathered(chunk[1], firsts + own)

        rounds = self.held_groups(count * max(1, self.size // count), False).build
        return self.thinned(staged(rounds, Mapping(pick)))._picking(step, step.kept)

    def pinned(self, epoch: int) -> Flow:
        build = self.groups.build
        return self.but(groups=self.groups._replace(build=lambda x: build(Start(epoch, x.mark))))

    def enumerate(self, step: Any, first: int) -> Flow:
        if self.functions or self.reader:
            return super().enumerate(step, first)

        def number(taken: tf.Tensor, element: Any) -> Any:
            flat, inner = self.groups.flatten(element)
            numbers = taken + tf.range(rows_in(flat))
            chunk = (numbers + first, *flat), self.marks(inner, taken=numbers + 1)
            return taken + rows_in(flat), chunk

        spec = tf.TensorSpec([None], tf.int64), self.batch_spec
        flow = self.but(batch_spec=spec, held=step.spec).with_flat(self._counting(number))
        return flow.noting(step, self._PICKS)

    def repeat(self, step: Any, count: int | None) -> Flow:
        if self.mode.numbered:
            build = marks.repeated(self.groups.flat(), count, self.length, many=True)
            return self.with_flat(build)._picking(step)
        if self.reader or self.length:
            return super().repeat(step, count)
        return self.with_flat(staged(self.groups.flat(), lambda x: x.repeat(count)))._picking(step)

    def frozen(self) -> Flow:
        return self.with_flat(marks.cached(self.groups.flat()))

    def _as_ids(self) -> Flow:
        if not self.unread:
            return self
        waiting = (*self.unread.waiting, *self.waiting)
        return self.unread.but(waiting=waiting, notes=self.notes, length=self.length)

    def _counting(self, function: Callable[[tf.Tensor, Any], Any]) -> Build:
        scan = stages.Scanning(ours(function))
        return lambda start: scan(
            self.groups.build(start.of("input")), stages.int64(start.number("taken"))
        )
