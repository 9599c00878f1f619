"""Arrow schemas as leaves, and Arrow arrays as cells.

Buffers are read directly: that copies nothing, and pyarrow's own conversions import pandas.
"""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from tensorflow_io.python.extras import require
from tensorflow_io.python.sources.base import BLOCK_BYTES, Strings
from tensorflow_io.python.sources.columns.cells import Cells, blank, reshaped, rows_with, splits_of
from tensorflow_io.python.sources.columns.leaves import MAX_DEPTH, Leaf, Path, unreadable

_FLOATS = {"halffloat": "float16", "float": "float32", "double": "float64"}
_MAX_INT64_DIGITS = 18


@functools.cache
def pyarrow(module: str = "") -> Any:
    return require(f"pyarrow.{module}" if module else "pyarrow", "arrow")


def leaves_of(fields: Iterable[Any], path: Path = (), levels: tuple[Any, ...] = ()) -> list[Leaf]:
    """The leaves of a schema or a struct."""
    leaves: list[Leaf] = []
    for name, field in _distinct(fields):
        leaves += _leaves(field.type, (*path, name), levels)
    return leaves


def _distinct(fields: Iterable[Any]) -> list[tuple[str, Any]]:
    fields = list(fields)
    return list(zip(distinct_names([field.name for field in fields]), fields, strict=True))


def distinct_names(names: Sequence[str]) -> list[str]:
    """A repeated name gets a number: a, a_2, a_3."""
    taken, result = set(names), {}
    for name in names:
        new, number = name, 1
        while new in result or (number > 1 and new in taken):
            number += 1
            new = f"{name}_{number}"
        result[new] = True
    return list(result)


def _leaves(kind: Any, path: Path, levels: tuple[Any, ...]) -> list[Leaf]:
    pa = pyarrow()
    if len(path) + len(levels) > MAX_DEPTH:
        return [unreadable(path, f"is nested more than {MAX_DEPTH} deep")]
    if isinstance(kind, pa.BaseExtensionType):
        if shape := _tensor_shape(kind):
            return _leaves(kind.storage_type.value_type, path, (*levels, *shape))
        return _leaves(kind.storage_type, path, levels)
    if pa.types.is_dictionary(kind) or pa.types.is_run_end_encoded(kind):
        return _leaves(kind.value_type, path, levels)
    if pa.types.is_struct(kind):
        return leaves_of(kind, path, levels) or [Leaf(path, "null", levels)]
    if pa.types.is_map(kind):
        pair = [pa.field("key", kind.key_type), pa.field("value", kind.item_type)]
        return leaves_of(pair, path, (*levels, None))
    if hasattr(kind, "value_field"):
        return _leaves(kind.value_type, path, (*levels, getattr(kind, "list_size", None)))
    if name := _kind_name(kind):
        return [Leaf(path, name, levels, getattr(kind, "tz", None) or "")]
    return [unreadable(path, f"has the type {kind}, which no tensor can hold")]


def _tensor_shape(kind: Any) -> tuple[int, ...]:
    """The shape of a fixed-shape tensor type, in the order that its values are stored."""
    return tuple(kind.shape) if kind.extension_name == "arrow.fixed_shape_tensor" else ()


def _kind_name(kind: Any) -> str | None:
    types, text = pyarrow().types, str(kind)
    if types.is_integer(kind) or text in ("bool", "null"):
        return text
    if types.is_decimal(kind):
        return "int64" if kind.scale == 0 and kind.precision <= _MAX_INT64_DIGITS else "float64"
    if types.is_date(kind):
        return "date[D]" if types.is_date32(kind) else "date[ms]"
    for family in ("timestamp", "duration", "time"):
        if text.startswith(family):
            return f"{family}[{kind.unit}]"
    text_like = re.fullmatch(r"(?:large_|fixed_size_)?(string|binary)(?:_view|\[\d+\])?", text)
    return text_like[1] if text_like else _FLOATS.get(text)


def cells_of(batch: Any, wanted: Sequence[Leaf] | None = None) -> dict[Path, Cells]:
    """The readable leaves of a record batch or table; only the `wanted` ones, if given."""
    paths = None
    if wanted is not None:
        paths = {leaf.path[: n + 1] for leaf in wanted for n in range(len(leaf.path))}
    found: dict[Path, Cells] = {}
    for index, (name, field) in enumerate(_distinct(batch.schema)):
        if paths is None or (name,) in paths:
            array = batch.column(index)
            if hasattr(array, "chunks"):
                array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
            leaves = {leaf.path: leaf for leaf in _leaves(field.type, (name,), ())}
            _Walk(leaves, paths, found).visit(array, (name,), [], None, None)
    return found


