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
    return model._distribute_strategy is not None


def has_several_workers(model: Any) -> bool:
    return model.distribute_strategy.extended._in_multi_worker_mode()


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
