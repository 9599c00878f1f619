from __future__ import annotations

import os

import click

from tensorflow_io.python import storage
from tensorflow_io.python.cli._matches import matches


@click.command("rm")
@click.argument("urls", nargs=-1, required=True)
@click.option("-r", "-R", "--recursive", is_flag=True, help="Remove folders and all in them.")
def command(urls: tuple[str, ...], recursive: bool) -> None:
    """Remove files, or the matches of a glob.

    Example: tfio rm 's3://my-bucket/*.csv'
    """
    entries = {entry.url: entry for entry in matches(urls)}
    for url, entry in entries.items():
        if entry.is_dir and not recursive and not os.path.islink(url):
            raise click.ClickException(f"{storage.redact(url)}: is a folder. Add -r to remove it.")
    removed: tuple[str, ...] = ()
    for url in sorted(entries):
        # A glob can match a folder and also what is in it, or what a link in it leads to.
        if url.startswith(removed):
            continue
        if not entries[url].is_dir:
            storage.remove(url)
        else:
            removed += (f"{url}/",)
            storage.rmtree(url)
