"""Colour spaces, in plain TensorFlow. Channels come last, after any other axes."""

from __future__ import annotations

from typing import Any

import numpy as np
import tensorflow as tf

from tensorflow_io.python.ops.runtime.hints import TensorLike

# Each row gives one channel from R, G and B.
_YPBPR = np.array([[0.299, 0.587, 0.114], [-0.168736, -0.331264, 0.5], [0.5, -0.418688, -0.081312]])
_YDBDR = np.array([[0.299, 0.587, 0.114], [-0.45, -0.883, 1.333], [-1.333, 1.116, 0.217]])
_XYZ = np.array(
    [[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]]
)
_GRAY = np.array([[0.2125, 0.7154, 0.0721]])
_YCBCR, _YCBCR_ZERO = _YPBPR * np.array([[219], [224], [224]]) / 255, (16, 128, 128)
_LAB = np.array([[0.0, 116, 0], [500, -500, 0], [0, 200, -200]])
# X and Z of each white point, for the observers "2" and "10". Y is 1.
_WHITES = {
    "A": ((1.09846607, 0.35582280), (1.11142041, 0.35199783)),
    "D50": ((0.96421199, 0.82518828), (0.96720628, 0.81428015)),
    "D55": ((0.95679705, 0.92148059), (0.95796657, 0.90925252)),
    "D65": ((0.95047, 1.08883), (0.94809668, 1.07305136)),
    "D75": ((0.94972209, 1.22639352), (0.94417139, 1.20642722)),
    "E": ((1.0, 1.0), (1.0, 1.0)),
}


def rgb_to_bgr(input: TensorLike, name: str | None = None) -> tf.Tensor:
    """Reverses the order of the channels.

    Args:
        input: Pixels as RGB of any dtype, with the channels along the last axis.
        name: A name for the op in a graph.

    Returns:
        BGR.

    Raises:
        ValueError: If the last axis has another number of channels.

    Examples:
        >>> tfio.experimental.color.rgb_to_bgr([1, 2, 3]).numpy().tolist()
        [3, 2, 1]
    """
    return tf.reverse(_colors(input), [-1], name)


def bgr_to_rgb(input: TensorLike, name: str | None = None) -> tf.Tensor:
    """Reverses the order of the channels.

    Args:
        input: Pixels as BGR of any dtype, with the channels along the last axis.
        name: A name for the op in a graph.

    Returns:
        RGB.

    Raises:
        ValueError: If the last axis has another number of channels.

    Examples:
        >>> tfio.experimental.color.bgr_to_rgb([1, 2, 3]).numpy().tolist()
        [3, 2, 1]
    """
    return rgb_to_bgr(input, name)


def rgb_to_rgba(input: TensorLike, name: str | None = None) -> tf.Tensor:
    """Adds an opaque alpha channel.

    Args:
        input: Pixels as RGB of any dtype, with the channels along the last axis.
        name: A name for the op in a graph.

    Returns:
        RGBA. Alpha is the largest value of an integer dtype, or else 1.

    Raises:
        ValueError: If the last axis has another number of channels.

    Examples:
        >>> tfio.experimental.color.rgb_to_rgba([0.0, 0.5, 1.0]).numpy().tolist()
        [0.0, 0.5, 1.0, 1.0]
    """
    rgb = _colors(input)
    opaque = rgb.dtype.max if rgb.dtype.is_integer else 1
    return tf.concat([rgb, tf.ones_like(rgb[..., :1]) * opaque], -1, name or "concat")


def rgba_to_rgb(input: TensorLike, name: str | None = None) -> tf.Tensor:
    """Drops the alpha channel.

    Args:
        input: Pixels as RGBA of any dtype, with the channels along the last axis.
        name: A name for the op in a graph.

    Returns:
        RGB.

    Raises:
        ValueError: If the last axis has another number of channels.

    Examples:
        >>> tfio.experimental.color.rgba_to_rgb([1, 2, 3, 4]).numpy().tolist()
        [1, 2, 3]
    """
    return tf.identity(_colors(input, 4)[..., :3], name)


