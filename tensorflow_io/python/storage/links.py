"""Getting and putting single files, and the `.symlink` files that stand for links in a bucket."""

from __future__ import annotations

import contextlib
import os
import urllib.parse

from tensorflow_io.python.storage import buckets, files, listing, transfers, urls
from tensorflow_io.python.storage.buckets import ObjectStore
from tensorflow_io.python.storage.stores.local import partial_beside

_SUFFIX = ".symlink"
_MAX_LINK_BYTES = 8192
_MAX_LINKS = 32


def create_symlink_file(existing_path: urls.PathLike, destination_filename: urls.PathLike) -> None:
    """Writes a small file that points to another, since object stores have no links.

    Args:
        existing_path: The object name or URL to point to.
        destination_filename: The name of the link, which ends in `.symlink`.

    Raises:
        ValueError: If that name has another ending, or the target holds credentials.

    Examples:
        >>> tfio.storage.create_symlink_file("ep3.ckpt", "latest.symlink")
    """
    target, name = urls.text_of(existing_path), urls.redact(destination_filename)
    if not _is_link(urls.text_of(destination_filename)):
        raise ValueError(f"{name}: the name of a link must end in {_SUFFIX}.")
    if urls.redact(target) != target:
        raise ValueError(f"{name}: would publish the credentials of {urls.redact(target)}.")
    with files.open(destination_filename, "wb") as file:
        file.write(os.fsencode(target))


def extract_path_from_symlink(
    source_path: urls.PathLike, object_store: ObjectStore | None = None
) -> str:
    """Reads a link that `create_symlink_file` wrote.

    Args:
        source_path: The `.symlink` file.
        object_store: If given, the remote name is relative to it.

    Returns:
        The object name or URL that it points to.

    Raises:
        ValueError: If the file holds no such name.

    Examples:
        >>> tfio.storage.create_symlink_file("ep3.ckpt", "latest.symlink")
        >>> tfio.storage.extract_path_from_symlink("latest.symlink")
        'ep3.ckpt'
    """
    url = _url(source_path, object_store)
    with files.open(url, "rb") as file:
        content = file.read(_MAX_LINK_BYTES + 1)
    target = os.fsdecode(content).rstrip("\r\n")
    if len(content) > _MAX_LINK_BYTES or not target or "\n" in target or "\0" in target:
        raise ValueError(
            f"{urls.redact(url)}: a link holds one line of at most {_MAX_LINK_BYTES} bytes: an "
            "object name or a URL."
        )
    return target


def get_file(
    path: urls.PathLike,
    destination: urls.PathLike,
    object_store: ObjectStore | None = None,
    overwrite: bool = False,
    progress_bar: bool = True,
) -> None:
    """Makes a local file: a download of a remote file, or a link to a local one.

    Args:
        path: The file to get. A `.symlink` file is followed. If `path` is absent, `path +
            ".symlink"` is tried.
        destination: The local path to make.
        object_store: If given, the remote name is relative to it.
        overwrite: Whether to replace a file that is there.
        progress_bar: Whether to show one on a terminal.

    Raises:
        FileNotFoundError: If neither is there.
        FileExistsError: If `destination` is, and `overwrite` is False.

    Examples:
        >>> tfio.storage.put_file("clicks.csv", "s3://my-bucket/clicks.csv", overwrite=True)
        >>> tfio.storage.get_file("s3://my-bucket/clicks.csv", "copy.csv", overwrite=True)
    """
    if urls.is_remote(destination):
        raise ValueError(f"{urls.redact(destination)}: get_file makes local files. Use copy.")
    target = urls.abspath(destination)
    source = _resolve(_url(path, object_store), object_store)
    if os.path.isdir(target) and not os.path.islink(target):
        raise IsADirectoryError(f"{target}: is a folder. Add a file name.")
    _check_free(target, overwrite)
    os.makedirs(os.path.dirname(target), exist_ok=True)
    # Made beside the target and renamed, so that a link there is replaced, not written through.
    partial = partial_beside(target)
    try:
        if urls.is_remote(source):
            transfers.copy(source, partial, progress_bar=progress_bar)
        elif (real := os.path.realpath(urls.local_path(source))) == os.path.realpath(target):
            return
        else:
            os.symlink(real, partial)
        _check_free(target, overwrite)
        os.replace(partial, target)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(partial)


def put_file(
    path: urls.PathLike,
    destination: urls.PathLike,
    object_store: ObjectStore | None = None,
    overwrite: bool = False,
    progress_bar: bool = True,
) -> None:
    """Publishes a file, all at once.

    Args:
        path: The file.
        destination: The URL to give it.
        object_store: If given, the remote name is relative to it.
        overwrite: Whether to replace a file that is there.
        progress_bar: Whether to show one on a terminal.

    Raises:
        FileNotFoundError: If `path` is not there.
        FileExistsError: If `destination` is, and `overwrite` is False.

    Examples:
        >>> tfio.storage.put_file("clicks.csv", "s3://my-bucket/clicks.csv", overwrite=True)
    """
    url = _url(destination, object_store)
    transfers.copy(path, url, overwrite=overwrite, progress_bar=progress_bar)


def _check_free(path: str, overwrite: bool) -> None:
    if not overwrite and os.path.lexists(path):
        raise FileExistsError(f"{path}: exists already. Pass overwrite=True to replace it.")


def _url(path: urls.PathLike, bucket: ObjectStore | None) -> str:
    return urls.text_of(path) if bucket is None or urls.is_remote(path) else bucket.get_uri(path)


def _is_link(url: str) -> bool:
    return urls.basename(url).endswith(_SUFFIX)


def _resolve(url: str, bucket: ObjectStore | None) -> str:
    start = urls.redact(url)
    for _ in range(_MAX_LINKS):
        if not listing.exists(url):
            root, path, query = urls.split_root(url) if urls.is_remote(url) else ("", url, "")
            link = root + path + _SUFFIX + query
            if _is_link(url) or not path or not listing.exists(link):
                via = "" if urls.redact(url) == start else f" The link {start} leads there."
                raise FileNotFoundError(f"{urls.redact(url)}: no such file.{via}")
            url = link
        if not _is_link(url):
            return url
        url = _follow(url, bucket)
    raise OSError(f"{start}: more than {_MAX_LINKS} links in a row, probably a loop.")


def _follow(link: str, bucket: ObjectStore | None) -> str:
    target = extract_path_from_symlink(link)
    if urls.is_remote(target):
        return target
    if urls.split_scheme(target)[0] and urls.is_remote(link):
        raise PermissionError(f"{urls.redact(link)}: a remote link may not point at a local file.")
    if bucket is not None and link.startswith(urls.join(bucket.root, "")):
        return bucket.get_uri(target)
    if urls.is_remote(link):
        is_web = urls.split_scheme(link)[0] in ("http", "https")
        name = urllib.parse.quote(target) if is_web else target
        return ObjectStore(buckets.bucket_url(link)).get_uri(name)
    # Like a real link, a relative one starts from its own folder; failing that, from ours.
    beside = urls.join(urls.dirname(link), target)
    return beside if listing.exists(beside) or not listing.exists(target) else target
