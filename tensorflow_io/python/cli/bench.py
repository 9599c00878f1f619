"""tfio bench."""

from __future__ import annotations

import os
import tempfile
import time
from collections.abc import Sequence
from typing import Any

import click

from tensorflow_io.python import storage
from tensorflow_io.python.cli import _tables
from tensorflow_io.python.extras import require
from tensorflow_io.python.storage.workers import map_ahead

_COPIES_AT_ONCE = 8
# Fetching is the limit if the store makes a read this many times slower than a local copy.
_SLOWER = 1.5


@click.command()
@click.argument("urls", nargs=-1, required=True)
@click.option("--batch-size", type=click.IntRange(1), default=1024, help="1024 by default.")
@click.option(
    "--sample-mb",
    type=click.FloatRange(0),
    default=256,
    help="Take files until they come to this much, and at least one; 256 by default.",
)
@_tables.reading_options
def command(urls: Sequence[str], batch_size: int, sample_mb: float, **reading: Any) -> None:
    """Report rows per second, and whether fetching or decoding is the limit.

    It reads the first files into batches of tensors twice: from their store, and from a temporary
    local copy.

    Example: tfio bench clicks.csv --batch-size 256
    """
    files, of_files = _tables.find_files(urls, **reading)
    sample: list[Any] = []
    size = 0
    while len(sample) < len(files) and (not sample or size < sample_mb * 1e6):
        sample.append(files[len(sample)])
        size += sample[-1].size
    is_whole = len(sample) == len(files)
    tf = require("tensorflow", "tensorflow-cpu")
    from tensorflow_io.python.ops.api.read import read

    def batches(where: Any) -> Any:
        arguments = _tables.arguments(**reading) if where == list(urls) else dict(of_files)
        return read(where, **arguments.pop("options"), **arguments, decode=False).batch(batch_size)

    def timed(where: Any) -> tuple[int, float]:
        start, rows = time.perf_counter(), 0
        for batch in batches(where):
            rows += tf.nest.flatten(batch)[0].shape[0]
        return rows, time.perf_counter() - start

    with tempfile.TemporaryDirectory(prefix="tfio-bench-") as folder:
        start = time.perf_counter()
        _copy(sample, f"{folder}/first")
        copying = time.perf_counter() - start
        try:
            # The first read also pays for imports. A new name then leaves nothing cached.
            next(iter(batches(f"{folder}/first/*")), None)
            os.rename(f"{folder}/first", f"{folder}/copy")
            rows, stored = timed(list(urls) if is_whole else [each.url for each in sample])
            _, local = timed(f"{folder}/copy/*")
        except (tf.errors.OpError, TypeError) as error:
            message = getattr(error, "message", str(error))
            raise ValueError(f"{message} `tfio verify` names each damaged file.") from None

    click.echo(f"sample:     {len(sample)} of {len(files)} files, {size / 1e6:.1f} MB, {rows} rows")
    click.echo(f"read:       {rows / stored:,.0f} rows/s")
    click.echo(f"local copy: {rows / local:,.0f} rows/s")
    click.echo(f"transfer:   {size / 1e6 / copying:,.1f} MB/s")
    if stored > _SLOWER * local and sample[0].remote:
        click.echo("limit:      fetching. Read fewer columns, use larger files, or a nearer store.")
    else:
        click.echo("limit:      decoding. Read fewer columns, use more cores, or a binary format.")


def _copy(files: Sequence[Any], folder: str) -> None:
    def copy(numbered: tuple[int, Any]) -> None:
        number, file = numbered
        *above, name = (file.name.partition("?")[0] if file.remote else file.name).split("/")
        # Hive's folders are columns.
        path = os.path.join(folder, *(each for each in above if "=" in each), f"{number}-{name}")
        os.makedirs(os.path.dirname(path), exist_ok=True)
        storage.copy(file.url, path)

    list(map_ahead(copy, enumerate(files), _COPIES_AT_ONCE))
