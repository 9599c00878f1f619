"""Naming checkpoints, and making sure that a run does not write over another's."""

from __future__ import annotations

import dataclasses
import datetime
import re
import string

from tensorflow_io.python.storage import listing, ranks, urls
from tensorflow_io.python.storage.registry import locate
from tensorflow_io.python.storage.store import as_folder

_TAR = re.compile(r"\.(tar(\.(gz|bz2|xz|lzma|lz4|zst))?|tgz|tbz2|txz)$")
_SINCE_START = ("epoch", "batch", "sample", "token", "total_wct")
_SINCE_EPOCH = ("batch_in_epoch", "sample_in_epoch", "token_in_epoch", "epoch_wct")


@dataclasses.dataclass(frozen=True)
class Timestamp:
    """How far training has come, for the names of checkpoints.

    Args:
        epoch: The epochs that are done.
        batch: The batches that are done, in all epochs.
        sample: The samples, likewise.
        token: The tokens, likewise.
        batch_in_epoch: The batches that are done in this epoch.
        sample_in_epoch: The samples, likewise.
        token_in_epoch: The tokens, likewise.
        total_wct: The wall-clock time of the whole run, as a timedelta or in seconds.
        epoch_wct: That of this epoch.
        batch_wct: That of the last batch.

    Examples:
        >>> now = tfio.storage.Timestamp(epoch=3, batch=1200)
    """

    epoch: int = 0
    batch: int = 0
    sample: int = 0
    token: int = 0
    batch_in_epoch: int = 0
    sample_in_epoch: int = 0
    token_in_epoch: int = 0
    total_wct: datetime.timedelta | float = 0.0
    epoch_wct: datetime.timedelta | float = 0.0
    batch_wct: datetime.timedelta | float = 0.0


def _time_fields(timestamp: Timestamp) -> dict[str, float]:
    def number(name: str) -> float:
        value = getattr(timestamp, name)
        if isinstance(value, datetime.timedelta):
            return value.total_seconds()
        return float(value) if name.endswith("_wct") else int(value)

    return {field.name: number(field.name) for field in dataclasses.fields(Timestamp)}


def is_tar(name: urls.PathLike) -> bool:
    """Says whether a name is that of a tar archive, compressed or not.

    Args:
        name: A path or URL.

    Returns:
        True if it ends as such an archive does.

    Examples:
        >>> tfio.storage.is_tar("ep3.tar.gz")
        True
    """
    return bool(_TAR.search(urls.basename(name)))


def format_name_with_dist(format_str: str, run_name: str, **extra: object) -> str:
    """Fills the run's name and this process's rank into a name.

    The fields are `{run_name}`, `{rank}`, `{local_rank}`, `{world_size}`, `{local_world_size}` and
    `{node_rank}`.

    Args:
        format_str: The name, with fields in braces.
        run_name: The value of `{run_name}`.
        **extra: The values of further fields.

    Returns:
        The name, filled in.

    Raises:
        ValueError: If it has an unknown field.

    Examples:
        >>> tfio.storage.format_name_with_dist("{run_name}/rank{rank}", "first")
        'first/rank0'
    """
    fields = {"run_name": run_name, **ranks.current(), **extra}
    try:
        return format_str.format(**fields)
    except (KeyError, IndexError) as error:
        raise ValueError(
            f"{urls.redact(format_str)}: cannot fill in {error}. Known: {', '.join(fields)}."
        ) from None


def format_name_with_dist_and_time(
    format_str: str, run_name: str, timestamp: Timestamp, **extra: object
) -> str:
    """Fills in a name as `format_name_with_dist` does, and the progress of training too.

    Args:
        format_str: The name, with fields in braces.
        run_name: The value of `{run_name}`.
        timestamp: Each of its fields can be filled in. Times are in seconds.
        **extra: The values of further fields.

    Returns:
        The name, filled in.

    Raises:
        ValueError: If it has an unknown field.

    Examples:
        >>> now = tfio.storage.Timestamp(epoch=3)
        >>> tfio.storage.format_name_with_dist_and_time("ep{epoch}.ckpt", "first", now)
        'ep3.ckpt'
    """
    return format_name_with_dist(format_str, run_name, **{**_time_fields(timestamp), **extra})


def _files_in(folder: urls.PathLike) -> list[str]:
    location = locate(folder)
    try:
        entries = listing.contents(location, True)
    except FileNotFoundError:
        return []
    return sorted(info.key[len(as_folder(location.key)) :] for info in entries if not info.is_dir)


def ensure_folder_is_empty(folder: urls.PathLike) -> None:
    """Checks that no file lies anywhere below a folder. Hidden names do not count.

    Args:
        folder: A path or URL.

    Raises:
        FileExistsError: If one does.

    Examples:
        >>> tfio.storage.ensure_folder_is_empty("runs/first")
    """
    for path in _files_in(folder):
        if not any(name.startswith(".") for name in path.split("/")):
            raise FileExistsError(
                f"{urls.redact(folder)}: is not empty, it holds {path}. Choose another folder."
            )


def ensure_folder_has_no_conflicting_files(
    folder: urls.PathLike, filename: str, timestamp: Timestamp
) -> None:
    """Checks that a run which goes on from some point would write over no checkpoint.

    Args:
        folder: A path or URL.
        filename: The name of the checkpoints, with fields such as `{epoch}`.
        timestamp: The point from which the run goes on.

    Raises:
        FileExistsError: If a file with such a name is from a later point.

    Examples:
        >>> now = tfio.storage.Timestamp(epoch=3)
        >>> tfio.storage.ensure_folder_has_no_conflicting_files("runs", "ep{epoch}.ckpt", now)
    """
    now = _time_fields(timestamp)
    pattern = _pattern_of(filename, now)
    for path in _files_in(folder):
        match = pattern.match(path)
        if match and _is_later({k: float(v) for k, v in match.groupdict().items()}, now, filename):
            raise FileExistsError(
                f"{urls.redact(urls.join(folder, path))}: is later than epoch {now['epoch']}, "
                f"batch {now['batch']}, and could be overwritten. Resume from it, or move it."
            )


def _pattern_of(filename: str, now: dict[str, float]) -> re.Pattern[str]:
    pattern = ""
    for text, field, _, _ in string.Formatter().parse(filename):
        pattern += re.escape(text)
        digits = r"\d+(?:\.\d+)?(?:e[+-]\d+)?" if field and field.endswith("_wct") else r"\d+"
        if field in now and f"(?P<{field}>" not in pattern:
            pattern += f" *(?P<{field}>{digits})"
        elif field in now or field in ranks.FIELDS:
            pattern += f" *{digits}"
        elif field is not None:
            pattern += ".*?"
    # TensorFlow's checkpoints are a prefix of several files, and a SavedModel is a folder.
    return re.compile(pattern + r"(?:$|/|\.index$|\.data-\d+-of-\d+$)")


def _is_later(then: dict[str, float], now: dict[str, float], filename: str) -> bool:
    same_epoch = then.get("epoch", now["epoch"]) == now["epoch"]
    # Compared as it would be written, or a time rounded up would be later than itself.
    specs = {field: spec for _, field, spec, _ in string.Formatter().parse(filename)}
    counters = _SINCE_START + (_SINCE_EPOCH if same_epoch else ())
    return any(then[n] > float(format(now[n], specs[n] or "")) for n in counters if n in then)
