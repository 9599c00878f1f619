"""What the training loop needs of its data, be it bounded or a stream."""

from __future__ import annotations

from typing import Any, Protocol

from tensorflow_io.python.ops.runs.checkpoints import Checkpoint
from tensorflow_io.python.plan.sources import Rows


class Feed(Protocol):
    is_stream: bool
    element_spec: Any
    #: The batches drawn in this pass.
    offset: int
    #: The bounded sources, whose files are pinned.
    sources: list[Rows]
    #: Whether it has state that no checkpoint holds, such as random draws.
    outside_state: bool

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
