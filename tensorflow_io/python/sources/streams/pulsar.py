"""A Pulsar subscription as a feed."""

from __future__ import annotations

import contextlib
import threading
import time
import warnings
from collections.abc import Mapping
from typing import Any

from tensorflow_io.python.sources import registry
from tensorflow_io.python.sources.streams.feed import Cursors, Feed, Flow, Record, Settings
from tensorflow_io.python.sources.streams.outstanding import PARTITION, Outstanding
from tensorflow_io.python.sources.streams.pulsar_client import Client
from tensorflow_io.python.storage.retries import Transient, heard_from

_PAGE_MESSAGES, _PAGE_BYTES = 1000, 10 << 20
_SOONEST_PROBE_SECONDS, _PROBE_SECONDS = 0.2, 5
_STANDBY_SECONDS = 2


@registry.feed("pulsar")
class PulsarFeed(Feed):
    def __init__(
        self,
        settings: Settings,
        cursors: Cursors,
        url: str,
        topic: str,
        subscription: str,
        poll_ms: int,
        max_outstanding: int,
        token: str | None = None,
        tls: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(settings)
        self._link = Client(url, topic, settings.patience.seconds, token, tls or {})
        self.name, self._topic, self._poll_ms = self._link.name, topic, poll_ms
        self._subscription = subscription
        self._held = Outstanding(self, max_outstanding)
        self._acknowledging = threading.Lock()
        #: None for as long as another reader holds the subscription.
        self._consumer: Any = None
        self.persist(self._subscribe)
        heard_from(self.name)
        if self._consumer is None:
            warnings.warn(
                f"{self.name}: another reader holds the subscription {subscription!r}, so this "
                "one waits until that one closes. To read side by side, use shard().",
                stacklevel=1,
            )

    def _subscribe(self) -> None:
        api, client = self._link.api, self._link.client

        def subscribe() -> Any:
            if self.settings.shards > 1:
                kind = api.ConsumerType.Shared
            elif len(client.get_topic_partitions(self._topic)) > 1:
                kind = api.ConsumerType.Failover
            else:
                # Under failover, the client cannot tell being a standby from an empty topic.
                kind = api.ConsumerType.Exclusive
            start = api.InitialPosition.Earliest
            try:
                return client.subscribe(
                    self._topic, self._subscription, kind, initial_position=start
                )
            except api.ConsumerBusy:
                if kind != api.ConsumerType.Exclusive:
                    raise
                return None

        self._link.check_login()
        self._consumer = self._link.ask(subscribe)
        self._received = self._answered = time.monotonic()
        if self.closing.is_set():
            self.close()

    def fetch(self) -> list[Record]:
        if self._consumer is None:
            if not self.closing.wait(_STANDBY_SECONDS):
                self.persist(self._subscribe)
            return []
        if not (room := self._held.room()):
            self.flow = Flow.HELD
            self.closing.wait(0.02)
            return []
        messages: list[Any] = []
        size = 0
        with self._link.translating(), contextlib.suppress(self._link.api.Timeout):
            while len(messages) < min(room, _PAGE_MESSAGES) and size < _PAGE_BYTES:
                messages.append(self._consumer.receive(1 if messages else self._poll_ms))
                size += len(messages[-1].data())
        if not messages:
            # The client reconnects for ever, and meanwhile just receives nothing. Checks are
            # frequent at first, so that a broker that hangs cannot use up a short timeout.
            now = time.monotonic()
            pause = min(max((now - self._received) / 4, _SOONEST_PROBE_SECONDS), _PROBE_SECONDS)
            if now > self._answered + pause or not self._consumer.is_connected():
                self.flow = Flow.BUSY
                self.verify()
            self.flow = Flow.QUIET
            return []
        self.flow = Flow.BUSY
        self._received = self._answered = time.monotonic()
        cursors = self._held.add([message.message_id() for message in messages])
        return list(map(_record, messages, cursors))

    def verify(self) -> None:
        def ask() -> None:
            self._check_connected()
            self._link.ask(lambda: self._link.client.get_topic_partitions(self._topic))

        self.persist(ask)
        self._answered = time.monotonic()

    def commit(self, cursors: Cursors, wait: bool) -> None:
        self._held.commit(cursors)
        if wait:
            self.persist(self._check_connected)
        try:
            with self._acknowledging, self._link.translating():
                count = self._held.committed
                # These only queue: the client sends them in groups, and when it closes.
                for identity in self._held.between(0, count):
                    self._consumer.acknowledge(identity)
                self._held.acknowledge(count)
        except OSError:
            if wait:
                raise

    def close(self) -> None:
        def disconnect() -> None:
            with contextlib.suppress(self._link.api.PulsarException):
                if self._consumer is not None:
                    self._consumer.close()
                self._link.client.close()

        # A server that has stopped answering would keep it for the whole timeout.
        thread = threading.Thread(target=disconnect, daemon=True)
        with contextlib.suppress(RuntimeError):  # Python starts no thread while it exits.
            thread.start()
            return thread.join(2)
        return disconnect()

    def _check_connected(self) -> None:
        if self._consumer is not None and not self._consumer.is_connected():
            # A token that has expired is no outage.
            self._link.check_login()
            raise Transient(ConnectionError(f"{self.name} cannot be reached. Check the server."))


def _record(message: Any, cursor: str) -> Record:
    return Record(
        message.data(),
        message.partition_key(),
        PARTITION,
        cursor,
        str(message.message_id()),
        sorted(message.properties().items()),
        message.publish_timestamp(),
    )
