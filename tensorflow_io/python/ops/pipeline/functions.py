"""A function of the user's, traced once so that it can be applied to rows or batches."""

from __future__ import annotations

import copy
import functools
import hashlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.pipeline import draws, stages, vectorize
from tensorflow_io.python.ops.pipeline.batch_rules import Unbatchable
from tensorflow_io.python.ops.readers import samples
from tensorflow_io.python.ops.runtime import internals
from tensorflow_io.python.ops.runtime.internals import structure

# These differ between processes or TensorFlow releases, though the function is the same.
_UNSTABLE_ATTRIBUTES = (
    "token",
    "shared_name",
    "container",
    "seed",
    "seed2",
    "output_shapes",
    "asset",
)
STATEFUL = "it is random or has state"
_PASS_THROUGH = ("Identity", "EnsureShape")


class Function:
    def __init__(
        self, function: Callable[..., Any], input_spec: Any, caller: str = "Dataset.map()"
    ) -> None:
        self.label = getattr(function, "__name__", type(function).__name__)
        self.input_spec = input_spec
        self.concrete, self.output_spec = internals.trace(function, input_spec, caller)
        self._batched: dict[str, Any] = {}
        #: The spec of what the user's function gives, if this one gives more.
        self._result_spec: Any = None
        self._made_of: Function | None = None

    @classmethod
    def of_flat(cls, label: str, call: Any, input_spec: Any, output_spec: Any) -> Function:
        """`call` takes and gives the flat tensors of these specs."""
        flat = stages.flat_spec(input_spec)
        made = cls(stages.whole(call, flat), flat)
        made.label, made.input_spec, made.output_spec = label, input_spec, output_spec
        return made

    def remade(self, call: Callable[[Any], Any], input_spec: Any, output_spec: Any) -> Function:
        """Another function of the same name, given as one of flat tensors."""
        other = Function.of_flat(self.label, call, input_spec, output_spec)
        # A py_function lives only as long as the graph that it was first traced in.
        other._made_of = self
        return other

    @functools.cached_property
    def _stateful_ops(self) -> list[tf.Operation]:
        return list(_stateful_in(self.concrete.graph))

    @property
    def outside_state(self) -> list[str]:
        return sorted({op.type for op in self._stateful_ops})

    @property
    def is_pure(self) -> bool:
        return not self._stateful_ops

    @functools.cached_property
    def decodes(self) -> bool:
        """Whether it decodes samples, which costs far more than any stage does."""
        return any(op.type == samples.OP for op in self.concrete.graph.get_operations())

    @property
    def draws_freely(self) -> bool:
        ops = self._stateful_ops
        return bool(ops) and all(draws.seeds_of(op) == (0, 0) for op in ops)

    @property
    def program_seed(self) -> int:
        """What `tf.random.set_seed` gave its draws, or 0."""
        return next((seeds[0] for op in self._stateful_ops if (seeds := draws.seeds_of(op))), 0)

    @functools.cached_property
    def passed_through(self) -> list[int | None]:
        """For each tensor that it gives, the number of the one that it took, if it is the same."""
        graph, origins = self.concrete.graph, []
        numbers = {tensor.name: number for number, tensor in enumerate(graph.inputs)}
        for tensor in graph.outputs:
            while tensor.op.type == "Identity":
                tensor = tensor.op.inputs[0]
            origins.append(numbers.get(tensor.name))
        return origins

    @functools.cached_property
    def is_identity(self) -> bool:
        """tf.data deletes such a map, so it keeps no steps apart."""
        return self.passed_through == [*range(len(self.concrete.graph.inputs))]

    @functools.cached_property
    def digest(self) -> str:
        """It covers ops, constants and captured tensors, but not what a table or variable holds."""
        graph, captured = self.concrete.graph, self.concrete.captured_inputs
        given = [*range(len(graph.inputs) - len(captured)), *map(_content, captured)]
        found = {x.name: _hash(name) for x, name in zip(graph.inputs, given, strict=True)}
        called = {each.signature.name: each for each in graph.as_graph_def().library.function}
        for op in graph.get_operations():
            inputs = [found[each.name] for each in op.inputs]
            own = _hash(_describe(op.node_def, called), inputs)
            for index, output in enumerate(op.outputs):
                passed = op.type in _PASS_THROUGH
                found.setdefault(output.name, inputs[0] if passed else _hash(own, index))
        return _hash([found[each.name] for each in graph.outputs])

    def beside_its_argument(self) -> Function:
        """A function that gives this one's result, and also the element that it was given."""
        both = copy.copy(self)
        both.output_spec, both._batched = (self.output_spec, self.input_spec), {}
        both._result_spec, both.is_identity = self.output_spec, False
        return both

    def on_tensors(self, tensors: Sequence[tf.Tensor]) -> tuple[tf.Tensor, ...]:
        results = tuple(tf.nest.flatten(self.concrete(*tensors)))
        return results if self._result_spec is None else (*results, *tensors)

    def on_value(self, value: Any) -> Any:
        tensors = self.on_tensors(structure.to_tensor_list(self.input_spec, value))
        return structure.from_compatible_tensor_list(self.output_spec, tensors)

    @property
    def replayed(self) -> Callable[..., Any]:
        """A function for a stock method, which does not run the user's Python again."""
        return stages.whole(self.on_value, self.input_spec)

    def on_batch(self, batch: Any) -> Any:
        """Applies it to each row of a batch, for which `batched_spec` has found no obstacle."""
        if self._result_spec is None:
            return vectorize.on_batch(self.concrete, self.output_spec, batch)
        return vectorize.on_batch(self.concrete, self._result_spec, batch), batch

    def batched_spec(self, batch_spec: Any) -> Any:
        """The spec of what `on_batch` gives.

        Raises:
            Unbatchable: With the reason why the function has to run once per row.
        """
        if not (self.is_pure or self.draws_freely):
            raise Unbatchable(STATEFUL)
        vectorize.check_specs(batch_spec, self.output_spec)
        if (key := repr(batch_spec)) not in self._batched:
            self._batched[key] = None

            def attempt(batch: Any) -> Any:
                try:
                    return self.on_batch(batch)
                except Unbatchable as reason:
                    self._batched[key] = str(reason)
                    return 0

            spec = stages.traced(attempt, batch_spec)[1]
            self._batched[key] = self._batched[key] or spec
        if isinstance(self._batched[key], str):
            raise Unbatchable(self._batched[key])
        return self._batched[key]


