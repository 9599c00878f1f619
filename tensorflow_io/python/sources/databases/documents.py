"""Python values as Arrow, for servers that answer in documents and declare no types."""

from __future__ import annotations

import datetime
import decimal
import itertools
import json
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from tensorflow_io.python.sources.base import BLOCK_BYTES
from tensorflow_io.python.sources.columns.cells import splits_of
from tensorflow_io.python.sources.columns.from_arrow import pyarrow
from tensorflow_io.python.sources.columns.leaves import MAX_DEPTH, Path

#: How many documents show the types.
SAMPLE = 1000
MAX_KEYS = 10_000
_MAX_PAGE_ROWS = 20_000
_FIRST_PAGE_ROWS = 16

_FAMILIES: list[tuple[Any, str]] = [
    (bool, "bool"),
    (int, "int"),
    (float | decimal.Decimal, "float"),
    (str, "text"),
    (bytes | bytearray, "bytes"),
    (datetime.datetime, "time"),
    (Mapping, "struct"),
    (list | tuple, "list"),
]


def _json_text(value: Any) -> str:
    if isinstance(value, Mapping | list | tuple | bool):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def _families(kinds: Iterable[type]) -> set[str]:
    return {_family(kind) for kind in kinds if kind is not type(None)}


def _family(kind: type) -> str:
    other = "float" if hasattr(kind, "to_decimal") else "other"  # MongoDB's Decimal128.
    return next((name for base, name in _FAMILIES if issubclass(kind, base)), other)


def infer(documents: Sequence[Any], table: Mapping[str, Any], hints: Any = None) -> Any:
    """The schema of the columns that `table` asks for.

    `hints` gives, by path, the Arrow type of fields that the server knows of.
    """
    pa = pyarrow()
    tree = _tree(documents, ())
    tree = tree if isinstance(tree, dict) else {}
    for path, kind in (hints or {}).items():
        _retype(
            tree, path, kind, only=(pa.null(), pa.int64()) if kind == pa.float64() else (pa.null(),)
        )
    for name, dtype in (table.get("dtypes") or {}).items():
        # Narrower types are left to the table's casts, which check each value.
        family = "text" if dtype == "string" else np.dtype(dtype).kind
        wide = {"text": pa.large_string(), "b": pa.bool_(), "i": pa.int64(), "u": pa.int64()}
        path = (name,) if name in tree else tuple(name.split("."))
        numbers = (pa.null(), pa.int64()) if family == "f" else (pa.null(),)
        levels = len((table.get("shapes") or {}).get(name, ()))
        _retype(
            tree,
            path,
            wide.get(family, pa.float64()),
            None if family == "text" else numbers,
            levels,
        )
    if (columns := table.get("columns")) and all(isinstance(name, str) for name in columns):
        tree = _pruned(tree, columns) or tree
    if not tree:
        raise ValueError(
            "there are no rows, so their fields are not known. Name them, as in "
            "columns={'x': tf.float32}."
        )
    return pa.schema(list(_arrow_type(tree)))


def _tree(values: Sequence[Any], path: Path) -> Any:
    """A dict for a struct, a list of one for a list, and otherwise an Arrow type."""
    pa, families = pyarrow(), _families(set(map(type, values)))
    if len(path) < MAX_DEPTH and "list" in families:
        items = [
            x for value in values for x in (value if isinstance(value, list | tuple) else [value])
        ]
        return [_tree(items, (*path, ""))]
    if len(path) < MAX_DEPTH and families == {"struct"}:
        present = [value for value in values if value]
        keys = dict.fromkeys(itertools.chain.from_iterable(present))
        if len(keys) <= MAX_KEYS and all(isinstance(key, str) for key in keys):
            fields = {key: _tree([each.get(key) for each in present], (*path, key)) for key in keys}
            return fields or pa.null()
    for kind, allowed in _scalars().items():
        if families <= allowed:
            return kind
    return pa.large_string()


def _scalars() -> dict[Any, set[str]]:
    pa = pyarrow()
    return {
        pa.null(): set(),
        pa.bool_(): {"bool"},
        pa.int64(): {"int"},
        pa.float64(): {"int", "float"},
        pa.timestamp("us"): {"time"},
        pa.large_string(): {"text"},
        pa.large_binary(): {"text", "bytes"},
    }


def _retype(tree: Any, path: Sequence[str], kind: Any, only: Any, levels: int = 0) -> Any:
    """Gives the field at `path` the type `kind`, if it is missing or its type is in `only`."""
    if isinstance(tree, list):
        return [_retype(tree[0], path, kind, only, max(0, levels - 1))]
    unknown = tree is None or tree == pyarrow().null()
    if path:
        tree = {} if unknown else tree
        if isinstance(tree, dict):
            tree[path[0]] = _retype(tree.get(path[0]), path[1:], kind, only, levels)
        return tree
    if unknown and levels:
        return [_retype(None, path, kind, only, levels - 1)]
    if only is None:
        return tree if tree == pyarrow().large_binary() else kind
    return kind if unknown or tree in only else tree


def _pruned(tree: Any, names: Sequence[str]) -> Any:
    """None if a name is missing, so that the table's error can list what there is."""
    if isinstance(tree, list):
        inner = _pruned(tree[0], names)
        return inner and [inner]
    if not isinstance(tree, dict):
        return None
    if any(name not in tree and name.partition(".")[0] not in tree for name in names):
        return None
    kept = {}
    for key, inner in tree.items():
        below = [name[len(key) + 1 :] for name in names if name.startswith(f"{key}.")]
        if key in names or below:
            kept[key] = inner if key in names else _pruned(inner, below) or inner
    return kept


