"""Messages that a server has handed out, and will hand out again unless they are acknowledged."""

from __future__ import annotations

import threading
import uuid
from collections.abc import Sequence
from typing import Any

from tensorflow_io.python.sources.streams.feed import Cursors, Feed

#: The one partition of such a feed. Its cursor is "CONNECTION:COUNT".
PARTITION = "subscription"


class Outstanding:
    """Holds what acknowledges each message, in the order of receipt. Any thread may use it."""

    def __init__(self, feed: Feed, limit: int) -> None:
        self._feed, self._limit, self._seconds = feed, limit, feed.settings.patience.seconds
        self._connection = uuid.uuid4().hex
        self._lock = threading.Lock()
        self._tokens: list[Any] = []
        #: Counts of messages since the connection was made.
        self.received = self.committed = self.acknowledged = 0
        self._changed = self._feed.waited_seconds

    @property
    def is_stuck(self) -> bool:
        """Whether the program has waited out the timeout with nothing received or acknowledged."""
        return self._feed.waited_seconds > self._changed + self._seconds

    def room(self) -> int:
        """How many more may be received. Raises rather than say "none" for ever."""
        room = self._limit - (self.received - self.acknowledged)
        if room <= 0 and self.committed == self.acknowledged and self.is_stuck:
            raise ValueError(
                f"{self._feed.name}: max_outstanding={self._limit} messages have waited "
                f"{self._seconds:g} s to be acknowledged, and no more can be read. Raise "
                "max_outstanding, commit more often, or use commit='read'."
            )
        return max(room, 0)

    def add(self, tokens: Sequence[Any]) -> list[str]:
        """Returns their cursors."""
        with self._lock:
            first = self.received + 1
            self._tokens += tokens
            self.received += len(tokens)
            self._changed = self._feed.waited_seconds
        return [f"{self._connection}:{count}" for count in range(first, first + len(tokens))]

    def commit(self, cursors: Cursors) -> None:
        connection, _, count = cursors.get(PARTITION, "").partition(":")
        # What an earlier connection did not acknowledge comes again, under new cursors.
        if connection == self._connection:
            with self._lock:
                self.committed = max(self.committed, int(count))

    def between(self, start: int, stop: int) -> list[Any]:
        """The tokens in that range of counts which are not yet acknowledged."""
        with self._lock:
            done = self.acknowledged
            return self._tokens[max(start - done, 0) : max(stop - done, 0)]

    def acknowledge(self, count: int) -> None:
        """Forgets the messages up to that count."""
        with self._lock:
            if count > self.acknowledged:
                del self._tokens[: count - self.acknowledged]
                self.acknowledged, self._changed = count, self._feed.waited_seconds
