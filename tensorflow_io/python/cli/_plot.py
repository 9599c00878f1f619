"""tfio inspect --plot."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

import click

from tensorflow_io.python.cli import _samples, _tables

_PICTURES, _SOUNDS = (tuple(_samples.SUFFIXES[kind].split()) for kind in ("image", "sound"))


def plot(urls: Sequence[str], path: str, count: int, reading: dict[str, Any]) -> None:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    import tensorflow as tf

    try:
        _dataset(list(urls), _tables.arguments(**reading)).show(path, count)
    except tf.errors.OpError as error:
        raise ValueError(error.message) from error
    except TypeError as error:
        raise ValueError(str(error)) from error
    click.echo(f"Wrote {path}")


def _dataset(urls: list[str], arguments: dict[str, Any]) -> Any:
    """A folder of pictures or sounds, or else a table that holds or names some."""
    import tensorflow as tf

    from tensorflow_io.python import storage
    from tensorflow_io.python.ops.api.io_dataset import IODataset
    from tensorflow_io.python.ops.api.read import read
    from tensorflow_io.python.ops.readers.codecs import Audio, Image

    names = [storage.basename(each.url).lower() for each in storage.expand(urls)]
    # In their own order, the first files would all be of one class.
    if any(name.endswith(_PICTURES) for name in names):
        return IODataset.from_image_files(urls, labels=True).global_shuffle(0)
    if any(name.endswith(_SOUNDS) for name in names):
        return IODataset.from_audio_files(urls, rate=16000, labels=True).global_shuffle(0)
    options = arguments.pop("options")
    first: dict[str, Any] = next(iter(read(urls, **arguments, **options)), {})
    texts = {
        name: os.fsdecode(value.numpy()[-8:]).lower()
        for name, value in first.items()
        if isinstance(value, tf.Tensor) and value.dtype == tf.string and not value.shape.rank
    }
    codecs: dict[str, Any] = {x: Image() for x, y in texts.items() if y.endswith(_PICTURES)}
    codecs |= {x: Audio(16000) for x, y in texts.items() if y.endswith(_SOUNDS)}
    try:
        next(iter(named := read(urls, **arguments, **options, decode=codecs)), None)
    except tf.errors.InvalidArgumentError:
        # A table may keep the names of files whose bytes are in another of its columns.
        return read(urls, **arguments, **options)
    return named
