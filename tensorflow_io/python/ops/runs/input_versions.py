"""The size and version of each file that a run trains on."""

from __future__ import annotations

import gzip
import hashlib
import json
import zlib
from collections.abc import Iterable
from typing import Any

from tensorflow_io.python import storage
from tensorflow_io.python.ops.readers import provenance
from tensorflow_io.python.ops.runs.checkpoints import Folder, make_durable
from tensorflow_io.python.sources.base import Input

_SHOWN = 3
# Room for some ten million files.
_MAX_LIST_BYTES = 2 << 30


class InputVersions:
    """The files that a run reads, by which resuming can tell that its data has changed.

    The list is written once, to a file of its own, since it may be larger than the model.
    """

    def __init__(self, sources: Iterable[Any]) -> None:
        sources = list(sources)
        self._inputs = [each for source in sources for each in _inputs(source.reader.rows)]
        self._text = json.dumps(self._inputs).encode()
        #: What a checkpoint holds of them. `sizes` leaves the versions out.
        self.facts: dict[str, Any] = {
            "digest": _digest(self._text),
            "sizes": _digest(json.dumps([each[:2] for each in self._inputs]).encode()),
        }
        # A table can delete rows, or rename a column, and keep the same files.
        tables = [source.reader.rows.source for source in sources]
        if versions := [[x.name, x.pinned["version"]] for x in tables if x and x.pinned]:
            self.facts["versions"] = versions

    def write(self, folder: Folder) -> None:
        url = _url(folder, self.facts)
        with storage.open(url, "wb") as file:
            file.write(gzip.compress(self._text, 1))
        make_durable(url)

    def changes(self, folder: Folder, saved: dict[str, Any]) -> str | None:
        """Says how the files differ from those of a checkpoint, if they do."""
        now = self.facts.get("versions", [])
        for (name, then), (other, version) in zip(saved.get("versions", []), now, strict=False):
            if name == other and then != version:
                return (
                    f"{name} was at version {then!r} and is at {version!r} (to go on with the "
                    f"same rows, read it with version={then!r})"
                )
        if saved["digest"] == self.facts["digest"]:
            return None
        try:
            with storage.open(_url(folder, saved), "rb") as file, gzip.open(file) as text:
                old = {each[0]: Input(*each) for each in json.loads(text.read(_MAX_LIST_BYTES))}
        except (FileNotFoundError, EOFError, ValueError, gzip.BadGzipFile, zlib.error):
            return f"{storage.redact(_url(folder, saved))}, which would say how, cannot be read"
        new = {each.name: each for each in self._inputs}
        found = [
            _change(name, old.get(name), new.get(name))
            for name in {**old, **new}
            if old.get(name) != new.get(name)
        ]
        more = [f"and {len(found) - _SHOWN} more"] * (len(found) > _SHOWN)
        return "; ".join(found[:_SHOWN] + more) or "the files are in another order"


def _inputs(rows: Any) -> list[Input]:
    found, source = list(provenance.inputs(rows)), rows.source
    return found or ([Input(source.name, 0, source.version)] if source and source.version else [])


def _change(name: str, old: Input | None, new: Input | None) -> str:
    if old is None or new is None:
        return f"{name} is {'new' if new else 'gone'}"
    if old.size != new.size:
        return f"{name} had {old.size} bytes and has {new.size}"
    return f"{name} had version {old.version} and has {new.version}"


def _url(folder: Folder, facts: dict[str, str]) -> str:
    return storage.join(folder.url, f"inputs-{facts['digest']}.json.gz")


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
