"""The iterator of a stream. See Note [Read, delivered, processed] in core/stream/ledger.h."""

from __future__ import annotations

import atexit
import ctypes
import random
import weakref
from collections.abc import Callable, Mapping
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.pipeline import stages
from tensorflow_io.python.ops.pipeline.stream_plan import StreamPlan
from tensorflow_io.python.ops.runtime import errors, library, workers

_POSITION = "tfio-position/1"

# Registered after the bridge's hook, so it runs while Python clients can still commit.
atexit.register(lambda: library.native.tfio_close_streams(not workers.program_failed()))


class _Reporting(tf.data.Iterator):
    """Strips each element's mark, and reports it. This much also works inside `tf.function`."""

    def __init__(self, marked: Any, session: tf.Tensor) -> None:
        self._marked, self._session = marked, session

    @property
    def element_spec(self) -> Any:
        return self._marked.element_spec[0]

    @property
    def _type_spec(self) -> tf.TypeSpec:
        return _ReportingSpec(self._marked.element_spec)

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
            lambda: stages.optional(self.element_spec, self._deliver(*marked.get_value())),
            lambda: tf.experimental.Optional.empty(self.element_spec),
        )

    def _ask(self, get: Callable[[], Any]) -> Any:
        # Asking for more is what shows that the last element has been dealt with.
        with tf.control_dependencies(self._report(-1)):
            return get()

    def _deliver(self, element: Any, marks: tf.Tensor) -> Any:
        self._report(tf.reduce_max(marks) if marks.shape.rank else marks)
        return element

    def _report(self, count: Any) -> list[tf.Operation]:
        op = library.ops.io_stream_report(self._session, count)
        return [] if op is None else [op]


class _ReportingSpec(tf.TypeSpec):
    value_type = _Reporting

    def __init__(self, marked_spec: Any) -> None:
        self._marked_spec = marked_spec

    def _serialize(self) -> tuple[Any, ...]:
        return (self._marked_spec,)

    @property
    def _component_specs(self) -> Any:
        return tf.data.IteratorSpec(self._marked_spec), tf.TensorSpec([], tf.int64)

    def _to_components(self, value: _Reporting) -> Any:
        return value._marked, value._session

    def _from_components(self, components: Any) -> _Reporting:
        return _Reporting(*components)


class StreamIterator(_Reporting):
    """Its checkpoint is the position after the last element that it gave, and nothing else.

    So saving never waits for an idle stream, and no prefetched record or error is stored.
    """

    def __init__(self, plan: StreamPlan) -> None:
        self._plan, self._spec = plan, plan.spec(tracked=True)
        self._number = random.SystemRandom().randrange(1, 1 << 63)
        self._identity = f"{plan.stream.name}, shard {plan.shard[1]} of {plan.shard[0]}"
        self._start = f"{_POSITION} {self._number} 0"
        self._saved: str | None = None
        self._ended = self._failed = False
        self._close = _closer(self._number)
        weakref.finalize(self, self._close).atexit = False
        self._position()  # Connects.
        super().__init__(
            iter(plan.lower(self._start, marked=True)), tf.constant(self._number, tf.int64)
        )

    def commit(self) -> None:
        """With `commit="checkpoint"`, commits the position of the last checkpoint of this iterator.

        Call it once that checkpoint is written. It returns when the server has stored the position.
        """
        if self._plan.stream.options.commit != "checkpoint":
            raise ValueError("commit() is for a stream that was made with commit='checkpoint'.")
        if self._saved is None:
            raise ValueError("Save a checkpoint of this iterator first: only that is committed.")
        with errors.opening():
            library.ops.io_stream_commit(self._spec, self._saved)

    def _ask(self, get: Callable[[], Any]) -> Any:
        if not tf.executing_eagerly():
            return super()._ask(get)
        if self._failed:
            # The failed read took records with it. Going on from there would lose them.
            self._restart(self._position())
        try:
            return super()._ask(get)
        except tf.errors.OutOfRangeError:
            if not self._ended and self._plan.stream.options.commit != "checkpoint":
                self._start, self._ended = self._position(), True
                self._close()
            raise
        except BaseException:
            self._failed = True
            raise

    def _position(self) -> str:
        if self._ended:
            return self._start
        with errors.opening():
            return library.ops.io_stream_position(self._spec, self._start).numpy().decode()

    def _restart(self, position: str) -> None:
        head, newline, cursors = position.partition("\n")
        version, _, count = head.split(" ")
        self._start = f"{version} {self._number} {count}{newline}{cursors}"
        # In place, since a tf.function may have captured the iterator.
        stages.reset(self._marked, self._plan.lower(self._start, marked=True))
        self._close()
        self._ended = False
        self._position()
        self._failed = False

    def _serialize_to_tensors(self) -> dict[str, tf.Tensor]:
        _require_eager()
        self._saved = self._position()
        return {"stream": tf.constant(self._identity), "position": tf.constant(self._saved)}

    def _restore_from_tensors(self, restored_tensors: Mapping[str, tf.Tensor]) -> None:
        _require_eager()
        identity, position = (
            restored_tensors[key].numpy().decode() for key in ("stream", "position")
        )
        if identity != self._identity:
            raise ValueError(
                f"This checkpoint is of {identity}, not of {self._identity}. Restore it with the "
                "same stream and shard, or start a new iterator."
            )
        self._restart(position)
        self._saved = self._start


def _closer(number: int) -> Callable[[], None]:
    """Holds no reference to the iterator, so that dropping that closes its session."""
    return lambda: library.native.tfio_close_stream(ctypes.c_int64(number))


def _require_eager() -> None:
    if not tf.executing_eagerly():
        raise NotImplementedError("Save and restore a stream's iterator outside tf.function.")
