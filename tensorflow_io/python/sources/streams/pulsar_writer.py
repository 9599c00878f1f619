"""Writes messages to a Pulsar topic."""

from __future__ import annotations

import contextlib
import queue
from collections.abc import Mapping
from typing import Any

from tensorflow_io.python.sources.streams.feed import USUAL_TIMEOUT_MS, Patience
from tensorflow_io.python.sources.streams.pulsar_client import Client, Tls, tls_files
from tensorflow_io.python.sources.streams.writer import Writer, bytes_of
from tensorflow_io.python.storage.retries import Transient, outage_seconds

_MOST_PENDING = 1000
_LONGEST_LIMIT_MS = 2**31 - 1


class PulsarWriter(Writer):
    """Sends messages in the background. `flush` reports what failed.

    Args:
        service_url: Such as "pulsar://localhost:6650".
        topic: The topic's name.
        server_timeout_ms: How long a message may take to be stored. With the default, a broker that
            goes away is waited for, up to `TFIO_OUTAGE_SECONDS`.
        token: A token to log in with. By default `TFIO_PULSAR_TOKEN`.
        tls: For a "pulsar+ssl://" URL, a dict with any of "ca_file", "cert_file" and "key_file".
            Without a token, the certificate is the login.

    Raises:
        ConnectionError: If the broker cannot be reached.
        PermissionError: If it refuses the login.

    Examples:
        >>> url = "pulsar://localhost:6650"
        >>> with tfio.experimental.streaming.PulsarWriter(url, "orders") as writer:
        ...     writer.write(b"second", key="user-1")
    """

    def __init__(
        self,
        service_url: str,
        topic: str,
        *,
        server_timeout_ms: float = USUAL_TIMEOUT_MS,
        token: str | None = None,
        tls: Tls = False,
    ) -> None:
        self._patience = Patience.of(server_timeout_ms)
        seconds = self._patience.seconds
        self._link = link = Client(service_url, topic, seconds, token, tls_files(service_url, tls))
        self._results: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._pending = 0
        self._failures: list[Any] = []
        # The client sends a message again after each reconnection, until this time is up.
        limit = max(seconds, outage_seconds()) if self._patience.outlasts_outages else seconds
        limit_ms = max(1, int(min(1000 * limit, _LONGEST_LIMIT_MS)))

        def connect() -> Any:
            link.check_login()
            return link.ask(
                lambda: link.client.create_producer(
                    topic, send_timeout_millis=limit_ms, max_pending_messages=0
                )
            )

        self._producer = self._patience.persist(connect, link.name)

    def write(
        self,
        value: bytes | str,
        key: bytes | str = "",
        *,
        headers: Mapping[str, bytes | str] | None = None,
    ) -> None:
        """Queues one message. It waits if the queue is full.

        Args:
            value: The data of the message.
            key: Its partition key.
            headers: Its properties.

        Raises:
            OSError: If an earlier message could not be stored.

        Examples:
            >>> url = "pulsar://localhost:6650"
            >>> with tfio.experimental.streaming.PulsarWriter(url, "orders") as writer:
            ...     writer.write(b"second", headers={"origin": "web"})
        """
        self._wait(_MOST_PENDING - 1)
        results = self._results
        with self._link.translating():
            self._producer.send_async(
                bytes_of(value),
                lambda result, _: results.put(result),
                {name: bytes_of(text).decode() for name, text in (headers or {}).items()},
                bytes_of(key).decode() or None,
            )
        self._pending += 1

    def flush(self) -> None:
        """Waits until every message is stored. Leaving a `with` block does so too.

        Raises:
            OSError: If a message could not be stored.

        Examples:
            >>> url = "pulsar://localhost:6650"
            >>> with tfio.experimental.streaming.PulsarWriter(url, "orders") as writer:
            ...     writer.write(b"second")
            ...     writer.flush()
        """
        self._wait(0)

    def _wait(self, most_pending: int) -> None:
        # Each message has a time limit of its own. After one failure, count them all.
        while self._pending > (0 if self._failures else most_pending):
            result = self._next_result()
            self._pending -= 1
            if result != self._link.api.Result.Ok:
                self._failures.append(result)
        failures, self._failures = self._failures, []
        if failures:
            raise ConnectionError(
                f"{self._link.name}: {len(failures)} messages were not stored ({failures[0]}). "
                "Check the server, and write them again."
            )

    def _next_result(self) -> Any:
        def wait() -> Any:
            try:
                return self._results.get(timeout=1)
            except queue.Empty:
                if not self._producer.is_connected():
                    self._link.check_login()
                raise Transient(ConnectionError(f"{self._link.name} does not answer.")) from None

        # This gives the warning of an outage. The message's own time limit gives the error.
        if self._results.empty():
            with contextlib.suppress(ConnectionError):
                return self._patience.persist(wait, self._link.name)
        return self._results.get()
