"""Records that hold no lists, as one tensor for each field."""

from __future__ import annotations

import dataclasses
import struct
from collections.abc import Iterator
from typing import Any

import numpy as np

from tensorflow_io.python.sources import registry
from tensorflow_io.python.sources.avro import schemas
from tensorflow_io.python.sources.avro.plans import long
from tensorflow_io.python.sources.base import Strings

_DTYPES = {"boolean": "bool", "int": "int32", "long": "int64", "float": "float32"}
_DTYPES |= {"double": "float64"} | dict.fromkeys(("bytes", "string", "fixed", "enum"), "string")
_PACKED = {"boolean": "?", "float": "<f", "double": "<d"}
_MAX_LEAVES = 100_000


@dataclasses.dataclass(frozen=True)
class Leaf:
    names: tuple[str, ...]
    type: schemas.Type
    #: The union branches that are written just before it.
    prefix: bytes

    @property
    def dtype(self) -> str:
        return _DTYPES[self.type.kind]


def leaves(text: str) -> list[Leaf]:
    schema, found, pending = schemas.parse(text), [], b""
    for count, (names, kind, branch) in enumerate(_walk(schema, 0, (), ())):
        pending += branch
        if kind.kind != "record":
            found.append(Leaf(names, kind, pending))
            pending = b""
        if count > _MAX_LEAVES:
            raise ValueError(f"The Avro schema has more than {_MAX_LEAVES} fields.")
    if not found or pending:
        raise ValueError("The Avro schema has a record with no field that a tensor can hold.")
    return found


def _walk(
    schema: schemas.Schema, number: int, names: tuple[str, ...], inside: tuple[int, ...]
) -> Iterator[tuple[tuple[str, ...], schemas.Type, bytes]]:
    outer, branches = schema.types[number], schema.branches(number)
    if not branches and outer.kind == "null":
        return
    if (
        len(branches) != 1
        or branches[0] in inside
        or schema.types[branches[0]].kind not in (*_DTYPES, "record")
    ):
        raise ValueError(
            f"The Avro field {'.'.join(names)!r} is a list, a map, a union or a type that contains "
            "itself. Read such records with columnar.parse_avro."
        )
    kind = schema.types[branches[0]]
    yield names, kind, long(outer.children.index(branches[0])) if outer.kind == "union" else b""
    if kind.kind == "record":
        for name, child in zip(kind.names, kind.children, strict=True):
            yield from _walk(schema, child, (*names, name), (*inside, branches[0]))


@registry.function("avro.encode")
def _encode(schema: bytes, *columns: Any) -> list[Strings]:
    arrays = [np.asarray(column, object) for column in columns]
    if len(shapes := {array.shape for array in arrays}) > 1:
        raise ValueError(f"Every field needs the same shape, but there are {sorted(shapes)}.")
    encoded = [
        [leaf.prefix + _value(leaf, value) for value in array.ravel().tolist()]
        for leaf, array in zip(leaves(schema.decode()), arrays, strict=True)
    ]
    return [Strings.of(map(b"".join, zip(*encoded, strict=True)), arrays[0].shape)]


def _value(leaf: Leaf, value: Any) -> bytes:
    kind = leaf.type
    if kind.kind in _PACKED:
        return struct.pack(_PACKED[kind.kind], value)
    if kind.kind in ("int", "long"):
        return long(value)
    if kind.kind in ("bytes", "string"):
        return long(len(value)) + value
    if kind.kind == "fixed" and len(value) == kind.size:
        return value
    if (symbol := value.decode(errors="replace")) in kind.names:
        return long(kind.names.index(symbol))
    allowed = f"one of {kind.names}" if kind.kind == "enum" else f"{kind.size} bytes"
    raise ValueError(f"The Avro field {'.'.join(leaf.names)!r} is {allowed}, not {value!r:.60}.")
