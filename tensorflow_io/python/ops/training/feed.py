"""What the training loop needs of its data, be it bounded or a stream."""

from __future__ import annotations

from typing import Any, Protocol

from tensorflow_io.python.ops.runs.checkpoints import Checkpoint
from tensorflow_io.python.plan.graph import Step
from tensorflow_io.python.plan.sources import Rows, lineage


class Feed(Protocol):
    is_stream: bool
    element_spec: Any
    #: The batches drawn in this pass.
    offset: int
    #: The bounded sources, whose files are pinned.
    sources: list[Rows]
    #: What it has of state that no checkpoint holds, in words.
    outside_state: list[str]

    @property
    def length(self) -> int | None:
        """The batches in a pass, if that is known."""

    @property
    def counted(self) -> bool:
        """Whether a saved state knows the number of rows of every source."""

    def difference(self, saved: Checkpoint) -> str | None:
        """Says why the saved place would mean something else now, if it would."""

    def start(self) -> None: ...

    def resume(self, saved: Checkpoint) -> None: ...

    def draw(self) -> Any:
        """The next batch; None at the end of a pass."""

    def next_pass(self) -> None: ...

    def save(self, into: Checkpoint, can_wait: bool) -> bool:
        """False if this is no place to save at."""

    def commit(self) -> None:
        """Called once the last save is durable."""


def refusal(reason: str) -> ValueError:
    return ValueError(f"tfio.fit could not resume this dataset. {reason}")


def state_of_functions(last: Step) -> list[str]:
    return [
        f"{', '.join(function.outside_state)} in {step.label}"
        for step in lineage(last)
        for function in step.functions
        if not function.is_pure
    ]
