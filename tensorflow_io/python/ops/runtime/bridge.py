"""Runs a registered Python function as a node of a graph."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.runtime import library, workers


def call(
    function: str,
    arguments: Sequence[Any],
    results: Sequence[tf.TensorSpec],
    *,
    effect: str = "none",
    name: str | None = None,
) -> list[tf.Tensor]:
    """Calls a function registered with `sources.registry.function`.

    Unlike `tf.py_function`, the node serializes and does not stop an iterator from being saved.
    `effect` is "none" for a pure function of the arguments, "read" if the result depends on a file
    or server, and "write" if the call changes something.
    """
    if effect == "read":
        op = library.reader("io_call")
    else:
        op = {"none": library.ops.io_call, "write": library.ops.io_call_stateful}[effect]
    workers.watch_interrupts()
    tensors = op(
        [tf.convert_to_tensor(argument) for argument in arguments],
        function=function,
        Tout=[spec.dtype for spec in results],
        name=name,
    )
    return [tf.ensure_shape(each, spec.shape) for each, spec in zip(tensors, results, strict=True)]
