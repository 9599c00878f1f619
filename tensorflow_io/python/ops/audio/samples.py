"""The dtypes of audio samples, and the arguments that describe them."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any, TypeVar, cast

import tensorflow as tf

from tensorflow_io.python.ops.runtime.arguments import is_symbolic

#: What files store.
DTYPES = (tf.uint8, tf.int16, tf.int32, tf.float32, tf.float64)


Function = TypeVar("Function", bound=Callable[..., Any])


def as_written(function: Function) -> Function:
    """Keeps AutoGraph from converting an op, which would take a tenth of a second for no gain.

    TensorFlow's decorator alone would hide the signature from `help()` and from editors.
    """
    wrapper = tf.autograph.experimental.do_not_convert(function)
    return cast(Function, functools.update_wrapper(wrapper, function))


def stored_dtype(dtype: Any) -> tf.DType:
    dtype = tf.as_dtype(dtype)
    if dtype not in DTYPES:
        names = ", ".join(each.name for each in DTYPES)
        raise ValueError(f"Audio samples are one of {names}, not {dtype.name}.")
    return dtype


def silence(dtype: tf.DType) -> int:
    return 128 if dtype == tf.uint8 else 0


def centred(samples: tf.Tensor, dtype: tf.DType = tf.float32) -> tf.Tensor:
    """Floats on the samples' own scale, with silence at zero."""
    values = tf.cast(samples, dtype)
    return values - silence(samples.dtype) if silence(samples.dtype) else values


def unit(samples: tf.Tensor) -> tf.Tensor:
    """float32, with the range of an integer dtype scaled to [-1, 1)."""
    if samples.dtype.is_floating:
        return centred(samples)
    return centred(samples) / 2.0 ** (8 * samples.dtype.size - 1)


def positive(value: Any, name: str) -> int:
    """An argument that has to be a whole number above zero."""
    number = value.numpy() if tf.is_tensor(value) and not is_symbolic(value) else value
    if isinstance(number, float) and number.is_integer():
        number = int(number)
    if not hasattr(number, "__index__") or not 0 < operator.index(number) < 1 << 62:
        raise ValueError(f"{name} must be a whole number above zero, not {value!r}.")
    return operator.index(number)


def positive_tensor(value: Any, name: str) -> tf.Tensor:
    """Likewise as int64. The kernel checks a tensor's value."""
    if tf.is_tensor(value):
        return tf.cast(value, tf.int64)
    return tf.constant(positive(value, name), tf.int64)