def _stateful_in(graph: Any) -> Iterator[tf.Operation]:
    for op in graph.get_operations():
        if not op.op_def.is_stateful or op.type == "Assert" or internals.reads_constant_table(op):
            continue
        if op.type in ("StatefulPartitionedCall", "If", "Case", "While"):
            for called in internals.called_graphs(op):
                yield from _stateful_in(called)
        else:
            yield op


def _hash(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _content(tensor: tf.Tensor) -> Any:
    if tensor.dtype in (tf.resource, tf.variant) or tf.is_symbolic_tensor(tensor):
        return tensor.dtype.name
    return hashlib.sha256(tf.io.serialize_tensor(tensor).numpy()).hexdigest()


def _describe(node: Any, called: dict[str, Any]) -> Any:
    """An op and its settings. Those that are zero are left out, as later releases add some."""
    settings = []
    for name, value in sorted(node.attr.items()):
        kind = value.WhichOneof("value")
        if name.startswith("_") or name in _UNSTABLE_ATTRIBUTES or kind in (None, "shape"):
            continue
        if kind == "tensor":
            settings.append(_content(tf.constant(tf.make_ndarray(value.tensor))))
        elif kind == "func" or value.list.func:
            for each in value.list.func or [value.func]:
                nodes = (x for x in called[each.name].node_def if x.op not in _PASS_THROUGH)
                settings.append(sorted(_hash(_describe(x, called)) for x in nodes))
        elif value.list.ByteSize() if kind == "list" else getattr(value, kind):
            settings.append((name, value.SerializeToString(deterministic=True)))
    return node.op, settings
