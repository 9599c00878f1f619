"""Reads a protocol buffer without its schema."""

from __future__ import annotations

from typing import Any

_FIXED_BYTES = {1: 8, 5: 4}


def fields_of(data: bytes) -> list[tuple[tuple[int, int], Any]]:
    """Each ((number, wire type), value) of a protocol buffer."""
    fields: list[tuple[tuple[int, int], Any]] = []
    at = 0
    while at < len(data):
        tag, at = varint(data, at)
        kind = tag & 7
        if kind in _FIXED_BYTES:
            number = _FIXED_BYTES[kind]
        elif kind in (0, 2):
            number, at = varint(data, at)
        else:
            raise ValueError(f"a field has the unknown wire type {kind}")
        if kind and number > len(data) - at:
            raise ValueError("a field is longer than the record")
        fields.append(((tag >> 3, kind), data[at : at + number] if kind else number))
        at += number if kind else 0
    return fields


def varint(data: bytes, at: int) -> tuple[int, int]:
    """The number that starts at a place, and the place after it."""
    value = 0
    for index, byte in enumerate(data[at : at + 10]):
        value |= (byte & 127) << 7 * index
        if byte < 128:
            return value, at + index + 1
    raise ValueError("a number is cut short")
