"""The iterator of a bounded pipeline."""

from __future__ import annotations

import base64
import functools
import itertools
import json
import operator
import threading
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.pipeline import (
    locating,
    lowering,
    marks,
    saved_stages,
    stages,
    states,
)
from tensorflow_io.python.ops.pipeline.direct import DirectReading
from tensorflow_io.python.ops.pipeline.flow import Start
from tensorflow_io.python.ops.pipeline.forms import Elements
from tensorflow_io.python.ops.pipeline.lowering import Lowering, mode_of
from tensorflow_io.python.ops.readers.rows import TableRows
from tensorflow_io.python.ops.runtime import internals, workers
from tensorflow_io.python.ops.runtime.internals import Dataset
from tensorflow_io.python.plan import cursor, shuffling
from tensorflow_io.python.plan.graph import Step, steps_of, walk
from tensorflow_io.python.plan.sources import Rows
from tensorflow_io.python.plan.steps import Repeat, WithOptions

Pack = Callable[[Sequence[tf.Tensor]], Any]

# Below this, timing each stage for the autotuner costs more than running the stage.
SMALL_ELEMENT_BYTES = 256 << 10
SMALL_ELEMENTS_AHEAD, LARGE_ELEMENTS_AHEAD = 16, 2
_PLAIN = "plain"


