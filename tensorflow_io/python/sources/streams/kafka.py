"""Kafka's settings, and its writer. Reading is native: see core/kafka."""

from __future__ import annotations

import contextlib
import json
import os
import re
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from tensorflow_io.python.extras import require
from tensorflow_io.python.sources import locations, registry, specs
from tensorflow_io.python.sources.streams.feed import USUAL_TIMEOUT_MS
from tensorflow_io.python.sources.streams.writer import Writer
from tensorflow_io.python.storage.retries import outage_seconds

DEFAULT_SERVERS = "localhost:9092"
Configuration = Iterable[str | bytes] | Mapping[str, Any] | None

_SECRET = re.compile(r"password|passphrase|secret|jaas|key\.pem|oauthbearer\.config|keytab")
# What a cluster gets that has never answered, as in core/kafka/outage.cc.
_SHORTEST_WAIT_SECONDS = 10
_UNREMARKED_SECONDS = 3
_WRITER_DEFAULTS = {
    # Retries then neither repeat nor reorder messages.
    "enable.idempotence": "true",
    # Java's clients use murmur2, and a key should land in the same partition from either.
    "partitioner": "murmur2_random",
    "log_level": "0",
}


def settings_of(configuration: Configuration) -> dict[str, str]:
    """librdkafka settings by name, from a dict or from "name=value" strings."""
    if isinstance(configuration, str | bytes):
        configuration = [configuration]
    if isinstance(configuration, Mapping):
        pairs = [(name, _text(value)) for name, value in configuration.items()]
    else:
        parts = [os.fsdecode(setting).partition("=") for setting in configuration or ()]
        if not all(name and equals for name, equals, _ in parts):
            # Not quoted: a password that lost its name would be just such a string.
            raise ValueError("Each Kafka setting must have the form 'name=value'.")
        pairs = [(name.strip(), value) for name, _, value in parts]
    return {name.removeprefix("conf.topic."): value for name, value in pairs}


def concealed(settings: Mapping[str, str]) -> dict[str, str]:
    """The settings as they may enter a graph."""
    return {
        name: locations.handle_for(value, f"the Kafka setting {name}")
        if _SECRET.search(name)
        else value
        for name, value in settings.items()
    }