def rgb_to_grayscale(input: TensorLike, name: str | None = None) -> tf.Tensor:
    """Turns RGB into grey: 0.2125 R + 0.7154 G + 0.0721 B.

    Args:
        input: Pixels as RGB of any dtype, with the channels along the last axis.
        name: A name for the op in a graph.

    Returns:
        The grey values in the same dtype, with a last axis of 1.

    Raises:
        ValueError: If the last axis has another number of channels.

    Examples:
        >>> round(float(tfio.experimental.color.rgb_to_grayscale([0.0, 1.0, 0.0])[0]), 3)
        0.715
    """
    rgb = _colors(input)
    if rgb.dtype.is_floating:
        return _mix(rgb, _GRAY, name)
    gray = _mix(tf.image.convert_image_dtype(rgb, tf.float32), _GRAY)
    return tf.image.convert_image_dtype(gray, rgb.dtype, saturate=True, name=name)


def rgb_to_ycbcr(input: TensorLike, name: str | None = None) -> tf.Tensor:
    """Turns RGB into BT.601 YCbCr in studio range. Fractions are dropped.

    Args:
        input: Pixels as uint8 RGB, with the channels along the last axis.
        name: A name for the op in a graph.

    Returns:
        uint8 YCbCr.

    Raises:
        ValueError: If the last axis has another number of channels.
        TypeError: If the values are not uint8.

    Examples:
        >>> tfio.experimental.color.rgb_to_ycbcr([255, 255, 255]).numpy().tolist()
        [235, 128, 128]
    """
    return _truncated(_mix(_bytes(input), _YCBCR) + _YCBCR_ZERO, name)


def ycbcr_to_rgb(input: TensorLike, name: str | None = None) -> tf.Tensor:
    """Turns BT.601 YCbCr in studio range into RGB. Colours outside RGB are clipped.

    Args:
        input: Pixels as uint8 YCbCr, with the channels along the last axis.
        name: A name for the op in a graph.

    Returns:
        uint8 RGB.

    Raises:
        ValueError: If the last axis has another number of channels.
        TypeError: If the values are not uint8.

    Examples:
        >>> tfio.experimental.color.ycbcr_to_rgb([235, 128, 128]).numpy().tolist()
        [255, 255, 255]
    """
    return _truncated(_mix(_bytes(input) - _YCBCR_ZERO, np.linalg.inv(_YCBCR)), name)


def rgb_to_ypbpr(input: TensorLike, name: str | None = None) -> tf.Tensor:
    """Turns RGB into YPbPr.

    Args:
        input: Pixels as float RGB from 0 to 1, with the channels along the last axis.
        name: A name for the op in a graph.

    Returns:
        YPbPr.

    Raises:
        ValueError: If the last axis has another number of channels.
        TypeError: If the values are no floats.

    Examples:
        >>> round(float(tfio.experimental.color.rgb_to_ypbpr([1.0, 0.0, 0.0])[0]), 3)
        0.299
    """
    return _mix(_floats(input), _YPBPR, name)


def ypbpr_to_rgb(input: TensorLike, name: str | None = None) -> tf.Tensor:
    """Turns YPbPr into RGB.

    Args:
        input: Pixels as float YPbPr, with the channels along the last axis.
        name: A name for the op in a graph.

    Returns:
        RGB from 0 to 1.

    Raises:
        ValueError: If the last axis has another number of channels.
        TypeError: If the values are no floats.

    Examples:
        >>> round(float(tfio.experimental.color.ypbpr_to_rgb([0.5, 0.0, 0.0])[0]), 3)
        0.5
    """
    return _mix(_floats(input), np.linalg.inv(_YPBPR), name)


