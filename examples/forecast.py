"""Forecasts a week of each store's sales from the four weeks before it.

The table needs the columns `store` and `sales`, with each store's days in order. Run it again after
a crash, and it ends with the same weights, though its augmentation is random.
"""

from __future__ import annotations

import argparse
from typing import Any

import keras
import tensorflow as tf

import tensorflow_io as tfio

PAST, FUTURE = 28, 7


def past_and_future(window: dict[str, tf.Tensor]) -> tuple[tf.Tensor, tf.Tensor]:
    sales = tf.cast(window["sales"], tf.float32)
    sales /= 1 + tf.reduce_mean(sales[:PAST])
    return sales[:PAST], sales[PAST:]


def with_noise(past: tf.Tensor, future: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    return past + tf.random.normal([PAST], stddev=0.05), future


def pipeline(url: str) -> tuple[Any, Any]:
    windows = tfio.read(url, columns=["store", "sales"]).windows(PAST + FUTURE, by="store")
    train, validation = windows.map(past_and_future).split([0.8, 0.2])
    return train.global_shuffle(seed=1).map(with_noise).batch(64), validation.batch(1024)


def train(url: str, checkpoint_dir: str, epochs: int) -> keras.Model:
    keras.utils.set_random_seed(0)
    batches, validation = pipeline(url)
    model = keras.Sequential([keras.layers.Dense(32, "relu"), keras.layers.Dense(FUTURE)])
    model.compile("adam", "mean_absolute_error")
    run: dict[str, Any] = {"checkpoint_dir": checkpoint_dir, "save_every_steps": 20}
    tfio.fit(model, batches, **run, epochs=epochs, validation_data=validation, verbose=2)
    return model


def main() -> keras.Model:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url", help="a file, folder or glob of tables")
    parser.add_argument("checkpoint_dir", help="a folder for this run alone")
    parser.add_argument("--epochs", type=int, default=3)
    return train(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()
