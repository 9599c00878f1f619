"""TIFF pages: as stored through tifffile, and as RGBA through libtiff."""

from __future__ import annotations

import contextlib
import io
import itertools
import math
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from tensorflow_io.python.extras import require
from tensorflow_io.python.sources.images import directories
from tensorflow_io.python.sources.images.headers import CUT_SHORT, check_pixels

# TensorFlow's numbers.
_DTYPES = {"f4": 1, "f8": 2, "i4": 3, "u1": 4, "i2": 5, "i1": 6, "c8": 8, "i8": 9, "u2": 17}
_DTYPES |= {"c16": 18, "f2": 19, "u4": 22, "u8": 23}
_WHITE_IS_ZERO, _RGB, _PALETTE, _YCBCR, _LAB = 0, 2, 3, 6, (8, 9, 10)


def describe(file: Any) -> list[np.ndarray]:
    """The height, width and channels of each page, and its dtype."""
    pages = list(directories.pages(file))
    if unknown := {page.dtype for page in pages} - set(_DTYPES):
        raise ValueError(f"no tensor can hold its samples ({min(unknown)}).")
    shapes = [(page.height, page.width, page.channels) for page in pages]
    return [np.array(shapes, np.int64), np.array([_DTYPES[page.dtype] for page in pages], np.int64)]


def rgba(data: bytes, index: int) -> np.ndarray:
    page = _checked(data, index)
    if page.dtype not in ("u1", "u2"):
        raise ValueError(
            f"it holds {np.dtype(page.dtype)}, which has no RGBA form. Use tfio.image.decode."
        )
    if page.is_jpeg and page.bits != 8:
        raise ValueError(f"a JPEG of {page.bits} bits has no RGBA form. Use tfio.image.decode.")
    if page.dtype == "u2":
        warnings.warn(
            "A 16-bit TIFF was reduced to 8-bit RGBA. tfio.image.decode keeps every bit.",
            stacklevel=1,
        )
    libtiff = require("imagecodecs", "image").tiff_decode
    if page.is_plain:
        return _opaque(stored(data, index) if page.is_jpeg else libtiff(data, index))
    if page.is_jpeg:
        # Of such a page, recent releases of imagecodecs give the samples when asked for RGBA.
        return libtiff(_uncompressed(data, index, page.orientation), asrgb=True)
    # libtiff's RGBA reader knows every colour model, but carries on past a damaged strip.
    with contextlib.suppress(NotImplementedError):
        stored(data, index)
    return libtiff(data, index, asrgb=True)


def _uncompressed(data: bytes, index: int, orientation: int) -> bytes:
    """A file of one page, with the same samples and the tags that say how to show them."""
    page, copy = Page(io.BytesIO(data), index), io.BytesIO()
    samples = _whole(page, data)
    require("tifffile", "image").imwrite(
        copy,
        samples[..., 0] if samples.shape[2] == 1 else samples,
        **page.color_model,
        planarconfig="contig",
        extratags=[("Orientation", "H", 1, orientation)],
    )
    return copy.getvalue()


def _opaque(image: np.ndarray) -> np.ndarray:
    """Grey or RGB as RGBA. A word for each pixel is several times as fast as three bytes."""
    words = np.empty(image.shape[0] * image.shape[1], "<u4")
    if image.size == words.size:
        np.multiply(image.ravel(), np.uint32(0x010101), out=words, dtype=np.uint32)
    else:
        words[:-1] = np.ndarray(words.size - 1, "<u4", image, strides=(3,))
        words[-1] = int.from_bytes(image[-1, -1].tobytes(), "little")
    words |= 0xFF000000
    return words.view(np.uint8).reshape(*image.shape[:2], 4)


def decode(data: bytes, index: int) -> np.ndarray:
    """As `stored`, for a caller who may take the samples for brightness."""
    _checked(data, index)
    page = Page(io.BytesIO(data), index)
    page.warn_if_negative()
    return _whole(page, data)


def stored(data: bytes, index: int) -> np.ndarray:
    _checked(data, index)
    return _whole(Page(io.BytesIO(data), index), data)


def _whole(page: Page, data: bytes) -> np.ndarray:
    whole = 0, 0, page.height, page.width
    segments = [data[start : start + size] for _, start, size in page.spans(*whole)]
    return page.window(segments, *whole)


def _checked(data: bytes, index: int) -> directories.Page:
    page = directories.page(io.BytesIO(data), index)
    check_pixels(page.height * page.width, page.channels)
    check_pixels(page.tile_pixels or 1, page.channels)
    if page.end > len(data):
        raise ValueError(CUT_SHORT)
    return page


