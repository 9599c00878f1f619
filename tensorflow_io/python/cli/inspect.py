"""tfio inspect."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

import click

from tensorflow_io.python.cli import _tables

_CELL_WIDTH = 32
_FILES_TRIED = 100


@click.command()
@click.argument("urls", nargs=-1, required=True)
@click.option(
    "-n",
    "--rows",
    type=click.IntRange(0),
    default=5,
    help="How many rows or files to show: 5, or 16 in a plot.",
)
@click.option("--no-count", is_flag=True, help="Do not read the files through to count the rows.")
@click.option(
    "--plot",
    metavar="[PNG]",
    is_flag=False,
    flag_value="samples.png",
    help="Draw the first pictures or sounds instead, to this file or to samples.png.",
)
@_tables.reading_options
def command(
    urls: Sequence[str], rows: int, no_count: bool, plot: str | None, **reading: Any
) -> None:
    """Show what files hold: a table's columns and first rows, or the facts of other files.

    Besides tables it knows pictures, sound, video, DICOM, FASTQ and HDF5.

    Example: tfio inspect clicks.csv -n 3
    """
    from tensorflow_io.python.cli import _plot, _samples

    if plot:
        source = click.get_current_context().get_parameter_source("rows")
        count = 16 if source is click.core.ParameterSource.DEFAULT else rows
        return _plot.plot(urls, plot, count, reading)
    if files := _samples.find(urls, reading):
        return _inspect_samples(files, rows)
    import numpy as np

    table = _tables.open_table(urls, **reading)
    total = None if None in table.part_rows else sum(table.part_rows)
    shown: list[Sequence[str]] = []
    seen = 0
    for _, columns in _tables.batches(table):
        seen += len(columns[0])
        if len(shown) < rows:
            first = np.arange(len(columns[0])) < rows - len(shown)
            shown += zip(*(_texts(cells.where(first)) for cells in columns), strict=True)
        if len(shown) >= rows and (total is not None or no_count):
            break
    else:
        total = seen

    click.echo(f"format: {table.format}")
    click.echo(f"files:  {len(table.files)}")
    click.echo(f"rows:   {'not counted' if total is None else total}\n")
    schema = [(".".join(path), leaf.type, _tensor(leaf)) for path, leaf in table.columns]
    _print([("column", "type", "tensor"), *schema])
    if shown:
        click.echo()
        _print([[name for name, _, _ in schema], *shown])


def _inspect_samples(files: Sequence[Any], count: int) -> None:
    from tensorflow_io.python.cli import _samples

    shown = [(file, kind) for file in files[:_FILES_TRIED] if (kind := _samples.kind_of(file))]
    click.echo(f"format: {', '.join(sorted({kind for _, kind in shown})) or 'mixed'}")
    click.echo(f"files:  {len(files)}\n")
    rows = [
        (file.name if number == 0 else "", line)
        for file, kind in shown[:count]
        for number, line in enumerate(_samples.describe(file, kind, decodes_all=False))
    ]
    _print([("file", "holds"), *rows])


def _tensor(leaf: Any) -> str:
    ragged = "ragged " if leaf.ragged_rank else ""
    return f"{ragged}{leaf.dtype} {list(leaf.levels)}"


def _texts(cells: Any) -> list[str]:
    def shortened(value: Any) -> Any:
        if isinstance(value, list):
            return [shortened(item) for item in value[:_CELL_WIDTH]]
        if isinstance(value, float):
            return float(f"{value:.7g}")
        if isinstance(value, bytes):
            try:
                return value.decode()
            except UnicodeDecodeError:
                return f"<{len(value)} bytes>"
        return value

    texts = (json.dumps(shortened(x), ensure_ascii=False, default=str) for x in cells.to_list())
    return [text if len(text) <= _CELL_WIDTH else text[: _CELL_WIDTH - 3] + "..." for text in texts]


def _print(rows: Sequence[Sequence[str]]) -> None:
    rows = [list(map(_tables.printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        click.echo("  ".join(map(str.ljust, row, widths)).rstrip())