def rgb_to_ydbdr(input: TensorLike, name: str | None = None) -> tf.Tensor:
    """Turns RGB into YDbDr.

    Args:
        input: Pixels as float RGB from 0 to 1, with the channels along the last axis.
        name: A name for the op in a graph.

    Returns:
        YDbDr.

    Raises:
        ValueError: If the last axis has another number of channels.
        TypeError: If the values are no floats.

    Examples:
        >>> round(float(tfio.experimental.color.rgb_to_ydbdr([1.0, 0.0, 0.0])[0]), 3)
        0.299
    """
    return _mix(_floats(input), _YDBDR, name)


def ydbdr_to_rgb(input: TensorLike, name: str | None = None) -> tf.Tensor:
    """Turns YDbDr into RGB.

    Args:
        input: Pixels as float YDbDr, with the channels along the last axis.
        name: A name for the op in a graph.

    Returns:
        RGB from 0 to 1.

    Raises:
        ValueError: If the last axis has another number of channels.
        TypeError: If the values are no floats.

    Examples:
        >>> round(float(tfio.experimental.color.ydbdr_to_rgb([0.5, 0.0, 0.0])[0]), 3)
        0.5
    """
    return _mix(_floats(input), np.linalg.inv(_YDBDR), name)


def rgb_to_hsv(input: TensorLike, name: str | None = None) -> tf.Tensor:
    """Turns RGB into hue, saturation and value.

    Args:
        input: Pixels as float RGB from 0 to 1, with the channels along the last axis.
        name: A name for the op in a graph.

    Returns:
        HSV, each from 0 to 1.

    Raises:
        ValueError: If the last axis has another number of channels.
        TypeError: If the values are no floats.

    Examples:
        >>> tfio.experimental.color.rgb_to_hsv([1.0, 0.0, 0.0]).numpy().tolist()
        [0.0, 1.0, 1.0]
    """
    return tf.image.rgb_to_hsv(_floats(input), name)


def hsv_to_rgb(input: TensorLike, name: str | None = None) -> tf.Tensor:
    """Turns HSV into RGB. Unlike `tf.image.hsv_to_rgb`, it has a gradient.

    Args:
        input: Pixels as float HSV from 0 to 1, with the channels along the last axis.
        name: A name for the op in a graph.

    Returns:
        RGB from 0 to 1.

    Raises:
        ValueError: If the last axis has another number of channels.
        TypeError: If the values are no floats.

    Examples:
        >>> tfio.experimental.color.hsv_to_rgb([0.0, 1.0, 1.0]).numpy().tolist()
        [1.0, 0.0, 0.0]
    """
    hue, saturation, value = tf.split(_floats(input), 3, -1)
    sector = (hue * 6 + (5, 3, 1)) % 6
    dimming = tf.clip_by_value(tf.minimum(sector, 4 - sector), 0, 1)
    return tf.multiply(value, 1 - saturation * dimming, name)


def rgb_to_yiq(input: TensorLike, name: str | None = None) -> tf.Tensor:
    """Turns RGB into YIQ.

    Args:
        input: Pixels as float RGB from 0 to 1, with the channels along the last axis.
        name: A name for the op in a graph.

    Returns:
        YIQ.

    Raises:
        ValueError: If the last axis has another number of channels.
        TypeError: If the values are no floats.

    Examples:
        >>> round(float(tfio.experimental.color.rgb_to_yiq([1.0, 0.0, 0.0])[0]), 3)
        0.299
    """
    return tf.identity(tf.image.rgb_to_yiq(_floats(input)), name)


def yiq_to_rgb(input: TensorLike, name: str | None = None) -> tf.Tensor:
    """Turns YIQ into RGB.

    Args:
        input: Pixels as float YIQ, with the channels along the last axis.
        name: A name for the op in a graph.

    Returns:
        RGB from 0 to 1.

    Raises:
        ValueError: If the last axis has another number of channels.
        TypeError: If the values are no floats.

    Examples:
        >>> round(float(tfio.experimental.color.yiq_to_rgb([0.5, 0.0, 0.0])[0]), 3)
        0.5
    """
    return tf.identity(tf.image.yiq_to_rgb(_floats(input)), name)


