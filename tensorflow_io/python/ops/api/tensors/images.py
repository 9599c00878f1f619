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
from tensorflow_io.python.sources.errors import blaming
from tensorflow_io.python.sources.files.inputs import InputFile
from tensorflow_io.python.sources.images import codecs as decoders
from tensorflow_io.python.sources.images import files, headers


def read_tiff_window(
    filename: Any, offset: Any, size: Any, *, index: Any = 0, level: Any = 0, dtype: Any = None
) -> tf.Tensor:
    """A part of a TIFF page as stored, for which only the tiles or strips under it are fetched.

    Args:
        filename: A path, URL or string tensor.
        offset: `[top, left]`.
        size: `[height, width]`. The window must lie inside the page.
        index: The page.
        level: Of a pyramid that is stored under the page (in SubIFDs); 0 is the page itself.
        dtype: What the file holds. While tracing, it defaults to uint8.
    """
    (url,) = map_concealed([location(filename)])
    numbers = list(map(codecs.integers, (offset, size, index, level)))
    if dtype is None and tf.executing_eagerly():
        return codecs.now(files.read_window, url, *(each.numpy() for each in numbers), b"")
    dtype, known = tf.as_dtype(dtype or tf.uint8), tf.get_static_value(numbers[1])
    shape = [None] * 3 if known is None or known.shape != (2,) else [*known.clip(0), None]
    result = [tf.TensorSpec(shape, dtype)]
    return bridge.call("image.tiff_window", [url, *numbers, dtype.name], result, effect="read")[0]


class ImageTensors:
    @classmethod
    def from_tiff(cls, filename: Any, **kwargs: Any) -> CollectionIOTensor:
        """The pages of a TIFF: `.keys` numbers them, and `tensor(0)` gives one as uint8 RGBA."""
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
    def from_exr(cls, filename: Any, **kwargs: Any) -> CollectionIOTensor:
        """The parts of an EXR: `tensor(0).columns` names channels, and `tensor(0)("R")` is one."""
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
