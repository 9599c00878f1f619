from __future__ import annotations

import click

from tensorflow_io.python import storage
from tensorflow_io.python.cli._matches import show

_SHOWN = 20


@click.command("check")
@click.argument("url")
def command(url: str) -> None:
    """Check that URL holds files, and that they can be read.

    URL is a file, a folder, a prefix or a glob. Fails if nothing is there or access is denied.

    Example: tfio check s3://my-bucket
    """
    entries = storage.list_objects(url)
    # The right to list does not bring the right to read.
    sample = next((entry for entry in entries if entry.size), entries[0])
    storage.read_range(sample.url, 0, 1)
    for entry in entries[:_SHOWN]:
        show(entry, long=True)
    if len(entries) > _SHOWN:
        click.echo(f"... and {len(entries) - _SHOWN} more")
    click.echo(f"OK: {len(entries)} files, {sum(entry.size for entry in entries)} bytes")
