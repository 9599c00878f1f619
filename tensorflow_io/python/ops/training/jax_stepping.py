"""Runs a model's own training step on Keras's JAX back end, on a batch that we hold."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import jax
import keras
import numpy as np
import tensorflow as tf

from tensorflow_io.python.ops.training import keras_internals


def make_step(model: Any, class_weight: Mapping | None, is_share: bool) -> Callable[..., Any]:
    """Gives a function from a batch and the model's state to the logs and the next state.

    Args:
        model: A model that is built.
        class_weight: As for `model.fit`.
        is_share: Whether a batch is this process's part, rather than the whole of all processes.
    """
    weigh = keras_internals.make_class_weight_map_fn(class_weight) if class_weight else None
    train, distribution = keras_internals.single_step(model), keras.distribution.distribution()

    def placed(tensor: Any) -> Any:
        if not isinstance(tensor, tf.Tensor):
            raise ValueError(
                f"On JAX a batch holds dense tensors, not a {type(tensor).__name__}. Use "
                "padded_batch for lists."
            )
        array = np.asarray(tensor)
        if distribution is None:
            return array
        sharding = distribution.get_data_layout(array.shape).backend_layout
        devices = len(sharding.addressable_devices if is_share else sharding.device_set)
        if isinstance(distribution, keras.distribution.DataParallel) and len(array) % devices:
            raise ValueError(
                f"A batch of {len(array)} rows cannot be divided among {devices} devices. Choose "
                "another size, and pass drop_remainder=True to batch."
            )
        shape = None if is_share else array.shape
        return jax.make_array_from_process_local_data(sharding, array, shape)

    def step(batch: Any, state: Any) -> Any:
        batch = weigh(*batch) if weigh else batch
        return train(
            state, iter([tf.nest.map_structure(lambda x: x if x is None else placed(x), batch)])
        )

    return step
