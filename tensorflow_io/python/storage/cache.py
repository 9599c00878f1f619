"""The on-disk cache of downloads.

    $TFIO_CACHE_DIR/v1/locks/<3 hex digits>              shared by the entries that start so
    $TFIO_CACHE_DIR/v1/entries/<SHA-256 of the URL>/
        entry.json                 redacted URL, validators, file name; its mtime is the last use
        <hash of content>-<name>   never changed in place
        partial*                   a download under way, or left by a killed process

Renaming `entry.json` into place publishes an entry.
"""

from __future__ import annotations

import contextlib
import dataclasses
import hashlib
import json
import os
import pathlib
import re
import shutil
import warnings
from collections.abc import Callable
from typing import Any

from tensorflow_io.python.storage import settings, urls

_FORMAT = "v1"
_DEFAULT_LIMIT_BYTES = 20 << 30

Validators = dict[str, str]
# Given the validators of the cached copy, if there is one, and a file to write: either returns
# None because the copy is current, or fills the file and returns its validators.
Download = Callable[[Validators | None, pathlib.Path], Validators | None]


@dataclasses.dataclass(frozen=True)
class Entry:
    url: str
    path: pathlib.Path
    size: int
    validators: Validators
    last_used: float


def folder() -> pathlib.Path:
    base = os.path.join(settings.first("XDG_CACHE_HOME") or "~/.cache", "tensorflow-io")
    return pathlib.Path(urls.abspath(settings.first("TFIO_CACHE_DIR") or base))


def index_folder() -> pathlib.Path:
    return folder() / "index-v1"


def limit_bytes() -> int:
    return int(settings.number("TFIO_CACHE_LIMIT_BYTES", _DEFAULT_LIMIT_BYTES))


def check_size(size: int, name: str) -> None:
    if size > limit_bytes():
        raise OSError(
            f"{name}: the download is larger than the cache's limit of {limit_bytes()} bytes "
            f"(at least {size}). If that is as expected, raise TFIO_CACHE_LIMIT_BYTES."
        )


def fetch(url: str, download: Download, *, identity: str = "") -> Entry:
    """The current copy of `url`, or with a warning the last one if the server is out of reach."""
    home = _home(identity or url)
    try:
        (folder() / _FORMAT / "locks").mkdir(mode=0o700, parents=True, exist_ok=True)
        home.parent.mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise type(error)(
            f"{urls.redact(url)}: cannot make the cache in {folder()} ({error.strerror}). "
            "Set TFIO_CACHE_DIR to a folder that can be written."
        ) from None
    with _lock(home):
        known = entry = _load(home)
        try:
            home.mkdir(exist_ok=True)
            validators = download(known.validators if known else None, home / "partial")
            if validators is not None:
                entry = _publish(home, url, validators)
        except (ConnectionError, TimeoutError) as error:
            if known is None:
                raise
            warnings.warn(f"{error} Using the cached copy, which may be stale.", stacklevel=2)
        finally:
            _tidy(home, entry)
        assert entry is not None
        os.utime(home / "entry.json")
    if entry is not known:
        shrink(limit_bytes(), keep=home)
    return entry


def peek(url: str) -> Entry | None:
    """The copy of `url` as it is, without asking whether it is current."""
    return _load(_home(url))


def entries() -> list[Entry]:
    """The published entries, least recently used first."""
    return sorted(filter(None, map(_load, _homes())), key=lambda entry: entry.last_used)


def shrink(limit: int, keep: pathlib.Path | None = None) -> None:
    """Removes entries, oldest first, until `limit` bytes hold the rest. Busy ones are spared."""
    import filelock

    if limit == 0:
        shutil.rmtree(index_folder(), ignore_errors=True)
    found = {home: _load(home) for home in _homes()}
    total = sum(entry.size for entry in found.values() if entry)
    for home, entry in sorted(found.items(), key=lambda item: item[1].last_used if item[1] else 0):
        unwanted = home != keep and (total > limit or limit == 0)
        if not unwanted and entry and not (home / "partial").exists():
            continue
        with contextlib.suppress(filelock.Timeout), _lock(home).acquire(timeout=0):
            # Another process may have published the entry since it was looked at.
            evict = unwanted and entry is not None
            _tidy(home, None if evict else _load(home))
            total -= entry.size if entry and evict else 0


def _home(url: str) -> pathlib.Path:
    key = hashlib.sha256(os.fsencode(url.partition("#")[0] if url[:4] == "http" else url))
    return folder() / _FORMAT / "entries" / key.hexdigest()


def _homes() -> list[pathlib.Path]:
    return list((folder() / _FORMAT / "entries").glob("?" * 64))


def _lock(home: pathlib.Path) -> Any:
    import filelock

    # Lock files cannot be deleted safely, so there is a fixed number of them.
    return filelock.FileLock(home.parents[1] / "locks" / home.name[:3])


def _load(home: pathlib.Path) -> Entry | None:
    """None for an entry that is absent or damaged, which is then downloaded again."""
    try:
        record = json.loads((home / "entry.json").read_bytes())
        path = home / os.path.basename(record["file"])
        if path.stat().st_size != record["size"]:
            return None
        last_used = (home / "entry.json").stat().st_mtime
        return Entry(record["url"], path, record["size"], dict(record["validators"]), last_used)
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _publish(home: pathlib.Path, url: str, validators: Validators) -> Entry | None:
    digest = hashlib.sha256()
    with open(home / "partial", "rb") as file:
        while chunk := file.read(1 << 20):
            digest.update(chunk)
        os.fsync(file.fileno())
        size = file.tell()
    # The name keeps its extension for readers that go by it, and changes only with the content.
    name = re.sub(r"[^A-Za-z0-9._-]", "_", urls.basename(urls.redact(url)))[-100:]
    name = f"{digest.hexdigest()[:16]}-{name}"
    os.replace(home / "partial", home / name)
    record = {"url": urls.redact(url), "file": name, "size": size, "validators": validators}
    (home / "partial.json").write_text(json.dumps(record))
    os.replace(home / "partial.json", home / "entry.json")
    return _load(home)


def _tidy(home: pathlib.Path, entry: Entry | None) -> None:
    if entry is None:
        shutil.rmtree(home, ignore_errors=True)
        return
    for path in home.iterdir():
        if path.name not in ("entry.json", entry.path.name):
            path.unlink()
