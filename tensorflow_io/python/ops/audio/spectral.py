"""Spectrograms and their masks. In a model they are TensorFlow's own ops, so run on any device."""

from __future__ import annotations

import math
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.audio.samples import as_written, centred
from tensorflow_io.python.ops.runtime import library

_DECIBELS_PER_LOG = 10 / math.log(10)
_KERNEL_SIZES = {1 << bits for bits in range(2, 17)}


@as_written
def spectrogram(
    input: Any, nfft: Any, window: Any, stride: Any, name: str | None = None
) -> tf.Tensor:
    """The magnitude of the short-time Fourier transform along the last axis.

    Args:
        input: `[..., samples]`. Its end is padded with zeros.
        nfft: The length of each transform.
        window: The length of the periodic Hann window.
        stride: Samples from one frame to the next.
        name: A name for the ops.

    Returns:
        `[..., ceil(samples / stride), nfft // 2 + 1]`.
    """
    with tf.name_scope(name or "spectrogram"):
        samples = _floats(input)
        if not _suits_our_kernel(samples, nfft, window, stride):
            return _stft_magnitude(samples, nfft, window, stride)
        result = library.ops.io_spectrogram(samples, nfft=nfft, window=window, stride=stride)
        *leading, length = samples.shape
        result.set_shape([*leading, length and -(-length // stride), nfft // 2 + 1])
        return result


def _stft_magnitude(samples: tf.Tensor, nfft: Any, window: Any, stride: Any) -> tf.Tensor:
    return tf.abs(tf.signal.stft(samples, window, stride, nfft, pad_end=True))


def _suits_our_kernel(samples: tf.Tensor, nfft: Any, window: Any, stride: Any) -> bool:
    """The kernel is faster, but a model must keep to ops that GPUs, XLA and LiteRT have."""
    return (
        not tf.executing_eagerly()
        and tf.compat.v1.get_default_graph().name.startswith("Dataset_map")
        and samples.dtype == tf.float32
        and bool(samples.shape.rank)
        and all(isinstance(each, int) and each > 0 for each in (nfft, window, stride))
        and nfft in _KERNEL_SIZES
        and window <= nfft
        and window % 2 == 0
    )


@tf.RegisterGradient("IoSpectrogram")
def _gradient(op: tf.Operation, upstream: tf.Tensor) -> tf.Tensor:
    (samples,) = op.inputs
    with tf.GradientTape() as tape:
        tape.watch(samples)
        result = _stft_magnitude(samples, *map(op.get_attr, ("nfft", "window", "stride")))
    return tape.gradient(result, samples, upstream)


@as_written
def inverse_spectrogram(
    spectrogram: Any, nfft: Any, window: Any, stride: Any, iterations: Any = 30
) -> tf.Tensor:
    """Estimates the audio of `[..., frames, bins]` by Griffin-Lim, starting from zero phase.

    Returns `[..., (frames - 1) * stride + window]`, each signal scaled so that the peak of its
    spectrogram is that of the one given.
    """
    magnitude = _floats(spectrogram)
    wanted = tf.complex(magnitude, tf.zeros_like(magnitude))

    def synthesize(spectrum: tf.Tensor) -> tf.Tensor:
        return tf.signal.inverse_stft(spectrum, window, stride, nfft)

    def analyze(audio: tf.Tensor) -> tf.Tensor:
        return tf.signal.stft(audio, window, stride, nfft)

    def refine(done: tf.Tensor, audio: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        angle = tf.math.angle(analyze(audio))
        better = synthesize(wanted * tf.complex(tf.cos(angle), tf.sin(angle)))
        return done + 1, tf.ensure_shape(better, audio.shape)

    _, audio = tf.while_loop(lambda done, _: done < iterations, refine, (0, synthesize(wanted)))
    peaks = [tf.reduce_max(each, [-2, -1]) for each in (magnitude, tf.abs(analyze(audio)))]
    return audio * tf.math.divide_no_nan(*peaks)[..., None]


@as_written
def melscale(
    input: Any, rate: Any, mels: Any, fmin: Any, fmax: Any, name: str | None = None
) -> tf.Tensor:
    """Sums the last axis of a spectrogram into `mels` triangular bands, on the HTK scale."""
    with tf.name_scope(name or "melscale"):
        magnitude = _floats(input)
        bins = magnitude.shape[-1] if magnitude.shape.rank else None
        weights = tf.signal.linear_to_mel_weight_matrix(
            mels, bins or tf.shape(magnitude)[-1], rate, fmin, fmax, magnitude.dtype
        )
        return tf.tensordot(magnitude, weights, 1)


@as_written
def dbscale(
    input: Any,
    top_db: Any,
    ref: Any = 1.0,
    amin: Any = 1e-10,
    name: str | None = None,
    *,
    axis: Any = None,
) -> tf.Tensor:
    """Turns amplitudes into decibels.

    Args:
        input: Amplitudes, which are squared to give powers.
        top_db: How far below the loudest value the result may go; None for no floor.
        ref: The power that is 0 dB, or a function that gives it from the powers.
        amin: The least power.
        name: A name for the ops.
        axis: The axes along which to find the loudest value; by default, all. For a batch of
            spectrograms, `(-2, -1)` gives each its own floor.
    """
    with tf.name_scope(name or "dbscale"):
        power = tf.square(_floats(input))

        def decibels(value: Any) -> tf.Tensor:
            value = tf.cast(value, power.dtype)
            return tf.math.log(tf.maximum(value, amin)) * _DECIBELS_PER_LOG

        result = decibels(power) - decibels(ref(power) if callable(ref) else ref)
        if top_db is None:
            return result
        floor = tf.reduce_max(result, axis, keepdims=True) - tf.cast(top_db, power.dtype)
        return tf.maximum(result, floor)


@as_written
def freq_mask(input: Any, param: Any, name: str | None = None) -> tf.Tensor:
    """Zeroes a random band of under `param` bins in each example of `[..., time, freq]`."""
    with tf.name_scope(name or "freq_mask"):
        return _mask(input, param, -1)


@as_written
def time_mask(input: Any, param: Any, name: str | None = None) -> tf.Tensor:
    """Zeroes a random run of under `param` frames in each example of `[..., time, freq]`."""
    with tf.name_scope(name or "time_mask"):
        return _mask(input, param, -2)


def _mask(input: Any, param: Any, axis: int) -> tf.Tensor:
    values = tf.convert_to_tensor(input)
    if values.shape.rank is not None and values.shape.rank < 2:
        raise ValueError(f"A mask needs [..., time, freq], but got the shape {values.shape}.")
    shape = tf.shape(values)
    size, each = shape[axis], tf.concat([shape[:-2], [1, 1]], 0)
    width = tf.random.uniform(
        each, 0, tf.clip_by_value(tf.cast(param, tf.int32), 1, size + 1), tf.int32
    )
    # Integer draws cannot have a bound for each example.
    start = tf.random.uniform(each, 0, tf.int32.max, tf.int32) % (size - width + 1)
    places = tf.range(size) if axis == -1 else tf.range(size)[:, None]
    masked = tf.where(
        (places >= start) & (places < start + width), tf.zeros([], values.dtype), values
    )
    return tf.ensure_shape(masked, values.shape)


def _floats(input: Any) -> tf.Tensor:
    values = tf.convert_to_tensor(input)
    return values if values.dtype.is_floating else centred(values)
