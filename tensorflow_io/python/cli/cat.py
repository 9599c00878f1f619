from __future__ import annotations

import shutil
import sys

import click

from tensorflow_io.python import storage
from tensorflow_io.python.cli._matches import matches


@click.command("cat")
@click.argument("urls", nargs=-1, required=True)
def command(urls: tuple[str, ...]) -> None:
    """Write files to standard output.

    Example: tfio cat s3://my-bucket/clicks.csv
    """
    for entry in matches(urls):
        with storage.open(entry.url, "rb") as file:
            shutil.copyfileobj(file, sys.stdout.buffer, 1 << 20)
