"""tfio verify."""

from __future__ import annotations

import collections
import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import click

from tensorflow_io.python.cli import _advice, _tables

_FILES_AT_ONCE = 4
_NAMED = 3


@dataclasses.dataclass
class _Verdict:
    name: str
    rows: int = 0
    #: The type of each column.
    types: dict[str, str] = dataclasses.field(default_factory=dict)
    fault: str = ""


@click.command()
@click.argument("urls", nargs=-1, required=True)
@click.option("--progress/--no-progress", default=None, help="By default, only on a terminal.")
@_tables.format_options
def command(urls: Sequence[str], progress: bool | None, **reading: Any) -> int:
    """Read all the data, and report damaged files and columns that differ between files.

    Besides tables it checks pictures, sound, video, DICOM, FASTQ and HDF5. It exits with 1 if it
    finds a fault.

    Example: tfio verify s3://my-bucket
    """
    import tqdm

    from tensorflow_io.python.cli import _samples
    from tensorflow_io.python.storage.workers import map_ahead

    files: Sequence[Any] | None = _samples.find(urls, reading)
    read = _decode if (are_samples := bool(files)) else _read
    if not files:
        files, reading = _tables.find_files(urls, **reading)
        reading["format"] = reading["format"] or _usual_format(files)
    hidden = None if progress is None else not progress
    total, good = sum(file.size for file in files), []
    with tqdm.tqdm(total=total, unit="B", unit_scale=True, disable=hidden) as bar:
        for verdict in map_ahead(
            lambda file: read(file, reading, bar.update), files, _FILES_AT_ONCE
        ):
            if verdict.fault:
                fault = _advice.in_flags(verdict.fault, click.get_current_context().command)
                bar.write(_tables.printable(f"damaged: {fault}"))
            else:
                good.append(verdict)
    drift = list(_drift(good))
    for line in drift:
        click.echo(_tables.printable(f"drift: {line}"))
    damaged = len(files) - len(good)
    counts = f"{sum(each.rows for each in good)} good rows, {damaged} damaged, {len(drift)} drifts"
    if are_samples:
        unchecked = [each.name for each in good if not each.rows]
        if unchecked:
            click.echo(_tables.printable(f"not checked: {_some_of(unchecked)}"))
        counts = f"{len(good) - len(unchecked)} good, {damaged} damaged"
    click.echo(f"{'FAILED' if damaged or drift else 'OK'}: {len(files)} files, {counts}")
    return int(bool(damaged or drift))


def _usual_format(files: Sequence[Any]) -> str | None:
    """Told for all at once, since by itself a damaged file may pass for CSV."""
    from tensorflow_io.python.sources.files import detection

    named = collections.Counter(detection.by_suffix(file.suffix) for file in files)
    step = max(1, len(files) // 32)
    found: collections.Counter[str] = collections.Counter()
    for file in files[::step]:
        try:
            found[detection.detect(file)] += 1
        except (ValueError, EOFError):
            continue
    usual = max(found, key=lambda name: (found[name], named[name]), default=None)
    # A zip archive may hold tables of any format.
    return None if usual == "zip" else usual


def _read(file: Any, reading: dict[str, Any], advance: Callable[[float], Any]) -> _Verdict:
    verdict, shown = _Verdict(file.name), 0
    try:
        table = _tables.open_with([file.url], reading)
        for part, columns in _tables.batches(table):
            verdict.rows += len(columns[0])
            reached = file.size * part // len(table.part_rows)
            advance(reached - shown)
            shown = reached
        verdict.types = {leaf.name: leaf.type for leaf in table.schema}
    except (ValueError, FileNotFoundError) as error:
        verdict.fault = str(error) if file.name in str(error) else f"{file.name}: {error}"
    advance(file.size - shown)
    return verdict


def _decode(file: Any, _: dict[str, Any], advance: Callable[[float], Any]) -> _Verdict:
    """Counts a sample as one row. A note or a list of labels beside it has none."""
    from tensorflow_io.python.cli import _samples
    from tensorflow_io.python.sources.files import detection

    verdict = _Verdict(file.name)
    try:
        # Among files of unequal arrays, one that is damaged or a table is checked alike.
        is_hdf5 = detection.by_suffix(file.suffix) == "hdf5"
        if kind := "HDF5" if is_hdf5 else _samples.kind_of(file):
            _samples.describe(file, kind, decodes_all=True)
            verdict.rows = 1
    except (ValueError, FileNotFoundError) as error:
        verdict.fault = str(error)
    advance(file.size)
    return verdict


def _some_of(names: Sequence[str]) -> str:
    return ", ".join(names[:_NAMED]) + f" and {len(names) - _NAMED} more" * (len(names) > _NAMED)


def _drift(verdicts: Sequence[_Verdict]) -> Iterator[str]:
    """How files differ from most of the others, column by column."""
    for column in dict.fromkeys(name for each in verdicts for name in each.types):
        files: dict[str, list[str]] = collections.defaultdict(list)
        for each in verdicts:
            kind = each.types.get(column, "absent")
            # Text with no values in a column has not shown its type.
            if not kind.startswith("null") and (each.rows or each.types):
                files[kind].append(each.name)
        usual = max(files, key=lambda kind: len(files[kind]), default="")
        for kind, names in files.items():
            if kind != usual:
                yield (
                    f"column {column!r} is {kind} in {_some_of(names)}, "
                    f"but {usual} in {len(files[usual])} files"
                )
