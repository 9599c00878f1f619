"""A bucket as an object, for programs that keep names apart from where they are stored."""

from __future__ import annotations

import re

from tensorflow_io.python.storage import listing, transfers, urls
from tensorflow_io.python.storage.registry import locate


def parse_uri(uri: urls.PathLike) -> tuple[str, str, str]:
    """Splits a URL into (backend, bucket, path). A local path gives ("", "", path)."""
    text = urls.text_of(uri)
    scheme, rest = urls.split_scheme(text)
    if not urls.is_remote(text):
        return "", "", rest
    root, path, query = urls.split_root(text)
    bucket, path = urls.split_scheme(urls.redact(root))[1], path.removeprefix("/")
    # In `oci://bucket@namespace` the bucket comes first, where other URLs have a user.
    named = re.fullmatch(r"([^:@]+)@[^@]+", urls.split_scheme(root)[1])
    if named and scheme not in ("http", "https", "oss"):
        bucket = named[1]
    if scheme == "az" or (bucket.endswith(".blob.core.windows.net") and not query):
        bucket, _, path = path.partition("/")
    return scheme, bucket, path + query


class ObjectStore:
    """The objects under `root`, which is a bucket or a folder in any store."""

    def __init__(self, root: urls.PathLike) -> None:
        self.root = urls.abspath(root)

    def __repr__(self) -> str:
        return f"ObjectStore({urls.redact(self.root)!r})"

    def get_uri(self, object_name: urls.PathLike) -> str:
        name = urls.text_of(object_name)
        if urls.is_remote(name) or (not urls.is_remote(self.root) and ".." in name.split("/")):
            raise ValueError(f"{urls.redact(name)}: is no name of an object in {self!r}.")
        return urls.join(self.root, name.lstrip("/"))

    def get_object_size(self, object_name: urls.PathLike) -> int:
        return listing.stat(self.get_uri(object_name)).size

    def list_objects(self, prefix: str = "") -> list[str]:
        """The sorted names of the objects that start with the text `prefix`."""
        store, key = locate(self.get_uri(prefix))
        skip = len(urls.join(self.root, ""))
        return sorted(
            store.url(info.key)[skip:] for info in store.list(key, True) if not info.is_dir
        )

    def upload_object(
        self, object_name: urls.PathLike, filename: urls.PathLike, *, overwrite: bool = True
    ) -> None:
        transfers.copy(filename, self.get_uri(object_name), overwrite=overwrite)

    def download_object(
        self, object_name: urls.PathLike, filename: urls.PathLike, *, overwrite: bool = False
    ) -> None:
        transfers.copy(self.get_uri(object_name), filename, overwrite=overwrite)


def bucket_url(uri: urls.PathLike) -> str:
    """The URL that the path of `parse_uri` is relative to."""
    text = urls.text_of(uri)
    # A web server's store has no root, since its keys are whole URLs.
    return locate(text).store.root or urls.split_root(text)[0] + "/"


def maybe_create_object_store_from_uri(uri: urls.PathLike) -> ObjectStore | None:
    """The bucket of a remote URL, or None for a local path. Asks no server."""
    return ObjectStore(bucket_url(uri)) if urls.is_remote(uri) else None


def list_remote_objects(remote_path: urls.PathLike) -> list[str]:
    """The sorted names, within their bucket, of the objects whose URL starts with `remote_path`."""
    bucket = maybe_create_object_store_from_uri(remote_path)
    if bucket is None:
        raise ValueError(f"{urls.text_of(remote_path)}: is a local path. Use listdir or walk.")
    return bucket.list_objects(parse_uri(remote_path)[2])
