"""The lowering of b63f3bc, for the checkpoints that it wrote. It is loaded only to restore one.

Those hold tf.data's own state, which fits only the very stages that it was saved from. That release
planned a chain of eight kinds of step from one source, and left all after it to TensorFlow. Its
`tfio-plan/1` fingerprint has a signature for each step of that chain, whose wording is fixed.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.pipeline import (
    iterator,
    polling,
    stages,
    states,
    stock,
    vectorize,
)
from tensorflow_io.python.ops.pipeline.flow import Groups, Mode, Start, staged
from tensorflow_io.python.ops.pipeline.forms import Chunks, Flow
from tensorflow_io.python.ops.pipeline.lowering import Lowering
from tensorflow_io.python.ops.pipeline.ranges import Indexed
from tensorflow_io.python.ops.readers import provenance
from tensorflow_io.python.ops.readers.rows import TableRows
from tensorflow_io.python.ops.runtime import internals
from tensorflow_io.python.ops.runtime.internals import Dataset, nest
from tensorflow_io.python.plan import shuffling
from tensorflow_io.python.plan.graph import Step, rewrite
from tensorflow_io.python.plan.grouping import Batch
from tensorflow_io.python.plan.sources import GlobalShuffle, Opaque, Records, Rows
from tensorflow_io.python.plan.steps import Map, Prefetch, Repeat, Shard, Shuffle, Skip, Slice, Take

_PLANNED = (Map, Prefetch, Repeat, Shuffle, Skip, Take, Shard, Batch)
_VECTORIZED = frozenset(
    """
    Abs AddN AddV2 All Any ArgMax ArgMin Atan2 BiasAdd BitwiseAnd BitwiseOr BitwiseXor Cast Ceil
    ConcatV2 Cos Cumsum DivNoNan Equal Exp ExpandDims Expm1 Floor FloorDiv FloorMod Greater
    GreaterEqual Identity IsFinite IsInf IsNan LeftShift Less LessEqual Log Log1p LogicalAnd
    LogicalNot LogicalOr MatMul Max Maximum Mean Min Minimum Mul Neg NotEqual OneHot Pack Pad Pow
    Prod RealDiv Reciprocal Relu Reshape ReverseV2 RightShift Round Rsqrt SelectV2 Shape Sigmoid
    Sign Sin Slice Softmax Split Sqrt Square SquaredDifference Squeeze StridedSlice Sub Sum Tanh
    Tile Transpose Unpack
    """.split()  # noqa: SIM905
)


class Chain(stock.Lowered):
    """The planned steps of one source."""

    fingerprint: str
    #: The bytes in an element, if the iterator added a prefetch; and whether the chain repeats.
    element_bytes: int | None
    repeats: bool

    def map(self, *args: Any, **kwargs: Any) -> Dataset:
        """A stock method such as `unbatch` calls this, and so made the chain longer."""
        mapped = super().map(*args, **kwargs)
        longer = Chain(mapped, dataclasses.replace(self._last, spec=mapped.element_spec))
        longer.fingerprint = self.fingerprint + " | map"
        return longer


class _Scanned(Chunks):
    def held_groups(self, size: int, drop_remainder: bool) -> Groups:
        """The stock `rebatch`, which it used, begins with a map that does nothing."""
        build = staged(self.groups.build, stages.Mapping(lambda ids: ids))
        return self.with_flat(build).held_groups(size, drop_remainder)


class _Fingerprint(internals.Trackable):
    def __init__(self, texts: Sequence[str], advice: str | None) -> None:
        self._texts, self._advice = texts, advice

    def _serialize_to_tensors(self) -> dict[str, tf.Tensor]:
        return {"plan": tf.constant(self._texts[0])}

    def _restore_from_tensors(self, restored_tensors: Mapping[str, tf.Tensor]) -> None:
        advice = self._advice or (
            "This iterator checkpoint was saved from a different dataset. Restore it with the same "
            "data, steps, TFIO_OPTIMIZE and TFIO_MEMORY_BUDGET_BYTES, or start a new iterator."
        )
        if (text := restored_tensors["plan"].numpy().decode()) not in self._texts:
            raise ValueError(f"{advice}\n  saved: {text}\n  now:   {self._texts[0]}")


def estimated(last: Step) -> Step:
    """The graph with the orders that trusted the estimated size of a row."""
    return rewrite(last, lambda x: x.as_estimated() if isinstance(x, GlobalShuffle) else x)


def lowerings(last: Step) -> list[Dataset]:
    """Those that it may have had. Maps ran once per row if a plan was made again, as by fit."""
    return [_lower(last, vectorizes) for vectorizes in (True, False)]


def check_fingerprint(restored: Any, last: Step) -> None:
    """Only an iterator straight from a chain had one."""
    if texts := [each.fingerprint for each in lowerings(last) if isinstance(each, Chain)]:
        source: Any = _source(last)
        # A checkpoint counts an object as restored only while that object lives.
        restored.fingerprint = _Fingerprint(texts, source.reader.unresumable)
        internals.adopt_child(restored, "tfio_plan", restored.fingerprint)


def descriptions(last: Step) -> list[str]:
    """What a checkpoint of `tfio.fit` may call the pipeline."""

    def describe(dataset: Dataset) -> str:
        return " > ".join(reversed([*map(one, stock.stages_of(dataset, into_ours=False))]))

    def one(each: Any) -> str:
        if isinstance(each, Chain):
            return each.fingerprint
        return (
            descriptions(each._last)[0] if isinstance(each, stock.OfGraph) else stock.describe(each)
        )

    return [describe(each) for each in lowerings(last)]


def for_iteration(last: Step, saved_often: bool) -> Dataset:
    """From here on, every iterator of the dataset has this lowering."""
    if states.RELEASE not in last.lowered:
        last.lowered[states.RELEASE] = _lower(last, True)
    dataset = last.lowered[states.RELEASE]
    if not isinstance(dataset, Chain) or dataset.element_bytes is None:
        return dataset
    options = tf.data.Options()
    options.autotune.enabled = False
    if not dataset.repeats:
        options.experimental_optimization.apply_default_optimizations = False
    few = saved_often or dataset.element_bytes >= iterator.SMALL_ELEMENT_BYTES
    ahead = iterator.LARGE_ELEMENTS_AHEAD if few else iterator.SMALL_ELEMENTS_AHEAD
    return dataset.prefetch(ahead).with_options(options)


def _source(last: Step) -> Step:
    first = shuffling.chain(last)[0]
    first = first.made_from[0] if isinstance(first, Opaque) and first.made_from else first
    return first.input if isinstance(first, GlobalShuffle) else first


def _lower(last: Step, vectorizes: bool) -> Dataset:
    first, later = shuffling.chain(last)
    if isinstance(first, Records) and shuffling.divides_partitions(last):
        return stock.Lowered(_stream(first, later), last)
    # Arrow's record batches were a step of the chain, which left the fingerprint as it was.
    is_regrouped = isinstance(first, Opaque) and first.name == "record batches"
    if (isinstance(first, Rows | GlobalShuffle) or is_regrouped) and all(
        type(step) in _PLANNED for step in later
    ):
        first = first.as_estimated() if isinstance(first, GlobalShuffle) else first
        return _chain(last, first, later, vectorizes)
    if isinstance(last, Opaque) and (last.stock is None or len(last.made_from) != 1):
        return last.dataset
    inputs = last.made_from if isinstance(last, Opaque) else last.inputs
    return _stock(last, *(_lower(each, vectorizes) for each in inputs))


def _stock(step: Any, *inputs: Dataset, original: bool = True) -> Dataset:
    """tf.data deletes a map that does nothing, unless that calls a function as a replay did."""
    if isinstance(step, Shuffle):
        return stages.shuffle(inputs[0], step.size, step.reshuffle, step.seeds)
    if original and any(each.is_identity for each in step.functions if isinstance(step, Map)):
        same = inputs[0].map(stages.whole(lambda row: row, inputs[0].element_spec), **step.options)
        return stages.as_spec(same, step.spec)
    return step.stock(*inputs)


def _chain(last: Step, first: Any, later: list[Any], vectorizes: bool) -> Chain:
    source: Any = _source(last)
    reader, is_shuffled = source.reader, isinstance(first, GlobalShuffle)
    kind = "scan" if reader.count is None else "ranges"
    size = "whole" if reader.is_resident() else "blocks"
    signatures = ["tfio-plan/1", f"{kind} {size} {'?' if reader.count is None else reader.count}"]
    if is_shuffled:
        signatures += [first.signature, *["epochs"] * (first.epochs != 1)]
        later = _with_skips_first(later)

    flow: Any = Lowering(Mode(measuring=False)).flow(dataclasses.replace(first))
    if isinstance(flow, Chunks):
        flow = _Scanned(**{x.name: getattr(flow, x.name) for x in dataclasses.fields(Chunks)})
    element_bytes = reader.rows.row_bytes if source.is_rewritten else None
    is_open = source.is_rewritten and not isinstance(first, Opaque)
    # The maps that have come since the last step that picked rows, and so were not replayed.
    originals: list[Step] = []

    def single_rows() -> Dataset:
        rows = flow.but(waiting=()).elements()
        found = stages.as_spec(rows.build(Start()), rows.held)
        for each, _ in flow.waiting:
            found = _stock(each, found, original=vectorizes and each in originals)
        return found

    dataset = None if is_open else single_rows()
    for step in later:
        label = "repeat()" if isinstance(step, Repeat) else step.label
        planned = _planned(flow, step, vectorizes) if dataset is None else None
        if planned is None:
            dataset = _stock(
                step, single_rows() if dataset is None else dataset, original=vectorizes
            )
        else:
            originals = [*originals, step] if isinstance(step, Map | Prefetch) else []
            how = "range" if isinstance(planned, Indexed) else "ids"
            label += " gathered" if isinstance(step, Batch) else f" {how}"
            flow = planned.but(length=step.length).shared(True)
            if isinstance(step, Batch):
                dataset, element_bytes = single_rows(), step.size * reader.rows.row_bytes
        if isinstance(step, Map):
            element_bytes = None
        signatures.append(label.partition("(")[0] if isinstance(step, Map | Prefetch) else label)

    dataset = single_rows() if dataset is None else dataset
    if source.is_share or any(isinstance(step, Shard) and step.count != 1 for step in later):
        dataset = dataset.with_options(stages.no_automatic_sharding())
    if reader.rows.source and reader.rows.source.division:
        signatures.append(reader.rows.source.division)
    if reader.unresumable:
        signatures.append(provenance.spec_of(reader.rows).partition("\n")[0])
    only_table = isinstance(reader.rows, TableRows) and not any(step.functions for step in later)
    if not only_table and (element_bytes or 0) >= iterator.SMALL_ELEMENT_BYTES:
        element_bytes = None
    chain = Chain(dataset, last)
    chain.fingerprint, chain.element_bytes = " | ".join(signatures), element_bytes
    chain.repeats = any(isinstance(step, Repeat) for step in later)
    return chain


def _planned(flow: Any, step: Any, vectorizes: bool) -> Flow | None:
    """The flow after a step, if b63f3bc took the step on row ids."""
    if isinstance(step, Map):
        function: Any = step.function
        ops = function.concrete.graph.get_operations()
        return None if any(op.op_def.is_stateful for op in ops) else flow.map(step, function)
    if isinstance(step, Prefetch):
        return flow.prefetch(step, step.size)
    if isinstance(step, Slice):
        return flow.slice(step, step.kept)
    if isinstance(step, Repeat):
        return flow.repeat(step, step.count)
    if isinstance(step, Shuffle):
        shuffled = flow.shuffle(step)
        return shuffled if shuffled.reader else None
    if (
        all(vectorizes and _was_vectorized(x) for x in flow.functions)
        and flow.batched()[1] is not None
    ):
        return flow.batch(step, step.size, step.drop_remainder)
    return None


def _was_vectorized(function: Any) -> bool:
    specs = nest.flatten(function.input_spec)
    if not all(isinstance(x, tf.TensorSpec) for x in specs + nest.flatten(function.output_spec)):
        return False
    graph = function.concrete.graph
    varying = {tensor.op for tensor in graph.inputs[: len(specs)]}
    for op in graph.get_operations():
        if any(tensor.op in varying for tensor in op.inputs):
            varying.add(op)
            if op.type not in _VECTORIZED:
                return False
        if op in varying and not all(tensor.shape.num_elements() for tensor in op.outputs):
            return False
    return True


def _with_skips_first(later: list[Any]) -> list[Any]:
    """After a global shuffle, each `skip` put the slices first, and counted batches in rows."""
    steps: list[Any] = []
    for new in later:
        steps.append(new)
        if not isinstance(new, Skip) or new.count < 0:
            continue
        slices: list[Any] = []
        others: list[Any] = []
        scale = 1
        for step in steps:
            if isinstance(step, Repeat | Shuffle) or (scale > 1 and isinstance(step, Take | Shard)):
                break
            if isinstance(step, Skip):
                slices.append(dataclasses.replace(step, count=min(step.count * scale, 1 << 62)))
            else:
                (slices if isinstance(step, Slice) else others).append(step)
                scale *= step.size if isinstance(step, Batch) else 1
        else:
            steps = slices + others
    return steps


def _stream(source: Records, later: list[Any]) -> Dataset:
    """A stream below a step that hid its deliveries."""
    decoder = source.stream.options.decoder
    skips = bool(decoder and decoder.skips)
    waiting = [step for step in later if isinstance(step, Map | Prefetch)]
    count = next((n for n, step in enumerate(later) if step not in waiting), len(later))
    batch = later[count] if count < len(later) and type(later[count]) is Batch else None
    functions = [function for step in later[:count] for function in step.functions]
    outputs = [spec for function in functions for spec in nest.flatten(function.output_spec)]
    stackable = all(isinstance(x, tf.TensorSpec | tf.RaggedTensorSpec) for x in outputs)
    if not (batch and source.is_rewritten and stackable) or (batch.drop_remainder and skips):
        batch, functions, count = None, [], -1

    def finish(polled: Any) -> Any:
        rows = polling.records_in(source.stream, polled)[0]
        for each in functions:
            rows = tf.map_fn(each.on_value, rows, fn_output_signature=each.output_spec)
        return rows

    cut = {"batch": batch.size, "drop_remainder": int(batch.drop_remainder)} if batch else {}
    dataset = polling.polls(polling.spec_of(source, None, **cut), "").map(stages.ours(finish))
    if skips:
        dataset = dataset.filter(stages.ours(lambda *rows: vectorize.row_count(rows) > 0))
    if batch:
        dataset = stages.as_spec(dataset, batch.spec)
        prefetches = any(isinstance(step, Prefetch) for step in later[:count])
        dataset = dataset.prefetch(tf.data.AUTOTUNE) if prefetches else dataset
    else:
        dataset = dataset.unbatch()
    for step in later[count + 1 :]:
        dataset = step.stock(dataset)
    return dataset.with_options(stages.no_automatic_sharding())
