"""DICOM images, tags and volumes."""

from __future__ import annotations

from typing import Any, NamedTuple

import tensorflow as tf

from tensorflow_io.python.ops.image.codecs import integers, scalar
from tensorflow_io.python.ops.runtime import bridge
from tensorflow_io.python.ops.runtime.arguments import location, map_concealed
from tensorflow_io.python.ops.runtime.hints import DTypeLike, Filenames, TensorLike, Text
from tensorflow_io.python.sources.images import dicom_volume  # noqa: F401  (registers functions)


class Volume(NamedTuple):
    #: `[slices, height, width, 1 or 3]`.
    pixels: tf.Tensor
    #: Millimetres between slices, rows and columns. NaN where the files do not say.
    spacing: tf.Tensor


def decode_dicom_image(
    contents: Text,
    color_dim: bool = False,
    on_error: str = "skip",
    scale: str = "preserve",
    dtype: DTypeLike = tf.uint16,
    name: str | None = None,
) -> tf.Tensor:
    """Decodes the pixels of a DICOM file.

    Args:
        contents: The file, as a scalar string.
        color_dim: Has no effect.
        on_error: For a file that cannot be read or does not fit `dtype`: "strict" raises, and
            "skip" warns and gives an empty tensor. "lossy" clips what does not fit.
        scale: "auto" stretches the range of the file's bits over that of `dtype`, or over 0..1.
        dtype: With "preserve", a signed or float one gives true values, such as Hounsfield units.
            An unsigned one gives display values, in which zero is the darkest possible.
        name: The name of the op.

    Returns:
        `[frames, height, width, 1 or 3]`.

    Raises:
        tf.errors.InvalidArgumentError: With "strict", if the file cannot be read or does not fit
            `dtype`.

    Examples:
        >>> contents = tf.io.read_file("ct/1.dcm")
        >>> pixels = tfio.image.decode_dicom_image(contents, on_error="strict", dtype=tf.float32)
        >>> pixels.shape, float(pixels[0, 0, 0, 0])
        (TensorShape([1, 8, 8, 1]), -1024.0)
    """
    if on_error not in ("strict", "skip", "lossy") or scale not in ("auto", "preserve"):
        raise ValueError(
            "on_error is 'strict', 'skip' or 'lossy', and scale is 'auto' or 'preserve'; "
            f"not {on_error!r} and {scale!r}."
        )
    result = _pixels(dtype)
    arguments = [scalar(contents), result.dtype.name, scale, on_error]
    (image,) = bridge.call("dicom.image", arguments, [result], name=name)
    # Programs compare a skipped image's shape with [0]. In a graph the rank has to stay 4.
    return tf.reshape(image, [0]) if tf.executing_eagerly() and not len(image) else image


def decode_dicom_data(
    contents: Text, tags: TensorLike | None = None, name: str | None = None
) -> tf.Tensor:
    """Reads tags of a DICOM file, as text.

    Args:
        contents: The bytes of a file, as a scalar string.
        tags: A tag, or an array of them. Each is a number from `dicom_tags`, a keyword, text such
            as "0x0020,0x000e", or a path into sequences such as
            `"[0x0008,0x1115][0][0x0008,0x1155]"`.
        name: A name for the op in a graph.

    Returns:
        A string for each tag, which is empty if the tag is absent. Backslashes stand between the
        values of a tag that has several.

    Raises:
        tf.errors.InvalidArgumentError: If the file is no DICOM, or a tag is malformed.

    Examples:
        >>> contents = tf.io.read_file("ct/1.dcm")
        >>> tfio.image.decode_dicom_data(contents, tfio.image.dicom_tags.Modality).numpy()
        b'CT'
    """
    if tags is None:
        raise ValueError("tags is needed: for example, tfio.image.dicom_tags.PatientName.")
    asked = tf.convert_to_tensor(tags, dtype_hint=tf.uint32)
    arguments = [scalar(contents), asked if asked.dtype == tf.string else integers(asked)]
    result = tf.TensorSpec(asked.shape, tf.string)
    return bridge.call("dicom.data", arguments, [result], name=name)[0]


def read_dicom_volume(
    folder: Filenames, *, series: Text = "", dtype: DTypeLike = tf.float32
) -> Volume:
    """Reads the slices of one DICOM series as a volume, in their order in space.

    Args:
        folder: A folder, glob or list of files. Whatever is not a DICOM image is left out.
        series: The SeriesInstanceUID to read, if there are several.
        dtype: One that can hold the true values, such as Hounsfield units.

    Returns:
        `pixels` of the shape `[slices, height, width, 1 or 3]`, and `spacing`: the millimetres
        between slices, rows and columns.

    Raises:
        tf.errors.InvalidArgumentError: If there are several series and none is named, or the slices
            differ in size.

    Examples:
        >>> tfio.image.read_dicom_volume("ct").pixels.shape
        TensorShape([2, 8, 8, 1])
    """
    urls = location(folder)
    urls = tf.stack(map_concealed(urls)) if isinstance(urls, list) else map_concealed([urls])[0]
    results = [_pixels(dtype), tf.TensorSpec([3], tf.float64)]
    arguments = [urls, series, results[0].dtype.name]
    return Volume(*bridge.call("dicom.volume", arguments, results, effect="read"))


def _pixels(dtype: Any) -> tf.TensorSpec:
    dtype = tf.as_dtype(dtype)
    if not dtype.is_integer and dtype not in (tf.float16, tf.float32, tf.float64):
        raise TypeError(f"dtype is an integer type, float16, float32 or float64; not {dtype.name}.")
    return tf.TensorSpec([None] * 4, dtype)
