"""Finding out what is there."""

from __future__ import annotations

import collections
import contextlib
import dataclasses
import operator
import os
from collections.abc import Iterable, Iterator

from tensorflow_io.python.storage import braces, globs, urls
from tensorflow_io.python.storage.expansion import Expansion
from tensorflow_io.python.storage.registry import Location, locate
from tensorflow_io.python.storage.store import Info, Options, Store, as_folder
from tensorflow_io.python.storage.workers import map_ahead

Urls = urls.PathLike | Iterable[urls.PathLike]

_KEY = operator.attrgetter("key")


@dataclasses.dataclass(frozen=True, repr=False)
class Stat:
    """What `stat` says of a file or a folder.

    Args:
        url: Its path or URL.
        size: Its size in bytes.
        mtime: When it last changed, in seconds since 1970.
        is_dir: Whether it is a folder.
        version: Text that changes when the content does.

    Examples:
        >>> tfio.storage.stat("photos").is_dir
        True
    """

    url: str
    size: int
    mtime: float
    is_dir: bool
    version: str

    def __repr__(self) -> str:
        fields = {**dataclasses.asdict(self), "url": urls.redact(self.url)}
        return f"Stat({', '.join(f'{name}={value!r}' for name, value in fields.items())})"


def _public(store: Store, info: Info) -> Stat:
    if info.is_dir:
        return Stat(store.url(info.key[:-1] or info.key), 0, info.mtime, True, "")
    return Stat(store.url(info.key), info.size, info.mtime, False, info.version)


def _sorted(store: Store, entries: Iterable[Info]) -> list[Stat]:
    return sorted((_public(store, info) for info in entries), key=lambda entry: entry.url)


def probe(location: Location) -> Info | None:
    """None if nothing is there. Denied access still raises."""
    try:
        return location.store.stat(location.key)
    except FileNotFoundError:
        return None


def stat(url: urls.PathLike) -> Stat:
    """Describes a file or a folder.

    Args:
        url: A path or URL.

    Returns:
        Its size, time and version.

    Raises:
        FileNotFoundError: If nothing is there.
        OSError: If the store refuses, or cannot be reached.

    Examples:
        >>> tfio.storage.stat("points.libsvm").size
        12
    """
    store, key = locate(url)
    return _public(store, store.stat(key))


def exists(url: urls.PathLike) -> bool:
    """Says whether a file or a folder is there.

    Args:
        url: A path or URL.

    Returns:
        True if it is.

    Raises:
        OSError: If that cannot be told, as when access is denied.

    Examples:
        >>> tfio.storage.exists("photos"), tfio.storage.exists("drawings")
        (True, False)
    """
    return probe(locate(url)) is not None


def isdir(url: urls.PathLike) -> bool:
    """Says whether a folder is there.

    Args:
        url: A path or URL.

    Returns:
        True for a folder. False for a file, or for nothing.

    Raises:
        OSError: If that cannot be told, as when access is denied.

    Examples:
        >>> tfio.storage.isdir("photos")
        True
    """
    info = probe(locate(url))
    return info is not None and info.is_dir


def contents(location: Location, recursive: bool) -> list[Info]:
    """The files and folders in a folder, which must exist."""
    store, folder = location.store, as_folder(location.key)
    listed = list(store.list(folder, recursive))
    # With no key at all, a local path is not the current folder.
    if (not listed or not location.name) and not store.stat(location.key).is_dir:
        raise NotADirectoryError(f"{location.name}: is a file, not a folder.")
    entries = globs.with_folders(listed, folder)
    return [info for info in entries if recursive or "/" not in info.key[len(folder) : -1]]


def scan(url: urls.PathLike, *, recursive: bool = True) -> list[Stat]:
    """The files and folders below `url`, sorted, from one paged listing."""
    location = locate(url)
    return _sorted(location.store, contents(location, recursive))


def listdir(url: urls.PathLike) -> list[str]:
    """Lists a folder.

    Args:
        url: A path or URL.

    Returns:
        The sorted names of its files and folders.

    Raises:
        FileNotFoundError: If nothing is there.
        NotADirectoryError: If it is a file.

    Examples:
        >>> tfio.storage.listdir("photos")
        ['cats', 'dogs']
    """
    location = locate(url)
    skip = len(as_folder(location.key))
    return sorted({info.key[skip:].rstrip("/") for info in contents(location, False)} - {""})


def walk(url: urls.PathLike) -> Iterator[tuple[str, list[str], list[str]]]:
    """Goes through a folder from the top down, as `os.walk` does, in one listing.

    Args:
        url: A path or URL.

    Returns:
        An iterator of `(folder, its folders, its files)`.

    Raises:
        FileNotFoundError: If nothing is there.

    Examples:
        >>> sum(len(files) for _, _, files in tfio.storage.walk("photos"))
        4
    """
    location = locate(url)
    top = as_folder(location.key)
    tree: dict[str, tuple[list[str], list[str]]] = collections.defaultdict(lambda: ([], []))
    for info in contents(location, True):
        cut = info.key.rfind("/", 0, -1) + 1
        tree[info.key[:cut]][not info.is_dir].append(info.key[cut:].removesuffix("/"))
    pending = [top]
    while pending:
        key = pending.pop()
        folders, files = map(sorted, tree[key])
        yield urls.text_of(url) if key == top else location.store.url(key[:-1]), folders, files
        pending += [f"{key}{name}/" for name in reversed(folders)]


