"""Results as plain data, and how two of them differ."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import tensorflow as tf


def plain(value: Any) -> Any:
    """JSON that keeps structure, dtypes, shapes and values. The two sides' NumPys differ."""
    if isinstance(value, tf.data.Dataset):
        return {"dataset": [plain(element) for element in value]}
    if isinstance(value, tf.SparseTensor):
        value = tf.sparse.reorder(value)
        return {"sparse": plain([value.indices, value.values, value.dense_shape])}
    if isinstance(value, tf.RaggedTensor):
        return {"ragged": plain([value.flat_values, *value.nested_row_splits])}
    if isinstance(value, Mapping):
        return {"dict": {repr(key): plain(item) for key, item in value.items()}}
    if isinstance(value, tuple):
        return {"tuple": list(map(plain, value)), "fields": " ".join(getattr(value, "_fields", ()))}
    if isinstance(value, list):
        return list(map(plain, value))
    if not tf.is_tensor(value) and not isinstance(value, np.ndarray | np.generic):
        return repr(value)
    array = np.asarray(
        value.numpy() if tf.is_tensor(value) else value, tf.as_dtype(value.dtype).as_numpy_dtype
    )
    values = np.stack([array.real, array.imag]) if array.dtype.kind == "c" else array
    items = values.ravel().tolist()
    kind = f"{'tensor' if tf.is_tensor(value) else 'array'} {array.dtype} {list(array.shape)}"
    return {kind: list(map(repr, items)) if array.dtype == object else items}


def difference(old: Any, ours: Any, tolerance: float, where: str = "result") -> str | None:
    """The first one, or None."""
    if isinstance(old, dict) and isinstance(ours, dict) and old.keys() == ours.keys():
        pairs = [(f"{where}.{key}", old[key], ours[key]) for key in old]
    elif isinstance(old, list) and isinstance(ours, list) and len(old) == len(ours):
        pairs = [(f"{where}[{i}]", *pair) for i, pair in enumerate(zip(old, ours, strict=True))]
    else:
        numbers = isinstance(old, int | float) and isinstance(ours, int | float)
        close = numbers and (abs(old - ours) <= tolerance or (old != old and ours != ours))
        return None if close or old == ours else f"{where} was {old!s:.200}, and is {ours!s:.200}"
    found = (difference(one, other, tolerance, place) for place, one, other in pairs)
    return next(filter(None, found), None)
