"""The parts of the R package that would be slow in R, or that R cannot say."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import tensorflow as tf

_BATCH_ROWS = 4096


def as_dicts_and_lists(value: Any) -> Any:
    """The same structure in dicts with text keys and lists, which reticulate converts."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {
            k.decode() if isinstance(k, bytes) else str(k): as_dicts_and_lists(v)
            for k, v in value.items()
        }
    return list(map(as_dicts_and_lists, value)) if isinstance(value, tuple | list) else value


def traceable(function: Callable[..., Any]) -> Callable[..., Any]:
    """Fits an R function to tf.data, to which a list would be one tensor."""

    def tuples(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: tuples(each) for key, each in value.items()}
        return tuple(map(tuples, value)) if isinstance(value, list) else value

    return tf.autograph.experimental.do_not_convert(
        lambda *parts: tuples(function(*as_dicts_and_lists(parts)))
    )


def describe(value: Any, int64: str) -> dict[str, Any]:
    """A tree of `kind` and `data`, from which R/values.R builds the R value."""
    value = as_dicts_and_lists(value)
    if isinstance(value, tf.SparseTensor):
        value = tf.sparse.to_dense(tf.sparse.reorder(value))
    if isinstance(value, tf.RaggedTensor):
        value = _rows(value)
    if isinstance(value, dict):
        return {"kind": "list", "data": {k: describe(v, int64) for k, v in value.items()}}
    if isinstance(value, list):
        return {"kind": "list", "data": [describe(each, int64) for each in value]}
    value = value.numpy() if tf.is_tensor(value) else value
    array = np.asarray(value, object if isinstance(value, bytes) else None)
    kind, data = _vector(array.ravel("F"), int64)
    return {"kind": kind, "data": data, "dim": list(array.shape)}


def _rows(ragged: tf.RaggedTensor) -> list[Any]:
    values, splits = ragged.values, ragged.row_splits.numpy()
    values = _rows(values) if isinstance(values, tf.RaggedTensor) else values.numpy()
    return [values[splits[at] : splits[at + 1]] for at in range(len(splits) - 1)]


def _vector(flat: np.ndarray, int64: str) -> tuple[str, Any]:
    if flat.dtype.kind in "OSU":
        cells = [cell if isinstance(cell, bytes) else str(cell).encode() for cell in flat]
        try:
            if not any(b"\0" in cell for cell in cells):
                return "text", [cell.decode() for cell in cells]
        except UnicodeDecodeError:
            pass
        return "bytes", list(map(bytearray, cells))
    if flat.dtype.kind in "iu" and flat.dtype.itemsize == 8:
        if int64 == "character":
            return "text", list(map(str, flat.tolist()))
        if flat.size and max(-int(flat.min()), int(flat.max())) > 2**53:
            return "rounded", flat.astype(np.float64)
    # R reads the least int32 as NA, and has no bfloat16.
    if flat.dtype.kind not in "biufc" or (flat.dtype == np.int32 and (flat == -(2**31)).any()):
        flat = flat.astype(np.float64)
    return "numbers", flat


def column_names(dataset: tf.data.Dataset, parts: list[str]) -> list[str]:
    return [name for name, _ in _leaves(dataset.element_spec, parts)]


def columns(dataset: tf.data.Dataset, batched: bool, parts: list[str], int64: str) -> list[Any]:
    """Every row of the dataset, as one description for each of `column_names`."""
    specs = [spec for _, spec in _leaves(dataset.element_spec, parts)]
    fixed = [isinstance(s, tf.TensorSpec) and s.shape[batched:].is_fully_defined() for s in specs]
    if not batched:
        uneven = any(isinstance(s, tf.TensorSpec) != f for s, f in zip(specs, fixed, strict=True))
        dataset = dataset.batch(1 if uneven else _BATCH_ROWS)
    batches = [[value for _, value in _leaves(batch, parts)] for batch in dataset]
    result = []
    for at, spec in enumerate(specs):
        pieces = [batch[at] for batch in batches]
        if fixed[at] and len(spec.shape[batched:]) < 2:
            empty = np.empty((0, *spec.shape[batched:]), spec.dtype.as_numpy_dtype)
            result.append(np.concatenate([empty, *(piece.numpy() for piece in pieces)]))
        else:
            result.append([cell for piece in pieces for cell in _cells(piece)])
    return [describe(column, int64) for column in result]


def _cells(batch: Any) -> list[Any]:
    if isinstance(batch, tf.SparseTensor):
        batch = tf.sparse.to_dense(tf.sparse.reorder(batch))
    return _rows(batch) if isinstance(batch, tf.RaggedTensor) else list(batch.numpy())


def _leaves(element: Any, parts: list[str]) -> Iterator[tuple[str, Any]]:
    def walk(value: Any, path: tuple[str, ...]) -> Iterator[tuple[str, Any]]:
        if isinstance(value, dict | list):
            for key, each in value.items() if isinstance(value, dict) else enumerate(value, 1):
                yield from walk(each, (*path, str(key)))
        else:
            yield ".".join(path), value

    top = as_dicts_and_lists(element)
    for at, part in enumerate(top if isinstance(top, list) else [top]):
        name = parts[at] if at < len(parts) else f"V{at + 1}"
        yield from walk(part, () if isinstance(part, dict) else (name,))
