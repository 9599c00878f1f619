"""Decoding and encoding the contents of audio files. Formats are told by content."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.audio.samples import as_written, positive_tensor, stored_dtype, unit
from tensorflow_io.python.ops.runtime import bridge, errors, library, workers
from tensorflow_io.python.ops.runtime.arguments import is_symbolic
from tensorflow_io.python.ops.runtime.hints import DTypeLike, Integer, TensorLike, Text

_AS_IN_FILE = -1


@as_written
def decode(
    contents: Text,
    rate: Integer | None = None,
    channels: Integer | None = None,
    name: str | None = None,
) -> tuple[tf.Tensor, tf.Tensor]:
    """Decodes audio of any format.

    Args:
        contents: The bytes of a file, as a scalar string.
        rate: The rate to resample to. By default, the file's own.
        channels: How many to give. If the file has another number, each is their mean.
        name: A name for the op.

    Returns:
        float32 `[samples, channels]` in [-1, 1], and their rate as a scalar int32.

    Raises:
        tf.errors.OpError: If the data is damaged, or is not of this format.

    Examples:
        >>> samples, rate = tfio.audio.decode(tf.io.read_file("speech.mp3"), rate=8000)
        >>> samples.shape, int(rate)
        (TensorShape([8000, 1]), 8000)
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
    input: Text,
    shape: Sequence[int] | tf.Tensor | None = None,
    dtype: DTypeLike | None = None,
    name: str | None = None,
) -> tf.Tensor:
    """Decodes WAV, with the samples as they are stored.

    Args:
        input: The bytes of a file, as a scalar string.
        shape: If given, the shape is checked against it. -1 stands for any size.
        dtype: That of the file: uint8, int16, int32 (24 or 32 bits, filled from the top), float32
            or float64. It never converts, and is needed only while tracing.
        name: A name for the op.

    Returns:
        `[samples, channels]`, in the file's own dtype.

    Raises:
        ValueError: If the file is damaged, or its dtype or shape is not the one given.

    Examples:
        >>> tfio.audio.decode_wav(tf.io.read_file("speech.wav")).dtype
        tf.int16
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
    input: Text,
    shape: Sequence[int] | tf.Tensor | None = None,
    dtype: DTypeLike | None = None,
    name: str | None = None,
) -> tf.Tensor:
    """Decodes FLAC, with the samples as they are stored.

    Args:
        input: The bytes of a file, as a scalar string.
        shape: If given, the shape of the result is checked against it. -1 stands for any size.
        dtype: That of the file: uint8, int16, or int32 for 24 bits. Nothing is converted, and it is
            needed only inside a graph.
        name: A name for the op in a graph.

    Returns:
        `[samples, channels]`, in the file's own dtype.

    Raises:
        ValueError: If the file is damaged, or its dtype or shape is not the one given.

    Examples:
        >>> tfio.audio.decode_flac(tf.io.read_file("speech.flac")).shape
        TensorShape([16000, 1])
    """
    return decode_wav(input, shape, dtype, name)


@as_written
def decode_vorbis(
    input: Text, shape: Sequence[int] | tf.Tensor | None = None, name: str | None = None
) -> tf.Tensor:
    """Decodes Ogg Vorbis.

    Args:
        input: The bytes of a file, as a scalar string.
        shape: If given, the shape of the result is checked against it. -1 stands for any size.
        name: A name for the op in a graph.

    Returns:
        float32 `[samples, channels]`, at the file's own rate.

    Raises:
        ValueError: If the file is damaged, or its shape is not the one given.

    Examples:
        >>> tfio.audio.decode_vorbis(tf.io.read_file("speech.ogg")).dtype
        tf.float32
    """
    return _checked(decode(input, name=name)[0], shape)


@as_written
def decode_opus(
    input: Text, shape: Sequence[int] | tf.Tensor | None = None, name: str | None = None
) -> tf.Tensor:
    """Decodes Ogg Opus. `tfio.audio.decode` also gives the rate.

    Args:
        input: The bytes of a file, as a scalar string.
        shape: If given, the shape of the result is checked against it. -1 stands for any size.
        name: A name for the op in a graph.

    Returns:
        float32 `[samples, channels]`, at the file's own rate.

    Raises:
        ValueError: If the file is damaged, or its shape is not the one given.

    Examples:
        >>> tfio.audio.decode_opus(tf.io.read_file("speech.opus")).dtype
        tf.float32
    """
    return decode_vorbis(input, shape, name)


@as_written
def decode_mp3(
    input: Text, shape: Sequence[int] | tf.Tensor | None = None, name: str | None = None
) -> tf.Tensor:
    """Decodes MP3, without the padding that its gapless tag states.

    Args:
        input: The bytes of a file, as a scalar string.
        shape: If given, the shape of the result is checked against it. -1 stands for any size.
        name: A name for the op in a graph.

    Returns:
        float32 `[samples, channels]`, at the file's own rate.

    Raises:
        ValueError: If the file is damaged, or its shape is not the one given.

    Examples:
        >>> tfio.audio.decode_mp3(tf.io.read_file("speech.mp3")).dtype
        tf.float32
    """
    return decode_vorbis(input, shape, name)


@as_written
def decode_aac(
    input: Text, shape: Sequence[int] | tf.Tensor | None = None, name: str | None = None
) -> tf.Tensor:
    """Decodes AAC, in MP4 or bare. It runs in Python, through PyAV.

    Args:
        input: The bytes of a file, as a scalar string.
        shape: If given, the shape of the result is checked against it. -1 stands for any size.
        name: A name for the op in a graph.

    Returns:
        float32 `[samples, channels]`, at the file's own rate.

    Raises:
        ValueError: If the file is damaged, or its shape is not the one given.

    Examples:
        >>> tfio.audio.decode_aac(tf.io.read_file("speech.m4a")).dtype
        tf.float32
    """
    return decode_vorbis(input, shape, name)


@as_written
def encode_wav(input: TensorLike, rate: Integer, name: str | None = None) -> tf.Tensor:
    """Encodes sound as WAV, without loss. int32 takes 24 bits, if those hold it.

    Args:
        input: `[samples, channels]`, as uint8, int16, int32, or floats from -1 to 1.
        rate: Samples a second.
        name: A name for the op in a graph.

    Returns:
        The bytes of a file, as a scalar string.

    Raises:
        ValueError: If the format cannot hold this dtype, rate or number of channels.

    Examples:
        >>> tone = tf.sin(tf.range(16000.0) / 10)[:, None] / 2
        >>> tf.io.write_file("tone.wav", tfio.audio.encode_wav(tone, 16000))
    """
    return _encode("wav", input, rate, name)


@as_written
def encode_flac(input: TensorLike, rate: Integer, name: str | None = None) -> tf.Tensor:
    """Encodes sound as FLAC. int32 keeps its top 24 bits, and floats become 24 bits.

    Args:
        input: `[samples, channels]`, as uint8, int16, int32, or floats from -1 to 1.
        rate: Samples a second.
        name: A name for the op in a graph.

    Returns:
        The bytes of a file, as a scalar string.

    Raises:
        ValueError: If the format cannot hold this dtype, rate or number of channels.

    Examples:
        >>> tone = tf.sin(tf.range(16000.0) / 10)[:, None] / 2
        >>> tf.io.write_file("tone.flac", tfio.audio.encode_flac(tone, 16000))
    """
    return _encode("flac", input, rate, name)


@as_written
def encode_vorbis(input: TensorLike, rate: Integer, name: str | None = None) -> tf.Tensor:
    """Encodes sound as Ogg Vorbis.

    Args:
        input: `[samples, channels]`, as uint8, int16, int32, or floats from -1 to 1.
        rate: Samples a second.
        name: A name for the op in a graph.

    Returns:
        The bytes of a file, as a scalar string.

    Raises:
        ValueError: If the format cannot hold this dtype, rate or number of channels.

    Examples:
        >>> tone = tf.sin(tf.range(16000.0) / 10)[:, None] / 2
        >>> tf.io.write_file("tone.ogg", tfio.audio.encode_vorbis(tone, 16000))
    """
    return _encode("vorbis", input, rate, name)


@as_written
def encode_opus(input: TensorLike, rate: Integer, name: str | None = None) -> tf.Tensor:
    """Encodes sound as Ogg Opus, at a rate of 8, 12, 16, 24 or 48 kHz.

    Args:
        input: `[samples, channels]`, as uint8, int16, int32, or floats from -1 to 1.
        rate: Samples a second.
        name: A name for the op in a graph.

    Returns:
        The bytes of a file, as a scalar string.

    Raises:
        ValueError: If the format cannot hold this dtype, rate or number of channels.

    Examples:
        >>> tone = tf.sin(tf.range(16000.0) / 10)[:, None] / 2
        >>> tf.io.write_file("tone.opus", tfio.audio.encode_opus(tone, 16000))
    """
    return _encode("opus", input, rate, name)


@as_written
def encode_mp3(input: TensorLike, rate: Integer, name: str | None = None) -> tf.Tensor:
    """Encodes one or two channels as gapless MP3, which decodes to the same length.

    Args:
        input: `[samples, channels]`, as uint8, int16, int32, or floats from -1 to 1.
        rate: Samples a second.
        name: A name for the op in a graph.

    Returns:
        The bytes of a file, as a scalar string.

    Raises:
        ValueError: If the format cannot hold this dtype, rate or number of channels.

    Examples:
        >>> tone = tf.sin(tf.range(16000.0) / 10)[:, None] / 2
        >>> tf.io.write_file("tone.mp3", tfio.audio.encode_mp3(tone, 16000))
    """
    return _encode("mp3", input, rate, name)


@as_written
def encode_aac(input: TensorLike, rate: Integer, name: str | None = None) -> tf.Tensor:
    """Encodes sound as AAC in MP4. It runs in Python, through PyAV.

    Args:
        input: `[samples, channels]`, as uint8, int16, int32, or floats from -1 to 1.
        rate: Samples a second.
        name: A name for the op in a graph.

    Returns:
        The bytes of a file, as a scalar string.

    Raises:
        ValueError: If the format cannot hold this dtype, rate or number of channels.

    Examples:
        >>> tone = tf.sin(tf.range(16000.0) / 10)[:, None] / 2
        >>> tf.io.write_file("tone.m4a", tfio.audio.encode_aac(tone, 16000))
    """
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
