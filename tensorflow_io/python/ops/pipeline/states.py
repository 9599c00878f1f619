"""How an iterator's state gets into a checkpoint, and back.

A checkpoint has one variant for the iterator, under the key that TensorFlow's own iterators use. A
scalar holds a cursor as JSON text. A vector is tf.data's own state, which only b63f3bc wrote there.
"""

from __future__ import annotations

import dataclasses
import importlib
import json
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.runtime import internals
from tensorflow_io.python.plan import cursor
from tensorflow_io.python.plan.graph import Step, rewrite, steps_of
from tensorflow_io.python.plan.sources import GlobalShuffle

KEY = "_STATE"
RELEASE = "b63f3bc"


def released() -> Any:
    """The lowering that the checkpoints of b63f3bc fit. Nothing else has reason to load it."""
    return importlib.import_module("tensorflow_io.python.ops.compat.released")


class Stateful:
    """Gives an iterator `set_state`, and stores the same state in a `tf.train.Checkpoint`."""

    def get_state(self) -> dict[str, Any]:
        raise NotImplementedError

    def set_state(self, state: Mapping[str, Any]) -> None:
        """Goes on after the last element that was delivered when `get_state` gave `state`.

        Args:
            state: What an iterator of the same pipeline gave, in any process.

        Raises:
            ValueError: If it is the state of another pipeline.

        Examples:
            >>> text = json.dumps(iterator.get_state())
            >>> resumed = iter(batches)
            >>> resumed.set_state(json.loads(text))
        """
        cursor.check_format(state)
        self.resume(state, same_maps=True)

    def resume(self, state: Mapping[str, Any], *, same_maps: bool) -> None:
        """As `set_state`; but without `same_maps`, a map that has changed is only a warning."""
        raise NotImplementedError

    def resume_released(self, variants: tf.Tensor) -> None:
        """Goes on from tf.data's own state, as b63f3bc saved it."""
        raise NotImplementedError

    def _state_tensors(self) -> dict[str, tf.Tensor]:
        (text,) = _in_python(lambda: [json.dumps(self.get_state())], [], [tf.string])
        return {KEY: tf.raw_ops.OptionalFromValue(components=[tf.reshape(text, [])])}

    def _restore_state(self, restored_tensors: Mapping[str, tf.Tensor]) -> Any:
        def restore(variant: tf.Tensor) -> list[Any]:
            if variant.shape.rank:
                self.resume_released(variant)
                return []
            types = {"output_types": [tf.string], "output_shapes": [[]]}
            state = json.loads(tf.raw_ops.OptionalGetValue(optional=variant, **types)[0].numpy())
            cursor.check_format(state)
            self.resume(state, same_maps=False)
            return []

        return _in_python(restore, [restored_tensors[KEY]], [])


class NumpyIterator(internals.NumpyIterator):
    """What `as_numpy_iterator` gives."""

    def get_state(self) -> dict[str, Any]:
        """As the `get_state` of an iterator of tensors."""
        return self._iterator.get_state()

    def set_state(self, state: Mapping[str, Any]) -> None:
        """As the `set_state` of an iterator of tensors."""
        self._iterator.set_state(state)


def identity(last: Step) -> dict[str, Any]:
    """What a state says of its graph, and for each global shuffle the seed and settings."""
    return {**cursor.identity(last), "orders": _orders(last)}


def _orders(last: Step) -> list[list[int]]:
    return [[step.seed, *step.order.settings] for step in steps_of(last, GlobalShuffle)]


def with_orders(last: Step, saved: list[list[int]]) -> Step:
    """The graph with the orders of a cursor. A seed that the user gave stays."""
    if saved == _orders(last) or len(saved) != len(_orders(last)):
        return last
    left = iter(saved)

    def restore(step: Any) -> Step:
        if not isinstance(step, GlobalShuffle):
            return step
        seed, *settings = next(left)
        source: Any = step.input
        order = step.order.with_settings(source.reader.rows, settings)
        if step.order.has_blocks and _held(settings) > 2 * _held(step.order.settings):
            warnings.warn(
                f"This state of {source.label} was saved with a larger TFIO_MEMORY_BUDGET_BYTES. "
                "It goes on at the right row, but may be very slow until that budget is back.",
                stacklevel=2,
            )
        return dataclasses.replace(step, order=order, seed=seed if step.unseeded else step.seed)

    return rewrite(last, restore)


def _held(settings: list[int]) -> int:
    lanes, window_rows, *_ = settings
    return lanes * window_rows


def _in_python(function: Callable[..., Any], arguments: list[Any], dtypes: list[Any]) -> Any:
    if tf.executing_eagerly():
        return function(*arguments)
    return tf.py_function(function, arguments, dtypes)
