"""Trains a classifier on a folder that has a folder of pictures for each class.

Run it again after a crash, and it ends with the same weights, though its crops are random.
"""

from __future__ import annotations

import argparse
from typing import Any

import keras
import tensorflow as tf

import tensorflow_io as tfio

SIZE = (64, 64)


def augment(image: tf.Tensor, label: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    return tf.image.random_brightness(image, 0.1), label


def pipeline(url: str) -> tuple[Any, Any]:
    def sides(**crop: Any) -> Any:
        photos = tfio.IODataset.from_image_files(url, SIZE, labels=True, dtype=tf.float32, **crop)
        return photos.split([0.8, 0.2], stratify=lambda image, label: label)

    # A file is on the same side of both splits.
    train, validation = sides(crop="random", flip=True)[0], sides(crop="center")[1]
    return train.global_shuffle(seed=1).map(augment).batch(16), validation.batch(256)


def make_model(classes: int) -> keras.Model:
    layers = [keras.layers.Conv2D(width, 3, 2, activation="relu") for width in (16, 32, 32)]
    model = keras.Sequential([*layers, keras.layers.GlobalAveragePooling2D()])
    model.add(keras.layers.Dense(classes, "softmax"))
    model.compile(keras.optimizers.Adam(0.003), "sparse_categorical_crossentropy", metrics=["acc"])
    return model


def train(url: str, checkpoint_dir: str, epochs: int) -> keras.Model:
    keras.utils.set_random_seed(0)
    batches, validation = pipeline(url)
    model = make_model(len(batches.class_names))
    run: dict[str, Any] = {"checkpoint_dir": checkpoint_dir, "save_every_steps": 20}
    tfio.fit(model, batches, **run, epochs=epochs, validation_data=validation, verbose=2)
    return model


def main() -> keras.Model:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url", help="the folder, on any store")
    parser.add_argument("checkpoint_dir", help="a folder for this run alone")
    parser.add_argument("--epochs", type=int, default=10)
    return train(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()
