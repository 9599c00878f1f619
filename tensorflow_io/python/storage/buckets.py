"""A bucket as an object, for programs that keep names apart from where they are stored."""

from __future__ import annotations

import re

from tensorflow_io.python.storage import listing, transfers, urls
from tensorflow_io.python.storage.registry import locate


def parse_uri(uri: urls.PathLike) -> tuple[str, str, str]:
    """Splits a URL into its backend, bucket and path.

    Args:
        uri: A path or URL.

    Returns:
        Those three. For a local path, the first two are empty.

    Examples:
        >>> tfio.storage.parse_uri("s3://bucket/runs/ep3.ckpt")
        ('s3', 'bucket', 'runs/ep3.ckpt')
    """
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
    """The objects under one root, which are then named relative to it.

    Args:
        root: A bucket or a folder, in any store.

    Examples:
        >>> tfio.storage.ObjectStore("photos").list_objects("cats/")
        ['cats/0.png', 'cats/1.png']
    """

    def __init__(self, root: urls.PathLike) -> None:
        self.root = urls.abspath(root)

    def __repr__(self) -> str:
        return f"ObjectStore({urls.redact(self.root)!r})"

    def get_uri(self, object_name: urls.PathLike) -> str:
        """Gives the full URL of an object. It asks no server.

        Args:
            object_name: The name of an object, relative to the root.

        Returns:
            The URL.

        Raises:
            ValueError: If the name is itself a URL, or leads out of a local root.

        Examples:
            >>> tfio.storage.ObjectStore("s3://bucket/runs").get_uri("ep3.ckpt")
            's3://bucket/runs/ep3.ckpt'
        """
        name = urls.text_of(object_name)
        if urls.is_remote(name) or (not urls.is_remote(self.root) and ".." in name.split("/")):
            raise ValueError(f"{urls.redact(name)}: is no name of an object in {self!r}.")
        return urls.join(self.root, name.lstrip("/"))

    def get_object_size(self, object_name: urls.PathLike) -> int:
        """Gives the size of an object.

        Args:
            object_name: The name of an object, relative to the root.

        Returns:
            Its size in bytes.

        Raises:
            FileNotFoundError: If nothing is there.

        Examples:
            >>> tfio.storage.ObjectStore(".").get_object_size("points.libsvm")
            12
        """
        return listing.stat(self.get_uri(object_name)).size

    def list_objects(self, prefix: str = "") -> list[str]:
        """Lists the objects whose names start with some text.

        Args:
            prefix: That text. It need not end at a slash.

        Returns:
            Their sorted names.

        Raises:
            OSError: If the store refuses, or cannot be reached.

        Examples:
            >>> tfio.storage.ObjectStore("photos").list_objects("do")
            ['dogs/0.png', 'dogs/1.png']
        """
        store, key = locate(self.get_uri(prefix))
        skip = len(urls.join(self.root, ""))
        return sorted(
            store.url(info.key)[skip:] for info in store.list(key, True) if not info.is_dir
        )

    def upload_object(
        self, object_name: urls.PathLike, filename: urls.PathLike, *, overwrite: bool = True
    ) -> None:
        """Publishes a file as an object, all at once.

        Args:
            object_name: The name of an object, relative to the root.
            filename: The file.
            overwrite: Whether to replace what is there.

        Raises:
            FileExistsError: If the object is there, and `overwrite` is False.

        Examples:
            >>> tfio.storage.ObjectStore("s3://my-bucket").upload_object("a.csv", "clicks.csv")
        """
        transfers.copy(filename, self.get_uri(object_name), overwrite=overwrite)

    def download_object(
        self, object_name: urls.PathLike, filename: urls.PathLike, *, overwrite: bool = False
    ) -> None:
        """Copies an object to a file, which appears all at once.

        Args:
            object_name: The name of an object, relative to the root.
            filename: The file to make.
            overwrite: Whether to replace what is there.

        Raises:
            FileNotFoundError: If the object is not there.
            FileExistsError: If the file is, and `overwrite` is False.

        Examples:
            >>> tfio.storage.ObjectStore("photos").download_object("cats/0.png", "cat.png")
        """
        transfers.copy(self.get_uri(object_name), filename, overwrite=overwrite)


def bucket_url(uri: urls.PathLike) -> str:
    """The URL that the path of `parse_uri` is relative to."""
    text = urls.text_of(uri)
    # A web server's store has no root, since its keys are whole URLs.
    return locate(text).store.root or urls.split_root(text)[0] + "/"


def maybe_create_object_store_from_uri(uri: urls.PathLike) -> ObjectStore | None:
    """Gives the bucket that a URL lies in. It asks no server.

    Args:
        uri: A path or URL.

    Returns:
        The bucket, or None for a local path.

    Raises:
        ValueError: If no store serves the scheme.

    Examples:
        >>> tfio.storage.maybe_create_object_store_from_uri("s3://bucket/a").get_uri("b")
        's3://bucket/b'
    """
    return ObjectStore(bucket_url(uri)) if urls.is_remote(uri) else None


def list_remote_objects(remote_path: urls.PathLike) -> list[str]:
    """Lists the objects whose URLs start with some text.

    Args:
        remote_path: That text, which is a remote URL.

    Returns:
        Their sorted names within the bucket.

    Raises:
        ValueError: If it is a local path.

    Examples:
        >>> tfio.storage.put_file("clicks.csv", "s3://my-bucket/run/a.csv", overwrite=True)
        >>> tfio.storage.list_remote_objects("s3://my-bucket/run")
        ['run/a.csv']
    """
    bucket = maybe_create_object_store_from_uri(remote_path)
    if bucket is None:
        raise ValueError(f"{urls.text_of(remote_path)}: is a local path. Use listdir or walk.")
    return bucket.list_objects(parse_uri(remote_path)[2])
