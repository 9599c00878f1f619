from __future__ import annotations

import click

from tensorflow_io.python.storage import cache


@click.command("cache")
@click.option("--clear", is_flag=True, help="Remove every download that is not under way.")
def command(clear: bool) -> None:
    """Show the cache of downloads, least recently used first.

    Example: tfio cache --clear
    """
    if clear:
        cache.shrink(0)
    entries = cache.entries()
    for entry in entries:
        click.echo(f"{entry.size:>12}  {entry.url}")
    used = sum(entry.size for entry in entries)
    click.echo(f"{cache.folder()}: {len(entries)} files, {used} of {cache.limit_bytes()} bytes")