def glob(pattern: urls.PathLike) -> list[str]:
    """Finds the files and folders that match a pattern.

    Args:
        pattern: `*`, `?` and `[a-z]` match within a name, hidden or not. `**` matches any number of
            folders. `{000..123}` stands for each of those numbers.

    Returns:
        Their sorted URLs.

    Raises:
        FileNotFoundError: If a number of a range in braces matches nothing.

    Examples:
        >>> tfio.storage.glob("photos/*/0.png")
        ['photos/cats/0.png', 'photos/dogs/0.png']
    """
    if (names := braces.spelled_out([pattern])) != [urls.text_of(pattern)]:
        return [entry.url for entry in _entries_of_range(names)]
    location = locate(pattern)
    if not _is_pattern(location):
        return [urls.text_of(pattern)] if probe(location) else []
    return [entry.url for entry in glob_entries(pattern)]


def glob_entries(pattern: urls.PathLike) -> list[Stat]:
    """What a pattern matches. Nothing, if it holds no wildcard."""
    if (names := braces.spelled_out([pattern])) != [urls.text_of(pattern)]:
        return _entries_of_range(names)
    location = locate(pattern)
    return _sorted(location.store, _matches(location)) if _is_pattern(location) else []


def _entries_of_range(names: list[str]) -> list[Stat]:
    found = map_ahead(lambda name: glob_entries(name) or [stat(name)], names, 32)
    return [entry for entries in found for entry in entries]


def _is_pattern(location: Location) -> bool:
    return location.store.listable and globs.has_magic(location.key)


def _matches(location: Location) -> list[Info]:
    with contextlib.suppress(FileNotFoundError):
        return globs.find(*location)
    return []


def expand(sources: Urls, *, hidden: bool = False) -> list[Stat]:
    """The files that a URL or a list of them names: each a file, a folder or a glob.

    Each URL's files are sorted, and the list keeps its order. Inside folders, names that start
    with `.` or `_` (such as `_SUCCESS`) are left out unless `hidden`.
    """
    return _stats(expansions(sources, hidden=hidden))


def list_objects(
    sources: Urls, *, region: str | None = None, request_timeout_ms: float | None = None
) -> list[Stat]:
    """Like `expand`, but leaves nothing out, and takes a name that is not there as a prefix."""
    options = Options(region, request_timeout_ms)
    return _stats(expansions(sources, options, hidden=True, prefixes=True))


def _stats(found: Iterable[Expansion]) -> list[Stat]:
    return [_public(each.store, info) for each in found for info in each.files]


def expansions(
    sources: Urls, options: Options | None = None, *, hidden: bool = False, prefixes: bool = False
) -> list[Expansion]:
    """As `expand`, with each URL's files kept apart."""
    listed = [sources] if isinstance(sources, (str, bytes, os.PathLike)) else list(sources)
    if not listed or not all(map(urls.text_of, listed)):
        raise ValueError("No file was named: the list of URLs, or a URL in it, is empty.")
    listed = [*braces.spelled_out(listed, options)]
    locations = [locate(url, options or Options()) for url in listed]

    def expansion(location: Location) -> Expansion:
        found = _expansion(location, hidden, prefixes)
        if not found.files:
            raise FileNotFoundError(f"{location.name}: no such file, and no file in or like it.")
        store = location.store
        appends_keys = type(store).url is Store.url
        found.files.sort(key=_KEY if appends_keys else lambda info: store.url(info.key))
        return found

    if len(locations) == 1 or not any(map(urls.is_remote, listed)):
        return list(map(expansion, locations))
    return list(map_ahead(expansion, locations, 32))


def _expansion(location: Location, hidden: bool, prefixes: bool) -> Expansion:
    store, key = location
    # A name that exists is meant literally, even if it holds `[` or `*`.
    if named := store.stat(key) if not store.listable else probe(location):
        tops = [named]
    elif _is_pattern(location):
        tops = _matches(location)
    else:
        tops = [info for info in store.list(key, True) if not info.is_dir] if prefixes else []
    found = [info for info in tops if not info.is_dir]
    left_out: list[Info] = []
    covered = None
    for folder in sorted(info.key for info in tops if info.is_dir):
        if covered is None or not folder.startswith(covered):
            covered = folder
            for info in store.list(folder, True):
                path = "/" + info.key[len(folder) :]
                if path[-1] != "/":
                    is_left_out = not hidden and ("/." in path or "/_" in path)
                    (left_out if is_left_out else found).append(info)
    # A pattern can match a folder and what is in it too.
    files = found if named else list({info.key: info for info in found}.values())
    if named is None:
        return Expansion(location, "pattern", files, left_out)
    return Expansion(location, "folder" if named.is_dir else "file", files, left_out)
