"""The one retry policy: bounded by attempts and by time, with jitter."""

from __future__ import annotations

import random
import time
from collections.abc import Callable
from typing import TypeVar

from tensorflow_io.python.storage import settings

T = TypeVar("T")

_FIRST_PAUSE_SECONDS = 0.05
_LONGEST_PAUSE_SECONDS = 15.0
_BUDGET_SECONDS = 120.0
# A wrong address is far likelier than a server that is just restarting, and should fail quickly.
_RETRIES_WHEN_UNREACHABLE = 4
# Pauses must not draw on the user's seeded generator, nor be equal in forked workers.
_jitter = random.SystemRandom()


class Transient(Exception):
    """A failure worth another try. `error` is what the caller gets once the tries run out."""

    def __init__(
        self, error: OSError, *, wait_seconds: float = 0, unreachable: bool = False
    ) -> None:
        super().__init__(str(error))
        self.error = error
        self.wait_seconds = wait_seconds
        self.unreachable = unreachable


def with_retries(
    attempt: Callable[[], T],
    *,
    retries: int | None = None,
    progress: Callable[[], int] = lambda: 0,
) -> T:
    """Calls `attempt` until it raises no `Transient`.

    The count starts afresh whenever `progress()` reaches a new high, so that a long transfer
    survives any number of cuts as long as it advances.
    """
    failures, furthest, since = 0, progress(), time.monotonic()
    while True:
        try:
            return attempt()
        except Transient as transient:
            failure = transient
        if progress() > furthest:
            failures, furthest, since = 0, progress(), time.monotonic()
        failures += 1
        allowed = int(settings.number("TFIO_MAX_RETRIES", 8))
        allowed = min(allowed, _RETRIES_WHEN_UNREACHABLE if failure.unreachable else allowed)
        allowed = min(allowed, allowed if retries is None else retries)
        if failures > allowed or time.monotonic() - since > _BUDGET_SECONDS:
            # Raised outside the `except` block: a client's own exception may quote a signed URL.
            tries = f" Gave up after {failures} tries." if failures > 1 else ""
            raise type(failure.error)(f"{failure.error}{tries}")
        pause = _FIRST_PAUSE_SECONDS * 2 ** min(failures - 1, 20) * _jitter.uniform(0.5, 1)
        time.sleep(min(max(pause, failure.wait_seconds), _LONGEST_PAUSE_SECONDS))
