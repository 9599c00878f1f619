from __future__ import annotations

import click

from tensorflow_io.python.storage import redact
from tensorflow_io.python.storage.runs import find_runs


@click.command("runs")
@click.argument("logdir")
def command(logdir: str) -> None:
    """List the TensorBoard runs in a folder: name, tab, location.

    Example: tfio runs s3://my-bucket/logs
    """
    for name, folder in find_runs(logdir).items():
        click.echo(f"{name}\t{redact(folder)}")
