"""The step that takes turns among several datasets. core/order/schedule.h has the order."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Any

from tensorflow_io.python.plan.graph import Flow, Length, Lowering, Resume, Step
from tensorflow_io.python.plan.steps import UNTRACKED


@dataclasses.dataclass(frozen=True, eq=False)
class Mix(Step):
    #: The weight of each input, scaled so that the largest is 1. None of them is 0.
    weights: Sequence[float]
    seed: int
    stop: str
    #: The elements that each input gives, if all are indexed. Then a position is all the state.
    counts: Sequence[Length] | None = None
    iterations: dict[Any, Any] = dataclasses.field(default_factory=dict)

    @property
    def label(self) -> str:
        return f"mix({len(self.inputs)} datasets)"

    @property
    def signature(self) -> str:
        return f"mix({list(self.weights)}, {self.seed}, {self.stop}, {self.is_indexed})"

    @property
    def length(self) -> Length:
        return None if self.counts is None else sum(self.counts)

    @property
    def is_indexed(self) -> bool:
        return self.counts is not None

    @property
    def can_recall(self) -> bool:
        return self.is_indexed

    @property
    def has_marks(self) -> bool:
        return not self.is_live

    @property
    def resume(self) -> tuple[Resume, str]:
        return (Resume.CONSTANT, "") if self.has_marks else (Resume.BOUNDED, UNTRACKED)

    def lower(self, lowering: Lowering) -> Flow:
        return lowering.mix(self)
