"""Avro object containers."""

from __future__ import annotations

import io
import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from tensorflow_io.python.extras import require
from tensorflow_io.python.sources.columns.from_arrow import cells_of, leaves_of, pyarrow
from tensorflow_io.python.sources.columns.leaves import MAX_DEPTH, Leaf, Path, unreadable
from tensorflow_io.python.sources.files.compression import CUT_SHORT
from tensorflow_io.python.sources.files.format import Piece, Rows, TableFile, in_runs
from tensorflow_io.python.sources.files.inputs import InputFile, Stream

_HEADER = {
    "type": "record",
    "name": "Header",
    "fields": [
        {"name": "magic", "type": {"type": "fixed", "name": "Magic", "size": 4}},
        {"name": "meta", "type": {"type": "map", "values": "bytes"}},
        {"name": "sync", "type": {"type": "fixed", "name": "Sync", "size": 16}},
    ],
}
_PRIMITIVES = {"null": "null", "boolean": "bool", "int": "int32", "long": "int64"}
_PRIMITIVES |= {"float": "float32", "double": "float64", "bytes": "binary", "string": "string"}
_UNITS = {"millis": "ms", "micros": "us", "nanos": "ns"}
_NAMED: dict[str, Any] = {"name": str, "namespace": str | None}
_REQUIRED = {
    "record": {**_NAMED, "fields": list},
    "error": {**_NAMED, "fields": list},
    "enum": {**_NAMED, "symbols": list},
    "fixed": {**_NAMED, "size": int},
}
_MAX_SCHEMA_DEPTH = 200
# The name of the one column of a file whose records are not of the type "record".
_VALUE = "value"


