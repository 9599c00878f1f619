"""Keeps parsed text on disk, so that the scan which finds its types is the only parse.

It is one nameless temporary file for the process, written as a ring: new values push out old ones.
Losing a value costs only time, since the text can be parsed again.
"""

from __future__ import annotations

import dataclasses
import os
import pickle
import shutil
import tempfile
import threading
from typing import Any

import numpy as np

LIMIT_BYTES = 2 << 30


class _Ring:
    def __init__(self) -> None:
        self.file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self.capacity = min(LIMIT_BYTES, shutil.disk_usage(tempfile.gettempdir()).free // 4)
        #: Counts every byte ever reserved; the place in the file is this modulo the capacity.
        self.end = 0
        self.lock = threading.Lock()

    def __del__(self) -> None:
        self.file.close()


@dataclasses.dataclass(frozen=True)
class Ticket:
    ring: _Ring
    start: int
    #: The pickle stays in memory. Only the arrays' bytes go to the file.
    header: bytes
    sizes: list[int]


_rings: dict[int, _Ring] = {}


def put(value: Any) -> Ticket | None:
    buffers: list[pickle.PickleBuffer] = []
    header = pickle.dumps(value, 5, buffer_callback=buffers.append)
    views = [buffer.raw() for buffer in buffers]
    size = sum(map(len, views))
    try:
        # A forked child must not write where its parent does.
        ring = _rings.get(os.getpid()) or _rings.setdefault(os.getpid(), _Ring())
        with ring.lock:
            if size >= ring.capacity:
                return None
            if ring.end % ring.capacity + size > ring.capacity:
                ring.end += -ring.end % ring.capacity
            start = ring.end
            ring.end += size
            if size and os.pwritev(ring.file.fileno(), views, start % ring.capacity) != size:
                return None
    except OSError:
        return None
    return Ticket(ring, start, header, [len(view) for view in views])


def get(ticket: Ticket | None) -> Any:
    """The value, or None if it has been pushed out."""
    if ticket is None or ticket.ring is not _rings.get(os.getpid()):
        return None
    ring, buffers = ticket.ring, [np.empty(size, np.uint8) for size in ticket.sizes]
    size, place = sum(ticket.sizes), ticket.start % ring.capacity
    whole = not size or os.preadv(ring.file.fileno(), buffers, place) == size  # type: ignore[arg-type]
    # Checked after the read, since space is reserved before it is written.
    if not whole or ring.end > ticket.start + ring.capacity:
        return None
    return pickle.loads(ticket.header, buffers=buffers)
