"""URLs, stores, the download cache and transfers. Nothing here imports TensorFlow."""

import os

from tensorflow_io.python.storage import urls
from tensorflow_io.python.storage.urls import is_remote, redact

__all__ = ["cached_path", "is_remote", "redact"]


def cached_path(url: urls.PathLike) -> str:
    """A local path with the content of `url`: the path itself, or a download in the cache."""
    if not is_remote(url):
        path = urls.local_path(url)
        if not os.path.exists(path):
            raise FileNotFoundError(f"{path}: no such file.")
        return path
    from tensorflow_io.python.storage import download, transport

    network = transport.Network.from_environment()
    return str(download.cached_download(urls.text_of(url), network).path)
