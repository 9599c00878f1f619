"""IODataset.list_objects and from_objects."""

from __future__ import annotations

import dataclasses
from typing import Any

from tensorflow_io.python.ops.pipeline.dataset import PlannedDataset, Self
from tensorflow_io.python.ops.pipeline.decoding import deferred
from tensorflow_io.python.ops.readers.rows import TableRows, open_rows
from tensorflow_io.python.ops.readers.samples import Request
from tensorflow_io.python.ops.runtime.arguments import is_symbolic, location
from tensorflow_io.python.sources import objects


class ObjectFactories(PlannedDataset):
    @classmethod
    def list_objects(
        cls: type[Self],
        urls: Any,
        region: str | None = None,
        request_timeout_ms: float | None = None,
    ) -> Self:
        """The URL of each object, as a scalar string. The listing is made once, not each epoch.

        Args:
            urls: A bucket, folder, key prefix, glob or single key on any store, or a list of
                them. Each one's objects are sorted, and the list keeps its order.
            region: The S3 region. By default it is found.
            request_timeout_ms: How long one request may take.
        """
        return cls(_open(urls, False, region, request_timeout_ms), lambda parts: parts[0])

    @classmethod
    def from_objects(
        cls: type[Self],
        urls: Any,
        region: str | None = None,
        request_timeout_ms: float | None = None,
        *,
        decode: Any = None,
        on_bad_sample: str = "error",
    ) -> Self:
        """`(url, contents)` of each object, in the order of `list_objects`, fetching many at once.

        Args:
            urls: As for `list_objects`.
            region: As for `list_objects`.
            request_timeout_ms: As for `list_objects`.
            decode: A codec for the contents, such as `tfio.image.Image((224, 224))`.
            on_bad_sample: "error", or "skip" to leave out an object that cannot be decoded.

        Example:
            >>> photos = tfio.IODataset.from_objects("s3://zoo/photos", decode=tfio.image.Image())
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
