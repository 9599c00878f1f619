"""Reading ranges, whole files, many files, and into the cache."""

from __future__ import annotations

import contextlib
import operator
import pathlib
from collections.abc import Generator, Iterable, Iterator

from tensorflow_io.python.storage import cache, urls
from tensorflow_io.python.storage.listing import Stat
from tensorflow_io.python.storage.progress import progress_bar
from tensorflow_io.python.storage.registry import Location, locate
from tensorflow_io.python.storage.store import Buffer, Info, Options, Store
from tensorflow_io.python.storage.stores.local import LocalStore
from tensorflow_io.python.storage.workers import map_ahead

_FETCH_AHEAD_BYTES = 128 << 20


def file_info(location: Location) -> Info:
    """Like `stat`, but for a file, and needing no right to list."""
    store, key = location
    try:
        info: Info | None = store.stat(key) if Info(key).is_dir else store.head(key)
    except FileNotFoundError:
        info = None
        with contextlib.suppress(FileNotFoundError, PermissionError):
            info = store.stat(key + "/") if key and store.listable else None
        if info is None:
            raise
    if info is None or info.is_dir:
        raise IsADirectoryError(f"{location.name}: is a folder, not a file.")
    return info


def read_range(
    url: urls.PathLike, start: int, length: int | None, version: str | None = None
) -> memoryview:
    """`length` bytes from `start` (None: to the end) in one request; fewer only at the end.

    With the `version` that `stat` gave, raises OSError if the file has changed since.
    """
    location = locate(url)
    start, length = operator.index(start), None if length is None else operator.index(length)
    if start < 0 or (length or 0) < 0:
        raise ValueError(f"{location.name}: cannot read {length} bytes from byte {start}.")
    return _read(location, start, length, version)


def _read(location: Location, start: int, length: int | None, version: str | None) -> memoryview:
    store, key = location
    if length == 0 or Info(key).is_dir:
        # HTTP cannot ask for no bytes, and a bucket's root would answer with its listing.
        file_info(location)
    if length == 0:
        return memoryview(b"")
    return memoryview(store.read(key, start, length, version))


def chunks(store: Store, info: Info, start: int = 0, stop: int | None = None) -> Iterator[Buffer]:
    """The bytes of one version of a file, in order, with several requests in flight."""
    end = info.size if stop is None else stop

    def read(offset: int) -> Buffer:
        length = min(store.chunk_bytes, end - offset)
        data = store.read(info.key, offset, length, info.version or None)
        if len(data) != length:
            raise store.changed(info.key)
        return data

    offsets = range(start, end, store.chunk_bytes)
    if len(offsets) < 2 or not store.parallel_reads:
        return map(read, offsets)
    return map_ahead(read, offsets, store.concurrency)


def fetch_objects(
    objects: Iterable[Stat | urls.PathLike],
    *,
    in_flight: int = 64,
    region: str | None = None,
    request_timeout_ms: float | None = None,
) -> Generator[tuple[str, memoryview], None, None]:
    """Yields (url, content) in order, with many requests in flight.

    A `Stat` pins the version, and its size keeps what is fetched ahead under 128 MiB.
    """
    options = Options(region, request_timeout_ms)
    if in_flight < 1:
        raise ValueError(f"in_flight must be at least 1, not {in_flight}.")

    def fetch(item: Stat | urls.PathLike) -> tuple[str, memoryview]:
        url = item.url if isinstance(item, Stat) else urls.text_of(item)
        version = item.version if isinstance(item, Stat) else None
        return url, _read(locate(url, options), 0, None, version)

    def weight(item: Stat | urls.PathLike) -> int:
        return item.size if isinstance(item, Stat) else 0

    return map_ahead(fetch, objects, in_flight, weight=weight, budget=_FETCH_AHEAD_BYTES)


def cached_path(url: urls.PathLike) -> str:
    """Gives a local file with the content of a URL, and downloads it if need be.

    Each call asks the server whether the copy in the cache is current. If the server is out of
    reach, the copy is used with a warning.

    Args:
        url: A path or URL.

    Returns:
        The path of the copy. A local path is returned as it is.

    Raises:
        FileNotFoundError: If nothing is there.
        OSError: If the store refuses, or cannot be reached.

    Examples:
        >>> tfio.storage.copy("clicks.csv", "s3://my-bucket/clicks.csv", overwrite=True)
        >>> tfio.storage.is_remote(tfio.storage.cached_path("s3://my-bucket/clicks.csv"))
        False
    """
    location = store, key = locate(url)
    if isinstance(store, LocalStore):
        store.stat(key)
        return key
    from tensorflow_io.python.storage import download
    from tensorflow_io.python.storage.stores.web import WebStore

    if isinstance(store, WebStore):
        return str(download.cached_download(key, store.network).path)

    def fill(known: cache.Validators | None, path: pathlib.Path) -> cache.Validators | None:
        info = file_info(location)
        if info.version and known == {"version": info.version}:
            return None
        cache.check_size(info.size, location.name)
        bar = progress_bar(urls.basename(location.name), info.size)
        with open(path, "wb") as file, bar as advance:
            for chunk in chunks(store, info):
                advance(file.write(chunk))
        return {"version": info.version}

    # The same URL is another file at another endpoint.
    return str(cache.fetch(location.name, fill, identity=f"store {store.identity()} {key}").path)
