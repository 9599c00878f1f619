"""The global shuffle, the cost of tfio.fit's saves, and opening many files."""

from __future__ import annotations

import contextlib
import functools
import io
import os
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from tools.benchmarks.suites import Case, Contender, Job, mnist

REQUIREMENTS = ["boto3", "pytest"]

ROWS, LABELS, GROUP_ROWS, BATCH = 1_024_000, 1000, 4096, 256
FILES = 5000


@contextlib.contextmanager
def prepare(folder: Path) -> Iterator[dict[str, str]]:
    import numpy as np
    import pyarrow as pa
    from pyarrow import parquet

    from tests.support.fault_proxy import latency_process
    from tests.support.stores import S3Bucket
    from tools.servers import launch

    values = np.random.default_rng(0).random(GROUP_ROWS * 256, np.float32)
    x = pa.FixedSizeListArray.from_arrays(values, 256)
    schema = pa.schema({"label": pa.int64(), "x": x.type})
    with parquet.ParquetWriter(folder / "sorted.parquet", schema, use_dictionary=False) as writer:
        for first in range(0, ROWS, GROUP_ROWS):
            labels = np.arange(first, first + GROUP_ROWS) * LABELS // ROWS
            writer.write_table(pa.table([labels, x], schema=schema))

    (folder / "billion").mkdir()
    parquet.write_table(pa.table({"n": np.arange(1_000_000)}), folder / "million.parquet")
    for number in range(1000):
        os.link(folder / "million.parquet", folder / "billion" / f"{number:03}.parquet")

    parquet.write_table(
        pa.table({f"c{n}": values[:2000] for n in range(10)}), small := io.BytesIO()
    )
    with (
        mnist.prepare(folder),
        launch.running("minio") as server,
        latency_process(server.url, 0.02) as slow,
    ):
        bucket = S3Bucket(server)
        bucket.put_many({f"many/{n:05}.parquet": small.getvalue() for n in range(FILES)})
        yield {**server.environment, "BUCKET": bucket.url, "S3_ENDPOINT": slow}


def _read(folder: Path) -> Any:
    import tensorflow_io as tfio

    next(iter(tfio.read(folder / "million.parquet").global_shuffle(1).batch(2)))
    return tfio.read


def shuffled(shuffle: Callable[[Any], Any], budget: int | None, folder: Path) -> Job:
    import numpy as np

    if budget:
        os.environ["TFIO_MEMORY_BUDGET_BYTES"] = str(budget)
    read = _read(folder)

    def job() -> tuple[float, float]:
        batches = shuffle(read(folder / "sorted.parquet")).batch(BATCH)
        labels = [batch["label"].numpy() for batch in batches]
        return sum(map(len, labels)), float(np.mean([len(np.unique(each)) for each in labels]))

    return job


def skipping(count: int, folder: Path) -> Job:
    rows = _read(folder)(folder / "billion").global_shuffle(1)
    return lambda: len(next(iter(rows.skip(count).batch(BATCH)))["n"])


def training(save_every_steps: int | None, folder: Path) -> Job:
    import keras
    import tensorflow as tf

    import tensorflow_io as tfio

    def train(epochs: int, steps: int) -> float:
        rows = tfio.IODataset.from_mnist(mnist.IMAGES, mnist.LABELS).shuffle(1024).repeat()
        batches = rows.map(lambda x, y: (tf.image.convert_image_dtype(x, tf.float32), y)).batch(32)
        layers = keras.layers
        model = keras.Sequential([keras.Input((28, 28)), layers.Flatten()])
        for layer in (layers.Dense(512, "relu"), layers.Dropout(0.2), layers.Dense(10, "softmax")):
            model.add(layer)
        model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
        options: Any = {"epochs": epochs, "steps_per_epoch": steps, "shuffle": False, "verbose": 0}
        if save_every_steps:
            run = tempfile.mkdtemp(dir=".")
            tfio.fit(
                model, batches, checkpoint_dir=run, save_every_steps=save_every_steps, **options
            )
        else:
            model.fit(batches, **options)
        return int(model.optimizer.iterations)

    train(1, 1)  # Keras imports much at its first step.
    return lambda: train(*((1, 1000) if save_every_steps == 1000 else (5, 200)))


def listing(folder: Path) -> Job:
    from tensorflow_io import storage

    storage.stat(f"{os.environ['BUCKET']}/many/00000.parquet")
    return lambda: len(storage.listdir(f"{os.environ['BUCKET']}/many"))


def opening(folder: Path) -> Job:
    read = _read(folder)
    read(f"{os.environ['BUCKET']}/many/00000.parquet")
    return lambda: len(read(f"{os.environ['BUCKET']}/many").global_shuffle(1)) / 2000


def _shuffling(label: str, shuffle: Callable[[Any], Any], budget: int | None = None) -> Contender:
    return Contender(label, functools.partial(shuffled, shuffle, budget))


CASES = [
    Case(
        "An epoch of 1 GB of Parquet, sorted by 1,000 labels, in batches of 256",
        [
            _shuffling("`global_shuffle`", lambda rows: rows.global_shuffle(1)),
            _shuffling("The same with room for all", lambda rows: rows.global_shuffle(1), 2 << 30),
            _shuffling("`shuffle(10_000)`", lambda rows: rows.shuffle(10_000, seed=1)),
        ],
        score="Labels in a batch",
        max_rounds=2,
    ),
    Case(
        "The first batch of a billion shuffled rows in 1,000 files",
        [
            Contender("After `skip(999_000_000)`", functools.partial(skipping, 999_000_000)),
            Contender("After `skip(0)`", functools.partial(skipping, 0)),
        ],
    ),
    Case(
        "The MNIST example's 1,000 steps, on Fashion-MNIST",
        [
            Contender("`tfio.fit`, saving every 100 steps", functools.partial(training, 100)),
            Contender("`model.fit`", functools.partial(training, None), goal=1 / 1.1),
            Contender("`tfio.fit`, saving at the start and end", functools.partial(training, 1000)),
        ],
    ),
    Case(
        "5,000 Parquet files of ten columns on MinIO, with 20 ms added to each request",
        [Contender("Listing and opening them", opening), Contender("Listing alone", listing)],
        max_rounds=1,
    ),
]