class PlannedIterator(states.Stateful, internals.LazyIterator):
    """TensorFlow's own iterator, with a state that is JSON data.

    If the graph has marks, its last stage writes each element's to a register as it is delivered,
    also inside `tf.function`. Otherwise the state is the one that tf.data saves.

    Args:
        last: The graph.
        saved_often: Whether to keep tf.data's own state small, and still until the first element.
    """

    #: Which lowering tf.data's own state is of, or None if the state is a mark.
    lowering: str | None

    def __init__(self, last: Step, saved_often: bool = False) -> None:
        workers.watch_interrupts()
        self._last = self._graph = last
        self._saved_often, self._pack = saved_often, packer(last.spec, itertools.count())
        super().__init__(last.spec)
        #: What gathers the batches until tf.data takes over. See Note [Direct batches].
        self._direct: DirectReading | None = None
        self._direct_lock = threading.RLock()
        # Once a dataset has been restored from b63f3bc, that lowering counts its epochs.
        if states.RELEASE in last.lowered or not cursor.is_marked(last):
            self._register = stages.Register()
            self._attach(
                self._unmarked(states.RELEASE if states.RELEASE in last.lowered else _PLAIN)
            )
        elif not self._start_direct(start := Start(shuffling.next_iteration(last))):
            self._start_marked(start)

    def _start_direct(self, start: Start) -> bool:
        """Says whether the graph allows it."""
        mode = mode_of(self._graph, marked=True, row_by_row=False)
        flow = Lowering(mode).elements(self._graph)
        if not flow.direct or mode.as_written or not flow.direct.are_small:
            return False
        if not (pack := packer(self._last.spec, iter(flow.direct.columns))):
            return False
        self.lowering, self._start, self._runs_ahead = None, start, False
        self._direct, self._pack_direct = flow.direct.reading(start.mark), pack
        return True

    def _start_stages(self) -> None:
        with self._direct_lock, internals.eagerly(True), tf.device(None):
            if self._direct:
                self._start_marked(Start(self._start.iteration, self._direct.mark))
                self._direct = None

    def _start_marked(self, start: Start) -> None:
        # Building a dataset can take longer than a short epoch. So an iterator that is dropped
        # leaves its dataset for the next one.
        spare = [] if start.mark else self._last.lowered.setdefault("spare", [])
        self._register, marked = spare.pop() if spare else (stages.Register(), None)
        marked = self._marked(start, built=marked)
        self._attach(marked)
        self._register.write(stages.int64([]))
        if not shuffling.counters(self._last):
            # A tf.function that has captured the resource may outlive this object.
            weakref.finalize(internals.resource_of(self), spare.append, (self._register, marked))

    def get_state(self) -> dict[str, Any]:
        """The place after the last element that was delivered, as JSON data.

        Examples:
            >>> iterator = iter(batches)
            >>> first = next(iterator)
            >>> state = iterator.get_state()
        """
        state = states.identity(self._graph)
        if self.lowering:
            data = saved_stages.save(self).data
            return state | {"lowering": self.lowering, "tf.data": base64.b64encode(data).decode()}
        return state | {"iteration": self._start.iteration, "mark": self._mark()}

    def resume(self, state: Mapping[str, Any], *, same_maps: bool) -> None:
        graph = states.with_orders(self._last, state.get("orders", []))
        cursor.check(state, graph, same_maps=same_maps)
        self._graph = graph
        if "mark" in state:
            self._last.lowered.pop(states.RELEASE, None)
            iteration = shuffling.next_iteration(self._last, after=state["iteration"])
            start = Start(iteration, state["mark"])
            if not (self._direct and self._start_direct(start)):
                self._restart(self._marked(start))
        else:
            data = base64.b64decode(state["tf.data"])
            self._restore_stages(state["lowering"], tf.io.parse_tensor(data, tf.variant))

    def resume_released(self, variants: tf.Tensor) -> None:
        states.released().check_fingerprint(self, self._last)
        self._graph = self._last
        self._restore_stages(states.RELEASE, variants)

    def _restore_stages(self, name: str, variants: tf.Tensor) -> None:
        for each in states.released().lowerings(self._graph) if name == states.RELEASE else [None]:
            if each is not None:
                self._graph.lowered[name] = each
            self._restart(self._unmarked(name))
            try:
                return saved_stages.restore(self, variants)
            except tf.errors.OpError as error:
                cause = error.message
        raise ValueError(
            "tf.data cannot restore this state. It was saved from a different dataset, or with "
            f"another TensorFlow release, TFIO_OPTIMIZE or TFIO_MEMORY_BUDGET_BYTES. ({cause})"
        )

    def _unmarked(self, name: str) -> Dataset:
        self._start_stages()
        self.lowering = name
        last = self._graph
        if name == states.RELEASE:
            dataset = states.released().for_iteration(last, self._saved_often)
        else:
            flow = Lowering(mode_of(last)).elements(last)
            dataset = _tuned(lowering.lower(last), last, flow, self._saved_often)
        if not self._saved_often:
            return dataset
        options = tf.data.Options()
        options.experimental_warm_start = False
        return dataset.with_options(options)

    def _marked(self, start: Start, row_by_row: bool = False, built: Any = None) -> Dataset:
        last = self._graph
        flow = Lowering(mode_of(last, marked=True, row_by_row=row_by_row)).elements(last)
        self.lowering, self._start, self._runs_ahead = None, start, flow.runs_ahead
        if built is not None:
            self._mark_spec = built.mark_spec
            return built
        dataset = _tuned(lowering.with_options(flow.build(start), last), last, flow, False)
        self._mark_spec = dataset.element_spec[1]
        if (key := ("noting", flow.mode)) not in last.lowered:
            last.lowered[key] = stages.traced(self._noting(self._register), dataset.element_spec)[0]
        noted = stages.apply_traced(dataset, last.lowered[key], last.spec, [self._register.handle])
        options = tf.data.Options()
        # Nothing may run ahead of the stage that notes a delivery, or overtake before it.
        options.experimental_optimization.inject_prefetch, options.deterministic = False, True
        # Nor should the first rows be read by an iterator that is about to be restored.
        options.experimental_warm_start = False
        built = noted.with_options(options)
        built.mark_spec = self._mark_spec
        return built

    @staticmethod
    def _noting(register: stages.Register) -> Callable[[Any], Any]:
        def note(element: Any) -> Any:
            register.write(marks.as_line(element[1]))
            return element[0]

        return note

    def _mark(self) -> Any:
        if direct := self._direct:
            return direct.mark
        line = self._register.read().numpy()
        return marks.from_line(line, self._mark_spec) if len(line) else self._start.mark

    def _restart(self, dataset: Dataset) -> None:
        # The same iterator is restarted, since a tf.function may have captured it.
        self._dataset = stages.restart(self, dataset)
        self._register.write(stages.int64([]))

    def _next_internal(self) -> Any:
        try:
            with self._direct_lock:
                direct = self._direct if internals.is_eager_on_any_device() else None
                # Asking whether ops run at once costs as much as the rest of a gathered batch.
                if direct and (direct.has_gathered or internals.runs_ops_at_once()):
                    return self._pack_direct(direct.next())
            if not self._pack or not internals.runs_ops_at_once():
                return super()._next_internal()
            # TensorFlow's own method would walk the element spec for each element, at twice the
            # cost.
            return self._pack(self._get_next(internals.resource_of(self)))
        except (tf.errors.InvalidArgumentError, tf.errors.DataLossError) as error:
            locating.blame_long_text(self._graph, error)
            if self.lowering or not self._runs_ahead:
                raise
        # One bad row has failed its whole chunk. Row by row, all that come before it are delivered.
        self._restart(self._marked(Start(self._start.iteration, self._mark()), row_by_row=True))
        return self._next_internal()

    @functools.cached_property
    def _get_next(self) -> Callable[[tf.Tensor], Any]:
        return internals.next_op(self._last.spec)

    def _serialize_to_tensors(self) -> dict[str, tf.Tensor]:
        return self._state_tensors()

    def _restore_from_tensors(self, restored_tensors: Mapping[str, tf.Tensor]) -> Any:
        return self._restore_state(restored_tensors)

    def _copy_trackable_to_cpu(self, object_map: dict[Any, Any]) -> None:
        object_map.setdefault(self, _Copy()).tensors = self._serialize_to_tensors()

    def _save(self) -> tf.Tensor:
        """What the `save` of a NumPy iterator gives."""
        return tf.constant(json.dumps(self.get_state()))

    def _restore(self, state: Any) -> None:
        text = tf.convert_to_tensor(state).numpy()
        if text.startswith(b"{"):
            self.resume(json.loads(text), same_maps=False)
        else:
            self._restart(self._unmarked(states.RELEASE))
            super()._restore(state)


