"""Finding the runs in a folder of TensorBoard logs."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping

from tensorflow_io.python.storage import listing, urls
from tensorflow_io.python.storage.registry import locate
from tensorflow_io.python.storage.store import as_folder


def find_runs(logdir: urls.PathLike) -> dict[str, str]:
    """Maps the name of each run to its folder: one that holds a `*tfevents*` file.

    A name is the path below `logdir`, or "." for `logdir` itself. A missing folder has no runs.
    """
    location = store, key = locate(logdir)
    try:
        entries = listing.contents(location, True)
    except FileNotFoundError:
        return {}
    except NotADirectoryError:
        raise ValueError(f"{location.name}: is a file, but a logdir is a folder.") from None
    top = as_folder(key)
    paths = (posixpath.split(info.key[len(top) :]) for info in entries if not info.is_dir)
    names = {folder or "." for folder, name in paths if "tfevents" in name}
    itself = store.url(top.rstrip("/") or top) if top else store.root.removesuffix("/")
    return {name: itself if name == "." else store.url(top + name) for name in sorted(names)}


class EventMultiplexer:
    """Keeps track of runs, under the method names of TensorBoard's class, which it does not need.

    It knows where each run is, and does not read the events.
    """

    def __init__(self, run_path_map: Mapping[str, urls.PathLike] | None = None) -> None:
        self._added: dict[str, str] = {}
        self._found: dict[tuple[str, str | None], dict[str, str]] = {}
        for name, path in (run_path_map or {}).items():
            self.AddRun(path, name)

    def AddRun(self, path: urls.PathLike, name: str | None = None) -> EventMultiplexer:
        """Adds one run, in place of any of the same name. The name defaults to the path."""
        folder = urls.text_of(path) if urls.is_remote(path) else urls.local_path(path)
        self._added[name or urls.redact(path)] = folder
        return self

    def AddRunsFromDirectory(
        self, path: urls.PathLike, name: str | None = None
    ) -> EventMultiplexer:
        """Adds the runs below `path`, now and at each `Reload`, with `name/` before their names."""
        runs = {posixpath.join(name or "", run): url for run, url in find_runs(path).items()}
        self._found[urls.text_of(path), name] = runs
        return self

    def Reload(self) -> EventMultiplexer:
        """Looks through each directory again: new runs appear, and deleted ones go."""
        for path, name in list(self._found):
            self.AddRunsFromDirectory(path, name)
        return self

    def RunPaths(self) -> dict[str, str]:
        """Maps the name of each run to its folder, sorted by name."""
        found = {name: url for runs in list(self._found.values()) for name, url in runs.items()}
        return dict(sorted({**found, **self._added}.items()))

    def list_runs(self) -> list[str]:
        return list(self.RunPaths())
