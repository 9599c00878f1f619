"""Writes to Pub/Sub."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any

from tensorflow_io.python.sources.streams.feed import USUAL_TIMEOUT_MS, Patience
from tensorflow_io.python.sources.streams.pubsub_client import PubSubClient, check_path
from tensorflow_io.python.sources.streams.writer import BatchingWriter, bytes_of

_BATCH_MESSAGES = 1000
# A request may hold 10 MB, framing included. A larger message goes alone.
_BATCH_BYTES = 3_000_000
_MESSAGE_BYTES = 10_000_000


class PubSubWriter(BatchingWriter):
    """Publishes in batches. Messages that could not be stored stay for the next `flush`.

    Args:
        topic: "projects/PROJECT/topics/NAME".
        endpoint: "HOST:PORT", or "http://HOST:PORT" for no TLS and no credentials.
        server_timeout_ms: How long to go on trying to store a batch.

    Raises:
        ValueError: If the name of the topic is malformed.

    Examples:
        >>> with tfio.experimental.streaming.PubSubWriter("projects/shop/topics/sales") as writer:
        ...     writer.write(b"second")
    """

    def __init__(
        self,
        topic: str,
        endpoint: str | None = None,
        *,
        server_timeout_ms: float = USUAL_TIMEOUT_MS,
    ) -> None:
        super().__init__()
        check_path(topic, "topic")
        self._patience = Patience.of(server_timeout_ms)
        self._client = PubSubClient(topic, endpoint, self._patience.seconds)
        # By ordering key, since a request may have only one.
        self._batches: dict[str, list[dict[str, Any]]] = {}
        self._count = self._bytes = 0

    def write(
        self,
        value: bytes | str,
        key: bytes | str = "",
        *,
        headers: Mapping[str, bytes | str] | None = None,
    ) -> None:
        """Queues one message. If the batch is full, it is sent first.

        Args:
            value: The data of the message.
            key: Its ordering key.
            headers: Its attributes.

        Raises:
            ValueError: If the message is empty or too large.

        Examples:
            >>> topic = "projects/shop/topics/sales"
            >>> with tfio.experimental.streaming.PubSubWriter(topic) as writer:
            ...     writer.write(b"second", headers={"origin": "web"})
        """
        data, name = bytes_of(value), bytes_of(key).decode()
        attributes = {field: bytes_of(text).decode() for field, text in (headers or {}).items()}
        size = len(data) + sum(len(text.encode()) for text in (*attributes, *attributes.values()))
        if not 0 < size <= _MESSAGE_BYTES or len(attributes) > 100:
            raise ValueError(
                f"{self._client.name} takes messages of 1 byte to 10 MB with up to 100 headers, "
                f"not {size} bytes with {len(attributes)}."
            )
        if self._count == _BATCH_MESSAGES or self._bytes + size > _BATCH_BYTES:
            self.flush()
        message = {"data": data, "ordering_key": name, "attributes": attributes}
        self._batches.setdefault(name, []).append(message)
        self._count += 1
        self._bytes += size

    def flush(self) -> None:
        """Waits until every message is stored. Leaving a `with` block does so too.

        Raises:
            OSError: If some could not be stored. They stay for the next `flush`.
            ValueError: If the server refuses some for good. They are then in `refused`.

        Examples:
            >>> writer = tfio.experimental.streaming.PubSubWriter("projects/shop/topics/sales")
            >>> writer.write(b"second")
            >>> writer.flush()
        """
        errors = []
        for key, messages in list(self._batches.items()):
            try:
                errors += self._deliver(messages, self._publish)
            except OSError as error:
                left = sum(map(len, self._batches.values()))
                raise type(error)(f"{error} {left} messages were not stored.") from None
            del self._batches[key]
        self._count = self._bytes = 0
        self._report(errors)

    def _publish(self, messages: list[Any]) -> list[Any]:
        send = functools.partial(self._client.call, "Publish", messages=messages)
        self._patience.persist(send, self._client.name)
        return []
