"""The steps on a stream, and the tf.data pipeline that they lower to.

Lowered for our own iterator, each element travels with a mark: how many records the stream has
given up to and including it. That is how the iterator knows what the program has really received.
"""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.pipeline import stages, vectorize
from tensorflow_io.python.ops.pipeline.batch_rules import Unbatchable
from tensorflow_io.python.ops.pipeline.stages import Dataset, Traced
from tensorflow_io.python.ops.readers.streams.stream import Stream, spec_text
from tensorflow_io.python.ops.runtime import library, settings

_plain = tf.autograph.experimental.do_not_convert


@dataclasses.dataclass(frozen=True)
class Step:
    """A method of Dataset, with the arguments that follow its function, if it takes one."""

    method: str
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    function: Traced | None = None

    def apply(self, dataset: Dataset, marked: bool) -> Dataset:
        method, function = getattr(dataset, self.method), self.function
        if function is None:
            return method(*self.args, **self.kwargs)

        def on_marked(element: Any, mark: tf.Tensor) -> Any:
            result = function.on_value(element)
            return (result, mark) if self.method == "map" else result

        replayed = _plain(lambda *row: (on_marked if marked else function.on_element)(*row))
        return method(replayed, *self.args, **self.kwargs)


@dataclasses.dataclass(frozen=True)
class Pushdown:
    """A batch that the stream kernel makes itself, and the steps that came before it."""

    size: int
    drop_remainder: bool
    before: Sequence[Step]
    element_spec: Any


@dataclasses.dataclass(frozen=True)
class StreamPlan:
    stream: Stream
    shard: tuple[int, int] = (1, 0)
    pushdown: Pushdown | None = None
    steps: tuple[Step, ...] = ()

    def then(self, step: Step) -> StreamPlan:
        return dataclasses.replace(self, steps=(*self.steps, step))

    def batched(self, step: Step, size: int | None, drop: int | None, spec: Any) -> StreamPlan:
        decoder = self.stream.options.decoder
        if (
            self.pushdown
            or size is None
            or drop is None
            or (drop and decoder and decoder.skips)
            or not all(map(_works_on_blocks, self.steps))
            or not settings.optimizing()
        ):
            return self.then(step)
        return dataclasses.replace(
            self, pushdown=Pushdown(size, bool(drop), self.steps, spec), steps=()
        )

    def spec(self, tracked: bool) -> tf.Tensor:
        fields = {"tracked": int(tracked), "shards": self.shard[0], "shard": self.shard[1]}
        if self.pushdown:
            fields |= {
                "batch": self.pushdown.size,
                "drop_remainder": int(self.pushdown.drop_remainder),
            }
        return spec_text(fields.items(), self.stream.spec)

    def lower(self, start: str = "", *, marked: bool = False) -> Dataset:
        pushdown = self.pushdown
        functions = [step.function for step in pushdown.before if step.function] if pushdown else []

        def finish(polled: Any) -> Any:
            batch, marks = self._elements(polled)
            batch = _mapped(functions, batch)
            return (batch, marks) if marked else batch

        blocks = _polls(self.spec(marked), start).map(_plain(finish))
        if self.stream.options.decoder and self.stream.options.decoder.skips:
            blocks = blocks.filter(_plain(lambda *batch: _length(batch) > 0))
        if pushdown:
            spec = pushdown.element_spec
            spec = (spec, blocks.element_spec[1]) if marked else spec
            dataset = stages.Wrapper(blocks, stages.variant_of(blocks), spec)
            if any(step.method == "prefetch" for step in pushdown.before):
                dataset = dataset.prefetch(tf.data.AUTOTUNE)
        else:
            dataset = stages.unbatch(blocks)
        for step in self.steps:
            dataset = step.apply(dataset, marked)

        # tf.distribute would have each worker read everything and keep every n-th element, which
        # loses records unless all of them see one order.
        options = tf.data.Options()
        options.experimental_distribute.auto_shard_policy = tf.data.experimental.AutoShardPolicy.OFF
        return dataset.with_options(options)

    def _elements(self, polled: dict[str, tf.Tensor]) -> tuple[Any, tf.Tensor]:
        columns = {"key": polled["keys"], "source": polled["partitions"], "id": polled["ids"]}
        columns["timestamp"] = polled["timestamps"]
        if self.stream.options.metadata:
            columns["tombstone"] = polled["tombstones"] > 0
            for name in ("header_names", "header_values"):
                columns[name] = tf.RaggedTensor.from_row_lengths(
                    polled[name], polled["header_counts"], validate=False
                )
        message, marks = polled["values"], polled["counts"]
        if decoder := self.stream.options.decoder:
            kept, message = decoder(message, polled["partitions"], polled["ids"])
            columns = {name: tf.gather(column, kept) for name, column in columns.items()}
            marks = tf.gather(marks, kept)
        return self.stream.element({"message": message, **columns}), marks


def _polls(spec: tf.Tensor, start: str) -> Dataset:
    """Blocks that are not empty. The position is the state of a scan, so checkpoints hold it."""

    def poll(position: tf.Tensor, _: tf.Tensor) -> tuple[tf.Tensor, dict[str, tf.Tensor]]:
        polled = library.ops.io_stream_poll(spec, position)._asdict()
        return polled.pop("next_position"), polled

    polls = stages.cancellable(Dataset.range(1 << 62)).scan(tf.constant(start), _plain(poll))
    polls = polls.take_while(_plain(lambda polled: ~polled["ended"]))
    return polls.filter(_plain(lambda polled: tf.size(polled["counts"]) > 0))


def _works_on_blocks(step: Step) -> bool:
    if step.method != "map" or step.function is None:
        return step.method == "prefetch"
    specs = stages.flat_specs(step.function.output_spec)
    return all(isinstance(spec, tf.TensorSpec | tf.RaggedTensorSpec) for spec in specs)


def _mapped(functions: Sequence[Traced], batch: Any) -> Any:
    """Maps each row of a block, keeping the block whole, so that a part batch stays one."""
    for function in functions:
        if not vectorize.is_stateful(function) and not vectorize.obstacle(function):
            with contextlib.suppress(Unbatchable):
                batch = vectorize.on_batch([function], batch)
                continue
        batch = tf.map_fn(function.on_value, batch, fn_output_signature=function.output_spec)
    return batch


def _length(batch: Any) -> tf.Tensor:
    first = stages.flat_specs(batch)[0]
    return first.nrows() if isinstance(first, tf.RaggedTensor) else tf.shape(first, tf.int64)[0]
