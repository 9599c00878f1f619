"""The factories of images."""

from __future__ import annotations

import dataclasses
import operator
from collections.abc import Sequence

from typing_extensions import Unpack

from tensorflow_io.python.ops.api.factories.sample_files import decoded_files
from tensorflow_io.python.ops.pipeline.dataset import PlannedDataset, Self
from tensorflow_io.python.ops.readers.codecs import Image
from tensorflow_io.python.ops.readers.rows import open_rows
from tensorflow_io.python.ops.runtime.arguments import is_symbolic, location
from tensorflow_io.python.ops.runtime.hints import Filenames, PictureOptions
from tensorflow_io.python.sources.images import files

_ALONE_BYTES = 256 << 10


class ImageFactories(PlannedDataset):
    @classmethod
    def from_image_files(
        cls: type[Self],
        pattern: Filenames,
        size: Sequence[int] | None = None,
        *,
        labels: bool | Sequence[str] = False,
        on_bad_sample: str = "error",
        **options: Unpack[PictureOptions],
    ) -> Self:
        """Reads each picture file of a folder as an upright `[height, width, channels]` tensor.

        Args:
            pattern: A folder, a glob, or a list of files, folders and globs, on any store.
            size: The `(height, width)` to resize to. By default each picture keeps its own.
            labels: Gives `(picture, int64 label)`, from the name of each file's folder. True
                numbers the names in sorted order, and a list in its own. The dataset has them as
                `.class_names`.
            on_bad_sample: "error", or "skip" to leave out a file that cannot be decoded.
            **options: `channels`, `crop`, `flip`, `dtype` and `seed`, as for `tfio.image.Image`.

        Returns:
            A dataset of pictures, or of `(picture, label)`.

        Raises:
            FileNotFoundError: If no picture is found.
            ValueError: If an option is wrong. A damaged file is an error when it is read.

        Examples:
            >>> photos = tfio.IODataset.from_image_files("photos", (224, 224), labels=True)
            >>> photos.class_names
            ['cats', 'dogs']
        """
        return decoded_files(cls, pattern, Image(size, **options), labels, on_bad_sample)

    @classmethod
    def from_tiff(cls: type[Self], filename: Filenames, **kwargs: object) -> Self:
        """Reads the pages of TIFF files.

        Args:
            filename: A file, folder or glob on any store, or a list of them.
            **kwargs: Accepted for programs of the old library, and ignored.

        Returns:
            A dataset of uint8 `[height, width, 4]`, in RGBA.

        Raises:
            FileNotFoundError: If there is no such file.
            ValueError: If the file is damaged or of another format, or an argument does not fit it.

        Examples:
            >>> [page.shape for page in tfio.IODataset.from_tiff("scan.tif")]
            [TensorShape([24, 40, 4])]
        """
        urls = location(filename)
        fields = files.FIELDS if is_symbolic(urls) else None
        rows = open_rows(files.NAME, {"urls": urls}, fields=fields, counted=True)
        # Pages can differ in size, so the planner must take them for too large to read in chunks.
        rows = dataclasses.replace(rows, row_bytes=max(rows.row_bytes, _ALONE_BYTES))
        return cls(rows, operator.itemgetter(0))