class _Copy(internals.SavedAsIterator):
    """What an asynchronous checkpoint writes in the place of the iterator."""

    tensors: dict[str, tf.Tensor]

    def _serialize_to_tensors(self) -> dict[str, tf.Tensor]:
        return self.tensors

    def _restore_from_tensors(self, restored_tensors: Mapping[str, tf.Tensor]) -> None:
        self.tensors = dict(restored_tensors)


def _tuned(dataset: Dataset, last: Step, flow: Elements, saved_often: bool) -> Dataset:
    """Set here rather than on the dataset, where later steps would inherit it."""
    size, steps = flow.element_bytes, list(walk(last))
    # A table or codec works ahead by itself, which leaves the autotuner nothing to do but hold up
    # the end of an epoch, for as long as its thread happens to sleep.
    only_tables = not any(step.functions for step in steps) and all(
        isinstance(step.reader.rows, TableRows) for step in steps_of(last, Rows)
    )
    is_small = size is not None and size < SMALL_ELEMENT_BYTES
    decodes = any(function.decodes for step in steps for function in step.functions)
    if size is None or not (is_small or only_tables or decodes) or steps_of(last, WithOptions):
        return dataset.prefetch(tf.data.AUTOTUNE) if flow.mode.marked else dataset
    options = tf.data.Options()
    options.autotune.enabled = False
    # Rewriting the graph takes longer than an epoch's share of what it could save. But it fuses a
    # shuffle with a repeat, and the order has to be that of stock tf.data.
    if flow.mode.marked or not steps_of(last, Repeat):
        options.experimental_optimization.apply_default_optimizations = False
    ahead = SMALL_ELEMENTS_AHEAD if is_small and not saved_often else LARGE_ELEMENTS_AHEAD
    return dataset.prefetch(ahead).with_options(options)


def packer(spec: Any, places: Iterator[int]) -> Pack | None:
    """Builds an element from its flat tensors. None unless it is tuples and dicts of dense ones."""
    if isinstance(spec, tf.TensorSpec):
        return operator.itemgetter(next(places))
    if type(spec) is tuple:
        items = [packer(each, places) for each in spec]
        packers = [pack for pack in items if pack]
        whole = len(packers) == len(items)
        return (lambda flat: tuple([pack(flat) for pack in packers])) if whole else None
    if type(spec).__name__ in ("dict", "OrderedDict"):
        # Tensors come in the order of the sorted keys, but the dict keeps an order of its own.
        if len(spec) > 1 and all(isinstance(each, tf.TensorSpec) for each in spec.values()):
            place_of, make, keys = {key: next(places) for key in sorted(spec)}, type(spec), [*spec]
            pick = operator.itemgetter(*(place_of[key] for key in keys))
            return lambda flat: make(zip(keys, pick(flat), strict=False))
        by_key = {key: packer(spec[key], places) for key in sorted(spec)}
        pairs = [(key, pack) for key in spec if (pack := by_key[key])]
        kind, whole = type(spec), len(pairs) == len(spec)
        return (lambda flat: kind([(key, pack(flat)) for key, pack in pairs])) if whole else None
    return None
