"""A Pub/Sub subscription as a feed."""

from __future__ import annotations

import contextlib
import functools
import heapq
import threading
import time
import warnings
from typing import Any

from tensorflow_io.python.sources import registry
from tensorflow_io.python.sources.streams.feed import Cursors, Feed, Flow, Record, Settings
from tensorflow_io.python.sources.streams.outstanding import PARTITION, Outstanding
from tensorflow_io.python.sources.streams.pubsub_client import PubSubClient
from tensorflow_io.python.storage.retries import Transient

# The most that a pull returns, and as many ids as fit a request.
_PAGE = 1000
_TICK_SECONDS = 0.05
# Long, since messages on their way to an abandoned pull are out of reach until their lease ends.
_PULL_SECONDS = 120
_PROBE_SECONDS = 5
# Well inside the shortest deadline that a subscription can have, which is 10 s.
_FIRST_RENEWAL_SECONDS = 3


@registry.feed("pubsub")
class PubSubFeed(Feed):
    def __init__(
        self,
        settings: Settings,
        cursors: Cursors,
        subscription: str,
        endpoint: str | None,
        max_outstanding: int,
        lease_seconds: int,
    ) -> None:
        super().__init__(settings)
        self._client = PubSubClient(subscription, endpoint, settings.patience.seconds)
        self.name, self._lease = self._client.name, lease_seconds
        self._held = Outstanding(self, max_outstanding)
        self._pull: Any = None
        self._last_ordered = 0
        self._answered, self._has_warned = 0.0, False
        self._error: Exception | None = None
        self._lock, self._fetching = threading.Lock(), threading.Lock()
        # A heap of (when, start, stop): the messages of one pull, and when to extend their lease.
        self._renewals: list[tuple[float, int, int]] = []
        self.verify()
        threading.Thread(target=self._keep, name="tfio-pubsub-leases", daemon=True).start()

    def fetch(self) -> list[Record]:
        with self._fetching:
            return [] if self.closing.is_set() else self._fetch()

    def _fetch(self) -> list[Record]:
        if self._error:
            raise self._error
        if self._pull is None and not self._held.room():
            self.flow = Flow.HELD
            self.closing.wait(_TICK_SECONDS / 2)
            return []
        received = self.persist(self._receive)
        if not received:
            if time.monotonic() > self._answered + _PROBE_SECONDS:
                self.verify()  # A pull that waits looks the same as a server that is gone.
            # The next messages of an ordering key wait for the acknowledgement of the last ones.
            waiting = self._last_ordered > self._held.acknowledged and not self._held.is_stuck
            self.flow = Flow.HELD if waiting else Flow.QUIET
            return []
        self.flow, self._answered = Flow.BUSY, time.monotonic()
        cursors = self._held.add([each.ack_id for each in received])
        stop = self._held.received
        renewal = time.monotonic() + min(_FIRST_RENEWAL_SECONDS, self._lease / 3)
        with self._lock:
            heapq.heappush(self._renewals, (renewal, stop - len(received), stop))
        records = list(map(_record, received, cursors))
        if any(record.key for record in records):
            self._last_ordered = stop
        return records

    def verify(self) -> None:
        # A subscriber's role does not allow this call, but a refusal is an answer too.
        with contextlib.suppress(PermissionError):
            self.persist(functools.partial(self._client.call, "GetSubscription"))
        self._answered = time.monotonic()

    def commit(self, cursors: Cursors, wait: bool) -> None:
        self._held.commit(cursors)
        if wait:
            self._acknowledge()

    def close(self) -> None:
        # Lets a fetch finish, so that its messages are among those handed back.
        if self._fetching.acquire(timeout=0.5):
            self._fetching.release()
        held, pull = self._held, self._pull
        committed = held.committed
        unread = held.between(committed, held.received)
        # If this fails, the messages come back when their leases end.
        with contextlib.suppress(Transient, OSError, ValueError, self._client.timeout_error):
            self._send("Acknowledge", held.between(0, committed), 2)
            self._send("ModifyAckDeadline", unread, 2, ack_deadline_seconds=0)
            # Even if cancelled, a waiting pull may be given what was just handed back.
            if pull is not None and not pull.exception(1 if unread else _TICK_SECONDS):
                late = [each.ack_id for each in pull.result().received_messages]
                self._send("ModifyAckDeadline", late, 2, ack_deadline_seconds=0)
        self._client.close()

    def _receive(self) -> Any:
        if self._pull is None:
            most = min(_PAGE, self._held.room())
            self._pull = self._client.start("Pull", _PULL_SECONDS, max_messages=most)
        pull = self._pull
        if not pull.done():
            try:
                pull.exception(_TICK_SECONDS)
            except self._client.timeout_error:
                return ()
        self._pull = None
        if pull.code().name == "DEADLINE_EXCEEDED":
            return ()
        received = self._client.result(pull).received_messages
        if not received:
            self.closing.wait(_TICK_SECONDS)
        return received

    def _send(self, method: str, ids: list[str], seconds: float | None, **fields: Any) -> None:
        calls = [
            self._client.start(method, seconds, ack_ids=ids[at : at + _PAGE], **fields)
            for at in range(0, len(ids), _PAGE)
        ]
        for call in calls:
            try:
                self._client.result(call)
            except ValueError as refusal:
                # With exactly-once delivery, an id whose lease has ended is refused. The others in
                # the request count, and that message comes again.
                if not self._has_warned:
                    self._has_warned = True
                    warnings.warn(f"{refusal} Some messages may come twice.", stacklevel=1)

    def _insist(self, method: str, ids: list[str], **fields: Any) -> None:
        send = functools.partial(self._send, method, ids, None, **fields)
        self.settings.patience.persist(send, self.name, self.closing.wait)

    def _acknowledge(self) -> None:
        count = self._held.committed
        self._insist("Acknowledge", self._held.between(0, count))
        self._held.acknowledge(count)

    def _renew(self) -> None:
        now, ids = time.monotonic(), []
        with self._lock:
            while self._renewals and self._renewals[0][0] <= now:
                _, start, stop = heapq.heappop(self._renewals)
                if waiting := self._held.between(start, stop):
                    ids += waiting
                    heapq.heappush(self._renewals, (now + self._lease / 3, start, stop))
        self._insist("ModifyAckDeadline", ids, ack_deadline_seconds=self._lease)

    def _keep(self) -> None:
        """On a thread of its own, because `fetch` is not called while the program is busy."""
        try:
            while not self.closing.wait(_TICK_SECONDS):
                self._acknowledge()
                self._renew()
        except Exception as error:
            self._error = error


def _record(received: Any, cursor: str) -> Record:
    message = received.message
    moment, attributes = message.publish_time, message.attributes
    return Record(
        message.data,
        message.ordering_key,
        PARTITION,
        cursor,
        message.message_id,
        sorted(attributes.items()) if attributes else (),
        moment.seconds * 1000 + moment.nanos // 1_000_000,
    )
