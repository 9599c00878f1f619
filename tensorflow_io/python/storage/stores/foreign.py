"""Errors of other people's clients, as built-ins that name the URL and hold no secret."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator

from tensorflow_io.python.storage import urls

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


@contextlib.contextmanager
def plain_errors(name: str, root: str = "") -> Iterator[None]:
    """`root` is the URL that the client was given, whose password its errors may repeat."""
    try:
        yield
    except Exception as error:
        text = str(error).strip().partition("\n")[0]
        by_words = (kind for kind, words in _WORDS if re.search(words, text))
        kind = next((k for k in _KINDS if isinstance(error, k)), None) or next(by_words, OSError)
        if password := re.match(r"[^/]*//[^:@]*:(.+)@", root):
            text = text.replace(password[1], "***")
        text = re.sub(r"\w+://\S+", lambda url: urls.redact(url[0]), text)
        text = re.sub(r"(?<=[?&])([\w-]+)=[^&\s]+", r"\1=***", text)
        raise kind(f"{name}: {type(error).__name__}: {text[:300]}") from None
