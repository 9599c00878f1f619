"""Runs a model's own training step on a batch that we hold."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Mapping
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.training import keras_internals


def make_step(
    model: Any, element_spec: Any, class_weight: Mapping | None, built: bool
) -> Callable[[Any], Any]:
    """Wraps `model.train_function`. With `built`, every variable exists once it returns."""
    train, strategy = model.train_function, model.distribute_strategy
    weigh = keras_internals.make_class_weight_map_fn(class_weight) if class_weight else None
    spreads = strategy.num_replicas_in_sync > 1

    @tf.autograph.experimental.do_not_convert
    def step(batch: Any) -> Any:
        batch = weigh(*batch) if weigh else batch
        return train(iter([_spread(strategy, batch) if spreads else batch]))

    if model.run_eagerly:
        if built:
            build(model, element_spec)
        return step
    traced = tf.function(step, input_signature=[element_spec])
    if built:
        traced.get_concrete_function()
    # The model's function is traced already, so tracing this one pays only if it has work to add.
    return traced if weigh or spreads else step


def build(model: Any, element_spec: Any) -> None:
    """Creates the variables from the shapes alone."""
    strategy = getattr(model, "distribute_strategy", None)
    with strategy.scope() if strategy else contextlib.nullcontext():
        keras_internals.build_from_spec(model, element_spec)


def _spread(strategy: Any, batch: Any) -> Any:
    """Gives each replica the rows that tf.distribute would."""
    first = tf.nest.flatten(batch)[0]
    rows = first.nrows() if isinstance(first, tf.RaggedTensor) else tf.shape(first, tf.int64)[0]
    each = -(-rows // strategy.num_replicas_in_sync)

    def share(context: Any) -> Any:
        start = each * context.replica_id_in_sync_group
        return tf.nest.map_structure(lambda part: part[start : start + each], batch)

    return strategy.experimental_distribute_values_from_function(share)
