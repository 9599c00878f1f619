"""Finding the runs in a folder of TensorBoard logs."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping

from tensorflow_io.python.storage import listing, urls
from tensorflow_io.python.storage.registry import locate
from tensorflow_io.python.storage.store import as_folder


def find_runs(logdir: urls.PathLike) -> dict[str, str]:
    """Finds the TensorBoard runs below a folder: the folders with a `*tfevents*` file.

    Args:
        logdir: A path or URL. A folder that is not there has no runs.

    Returns:
        The folder of each run, by its path below `logdir`. The name of `logdir` itself is ".".

    Raises:
        ValueError: If `logdir` is a file.

    Examples:
        >>> tfio.storage.find_runs("logs")
        {'first': 'logs/first'}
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
    """Keeps track of TensorBoard runs, with the method names of TensorBoard's own class.

    It knows where each run is. It does not read the events, and does not need TensorBoard.

    Args:
        run_path_map: The folder of each run to start with, by name.

    Examples:
        >>> tfio.storage.EventMultiplexer({"baseline": "logs/first"}).list_runs()
        ['baseline']
    """

    def __init__(self, run_path_map: Mapping[str, urls.PathLike] | None = None) -> None:
        self._added: dict[str, str] = {}
        self._found: dict[tuple[str, str | None], dict[str, str]] = {}
        for name, path in (run_path_map or {}).items():
            self.AddRun(path, name)

    def AddRun(self, path: urls.PathLike, name: str | None = None) -> EventMultiplexer:
        """Adds one run, in place of any with the same name.

        Args:
            path: A path or URL.
            name: The name of the run. The default is its path.

        Returns:
            The multiplexer itself.

        Examples:
            >>> tfio.storage.EventMultiplexer().AddRun("logs/first", "baseline").list_runs()
            ['baseline']
        """
        folder = urls.text_of(path) if urls.is_remote(path) else urls.local_path(path)
        self._added[name or urls.redact(path)] = folder
        return self

    def AddRunsFromDirectory(
        self, path: urls.PathLike, name: str | None = None
    ) -> EventMultiplexer:
        """Adds the runs below a folder, now and at each `Reload`.

        Args:
            path: A path or URL.
            name: If given, it and a slash come before the name of each run.

        Returns:
            The multiplexer itself.

        Raises:
            ValueError: If `path` is a file.

        Examples:
            >>> tfio.storage.EventMultiplexer().AddRunsFromDirectory("logs").list_runs()
            ['first']
        """
        runs = {posixpath.join(name or "", run): url for run, url in find_runs(path).items()}
        self._found[urls.text_of(path), name] = runs
        return self

    def Reload(self) -> EventMultiplexer:
        """Looks through each folder again. New runs appear, and deleted ones go.

        Returns:
            The multiplexer itself.

        Examples:
            >>> tfio.storage.EventMultiplexer().AddRunsFromDirectory("logs").Reload().list_runs()
            ['first']
        """
        for path, name in list(self._found):
            self.AddRunsFromDirectory(path, name)
        return self

    def RunPaths(self) -> dict[str, str]:
        """Says where each run is.

        Returns:
            The folder of each run, sorted by name.

        Examples:
            >>> tfio.storage.EventMultiplexer().AddRunsFromDirectory("logs").RunPaths()
            {'first': 'logs/first'}
        """
        found = {name: url for runs in list(self._found.values()) for name, url in runs.items()}
        return dict(sorted({**found, **self._added}.items()))

    def list_runs(self) -> list[str]:
        """Lists the runs.

        Returns:
            Their sorted names.

        Examples:
            >>> tfio.storage.EventMultiplexer().AddRunsFromDirectory("logs").list_runs()
            ['first']
        """
        return list(self.RunPaths())
