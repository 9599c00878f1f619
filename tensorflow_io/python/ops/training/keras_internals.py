"""Every use of Keras's private modules and attributes. docs/architecture.md says why."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from keras.src.backend.common import global_state
from keras.src.trainers.data_adapters.tf_dataset_adapter import make_class_weight_map_fn

__all__ = ["make_class_weight_map_fn"]

#: The private attributes in which Keras's own callbacks remember something.
CALLBACK_STATE = ("_batches_seen_since_last_saving", "_last_batch_seen", "_ema_weights_in_model")


def seed_generator() -> Any:
    """The global one; None if nothing has drawn from it."""
    return global_state.get_global_attribute("global_seed_generator")


def layers_of(model: Any) -> Iterable[Any]:
    return model._flatten_layers()


def has_strategy(model: Any) -> bool:
    return getattr(model, "_distribute_strategy", None) is not None


def has_several_workers(model: Any) -> bool:
    return has_strategy(model) and model.distribute_strategy.extended._in_multi_worker_mode()


def build_from_spec(model: Any, element_spec: Any) -> None:
    model._symbolic_build(data_batch=element_spec)


def finish_batch_callbacks(callbacks: Any) -> None:
    """Waits for those that Keras runs on other threads."""
    if callbacks._async_train:
        callbacks._flush_futures()


def settle_direction(callback: Any) -> None:
    """Has a callback work out now whether its monitored value is to rise or to fall."""
    callback._set_monitor_op()


def set_swapped(callback: Any, swapped: bool) -> None:
    """Tells a `SwapEMAWeights` whether the model holds the averages."""
    callback._ema_weights_in_model = swapped


def single_step(model: Any) -> Any:
    """On JAX, the train function for one batch, whatever `steps_per_execution` is."""
    steps, own = model.steps_per_execution, model.train_function
    model.steps_per_execution = 1
    try:
        model.make_train_function(force=steps > 1)
        return model.train_function
    finally:
        model.steps_per_execution, model.train_function = steps, own


def sync_state(model: Any) -> None:
    """On JAX, the variables have no values during an epoch until they are given them back."""
    if getattr(model, "_jax_state", None):
        model.jax_state_sync()
