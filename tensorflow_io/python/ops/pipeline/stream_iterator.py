"""The iterator of a stream. See Note [Read, delivered, processed] in core/stream/ledger.h."""

from __future__ import annotations

import atexit
import ctypes
import itertools
import random
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from tensorflow_io.python.ops.pipeline import lowering, marks, polling, stages, states
from tensorflow_io.python.ops.pipeline.flow import Start
from tensorflow_io.python.ops.pipeline.iterator import PlannedIterator, packer
from tensorflow_io.python.ops.pipeline.lowering import Lowering, mode_of
from tensorflow_io.python.ops.pipeline.polling import Session
from tensorflow_io.python.ops.runtime import errors, internals, library, workers
from tensorflow_io.python.ops.runtime.internals import Dataset, nest
from tensorflow_io.python.plan import cursor, shuffling
from tensorflow_io.python.plan.graph import Step, rewrite, steps_of, walk
from tensorflow_io.python.plan.sources import Records
from tensorflow_io.python.plan.steps import WithOptions

_POSITION = "tfio-position/1"
_ELEMENTS_AHEAD = 2
_report = internals.eager_op("IoStreamReport")

# Registered after the bridge's hook, so it runs while Python clients can still commit.
atexit.register(lambda: library.native.tfio_close_streams(not workers.program_failed()))


class _Reporting(tf.data.Iterator):
    """Strips each element's marks, and reports them. This much also works inside `tf.function`."""

    def __init__(self, marked: Any, numbers: dict[str, tf.Tensor], register: tf.Tensor) -> None:
        self._marked, self._numbers, self._register = marked, numbers, register
        self._has_counters = len(nest.flatten(marked.element_spec[1])) > len(numbers)

    @property
    def element_spec(self) -> Any:
        return self._marked.element_spec[0]

    @property
    def _type_spec(self) -> tf.TypeSpec:
        return _ReportingSpec(self._marked.element_spec, tuple(self._numbers))

    def __tf_tracing_type__(self, _: Any) -> tf.TypeSpec:
        return self._type_spec

    def __iter__(self) -> _Reporting:
        return self

    def __next__(self) -> Any:
        try:
            return self.get_next()
        except tf.errors.OutOfRangeError:
            raise StopIteration from None

    def get_next(self) -> Any:
        return self._deliver(*self._ask(self._marked.get_next))

    def get_next_as_optional(self) -> tf.experimental.Optional:
        marked = self._ask(self._marked.get_next_as_optional)
        return tf.cond(
            marked.has_value(),
            lambda: internals.optional(self.element_spec, self._deliver(*marked.get_value())),
            lambda: tf.experimental.Optional.empty(self.element_spec),
        )

    def _ask(self, get: Callable[[], Any]) -> Any:
        # Asking for more is what shows that the last element has been dealt with.
        asked = [library.ops.io_stream_report(number, -1) for number in self._numbers.values()]
        with tf.control_dependencies([op for op in asked if op is not None]):
            return get()

    def _deliver(self, element: Any, mark: Any) -> Any:
        def report(number: tf.Tensor, count: tf.Tensor) -> None:
            # A stream that has yet to take its turn has a blank mark, which is no request for more.
            library.ops.io_stream_report(number, tf.maximum(count, 0) if several else count)

        several = self._has_counters
        marks.map_records(report, self._numbers, mark)
        if self._has_counters:
            tf.raw_ops.AssignVariableOp(resource=self._register, value=marks.as_line(mark))
        return element


class _ReportingSpec(tf.TypeSpec):
    value_type = _Reporting

    def __init__(self, marked_spec: Any, keys: tuple[str, ...]) -> None:
        self._marked_spec, self._keys = marked_spec, keys

    def _serialize(self) -> tuple[Any, ...]:
        return self._marked_spec, self._keys

    @property
    def _component_specs(self) -> Any:
        numbers = dict.fromkeys(self._keys, tf.TensorSpec([], tf.int64))
        return tf.data.IteratorSpec(self._marked_spec), numbers, tf.TensorSpec([], tf.resource)

    def _to_components(self, value: _Reporting) -> Any:
        return value._marked, value._numbers, value._register

    def _from_components(self, components: Any) -> _Reporting:
        return _Reporting(*components)


