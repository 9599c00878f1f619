"""Decoding and encoding the contents of audio files. Formats are told by content."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.audio.samples import as_written, positive_tensor, stored_dtype, unit
from tensorflow_io.python.ops.runtime import bridge, errors, library, workers
from tensorflow_io.python.ops.runtime.arguments import is_symbolic

_AS_IN_FILE = -1


@as_written
def decode(
    contents: Any, rate: Any = None, channels: Any = None, name: str | None = None
) -> tuple[tf.Tensor, tf.Tensor]:
    """Decodes audio of any format.

    Args:
        contents: The bytes of a file, as a scalar string.
        rate: The rate to resample to. By default, the file's own.
        channels: How many to give. If the file has another number, each is their mean.
        name: A name for the op.

    Returns:
        float32 `[samples, channels]` in [-1, 1], and their rate as a scalar int32.
    """
    workers.watch_interrupts()
    with errors.opening():
        samples, found_rate = library.ops.io_decode_audio(
            contents,
            _AS_IN_FILE if rate is None else positive_tensor(rate, "rate"),
            _AS_IN_FILE if channels is None else positive_tensor(channels, "channels"),
            name=name,
        )
    if channels is not None and not is_symbolic(channels):
        samples.set_shape([None, int(channels)])
    return samples, found_rate


@as_written
def decode_wav(
    input: Any, shape: Any = None, dtype: Any = None, name: str | None = None
) -> tf.Tensor:
    """Decodes WAV to `[samples, channels]`, with the samples as they are stored.

    Args:
        input: The bytes of a file, as a scalar string.
        shape: If given, the shape is checked against it. -1 stands for any size.
        dtype: That of the file: uint8, int16, int32 (24 or 32 bits, filled from the top), float32
            or float64. It never converts, and is needed only while tracing.
        name: A name for the op.
    """
    with errors.opening():
        if dtype is None:
            if not tf.executing_eagerly():
                raise ValueError(
                    "While tracing, the file's dtype cannot be learned. Pass dtype=, or use "
                    "tfio.audio.decode, which gives float32 for any file."
                )
            dtype = int(library.ops.io_audio_dtype(input))
        samples = library.ops.io_decode_audio_exact(input, dtype=stored_dtype(dtype), name=name)
    return _checked(samples, shape)


@as_written
def decode_flac(
    input: Any, shape: Any = None, dtype: Any = None, name: str | None = None
) -> tf.Tensor:
    """Decodes FLAC to uint8, int16 or int32 `[samples, channels]`. See `decode_wav`."""
    return decode_wav(input, shape, dtype, name)


@as_written
def decode_vorbis(input: Any, shape: Any = None, name: str | None = None) -> tf.Tensor:
    """Decodes Ogg Vorbis to float32 `[samples, channels]`. `shape` is a check; -1 is any size."""
    return _checked(decode(input, name=name)[0], shape)


@as_written
def decode_opus(input: Any, shape: Any = None, name: str | None = None) -> tf.Tensor:
    """Decodes Ogg Opus, like `decode_vorbis`. `decode` also gives the rate."""
    return decode_vorbis(input, shape, name)


@as_written
def decode_mp3(input: Any, shape: Any = None, name: str | None = None) -> tf.Tensor:
    """Decodes MP3, like `decode_vorbis`, without the padding that its gapless tag states."""
    return decode_vorbis(input, shape, name)


@as_written
def decode_aac(input: Any, shape: Any = None, name: str | None = None) -> tf.Tensor:
    """Decodes AAC, in MP4 or bare, like `decode_vorbis`. It runs in Python, through PyAV."""
    return decode_vorbis(input, shape, name)


@as_written
def encode_wav(input: Any, rate: Any, name: str | None = None) -> tf.Tensor:
    """Encodes `[samples, channels]` without loss. int32 takes 24 bits, if those hold it."""
    return _encode("wav", input, rate, name)


@as_written
def encode_flac(input: Any, rate: Any, name: str | None = None) -> tf.Tensor:
    """Encodes `[samples, channels]`. int32 keeps its top 24 bits, and floats become 24 bits."""
    return _encode("flac", input, rate, name)


@as_written
def encode_vorbis(input: Any, rate: Any, name: str | None = None) -> tf.Tensor:
    """Encodes `[samples, channels]` as Ogg Vorbis."""
    return _encode("vorbis", input, rate, name)


@as_written
def encode_opus(input: Any, rate: Any, name: str | None = None) -> tf.Tensor:
    """Encodes `[samples, channels]` as Ogg Opus, at 8, 12, 16, 24 or 48 kHz."""
    return _encode("opus", input, rate, name)


@as_written
def encode_mp3(input: Any, rate: Any, name: str | None = None) -> tf.Tensor:
    """Encodes `[samples, 1 or 2]` as gapless MP3, which decodes to the same length."""
    return _encode("mp3", input, rate, name)


@as_written
def encode_aac(input: Any, rate: Any, name: str | None = None) -> tf.Tensor:
    """Encodes `[samples, channels]` as AAC in MP4. It runs in Python, through PyAV."""
    arguments = [unit(_samples(input)), positive_tensor(rate, "rate")]
    with errors.opening():
        return bridge.call(
            "audio.encode_aac", arguments, [tf.TensorSpec([], tf.string)], name=name
        )[0]


def _samples(input: Any) -> tf.Tensor:
    samples = tf.convert_to_tensor(input)
    stored_dtype(samples.dtype)
    return samples


def _encode(format: str, input: Any, rate: Any, name: str | None) -> tf.Tensor:
    with errors.opening():
        return library.ops.io_encode_audio(
            _samples(input), positive_tensor(rate, "rate"), format=format, name=name
        )


def _checked(samples: tf.Tensor, shape: Any) -> tf.Tensor:
    if shape is None:
        return samples
    sizes = tf.get_static_value(shape) if tf.is_tensor(shape) else shape
    if sizes is not None:
        with errors.opening():
            return tf.ensure_shape(samples, [None if n is None or n < 0 else int(n) for n in sizes])
    wanted, found = tf.cast(shape, tf.int64), tf.shape(samples, tf.int64)
    fits = tf.reduce_all((wanted < 0) | (wanted == found))
    check = tf.debugging.Assert(fits, ["The audio has the shape", found, "and not", wanted])
    with tf.control_dependencies([check]):
        return tf.identity(samples)
