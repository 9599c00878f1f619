"""Reads one Kinesis shard, a page at a time.

A cursor is "SEQUENCE" (go on after that record), "SEQUENCE:N" (N parts of that aggregated record
have been read), "@MILLISECONDS" (start at that time) or "" (start at the oldest record).
"""

from __future__ import annotations

import datetime
import time
from typing import Any

from tensorflow_io.python.sources.streams import kpl
from tensorflow_io.python.sources.streams.feed import Record
from tensorflow_io.python.sources.streams.kinesis_client import ExpiredIterator, KinesisClient
from tensorflow_io.python.storage.retries import Transient

_PAGE_RECORDS = 10_000
# A shard allows five calls a second to all its readers together, so an idle one takes fewer.
_BUSY_SECONDS, _IDLE_SECONDS = 0.2, 0.5


class ShardReader:
    def __init__(self, client: KinesisClient, shard: str, cursor: str, end_ms: int | None) -> None:
        self._client, self.shard, self._cursor, self._end_ms = client, shard, cursor, end_ms
        self._start_ms = int(cursor[1:]) if cursor.startswith("@") else 0
        self._iterator: str | None = None
        #: When the next call may be made, by `time.monotonic`.
        self.due = 0.0
        self.caught_up = self.finished = False

    def read(self) -> list[Record]:
        """One attempt at the next page."""
        time.sleep(max(0, self.due - time.monotonic()))
        self.caught_up = False
        self.due = time.monotonic() + _BUSY_SECONDS
        if self._iterator is None:
            self._iterator = self._open()
            self.due = time.monotonic() + _BUSY_SECONDS
        try:
            page = self._client.call(
                "get_records", ShardIterator=self._iterator, Limit=_PAGE_RECORDS
            )
        except ExpiredIterator:
            self._iterator = None
            return []
        self._iterator = page.get("NextShardIterator")
        # An empty page alone proves nothing: a sparse shard gives many on the way to its end.
        self.caught_up = not page["Records"] and not page.get("MillisBehindLatest")
        self.finished = self._iterator is None or (self.caught_up and self._end_ms is not None)
        if self.caught_up:
            self.due += _IDLE_SECONDS - _BUSY_SECONDS
        return self._records(page["Records"])

    def _open(self) -> str:
        sequence, _, parts = self._cursor.partition(":")
        kind = "TRIM_HORIZON"
        where: dict[str, Any] = {}
        if sequence.startswith("@"):
            # Some versions of botocore send only whole seconds. `_records` does the rest.
            moment = datetime.datetime.fromtimestamp(self._start_ms // 1000, datetime.timezone.utc)
            kind, where = "AT_TIMESTAMP", {"Timestamp": moment}
        elif sequence:
            kind = "AT_SEQUENCE_NUMBER" if parts else "AFTER_SEQUENCE_NUMBER"
            where = {"StartingSequenceNumber": sequence}
        where |= {"StreamName": self._client.stream, "ShardId": self.shard}
        reply = self._client.call("get_shard_iterator", ShardIteratorType=kind, **where)
        if not reply.get("ShardIterator"):
            raise Transient(ConnectionError(f"{self._client.name} gave no shard iterator."))
        return reply["ShardIterator"]

    def _records(self, page: list[Any]) -> list[Record]:
        records: list[Record] = []
        for item in page:
            data, sequence = item["Data"], item["SequenceNumber"]
            arrival = round(item["ApproximateArrivalTimestamp"] * 1000)
            if self._end_ms is not None and arrival > self._end_ms:
                self.finished = True
                break
            if arrival >= self._start_ms:
                self._start_ms = 0  # Arrival times are approximate, and may step back.
                parts = self._unpack(data, sequence) if data.startswith(kpl.MAGIC) else None
                if parts is None:
                    key = item.get("PartitionKey", "")
                    records.append(Record(data, key, self.shard, sequence, sequence, (), arrival))
                else:
                    records += self._parts(parts, sequence, arrival)
            self._cursor = sequence
        return records

    def _unpack(self, data: bytes, sequence: str) -> list[tuple[bytes, bytes]] | None:
        try:
            return kpl.unpack(data)
        except ValueError as error:
            raise ValueError(
                f"{self._client.name}: the aggregated record {sequence} of {self.shard} is "
                f"damaged: {error}. Use start_time_ms to start after it."
            ) from None

    def _parts(self, parts: list[tuple[bytes, bytes]], sequence: str, arrival: int) -> list[Record]:
        resumed, _, count = self._cursor.partition(":")
        done = int(count) if count and resumed == sequence else 0
        return [
            Record(data, key, self.shard, f"{sequence}:{number}", sequence, (), arrival)
            for number, (data, key) in enumerate(parts[done:], done + 1)
        ]
