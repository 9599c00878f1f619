"""The flow of a `Pack`: a scan that keeps the texts which its rows are not yet done with."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.pipeline import batching, marks, stages
from tensorflow_io.python.ops.pipeline.flow import Groups, Start, gathered, rows_in, staged
from tensorflow_io.python.ops.pipeline.forms import Chunks, Flow
from tensorflow_io.python.ops.pipeline.stages import int64
from tensorflow_io.python.ops.runtime import internals, library
from tensorflow_io.python.ops.runtime.internals import Dataset, nest

_TEXTS_PER_CHUNK = 256


def pack(step: Any, flow: Flow) -> Flow:
    texts = flow.map(step, step.text).in_chunks(_TEXTS_PER_CHUNK)
    mode = texts.mode

    def expand(element: Any) -> Any:
        lists, own = texts.groups.expand(element)
        lists = lists if isinstance(lists, tf.RaggedTensor) else tf.RaggedTensor.from_tensor(lists)
        return (int64(lists.row_lengths()), lists.values), own

    def advance(state: Any, element: Any) -> Any:
        (held, begun, done), (chunk, ended) = state, element
        (lengths, values), own = nest.map_structure(batching.joined, held, chunk)
        splits = tf.concat([[0], tf.cumsum(lengths)], 0)
        eos = tf.constant([] if step.eos is None else [step.eos], values.dtype)
        found = library.ops.io_pack(values, splits, eos, done, ended, step.size, step.whole)
        columns = [tf.ensure_shape(each, [None, step.size]) for each in found[:3]]
        places = tf.ensure_shape(found.places, [None, 2])
        texts_done, rest = places[:-1, 0], places[-1, 0]
        if mode.marked:
            before = gathered(own["before"], texts_done)
            row_marks = {"input": before, "texts": begun + texts_done, "done": places[:-1, 1]}
        else:
            row_marks = nest.map_structure(lambda ids: _at_starts(ids, found, step.size), own)
        kept = (lengths[rest:], values[splits[rest] :]), nest.map_structure(lambda x: x[rest:], own)
        # The flat tensors of a dict are in the order of its sorted keys.
        return (kept, begun + rest, places[-1, 1]), (tuple(reversed(columns)), row_marks)

    chunks = staged(texts.groups.build, stages.Mapping(expand))
    chunks = marks.with_previous(chunks, many=True) if mode.marked else chunks
    tag, scan = stages.Mapping(lambda chunk: (chunk, False)), stages.Scanning(advance)

    def build(start: Start) -> Dataset:
        begun = start.number("texts")
        dataset = chunks(start.of("input") if begun else Start(start.iteration))
        spec = stages.with_rows(dataset.element_spec, None)
        nothing = nest.map_structure(batching.no_rows, spec)
        ending = Dataset.from_tensors((nothing, True))
        tagged = stages.as_spec(tag(dataset), (spec, ending.element_spec[1])).concatenate(ending)
        state, number = (
            (nothing, int64(begun), int64(start.number("done"))),
            tf.TensorSpec([], tf.int64),
        )
        return scan(tagged, state, (spec, number, number))

    spec = internals.batched(step.spec)
    filled = staged(build, stages.Testing(lambda chunk: rows_in(chunk) > 0))
    known = {"held": step.spec, "batch_spec": spec, "size": _TEXTS_PER_CHUNK, "length": None}
    rows = texts.into(Chunks, groups=Groups.of_flat(filled, spec), **known)
    size = texts.element_bytes and batching.row_bytes(step.spec)
    return rows.but(element_bytes=size).noting(step, "one kernel call packs a chunk of texts")


def _at_starts(ids: tf.Tensor, found: Any, size: int) -> tf.Tensor:
    """For `locate`: each text's id at the first token of its segment, and blanks elsewhere."""
    starts = tf.where((found.positions == 0) & (found.segment_ids > 0))
    shape = tf.concat([tf.shape(found.positions, tf.int64), tf.shape(ids, tf.int64)[1:]], 0)
    spread = tf.scatter_nd(starts, tf.gather(ids, found.texts) + 1, shape) - 1
    return tf.ensure_shape(spread, [None, size, *ids.shape[1:]])
