"""Unpacks the aggregated records of the Kinesis Producer Library."""

from __future__ import annotations

import hashlib
from typing import NamedTuple

from tensorflow_io.python.sources.protobuf import fields_of

MAGIC = b"\xf3\x89\x9a\xc2"
#: The partition key that the library gives to every aggregated record.
OWN_KEY = "a"
_DIGEST_BYTES = 16


class Part(NamedTuple):
    data: bytes
    key: bytes
    #: What the writer gave in place of the key's hash, in decimal.
    explicit_hash: bytes | None

    @property
    def hash(self) -> int:
        """The number that decides which shard it belongs in."""
        if self.explicit_hash is not None:
            return int(self.explicit_hash)
        return int.from_bytes(hashlib.md5(self.key, usedforsecurity=False).digest(), "big")


def unpack(data: bytes) -> list[Part] | None:
    """The parts inside, or None for a record that only starts like one."""
    body, digest = data[len(MAGIC) : -_DIGEST_BYTES], data[-_DIGEST_BYTES:]
    if not body or hashlib.md5(body, usedforsecurity=False).digest() != digest:
        return None
    fields = fields_of(body)
    keys = [value for tag, value in fields if tag == (1, 2)]
    hashes = [value for tag, value in fields if tag == (2, 2)]
    records = [dict(fields_of(value)) for tag, value in fields if tag == (3, 2)]
    try:
        return [
            Part(x[3, 2], keys[x[1, 0]], hashes[x[2, 0]] if (2, 0) in x else None) for x in records
        ]
    except LookupError:
        raise ValueError("a part has no data or no partition key") from None
