"""Checks the arguments of `pack`, and makes its step. packed.py lowers it."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.pipeline import columns, stages
from tensorflow_io.python.ops.pipeline.functions import Function
from tensorflow_io.python.ops.runtime.internals import nest
from tensorflow_io.python.plan.graph import Step
from tensorflow_io.python.plan.grouping import Pack

MAX_LENGTH = 1 << 24


def pack(last: Step, length: int, column: Any, eos: Any, whole: bool) -> Step:
    if column is None:
        specs = dict(zip(columns.names_of(last), nest.flatten(last.spec), strict=True))
        lists = [name for name, spec in specs.items() if _holds_tokens(spec)]
        if len(lists) != 1:
            raise ValueError(
                f"pack needs column= to say which list of integers holds the tokens. The columns "
                f"are {list(specs)!r:.2000}."
            )
        column = lists[0]
    pick = columns.picker(last, column, "column")
    text = Function(stages.whole(lambda row: pick(row)[0], last.spec), last.spec)
    if not _holds_tokens(spec := text.output_spec):
        raise ValueError(
            f"pack needs one list of integers in each row, but column {column!r} is {spec}. "
            "Turn text into tokens in a map, and put pack before any batch."
        )
    token = None if eos is None else stages.known_int(eos)
    if eos is not None and (token is None or not spec.dtype.min <= token <= spec.dtype.max):
        raise ValueError(f"eos={eos!r} is not a token that {spec.dtype.name} can hold.")
    numbers = tf.TensorSpec([length], tf.int32)
    rows = {
        "tokens": tf.TensorSpec([length], spec.dtype),
        "segment_ids": numbers,
        "positions": numbers,
    }
    return Pack((last,), rows, text, length, token, whole, traced=not tf.executing_eagerly())


def _holds_tokens(spec: Any) -> bool:
    is_list = isinstance(spec, tf.TensorSpec | tf.RaggedTensorSpec)
    return is_list and spec.shape.rank == 1 and spec.dtype.is_integer
