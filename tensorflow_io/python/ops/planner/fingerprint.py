"""Stores a description of the plan in an iterator's checkpoint, and checks it on restore."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.planner.plan import Plan

_FORMAT = "tfio-plan/1"


class Fingerprint(tf.__internal__.tracking.Trackable):
    """tf.data restores a position into any pipeline of the same shape, whatever it meant there."""

    def __init__(self, text: str) -> None:
        self._text = text

    @classmethod
    def of(cls, plan: Plan) -> Fingerprint:
        return cls(" | ".join([_FORMAT, *(note.signature for note in plan.notes)]))

    def _serialize_to_tensors(self) -> dict[str, tf.Tensor]:
        return {"plan": tf.constant(self._text)}

    def _restore_from_tensors(self, restored_tensors: Mapping[str, tf.Tensor]) -> Any:
        saved = restored_tensors["plan"]
        advice = (
            "This iterator checkpoint was saved from a different dataset. Restore it with the same "
            "data, steps, TFIO_OPTIMIZE and TFIO_MEMORY_BUDGET_BYTES, or start a new iterator."
        )
        if not tf.executing_eagerly():
            return tf.debugging.assert_equal(saved, self._text, advice)
        if (text := saved.numpy().decode()) != self._text:
            raise ValueError(f"{advice}\n  saved: {text}\n  now:   {self._text}")
        return None

    def _copy_trackable_to_cpu(self, object_map: dict[Any, Any]) -> None:
        object_map[self] = Fingerprint(self._text)
