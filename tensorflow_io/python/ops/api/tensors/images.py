"""TIFF and EXR files as IOTensors, and windows of a TIFF."""

from __future__ import annotations

import functools
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.api.tensors.column import ColumnIOTensor
from tensorflow_io.python.ops.api.tensors.container import CollectionIOTensor, ContainerIOTensor
from tensorflow_io.python.ops.image import codecs
from tensorflow_io.python.ops.readers.rows import TensorRows
from tensorflow_io.python.ops.runtime import bridge, errors
from tensorflow_io.python.ops.runtime.arguments import is_symbolic, location, map_concealed
from tensorflow_io.python.ops.runtime.hints import DTypeLike, Filename, Integer, TensorLike
from tensorflow_io.python.sources.errors import blaming
from tensorflow_io.python.sources.files.inputs import InputFile
from tensorflow_io.python.sources.images import codecs as decoders
from tensorflow_io.python.sources.images import files, headers


def read_tiff_window(
    filename: Filename,
    offset: TensorLike,
    size: TensorLike,
    *,
    index: Integer = 0,
    level: Integer = 0,
    dtype: DTypeLike | None = None,
) -> tf.Tensor:
    """Reads a part of a TIFF page, and fetches only the tiles or strips under it.

    Args:
        filename: A path, URL or string tensor.
        offset: `[top, left]`.
        size: `[height, width]`. The window must lie inside the page.
        index: The number of the page.
        level: The level of a pyramid that is stored under the page. 0 is the page itself.
        dtype: What the file holds. While tracing, it defaults to uint8.

    Returns:
        `[height, width, channels]`, with the values as they are stored.

    Raises:
        ValueError: If the window does not lie inside the page, or the file is no TIFF.

    Examples:
        >>> tfio.image.read_tiff_window("scan.tif", [8, 16], [4, 6]).shape
        TensorShape([4, 6, 3])
    """
    (url,) = map_concealed([location(filename)])
    numbers = list(map(codecs.integers, (offset, size, index, level)))
    if dtype is None and tf.executing_eagerly():
        return codecs.now(files.read_window, url, *(each.numpy() for each in numbers), b"")
    stored, known = tf.as_dtype(dtype or tf.uint8), tf.get_static_value(numbers[1])
    shape = [None] * 3 if known is None or known.shape != (2,) else [*known.clip(0), None]
    result = [tf.TensorSpec(shape, stored)]
    return bridge.call("image.tiff_window", [url, *numbers, stored.name], result, effect="read")[0]


class ImageTensors:
    @classmethod
    def from_tiff(cls, filename: Filename, **kwargs: object) -> CollectionIOTensor:
        """Opens the pages of a TIFF file.

        Args:
            filename: A path or URL.
            **kwargs: Accepted for programs of the old library, and ignored.

        Returns:
            A collection. `.keys` numbers the pages, and calling it with one gives uint8 RGBA.

        Raises:
            FileNotFoundError: If there is no such file.
            ValueError: If the file is damaged or of another format, or an argument does not fit it.

        Examples:
            >>> tfio.IOTensor.from_tiff("scan.tif")(0).to_tensor().shape
            TensorShape([24, 40, 4])
        """
        with errors.opening():
            pages = files.pages_of(file := _file(filename))
        contents = functools.cache(lambda: files.contents(file))

        def member(index: int) -> ColumnIOTensor:
            return _column(file, lambda: decoders.tiff_rgba(contents(), index))

        specs = {i: tf.TensorSpec([x.height, x.width, 4], tf.uint8) for i, x in enumerate(pages)}
        return CollectionIOTensor(
            file.name, {i: functools.partial(member, i) for i in specs}, specs
        )

    @classmethod
    def from_exr(cls, filename: Filename, **kwargs: object) -> CollectionIOTensor:
        """Opens the parts of an OpenEXR file.

        Args:
            filename: A path or URL.
            **kwargs: Accepted for programs of the old library, and ignored.

        Returns:
            A collection of parts. A part's `.columns` names its channels, and calling it with one
            gives that channel.

        Raises:
            FileNotFoundError: If there is no such file.
            ValueError: If the file is damaged or of another format, or an argument does not fit it.

        Examples:
            >>> tfio.IOTensor.from_exr("render.exr")(0)("R").to_tensor().shape
            TensorShape([24, 40])
        """
        with errors.opening(), blaming((file := _file(filename)).name):
            parts = decoders.exr_parts(data := files.contents(file))
        members = {i: functools.partial(_ExrPart, file, data, i, x) for i, x in enumerate(parts)}
        return CollectionIOTensor(file.name, members)


class _ExrPart(ContainerIOTensor):
    def __init__(self, file: InputFile, data: bytes, index: int, part: headers.ExrPart) -> None:
        def member(name: str) -> ColumnIOTensor:
            return _column(file, lambda: decoders.exr_channel(data, index, name.encode(), b""))

        specs = {x: tf.TensorSpec([part.height, part.width], y) for x, y in part.channels.items()}
        super().__init__(file.name, {x: functools.partial(member, x) for x in specs}, specs)

    @property
    def columns(self) -> list[str]:
        return list(self._members)


def _file(filename: Any) -> InputFile:
    if is_symbolic(url := location(filename)):
        raise ValueError("An image IOTensor needs a constant name. Use tf.io.read_file and decode.")
    return files.file_at(url)


def _column(file: InputFile, decode: Any) -> ColumnIOTensor:
    with errors.opening(), blaming(file.name):
        return ColumnIOTensor(TensorRows(file.name, [tf.convert_to_tensor(decode()[0])]))
