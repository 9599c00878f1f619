"""File names and URLs, in a form that is safe to put in a graph."""

from __future__ import annotations

import os
import uuid
from typing import Any

from tensorflow_io.python import storage
from tensorflow_io.python.sources import registry
from tensorflow_io.python.storage.registry import locate

_HANDLE = "tfio-secret:"

_handles: dict[str, str] = {}
_secrets: dict[str, str] = {}


def normalize(location: str | bytes | os.PathLike[Any]) -> str:
    """Makes a local path absolute, so that it means the same in a worker or after a chdir."""
    text = os.fsdecode(location)
    if not text:
        raise ValueError("The file name is empty. Give a path or a URL.")
    if text.startswith(("file://", _HANDLE)) or storage.is_remote(text):
        return text
    if ":/" in text:
        locate(text)  # Refuses a malformed URL, which would otherwise pass for a relative path.
    return os.path.join(os.getcwd(), os.path.expanduser(text))


def conceal(text: str) -> str:
    """Swaps a URL that holds a password or signature for a handle known only to this process."""
    shown = storage.redact(text) if "://" in text and not text.startswith(_HANDLE) else text
    return text if shown == text else handle_for(text, shown)


def handle_for(secret: str, public: str) -> str:
    """Text that stands for `secret` in this process, and that any other calls `public`."""
    # Random rather than a hash, against which a short password could be guessed.
    handle = _handles.setdefault(secret, f"{_HANDLE}{uuid.uuid4().hex}:{public}")
    _secrets[handle] = secret
    return handle


def public(text: str) -> str:
    """What every process calls the text, be it a handle or not."""
    return text.split(":", 2)[-1] if text.startswith(_HANDLE) else text


def reveal(text: str) -> str:
    if not text.startswith(_HANDLE):
        return text
    if text not in _secrets:
        raise PermissionError(
            f"{public(text)} was given with a secret, which stays in the process that "
            "built the dataset. Build the dataset in this process, or take the credentials from "
            "the environment."
        )
    return _secrets[text]


registry.function("secret.reveal")(lambda handle: [reveal(handle.decode())])


@registry.function("location.download")
def _download(location: bytes) -> tuple[bytes, bytes]:
    """The local path of a file, and what messages should call it."""
    url = reveal(os.fsdecode(location))
    return os.fsencode(storage.cached_path(url)), os.fsencode(storage.redact(url))
