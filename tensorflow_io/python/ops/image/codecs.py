"""Image files in memory, as scalar strings."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.runtime import bridge, errors, library, workers
from tensorflow_io.python.ops.runtime.arguments import is_symbolic
from tensorflow_io.python.sources.images import codecs, headers, pictures

_IMAGE = (None, None, None)
_RGB, _RGBA = (None, None, 3), (None, None, 4)


def decode(
    contents: Any,
    *,
    index: Any = 0,
    channels: int | None = None,
    dtype: Any = None,
    name: str | None = None,
) -> tf.Tensor:
    """Any image as `[height, width, channels]`, in the file's own dtype and channels.

    Args:
        contents: AVIF, BMP, EXR, GIF, HDR, JPEG, JPEG 2000, PNG, PNM, TIFF or WebP.
        index: The page, frame or part.
        channels: 1, 3 or 4, for the picture as a viewer shows it: upright, with those channels,
            and converted to `dtype`, which is then uint8, uint16 or float32.
        dtype: What the file holds; nothing is converted. While tracing, it defaults to uint8.
        name: The name of the op.

    Example:
        >>> rgb = tfio.image.decode(tf.io.read_file("photo.jpg"), channels=3)
    """
    contents, index = scalar(contents), integers(index)
    if channels is not None:
        channels, dtype = picture_form(channels, dtype)
        arguments = [contents, index, integers(channels), dtype.name]
        return _call("image.picture", arguments, (None, None, channels), dtype, name)
    if not is_symbolic(contents):
        data = contents.numpy()
        if headers.format_of(data) == "PNM" and not index:
            return decode_pnm(contents, dtype or headers.pnm_dtype(data), name)
        if dtype is None:
            return now(codecs.decode, data, int(index), b"")
    dtype = tf.as_dtype(dtype or tf.uint8)

    def other() -> tf.Tensor:
        return _call("image.decode", [contents, index, dtype.name], _IMAGE, dtype, name)

    is_pnm = tf.strings.regex_full_match(tf.strings.substr(contents, 0, 2), "P[1-6]")
    return tf.cond(is_pnm & (index == 0), lambda: decode_pnm(contents, dtype, name), other)


def picture_form(channels: Any, dtype: Any) -> tuple[int, tf.DType]:
    dtype = tf.as_dtype(tf.uint8 if dtype is None else dtype)
    if channels not in (1, 3, 4):
        raise ValueError(f"channels is 1 for grey, 3 for RGB or 4 for RGBA, not {channels!r}.")
    if dtype.name not in pictures.WHITES:
        raise ValueError(f"dtype is uint8, uint16 or float32, not {dtype.name}. Cast in a map.")
    return int(channels), dtype


def decode_webp(contents: Any, name: str | None = None) -> tf.Tensor:
    """uint8 RGBA. Of an animation, the first frame."""
    return _call("image.webp", [scalar(contents)], _RGBA, tf.uint8, name)


def decode_avif(contents: Any, name: str | None = None) -> tf.Tensor:
    """uint8 RGB."""
    return _call("image.avif", [scalar(contents)], _RGB, tf.uint8, name)


def decode_hdr(contents: Any, name: str | None = None) -> tf.Tensor:
    """A Radiance picture as float32 RGB."""
    return _call("image.hdr", [scalar(contents)], _RGB, tf.float32, name)


def decode_jp2(contents: Any, dtype: Any = tf.uint8, name: str | None = None) -> tf.Tensor:
    """JPEG 2000 with its own channels. `dtype` is uint8, or uint16 for more than 8 bits."""
    return _call("image.jp2", [scalar(contents), tf.as_dtype(dtype).name], _IMAGE, dtype, name)


def decode_pnm(contents: Any, dtype: Any = tf.uint8, name: str | None = None) -> tf.Tensor:
    """PBM, PGM or PPM. `dtype` is uint8, or uint16 if the header's maximum is over 255."""
    return library.ops.io_decode_pnm(contents, dtype, headers.max_pixels(), name=name)


def decode_tiff(contents: Any, index: Any = 0, name: str | None = None) -> tf.Tensor:
    """One page as uint8 RGBA, whatever it holds. `tfio.image.decode` gives it as stored."""
    workers.watch_interrupts()
    return library.ops.io_decode_tiff(scalar(contents), integers(index), headers.max_pixels(), name)


