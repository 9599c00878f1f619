"""IODataset.list_objects and from_objects."""

from __future__ import annotations

from typing import Any

from tensorflow_io.python.ops.pipeline.dataset import PlannedDataset, Self
from tensorflow_io.python.ops.readers.rows import TableRows, open_rows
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
    ) -> Self:
        """`(url, bytes)` of each object, in the order of `list_objects`, fetching many at once."""
        return cls(_open(urls, True, region, request_timeout_ms), tuple)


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
