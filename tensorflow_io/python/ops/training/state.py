"""All that training changes, apart from the place in the data."""

from __future__ import annotations

import collections
import random
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tensorflow_io.python.ops.runs.checkpoints import Checkpoint
from tensorflow_io.python.ops.runtime import internals
from tensorflow_io.python.ops.training import keras_internals

_WATCHERS = (
    keras.callbacks.EarlyStopping,
    keras.callbacks.ModelCheckpoint,
    keras.callbacks.ReduceLROnPlateau,
    keras.callbacks.SwapEMAWeights,
)
_WATCHED = (
    *("best", "best_epoch", "cooldown_counter", "stopped_epoch", "wait"),
    *keras_internals.CALLBACK_STATE,
)
# These exist only once something has drawn from them.
_GENERATORS = ("keras_random", "tf_random")


def save(model: Any, callbacks: Sequence[Any], into: Checkpoint) -> None:
    into.facts["arrays"] = {}
    for group, variables in _variables(model).items():
        _put(into, group, [each.numpy() for each in variables])
    into.facts["random"] = as_facts({"python": random.getstate(), "numpy": np.random.get_state()})
    into.facts["callbacks"] = states = {}
    for key, callback in _named(callbacks):
        if hasattr(callback, "get_state") and hasattr(callback, "set_state"):
            states[key] = as_facts(callback.get_state())
        elif isinstance(callback, keras.callbacks.History):
            states[key] = as_facts({"history": callback.history, "epoch": callback.epoch})
        elif isinstance(callback, _WATCHERS):
            states[key] = as_facts({k: v for k, v in vars(callback).items() if k in _WATCHED})
            if getattr(callback, "best_weights", None) is not None:
                _put(into, f"callbacks/{key}", callback.best_weights)


def restore_weights(model: Any, saved: Checkpoint) -> None:
    """Restores what exists so far, for callbacks that look at the model as training begins."""
    for group, variables in _variables(model).items():
        if _shapes(variables) == [shape for _, shape in saved.facts["arrays"].get(group, ())]:
            _assign(variables, saved, group)


def restore(model: Any, callbacks: Sequence[Any], saved: Checkpoint) -> None:
    groups, stored = _variables(model), saved.facts["arrays"]
    for group in {**groups, **stored}:
        if group.startswith("callbacks/") or (group in _GENERATORS and group not in groups):
            continue
        now, then = _shapes(groups.get(group, ())), [shape for _, shape in stored.get(group, ())]
        if now == then:
            _assign(groups.get(group, ()), saved, group)
        elif group not in _GENERATORS:
            raise ValueError(
                f"{saved.name} is of another model: its {group} variables have the shapes {then}, "
                f"and these have {now}. Build and compile it as before, or use another "
                "checkpoint_dir."
            )
    version, words, gauss = saved.facts["random"]["python"]
    random.setstate((version, tuple(words), gauss))
    np.random.set_state(tuple(saved.facts["random"]["numpy"]))
    for key, callback in _named(callbacks):
        if key in saved.facts["callbacks"]:
            _restore_callback(callback, key, saved)
        elif isinstance(callback, keras.callbacks.SwapEMAWeights):
            # b63f3bc left this out, but it saved an epoch's end only after the swap.
            swapped = callback.swap_on_epoch and not saved.facts["progress"]["begun"]
            keras_internals.set_swapped(callback, swapped)


def as_facts(value: Any) -> Any:
    """A copy that a checkpoint's facts can hold: numbers, text, lists and dicts."""
    if isinstance(value, Mapping):
        return {str(key): as_facts(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_facts(item) for item in value]
    if value is None or type(value) in (str, int, float, bool):
        return value
    array = np.asarray(value.numpy() if hasattr(value, "numpy") else value)
    if array.dtype.kind in "OS":
        raise TypeError(f"A checkpoint holds numbers, text, lists and dicts, not {value!r}.")
    return array.tolist()


def _restore_callback(callback: Any, key: str, saved: Checkpoint) -> None:
    state = as_facts(saved.facts["callbacks"][key])
    if hasattr(callback, "set_state"):
        callback.set_state(state)
        return
    # Some releases of Keras forget `best` when they first work out which way is better.
    if state.get("best") is not None and getattr(callback, "monitor_op", True) is None:
        keras_internals.settle_direction(callback)
    vars(callback).update(state)
    if f"callbacks/{key}" in saved.facts["arrays"]:
        callback.best_weights = list(_arrays(saved, f"callbacks/{key}"))


def _variables(model: Any) -> dict[str, Sequence[Any]]:
    groups = {"model": model.variables, "metrics": model.metrics_variables}
    # A model with a train_step of its own may have several optimizers.
    for number, layer in enumerate(keras_internals.layers_of(model)):
        for name, value in vars(layer).items():
            for index, each in enumerate(value if isinstance(value, list | tuple) else [value]):
                if isinstance(each, keras.optimizers.Optimizer):
                    own = each is getattr(model, "optimizer", None)
                    groups["optimizer" if own else f"{name}-{number}-{index}"] = each.variables
    generators = keras_internals.seed_generator(), internals.global_generator()
    found = zip(_GENERATORS, generators, strict=True)
    return groups | {name: [each.state] for name, each in found if each is not None}


def _named(callbacks: Sequence[Any]) -> Iterator[tuple[str, Any]]:
    """By class, so that adding a callback of another kind disturbs none."""
    seen: collections.Counter[str] = collections.Counter()
    for callback in callbacks:
        kind = type(callback).__name__
        yield f"{kind}-{seen[kind]}", callback
        seen[kind] += 1


def _shapes(variables: Sequence[Any]) -> list[list[int]]:
    return [list(each.shape) for each in variables]


def _put(into: Checkpoint, group: str, arrays: Sequence[Any]) -> None:
    arrays = [np.asarray(each) for each in arrays]
    into.facts["arrays"][group] = [(each.dtype.name, each.shape) for each in arrays]
    for index, array in enumerate(arrays):
        into.blobs[f"{group}/{index}"] = np.ascontiguousarray(array).reshape(-1).view(np.uint8)


def _arrays(saved: Checkpoint, group: str) -> Iterator[np.ndarray]:
    for index, (dtype, shape) in enumerate(saved.facts["arrays"].get(group, ())):
        data = saved.blobs[f"{group}/{index}"]
        yield np.frombuffer(data, tf.as_dtype(dtype).as_numpy_dtype).reshape(shape)


def _assign(variables: Sequence[Any], saved: Checkpoint, group: str) -> None:
    for variable, array in zip(variables, _arrays(saved, group), strict=True):
        variable.assign(array)
