"""Runs a Feed on a thread of its own, so that a poll never has to wait for a slow request.

Its other half is core/stream/python_connection.cc.
"""

from __future__ import annotations

import collections
import itertools
import json
import threading
import time
from typing import Any

import numpy as np

from tensorflow_io.python.sources import locations, registry, specs
from tensorflow_io.python.sources.base import Strings
from tensorflow_io.python.sources.streams.feed import (
    USUAL_TIMEOUT_MS,
    Cursors,
    Feed,
    Flow,
    Patience,
    Record,
    Settings,
)

# No more is fetched while this much waits. Both bound memory; the first also bounds leases.
_AHEAD_RECORDS = 4096
_AHEAD_BYTES = 16 << 20
_POSITION = "tfio-position/1 0 0"


class _Pump:
    def __init__(self, feed: Feed, details: bool) -> None:
        self.feed, self._details = feed, details
        self._changed = threading.Condition()
        self._records: collections.deque[Record] = collections.deque()
        self._bytes = 0
        self._ended = False
        self._error: Exception | None = None
        threading.Thread(target=self._run, name="tfio-stream", daemon=True).start()

    def _has_room(self) -> bool:
        room = len(self._records) < _AHEAD_RECORDS and self._bytes < _AHEAD_BYTES
        return room or self.feed.closing.is_set()

    def _run(self) -> None:
        while not self._ended and not self.feed.closing.is_set():
            error = None
            try:
                records = self.feed.fetch()
            except Exception as failure:
                records, error = (), failure
            with self._changed:
                self._records.extend(records)
                self._bytes += sum(len(record.value) for record in records)
                self._error, self._ended = error, bool(error) or self.feed.flow == Flow.ENDED
                self._changed.notify_all()
                self._changed.wait_for(self._has_room)

    def poll(self, most: int, wait_seconds: float, is_awaited: bool) -> list[Any]:
        with self._changed:
            began = time.monotonic()
            self._changed.wait_for(lambda: self._records or self._ended, wait_seconds)
            if is_awaited:
                self.feed.waited_seconds += time.monotonic() - began
            records = [self._records.popleft() for _ in range(min(most, len(self._records)))]
            self._bytes -= sum(len(record.value) for record in records)
            self._changed.notify_all()
            if self._error and not records:
                raise self._error
            flow = self.feed.flow
            # The feed says ENDED a moment before its last records get here.
            if self._records or self._error or (flow == Flow.ENDED and not self._ended):
                flow = Flow.BUSY
        return [np.int64(flow), *(self._columns(records) if records else ())]

    def _columns(self, records: list[Record]) -> list[Any]:
        values, keys, partitions, cursors, ids, headers, timestamps = zip(*records, strict=True)
        if not self._details:
            ids = headers = timestamps = ()
        pairs = [pair for each in headers for pair in each]
        texts = [
            values,
            keys,
            partitions,
            cursors,
            ids,
            [p[0] for p in pairs],
            [p[1] for p in pairs],
        ]
        numbers = [list(map(len, headers)), timestamps, [0] * len(ids)]
        return [*map(Strings.of, texts), *(np.array(each, np.int64) for each in numbers)]

    def close(self) -> None:
        self.feed.closing.set()
        with self._changed:
            self._changed.notify_all()
        self.feed.close()


_pumps: dict[int, _Pump] = {}
_handles = itertools.count()


def _cursors_of(position: bytes) -> Cursors:
    return dict(line.split("\t") for line in position.decode().split("\n")[1:])


@registry.function("stream.open")
def _open(spec: bytes, position: bytes) -> tuple[int, str]:
    fields = dict(field.split("=", 1) for field in spec.decode().split("\0")[1:])
    timeout_ms = int(fields["timeout_ms"])
    # A saved graph may lack the field. Then only another timeout than the usual is the user's own.
    is_patient = int(fields.get("patient", timeout_ms == USUAL_TIMEOUT_MS))
    patience = Patience(timeout_ms / 1000, bool(is_patient))
    settings = Settings(
        patience,
        int(fields["shard"]),
        int(fields["shards"]),
        fields["commit"],
    )
    cursors = _cursors_of(position)
    arguments = specs.map_text(locations.reveal, json.loads(fields["arguments"]))
    feed = registry.find("feed", fields["feed"])(settings, cursors, **arguments)
    handle = next(_handles)
    _pumps[handle] = _Pump(feed, fields["details"] == "1")
    return handle, "\n".join([_POSITION, *(f"{name}\t{at}" for name, at in cursors.items())])


@registry.function("stream.poll")
def _poll(handle: int, most: int, wait_ms: int, is_awaited: int) -> list[Any]:
    return _pumps[handle].poll(most, wait_ms / 1000, bool(is_awaited))


registry.action("stream.verify")(lambda handle: _pumps[handle].feed.verify())
registry.action("stream.close")(lambda handle: _pumps.pop(handle).close())


@registry.action("stream.commit")
def _commit(handle: int, position: bytes, wait: int) -> None:
    _pumps[handle].feed.commit(_cursors_of(position), bool(wait))