class Page:
    """Decodes the tiles or strips of one page. It keeps no file open."""

    def __init__(self, file: Any, index: int, level: int = 0) -> None:
        directories.page(file, index)
        file.seek(0)
        require("imagecodecs", "image")
        with require("tifffile", "image").TiffFile(file, _useframes=False) as whole:
            page = whole.pages[index].aspage()
            if not 0 <= level <= len(page.subifds or ()):
                raise ValueError(f"page {index} has no level {level}.")
            page = page.pages[level - 1] if level else page
            self._colors = page.colormap if page.photometric == _PALETTE else None
            self._white_is_zero = page.photometric == _WHITE_IS_ZERO
            # The JPEG decoder turns YCbCr into RGB only if those three are all that it gets.
            is_converted = page.photometric == _YCBCR and page.shaped[-1] == 3
            #: What the samples of a JPEG page mean once they are decoded.
            self.color_model = {
                "photometric": _RGB if is_converted else page.photometric,
                "extrasamples": page.extrasamples or None,
            }
            if page.photometric in _LAB:
                # tifffile would take a JPEG of Lab for one of YCbCr. It leaves RGB as it is.
                page.photometric = _RGB
            self._decode, self._tables = page.decode, page.jpegtables
        self._planes, depth, self.height, self.width, self._samples = page.shaped
        if depth != 1 or page.dtype is None:
            raise ValueError("it is a volume, or has samples that no tensor can hold.")
        self._dtype = np.dtype(np.uint8 if page.dtype == bool else page.dtype)
        rows = page.tilelength if page.is_tiled else page.rowsperstrip
        self._step = rows, page.tilewidth if page.is_tiled else self.width
        check_pixels(math.prod(self._step), self._samples)
        self._grid = -(-self.height // rows), -(-self.width // self._step[1])
        self._starts, self._sizes, self._blank = page.dataoffsets, page.databytecounts, page.nodata
        if min(len(self._starts), len(self._sizes)) < self._planes * math.prod(self._grid):
            raise ValueError(CUT_SHORT)

    def warn_if_negative(self) -> None:
        # Readers disagree here: viewers turn such a page round, and scientific libraries do not.
        if self._white_is_zero:
            warnings.warn(
                "A TIFF page has zero for white, and its values are given as stored. "
                "tfio.experimental.image.decode_tiff gives it as a viewer shows it.",
                stacklevel=1,
            )

    def spans(self, top: int, left: int, height: int, width: int) -> list[tuple[int, int, int]]:
        """The number, start and size of each segment that a window touches."""
        inside = 0 <= top < top + height <= self.height and 0 <= left < left + width <= self.width
        if not inside:
            raise ValueError(
                f"a window of [{height}, {width}] at [{top}, {left}] is not inside its "
                f"[{self.height}, {self.width}]."
            )
        check_pixels(height * width, self._planes * self._samples)
        numbers = self._numbers(top, left, height, width)
        return [(each, self._starts[each], self._sizes[each]) for each, *_ in numbers]

    def window(self, segments: Any, top: int, left: int, height: int, width: int) -> np.ndarray:
        image = np.empty((height, width, self._planes, self._samples), self._dtype)
        numbers = self._numbers(top, left, height, width)
        for (number, plane, y, x), data in zip(numbers, segments, strict=True):
            rows = slice(max(y, top) - y, min(y + self._step[0], top + height) - y)
            columns = slice(max(x, left) - x, min(x + self._step[1], left + width) - x)
            target = image[max(y - top, 0) :, max(x - left, 0) :, plane]
            target = target[: rows.stop - rows.start, : columns.stop - columns.start]
            # A sparse file leaves out the tiles that hold nothing.
            tile = self._decode(data or None, number, jpegtables=self._tables)[0]
            if tile is not None and tile[0, rows, columns].shape != target.shape:
                raise ValueError(CUT_SHORT)
            target[...] = self._blank if tile is None else tile[0, rows, columns]
        image = image.reshape(height, width, -1)
        if self._colors is None:
            return image
        colors = self._colors >> 8 if self._colors.max() > 255 else self._colors
        return colors.T.astype(np.uint8)[image[..., 0]]

    def _numbers(self, top: int, left: int, height: int, width: int) -> Iterator[tuple[int, ...]]:
        """Each segment's number and plane, and where it starts."""
        rows = range(top // self._step[0], (top + height - 1) // self._step[0] + 1)
        columns = range(left // self._step[1], (left + width - 1) // self._step[1] + 1)
        for plane, row, column in itertools.product(range(self._planes), rows, columns):
            number = (plane * self._grid[0] + row) * self._grid[1] + column
            yield number, plane, row * self._step[0], column * self._step[1]
