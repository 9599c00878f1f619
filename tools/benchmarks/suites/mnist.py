"""The README's pipeline on Fashion-MNIST: build it and drain three epochs, gunzip included."""

from __future__ import annotations

import contextlib
import functools
import gzip
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from tools.benchmarks.suites import Case, Checked, Contender, Job
from tools.servers import install

REQUIREMENTS: list[str] = []
EXTRAS: list[str] = []

FOLDER = install.fashion_mnist()
IMAGES, LABELS = FOLDER / "train-images-idx3-ubyte.gz", FOLDER / "train-labels-idx1-ubyte.gz"


@contextlib.contextmanager
def prepare(folder: Path) -> Iterator[dict[str, str]]:
    if not IMAGES.exists():
        sys.exit(f"{IMAGES} is missing. Install dataset-fashion-mnist, or set FASHION_MNIST_DIR.")
    yield {}


def _pipeline(source: Callable[[], Any], batch_first: bool = False) -> Job:
    import tensorflow as tf

    # TensorFlow sets up its runtime, tf.data and AutoGraph at first use, whatever the source.
    list(tf.data.Dataset.range(2).map(lambda number: number + 1))

    def to_float(images: Any, labels: Any) -> Any:
        return tf.image.convert_image_dtype(images, tf.float32), labels

    def job() -> Checked:
        rows = source().shuffle(1024)
        batches = rows.batch(32).map(to_float) if batch_first else rows.map(to_float).batch(32)
        return Checked(sum(1 for _ in range(3) for _ in batches), lambda: batches)

    return job


def from_mnist(folder: Path) -> Job:
    from tensorflow_io import IODataset

    return _pipeline(lambda: IODataset.from_mnist(str(IMAGES), str(LABELS)))


def from_tensor_slices(folder: Path, batch_first: bool = False) -> Job:
    import numpy as np
    import tensorflow as tf

    def load() -> Any:
        images = np.frombuffer(gzip.decompress(IMAGES.read_bytes()), np.uint8, offset=16)
        labels = np.frombuffer(gzip.decompress(LABELS.read_bytes()), np.uint8, offset=8)
        return tf.data.Dataset.from_tensor_slices((images.reshape(-1, 28, 28), labels))

    return _pipeline(load, batch_first)


CASES = [
    Case(
        "Fashion-MNIST, three epochs of `shuffle(1024).map(to float).batch(32)`",
        [
            Contender("This library", from_mnist),
            Contender("tensorflow-io 0.37.1", from_mnist, old=True, goal=15),
            Contender("NumPy + `from_tensor_slices`", from_tensor_slices, goal=4),
            Contender(
                "NumPy, with `batch` before `map`",
                functools.partial(from_tensor_slices, batch_first=True),
            ),
        ],
        ordered=False,
        headline=True,
        quoted="The README's MNIST pipeline",
    )
]
