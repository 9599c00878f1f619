"""TIFF files on any store: their pages as a source, and windows of one page."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterator, Sequence

import numpy as np

from tensorflow_io.python import storage
from tensorflow_io.python.sources import locations, registry
from tensorflow_io.python.sources.base import Block, Field, Source
from tensorflow_io.python.sources.errors import blaming
from tensorflow_io.python.sources.files import listing
from tensorflow_io.python.sources.files.inputs import InputFile
from tensorflow_io.python.sources.images import codecs, directories, tiff
from tensorflow_io.python.sources.images.errors import decoding
from tensorflow_io.python.sources.media.containers import check_size
from tensorflow_io.python.storage.workers import map_ahead

NAME = "tiff-pages"
FIELDS = [Field("page", "uint8", (None, None, 4))]

_FILES_AT_ONCE = 8


@registry.source(NAME)
class TiffPages(Source):
    fields = FIELDS
    block_rows = 1

    def __init__(self, urls: str | Sequence[str]) -> None:
        self._files = listing.find([urls] if isinstance(urls, str) else urls, None)
        self.name = self._files[0].name
        found = list(map_ahead(pages_of, self._files, _FILES_AT_ONCE))
        self.part_rows = [len(pages) for pages in found]
        self.row_bytes = max(4 * page.height * page.width for pages in found for page in pages)

    def read(self, part: int, start: int) -> Iterator[Block]:
        data = contents(self._files[part])
        for index in range(start, self.part_rows[part] or 0):
            yield [codecs.tiff_rgba(data, index)[0][None]]

    def seek(self, part: int, row: int) -> int:
        return row

    def part_name(self, part: int) -> str:
        return self._files[part].name


def file_at(url: str) -> InputFile:
    found = storage.stat(url := locations.reveal(url))
    return InputFile(url, found.size, found.version)


def contents(file: InputFile) -> bytes:
    with file.ranges() as ranges:
        check_size(ranges.length, file.name)
        return ranges.read()


def pages_of(file: InputFile) -> list[directories.Page]:
    with blaming(file.name), file.seekable() as opened:
        return list(directories.pages(opened))


@registry.function("image.tiff_window")
def read_window(
    location: bytes, offset: np.ndarray, size: np.ndarray, index: int, level: int, dtype: bytes
) -> list[np.ndarray]:
    if np.shape(offset) != (2,) or np.shape(size) != (2,):
        raise ValueError("offset is [top, left], and size is [height, width].")
    file, window = file_at(os.fsdecode(location)), (*offset.tolist(), *size.tolist())
    with blaming(file.name), file.ranges() as ranges:
        # Without a version, nothing would tell us that the file has changed.
        page = (_page if file.version else _page.__wrapped__)(file, index, level)
        page.warn_if_negative()
        spans = [(start, length) for _, start, length in page.spans(*window)]
        if file.remote:
            ranges.preload([span for span in spans if span[1]])
        segments = [bytes(ranges.at(*span)) if span[1] else b"" for span in spans]
        with decoding("TIFF image"):
            return [codecs.of_dtype(page.window(segments, *window), dtype.decode())]


# The list of a slide's tiles takes far longer to read than one window does.
@functools.lru_cache(64)
def _page(file: InputFile, index: int, level: int) -> tiff.Page:
    with file.seekable() as opened:
        return tiff.Page(opened, index, level)
