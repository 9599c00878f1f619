"""tfio stats."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

import click

from tensorflow_io.python.cli import _tables


@click.command()
@click.argument("urls", nargs=-1, required=True)
@_tables.reading_options
def command(urls: Sequence[str], **reading: Any) -> None:
    """Print each column's count, nulls, range, mean, variance and vocabulary.

    Example: tfio stats clicks.csv --columns age,city
    """
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    import tensorflow as tf

    from tensorflow_io.python.ops.api.read import read

    arguments = _tables.arguments(**reading)
    options = arguments.pop("options")
    try:
        click.echo(read(list(urls), **arguments, **options, decode=False).stats())
    except tf.errors.OpError as error:
        raise ValueError(error.message) from error
    except TypeError as error:
        raise ValueError(str(error)) from error
