"""tfio convert."""

from __future__ import annotations

import mimetypes
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from typing import Any

import click

from tensorflow_io.python.cli import _tables

# What other programs keep tables in. Python's own list of file types has the rest.
_TABLE_SUFFIXES = {
    ".dat", ".db", ".dta", ".duckdb", ".mat", ".md", ".ods", ".pickle", ".pkl", ".rdata", ".rds",
    ".sas7bdat", ".sav", ".sql", ".sqlite", ".sqlite3", ".xlsb", ".xlsm", ".xlsx", ".yaml", ".yml",
}  # fmt: skip


@click.command()
@click.argument("sources", metavar="SRC...", nargs=-1, required=True)
@click.argument("destination", metavar="DST")
@click.option("--to", help="The format to write: parquet, arrow, csv, jsonl or tfrecord.")
@click.option("--rows-per-shard", type=click.IntRange(1), help="Write a folder of files this long.")
@click.option("--compression", help="A codec, such as gzip or zstd.")
@click.option("--overwrite", is_flag=True, help="Replace DST if it exists.")
@click.option("--progress/--no-progress", default=None, help="By default, only on a terminal.")
@_tables.reading_options
def command(
    sources: Sequence[str],
    destination: str,
    to: str | None,
    rows_per_shard: int | None,
    compression: str | None,
    overwrite: bool,
    progress: bool | None,
    **reading: Any,
) -> None:
    """Write a table in another format.

    DST is a file if its name ends as a format's does, and otherwise a folder of shards. With -,
    the table goes to standard output, as CSV unless --to says otherwise.

    Example: tfio convert clicks.csv clicks.parquet --overwrite
    """
    import tqdm

    from tensorflow_io.python.sources import locations
    from tensorflow_io.python.sources.columns.cells import Cells
    from tensorflow_io.python.sources.writing.shards import Destination

    is_piped = destination == "-"
    if is_piped and rows_per_shard:
        raise click.UsageError("Standard output takes one file. Leave out --rows-per-shard.")
    if is_piped:
        folder = click.get_current_context().with_resource(tempfile.TemporaryDirectory())
        destination = f"{folder}/table.{to or 'csv'}"
    _refuse_other_file_type(destination)
    url = locations.normalize(destination)
    target = Destination(url, to, compression, rows_per_shard, overwrite)
    table = _tables.open_table(sources, **reading)
    total = None if None in table.part_rows else sum(table.part_rows)
    hidden = None if progress is None else not progress
    rows = 0

    def batches(bar: Any) -> Iterator[Any]:
        nonlocal rows
        for _, columns in _tables.batches(table):
            yield [
                (path, cells.but(leaf=leaf))
                for (path, leaf), cells in zip(table.columns, columns, strict=True)
            ]
            rows += len(columns[0])
            bar.update(len(columns[0]))
        if not rows:
            yield [(path, Cells.nulls(leaf, 0)) for path, leaf in table.columns]

    with tqdm.tqdm(total=total, unit=" rows", unit_scale=True, disable=hidden) as bar:
        files = target.write(batches(bar))
    if is_piped:
        with open(files[0], "rb") as file:
            return shutil.copyfileobj(file, sys.stdout.buffer)
    count = f"{len(files)} files" if len(files) > 1 else "1 file"
    place = target.name if files == [url] else f"the folder {target.name}"
    click.echo(f"Wrote {rows} rows to {place} ({count}).", err=True)


def _refuse_other_file_type(destination: str) -> None:
    """Whoever names t.xlsx wants a spreadsheet, and not a folder of Parquet files."""
    from tensorflow_io.python import storage
    from tensorflow_io.python.sources.files import compression, detection

    suffix, _ = compression.split_suffix(storage.basename(destination))
    is_file_type = suffix in _TABLE_SUFFIXES or suffix in mimetypes.MimeTypes().types_map[True]
    if is_file_type and not detection.by_suffix(suffix) and not storage.isdir(destination):
        raise ValueError(
            f"{storage.redact(destination)}: {suffix} files cannot be written. End the name in "
            ".parquet, .arrow, .csv, .jsonl or .tfrecord, or in a slash for a folder of shards."
        )