def _text(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


class KafkaWriter(Writer):
    """Sends messages in the background, each once and in order. `flush` reports what failed.

    Args:
        topic: The topic's name.
        partition: Where every message goes. By default its key decides.
        servers: Comma-separated brokers.
        configuration: librdkafka settings, as a dict or as "name=value" strings.
        server_timeout_ms: How long a message may take to be stored. By default, a cluster that has
            stored one is waited for up to TFIO_OUTAGE_SECONDS, and any other for 10 s.

    Raises:
        ValueError: If a setting is unknown.

    Examples:
        >>> with tfio.experimental.streaming.KafkaWriter("events", 0, "localhost:9092") as writer:
        ...     writer.write(b"third", key="user-1")
    """

    def __init__(
        self,
        topic: str,
        partition: int | None = None,
        servers: str | None = None,
        configuration: Configuration = None,
        *,
        server_timeout_ms: float = USUAL_TIMEOUT_MS,
    ) -> None:
        self._kafka = require("confluent_kafka", "kafka")
        self._topic, self._partition = topic, -1 if partition is None else partition
        self._name = f"Kafka topic {topic!r} at {servers or DEFAULT_SERVERS}"
        self._failures: list[Any] = []
        given = settings_of(configuration)
        self._written = self._failed = 0
        timeouts = {"message.timeout.ms", "delivery.timeout.ms"}
        self._is_patient = server_timeout_ms is USUAL_TIMEOUT_MS and timeouts.isdisjoint(given)
        self._has_answered = False
        if server_timeout_ms is USUAL_TIMEOUT_MS:
            # The second limit is librdkafka's.
            server_timeout_ms = min(max(outage_seconds(), 30) * 1000, 2**31 - 1)
        self._timeout_seconds = server_timeout_ms / 1000
        settings: dict[str, Any] = {
            **_WRITER_DEFAULTS,
            "bootstrap.servers": servers or DEFAULT_SERVERS,
            "message.timeout.ms": str(int(server_timeout_ms)),
            "delivery.report.only.error": True,
        }
        if given.get("acks", given.get("request.required.acks", "all")) not in ("all", "-1"):
            del settings["enable.idempotence"]  # It cannot go with the user's own choice.
        failures = self._failures
        settings |= {**given, "on_delivery": lambda error, _: failures.append(error)}
        try:
            self._producer = self._kafka.Producer(settings)
        except self._kafka.KafkaException as error:
            raise ValueError(f"{self._name}: {error.args[0].str()}") from None

    def write(
        self,
        value: bytes | str | None,
        key: bytes | str | None = None,
        *,
        headers: Mapping[str, bytes | str] | None = None,
        timestamp_ms: int = 0,
    ) -> None:
        """Queues one message. It waits if the queue is full.

        Args:
            value: The message. None is a tombstone, which deletes the key from a compacted topic.
            key: It decides the partition, unless the writer has one.
            headers: The message's headers.
            timestamp_ms: Its time, in milliseconds since 1970. The default is now.

        Raises:
            ValueError: If the message is refused, as one that is too large is.

        Examples:
            >>> streaming = tfio.experimental.streaming
            >>> with streaming.KafkaWriter("events", 0, "localhost:9092") as writer:
            ...     writer.write(b"third", headers={"origin": "web"})
        """
        while True:
            try:
                self._producer.produce(
                    self._topic,
                    value,
                    key,
                    self._partition,
                    timestamp=timestamp_ms,
                    headers=headers,
                )
                self._written += 1
                return
            except BufferError:
                self._wait_for_progress(self._producer.poll)
                self._raise_failures()
            except self._kafka.KafkaException as error:
                raise ValueError(f"{self._name} refused a message: {error.args[0].str()}") from None

    def flush(self) -> None:
        """Waits until every message is stored. Leaving a `with` block does so too.

        Raises:
            OSError: If a message could not be stored.

        Examples:
            >>> writer = tfio.experimental.streaming.KafkaWriter("events", 0, "localhost:9092")
            >>> writer.write(b"third")
            >>> writer.flush()
        """
        while len(self._producer):
            self._wait_for_progress(self._producer.flush)
        self._raise_failures()

    def _wait_for_progress(self, serve: Callable[[float], object]) -> None:
        """Returns once a message has left the queue. Each has a time limit of its own."""
        queued, since, has_warned = len(self._producer), time.monotonic(), False
        # What is neither queued nor failed has been stored.
        self._has_answered |= queued + self._failed + len(self._failures) < self._written
        while True:
            serve(0.1)  # The waits are short, so that Ctrl-C is heard.
            if len(self._producer) < max(queued, 1):
                return
            waited = time.monotonic() - since
            if not self._is_patient or waited < _UNREMARKED_SECONDS or has_warned:
                continue
            if self._has_answered:
                has_warned = True
                warnings.warn(
                    f"{self._name} is storing no messages. It has answered before, so it is "
                    f"waited for, up to {self._timeout_seconds:g} s (TFIO_OUTAGE_SECONDS).",
                    stacklevel=1,
                )
            elif not self._answers() and waited > _SHORTEST_WAIT_SECONDS:
                self._producer.purge()
                self._producer.flush(1)
                self._failed, self._failures[:] = self._written, []
                raise ConnectionError(
                    f"{self._name}: {queued} messages were not stored: no broker answered within "
                    f"{_SHORTEST_WAIT_SECONDS} s. Check the address and the credentials."
                )

    def _answers(self) -> bool:
        with contextlib.suppress(self._kafka.KafkaException):
            self._producer.list_topics(self._topic, timeout=1)
            self._has_answered = True
        return self._has_answered

    def _raise_failures(self) -> None:
        failures, self._failures[:] = list(self._failures), []
        self._failed += len(failures)
        if failures:
            raise ConnectionError(
                f"{self._name}: {len(failures)} messages were not stored: {failures[0].str()}. "
                "Check the address, the partition and the credentials."
            )


_writers: dict[tuple[Any, ...], tuple[KafkaWriter, threading.Lock]] = {}


@registry.function("kafka.write")
def _write(messages: Any, topic: bytes, servers: bytes, settings: bytes) -> list[bool]:
    """Sends the messages of a tensor to "topic" or "topic:partition", and waits for them."""
    key = (os.getpid(), topic, servers, settings)
    if key not in _writers:
        name, partition = split_topic(topic.decode())
        configuration = specs.map_text(locations.reveal, json.loads(settings))
        writer = KafkaWriter(name, partition, servers.decode(), configuration)
        _writers.setdefault(key, (writer, threading.Lock()))
    writer, lock = _writers[key]
    values: Sequence[bytes] = [messages] if isinstance(messages, bytes) else messages.ravel()
    with lock:  # So that a failure is reported to the call that it belongs to.
        for value in values:
            writer.write(value)
        writer.flush()
    return [True]


def split_topic(text: str) -> tuple[str, int | None]:
    name, _, partition = text.partition(":")
    if not name or (partition and not partition.isdecimal()):
        raise ValueError(f"{text!r} is not of the form 'topic' or 'topic:partition'.")
    return name, int(partition) if partition else None
