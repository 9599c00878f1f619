"""Trains a click model, with a split by user, vocabularies and as many clicks as other rows.

The table needs the columns `user`, `city` (text), `age` (a number) and `clicked` (a bool). Run it
again after a crash, and it ends with the same weights.
"""

from __future__ import annotations

import argparse
from typing import Any

import keras
import tensorflow as tf

import tensorflow_io as tfio


def labelled(row: dict[str, tf.Tensor]) -> tuple[Any, tf.Tensor]:
    return {"city": row["city"], "age": tf.cast(row["age"], tf.float32)}, row["clicked"]


def pipeline(url: str) -> tuple[Any, Any, Any]:
    rows = tfio.read(url, fill={"city": "unknown"}, nulls={"age": "drop"})
    train, validation = rows.split([0.9, 0.1], by="user")
    clicked = train.filter(lambda row: row["clicked"]).global_shuffle(seed=1).repeat()
    others = train.filter(lambda row: ~row["clicked"]).global_shuffle(seed=2)
    balanced = tfio.mix([clicked, others], weights=[1, 1])
    return balanced.map(labelled).batch(128), validation.map(labelled).batch(1024), train.stats()


def make_model(stats: Any) -> keras.Model:
    inputs = {"city": keras.Input((), dtype="string"), "age": keras.Input(())}
    cities = keras.layers.StringLookup(vocabulary=stats["city"].vocabulary)
    city = keras.layers.Embedding(cities.vocabulary_size(), 8)(cities(inputs["city"]))
    scale = keras.layers.Normalization(None, stats["age"].mean, stats["age"].variance)
    features = keras.ops.concatenate([city, scale(inputs["age"])[:, None]], 1)
    hidden = keras.layers.Dense(16, "relu")(features)
    model = keras.Model(inputs, keras.layers.Dense(1, "sigmoid")(hidden)[:, 0])
    model.compile(keras.optimizers.Adam(0.01), "binary_crossentropy", metrics=["auc"])
    return model


def train(url: str, checkpoint_dir: str, epochs: int) -> keras.Model:
    keras.utils.set_random_seed(0)
    batches, validation, stats = pipeline(url)
    print(stats)
    model = make_model(stats)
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
