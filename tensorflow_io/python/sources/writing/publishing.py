"""Makes staged shards the rows of a folder, so that no interruption loses or mixes rows.

`files/manifest.py` describes the steps, and how a reader sees through them.
"""

from __future__ import annotations

import contextlib
import signal
import threading
import uuid
from collections.abc import Iterator, Sequence
from typing import Any

from tensorflow_io.python import storage
from tensorflow_io.python.sources.files import manifest as manifests
from tensorflow_io.python.sources.files.manifest import Manifest


class Staging:
    """The new shards of a folder. Leaving the `with` block before `publish` discards them."""

    def __init__(self, folder: str, suffix: str) -> None:
        self._folder, self._suffix = folder, suffix
        self._name, self._count = f"_tfio-{uuid.uuid4().hex}", 0
        # A new local folder is made beside its place, where one rename publishes it.
        self._beside = not storage.is_remote(folder) and not storage.exists(folder)
        self._url = storage.join(storage.dirname(folder) if self._beside else folder, self._name)
        self._may_be_only_copy = False

    def __enter__(self) -> Staging:
        return self

    def __exit__(self, *_: object) -> None:
        if not self._may_be_only_copy:
            _discard(self._url)

    def next_url(self) -> str:
        """Where to write one more shard."""
        self._count += 1
        return storage.join(self._url, manifests.staged_name(self._count - 1, self._suffix))

    def publish(self) -> list[str]:
        """Replaces any shards that the folder has. Returns the URLs of the new ones."""
        staged = manifests.files_in(self._url)
        names = [manifests.staged_name(number, self._suffix) for number in range(self._count)]
        if lost := [name for name in names if name not in staged]:
            raise FileNotFoundError(
                f"{storage.redact(self._url)}/{lost[0]} was removed while the shards were written, "
                "so nothing was published. Write them again."
            )
        manifest = Manifest(self._name, self._suffix, [staged[name].size for name in names])
        finals = [manifest.shard_name(number) for number in range(self._count)]
        if self._beside:
            for name, final in zip(names, finals, strict=True):
                storage.rename(staged[name].url, storage.join(self._url, final))
            storage.rename(self._url, self._folder)
        else:
            with _postponing_ctrl_c(patiently=not storage.is_remote(self._folder)):
                self._replace(manifest)
        return [storage.join(self._folder, name) for name in finals]

    def _replace(self, manifest: Manifest) -> None:
        try:
            unfinished = Manifest.load(self._folder)
        except ValueError:
            unfinished = None
        # A request that fails may still have taken effect, so the shards stay from here on.
        self._may_be_only_copy = True
        try:
            manifest.save(self._folder)
        except BaseException:
            # Only a local disk can say for sure that it did not, and never will.
            with contextlib.suppress(OSError, ValueError):
                if not storage.is_remote(self._folder):
                    self._may_be_only_copy = Manifest.load(self._folder) == manifest
            raise
        try:
            _move_into_place(self._folder, manifest)
        except OSError as error:
            raise type(error)(
                f"{storage.redact(self._folder)}: the new rows are stored, and tfio.read gives "
                f"them, but other programs may see old files among the new. Moving them failed: "
                f"{error} {manifest.how_to_finish(self._folder)}"
            ) from error
        self._may_be_only_copy = False
        if unfinished:
            _discard(storage.join(self._folder, unfinished.staging))


def copy_over_shards(files: Sequence[str], folder: str, progress_bar: bool) -> bool:
    """Copies files as one write, if they are a whole set of shards that `folder` has too.

    Copied one by one, they could leave a mix of two tables that nothing tells from a whole one.
    Returns False, having done nothing, for any other files.
    """
    files = sorted(files, key=storage.basename)
    names = [storage.basename(url) for url in files]
    if not names or not manifests.SHARD.fullmatch(names[0]):
        return False
    suffix = names[0][names[0].index(".") :]
    whole = [*map(Manifest("", suffix, [0] * len(names)).shard_name, range(len(names)))]
    try:
        present = manifests.files_in(folder) if names == whole else {}
    except (PermissionError, NotADirectoryError):
        return False  # A plain copy needs no right to list, and says what else is wrong.
    if set(names) != set(filter(manifests.SHARD.fullmatch, present)):
        return False
    with Staging(folder, suffix) as staging:
        for url in files:
            storage.copy(url, staging.next_url(), overwrite=True, progress_bar=progress_bar)
        staging.publish()
    return True


def _move_into_place(folder: str, manifest: Manifest) -> None:
    names = [manifest.shard_name(number) for number in range(len(manifest.sizes))]
    # New shards come before old ones go, since only a visible shard makes a reader seek a manifest.
    for shard, name in zip(manifest.locate(folder), names, strict=True):
        storage.rename(shard.url, storage.join(folder, name), overwrite=True)
    present = manifests.files_in(folder)
    for name in sorted(present.keys() - set(names)):
        if manifests.SHARD.fullmatch(name):
            storage.remove(present[name].url)
    storage.remove(storage.join(folder, manifests.NAME))


def _discard(staging: str) -> None:
    with contextlib.suppress(OSError):
        storage.rmtree(staging)


@contextlib.contextmanager
def _postponing_ctrl_c(patiently: bool) -> Iterator[None]:
    """Delivers Ctrl-C when the block ends, since until then other programs can see a mix.

    A network can stall, so a second Ctrl-C is delivered at once unless `patiently` is set.
    """
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield
        return
    received: list[Any] = []

    def postpone(*arguments: Any) -> None:
        if received and not patiently:
            received.clear()
            handler(*arguments)
        received.append(arguments)

    signal.signal(signal.SIGINT, postpone)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if received:
            handler(*received[0])
