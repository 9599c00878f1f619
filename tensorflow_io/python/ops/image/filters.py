"""Filters on float `[batch, height, width, channels]`, in plain TensorFlow.

Each keeps the shape and treats channels separately. `mode` and `constant_values` are `tf.pad`'s.
"""

from __future__ import annotations

import math
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.runtime.hints import Number, TensorLike

# Times 1 / frequency, the sigma of a Gabor filter that is one octave wide.
_OCTAVE = 3 * math.sqrt(math.log(2) / 2) / math.pi


def gaussian(
    input: TensorLike,
    ksize: TensorLike,
    sigma: TensorLike,
    mode: str | None = None,
    constant_values: Number | None = None,
    name: str | None = None,
) -> tf.Tensor:
    """Blurs pictures with a Gaussian kernel.

    Args:
        input: Floats of the shape `[batch, height, width, channels]`. Each channel is filtered by
            itself.
        ksize: The size of the kernel: a number, or a pair for the height and the width.
        sigma: Its standard deviation in pixels: a number, or such a pair.
        mode: How the edges are padded, as in `tf.pad`. The default is "CONSTANT".
        constant_values: What "CONSTANT" pads with. The default is 0.
        name: A name for the op in a graph.

    Returns:
        The blurred pictures, in the same shape.

    Raises:
        TypeError: If the values are no floats.
        ValueError: If the pictures are no batch, or a size is not positive.

    Examples:
        >>> blurred = tfio.experimental.filter.gaussian(tf.ones([1, 8, 8, 3]), ksize=3, sigma=1.0)
    """
    with tf.name_scope(name or "gaussian"):
        images, sizes = _images(input), _pair(ksize, "ksize", tf.int32)
        sigmas = _pair(sigma, "sigma", tf.float64)
        down, across = (
            tf.nn.softmax(-0.5 * (_centred(sizes[axis]) / sigmas[axis]) ** 2) for axis in (0, 1)
        )
        padded = _padded(images, sizes, mode, constant_values)
        return _like(_correlate(_correlate(padded, down[:, None]), across[None]), images)