class StreamIterator(states.Stateful, _Reporting):
    """Its state is the position after the last element that it gave, and nothing else.

    So saving never waits for an idle stream, and no prefetched record or error is stored.
    """

    def __init__(self, last: Step) -> None:
        workers.watch_interrupts()
        # The graph is copied, so that a stream that is used twice becomes two steps, each with a
        # session of its own.
        self._last = rewrite(last, lambda step: step)
        self._streams = steps_of(self._last, Records)
        numbers = [random.SystemRandom().randrange(1, 1 << 63) for _ in self._streams]
        self._sessions = [
            Session(f"stream {index}", number, f"{_POSITION} {number} 0", (), {})
            for index, number in enumerate(numbers)
        ]
        self._start, self._notes = Start(shuffling.next_iteration(last)), stages.Register()
        self._saved: list[Session] | None = None
        self._ended = self._failed = False
        #: What reads on after a checkpoint of b63f3bc, if that could not follow these steps.
        self._released: PlannedIterator | None = None
        self._close = _closer(numbers)
        weakref.finalize(self, self._close).atexit = False
        pairs = self._lower()
        self._positions()  # Connects.
        constants = {each.key: stages.int64(each.number) for each in self._sessions}
        super().__init__(iter(pairs), constants, self._notes.handle)
        self._pack = packer(pairs.element_spec, itertools.count())
        self._next_op, self._more = internals.next_op(pairs.element_spec), stages.int64(-1)
        if not shuffling.divides_partitions(last):
            internals.save_as_iterator(self)

    def get_state(self) -> dict[str, Any]:
        """The place after the last element that was delivered, as JSON data.

        Examples:
            >>> iterator = iter(records)
            >>> first = next(iterator)
            >>> state = iterator.get_state()
        """
        if self._released:
            return self._released.get_state()
        self._saved = self._positions()
        streams = [
            {"stream": step.signature, "position": each.start, "early": [*each.early]}
            for step, each in zip(self._streams, self._saved, strict=True)
        ]
        place = {"iteration": self._start.iteration, "mark": self._mark()}
        return {**cursor.identity(self._last), "streams": streams, **place}

    def resume(self, state: Mapping[str, Any], *, same_maps: bool) -> None:
        if "tf.data" in state:
            return self._untracked().resume(state, same_maps=same_maps)
        saved, now = [x["stream"] for x in state.get("streams", ())], self._signatures
        if saved != now:
            raise ValueError(
                f"This state is of {' and '.join(saved) or 'a bounded dataset'}, not of "
                f"{' and '.join(now)}. Restore it with the same stream and shard, or start a new "
                "iterator."
            )
        # A position counts records, so by itself it holds through any change of the steps.
        if same_maps or state["mark"] or self._has_counters:
            cursor.check(state, self._last, same_maps=same_maps)
        pairs = zip(self._sessions, state["streams"], strict=True)
        sessions = [own._replace(start=x["position"], early=x["early"]) for own, x in pairs]
        self._restart(sessions, Start(state["iteration"], state["mark"]))
        self._saved, self._released = self._sessions, None

    def resume_at(self, stream: str, position: str) -> None:
        """Goes on from what b63f3bc stored of one stream."""
        streams = [{"stream": stream, "position": position, "early": []}]
        state = {**cursor.identity(self._last), "streams": streams, "iteration": 0, "mark": None}
        self.resume(state, same_maps=False)

    def resume_released(self, variants: tf.Tensor) -> None:
        self._untracked().resume_released(variants)

    def commit(self) -> None:
        """With `commit="checkpoint"`, commits the position of this iterator's last saved state.

        Call it once that state is written. It returns when the server has stored the position.
        """
        chosen = [step.stream.options.commit == "checkpoint" for step in self._streams]
        if not any(chosen):
            raise ValueError("commit() is for a stream that was made with commit='checkpoint'.")
        if self._saved is None:
            raise ValueError("Save a checkpoint of this iterator first: only that is committed.")
        for step, session, commits in zip(self._streams, self._saved, chosen, strict=True):
            with errors.opening():
                if commits:
                    library.ops.io_stream_commit(polling.spec_of(step, session), session.start)

    def get_next(self) -> Any:
        if self._released:
            return self._released.get_next()
        if not (pack := self._pack) or not internals.runs_ops_at_once():
            return super().get_next()
        resource = internals.resource_of(self._marked)
        return self._deliver(*self._ask(lambda: pack(self._next_op(resource))))

    @property
    def _signatures(self) -> list[str]:
        return [step.signature for step in self._streams]

    def _lower(self) -> Dataset:
        last, sessions = self._last, dict(zip(self._streams, self._sessions, strict=True))
        pairs = Lowering(mode_of(last, marked=True), sessions).elements(last).build(self._start)
        pairs = lowering.with_options(
            stages.as_spec(pairs, (last.spec, pairs.element_spec[1])), last
        )
        # A mark covers all earlier elements, so none may overtake another.
        options = tf.data.Options()
        options.deterministic = True
        # Nothing may be read before a restart has closed the sessions of the last start.
        options.experimental_warm_start = False
        if not any(step.functions or isinstance(step, WithOptions) for step in walk(last)):
            # With no stage of the user's, rewriting the graph gains nothing, and the autotuner only
            # holds up closing, for as long as its thread happens to sleep.
            options.autotune.enabled = False
            options.experimental_optimization.apply_default_optimizations = False
            options.experimental_optimization.inject_prefetch = False
            pairs = pairs.prefetch(_ELEMENTS_AHEAD)
        return pairs.with_options(options)

    def _untracked(self) -> PlannedIterator:
        self._close()
        states.released().for_iteration(self._last, False)
        self._released = PlannedIterator(self._last)
        return self._released

    def _ask(self, get: Callable[[], Any]) -> Any:
        if not tf.executing_eagerly():
            return super()._ask(get)
        if self._failed:
            # The failed read took records with it. Going on from there would lose them.
            self._restart(self._positions(), Start(self._start.iteration, self._mark()))
        try:
            for number in self._numbers.values():
                _report(number, self._more)
            return get()
        except tf.errors.OutOfRangeError:
            if not self._ended and all(
                x.stream.options.commit != "checkpoint" for x in self._streams
            ):
                self._sessions, self._ended = self._positions(), True
                self._close()
            raise
        except BaseException:
            self._failed = True
            raise

    def _deliver(self, element: Any, mark: Any) -> Any:
        """With several streams, the ops that handle the marks would cost more than the batch."""
        if not tf.executing_eagerly():
            return super()._deliver(element, mark)

        def report(number: tf.Tensor, count: tf.Tensor) -> None:
            if int(count) > 0:
                _report(number, count)

        marks.map_records(report, self._numbers, mark)
        if self._has_counters:
            line = [np.ravel(memoryview(each)) for each in nest.flatten(mark)]
            self._notes.write(np.concatenate(line))
        return element

    def _mark(self) -> Any:
        """The marks of the steps. Those of streams belong to one session, and are left blank."""
        line = self._notes.read().numpy()
        if not len(line):
            return self._start.mark
        mark = marks.from_line(line, self._marked.element_spec[1])
        return marks.map_records(lambda *_: marks.NONE, self._numbers, mark)

    def _positions(self) -> list[Session]:
        """Sessions that would go on after what has been delivered."""
        if self._ended:
            return self._sessions
        found = []
        for step, session in zip(self._streams, self._sessions, strict=True):
            spec = polling.spec_of(step, session)
            with errors.opening():
                library.ops.io_stream_position(spec, session.start)
                # The early records are fetched before the position. Otherwise a read in between
                # could move the position past some of them.
                early = library.ops.io_stream_early(session.number).numpy()
                start = library.ops.io_stream_position(spec, session.start).numpy().decode()
            found.append(session._replace(start=start, early=[each.decode() for each in early]))
        return found

    def _restart(self, sessions: Sequence[Session], start: Start) -> None:
        self._sessions, self._start = [], start
        for session in sessions:
            head, newline, cursors = session.start.partition("\n")
            version, _, count = head.split(" ")
            own = f"{version} {session.number} {count}{newline}{cursors}"
            self._sessions.append(session._replace(start=own))
        # The same iterator is restarted, since a tf.function may have captured it.
        self._dataset = stages.restart(self._marked, self._lower())
        self._notes.write(stages.int64([]))
        self._close()
        self._ended = False
        self._positions()
        self._failed = False

    def _serialize_to_tensors(self) -> dict[str, tf.Tensor]:
        _require_eager()
        if not shuffling.divides_partitions(self._last):
            return self._state_tensors()
        # For these steps a position is the whole state, and has had these keys since b63f3bc.
        (saved,) = self.get_state()["streams"]
        return {key: tf.constant(saved[key]) for key in ("stream", "position")}

    def _restore_from_tensors(self, restored_tensors: Mapping[str, tf.Tensor]) -> None:
        _require_eager()
        if states.KEY in restored_tensors:
            self._restore_state(restored_tensors)
        else:
            self.resume_at(*(restored_tensors[x].numpy().decode() for x in ("stream", "position")))


def _closer(numbers: Sequence[int]) -> Callable[[], None]:
    """Holds no reference to the iterator, so that dropping that closes its sessions."""

    def close() -> None:
        for number in numbers:
            library.native.tfio_close_stream(ctypes.c_int64(number))

    return close


def _require_eager() -> None:
    if not tf.executing_eagerly():
        raise NotImplementedError("Save and restore a stream's iterator outside tf.function.")
