"""Making, copying, moving and removing files and folders."""

from __future__ import annotations

import contextlib
import os
import shutil
from collections.abc import Iterator

from tensorflow_io.python.storage import files, progress, reads, urls
from tensorflow_io.python.storage.listing import contents, probe
from tensorflow_io.python.storage.registry import Location, locate
from tensorflow_io.python.storage.store import Buffer, Info, Store, as_folder
from tensorflow_io.python.storage.stores.local import LocalStore, is_stream
from tensorflow_io.python.storage.workers import run_all

_SMALL_BYTES = 4 << 20
_SMALL_IN_FLIGHT = 16


def makedirs(url: urls.PathLike) -> None:
    """Makes a folder and its parents, unless it is there.

    Args:
        url: A path or URL.

    Raises:
        FileExistsError: If a file has that name.

    Examples:
        >>> tfio.storage.makedirs("runs/first")
    """
    store, key = locate(url)
    info = probe(Location(store, key.rstrip("/") or key))
    if info and not info.is_dir:
        raise FileExistsError(f"{store.name(key)}: is a file, so no folder can be made there.")
    if not info and not key and store.flat:
        raise FileNotFoundError(f"{store.name(key)}: no such bucket. Its owner has to create it.")
    if not info:
        store.make_folder(as_folder(key))


def remove(url: urls.PathLike) -> None:
    """Removes one file.

    Args:
        url: A path or URL.

    Raises:
        FileNotFoundError: If nothing is there.
        IsADirectoryError: If it is a folder.

    Examples:
        >>> tfio.storage.remove("clicks.csv")
    """
    location = store, key = locate(url)
    if not (isinstance(store, LocalStore) and os.path.islink(key)):
        reads.file_info(location)
    store.delete(key)


def rmdir(url: urls.PathLike) -> None:
    """Removes one empty folder."""
    location = store, key = locate(url)
    if contents(location, False):
        raise OSError(
            f"{location.name}: the folder is not empty. rmtree removes all that is in it."
        )
    if key:
        store.delete(as_folder(key))


def rmtree(url: urls.PathLike) -> None:
    """Removes a folder and all that is in it. A bucket is emptied, and stays.

    Args:
        url: A path or URL.

    Raises:
        FileNotFoundError: If nothing is there.
        NotADirectoryError: If it is a file.

    Examples:
        >>> tfio.storage.rmtree("photos")
    """
    location = store, key = locate(url)
    if not isinstance(store, LocalStore):
        _delete(store, [*contents(location, True), Info(as_folder(key))])
    elif not store.stat(key).is_dir:
        raise NotADirectoryError(f"{location.name}: is a file, not a folder.")
    elif os.path.islink(key.rstrip("/")):
        os.unlink(key.rstrip("/"))
    else:
        shutil.rmtree(key)


def _delete(store: Store, entries: list[Info]) -> None:
    def delete_folder(key: str) -> None:
        # A folder that its files only implied went with them.
        with contextlib.suppress(FileNotFoundError):
            store.delete(key)

    run_all(store.delete, [info.key for info in entries if not info.is_dir], _SMALL_IN_FLIGHT)
    folders = [info.key for info in entries if info.is_dir and info.key]
    for depth in sorted({key.count("/") for key in folders}, reverse=True):
        run_all(delete_folder, [k for k in folders if k.count("/") == depth], _SMALL_IN_FLIGHT)


def copy(
    source: urls.PathLike,
    destination: urls.PathLike,
    *,
    overwrite: bool = False,
    recursive: bool = False,
    progress_bar: bool = False,
) -> None:
    """Copies a file or a folder, within a store or between two. Each file appears all at once.

    Args:
        source: A path or URL.
        destination: The new name, in any store.
        overwrite: Whether to replace what is there.
        recursive: Whether `source` may be a folder.
        progress_bar: Whether to show one on a terminal.

    Raises:
        FileNotFoundError: If `source` is not there.
        FileExistsError: If any file is there already, and `overwrite` is False. Nothing is then
            copied.

    Examples:
        >>> tfio.storage.copy("photos", "s3://my-bucket/photos", recursive=True, overwrite=True)
    """
    origin, target = locate(source), locate(destination)
    info = origin.store.stat(origin.key) if recursive else reads.file_info(origin)
    if _overlap(origin, info, target):
        raise ValueError(f"{origin.name}: cannot be copied onto or into itself.")
    _copy(origin, info, target, overwrite, progress_bar)


