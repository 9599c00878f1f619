"""Arrays as they cross the bridge. The structs mirror core/bridge/bridge.h."""

from __future__ import annotations

import ctypes
import functools
import itertools
import math
from typing import Any

import numpy as np
import tensorflow as tf

from tensorflow_io.python.sources.base import Strings

_INT64, _STRING = tf.int64.as_datatype_enum, tf.string.as_datatype_enum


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


@functools.cache
def _dtype_of(code: int) -> np.dtype:
    return np.dtype(tf.as_dtype(code).as_numpy_dtype)


@functools.cache
def _code_of(dtype: np.dtype) -> int:
    return tf.as_dtype(dtype).as_datatype_enum


def from_native(view: ArrayView) -> Any:
    """A copy that outlives the call."""
    if not view.rank and view.dtype == _INT64:
        # Most arguments are these, and a video makes a call for each frame.
        return ctypes.c_int64.from_address(view.data).value
    shape = view.dims[: view.rank]
    data = (ctypes.c_char * view.bytes).from_address(view.data)
    if view.dtype != _STRING:
        array = np.frombuffer(data, _dtype_of(view.dtype)).reshape(shape)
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
        dtype = _code_of(data.dtype)
    dims = (ctypes.c_int64 * len(value.shape))(*value.shape)
    keep += [data, dims, offsets]
    return ArrayView(dtype, len(dims), dims, data.ctypes.data, data.nbytes, offsets)
