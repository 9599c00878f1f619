"""IODataset.list_objects and from_objects."""

from __future__ import annotations

import dataclasses
from typing import Any

from tensorflow_io.python.ops.pipeline.dataset import PlannedDataset, Self
from tensorflow_io.python.ops.pipeline.decoding import deferred
from tensorflow_io.python.ops.readers.codecs import Codec
from tensorflow_io.python.ops.readers.rows import TableRows, open_rows
from tensorflow_io.python.ops.readers.samples import Request
from tensorflow_io.python.ops.runtime.arguments import is_symbolic, location
from tensorflow_io.python.ops.runtime.hints import Filenames
from tensorflow_io.python.sources import objects


class ObjectFactories(PlannedDataset):
    @classmethod
    def list_objects(
        cls: type[Self],
        urls: Filenames,
        region: str | None = None,
        request_timeout_ms: float | None = None,
    ) -> Self:
        """Lists the objects of a bucket or folder. The listing is made once, not each epoch.

        Args:
            urls: A bucket, folder, key prefix, glob or single key on any store, or a list of them.
                Each one's objects are sorted, and the list keeps its order.
            region: The S3 region. By default it is found.
            request_timeout_ms: How long one request may take.

        Returns:
            A dataset of URLs, as scalar strings.

        Raises:
            OSError: If the store refuses, or cannot be reached.

        Examples:
            >>> len(tfio.IODataset.list_objects("photos"))
            4
        """
        return cls(_open(urls, False, region, request_timeout_ms), lambda parts: parts[0])

    @classmethod
    def from_objects(
        cls: type[Self],
        urls: Filenames,
        region: str | None = None,
        request_timeout_ms: float | None = None,
        *,
        decode: Codec | None = None,
        on_bad_sample: str = "error",
    ) -> Self:
        """Reads whole objects in the order of `list_objects`, fetching many at once.

        Args:
            urls: A bucket, folder, key prefix, glob or single key on any store, or a list of them.
            region: The S3 region. By default it is found.
            request_timeout_ms: How long one request may take.
            decode: A codec for the contents, such as `tfio.image.Image((224, 224))`.
            on_bad_sample: "error", or "skip" to leave out an object that cannot be decoded.

        Returns:
            A dataset of `(url, contents)`.

        Raises:
            OSError: If the store refuses, or cannot be reached.

        Examples:
            >>> photos = tfio.IODataset.from_objects("photos", decode=tfio.image.Image((8, 8)))
            >>> url, picture = next(iter(photos))
            >>> picture.shape
            TensorShape([8, 8, 3])
        """
        request = Request.of(decode, on_bad_sample, "contents")
        rows = _open(urls, True, region, request_timeout_ms)
        if request is None:
            return cls(rows, tuple)
        request = dataclasses.replace(request, aliases={"contents": (1,)})
        return cls(deferred(rows, lambda parts: (parts[0], tuple(parts)), request, False))


def _open(urls: Any, contents: bool, region: str | None, timeout: float | None) -> TableRows:
    urls = location(urls)
    arguments = {
        "urls": urls,
        "contents": contents,
        "region": region,
        "request_timeout_ms": timeout,
    }
    fields = objects.fields(contents) if is_symbolic(urls) else None
    return open_rows(objects.NAME, arguments, fields=fields, counted=True)