def _arrow_type(tree: Any) -> Any:
    if isinstance(tree, dict):
        return pyarrow().struct([(key, _arrow_type(inner)) for key, inner in tree.items()])
    return pyarrow().large_list(_arrow_type(tree[0])) if isinstance(tree, list) else tree


class Converter:
    """Gives documents the schema's types. A value that would be changed by that is an error."""

    def __init__(self, name: str, schema: Any, warn: bool = False) -> None:
        self._name, self._schema, self._warn = name, schema, warn

    def batch(self, documents: Sequence[Any]) -> Any:
        arrays = self._fields(documents, self._schema, ())
        return pyarrow().RecordBatch.from_arrays(arrays, schema=self._schema)

    def batch_of_rows(self, rows: Sequence[Sequence[Any]]) -> Any:
        arrays = [
            self._array([row[index] for row in rows], field.type, (field.name,))
            for index, field in enumerate(self._schema)
        ]
        return pyarrow().RecordBatch.from_arrays(arrays, schema=self._schema)

    def _fields(self, documents: Sequence[Any], fields: Any, path: Path) -> list[Any]:
        names = [field.name for field in fields]
        if self._warn and (new := set().union(*documents).difference(names)):
            self._warn, name = False, ".".join((*path, str(min(new, key=str))))
            warnings.warn(
                f"{self._name}: the field {name!r} is not in the rows that gave the types, so it "
                "is left out. To read it, name it in dtypes=.",
                stacklevel=1,
            )
        return [
            self._array([each.get(name) for each in documents], field.type, (*path, name))
            for name, field in zip(names, fields, strict=True)
        ]

    def _array(self, values: list[Any], kind: Any, path: Path) -> Any:
        pa, kinds = pyarrow(), set(map(type, values))
        families = _families(kinds)
        if pa.types.is_large_list(kind) or pa.types.is_struct(kind):
            mask = pa.array([x is None for x in values]) if type(None) in kinds else None
            if pa.types.is_large_list(kind):
                if kinds != {list}:
                    # In these servers one value and a list of one mean the same.
                    values = [
                        x if isinstance(x, list | tuple) else () if x is None else (x,)
                        for x in values
                    ]
                items = self._array([*itertools.chain.from_iterable(values)], kind.value_type, path)
                offsets = pa.array(splits_of([*map(len, values)]))
                return pa.LargeListArray.from_arrays(offsets, items, mask=mask)
            if families <= {"struct"}:
                arrays = self._fields(
                    values if mask is None else [x or {} for x in values], kind, path
                )
                return pa.StructArray.from_arrays(arrays, fields=list(kind), mask=mask)
        elif kind in (pa.large_string(), pa.large_binary()):
            return self._text(values, kind, kinds)
        elif families <= _scalars()[kind]:
            if decimals := {k for k in kinds if _family(k) == "float" and not issubclass(k, float)}:
                values = [float(str(x)) if type(x) in decimals else x for x in values]
            try:
                return pa.array(values, kind)
            except (OverflowError, pa.ArrowException):
                pass
        raise self._misfit(values, kind, path)

    def _text(self, values: list[Any], kind: Any, kinds: set[type]) -> Any:
        pa, families = pyarrow(), _families(kinds)
        if not families <= {"text", "bytes"}:
            plain = (str, bytes, bytearray, type(None))
            as_text = _json_text if families & {"struct", "list", "bool"} else str
            if any(issubclass(each, plain) for each in kinds):
                values = [x if isinstance(x, plain) else as_text(x) for x in values]
            else:
                values = list(map(as_text, values))
        try:
            array = pa.array(values, pa.large_binary())
        except UnicodeError:
            # JSON can spell half of a surrogate pair, which UTF-8 cannot.
            values = [
                x.encode(errors="backslashreplace") if isinstance(x, str) else x for x in values
            ]
            array = pa.array(values, pa.large_binary())
        return array.view(kind)

    def _misfit(self, values: list[Any], kind: Any, path: Path) -> ValueError:
        allowed = _scalars().get(kind, {"struct"})
        odd = (x for x in values if not _families([type(x)]) <= allowed)
        value = next(odd, None)
        if value is None:
            value = max((x for x in values if isinstance(x, int)), key=abs, default=None)
        name, shown = ".".join(path), str(kind).partition("<")[0].replace("double", "float64")
        return ValueError(
            f"column {name!r} holds {value!r:.80}, which does not fit its type, {shown}. Choose "
            f"another with dtypes={{{name!r}: ...}}; tf.string takes any value."
        )


def in_pages(
    rows: Iterable[Any], convert: Callable[[list[Any]], Any], most: int = _MAX_PAGE_ROWS
) -> Iterator[tuple[Any, list[Any]]]:
    """Each Arrow batch with its rows. The batches grow to about a block, since row sizes vary."""
    rows, size = iter(rows), _FIRST_PAGE_ROWS
    while page := list(itertools.islice(rows, size)):
        batch = convert(page)
        size = page_rows(len(page), batch.get_total_buffer_size(), most)
        yield batch, page


def page_rows(rows: int, size: int, most: int = _MAX_PAGE_ROWS) -> int:
    """How many rows make a block, if `rows` take `size` bytes."""
    return max(1, min(most, rows * BLOCK_BYTES // max(1, size)))


def values_at(rows: Sequence[Any], name: str) -> list[Any]:
    """The value that each document has under a dotted name, or None."""
    for step in name.split("."):
        rows = [row.get(step) if isinstance(row, dict) else None for row in rows]
    return list(rows)
