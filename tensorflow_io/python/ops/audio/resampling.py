"""Changing the sample rate."""

from __future__ import annotations

import tensorflow as tf

from tensorflow_io.python.ops.audio.samples import as_written, centred, positive_tensor, silence
from tensorflow_io.python.ops.runtime import errors, library
from tensorflow_io.python.ops.runtime.hints import Integer, TensorLike


@as_written
def resample(
    input: TensorLike, rate_in: Integer, rate_out: Integer, name: str | None = None
) -> tf.Tensor:
    """Changes the sample rate, with no delay and with aliasing over 90 dB down.

    It has a gradient, so it can be part of a model.

    Args:
        input: `[samples]`, `[samples, channels]` or `[..., samples, channels]`.
        rate_in: The rate of `input`, as a whole number or a scalar tensor.
        rate_out: The rate to give.
        name: A name for the op.

    Returns:
        `floor(samples * rate_out / rate_in)` samples of the same dtype, worked out in float32.
        Integers are rounded and clipped.

    Raises:
        ValueError: If a rate is no whole number above zero.

    Examples:
        >>> tfio.audio.resample(tf.zeros([44100, 2]), 44100, 16000).shape
        TensorShape([16000, 2])
    """
    samples = tf.convert_to_tensor(input)
    rates = positive_tensor(rate_in, "rate_in"), positive_tensor(rate_out, "rate_out")
    known = [tf.get_static_value(rate) for rate in (rate_in, rate_out)]
    if None not in known and known[0] == known[1] > 0:
        return samples
    with errors.opening():
        result = library.ops.io_resample(centred(samples), *rates, -1, name=name)
    if samples.shape.rank and not tf.executing_eagerly():
        shape, axis = samples.shape.as_list(), max(0, samples.shape.rank - 2)
        if None in (shape[axis], *known) or min(known) < 1:
            shape[axis] = None
        else:
            shape[axis] = shape[axis] * int(known[1]) // int(known[0])
        result.set_shape(shape)
    if samples.dtype.is_floating:
        return tf.cast(result, samples.dtype)
    # Through float64, in which the largest int32 is exact.
    result = tf.cast(tf.round(result), tf.float64) + silence(samples.dtype)
    return tf.saturate_cast(result, samples.dtype)


@tf.RegisterGradient("IoResample")
def _gradient(op: tf.Operation, upstream: tf.Tensor) -> list[tf.Tensor | None]:
    """See Note [The resampler is its own adjoint] in core/audio/resampler.h."""
    samples, rate_in, rate_out, _ = op.inputs
    length = tf.shape(samples, tf.int64)[tf.maximum(tf.rank(samples) - 2, 0)]
    back = library.ops.io_resample(upstream, rate_out, rate_in, length)
    back.set_shape(samples.shape)
    return [back * tf.cast(rate_out / rate_in, tf.float32), None, None, None]
