"""Stores a description of the plan in an iterator's checkpoint, and checks it on restore."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.pipeline.plan import Plan
from tensorflow_io.python.ops.readers import provenance

_FORMAT = "tfio-plan/1"


class Fingerprint(tf.__internal__.tracking.Trackable):
    """tf.data restores a position into any pipeline of the same shape, whatever it meant there."""

    def __init__(self, text: str, unresumable: str | None = None) -> None:
        self._text, self._unresumable = text, unresumable
        #: Given a saved text that differs, moves the iterator to that plan if it can.
        self.adopt: Callable[[str], bool] = lambda _: False

    @classmethod
    def of(cls, plan: Plan) -> Fingerprint:
        parts, reason = [_FORMAT, *(note.signature for note in plan.notes)], plan.unresumable
        if division := getattr(getattr(plan.source_rows, "source", None), "division", ""):
            parts.append(division)
        if reason:
            # Only this opening of the source is sure to give the same order.
            parts.append(provenance.spec_of(plan.source_rows).partition("\n")[0])
        return cls(" | ".join(parts), reason)

    def __str__(self) -> str:
        return self._text

    def _serialize_to_tensors(self) -> dict[str, tf.Tensor]:
        return {"plan": tf.constant(self._text)}

    def _restore_from_tensors(self, restored_tensors: Mapping[str, tf.Tensor]) -> Any:
        saved = restored_tensors["plan"]
        advice = self._unresumable or (
            "This iterator checkpoint was saved from a different dataset. Restore it with the same "
            "data, steps, TFIO_OPTIMIZE and TFIO_MEMORY_BUDGET_BYTES, or start a new iterator."
        )
        if not tf.executing_eagerly():
            return tf.debugging.assert_equal(saved, self._text, advice)
        if (text := saved.numpy().decode()) != self._text and not self.adopt(text):
            raise ValueError(f"{advice}\n  saved: {text}\n  now:   {self._text}")
        self._text = text
        return None

    def _copy_trackable_to_cpu(self, object_map: dict[Any, Any]) -> None:
        object_map[self] = Fingerprint(self._text, self._unresumable)
