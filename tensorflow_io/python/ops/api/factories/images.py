"""The factories of images."""

from __future__ import annotations

import dataclasses
import operator
from typing import Any

from tensorflow_io.python.ops.pipeline.dataset import PlannedDataset, Self
from tensorflow_io.python.ops.readers.rows import open_rows
from tensorflow_io.python.ops.runtime.arguments import is_symbolic, location
from tensorflow_io.python.sources.images import files

_ALONE_BYTES = 256 << 10


class ImageFactories(PlannedDataset):
    @classmethod
    def from_tiff(cls: type[Self], filename: Any, **kwargs: Any) -> Self:
        """Each page of a TIFF file, or of a folder, glob or list of them, as uint8 RGBA."""
        urls = location(filename)
        fields = files.FIELDS if is_symbolic(urls) else None
        rows = open_rows(files.NAME, {"urls": urls}, fields=fields, counted=True)
        # Pages can differ in size, so the planner must take them for too large to read in chunks.
        rows = dataclasses.replace(rows, row_bytes=max(rows.row_bytes, _ALONE_BYTES))
        return cls(rows, operator.itemgetter(0))
