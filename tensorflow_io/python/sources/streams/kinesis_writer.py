"""Writes to Kinesis."""

from __future__ import annotations

import functools
import uuid
from typing import Any

from tensorflow_io.python.sources.streams.feed import USUAL_TIMEOUT_MS, Patience
from tensorflow_io.python.sources.streams.kinesis_client import KinesisClient
from tensorflow_io.python.sources.streams.writer import BatchingWriter, bytes_of
from tensorflow_io.python.storage.retries import Transient

_BATCH_RECORDS = 500
# The older limit of a request, which compatible servers still have. A larger record goes alone.
_BATCH_BYTES = 5 << 20
_RECORD_BYTES = 10 << 20


class KinesisWriter(BatchingWriter):
    """Sends records in batches. Those that could not be stored stay for the next `flush`.

    Args:
        stream: The stream's name.
        server_timeout_ms: How long to go on trying while no record is accepted.

    Raises:
        ValueError: If the AWS settings are incomplete.

    Examples:
        >>> with tfio.experimental.streaming.KinesisWriter("visits") as writer:
        ...     writer.write(b"second", key="user-1")
    """

    def __init__(self, stream: str, *, server_timeout_ms: float = USUAL_TIMEOUT_MS) -> None:
        super().__init__()
        self._patience = Patience.of(server_timeout_ms)
        self._client = KinesisClient(stream, self._patience.seconds)
        self._batch: list[dict[str, Any]] = []
        self._bytes = 0

    def write(self, value: bytes | str, key: bytes | str | None = None) -> None:
        """Queues one record. If the batch is full, it is sent first.

        Args:
            value: The data of the record.
            key: Its partition key. The default is a random one.

        Raises:
            ValueError: If the key or the record is too long.

        Examples:
            >>> with tfio.experimental.streaming.KinesisWriter("visits") as writer:
            ...     writer.write(b"second")
        """
        data, name = bytes_of(value), uuid.uuid4().hex if key is None else bytes_of(key).decode()
        size = len(data) + len(name.encode())
        if not 1 <= len(name) <= 256 or size > _RECORD_BYTES:
            raise ValueError(
                f"{self._client.name} takes a key of 1 to 256 characters and a record of up to "
                f"10 MiB, not {len(name)} characters and {size} bytes."
            )
        if len(self._batch) == _BATCH_RECORDS or self._bytes + size > _BATCH_BYTES:
            self.flush()
        self._batch.append({"Data": data, "PartitionKey": name})
        self._bytes += size

    def flush(self) -> None:
        """Waits until every record is stored. Leaving a `with` block does so too.

        Raises:
            OSError: If some could not be stored. They stay for the next `flush`.
            ValueError: If the server refuses some for good. They are then in `refused`.

        Examples:
            >>> writer = tfio.experimental.streaming.KinesisWriter("visits")
            >>> writer.write(b"second")
            >>> writer.flush()
        """

        def send(records: list[Any]) -> list[Any]:
            return self._patience.persist(functools.partial(self._put, records), self._client.name)

        errors, self._bytes = self._deliver(self._batch, send), 0
        self._report(errors)

    def _put(self, sent: list[Any]) -> list[Any]:
        reply = self._client.call("put_records", StreamName=self._client.stream, Records=sent)
        codes = [result.get("ErrorCode") for result in reply["Records"]]
        if all(codes):
            raise Transient(
                ConnectionError(
                    f"{self._client.name}: {len(sent)} records were not stored ({codes[0]}). "
                    "Add shards or write more slowly, and flush again."
                )
            )
        return [record for record, code in zip(sent, codes, strict=True) if code]
