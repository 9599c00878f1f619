"""Uploads in the background, so that training does not wait for the network."""

from __future__ import annotations

import atexit
import concurrent.futures
import os
import shutil
import tempfile
import threading
import time
from concurrent.futures import Future

from tensorflow_io.python.storage import buckets, listing, transfers, urls
from tensorflow_io.python.storage.workers import Workers

# Each waiting upload holds a copy of its file on disk.
_MAX_WAITING = 64
_shared: dict[tuple[int, str], Uploader] = {}


class Uploader:
    """A queue of uploads that run in the background, so that training need not wait.

    Args:
        root: The bucket or folder to upload to.
        concurrency: How many uploads run at once.
        attempts: How often an upload is begun, if it still cannot connect after the usual retries.

    Raises:
        ValueError: If `concurrency` or `attempts` is less than 1.

    Examples:
        >>> with tfio.storage.Uploader("s3://my-bucket/run") as uploader:
        ...     uploader.upload_file("clicks.csv", "a.csv", overwrite=True)
    """

    def __init__(self, root: urls.PathLike, *, concurrency: int = 2, attempts: int = 3) -> None:
        if concurrency < 1 or attempts < 1:
            raise ValueError(f"concurrency and attempts start at 1, not {concurrency}, {attempts}.")
        self.object_store = buckets.ObjectStore(root)
        self.closed = False
        self._attempts = attempts
        self._workers = Workers(concurrency)
        self._room = threading.Semaphore(_MAX_WAITING)
        self._lock = threading.Lock()
        self._latest: dict[str, Future[None]] = {}
        self._failures: list[Exception] = []
        self._owner = os.getpid()
        atexit.register(self._close_at_exit)

    def __enter__(self) -> Uploader:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def upload_file(
        self, file_path: urls.PathLike, remote_file_name: urls.PathLike, *, overwrite: bool = False
    ) -> None:
        """Queues a copy of a file, which you may then change or delete.

        Uploads to one name happen in order. The call waits while 64 others are in the queue.

        Args:
            file_path: The local file.
            remote_file_name: Its name below the root.
            overwrite: Whether to replace an object of that name.

        Raises:
            FileNotFoundError: If the file is not there. A failed upload is raised by `wait` or
                `close`.

        Examples:
            >>> with tfio.storage.Uploader("backup") as uploader:
            ...     uploader.upload_file("clicks.csv", "a.csv", overwrite=True)
        """
        url = self.object_store.get_uri(remote_file_name)
        if self._owner != os.getpid():
            raise ValueError(f"{urls.redact(url)}: a forked process needs an Uploader of its own.")
        handle, copy = tempfile.mkstemp(prefix="tfio-upload-")
        os.close(handle)
        try:
            shutil.copyfile(urls.local_path(file_path), copy)
            with self._lock:
                if self.closed:
                    raise ValueError(f"{urls.redact(url)}: the Uploader is closed.")
                self._room.acquire()
                self._latest = {name: f for name, f in self._latest.items() if not f.done()}
                earlier = self._latest.get(url)
                self._latest[url] = self._workers.submit(self._send, copy, url, overwrite, earlier)
        except BaseException:
            os.unlink(copy)
            raise

    def wait(self) -> None:
        """Waits for all the uploads that are queued.

        Raises:
            OSError: If any failed. The message lists them all.

        Examples:
            >>> with tfio.storage.Uploader("backup") as uploader:
            ...     uploader.upload_file("clicks.csv", "a.csv", overwrite=True)
            ...     uploader.wait()
        """
        concurrent.futures.wait(list(self._latest.values()))
        failures = [self._failures.pop(0) for _ in range(len(self._failures))]
        if len(failures) > 1:
            kind = type(failures[0]) if isinstance(failures[0], OSError) else OSError
            raise kind(f"{len(failures)} uploads failed. {' '.join(map(str, failures))}")
        if failures:
            raise failures[0]

    def close(self) -> None:
        """Waits for all the uploads, and takes no more. Leaving a `with` block does so too.

        Raises:
            OSError: If any failed. The message lists them all.

        Examples:
            >>> tfio.storage.Uploader("backup").close()
        """
        with self._lock:
            self.closed = True
            self._workers.close()
        atexit.unregister(self._close_at_exit)
        self.wait()

    def _close_at_exit(self) -> None:
        if self._owner == os.getpid():
            self.close()

    def _send(self, copy: str, url: str, overwrite: bool, earlier: Future[None] | None) -> None:
        try:
            if earlier:
                earlier.result()
            for attempt in range(1, self._attempts + 1):
                try:
                    if not overwrite and listing.exists(url):
                        raise FileExistsError(f"{urls.redact(url)}: exists, and overwrite is off.")
                    overwrite = True  # What a later attempt finds there is the work of this one.
                    return transfers.copy(copy, url, overwrite=True)
                except (ConnectionError, TimeoutError):
                    if attempt == self._attempts:
                        raise
                time.sleep(min(2 ** (attempt - 2), 30))
        except Exception as error:
            self._failures.append(error)
        finally:
            self._room.release()
            os.unlink(copy)


def maybe_create_remote_uploader_downloader_from_uri(uri: urls.PathLike) -> Uploader | None:
    """Gives this process's one `Uploader` for the bucket that a URL lies in.

    Args:
        uri: A path or URL.

    Returns:
        The uploader, or None for a local path.

    Raises:
        ValueError: If no store serves the scheme.

    Examples:
        >>> tfio.storage.maybe_create_remote_uploader_downloader_from_uri("runs") is None
        True
    """
    if not urls.is_remote(uri):
        return None
    key = (os.getpid(), buckets.bucket_url(uri))
    if key in _shared and _shared[key].closed:
        _shared.pop(key, None)
    return _shared.get(key) or _shared.setdefault(key, Uploader(key[1]))