def rename(source: urls.PathLike, destination: urls.PathLike, *, overwrite: bool = False) -> None:
    """Moves a file or a folder. If the store cannot do that in one step, it copies and deletes.

    Args:
        source: A path or URL.
        destination: The new name, in any store.
        overwrite: Whether to replace what is there.

    Raises:
        FileNotFoundError: If `source` is not there.
        FileExistsError: If `destination` is, and `overwrite` is False.

    Examples:
        >>> tfio.storage.rename("clicks.csv", "old/clicks.csv")
    """
    origin, target = locate(source), locate(destination)
    info = origin.store.stat(origin.key)
    if _address(origin) == _address(target):
        return
    if _overlap(origin, info, target):
        raise ValueError(f"{origin.name}: cannot be moved into itself, or onto its parent.")
    existing = _check_target(target, info.is_dir, overwrite)
    if existing and not overwrite:
        raise _in_the_way(target.name)
    same_store = origin.store.identity() == target.store.identity()
    if same_store and not (existing and info.is_dir) and origin.store.move(origin.key, target.key):
        return
    copied = _copy(origin, info, target, True, False)
    if isinstance(origin.store, LocalStore):
        (rmtree if info.is_dir else remove)(source)  # These do not follow links.
    else:
        _delete(origin.store, copied)


def _address(location: Location) -> str:
    store, key = location
    if isinstance(store, LocalStore):
        key = os.path.realpath(key)
    return f"{store.identity()}/{as_folder(key)}"


def _overlap(origin: Location, info: Info, target: Location) -> bool:
    outer, inner = sorted((_address(origin), _address(target)), key=len)
    return inner.startswith(outer) if info.is_dir else inner == outer


def _in_the_way(name: str) -> FileExistsError:
    return FileExistsError(f"{name}: exists already. Remove it, or allow overwriting.")


def _check_target(target: Location, is_dir: bool, overwrite: bool) -> Info | None:
    if overwrite and not is_dir and target.store.flat:
        return None  # Nothing can be in the way, and a writer may have no right to look.
    if not target.store.listable:
        raise target.store.unsupported(target.key, "written")
    existing = probe(target)
    if existing and existing.is_dir and not is_dir:
        raise IsADirectoryError(f"{target.name}: is a folder. Add a file name.")
    if existing and not existing.is_dir:
        if is_dir:
            raise NotADirectoryError(f"{target.name}: is a file, so no folder can go there.")
        if not overwrite:
            raise _in_the_way(target.name)
    return existing


def _copy(
    origin: Location, info: Info, target: Location, overwrite: bool, show: bool
) -> list[Info]:
    """Returns the entries of the source that were copied."""
    existing = _check_target(target, info.is_dir, overwrite)
    plan = {info: target.key}
    if info.is_dir:
        top, folder = info.key, as_folder(target.key)
        entries = [info, *contents(origin, True)]
        plan = {entry: folder + _relative(origin.store, entry, top) for entry in entries}
        if existing and not overwrite:
            taken = {entry.key for entry in contents(target, True) if not entry.is_dir}
            if clashes := taken & set(plan.values()):
                raise _in_the_way(target.store.name(min(clashes)))
    parents = {key[: key.rfind("/", 0, -1) + 1] for key in plan.values()}
    total = sum(entry.size for entry in plan)
    with progress.progress_bar(urls.basename(origin.name), total, enabled=show) as advance:

        def transfer(entry: Info) -> None:
            key = plan[entry]
            if entry.is_dir:
                if key and key not in parents:
                    target.store.make_folder(key)
            elif not Info(key).is_dir and target.store.copy_from(origin.store, entry, key):
                advance(entry.size)
            else:
                with files.create(Location(target.store, key)) as writer:
                    for chunk in _content(origin.store, entry, alone=not info.is_dir):
                        advance(writer.write(chunk))

        # Small files go side by side. A large one is parallel in itself, and memory stays bounded.
        small = [entry for entry in plan if entry.size <= _SMALL_BYTES and len(plan) > 1]
        run_all(transfer, small, _SMALL_IN_FLIGHT)
        for entry in sorted(plan.keys() - set(small)):
            transfer(entry)
    return list(plan)


def _content(store: Store, entry: Info, *, alone: bool) -> Iterator[Buffer]:
    if entry.size or not isinstance(store, LocalStore):
        yield from reads.chunks(store, entry)
        return
    # Pipes and the files of /proc claim to be empty. A pipe met in a folder may never end.
    if not alone and is_stream(entry.key):
        raise OSError(f"{entry.key}: is a pipe or a device, which is copied only by its own name.")
    with open(entry.key, "rb") as file:
        yield from iter(lambda: file.read(1 << 20), b"")


def _relative(store: Store, entry: Info, top: str) -> str:
    path = entry.key[len(top) :]
    if path and {"", ".", ".."} & set(path.removesuffix("/").split("/")):
        raise ValueError(
            f"{store.name(entry.key)}: a name such as '..' could lead out of the target folder, so "
            "nothing was copied. Copy this key by itself, under another name."
        )
    return path
