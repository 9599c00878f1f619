"""Specs: the text by which a graph names a source, and the sources that are open for them.

The envelope is described in core/table/registry.h. The payload is JSON: the source's registered
name, its arguments, whether its row counts are used, and a digest of its columns and counts.
"""

from __future__ import annotations

import bisect
import collections
import dataclasses
import hashlib
import itertools
import json
import os
import threading
import uuid
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from tensorflow_io.python.sources import locations, registry
from tensorflow_io.python.sources.base import Source, flattened
from tensorflow_io.python.sources.errors import blaming

# See Note [Row ids] in core/table/table.h.
ROW_BITS = 40
# One that is forgotten is opened again from its spec when next needed.
_OPEN_SOURCES = 256


@dataclasses.dataclass(frozen=True)
class Opened:
    source: Source
    spec: bytes
    #: The total, if every part's length is known and the graph relies on that.
    rows: int | None

    @property
    def key(self) -> bytes:
        return self.spec[: self.spec.index(b"\n")]

    def origin(self, row_id: int) -> tuple[str, int]:
        return origin_of(self.source, first_ids(self.source, self.rows is not None), row_id)


def first_ids(source: Source, counted: bool) -> list[int]:
    """That of each part."""
    counts = [(rows or 0) if counted else 1 << ROW_BITS for rows in source.part_rows]
    return [0, *itertools.accumulate(counts[:-1])]


def origin_of(source: Source, firsts: Sequence[int], row_id: int) -> tuple[str, int]:
    part = bisect.bisect_right(firsts, row_id) - 1
    with blaming(source.part_name(part)):
        return source.origin(part, row_id - firsts[part])


_lock = threading.Lock()
_reserved = 0
_open: collections.OrderedDict[bytes, Opened] = collections.OrderedDict()


def reserve(count: int) -> None:
    """Lets that many more sources stay open."""
    global _reserved
    _reserved = max(_reserved, count)


def map_text(change: Callable[[str], str], value: Any) -> Any:
    """Applies `change` to every str in a JSON value."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, Mapping):
        return {key: map_text(change, item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [map_text(change, item) for item in value]
    return value


def open_source(name: str, arguments: Mapping[str, Any], counted: bool = True) -> Opened:
    """Opens a registered source, and gives it a spec. `counted=False` ignores its row counts."""
    # Through JSON, so that this process sees exactly the arguments that any other will.
    request = {"source": name, "arguments": map_text(locations.conceal, arguments)}
    request = json.loads(json.dumps(request))
    source = _construct(request)
    # A view of another source has those in the spec of that one.
    request["arguments"] |= {} if "spec" in arguments else source.pinned
    counted = counted and None not in source.part_rows
    payload = json.dumps({**request, "counted": counted, "layout": _layout(source)})
    key = _digest([payload, uuid.uuid4().hex if source.version is None else source.version])
    return _remember(source, f"tfio/1 python {key}\n{payload}".encode(), counted)


def find(spec: bytes) -> Opened | None:
    """The source of a spec. Given only the first line, None unless that source is open."""
    key, _, payload = spec.partition(b"\n")
    with _lock:
        if key in _open:
            _open.move_to_end(key)
            return _open[key]
    if not payload:
        return None
    request = json.loads(payload)
    source = _construct(request)
    if _layout(source) != request["layout"] and source.pinned.keys() - request["arguments"].keys():
        # A release that pinned nothing knew no layouts, and read the files as they are.
        plain_files = {**request["arguments"], "uses_layout": False}
        source = (
            source if "spec" in plain_files else _construct({**request, "arguments": plain_files})
        )
    if _layout(source) != request["layout"]:
        raise ValueError(
            f"{source.name} has changed since this dataset was built: its files, row counts or "
            "columns differ. Build the dataset again."
        )
    return _remember(source, spec, request["counted"])


def require(spec: bytes) -> Opened:
    if (opened := find(spec)) is None:
        raise ValueError("This source spec is cut short. Build the dataset again.")
    return opened


@registry.function("source.open")
def _open_in_graph(request: bytes, *values: Any) -> tuple[bytes, int, int]:
    """Opens a source some of whose arguments are tensors. Gives its spec, rows and parts."""
    name, arguments, tensor_names, counted = json.loads(request)
    for key, value in zip(tensor_names, values, strict=True):
        arguments[key] = as_json_data(value)
    opened = open_source(name, arguments, counted)
    if counted and opened.rows is None:
        raise ValueError(f"{opened.source.name} does not say how many rows it has.")
    return opened.spec, opened.rows or 0, len(opened.source.part_rows)


@registry.function("source.take")
def _take(spec: bytes, ids: np.ndarray) -> list[Any]:
    return flattened(require(spec).source.take(ids.tolist()))


def as_json_data(value: Any) -> Any:
    """The value of a tensor as JSON data."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list):
        return [as_json_data(item) for item in value]
    return os.fsdecode(value) if isinstance(value, bytes) else value


def _construct(request: Mapping[str, Any]) -> Source:
    arguments = map_text(locations.reveal, request["arguments"])
    return registry.find("source", request["source"])(**arguments)


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:32]


def _layout(source: Source) -> str:
    fields = [(field.name, field.dtype, field.shape, field.ragged_rank) for field in source.fields]
    return _digest([fields, list(source.part_rows)])


def _remember(source: Source, spec: bytes, counted: bool) -> Opened:
    opened = Opened(source, spec, sum(rows or 0 for rows in source.part_rows) if counted else None)
    with _lock:
        _open[opened.key] = opened
        _open.move_to_end(opened.key)
        if len(_open) > _OPEN_SOURCES + _reserved:
            _open.popitem(last=False)
    return opened
