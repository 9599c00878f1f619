"""What a stream service with a Python client provides. See core/stream/connection.h."""

from __future__ import annotations

import abc
import dataclasses
import enum
import threading
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from tensorflow_io.python.storage.retries import with_retries

T = TypeVar("T")

#: For each partition, where reading goes on. Neither text may hold a tab or a line break.
Cursors = dict[str, str]


class _Default(int):
    """It equals its number, yet `is` tells it from the same number given by a user."""


#: The default of a writer's `server_timeout_ms`.
USUAL_TIMEOUT_MS = _Default(30_000)


class Flow(enum.IntEnum):
    QUIET = (
        0  # Connected, and nothing more has been sent. Only this counts towards an idle timeout.
    )
    BUSY = 1  # Connecting, catching up or retrying.
    HELD = 2  # Nothing more can come until what was delivered is acknowledged.
    ENDED = 3


class Record(NamedTuple):
    """The order is that of `Records` in core/stream/records.h."""

    value: bytes
    key: bytes | str
    partition: str
    #: Where reading goes on after this record.
    cursor: str
    id: str
    headers: Sequence[tuple[str, bytes | str]]
    timestamp_ms: int


@dataclasses.dataclass(frozen=True)
class Patience:
    """How long a server may be out of reach."""

    seconds: float
    #: Whether one that has answered before gets TFIO_OUTAGE_SECONDS, if that is longer.
    outlasts_outages: bool

    @classmethod
    def of(cls, server_timeout_ms: float) -> Patience:
        return cls(server_timeout_ms / 1000, server_timeout_ms is USUAL_TIMEOUT_MS)

    def persist(
        self, attempt: Callable[[], T], server: str, pause: Callable[[float], object] = time.sleep
    ) -> T:
        """Retries a `Transient` failure until the time is up, or `pause` returns true."""
        known_as = server if self.outlasts_outages else None
        return with_retries(attempt, server=known_as, seconds=self.seconds, pause=pause)


@dataclasses.dataclass(frozen=True)
class Settings:
    patience: Patience
    shard: int
    shards: int
    #: "processed", "checkpoint", "read" or "never".
    commit: str


class Feed(abc.ABC):
    """One connection. Register it with `registry.feed`.

    Its constructor takes `(settings, cursors, **arguments)`. It connects, raising if it cannot, and
    adds to `cursors` wherever it has to choose the start itself. One thread calls `fetch` over and
    over; the other methods are called from other threads meanwhile.
    """

    #: What messages call the server: its address, and no secret.
    name: str
    #: Set it at any time, ENDED included. It is heeded once every fetched record has been taken.
    flow = Flow.BUSY
    #: How long the program has waited for records in all. Reading ahead of it does not count.
    waited_seconds = 0.0

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        #: Set just before `close`. Wait on it instead of sleeping.
        self.closing = threading.Event()

    @abc.abstractmethod
    def fetch(self) -> Sequence[Record]:
        """The next records, or none. It may block for some seconds."""

    @abc.abstractmethod
    def verify(self) -> None:
        """Raises unless the server answers."""

    @abc.abstractmethod
    def commit(self, cursors: Cursors, wait: bool) -> None:
        """Acknowledges every record up to `cursors`, which may be old or another connection's.

        Without `wait` it must neither block nor raise.
        """

    @abc.abstractmethod
    def close(self) -> None:
        """Hands back what was not committed, and disconnects, within a second or two."""

    def persist(self, attempt: Callable[[], T]) -> T:
        """Calls `attempt` until it raises no `Transient`. Meanwhile the flow is BUSY."""

        def pause(seconds: float) -> bool:
            self.flow = Flow.BUSY
            return self.closing.wait(seconds)

        return self.settings.patience.persist(attempt, self.name, pause)
