"""Trains a small Keras model on MNIST files, read by URL.

With no argument it needs no network: it generates some digits and serves them on loopback.
"""

from __future__ import annotations

import argparse
import contextlib
import functools
import gzip
import http.server
import struct
import sys
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tensorflow as tf

import tensorflow_io as tfio

# The strokes of a seven-segment display, as (top, bottom, left, right), and those of each digit.
STROKES = [(4, 7, 8, 20), (4, 15, 17, 20), (13, 24, 17, 20), (21, 24, 8, 20), (13, 24, 8, 11)]
STROKES += [(4, 15, 8, 11), (13, 16, 8, 20)]
DIGITS = ["012345", "12", "01643", "01623", "5612", "05623", "054326", "012", "0123456", "056123"]


def load(root: str, split: str) -> tfio.IODataset:
    names = [f"{root.rstrip('/')}/{split}-{part}-ubyte" for part in ("images-idx3", "labels-idx1")]
    # Browsers and archive tools often unpack the files, and drop the suffix.
    images, labels = (name if Path(name).is_file() else f"{name}.gz" for name in names)
    return tfio.IODataset.from_mnist(images, labels)


def to_float(image: tf.Tensor, label: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    return tf.image.convert_image_dtype(image, tf.float32), label


def train(root: str) -> float:
    # Without the repeat, a set of under 32,000 rows would run out.
    training = load(root, "train").shuffle(1024).repeat().map(to_float).batch(32)
    testing = load(root, "t10k").map(to_float).batch(1000)
    training.explain()

    layers = tf.keras.layers
    model = tf.keras.Sequential(
        [
            tf.keras.Input(training.element_spec[0].shape[1:]),
            layers.Flatten(),
            layers.Dense(512, activation="relu"),
            layers.Dropout(0.2),
            layers.Dense(10, activation="softmax"),
        ]
    )
    model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
    model.fit(training, epochs=5, steps_per_epoch=200, shuffle=False, verbose=2)
    return model.evaluate(testing, verbose=0)[1]


def write_digits(folder: Path, split: str, count: int) -> None:
    random = np.random.default_rng(count)
    labels = random.integers(0, 10, count, np.uint8)
    images = random.integers(0, 90, (count, 28, 28), np.uint8)
    for image, label in zip(images, labels, strict=True):
        down, across = random.integers(-3, 4, 2)
        for top, bottom, left, right in (STROKES[int(stroke)] for stroke in DIGITS[label]):
            ink = random.integers(120, 256)
            image[top + down : bottom + down, left + across : right + across] = ink
    for part, array in (("images-idx3", images), ("labels-idx1", labels)):
        data = struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape) + array.tobytes()
        (folder / f"{split}-{part}-ubyte.gz").write_bytes(gzip.compress(data, 1))


@contextlib.contextmanager
def generated_digits() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        write_digits(Path(folder), "train", 8000)
        write_digits(Path(folder), "t10k", 1000)
        handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
        with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            url = f"http://127.0.0.1:{server.server_port}/"
            print(f"These digits are generated, not the real MNIST. Serving them at {url}")
            try:
                yield url
            finally:
                server.shutdown()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", nargs="?", help="the URL or folder that holds the four MNIST files")
    given = parser.parse_args().root
    tf.keras.utils.set_random_seed(0)
    with contextlib.nullcontext(given) if given else generated_digits() as root:
        try:
            print(f"Test accuracy: {train(root):.1%}")
        except tf.errors.OpError as error:
            sys.exit(error.message)


if __name__ == "__main__":
    main()