def rgb_to_yuv(input: TensorLike, name: str | None = None) -> tf.Tensor:
    """Turns RGB into YUV.

    Args:
        input: Pixels as float RGB from 0 to 1, with the channels along the last axis.
        name: A name for the op in a graph.

    Returns:
        YUV.

    Raises:
        ValueError: If the last axis has another number of channels.
        TypeError: If the values are no floats.

    Examples:
        >>> round(float(tfio.experimental.color.rgb_to_yuv([1.0, 0.0, 0.0])[0]), 3)
        0.299
    """
    return tf.identity(tf.image.rgb_to_yuv(_floats(input)), name)


def yuv_to_rgb(input: TensorLike, name: str | None = None) -> tf.Tensor:
    """Turns YUV into RGB.

    Args:
        input: Pixels as float YUV, with the channels along the last axis.
        name: A name for the op in a graph.

    Returns:
        RGB from 0 to 1.

    Raises:
        ValueError: If the last axis has another number of channels.
        TypeError: If the values are no floats.

    Examples:
        >>> round(float(tfio.experimental.color.yuv_to_rgb([0.5, 0.0, 0.0])[0]), 3)
        0.5
    """
    return tf.identity(tf.image.yuv_to_rgb(_floats(input)), name)


def rgb_to_xyz(input: TensorLike, name: str | None = None) -> tf.Tensor:
    """Turns sRGB into CIE XYZ.

    Args:
        input: Pixels as float RGB from 0 to 1, with the channels along the last axis.
        name: A name for the op in a graph.

    Returns:
        XYZ.

    Raises:
        ValueError: If the last axis has another number of channels.
        TypeError: If the values are no floats.

    Examples:
        >>> round(float(tfio.experimental.color.rgb_to_xyz([1.0, 1.0, 1.0])[0]), 3)
        0.95
    """
    rgb = _floats(input)
    # Here and below, the power never sees the values of the other branch: its gradient there can
    # be NaN or infinite, and tf.where would pass that on.
    curve = ((tf.maximum(rgb, 0.04) + 0.055) / 1.055) ** 2.4
    return _mix(tf.where(rgb > 0.04045, curve, rgb / 12.92), _XYZ, name)


def xyz_to_rgb(input: TensorLike, name: str | None = None) -> tf.Tensor:
    """Turns CIE XYZ into sRGB.

    Args:
        input: Pixels as float XYZ, with the channels along the last axis.
        name: A name for the op in a graph.

    Returns:
        RGB, clipped to the range from 0 to 1.

    Raises:
        ValueError: If the last axis has another number of channels.
        TypeError: If the values are no floats.

    Examples:
        >>> round(float(tfio.experimental.color.xyz_to_rgb([0.95047, 1.0, 1.08883])[0]), 3)
        1.0
    """
    linear = _mix(_floats(input), np.linalg.inv(_XYZ))
    curve = 1.055 * tf.maximum(linear, 0.003) ** (1 / 2.4) - 0.055
    return tf.clip_by_value(tf.where(linear > 0.0031308, curve, linear * 12.92), 0, 1, name)


