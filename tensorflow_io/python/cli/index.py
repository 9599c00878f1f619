"""tfio index."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import click

from tensorflow_io.python.cli import _tables


@click.command()
@click.argument("urls", nargs=-1, required=True)
@_tables.reading_options
def command(urls: Sequence[str], **reading: Any) -> None:
    """Store a table's columns and row counts beside its files.

    Workers then start without opening each file. Give the options that they read with. Run it
    again after adding files; until then, readers open only the new ones.

    Example: tfio index s3://my-bucket/clicks.csv
    """
    from tensorflow_io.python import storage
    from tensorflow_io.python.sources import index

    with index.recording() as entries:
        table = _tables.open_table(urls, **reading).indexed()
    url = table.surveyor.store_beside_data(entries)
    click.echo(f"{storage.redact(url)}: indexed {len(table.files)} files")
