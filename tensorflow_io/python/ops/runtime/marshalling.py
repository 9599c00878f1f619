"""Arrays as they cross the bridge. The structs mirror core/bridge/bridge.h."""

from __future__ import annotations

import array
import ctypes
import functools
import itertools
import math
import struct
from collections.abc import Iterable
from typing import Any

import numpy as np
import tensorflow as tf

from tensorflow_io.python.sources.base import Strings
from tensorflow_io.python.sources.lending import Lent

_INT64, _STRING = tf.int64.as_datatype_enum, tf.string.as_datatype_enum


class ArrayView(ctypes.Structure):
    _fields_ = (
        ("dtype", ctypes.c_int32),
        ("rank", ctypes.c_int32),
        ("dims", ctypes.POINTER(ctypes.c_int64)),
        ("data", ctypes.c_void_p),
        ("bytes", ctypes.c_int64),
        ("offsets", ctypes.POINTER(ctypes.c_int64)),
        ("is_lent", ctypes.c_int64),
    )


_ARRAY_VIEW = struct.Struct("iiPPqPq")


class CallView(ctypes.Structure):
    _fields_ = (
        ("call", ctypes.c_void_p),
        ("function", ctypes.c_char_p),
        ("arguments", ctypes.POINTER(ArrayView)),
        ("argument_count", ctypes.c_int32),
        ("idle_workers", ctypes.c_int32),
        ("ended_loan", ctypes.c_int64),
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
        numbers = np.frombuffer(data, _dtype_of(view.dtype)).reshape(shape)
        return numbers.copy() if shape else numbers.item()
    offsets = view.offsets[: math.prod(shape) + 1]
    items = [data[start:end] for start, end in itertools.pairwise(offsets)]
    return np.array(items, object).reshape(shape) if shape else items[0]


class Results:
    """The results of a call, as an array of `ArrayView`. That is valid while this object lives."""

    def __init__(self, values: Iterable[Any]) -> None:
        #: The arrays whose memory native code goes on using after the call.
        self.lent: list[np.ndarray] = []
        self._kept: list[Any] = []
        described = [self._describe(value) for value in values]
        self.count = len(described)
        self._dims = array.array("q", [size for _, shape, _ in described for size in shape])
        # Packing the structs costs a fraction of what filling them through ctypes does.
        views, dims = [], self._dims.buffer_info()[0]
        for dtype, shape, rest in described:
            views.append(_ARRAY_VIEW.pack(dtype, len(shape), dims, *rest))
            dims += 8 * len(shape)
        self.views = b"".join(views)

    def _describe(self, value: Any) -> tuple[int, tuple[int, ...], tuple[int, ...]]:
        if is_lent := isinstance(value, Lent):
            value = value.array
        if isinstance(value, bytes | str):
            value = Strings.of([value], ())
        elif not isinstance(value, Strings):
            value = np.asarray(value)
            if value.dtype.kind in "OSU":
                value = Strings.of(value.ravel().tolist(), value.shape)

        offsets = 0
        if isinstance(value, Strings):
            dtype, data = _STRING, np.frombuffer(value.data, np.uint8)
            ends = np.ascontiguousarray(value.offsets, np.int64)
            if ends.size != math.prod(value.shape) + 1:
                raise ValueError(f"{ends.size} offsets cannot give strings of shape {value.shape}")
            offsets = ends.ctypes.data
            self._kept.append(ends)
        else:
            data = value
            if not (data.flags.c_contiguous and data.dtype.isnative):
                data = np.asarray(value, value.dtype.newbyteorder("="), order="C")
            dtype = _code_of(data.dtype)
        (self.lent if is_lent else self._kept).append(data)
        return dtype, value.shape, (data.ctypes.data, data.nbytes, offsets, is_lent)
