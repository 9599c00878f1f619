"""Checks in seconds that an installation works: each way in which the library meets TensorFlow.

It needs fsspec and the extras `arrow` and `audio`, and no network.
"""

from __future__ import annotations

import gzip
import struct
import tempfile
from pathlib import Path

import fsspec
import numpy as np
import tensorflow as tf

import tensorflow_io as tfio


def native_source(folder: Path) -> None:
    pixels = np.arange(240, dtype=np.uint8).reshape(60, 2, 2)
    path = folder / "images.gz"
    path.write_bytes(gzip.compress(struct.pack(">4I", 0x803, 60, 2, 2) + pixels.tobytes()))

    def pipeline(rows: tf.data.Dataset) -> tf.data.Dataset:
        return rows.shuffle(16, seed=1).map(lambda x: tf.cast(x, tf.float32) / 2).batch(6)

    expected = list(pipeline(tf.data.Dataset.from_tensor_slices(pixels)))
    iterator = iter(pipeline(tfio.IODataset.from_mnist(str(path))))
    np.testing.assert_array_equal(next(iterator), expected[0])
    checkpoint = tf.train.Checkpoint(iterator=iterator)
    saved = checkpoint.write(str(folder / "iterator"))
    np.testing.assert_array_equal(list(iterator), expected[1:])
    checkpoint.read(saved)
    np.testing.assert_array_equal(list(iterator), expected[1:])


def python_source(folder: Path) -> None:
    columns = {"x": np.linspace(0, 1, 32, dtype=np.float32), "name": ["a", "é" * 40] * 16}
    path = str(folder / "table.parquet")
    tfio.write(tf.data.Dataset.from_tensor_slices(columns), path)
    table = tfio.read(path)
    assert next(iter(table.batch(2)))["name"].numpy().tolist() == [b"a", ("é" * 40).encode()]

    model = tf.keras.Sequential([tf.keras.Input((1,)), tf.keras.layers.Dense(1)])
    model.compile("sgd", "mse")
    pairs = table.map(lambda row: (row["x"][None], row["x"])).batch(8)
    losses = model.fit(pairs, epochs=2, shuffle=False, verbose=0).history["loss"]
    assert losses[1] < losses[0], losses


def file_system(folder: Path) -> None:
    tf.io.write_file("memory://smoke/file", b"contents")
    assert fsspec.filesystem("memory").cat("/smoke/file") == b"contents"
    assert tf.io.read_file("memory://smoke/file").numpy() == b"contents"


def audio(folder: Path) -> None:
    samples = (np.sin(np.arange(1600) / 9) * 9000).astype(np.int16)[:, None]
    flac = tfio.audio.encode_flac(samples, 16000)
    np.testing.assert_array_equal(tfio.audio.decode_flac(flac, dtype=tf.int16), samples)
    halved = tfio.audio.resample(samples.astype(np.float32), 16000, 8000)
    np.testing.assert_allclose(halved[200:600], samples[400:1200:2], atol=2)


def errors(folder: Path) -> None:
    with np.testing.assert_raises_regex(tf.errors.NotFoundError, "absent"):
        tfio.IODataset.from_mnist(str(folder / "absent"))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for check in (native_source, python_source, file_system, audio, errors):
            check(Path(folder))
    from tensorflow_io.python.ops.runtime import library

    print(f"{library.path} works on TensorFlow {tf.__version__}")


if __name__ == "__main__":
    main()
