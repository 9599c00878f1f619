"""What can be told from the text of a URL or a path, without asking any server."""

from __future__ import annotations

import os
import posixpath
import re
import urllib.parse

PathLike = str | bytes | os.PathLike[str] | os.PathLike[bytes]

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+)://|(dbfs):/")
# In these stores `?` is a character of the key, or a wildcard, and starts no query.
_KEY_SCHEMES = frozenset({"s3", "gs", "az", "azure", "oci", "hdfs", "viewfs", "dbfs", "file"})
_SIGNATURE = re.compile(r"(^|&)(sig|[\w-]*signature|[\w-]*token)=", re.IGNORECASE)
# These spell the container before an `@`.
_CONTAINER_AT_HOST = frozenset({"abfs", "abfss", "wasb", "wasbs", "oci"})
# A base64 secret may hold slashes, so the fields run up to the slash that follows `host=`.
OSS_FIELDS = re.compile(
    r"(?P<bucket>[^/?\x01]*)[?\x01](?P<fields>(?:(?:id|key)=.*?)?host=(?:https?://)?[^/]*"
    r"|(?:id|key)=.*)(?P<path>.*)",
    re.DOTALL,
)


def text_of(url: PathLike) -> str:
    return os.fsdecode(url)


def split_scheme(url: str) -> tuple[str, str]:
    """Returns the lower-case scheme and what follows its slashes; the scheme of a path is ""."""
    match = _SCHEME.match(url)
    if not match:
        return "", url
    return (match[1] or match[2]).lower(), url[match.end() :]


def is_remote(url: PathLike) -> bool:
    """Tells a URL from a local path.

    Args:
        url: A path or URL.

    Returns:
        Whether it has a scheme other than `file://`.

    Examples:
        >>> tfio.storage.is_remote("s3://bucket/a.csv"), tfio.storage.is_remote("a.csv")
        (True, False)
    """
    return split_scheme(text_of(url))[0] not in ("", "file")


def local_path(url: PathLike) -> str:
    """The path that a local URL names, with `~` expanded."""
    scheme, path = split_scheme(text_of(url))
    if not scheme:
        return os.path.expanduser(path)
    if path.startswith("localhost/"):
        path = path.removeprefix("localhost")
    # TensorFlow takes `file://` literally, while `Path.as_uri` escapes. Both must work.
    unescaped = urllib.parse.unquote(path, errors="surrogateescape")
    if unescaped != path and not os.path.lexists(path) and os.path.lexists(unescaped):
        return unescaped
    return path


def redact(url: PathLike) -> str:
    """`url` without its user, password, query values and OSS keys. Other text is unchanged."""
    text = text_of(url)
    scheme, rest = split_scheme(text)
    if not scheme:
        return text
    head = text[: len(text) - len(rest)]
    if scheme == "oss":
        match = OSS_FIELDS.match(rest)
        return head + match["bucket"] + match["path"] if match else text
    rest = rest[_userinfo_length(scheme, rest) :]
    path, mark, query = rest.partition("?")
    if not query or (scheme in _KEY_SCHEMES and not _SIGNATURE.search(query)):
        return head + rest
    if scheme not in ("http", "https") and "=" not in query:
        return head + rest
    names = (field.partition("=") for field in query.split("&"))
    return head + path + mark + "&".join(f"{n}=***" if equals else "***" for n, equals, _ in names)


def _userinfo_length(scheme: str, rest: str) -> int:
    authority = re.split(r"[/?#]", rest, maxsplit=1)[0]
    if "@" in authority:
        is_container = scheme in _CONTAINER_AT_HOST and ":" not in authority.partition("@")[0]
        return 0 if is_container else authority.rindex("@") + 1
    # A password with an unescaped `/`, `?` or `#` makes the authority look like `user:pass`.
    if re.fullmatch(r"[^:\[,]*:(?!\d+$)[^,]*", authority):
        return rest.rfind("@") + 1
    return 0


def split_root(url: str) -> tuple[str, str, str]:
    """Splits a remote URL into (scheme and authority, path, query), which add up to it."""
    scheme, rest = split_scheme(url)
    query = ""
    if scheme in ("http", "https"):
        cut = len(re.split(r"[?#]", rest, maxsplit=1)[0])
        rest, query = rest[:cut], rest[cut:]
    fields = OSS_FIELDS.match(rest) if scheme == "oss" else None
    if fields:
        path = fields["path"]
    elif scheme == "dbfs":
        path = rest
    else:
        path = rest[len(rest.partition("/")[0]) :]
    return url[: len(url) - len(path) - len(query)], path, query


def join(url: PathLike, *names: PathLike) -> str:
    """Joins names onto a path or URL, as `os.path.join` does.

    Args:
        url: A path or URL.
        *names: The names to add. One that is itself a URL starts afresh.

    Returns:
        The joined URL, which keeps its bucket and its query.

    Examples:
        >>> tfio.storage.join("s3://bucket/data", "train", "a.csv")
        's3://bucket/data/train/a.csv'
    """
    result = text_of(url)
    for name in map(text_of, names):
        if split_scheme(name)[0]:
            result = name
        elif not is_remote(result):
            result = os.path.join(result, name)
        else:
            root, path, query = split_root(result)
            slash = "" if (root + path).endswith("/") and (path or root[-2:] != "//") else "/"
            if root.lower() == "dbfs://" and not path:
                slash = ""
            result = root + path + slash + name.lstrip("/") + query
    return result


def basename(url: PathLike) -> str:
    """Gives the last name in a path or URL.

    Args:
        url: A path or URL.

    Returns:
        That name, without any query. It is empty after a trailing slash.

    Examples:
        >>> tfio.storage.basename("https://example.com/data/a.csv?token=1")
        'a.csv'
    """
    text = text_of(url)
    return posixpath.basename(split_root(text)[1]) if is_remote(text) else os.path.basename(text)


def dirname(url: PathLike) -> str:
    """Gives all but the last name in a path or URL.

    Args:
        url: A path or URL.

    Returns:
        The folder. The root of a bucket is its own parent.

    Examples:
        >>> tfio.storage.dirname("s3://bucket/data/a.csv")
        's3://bucket/data'
    """
    text = text_of(url)
    if not is_remote(text):
        return os.path.dirname(text)
    root, path, query = split_root(text)
    return root + path.rpartition("/")[0] + query


def abspath(url: PathLike) -> str:
    """Makes a local path absolute.

    Args:
        url: A path or URL.

    Returns:
        The absolute path. A remote URL is unchanged.

    Examples:
        >>> tfio.storage.abspath("s3://bucket/a.csv")
        's3://bucket/a.csv'
    """
    return text_of(url) if is_remote(url) else os.path.abspath(local_path(url))


def relpath(url: PathLike, start: PathLike = ".") -> str:
    """Gives a path or URL as it is seen from a folder.

    Args:
        url: A path or URL.
        start: The folder.

    Returns:
        The relative path.

    Raises:
        ValueError: If the two are not in the same bucket.

    Examples:
        >>> tfio.storage.relpath("s3://bucket/data/train/a.csv", "s3://bucket/data")
        'train/a.csv'
    """
    if not is_remote(url) and not is_remote(start):
        return os.path.relpath(local_path(url), local_path(start))
    root, path, _ = split_root(text_of(url))
    start_root, start_path, _ = split_root(text_of(start))
    if not (is_remote(url) and is_remote(start)) or root.rstrip("/") != start_root.rstrip("/"):
        raise ValueError(f"{redact(url)} has no path relative to {redact(start)}: another store.")
    return posixpath.relpath("/" + path.lstrip("/"), "/" + start_path.lstrip("/"))
