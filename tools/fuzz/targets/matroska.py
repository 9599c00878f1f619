"""The walk through a Matroska file's elements."""

from __future__ import annotations

from tensorflow_io.python.sources.media import matroska
from tools.fuzz import Target

_CLUSTER = b"\x1f\x43\xb6\x75\x8b" + b"\xe7\x81\0" + b"\xa3\x86" + bytes(6)
_SEED = matroska.MAGIC + b"\x80" + b"\x18\x53\x80\x67\xff" + _CLUSTER * 4


def _walk(data: bytes) -> None:
    """The verdict must not depend on the sizes of the reads."""
    verdicts = set()
    for step in (5, 13, len(data) + 1):
        walker = matroska.Walker(len(data))
        faults = (walker.feed(at, data[at : at + step]) for at in range(0, len(data), step))
        verdicts.add(next(filter(None, faults), None))
    assert len(verdicts) == 1, verdicts


TARGETS = [Target("matroska", lambda: [_SEED], _walk, refusals=())]
