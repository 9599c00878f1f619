"""Applies maps to each row of a batch in one call, so that they can become part of a reader."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.pipeline import batching, stages
from tensorflow_io.python.ops.pipeline.batch_rules import Unbatchable
from tensorflow_io.python.ops.runtime import internals
from tensorflow_io.python.ops.runtime.internals import nest, structure


def can_fold(element_spec: Any) -> bool:
    """Whether such elements make a batch that can be cut and joined."""
    return all(
        isinstance(each, tf.TensorSpec | tf.RaggedTensorSpec)
        and each.shape.rank is not None
        and (isinstance(each, tf.RaggedTensorSpec) or each.shape[1:].is_fully_defined())
        for each in nest.flatten(element_spec)
    )


def folded(functions: Sequence[Any], batch: Any, vectorizes: bool = True) -> Any:
    """Each function is vectorized if it can be, and else loops over the rows."""
    for function in functions:
        try:
            if not vectorizes:
                raise Unbatchable
            function.batched_spec(structure.type_spec_from_value(batch))
            batch = function.on_batch(batch)
        except Unbatchable:
            batch = _row_by_row(function, batch)
    return batch


def _row_by_row(function: Any, batch: Any) -> Any:
    given, wanted = structure.type_spec_from_value(batch), function.output_spec
    spec = batching.ragged_spec(wanted)
    kinds = stages.flat_spec(internals.unbatched(spec))

    def call(flat: Any) -> Any:
        row = batching.recoded(flat, internals.unbatched(given), function.input_spec)
        return list(batching.as_ragged(function.on_tensors(row), wanted))

    flat = structure.to_batched_tensor_list(given, batch)
    results = tf.map_fn(stages.ours(call), flat, fn_output_signature=[x.dtype for x in kinds])
    for result, kind in zip(results, kinds, strict=True):
        result.set_shape([None, *(kind.shape if kind.dtype != tf.variant else ())])
    return structure.from_compatible_tensor_list(spec, results)
