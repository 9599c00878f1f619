"""Runs a model's own training step on a batch that we hold."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import tensorflow as tf
from keras.src.trainers.data_adapters.tf_dataset_adapter import make_class_weight_map_fn


def make_step(model: Any, element_spec: Any, class_weight: Mapping | None) -> Callable[[Any], Any]:
    """Wraps `model.train_function`. Once it returns, every variable of the training exists."""
    train, strategy = model.train_function, model.distribute_strategy
    weigh = make_class_weight_map_fn(class_weight) if class_weight else None

    @tf.autograph.experimental.do_not_convert
    def step(batch: Any) -> Any:
        batch = weigh(*batch) if weigh else batch
        if strategy.num_replicas_in_sync > 1:
            batch = _spread(strategy, batch)
        return train(iter([batch]))

    if model.run_eagerly:
        build(model, element_spec)
        return step
    traced = tf.function(step, input_signature=[element_spec])
    traced.get_concrete_function()
    return traced


def build(model: Any, element_spec: Any) -> None:
    """Creates the variables from the shapes alone."""
    with model.distribute_strategy.scope():
        model._symbolic_build(data_batch=element_spec)


def _spread(strategy: Any, batch: Any) -> Any:
    """Gives each replica the rows that tf.distribute would."""
    first = tf.nest.flatten(batch)[0]
    rows = first.nrows() if isinstance(first, tf.RaggedTensor) else tf.shape(first, tf.int64)[0]
    each = -(-rows // strategy.num_replicas_in_sync)

    def share(context: Any) -> Any:
        start = each * context.replica_id_in_sync_group
        return tf.nest.map_structure(lambda part: part[start : start + each], batch)

    return strategy.experimental_distribute_values_from_function(share)
