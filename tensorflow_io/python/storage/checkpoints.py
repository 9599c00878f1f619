"""Naming checkpoints, and making sure that a run does not write over another's."""

from __future__ import annotations

import dataclasses
import datetime
import re
import string
from typing import Any

from tensorflow_io.python.storage import listing, ranks, urls
from tensorflow_io.python.storage.registry import locate
from tensorflow_io.python.storage.store import as_folder

_TAR = re.compile(r"\.(tar(\.(gz|bz2|xz|lzma|lz4|zst))?|tgz|tbz2|txz)$")
_SINCE_START = ("epoch", "batch", "sample", "token", "total_wct")
_SINCE_EPOCH = ("batch_in_epoch", "sample_in_epoch", "token_in_epoch", "epoch_wct")


@dataclasses.dataclass(frozen=True)
class Timestamp:
    """How far training has come. The `_wct` fields are wall-clock times, or seconds."""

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
    """Whether the name is that of a tar archive, compressed or not."""
    return bool(_TAR.search(urls.basename(name)))


def format_name_with_dist(format_str: str, run_name: str, **extra: Any) -> str:
    """Fills in `{run_name}`, `{rank}`, `{local_rank}`, `{world_size}`, `{local_world_size}`,
    `{node_rank}` and the names in `extra`."""
    fields = {"run_name": run_name, **ranks.current(), **extra}
    try:
        return format_str.format(**fields)
    except (KeyError, IndexError) as error:
        raise ValueError(
            f"{urls.redact(format_str)}: cannot fill in {error}. Known: {', '.join(fields)}."
        ) from None


def format_name_with_dist_and_time(
    format_str: str, run_name: str, timestamp: Timestamp, **extra: Any
) -> str:
    """Like `format_name_with_dist`, and each field of `timestamp` too; times are in seconds."""
    return format_name_with_dist(format_str, run_name, **{**_time_fields(timestamp), **extra})


def _files_in(folder: urls.PathLike) -> list[str]:
    location = locate(folder)
    try:
        entries = listing.contents(location, True)
    except FileNotFoundError:
        return []
    return sorted(info.key[len(as_folder(location.key)) :] for info in entries if not info.is_dir)


def ensure_folder_is_empty(folder: urls.PathLike) -> None:
    """Raises FileExistsError if a file is anywhere below `folder`. Hidden names do not count."""
    for path in _files_in(folder):
        if not any(name.startswith(".") for name in path.split("/")):
            raise FileExistsError(
                f"{urls.redact(folder)}: is not empty, it holds {path}. Choose another folder."
            )


def ensure_folder_has_no_conflicting_files(
    folder: urls.PathLike, filename: str, timestamp: Timestamp
) -> None:
    """Raises FileExistsError if a file named by the format `filename` is later than `timestamp`.

    A run that went on from `timestamp` could write over such a file.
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
