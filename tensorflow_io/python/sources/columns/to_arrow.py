"""Cells as Arrow arrays."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tensorflow_io.python.sources.base import Strings
from tensorflow_io.python.sources.columns.cells import Cells
from tensorflow_io.python.sources.columns.from_arrow import pyarrow
from tensorflow_io.python.sources.columns.leaves import Leaf, Path


def strings_array(strings: Strings, nulls: np.ndarray | None = None) -> Any:
    pa = pyarrow()
    offsets = np.ascontiguousarray(strings.offsets, np.int64)
    buffers = [_validity(nulls), pa.py_buffer(offsets), pa.py_buffer(strings.data)]
    return pa.Array.from_buffers(pa.large_binary(), len(offsets) - 1, buffers)


def array_of(cells: Cells) -> Any:
    pa, leaf, values = pyarrow(), cells.leaf, cells.values
    if isinstance(values, Strings):
        array = strings_array(values, cells.null_values).cast(leaf.kind)
    else:
        flat = np.ascontiguousarray(values, leaf.dtype).ravel()
        data = np.packbits(flat, bitorder="little") if leaf.kind == "bool" else flat
        buffers = [_validity(cells.null_values), pa.py_buffer(data)]
        array = pa.Array.from_buffers(_type(leaf), len(flat), buffers)
    for axis in range(len(values.shape) - 1, 0, -1):
        kind, count = pa.list_(array.type, values.shape[axis]), math.prod(values.shape[:axis])
        array = pa.Array.from_buffers(kind, count, [None], children=[array])
    for depth, level in reversed(list(enumerate(cells.splits))):
        nulls = None
        if depth == 0 and cells.null_rows is not None:
            nulls = cells.null_rows & (np.diff(level) == 0)
        buffers = [_validity(nulls), pa.py_buffer(level.astype(np.int32))]
        array = pa.Array.from_buffers(
            pa.list_(array.type), len(level) - 1, buffers, children=[array]
        )
    return array


def record_batch(columns: Sequence[tuple[Path, Cells]]) -> Any:
    """Paths that begin alike become a struct."""
    pa = pyarrow()
    groups: dict[str, list[tuple[Path, Cells]]] = {}
    for path, cells in columns:
        groups.setdefault(path[0], []).append((path[1:], cells))
    arrays = [
        record_batch(group).to_struct_array() if group[0][0] else array_of(group[0][1])
        for group in groups.values()
    ]
    return pa.RecordBatch.from_arrays(arrays, list(groups))


def _validity(nulls: np.ndarray | None) -> Any:
    if nulls is None:
        return None
    return pyarrow().py_buffer(np.packbits(~nulls.ravel(), bitorder="little"))


def _type(leaf: Leaf) -> Any:
    pa, family, unit = pyarrow(), leaf.kind.partition("[")[0], leaf.unit
    if family == "date":
        return pa.date32() if unit == "D" else pa.date64()
    if unit in ("s", "ms", "us", "ns"):
        if family == "time":
            return pa.time32(unit) if leaf.dtype == "int32" else pa.time64(unit)
        return pa.duration(unit) if family == "duration" else pa.timestamp(unit, leaf.zone or None)
    if leaf.dtype.startswith("complex"):
        raise ValueError(
            f"column {leaf.name!r} is complex, which this format cannot hold. Write its real and "
            "imaginary parts as two columns."
        )
    return pa.from_numpy_dtype(np.dtype(leaf.dtype))