def laplacian(
    input: TensorLike,
    ksize: TensorLike,
    mode: str | None = None,
    constant_values: Number | None = None,
    name: str | None = None,
) -> tf.Tensor:
    """Finds edges, with a kernel of ones whose centre makes the sum zero.

    Args:
        input: Floats of the shape `[batch, height, width, channels]`. Each channel is filtered by
            itself.
        ksize: The size of the kernel: an odd number, or a pair for the height and the width.
        mode: How the edges are padded, as in `tf.pad`. The default is "CONSTANT".
        constant_values: What "CONSTANT" pads with. The default is 0.
        name: A name for the op in a graph.

    Returns:
        The filtered pictures, in the same shape.

    Raises:
        TypeError: If the values are no floats.
        ValueError: If the pictures are no batch, or a size is even.

    Examples:
        >>> edges = tfio.experimental.filter.laplacian(tf.ones([1, 8, 8, 3]), ksize=3)
    """
    with tf.name_scope(name or "laplacian"):
        images, sizes = _images(input), _pair(ksize, "ksize", tf.int32)
        known = tf.get_static_value(tf.convert_to_tensor(ksize))
        if known is not None and (known % 2 == 0).any():
            raise ValueError(f"ksize must be odd, so that the kernel has a centre; not {known}.")
        count = sizes[0] * sizes[1]
        kernel = tf.reshape(tf.one_hot(count // 2, count, 1 - count, 1), sizes)
        return _like(_correlate(_padded(images, sizes, mode, constant_values), kernel), images)


def sobel(
    input: TensorLike,
    mode: str | None = None,
    constant_values: Number | None = None,
    name: str | None = None,
) -> tf.Tensor:
    """Finds edges, with the integer Sobel kernels.

    Args:
        input: Floats of the shape `[batch, height, width, channels]`. Each channel is filtered by
            itself.
        mode: How the edges are padded, as in `tf.pad`. The default is "CONSTANT".
        constant_values: What "CONSTANT" pads with. The default is 0.
        name: A name for the op in a graph.

    Returns:
        The magnitude of the gradient, in the same shape.

    Raises:
        TypeError: If the values are no floats.
        ValueError: If the pictures are no batch.

    Examples:
        >>> edges = tfio.experimental.filter.sobel(tf.ones([1, 8, 8, 3]), mode="REFLECT")
        >>> float(tf.reduce_max(edges))
        0.0
    """
    with tf.name_scope(name or "sobel"):
        return _edges(_images(input), 2, mode, constant_values)


def prewitt(
    input: TensorLike,
    mode: str | None = None,
    constant_values: Number | None = None,
    name: str | None = None,
) -> tf.Tensor:
    """Finds edges, with the integer Prewitt kernels.

    Args:
        input: Floats of the shape `[batch, height, width, channels]`. Each channel is filtered by
            itself.
        mode: How the edges are padded, as in `tf.pad`. The default is "CONSTANT".
        constant_values: What "CONSTANT" pads with. The default is 0.
        name: A name for the op in a graph.

    Returns:
        The magnitude of the gradient, in the same shape.

    Raises:
        TypeError: If the values are no floats.
        ValueError: If the pictures are no batch.

    Examples:
        >>> edges = tfio.experimental.filter.prewitt(tf.ones([1, 8, 8, 3]), mode="REFLECT")
        >>> float(tf.reduce_max(edges))
        0.0
    """
    with tf.name_scope(name or "prewitt"):
        return _edges(_images(input), 1, mode, constant_values)


def gabor(
    input: TensorLike,
    freq: Number,
    sigma: TensorLike | None = None,
    theta: Number = 0,
    nstds: Number = 3,
    offset: Number = 0,
    mode: str | None = None,
    constant_values: Number | None = None,
    name: str | None = None,
) -> tf.Tensor:
    """Finds stripes of one frequency and direction, with scikit-image's Gabor kernel.

    Args:
        input: Floats of the shape `[batch, height, width, channels]`. Each channel is filtered by
            itself.
        freq: The frequency, in cycles for each pixel.
        sigma: A number, or `(sigma_x, sigma_y)`. By default the filter is one octave wide.
        theta: The direction, in radians.
        nstds: How many standard deviations the kernel reaches.
        offset: The phase, in radians.
        mode: How the edges are padded, as in `tf.pad`. The default is "CONSTANT".
        constant_values: What "CONSTANT" pads with. The default is 0.
        name: A name for the op in a graph.

    Returns:
        The complex response, in the same shape.

    Raises:
        TypeError: If the values are no floats.
        ValueError: If the pictures are no batch.

    Examples:
        >>> tfio.experimental.filter.gabor(tf.ones([1, 8, 8, 1]), freq=0.5).dtype
        tf.complex64
    """
    with tf.name_scope(name or "gabor"):
        images = _images(input)
        freq, theta, nstds, offset = (_as(x, tf.float64) for x in (freq, theta, nstds, offset))
        sigmas = _pair(_OCTAVE / freq if sigma is None else sigma, "sigma", tf.float64)
        cos, sin = tf.cos(theta), tf.sin(theta)
        spread = nstds * sigmas * tf.abs(tf.stack([[sin, cos], [cos, sin]]))
        sizes = 2 * tf.cast(tf.math.ceil(tf.maximum(tf.reduce_max(spread, 1), 1)), tf.int32) + 1
        y, x = _centred(sizes[0])[:, None], _centred(sizes[1])[None]
        along, across = x * cos + y * sin, y * cos - x * sin
        envelope = tf.exp(-0.5 * ((along / sigmas[0]) ** 2 + (across / sigmas[1]) ** 2))
        envelope /= 2 * math.pi * sigmas[0] * sigmas[1]
        phase = 2 * math.pi * freq * along + offset
        padded = _padded(images, sizes, mode, constant_values)
        parts = (_correlate(padded, envelope * wave(phase)) for wave in (tf.cos, tf.sin))
        wide = tf.float64 if images.dtype == tf.float64 else tf.float32
        return _like(tf.complex(*(tf.cast(part, wide) for part in parts)), images)


def _edges(images: tf.Tensor, middle: int, mode: str | None, constant: Any) -> tf.Tensor:
    kernel = tf.constant([[-1, 0, 1], [-middle, 0, middle], [-1, 0, 1]])
    padded = _padded(images, tf.constant([3, 3]), mode, constant)
    squares = _correlate(padded, kernel) ** 2 + _correlate(padded, tf.transpose(kernel)) ** 2
    # The root has no finite gradient at zero, which is where any flat area is.
    flat = tf.equal(squares, 0)
    roots = tf.sqrt(tf.where(flat, tf.ones_like(squares), squares))
    return _like(tf.where(flat, tf.zeros_like(roots), roots), images)


def _images(input: Any) -> tf.Tensor:
    images = tf.convert_to_tensor(input)
    if not images.dtype.is_floating:
        raise TypeError(f"A filter needs floats, not {images.dtype.name}. Use tf.cast first.")
    if images.shape.rank not in (None, 4):
        raise ValueError(f"A filter needs [batch, height, width, channels], not {images.shape}.")
    return tf.ensure_shape(images, [None] * 4)


def _as(value: Any, dtype: tf.DType) -> tf.Tensor:
    return tf.cast(tf.convert_to_tensor(value, dtype_hint=dtype), dtype)


def _pair(value: Any, name: str, dtype: tf.DType) -> tf.Tensor:
    given = _as(value, dtype)
    known = tf.get_static_value(given)
    if known is not None and (known.size not in (1, 2) or not (known > 0).all()):
        raise ValueError(f"{name} is a positive number, or a pair of them; not {known}.")
    return tf.broadcast_to(given, [2])


def _centred(size: tf.Tensor) -> tf.Tensor:
    return tf.cast(2 * tf.range(size) + 1 - size, tf.float64) / 2


def _padded(images: tf.Tensor, sizes: tf.Tensor, mode: str | None, constant: Any) -> tf.Tensor:
    margins = tf.pad(tf.stack([(sizes - 1) // 2, sizes // 2], 1), [[1, 1], [0, 0]])
    constant = _as(0 if constant is None else constant, images.dtype)
    return tf.pad(images, margins, mode or "CONSTANT", constant)


def _correlate(images: tf.Tensor, kernel: tf.Tensor) -> tf.Tensor:
    weights = tf.cast(kernel, images.dtype)[:, :, None, None]
    weights = tf.tile(weights, [1, 1, tf.shape(images)[3], 1])
    return tf.nn.depthwise_conv2d(images, weights, [1, 1, 1, 1], "VALID")


def _like(result: tf.Tensor, images: tf.Tensor) -> tf.Tensor:
    return tf.ensure_shape(result, images.shape)
