"""The media files in a folder, and the labels that their folders' names give."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from tensorflow_io.python import storage

# Collections come with lists, notes and cover art. Anything else is taken for media whatever its
# extension, so a file that cannot be read is an error and not a silent gap.
_NOT_MEDIA = {
    ".cue", ".csv", ".db", ".ini", ".jpeg", ".jpg", ".json", ".jsonl", ".lab", ".log", ".m3u",
    ".md", ".pdf", ".png", ".srt", ".textgrid", ".tsv", ".txt", ".vtt", ".xml", ".yaml", ".yml",
}  # fmt: skip
_NOT_MEDIA_NAMES = {"copying", "licence", "license", "readme"}
_NOT_IMAGES = _NOT_MEDIA - {".jpeg", ".jpg", ".png"} | {".aae", ".html", ".mat", ".xmp", ".zip"}
# Other systems keep their thumbnails and notes in these.
_NOT_IMAGE_NAMES = _NOT_MEDIA_NAMES | {"__macosx", "_success", "@eadir", "icon\r"}


def media_files(pattern: str | Sequence[str]) -> list[str]:
    """The files of a folder, a glob or a list. One that is named outright is never left out."""
    named = {pattern} if isinstance(pattern, str) else set(pattern)
    urls = [each.url for each in storage.expand(pattern)]
    urls = [url for url in urls if url in named or _may_be_media(storage.basename(url).lower())]
    if not urls:
        shown = sorted(map(storage.redact, named))
        raise FileNotFoundError(f"There is no audio or video file in {shown}. Check the pattern.")
    return urls


def image_files(pattern: str | Sequence[str]) -> list[str]:
    """As `media_files`. But cameras start names with an underscore, so those are not hidden."""
    urls = []
    for given in [pattern] if isinstance(pattern, str) else pattern:
        named = given if storage.is_remote(given) else storage.local_path(given)
        root = re.sub(r"/[^/]*[*?[].*", "", named) or "/"
        for url in (each.url for each in storage.expand(given, hidden=True)):
            # The folders that were named may be hidden ones.
            below = url.partition(root)[2].strip("/") or storage.basename(url)
            if url == given or _may_be_image(below.lower().split("/")):
                urls.append(url)
    if not urls:
        shown = [*map(storage.redact, [pattern] if isinstance(pattern, str) else pattern)]
        raise FileNotFoundError(f"There is no image file in {shown}. Check the pattern.")
    return urls


def _may_be_image(names: Sequence[str]) -> bool:
    if any(name.startswith(".") or name in _NOT_IMAGE_NAMES for name in names):
        return False
    return os.path.splitext(names[-1])[1] not in _NOT_IMAGES


def _may_be_media(name: str) -> bool:
    if name.startswith(".") or name in _NOT_MEDIA_NAMES:
        return False
    return os.path.splitext(name)[1] not in _NOT_MEDIA


def folder_labels(urls: Sequence[str], labels: bool | Sequence[str]) -> tuple[list[str], list[int]]:
    """The class names, and each file's number among them. `True` takes all, sorted."""
    folders = [storage.basename(storage.dirname(storage.redact(url))) for url in urls]
    if isinstance(labels, str | bytes):
        raise TypeError(f"labels is True or a list of folder names, not {labels!r}.")
    names = sorted(set(folders)) if isinstance(labels, bool) else list(labels)
    numbers = {name: number for number, name in enumerate(names)}
    for url, folder in zip(urls, folders, strict=True):
        if folder not in numbers:
            raise ValueError(
                f"{storage.redact(url)} is in the folder {folder!r}, which is not among "
                f"labels={names}. Add it there, or narrow the pattern."
            )
    return names, [numbers[folder] for folder in folders]
