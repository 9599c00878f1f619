"""Image files in memory, as scalar strings."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.runtime import bridge, errors, library, workers
from tensorflow_io.python.ops.runtime.arguments import is_symbolic
from tensorflow_io.python.ops.runtime.hints import DTypeLike, Integer, TensorLike, Text
from tensorflow_io.python.sources.images import codecs, headers, pictures

_IMAGE = (None, None, None)
_RGB, _RGBA = (None, None, 3), (None, None, 4)


def decode(
    contents: Text,
    *,
    index: Integer = 0,
    channels: int | None = None,
    dtype: DTypeLike | None = None,
    name: str | None = None,
) -> tf.Tensor:
    """Decodes a picture of any format, in the file's own dtype and channels.

    Args:
        contents: AVIF, BMP, EXR, GIF, HDR, JPEG, JPEG 2000, PNG, PNM, TIFF or WebP.
        index: The page, frame or part.
        channels: 1, 3 or 4, for the picture as a viewer shows it: upright, with those channels, and
            converted to `dtype`, which is then uint8, uint16 or float32.
        dtype: What the file holds; nothing is converted. While tracing, it defaults to uint8.
        name: The name of the op.

    Returns:
        `[height, width, channels]`.

    Raises:
        tf.errors.OpError: If the data is damaged, or is not of this format.

    Examples:
        >>> tfio.image.decode(tf.io.read_file("photo.jpg"), channels=3).shape
        TensorShape([24, 40, 3])
    """
    contents, index = scalar(contents), integers(index)
    if channels is not None:
        channels, wanted = picture_form(channels, dtype)
        arguments = [contents, index, integers(channels), wanted.name]
        return _call("image.picture", arguments, (None, None, channels), wanted, name)
    if not is_symbolic(contents):
        data = contents.numpy()
        if headers.format_of(data) == "PNM" and not index:
            return decode_pnm(contents, dtype or headers.pnm_dtype(data), name)
        if dtype is None:
            return now(codecs.decode, data, int(index), b"")
    stored = tf.as_dtype(dtype or tf.uint8)

    def other() -> tf.Tensor:
        return _call("image.decode", [contents, index, stored.name], _IMAGE, stored, name)

    is_pnm = tf.strings.regex_full_match(tf.strings.substr(contents, 0, 2), "P[1-6]")
    return tf.cond(is_pnm & (index == 0), lambda: decode_pnm(contents, stored, name), other)


def picture_form(channels: Any, dtype: Any) -> tuple[int, tf.DType]:
    dtype = tf.as_dtype(tf.uint8 if dtype is None else dtype)
    if channels not in (1, 3, 4):
        raise ValueError(f"channels is 1 for grey, 3 for RGB or 4 for RGBA, not {channels!r}.")
    if dtype.name not in pictures.WHITES:
        raise ValueError(f"dtype is uint8, uint16 or float32, not {dtype.name}. Cast in a map.")
    return int(channels), dtype


def decode_webp(contents: Text, name: str | None = None) -> tf.Tensor:
    """Decodes WebP. Of an animation, it gives the first frame.

    Args:
        contents: The bytes of a file, as a scalar string.
        name: A name for the op in a graph.

    Returns:
        uint8 `[height, width, 4]`, in RGBA.

    Raises:
        tf.errors.OpError: If the data is damaged, or is not of this format.

    Examples:
        >>> tfio.image.decode_webp(tf.io.read_file("photo.webp")).shape
        TensorShape([24, 40, 4])
    """
    return _call("image.webp", [scalar(contents)], _RGBA, tf.uint8, name)


def decode_avif(contents: Text, name: str | None = None) -> tf.Tensor:
    """Decodes AVIF.

    Args:
        contents: The bytes of a file, as a scalar string.
        name: A name for the op in a graph.

    Returns:
        uint8 `[height, width, 3]`, in RGB.

    Raises:
        tf.errors.OpError: If the data is damaged, or is not of this format.

    Examples:
        >>> tfio.experimental.image.decode_avif(tf.io.read_file("photo.avif")).shape
        TensorShape([24, 40, 3])
    """
    return _call("image.avif", [scalar(contents)], _RGB, tf.uint8, name)


def decode_hdr(contents: Text, name: str | None = None) -> tf.Tensor:
    """Decodes a Radiance HDR picture.

    Args:
        contents: The bytes of a file, as a scalar string.
        name: A name for the op in a graph.

    Returns:
        float32 `[height, width, 3]`, in RGB.

    Raises:
        tf.errors.OpError: If the data is damaged, or is not of this format.

    Examples:
        >>> tfio.experimental.image.decode_hdr(tf.io.read_file("sky.hdr")).shape
        TensorShape([24, 40, 3])
    """
    return _call("image.hdr", [scalar(contents)], _RGB, tf.float32, name)


def decode_jp2(contents: Text, dtype: DTypeLike = tf.uint8, name: str | None = None) -> tf.Tensor:
    """Decodes JPEG 2000.

    Args:
        contents: The bytes of a file, as a scalar string.
        dtype: uint8, or uint16 for more than 8 bits.
        name: A name for the op in a graph.

    Returns:
        `[height, width, channels]`, with the file's own channels.

    Raises:
        tf.errors.OpError: If the data is damaged, or is not of this format.

    Examples:
        >>> tfio.experimental.image.decode_jp2(tf.io.read_file("photo.jp2")).shape
        TensorShape([24, 40, 3])
    """
    return _call("image.jp2", [scalar(contents), tf.as_dtype(dtype).name], _IMAGE, dtype, name)


def decode_pnm(contents: Text, dtype: DTypeLike = tf.uint8, name: str | None = None) -> tf.Tensor:
    """Decodes PBM, PGM or PPM.

    Args:
        contents: The bytes of a file, as a scalar string.
        dtype: uint8, or uint16 if the maximum in the header is over 255.
        name: A name for the op in a graph.

    Returns:
        `[height, width, 1 or 3]`.

    Raises:
        tf.errors.OpError: If the data is damaged, or is not of this format.

    Examples:
        >>> tfio.experimental.image.decode_pnm(tf.io.read_file("photo.ppm")).shape
        TensorShape([24, 40, 3])
    """
    return library.ops.io_decode_pnm(contents, dtype, headers.max_pixels(), name=name)


def decode_tiff(contents: Text, index: Integer = 0, name: str | None = None) -> tf.Tensor:
    """Decodes one page of a TIFF file. `tfio.image.decode` gives it as it is stored.

    Args:
        contents: The bytes of a file, as a scalar string.
        index: The number of the page.
        name: A name for the op in a graph.

    Returns:
        uint8 `[height, width, 4]`, in RGBA, whatever the page holds.

    Raises:
        tf.errors.OpError: If the data is damaged, or is not of this format.

    Examples:
        >>> tfio.experimental.image.decode_tiff(tf.io.read_file("scan.tif")).shape
        TensorShape([24, 40, 4])
    """
    workers.watch_interrupts()
    return library.ops.io_decode_tiff(scalar(contents), integers(index), headers.max_pixels(), name)


def decode_tiff_info(contents: Text, name: str | None = None) -> tuple[tf.Tensor, ...]:
    """Describes the pages of a TIFF file, without decoding them.

    Args:
        contents: The bytes of a file, as a scalar string.
        name: A name for the op in a graph.

    Returns:
        `(shapes, dtypes)`. For each page, its `[height, width, channels]` and TensorFlow's number
        for its dtype.

    Raises:
        tf.errors.OpError: If the data is damaged, or is not of this format.

    Examples:
        >>> shapes, dtypes = tfio.experimental.image.decode_tiff_info(tf.io.read_file("scan.tif"))
        >>> shapes.numpy().tolist()
        [[24, 40, 3]]
    """
    results = [tf.TensorSpec([None, 3], tf.int64), tf.TensorSpec([None], tf.int64)]
    return tuple(bridge.call("image.tiff_info", [scalar(contents)], results, name=name))


def decode_exr(
    contents: Text, index: Integer, channel: Text, dtype: DTypeLike, name: str | None = None
) -> tf.Tensor:
    """Decodes one channel of an OpenEXR file.

    Args:
        contents: The bytes of a file, as a scalar string.
        index: The number of the part.
        channel: The name of the channel, such as "R".
        dtype: That of the channel.
        name: A name for the op in a graph.

    Returns:
        `[height, width]`.

    Raises:
        tf.errors.OpError: If the data is damaged, or is not of this format.

    Examples:
        >>> contents = tf.io.read_file("render.exr")
        >>> tfio.experimental.image.decode_exr(contents, 0, "R", tf.float32).shape
        TensorShape([24, 40])
    """
    arguments = [scalar(contents), integers(index), channel, tf.as_dtype(dtype).name]
    return _call("image.exr", arguments, (None, None), dtype, name)


def decode_exr_info(contents: Text, name: str | None = None) -> tuple[tf.Tensor, ...]:
    """Describes the parts of an OpenEXR file, without decoding them.

    Args:
        contents: The bytes of a file, as a scalar string.
        name: A name for the op in a graph.

    Returns:
        `(shapes, dtypes, channels)`. For each part: its `[height, width]`, TensorFlow's number for
        the dtype of each channel, and their names.

    Raises:
        tf.errors.OpError: If the data is damaged, or is not of this format.

    Examples:
        >>> found = tfio.experimental.image.decode_exr_info(tf.io.read_file("render.exr"))
        >>> found[2].numpy().tolist()
        [[b'R']]
    """
    results = [tf.TensorSpec([None, 2], tf.int64)]
    results += [tf.TensorSpec([None, None], dtype) for dtype in (tf.int64, tf.string)]
    return tuple(bridge.call("image.exr_info", [scalar(contents)], results, name=name))


def decode_nv12(contents: Text, size: TensorLike, name: str | None = None) -> tf.Tensor:
    """Turns a raw NV12 frame, in BT.601, into RGB.

    Args:
        contents: The bytes of the frame, as a scalar string.
        size: `[height, width]`.
        name: A name for the op in a graph.

    Returns:
        uint8 `[height, width, 3]`.

    Raises:
        tf.errors.InvalidArgumentError: If the number of bytes does not fit `size`.

    Examples:
        >>> tfio.experimental.image.decode_nv12(bytes(12), [2, 4]).shape
        TensorShape([2, 4, 3])
    """
    return _frame(library.ops.io_decode_nv12, contents, size, name)


def decode_yuy2(contents: Text, size: TensorLike, name: str | None = None) -> tf.Tensor:
    """Turns a raw YUY2 (YUYV) frame, in BT.601, into RGB.

    Args:
        contents: The bytes of the frame, as a scalar string.
        size: `[height, width]`.
        name: A name for the op in a graph.

    Returns:
        uint8 `[height, width, 3]`.

    Raises:
        tf.errors.InvalidArgumentError: If the number of bytes does not fit `size`.

    Examples:
        >>> tfio.experimental.image.decode_yuy2(bytes(16), [2, 4]).shape
        TensorShape([2, 4, 3])
    """
    return _frame(library.ops.io_decode_yuy2, contents, size, name)


def decode_jpeg_exif(contents: Text, name: str | None = None) -> tf.Tensor:
    """Reads how a JPEG picture has to be turned to stand upright.

    Args:
        contents: The bytes of a file, as a scalar string.
        name: A name for the op in a graph.

    Returns:
        Its EXIF orientation, from 1 to 8, or 0 if it has none.

    Raises:
        tf.errors.InvalidArgumentError: If `contents` is no scalar.

    Examples:
        >>> int(tfio.experimental.image.decode_jpeg_exif(tf.io.read_file("photo.jpg")))
        0
    """
    return library.ops.io_jpeg_orientation(contents, name=name)


def decode_obj(contents: Text, name: str | None = None) -> tf.Tensor:
    r"""Reads the vertices of a Wavefront OBJ file.

    Args:
        contents: The bytes of a file, as a scalar string.
        name: A name for the op in a graph.

    Returns:
        float32 `[vertices, 3]`.

    Raises:
        tf.errors.OpError: If the data is damaged, or is not of this format.

    Examples:
        >>> tfio.experimental.image.decode_obj("v 0 1 2\n").numpy().tolist()
        [[0.0, 1.0, 2.0]]
    """
    return library.ops.io_decode_obj(contents, name=name)


def encode_bmp(image: TensorLike, name: str | None = None) -> tf.Tensor:
    """Encodes a picture as BMP.

    Args:
        image: uint8 `[height, width, 3]`, in RGB.
        name: A name for the op in a graph.

    Returns:
        The bytes of a file, as a scalar string.

    Raises:
        tf.errors.InvalidArgumentError: If the picture has another shape.

    Examples:
        >>> tf.io.write_file("black.bmp", tfio.image.encode_bmp(tf.zeros([4, 4, 3], tf.uint8)))
    """
    return _call("image.encode_bmp", [tf.convert_to_tensor(image, tf.uint8)], (), tf.string, name)


def encode_gif(image: TensorLike, name: str | None = None) -> tf.Tensor:
    """Encodes frames as a GIF. Each frame gets 256 colours of its own.

    Args:
        image: uint8 `[frames, height, width, 3]`, in RGB.
        name: A name for the op in a graph.

    Returns:
        The bytes of a file, as a scalar string.

    Raises:
        tf.errors.InvalidArgumentError: If the frames have another shape.

    Examples:
        >>> tf.io.write_file("black.gif", tfio.image.encode_gif(tf.zeros([2, 4, 4, 3], tf.uint8)))
    """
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
