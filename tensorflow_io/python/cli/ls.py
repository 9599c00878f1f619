from __future__ import annotations

import click

from tensorflow_io.python import storage
from tensorflow_io.python.cli._matches import matches, show


@click.command("ls")
@click.argument("urls", nargs=-1)
@click.option("-l", "--long", is_flag=True, help="Show each size in bytes, and time in UTC.")
@click.option("-r", "-R", "--recursive", is_flag=True, help="List folders within folders too.")
def command(urls: tuple[str, ...], long: bool, recursive: bool) -> None:
    """List folders, files or the matches of a glob."""
    for url in urls or ["."]:
        for match in matches([url]):
            opened = match.is_dir and (recursive or storage.isdir(url))
            for entry in storage.scan(match.url, recursive=recursive) if opened else [match]:
                show(entry, long)
