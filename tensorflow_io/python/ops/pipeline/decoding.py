"""Keeps the decoding of samples at the end of a graph, for as long as that changes no result.

Note [Decoding comes last]
Decoding is a map. A dataset that ends in it also keeps the graph of its encoded rows. A step that
only picks rows is added to that graph, and the map is put back on top. A function that such a step
takes is first made one of the encoded rows, which works unless it looks at a decoded column.
"""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.pipeline import building, columns, draws, keys, stages
from tensorflow_io.python.ops.pipeline.functions import Function
from tensorflow_io.python.ops.readers import samples
from tensorflow_io.python.ops.runtime.internals import structure
from tensorflow_io.python.plan import shuffling
from tensorflow_io.python.plan.graph import Step
from tensorflow_io.python.plan.sources import lineage
from tensorflow_io.python.plan.steps import Filter, Map, Prefetch

_IS_GOOD = tf.TensorSpec([], tf.bool)
# For a row that has to be decoded by itself.
_IN_PARALLEL = {"num_parallel_calls": tf.data.AUTOTUNE, "deterministic": True}


@dataclasses.dataclass(frozen=True, eq=False)
class Deferred:
    """Encoded rows, and the steps that are to follow whatever picks among them."""

    rows: Step
    request: samples.Request
    decoding: Map
    later: tuple[Step, ...]
    #: The count of epochs, which all datasets that derive from one source share.
    iterations: dict[Any, Any] = dataclasses.field(default_factory=dict)

    @classmethod
    def of(cls, rows: Step, request: samples.Request) -> Deferred:
        decoder = samples.Decoder(request, rows.spec[1])
        spec = (_IS_GOOD, decoder.spec) if request.skips else decoder.spec
        label = " ".join(["decode", ", ".join(request.codecs)]).strip()

        def decode(pair: Any) -> Any:
            is_good, row = decoder(*pair)
            return (is_good, row) if request.skips else row

        made: Any = {"traced": rows.traced}
        function = _function(label, decode, rows.spec, spec)
        decoding = Map((rows,), spec, function, _IN_PARALLEL, **made)
        if not request.skips:
            return cls(rows, request, decoding, ())
        is_good = _function("is good", lambda pair: pair[0], spec, _IS_GOOD)
        good = Filter((decoding,), spec, is_good, "on_bad_sample='skip'", **made)
        sample = _function("good sample", lambda pair: pair[1], spec, decoder.spec)
        return cls(rows, request, decoding, (good, Map((good,), decoder.spec, sample, **made)))

    @functools.cached_property
    def last(self) -> Step:
        decoded: Step = self.decoding.on(self.rows)
        if not self.decoding.function.is_pure:
            decoded = keys.keyed_map(decoded, 0, self.iterations)
        return shuffling.extended(decoded, self.later)

    def on(self, rows: Step) -> Deferred:
        return dataclasses.replace(self, rows=rows)

    def can_precede(self, method: str) -> bool:
        """Whether a step with no function may act on the encoded rows.

        One that counts may not if bad samples are left out, as it would then give fewer.
        """
        counts = method in ("skip", "take", "even")
        return method in ("repeat", "shard", "shuffle") or (counts and not self.request.skips)

    def followed_by(self, step: Step) -> Deferred | Step:
        """Takes a step that has been planned on `last`."""
        if isinstance(step, Prefetch) or (type(step) is Map and step.function.is_pure):
            return dataclasses.replace(self, later=(*self.later, step))
        if isinstance(step, Filter) and step.predicate.is_pure:
            predicate = self.lifted(keys.inlined(step.predicate))  # type: ignore[arg-type]
            if predicate:
                predicate.label = step.predicate.label
                own: Any = {"inputs": (self.rows,), "spec": self.rows.spec, "predicate": predicate}
                return self.on(dataclasses.replace(step, **own))
        return step

    def picker(self, chosen: Any, argument: str) -> Callable[..., Any] | None:
        """An argument such as `by=`, for the encoded rows."""
        if chosen is None:
            return None
        pick = columns.picker(self.last, chosen, argument)
        if (function := self.lifted(lambda row: tuple(pick(row)))) is None:
            raise ValueError(f"{argument}= cannot look at a column that is decoded. Use another.")
        return stages.whole(keys.inlined(function), self.rows.spec)

    def lifted(self, call: Callable[[Any], Any]) -> Function | None:
        """A function of a finished row as one of an encoded row, unless it needs the decoding."""
        maps = [self.decoding, *(step for step in self.later if isinstance(step, Map))]

        def composed(row: Any) -> Any:
            for step in maps:
                row = keys.inlined(step.function)(row)  # type: ignore[arg-type]
            return call(row)

        whole = Function(stages.whole(composed, self.rows.spec), self.rows.spec)
        needed = _ancestors(whole.concrete.graph.outputs)
        if any(op.type == samples.OP for op in needed):
            return None

        def pruned(flat: Any) -> Any:
            return tuple(draws.replay(whole.concrete, flat, only=needed))

        return whole.remade(pruned, whole.input_spec, whole.output_spec)


def deferred(source: Any, assemble: Any, request: samples.Request, names_rows: bool) -> Deferred:
    """Without `names_rows`, `assemble` gives the origins itself."""
    return Deferred.of(building.first_step(source, assemble, names_rows), request)


def skipped(last: Step) -> int:
    functions: list[Any] = [function for step in lineage(last) for function in step.functions]
    ops = (op for each in functions if each.decodes for op in each.concrete.graph.get_operations())
    return samples.skipped({op.get_attr("token").decode() for op in ops if op.type == samples.OP})


def _function(label: str, call: Callable[[Any], Any], given: Any, wanted: Any) -> Function:
    """Unlike a user's function, it keeps a list a list, so that a batch of them is ragged."""

    def on_flat(flat: Any) -> Any:
        row = call(structure.from_compatible_tensor_list(given, flat))
        return tuple(structure.to_tensor_list(wanted, row))

    return Function.of_flat(label, on_flat, given, wanted)


def _ancestors(tensors: Any) -> set[tf.Operation]:
    found: set[tf.Operation] = set()
    pending = [each.op for each in tensors]
    while pending:
        if (op := pending.pop()) not in found:
            found.add(op)
            pending += [*(each.op for each in op.inputs), *op.control_inputs]
    return found
