"""Spectrograms and their masks. In a model they are TensorFlow's own ops, so run on any device."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.audio.samples import as_written, centred
from tensorflow_io.python.ops.runtime import library
from tensorflow_io.python.ops.runtime.hints import Integer, Number, TensorLike

_DECIBELS_PER_LOG = 10 / math.log(10)
_KERNEL_SIZES = {1 << bits for bits in range(2, 17)}


@as_written
def spectrogram(
    input: TensorLike, nfft: Integer, window: Integer, stride: Integer, name: str | None = None
) -> tf.Tensor:
    """Gives the magnitude of the short-time Fourier transform along the last axis.

    Args:
        input: `[..., samples]`. Its end is padded with zeros.
        nfft: The length of each transform.
        window: The length of the periodic Hann window.
        stride: Samples from one frame to the next.
        name: A name for the ops.

    Returns:
        `[..., ceil(samples / stride), nfft // 2 + 1]`.

    Raises:
        ValueError: If `input` is a scalar.

    Examples:
        >>> tfio.audio.spectrogram(tf.zeros([16000]), nfft=512, window=400, stride=160).shape
        TensorShape([100, 257])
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
    spectrogram: TensorLike,
    nfft: Integer,
    window: Integer,
    stride: Integer,
    iterations: Integer = 30,
) -> tf.Tensor:
    """Estimates the sound that has a spectrogram, by the method of Griffin and Lim.

    Args:
        spectrogram: Magnitudes of the shape `[..., frames, bins]`.
        nfft: The length of each transform.
        window: The length of the periodic Hann window.
        stride: Samples from one frame to the next.
        iterations: How often to refine the phase, which starts at zero.

    Returns:
        `[..., (frames - 1) * stride + window]`. Each signal is scaled so that its spectrogram has
        the same peak as the one given.

    Raises:
        ValueError: If the spectrogram has fewer than two axes.

    Examples:
        >>> tfio.audio.inverse_spectrogram(tf.ones([9, 33]), 64, 64, 16, iterations=2).shape
        TensorShape([192])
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
    input: TensorLike,
    rate: Number,
    mels: Integer,
    fmin: Number,
    fmax: Number,
    name: str | None = None,
) -> tf.Tensor:
    """Sums the frequencies of a spectrogram into triangular bands on the HTK mel scale.

    Args:
        input: Magnitudes, with the frequencies along the last axis.
        rate: The sample rate of the sound.
        mels: How many bands to give.
        fmin: The lower edge of the first band, in hertz.
        fmax: The upper edge of the last band.
        name: A name for the op in a graph.

    Returns:
        `[..., mels]`.

    Raises:
        ValueError: If `fmax` is over half the rate, or not over `fmin`.

    Examples:
        >>> tfio.audio.melscale(tf.ones([100, 257]), 16000, mels=64, fmin=0, fmax=8000).shape
        TensorShape([100, 64])
    """
    with tf.name_scope(name or "melscale"):
        magnitude = _floats(input)
        bins = magnitude.shape[-1] if magnitude.shape.rank else None
        weights = tf.signal.linear_to_mel_weight_matrix(
            mels, bins or tf.shape(magnitude)[-1], rate, fmin, fmax, magnitude.dtype
        )
        return tf.tensordot(magnitude, weights, 1)


@as_written
def dbscale(
    input: TensorLike,
    top_db: Number | None,
    ref: Number | Callable[[tf.Tensor], Number] = 1.0,
    amin: Number = 1e-10,
    name: str | None = None,
    *,
    axis: int | Sequence[int] | None = None,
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

    Returns:
        The decibels, in the same shape.

    Raises:
        tf.errors.InvalidArgumentError: If there is no such axis.

    Examples:
        >>> tf.round(tfio.audio.dbscale([10.0, 1.0, 0.0], top_db=80)).numpy().tolist()
        [20.0, 0.0, -60.0]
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
def freq_mask(input: TensorLike, param: Integer, name: str | None = None) -> tf.Tensor:
    """Zeroes a random band of frequencies in each example, as SpecAugment does.

    Args:
        input: Spectrograms of the shape `[..., time, frequency]`.
        param: The band has fewer bins than this.
        name: A name for the op in a graph.

    Returns:
        The masked spectrograms.

    Raises:
        ValueError: If there are fewer than two axes.

    Examples:
        >>> masked = tfio.audio.freq_mask(tf.ones([100, 64]), param=10)
    """
    with tf.name_scope(name or "freq_mask"):
        return _mask(input, param, -1)


@as_written
def time_mask(input: TensorLike, param: Integer, name: str | None = None) -> tf.Tensor:
    """Zeroes a random run of frames in each example, as SpecAugment does.

    Args:
        input: Spectrograms of the shape `[..., time, frequency]`.
        param: The run has fewer frames than this.
        name: A name for the op in a graph.

    Returns:
        The masked spectrograms.

    Raises:
        ValueError: If there are fewer than two axes.

    Examples:
        >>> masked = tfio.audio.time_mask(tf.ones([100, 64]), param=10)
    """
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
