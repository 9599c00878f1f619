"""Reads just enough of a table's log to tell whether its plain files give its rows.

Each `*_objection` takes the URL of the log's folder, and the paths in the table of the data files
that would be read. It returns why they would give wrong rows, or None.
"""

from __future__ import annotations

import json
import re
import urllib.parse
from collections.abc import Iterator
from typing import Any

from tensorflow_io.python import storage
from tensorflow_io.python.sources.columns.from_arrow import pyarrow
from tensorflow_io.python.sources.columns.leaves import MAX_ROW_BYTES
from tensorflow_io.python.sources.files.inputs import InputFile
from tensorflow_io.python.sources.files.manifest import files_in
from tensorflow_io.python.storage.workers import map_ahead

#: A file group's id, a write token, and the instant of the commit that wrote this version.
HUDI_FILE = re.compile(r"([^_]+)_\d+-\d+-\d+_(\d+)\.\w+")

_DELTA_COMMIT = re.compile(r"(\d+)\.json")
_DELTA_CHECKPOINT = re.compile(r"(\d+)\.checkpoint\.(.*\.)?(parquet|json)")
_DELTA_FIELDS = ["add.path", "add.deletionVector", "remove.path", "sidecar.path"]
_ICEBERG_VERSION = re.compile(r"v?(\d*).*\.metadata\.json(\.gz)?")
_FILES_AT_ONCE = 8


def delta_objection(log: str, paths: set[str]) -> str | None:
    """Replays the log from its last checkpoint, since earlier commits may have been cleaned up."""
    files = files_in(log)
    checkpoints = {n: int(m[1]) for n in files if (m := _DELTA_CHECKPOINT.fullmatch(n))}
    start = max(checkpoints.values(), default=-1)
    commits = {n: int(m[1]) for n in files if (m := _DELTA_COMMIT.fullmatch(n))}
    names = [name for name, version in checkpoints.items() if version == start]
    names += sorted((name for name in commits if commits[name] > start), key=commits.__getitem__)

    def path_of(action: dict[str, Any]) -> str:
        # A path is a URI, which is either relative to the table or absolute.
        table = storage.basename(storage.dirname(log.rstrip("/")))
        path = urllib.parse.unquote(action["path"])
        return path.rpartition(f"/{table}/")[2] if re.match(r"/|\w+:/", path) else path

    current: dict[str, dict[str, Any]] = {}
    has_files = False
    for actions in map_ahead(lambda n: [*_delta_actions(log, files[n])], names, _FILES_AT_ONCE):
        # A commit that marks rows as deleted removes a file and adds it again.
        for action in actions:
            if action.get("remove"):
                current.pop(path_of(action["remove"]), None)
        current |= {path_of(each["add"]): each["add"] for each in actions if each.get("add")}
        has_files = has_files or any(each.get("add") or each.get("remove") for each in actions)
    if (has_files or checkpoints) and (stale := paths - current.keys()):
        return f"its log has removed, or never added, {min(stale)}"
    if marked := [path for path in paths if current.get(path, {}).get("deletionVector")]:
        return f"its log marks rows of {min(marked)} as deleted"
    return None


def _delta_actions(log: str, stat: storage.Stat) -> Iterator[dict[str, Any]]:
    if stat.url.endswith(".json"):
        actions = [json.loads(line) for line in _content(stat).splitlines() if line.strip()]
    else:
        with InputFile(stat.url, stat.size, stat.version).ranges() as source:
            table = pyarrow("parquet").ParquetFile(source).read(_DELTA_FIELDS, use_threads=False)
        actions = table.to_pylist()
    for action in actions:
        if sidecar := action.get("sidecar"):
            name = urllib.parse.unquote(sidecar["path"]).rpartition("/")[2]
            yield from _delta_actions(log, storage.stat(storage.join(log, "_sidecars", name)))
        yield action


def iceberg_versions(log: str) -> list[storage.Stat]:
    """The table's metadata files, oldest first. Any other folder called `metadata` has none."""
    found = [
        (int(match[1] or 0), stat.mtime, name, stat)
        for name, stat in files_in(log).items()
        if (match := _ICEBERG_VERSION.fullmatch(name))
    ]
    return [each[-1] for each in sorted(found)]


def iceberg_objection(log: str, paths: set[str]) -> str | None:
    """Judges by the summaries of the snapshots, which spares reading every manifest."""
    metadata = json.loads(_content(iceberg_versions(log)[-1]))
    snapshots = {each.get("snapshot-id"): each for each in metadata.get("snapshots") or []}
    for each in snapshots.values():
        if (operation := each.get("summary", {}).get("operation", "append")) != "append":
            return f"a snapshot has removed rows or files (its operation is {operation!r})"
    totals = snapshots.get(metadata.get("current-snapshot-id"), {}).get("summary", {})
    snapshot_id = metadata.get("current-snapshot-id")
    while snapshot_id in snapshots:
        snapshot_id = snapshots.pop(snapshot_id).get("parent-snapshot-id")
    if snapshots:
        return "it has snapshots that were rolled back, or are on another branch"
    # The snapshot that removed them may have expired.
    if int(totals.get("total-delete-files", 0)):
        return "its current snapshot marks rows as deleted"
    if len(paths) > int(totals.get("total-data-files", len(paths))):
        return "it has more data files than its current snapshot"
    return None


def hudi_objection(log: str, paths: set[str]) -> str | None:
    """Judges by names alone: those of the data files, and those of the timeline's instants."""
    timeline = [*files_in(log), *files_in(log + "timeline")]
    if any(name.endswith(".replacecommit") for name in timeline):
        return "its timeline has replaced files"
    if any(name.endswith(".deltacommit") for name in timeline):
        return "it keeps changes in log files, to be merged on reading"
    instants: dict[bool, set[str]] = {True: set(), False: set()}
    for name in timeline:
        instants[name.endswith((".inflight", ".requested"))].add(re.split(r"[._]", name)[0])
    unfinished, groups = instants[True] - instants[False], set()
    for path in sorted(paths):
        folder, _, name = path.rpartition("/")
        if match := HUDI_FILE.fullmatch(name):
            if (folder, match[1]) in groups:
                return f"{path} is one of several versions of a file"
            if match[2] in unfinished:
                return f"{path} is from a commit that has not finished"
            groups.add((folder, match[1]))
    return None


def _content(stat: storage.Stat) -> bytes:
    with InputFile(stat.url, stat.size, stat.version).stream() as stream:
        return stream.read(MAX_ROW_BYTES)
