"""What stores share that are built on other people's clients."""

from __future__ import annotations

import abc
import contextlib
import re
from collections.abc import Iterator

from tensorflow_io.python.storage import urls
from tensorflow_io.python.storage.store import Buffer, TreeStore, span_length

_KINDS = (
    FileNotFoundError,
    PermissionError,
    FileExistsError,
    IsADirectoryError,
    NotADirectoryError,
    TimeoutError,
    ConnectionError,
    ImportError,
)
# Clients of Hadoop, MLflow and Databricks tell these only in words.
_WORDS = (
    (
        PermissionError,
        r"AccessControlException|PERMISSION_DENIED|UNAUTHENTICATED|\b40[13] (Client|!=)",
    ),
    (FileNotFoundError, r"FileNotFoundException|RESOURCE_DOES_NOT_EXIST|\b404 (Client|!=)"),
    (NotADirectoryError, r"ParentNotDirectoryException|is not a directory"),
    (ConnectionError, r"Connection refused|Max retries exceeded"),
)


class ForeignStore(TreeStore):
    """Has no conditional read, so the version is looked at before and after."""

    @abc.abstractmethod
    def fetch(self, key: str, start: int, count: int) -> Buffer: ...

    def read(self, key: str, start: int, length: int | None, version: str | None) -> Buffer:
        before = self.head(key)
        if version and version != before.version:
            raise self.changed(key)
        count = span_length(before.size, start, length, self.name(key))
        data = self.fetch(key, start, count) if count else b""
        if len(data) != count or self.head(key) != before:
            raise self.changed(key)
        return data


@contextlib.contextmanager
def plain_errors(name: str, root: str = "", otherwise: type[OSError] = OSError) -> Iterator[None]:
    """Turns a client's errors into built-ins that name the URL and hold no secret.

    `root` is the URL that the client was given, whose password its errors may repeat.
    """
    try:
        yield
    except Exception as error:
        text = str(error).strip().partition("\n")[0]
        by_words = (kind for kind, words in _WORDS if re.search(words, text))
        kind = next((k for k in _KINDS if isinstance(error, k)), None) or next(by_words, otherwise)
        if password := re.match(r"[^/]*//[^:@]*:(.+)@", root):
            text = text.replace(password[1], "***")
        text = re.sub(r"\w+://\S+", lambda url: urls.redact(url[0]), text)
        text = re.sub(r"(?<=[?&])([\w-]+)=[^&\s]+", r"\1=***", text)
        plain = kind(f"{name}: {type(error).__name__}: {text[:300]}")
        try:
            raise plain from None
        finally:
            plain.__context__ = None  # `from None` only hides it.
