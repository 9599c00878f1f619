"""The files that URLs name."""

from __future__ import annotations

import collections
import re
from collections.abc import Callable, Sequence

from tensorflow_io.python import storage
from tensorflow_io.python.sources.files import detection, lakehouse, manifest
from tensorflow_io.python.sources.files.file_list import FileList
from tensorflow_io.python.sources.files.inputs import InputFile, open_zip
from tensorflow_io.python.storage.braces import spelled_out
from tensorflow_io.python.storage.expansion import Expansion
from tensorflow_io.python.storage.listing import expansions

_BYSTANDERS = re.compile(r"lock\.mdb|.*mdb-lock|Thumbs\.db|desktop\.ini|.*_\$folder\$")
# Every path that is hidden or a bystander holds one of these.
_NOT_DATA = ("/.", "/_", "mdb", "Thumbs.db", "desktop.ini", "$folder$")
_NOTES = re.compile(r"(readme|licen[cs]e)(\..*)?|.*\.(md|pdf)", re.I)


def find(urls: Sequence[str], on_missing: Callable[[Exception], None] | None) -> FileList:
    """The files of a table. With `on_missing`, that hears of a URL of several that names none."""
    urls = spelled_out(urls)
    return data_files(urls, expand(urls, on_missing))


def expand(urls: Sequence[str], on_missing: Callable[[Exception], None] | None) -> list[Expansion]:
    try:
        found = expansions(urls)
    except FileNotFoundError:
        if on_missing is None or len(urls) == 1:
            raise
        found = []
        for url in urls:
            try:
                found += expansions(url)
            except FileNotFoundError as error:
                on_missing(error)
    return found


def data_files(urls: Sequence[str], found: Sequence[Expansion]) -> FileList:
    """Leaves out what is hidden, and follows the manifest of an overwrite."""
    typed = {name for url in urls for name in names_in(url)}
    # What the user spelled out is never hidden, whether in full or as the start of a pattern.
    spelled = tuple(name[0] for name in typed if name[:1] in (".", "_") and "*" in name)

    def is_data(url: str) -> bool:
        return not any(
            (is_hidden(name) or _BYSTANDERS.fullmatch(name)) and not name.startswith(spelled)
            for name in names_in(url)
            if name not in typed
        )

    found = lakehouse.screen(
        [x.keeping(is_data) if any(mark in x.paths for mark in _NOT_DATA) else x for x in found]
    )
    followed = manifest.follow(found)
    files = FileList(
        [each.store.url(info.key) for each in followed for info in each.files],
        [info.size for each in followed for info in each.files],
        [info.version for each in followed for info in each.files],
    )
    if not files:
        raise FileNotFoundError(
            f"{storage.redact(urls[0])}: no file there, other than hidden ones."
        )
    # Where a manifest was followed, it has accounted for every shard.
    plain = [each for each, same in zip(found, followed, strict=True) if each is same]
    for each in plain:
        if each.kind == "folder" and "-of-" in each.paths:
            _check_shards(each)
    return files


def is_hidden(name: str) -> bool:
    return name.startswith((".", "_")) and name not in (".", "..")


def tables_in(file: InputFile) -> list[InputFile]:
    """The members of a zip archive, if they are tables and not the files of samples."""
    with open_zip(file.ranges()) as archive:
        names = [info.filename for info in archive.infolist() if not info.is_dir()]
    if "[Content_Types].xml" in names or "META-INF/manifest.xml" in names:
        raise ValueError("it is an office document. Save the sheet as CSV.")
    members = [
        InputFile(file.url, file.size, file.version, name)
        for name in sorted(names)
        if not any(map(is_hidden, name.split("/"))) and not _NOTES.fullmatch(name.split("/")[-1])
    ]
    formats = {detection.by_suffix(member.suffix) for member in members}
    # A sample's own files are often .json or .npy.
    samples = len(members) > 1 and all(m.suffix in (".json", ".npy") for m in members)
    return (
        [] if samples or len(formats) != 1 or None in formats or not file.is_stored_raw else members
    )


def names_in(url: str) -> list[str]:
    name = storage.redact(url)
    return (name.partition("?")[0] if name.startswith("http") else name).split("/")


def _check_shards(found: Expansion) -> None:
    """A folder is copied a file at a time, so each shard says how many there are."""
    folder, names = found.store.url(found.base[:-1]), found.paths.split("\n/")
    counts = collections.Counter(int(x[1]) for x in map(manifest.SHARD.fullmatch, names) if x)
    for total, count in counts.items():
        if count < total:
            raise FileNotFoundError(
                f"{storage.redact(folder)} has only {count} of its {total} files: it is still "
                "being written, or a write or copy failed. To read those anyway, add /* to it."
            )