def decode_tiff_info(contents: Any, name: str | None = None) -> tuple[tf.Tensor, ...]:
    """For each page: its own `[height, width, channels]`, and TensorFlow's number for its dtype."""
    results = [tf.TensorSpec([None, 3], tf.int64), tf.TensorSpec([None], tf.int64)]
    return tuple(bridge.call("image.tiff_info", [scalar(contents)], results, name=name))


def decode_exr(
    contents: Any, index: Any, channel: Any, dtype: Any, name: str | None = None
) -> tf.Tensor:
    """One channel of one part, as `[height, width]`. `dtype` is that of the channel."""
    arguments = [scalar(contents), integers(index), channel, tf.as_dtype(dtype).name]
    return _call("image.exr", arguments, (None, None), dtype, name)


def decode_exr_info(contents: Any, name: str | None = None) -> tuple[tf.Tensor, ...]:
    """For each part: `[height, width]`, its channels' dtype numbers, and their names."""
    results = [tf.TensorSpec([None, 2], tf.int64)]
    results += [tf.TensorSpec([None, None], dtype) for dtype in (tf.int64, tf.string)]
    return tuple(bridge.call("image.exr_info", [scalar(contents)], results, name=name))


def decode_nv12(contents: Any, size: Any, name: str | None = None) -> tf.Tensor:
    """A raw BT.601 frame of `size`, which is `[height, width]`, as uint8 RGB."""
    return _frame(library.ops.io_decode_nv12, contents, size, name)


def decode_yuy2(contents: Any, size: Any, name: str | None = None) -> tf.Tensor:
    """As `decode_nv12`, for YUY2 (YUYV)."""
    return _frame(library.ops.io_decode_yuy2, contents, size, name)


def decode_jpeg_exif(contents: Any, name: str | None = None) -> tf.Tensor:
    """A JPEG's EXIF orientation, from 1 to 8; or 0 if it has none."""
    return library.ops.io_jpeg_orientation(contents, name=name)


def decode_obj(contents: Any, name: str | None = None) -> tf.Tensor:
    """The float32 `[vertices, 3]` of a Wavefront OBJ file."""
    return library.ops.io_decode_obj(contents, name=name)


def encode_bmp(image: Any, name: str | None = None) -> tf.Tensor:
    """uint8 `[height, width, 3]` as a BMP file."""
    return _call("image.encode_bmp", [tf.convert_to_tensor(image, tf.uint8)], (), tf.string, name)


def encode_gif(image: Any, name: str | None = None) -> tf.Tensor:
    """uint8 `[frames, height, width, 3]` as a GIF file. Each frame gets 256 colours of its own."""
    return _call("image.encode_gif", [tf.convert_to_tensor(image, tf.uint8)], (), tf.string, name)


def scalar(contents: Any) -> tf.Tensor:
    contents = tf.convert_to_tensor(contents, tf.string)
    if contents.shape.rank:
        message = f"contents is one file, as a scalar string; not of the shape {contents.shape}."
        raise errors.InvalidArgumentError(None, None, message)
    return contents if contents.shape.rank == 0 else tf.ensure_shape(contents, [])


def integers(value: Any) -> tf.Tensor:
    tensor = tf.convert_to_tensor(value, dtype_hint=tf.int64)
    if not tensor.dtype.is_integer:
        raise TypeError(f"Expected integers, but got {value!r}.")
    return tf.cast(tensor, tf.int64)


def now(function: Callable[..., Any], *arguments: Any) -> tf.Tensor:
    """Calls a function of the bridge directly, as an op has to know its dtype before it runs."""
    with errors.opening():
        return tf.convert_to_tensor(function(*arguments)[0])


def _call(function: str, arguments: list[Any], shape: Any, dtype: Any, name: Any) -> tf.Tensor:
    return bridge.call(function, arguments, [tf.TensorSpec(shape, dtype)], name=name)[0]


def _frame(op: Any, contents: Any, size: Any, name: str | None) -> tf.Tensor:
    image = op(contents, size := integers(size), name=name)
    if is_symbolic(image) and (known := tf.get_static_value(size)) is not None and known.size == 2:
        image.set_shape([*known.clip(0), 3])
    return image