def rgb_to_lab(
    input: TensorLike, illuminant: str = "D65", observer: str = "2", name: str | None = None
) -> tf.Tensor:
    """Turns sRGB into CIE Lab.

    Args:
        input: Pixels as float RGB from 0 to 1, with the channels along the last axis.
        illuminant: The white point: "A", "D50", "D55", "D65", "D75" or "E".
        observer: "2" or "10", in degrees.
        name: A name for the op in a graph.

    Returns:
        Lab, in which L goes from 0 to 100.

    Raises:
        ValueError: If the last axis has another number of channels.
        TypeError: If the values are no floats.

    Examples:
        >>> round(float(tfio.experimental.color.rgb_to_lab([1.0, 1.0, 1.0])[0]), 3)
        100.0
    """
    xyz = rgb_to_xyz(input) / _white(illuminant, observer)
    roots = tf.where(xyz > 0.008856, tf.maximum(xyz, 0.008) ** (1 / 3), 7.787 * xyz + 16 / 116)
    return tf.subtract(_mix(roots, _LAB), (16, 0, 0), name)


def lab_to_rgb(
    input: TensorLike, illuminant: str = "D65", observer: str = "2", name: str | None = None
) -> tf.Tensor:
    """Turns CIE Lab into sRGB.

    Args:
        input: Pixels as float Lab, with the channels along the last axis.
        illuminant: The white point: "A", "D50", "D55", "D65", "D75" or "E".
        observer: "2" or "10", in degrees.
        name: A name for the op in a graph.

    Returns:
        RGB, clipped to the range from 0 to 1.

    Raises:
        ValueError: If the last axis has another number of channels.
        TypeError: If the values are no floats.

    Examples:
        >>> round(float(tfio.experimental.color.lab_to_rgb([50.0, 0.0, 0.0])[0]), 3)
        0.466
    """
    roots = _mix(tf.add(_floats(input), (16, 0, 0)), np.linalg.inv(_LAB))
    roots = tf.concat([roots[..., :2], tf.maximum(roots[..., 2:], 0)], -1)
    xyz = tf.where(roots > 0.2068966, roots**3, (roots - 16 / 116) / 7.787)
    return xyz_to_rgb(xyz * _white(illuminant, observer), name)


def _white(illuminant: str, observer: str) -> tuple[float, float, float]:
    if illuminant.upper() not in _WHITES or str(observer) not in ("2", "10"):
        raise ValueError(
            f"illuminant is one of {', '.join(_WHITES)}, and observer is '2' or '10'; "
            f"not {illuminant!r} and {observer!r}."
        )
    x, z = _WHITES[illuminant.upper()][str(observer) == "10"]
    return x, 1.0, z


def _colors(input: Any, channels: int = 3) -> tf.Tensor:
    image = tf.convert_to_tensor(input)
    if image.shape.rank is None:
        return image
    if not image.shape.rank or image.shape[-1] not in (None, channels):
        raise ValueError(
            f"The last axis must hold {channels} channels; the shape is {image.shape}."
        )
    return image if image.shape[-1] else tf.ensure_shape(image, [*image.shape[:-1], channels])


def _floats(input: Any) -> tf.Tensor:
    image = _colors(input)
    if not image.dtype.is_floating:
        raise TypeError(
            f"This needs floats, not {image.dtype.name}. Use tf.image.convert_image_dtype first."
        )
    return image


def _bytes(input: Any) -> tf.Tensor:
    image = _colors(tf.convert_to_tensor(input, dtype_hint=tf.uint8))
    if image.dtype != tf.uint8:
        raise TypeError(f"YCbCr needs uint8, not {image.dtype.name}. For floats there is YPbPr.")
    return tf.cast(image, tf.float32)


def _truncated(values: tf.Tensor, name: str | None) -> tf.Tensor:
    # A whole number must not lose one for being computed a hair too low.
    return tf.saturate_cast(values + 1e-4, tf.uint8, name)


def _mix(image: tf.Tensor, rows: np.ndarray, name: str | None = None) -> tf.Tensor:
    """Multiplies each pixel by the matrix `rows`."""
    # tensordot flattens the pixels into one matrix. With oneDNN, TensorFlow 2.16 gives wrong values
    # when tf.einsum or tf.matmul has to broadcast a matrix over several leading axes.
    return tf.tensordot(image, tf.constant(rows.T, image.dtype), [[-1], [0]], name)
