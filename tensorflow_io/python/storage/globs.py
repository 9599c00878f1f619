"""Matching keys against a pattern, with as few listings as the store allows."""

from __future__ import annotations

import fnmatch
import functools
import re
from collections.abc import Iterable, Iterator

from tensorflow_io.python.storage import urls
from tensorflow_io.python.storage.store import Info, Store

_MAGIC = re.compile(r"[*?[\\]")
_TOKEN = re.compile(r"\\(.)|\[([!^]?)(\]?[^\]]*)\]", re.DOTALL)
#: braces.py spells these out before a pattern is matched.
BRACE_RANGE = re.compile(r"(?<!\\)\{([0-9]{1,18})\.\.([0-9]{1,18})\}")


def has_magic(key: str) -> bool:
    return bool(_MAGIC.search(key))


def glob_escape(url: urls.PathLike) -> str:
    """Keeps the characters of a name from being taken for a pattern.

    Args:
        url: A path or URL.

    Returns:
        A pattern that matches only that name.

    Examples:
        >>> tfio.storage.glob_escape("scan[1].tif")
        'scan[[]1].tif'
    """
    text = urls.text_of(url)
    is_web = urls.split_scheme(text)[0] in ("http", "https")
    if is_web and "?" in text:
        return text
    root, path, query = urls.split_root(text) if urls.is_remote(text) else ("", text, "")
    path = _MAGIC.sub(r"[\g<0>]", path)
    return root + (path if is_web else BRACE_RANGE.sub(r"[{]\1..\2}", path)) + query


def _standard(token: re.Match[str]) -> str:
    """TensorFlow's `\\x` and `[^x]` in the spelling of fnmatch."""
    if token[1] is not None:
        return _MAGIC.sub(r"[\g<0>]", token[1])
    return f"[{'!' if token[2] else ''}{token[3]}]"


class Pattern:
    """Matches a name at a time. A state is the index of the part that the next name must match."""

    def __init__(self, parts: list[str]) -> None:
        self._parts = [
            None if part == "**" else re.compile(fnmatch.translate(_TOKEN.sub(_standard, part)))
            for part in parts
        ]
        self.end = len(parts)
        self.states = functools.cache(self._states)

    def _states(self, path: str) -> frozenset[int]:
        if not path:
            return self._skip({0})
        name = path[:-1].rpartition("/")[2]
        before = self.states(path[: len(path) - len(name) - 1])
        following = set()
        for state in before - {self.end}:
            part = self._parts[state]
            if part is None:
                following.add(state)
            elif part.match(name):
                following.add(state + 1)
        return self._skip(following)

    def _skip(self, states: set[int]) -> frozenset[int]:
        """`**` also stands for no name at all."""
        for state, part in enumerate(self._parts):
            if part is None and state in states:
                states.add(state + 1)
        return frozenset(states)

    def is_deep(self, state: int) -> bool:
        return self._parts[state] is None

    def matches(self, path: str) -> bool:
        return self.end in self._states(path if path.endswith("/") else path + "/")


def split(pattern: str) -> tuple[str, list[str]]:
    """The folder that a pattern spells without a wildcard, and the parts that follow it."""
    parts = pattern.rstrip("/").split("/")
    fixed = 0
    while fixed < len(parts) - 1 and _literal(parts[fixed])[1]:
        fixed += 1
    base = "".join(_literal(part)[0] + "/" for part in parts[:fixed])
    return base, [part for part in parts[fixed:] if part]


def find(store: Store, pattern: str) -> list[Info]:
    """The files and folders that match. A pattern that ends in a slash matches folders only."""
    base, parts = split(pattern)
    matcher = Pattern(parts)
    prefix = base + _literal(parts[0])[0]
    if store.flat or parts[0] == "**":
        listed = with_folders(store.list(prefix, len(parts) > 1 or parts[0] == "**"), base)
    else:
        listed = _descend(store, prefix, len(base), matcher)
    found = (info for info in listed if matcher.matches(info.key[len(base) :]))
    return [info for info in found if info.is_dir or not pattern.endswith("/")]


def _literal(part: str) -> tuple[str, bool]:
    """The text that any match of `part` starts with, and whether that is all of it."""
    plain = re.match(r"(?:\\.|\[[*?[\\]\]|[^*?[\\])*", part, re.DOTALL)
    assert plain is not None
    text = re.sub(r"\\(.)|\[(.)\]", lambda m: m[1] or m[2], plain[0], flags=re.DOTALL)
    return text, plain.end() == len(part)


def _descend(store: Store, prefix: str, skip: int, matcher: Pattern) -> Iterator[Info]:
    for info in store.list(prefix, False):
        yield info
        if not info.is_dir:
            continue
        states = matcher.states(info.key[skip:]) - {matcher.end}
        if any(matcher.is_deep(state) for state in states):
            yield from store.list(info.key, True)
        elif states:
            yield from _descend(store, info.key, skip, matcher)


def with_folders(entries: Iterable[Info], base: str) -> Iterator[Info]:
    """`entries` below the folder `base`, and each folder that their keys imply, once."""
    seen = {base}
    for info in entries:
        if not info.key.startswith(base):
            continue
        end = info.key.rfind("/") + 1
        while (folder := info.key[:end]) not in seen:
            seen.add(folder)
            yield info if folder == info.key else Info(folder)
            end = folder.rfind("/", 0, -1) + 1
        if not info.is_dir:
            yield info