class _Walk:
    def __init__(self, leaves: dict[Path, Leaf], paths: Any, found: dict[Path, Cells]) -> None:
        self._leaves, self._paths, self._found = leaves, paths, found

    def visit(self, array: Any, path: Path, steps: list[Any], absent: Any, null_rows: Any) -> None:
        """`steps` has a size or splits for each list so far; `absent` marks items of null ones."""
        pa, kind, leaf = pyarrow(), array.type, self._leaves.get(path)
        if (self._paths is not None and path not in self._paths) or (leaf and leaf.problem):
            return None
        if isinstance(kind, pa.BaseExtensionType):
            return self.visit(array.storage, path, steps, absent, null_rows)
        if pa.types.is_dictionary(kind):
            return self.visit(array.dictionary_decode(), path, steps, absent, null_rows)
        if pa.types.is_run_end_encoded(kind):
            plain = pyarrow("compute").run_end_decode(array)
            return self.visit(plain, path, steps, absent, null_rows)
        if pa.types.is_struct(kind) and kind.num_fields:
            for (name, _), child in zip(_distinct(kind), array.flatten(), strict=True):
                self.visit(child, (*path, name), steps, absent, null_rows)
            return None

        absent = _either(absent, _nulls(array))
        if pa.types.is_fixed_size_list(kind):
            size = kind.list_size
            items = array.values.slice(array.offset * size, len(array) * size)
            absent = None if absent is None else np.repeat(absent, size)
            fixed = np.arange(len(array) + 1) * size
            return self.visit(items, path, [*steps, fixed], absent, null_rows)
        if absent is not None:
            null_rows = _either(null_rows, rows_with(absent, steps))
        if pa.types.is_map(kind) or hasattr(kind, "value_field"):
            level, items = _items(array, absent)
            if not pa.types.is_map(kind):
                return self.visit(items, path, [*steps, level], None, null_rows)
            for name, child in zip(("key", "value"), items.flatten(), strict=True):
                self.visit(child, (*path, name), [*steps, level], None, null_rows)
            return None

        assert leaf is not None
        splits = steps[: leaf.ragged_rank]
        outer = len(steps[len(splits)]) - 1 if leaf.shape else len(array)
        shape = (outer, *leaf.shape)
        values = reshaped(_values(array, leaf, absent), shape)
        self._found[path] = Cells(leaf, values, splits, reshaped(absent, shape), null_rows)
        return None


def _either(a: Any, b: Any) -> Any:
    return b if a is None else a if b is None else a | b


def _bits(array: Any, buffer: int) -> np.ndarray:
    first, skip = divmod(array.offset, 8)
    data = np.frombuffer(array.buffers()[buffer], np.uint8)[first:]
    return np.unpackbits(data, count=skip + len(array), bitorder="little")[skip:].view(bool)


def _nulls(array: Any) -> np.ndarray | None:
    if not array.null_count:
        return None
    return np.ones(len(array), bool) if array.null_count == len(array) else ~_bits(array, 0)


def _numbers(array: Any, dtype: Any, extra: int = 0) -> np.ndarray:
    if not len(array):
        return np.zeros(extra, dtype)
    start = array.offset * np.dtype(dtype).itemsize
    return np.frombuffer(array.buffers()[1], dtype, len(array) + extra, start)


def _offsets(array: Any) -> np.ndarray:
    return _numbers(array, np.int64 if str(array.type).startswith("large") else np.int32, 1)


def _items(array: Any, absent: np.ndarray | None) -> tuple[np.ndarray, Any]:
    if "view" in str(array.type).partition("<")[0]:
        return splits_of(array.value_lengths().fill_null(0).to_numpy()), array.flatten()
    offsets = _offsets(array).astype(np.int64)
    items = array.values.slice(offsets[0], offsets[-1] - offsets[0])
    lengths = np.diff(offsets)
    if absent is not None and lengths[absent].any():
        items = items.filter(pyarrow().array(np.repeat(~absent, lengths)))
        return splits_of(np.where(absent, 0, lengths)), items
    return offsets - offsets[0], items


def _values(array: Any, leaf: Leaf, absent: np.ndarray | None) -> Any:
    pa = pyarrow()
    if leaf.is_text:
        return _strings(array, absent)
    if leaf.kind == "null":
        return np.full(len(array), np.nan)
    if pa.types.is_decimal(array.type):
        # By way of text, since Arrow's direct cast is not correctly rounded.
        array = array.cast(pa.string()).cast(leaf.dtype)
    values = _bits(array, 1) if leaf.kind == "bool" and len(array) else _numbers(array, leaf.dtype)
    if absent is None:
        return values
    return np.where(absent, values.dtype.type(blank(leaf.dtype)), values)


def _strings(array: Any, absent: np.ndarray | None) -> Strings:
    if str(array.type).removeprefix("large_") not in ("string", "binary"):
        array = array.cast(pyarrow().large_binary())
    offsets = _offsets(array)
    data = np.frombuffer(array.buffers()[2] or b"", np.uint8)[offsets[0] : offsets[-1]]
    if absent is not None and (lengths := np.diff(offsets))[absent].any():
        data, offsets = data[np.repeat(~absent, lengths)], splits_of(np.where(absent, 0, lengths))
    return Strings(data, np.subtract(offsets, offsets[0], dtype=np.int64), (len(array),))


def in_blocks(batches: Iterable[Any]) -> Iterator[Any]:
    """The same rows, with small record batches joined and large ones cut."""
    held: list[Any] = []
    held_bytes = 0
    for batch in batches:
        size = _decoded_bytes(batch)
        if held and held_bytes + size > BLOCK_BYTES:
            yield pyarrow().Table.from_batches(held)
            held, held_bytes = [], 0
        # Batches may each have a dictionary of their own, and joining those can overflow.
        if size < BLOCK_BYTES // 8 and "dictionary" not in str(batch.schema.types):
            held.append(batch)
            held_bytes += size
            continue
        if held:
            yield pyarrow().Table.from_batches(held)
            held, held_bytes = [], 0
        step = math.ceil(len(batch) / max(1, size // BLOCK_BYTES)) or 1
        for start in range(0, len(batch), step):
            yield batch.slice(start, step)
    if held:
        yield pyarrow().Table.from_batches(held)


def _decoded_bytes(batch: Any) -> int:
    total = batch.get_total_buffer_size()
    for array in batch.columns:
        if words := getattr(array, "dictionary", None):
            total += len(array) * words.get_total_buffer_size() // len(words)
    return total
