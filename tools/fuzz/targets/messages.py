"""Stream messages: Kinesis's aggregated records, and JSON and Avro as typed columns."""

from __future__ import annotations

import functools
import hashlib
import json
from typing import Any

from tensorflow_io.python.sources.streams import decoding, kpl
from tools.fuzz import Target

_COLUMNS = {"a": ["int32", []], "b": ["float32", [None]], "c": {"d": ["string", [2]]}}
_FIELDS = {"a": "long", "b": ["null", "string"], "c": {"type": "array", "items": "double"}}
_SCHEMA = {
    "type": "record",
    "name": "R",
    "fields": [{"name": name, "type": kind} for name, kind in _FIELDS.items()],
}


def _aggregated(body: bytes) -> None:
    kpl.unpack(kpl.MAGIC + body + hashlib.md5(body, usedforsecurity=False).digest())


def _decode(options: dict[str, Any], data: bytes) -> None:
    usual = {"key": "", "columns": None, "schema": None, "schema_registry": False, "fill": None}
    config = json.dumps({**usual, "on_bad_message": "error", "nulls": "mask", **options})
    decoding.decoder_for(config.encode()).decode([data], str)


TARGETS = [
    Target("kpl", lambda: [b"\n\1k\x1a\5\x08\0\x1a\1x\x1a\6\x08\0\x1a\2yz"], _aggregated),
    Target(
        "json-message",
        lambda: [b'{"a": 1, "b": [1.5, 2], "c": {"d": ["x", "y"]}}'],
        functools.partial(_decode, {"format": "json", "columns": _COLUMNS}),
    ),
    Target(
        "avro-message",
        lambda: [b"\0\0\0\0\7" + b"\6" + b"\2\2x" + b"\2" + bytes(8) + b"\0"],
        functools.partial(_decode, {"format": "avro", "schema": _SCHEMA, "schema_registry": True}),
    ),
]