class AvroFile(TableFile):
    """`schema` is the schema to read the records as, in JSON; by default the file's own."""

    def __init__(self, file: InputFile, schema: str | None = None) -> None:
        super().__init__(file)
        with file.stream() as stream:
            stored = _read_header(stream)["meta"].get("avro.schema", b"")
        try:
            written = json.loads(stored)
        except (ValueError, RecursionError):
            raise ValueError("its header holds no schema in JSON. The file is damaged.") from None
        _check_shape(written, "its schema")
        try:
            wanted = written if schema is None else json.loads(schema)
        except ValueError as error:
            raise ValueError(f"schema= is not JSON ({error}).") from None
        _check_shape(wanted, "schema=")
        self._written, self._wanted = without_times(written), without_times(wanted)
        self._wrapped = not isinstance(wanted, dict) or wanted.get("type") != "record"
        types = _Types()
        self._type = types.of(wanted, (_VALUE,) if self._wrapped else (), "", ())
        if self._wrapped:
            self._type = pyarrow().struct([(_VALUE, self._type or pyarrow().null())])
        problems = {leaf.path for leaf in types.problems}
        self.leaves = [x for x in leaves_of(self._type) if x.path not in problems] + types.problems

    def read(self, piece: Piece, leaves: Sequence[Leaf], start: int) -> Iterator[Rows]:
        pa, tops = pyarrow(), {leaf.path[0] for leaf in leaves}
        kind = pa.struct([field for field in self._type if field.name in tops])
        for run in in_runs(self._records()):
            records = [{_VALUE: record} for record in run] if self._wrapped else run
            batch = pa.RecordBatch.from_struct_array(pa.array(records, kind))
            yield len(run), cells_of(batch, leaves)

    def _records(self) -> Iterator[tuple[Any, int]]:
        fastavro = require("fastavro", "avro")
        with self.file.stream() as stream:
            # fastavro makes datetime objects, which are slow and cannot hold every time. Under a
            # header whose schema has no time types, it leaves them as the integers that they are.
            header = _read_header(stream)
            header["meta"]["avro.schema"] = json.dumps(self._written).encode()
            prefix = io.BytesIO()
            fastavro.schemaless_writer(prefix, _HEADER, header)
            wanted = None if self._wanted == self._written else self._wanted
            try:
                for block in fastavro.block_reader(_Joined(prefix.getvalue(), stream), wanted):
                    size = len(block.bytes_.getbuffer())
                    if not 0 <= block.num_records <= max(size, 1 << 20):
                        raise EOFError
                    yield from ((record, size // block.num_records) for record in block)
            except (EOFError, IndexError, StopIteration) as error:
                raise EOFError(CUT_SHORT) from error
            except ValueError as error:
                if "sync marker" in str(error):
                    raise EOFError(CUT_SHORT) from error
                raise


class _Joined:
    """Some bytes, then a stream. fastavro takes any early end for the end of the records."""

    def __init__(self, prefix: bytes, stream: Stream) -> None:
        self._prefix, self._stream = io.BytesIO(prefix), stream
        self._tail = b""

    def tell(self) -> int:
        return self._stream.tell()

    def read(self, size: int) -> bytes:
        if data := self._prefix.read(size):
            self._sync = self._tail = self._prefix.getvalue()[-16:]
            return data
        data = self._stream.read(size)
        self._tail = (self._tail + data[-16:])[-16:]
        if len(data) < size and self._tail != self._sync:
            raise ValueError("the sync marker is missing")
        return data


def _read_header(stream: Stream) -> Any:
    try:
        return require("fastavro", "avro").schemaless_reader(stream, _HEADER, None)
    except (EOFError, IndexError, StopIteration) as error:
        raise EOFError(CUT_SHORT) from error


def _check_shape(schema: Any, what: str, depth: int = 0) -> None:
    """Refuses JSON that lacks what Avro requires of a schema."""

    def part(holder: Any, key: str, kinds: Any = str | list | dict) -> Any:
        if not isinstance(holder, dict) or not isinstance(holder.get(key), kinds):
            raise ValueError(
                f"{what} is not valid Avro: {key!r} is missing or of the wrong type in "
                f"{json.dumps(holder):.100}"
            )
        return holder.get(key)

    if depth > _MAX_SCHEMA_DEPTH:
        raise ValueError(f"{what} is nested more than {_MAX_SCHEMA_DEPTH} deep.")
    inner = schema if isinstance(schema, list) else []
    if not isinstance(schema, list):
        schema = {"type": schema} if isinstance(schema, str) else schema
        kind = part(schema, "type")
        for key, kinds in _REQUIRED.get(str(kind), {}).items():
            part(schema, key, kinds)
        if schema.get("logicalType") == "decimal" and kind in ("bytes", "fixed"):
            part(schema, "precision", int)
        if kind in ("record", "error"):
            for field in schema["fields"]:
                part(field, "name", str)
            inner = [part(field, "type") for field in schema["fields"]]
        elif kind in ("array", "map"):
            inner = [part(schema, "items" if kind == "array" else "values")]
        elif not isinstance(kind, str):
            inner = [kind]
    for each in inner:
        _check_shape(each, what, depth + 1)


def without_times(schema: Any) -> Any:
    if isinstance(schema, list):
        return [without_times(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    return {
        key: value if key == "default" else without_times(value)
        for key, value in schema.items()
        if key != "logicalType" or value == "decimal"
    }


def record_type(schema: Any) -> Any:
    """The Arrow struct for a record schema, every field of which has to be readable."""
    if not isinstance(schema, dict) or schema.get("type") != "record":
        raise ValueError("schema= must be the schema of an Avro record.")
    _check_shape(schema, "schema=")
    types = _Types()
    kind = types.of(schema, (), "", ())
    for leaf in types.problems:
        raise ValueError(f"The field {leaf.name!r} {leaf.problem}. Leave it out of schema=.")
    return kind


class _Types:
    """Avro types as Arrow's. One that has no equal gives None, and is noted in `problems`."""

    def __init__(self) -> None:
        self.problems: list[Leaf] = []
        self._named: dict[str, tuple[Any, str]] = {}

    def of(self, schema: Any, path: Path, space: str, inside: tuple[str, ...]) -> Any:
        pa = pyarrow()
        if isinstance(schema, list):
            return self._union(schema, path, space, inside)
        schema = schema if isinstance(schema, dict) else {"type": schema}
        kind = schema["type"]
        if not isinstance(kind, str):
            return self.of(kind, path, space, inside)
        if kind in ("record", "error", "enum", "fixed"):
            name = _qualified(schema["name"], schema.get("namespace", space))
            self._named[name] = schema, space
            if name in inside or len(inside) > MAX_DEPTH:
                return self._refuse(path, "is of a type that contains itself")
            space, inside = name.rpartition(".")[0], (*inside, name)
        if logical := _logical(schema):
            return logical
        if kind in _PRIMITIVES or kind in ("enum", "fixed"):
            return pa.type_for_alias(
                _PRIMITIVES.get(kind, "string" if kind == "enum" else "binary")
            )
        if kind == "array":
            return _unless_none(pa.list_, self.of(schema["items"], path, space, inside))
        if kind == "map":
            values = self.of(schema["values"], (*path, "value"), space, inside)
            return _unless_none(lambda each: pa.map_(pa.string(), each), values)
        if kind in ("record", "error"):
            fields = [
                (field["name"], self.of(field["type"], (*path, field["name"]), space, inside))
                for field in schema["fields"]
            ]
            return pa.struct([field for field in fields if field[1] is not None])
        found = self._named.get(_qualified(kind, space)) or self._named.get(kind)
        if found is None:
            raise ValueError(f"the schema names the type {kind!r}, but does not define it.")
        return self.of(found[0], path, found[1], inside)

    def _union(self, branches: list[Any], path: Path, space: str, inside: tuple[str, ...]) -> Any:
        pa, before = pyarrow(), len(self.problems)
        kinds = [self.of(each, path, space, inside) for each in branches if each != "null"]
        names = {str(kind) for kind in kinds}
        if len(kinds) < 2:
            return kinds[0] if kinds else pa.null()
        for group, kind in (
            ({"int32", "int64"}, pa.int64()),
            ({"int32", "int64", "float", "double"}, pa.float64()),
            ({"string", "binary"}, pa.binary()),
        ):
            if names <= group:
                return kind
        del self.problems[before:]
        return self._refuse(path, "is a union of types that no one tensor can hold")

    def _refuse(self, path: Path, problem: str) -> None:
        self.problems.append(unreadable(path, problem))


def _qualified(name: str, space: str | None) -> str:
    return name if "." in name or not space else f"{space}.{name}"


def _unless_none(make: Callable[[Any], Any], inner: Any) -> Any:
    return None if inner is None else make(inner)


def _logical(schema: dict[str, Any]) -> Any:
    pa, name = pyarrow(), str(schema.get("logicalType"))
    family, _, unit = name.rpartition("-")
    if name == "decimal" and schema["type"] in ("bytes", "fixed"):
        kind = pa.decimal128 if schema["precision"] <= 38 else pa.decimal256
        return kind(schema["precision"], schema.get("scale", 0))
    if schema["type"] == "int":
        return {"date": pa.date32(), "time-millis": pa.time32("ms")}.get(name)
    if schema["type"] == "long" and family.endswith("timestamp") and unit in _UNITS:
        return pa.timestamp(_UNITS[unit], "UTC" if family == "timestamp" else None)
    return pa.time64("us") if (schema["type"], name) == ("long", "time-micros") else None
