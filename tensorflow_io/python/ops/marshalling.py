"""Arrays as they cross the bridge. The structs mirror core/bridge/bridge.h."""

from __future__ import annotations

import ctypes
import itertools
import math
from typing import Any

import numpy as np
import tensorflow as tf

from tensorflow_io.python.sources.base import Strings

_STRING = tf.string.as_datatype_enum


class ArrayView(ctypes.Structure):
    _fields_ = (
        ("dtype", ctypes.c_int32),
        ("rank", ctypes.c_int32),
        ("dims", ctypes.POINTER(ctypes.c_int64)),
        ("data", ctypes.c_void_p),
        ("bytes", ctypes.c_int64),
        ("offsets", ctypes.POINTER(ctypes.c_int64)),
    )


class CallView(ctypes.Structure):
    _fields_ = (
        ("call", ctypes.c_void_p),
        ("function", ctypes.c_char_p),
        ("arguments", ctypes.POINTER(ArrayView)),
        ("argument_count", ctypes.c_int32),
        ("idle_workers", ctypes.c_int32),
    )


def from_native(view: ArrayView) -> Any:
    """A copy that outlives the call."""
    shape = view.dims[: view.rank]
    data = (ctypes.c_char * view.bytes).from_address(view.data)
    if view.dtype != _STRING:
        array = np.frombuffer(data, tf.as_dtype(view.dtype).as_numpy_dtype).reshape(shape)
        return array.copy() if shape else array.item()
    offsets = view.offsets[: math.prod(shape) + 1]
    items = [data[start:end] for start, end in itertools.pairwise(offsets)]
    return np.array(items, object).reshape(shape) if shape else items[0]


def to_native(value: Any, keep: list[Any]) -> ArrayView:
    """A view of `value`, which is valid for as long as `keep` lives."""
    if isinstance(value, bytes | str):
        value = Strings.of([value], ())
    elif not isinstance(value, Strings):
        value = np.asarray(value)
        if value.dtype.kind in "OSU":
            value = Strings.of(value.ravel().tolist(), value.shape)

    offsets = None
    if isinstance(value, Strings):
        dtype, data = _STRING, np.frombuffer(value.data, np.uint8)
        ends = np.ascontiguousarray(value.offsets, np.int64)
        if ends.size != math.prod(value.shape) + 1:
            raise ValueError(f"{ends.size} offsets cannot give strings of shape {value.shape}")
        offsets = ends.ctypes.data_as(ctypes.POINTER(ctypes.c_int64))
    else:
        data = np.asarray(value, value.dtype.newbyteorder("="), order="C")
        dtype = tf.as_dtype(data.dtype).as_datatype_enum
    dims = (ctypes.c_int64 * len(value.shape))(*value.shape)
    keep += [data, dims, offsets]
    return ArrayView(dtype, len(dims), dims, data.ctypes.data, data.nbytes, offsets)
