"""What we check of a media file before FFmpeg has it: Matroska's elements, and stated sizes."""

from __future__ import annotations

import io

from tensorflow_io.python.sources.media import containers, matroska
from tools.fuzz import Target

_CLUSTER = b"\x1f\x43\xb6\x75\x8b" + b"\xe7\x81\0" + b"\xa3\x86" + bytes(6)
_SEED = matroska.MAGIC + b"\x80" + b"\x18\x53\x80\x67\xff" + _CLUSTER * 4
_SIZED = [
    b"\0\0\0\x0cftypisom" + b"\0\0\0\1mdat" + (18).to_bytes(8, "big") + b"xy\0\0\0\x08moov",
    b"RIFF\4\0\0\0AVI ",
    b"<?xml?><svg>",
]


def _walk(data: bytes) -> None:
    """The verdict must not depend on the sizes of the reads."""
    verdicts = set()
    for step in (5, 13, len(data) + 1):
        walker = matroska.Walker(len(data))
        faults = (walker.feed(at, data[at : at + step]) for at in range(0, len(data), step))
        verdicts.add(next(filter(None, faults), None))
    assert len(verdicts) == 1, verdicts


TARGETS = [
    Target("matroska", lambda: [_SEED], _walk, refusals=()),
    Target("media-sizes", lambda: _SIZED, lambda data: containers.check_whole(io.BytesIO(data))),
]
