"""Trains a small language model on three corpora, mixed and packed.

Each corpus is a table with a column `tokens`, of lists of numbers from 1 to 255. Run it again after
a crash, and it ends with the same weights.
"""

from __future__ import annotations

import argparse
from typing import Any

import keras
import tensorflow as tf

import tensorflow_io as tfio

LENGTH, VOCABULARY, WIDTH, END_OF_TEXT = 64, 256, 32, 0


def with_next_tokens(row: dict[str, tf.Tensor]) -> tuple[Any, tf.Tensor, tf.Tensor]:
    """A token's label is the next one. It counts only if both are of the same text."""
    counts = (row["segment_ids"][:-1] == row["segment_ids"][1:]) & (row["segment_ids"][1:] > 0)
    inputs = {name: column[:-1] for name, column in row.items()}
    return inputs, row["tokens"][1:], tf.cast(counts, tf.float32)


def pipeline(urls: list[str]) -> Any:
    corpora = [tfio.read(url, columns=["tokens"]).global_shuffle(seed=1).repeat() for url in urls]
    rows = tfio.mix(corpora, weights=[6, 3, 1], seed=1).pack(LENGTH + 1, eos=END_OF_TEXT)
    return rows.map(with_next_tokens).batch(16)


def make_model() -> keras.Model:
    names = "tokens", "segment_ids", "positions"
    inputs = {name: keras.Input((LENGTH,), dtype="int32") for name in names}
    hidden = keras.layers.Embedding(VOCABULARY, WIDTH)(inputs["tokens"])
    hidden += keras.layers.Embedding(LENGTH, WIDTH)(inputs["positions"])
    same_text = keras.ops.equal(inputs["segment_ids"][:, :, None], inputs["segment_ids"][:, None])
    attention = keras.layers.MultiHeadAttention(2, WIDTH // 2)
    hidden += attention(hidden, hidden, attention_mask=same_text, use_causal_mask=True)
    model = keras.Model(inputs, keras.layers.Dense(VOCABULARY)(hidden))
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.Adam(0.01), loss)
    return model


def train(urls: list[str], checkpoint_dir: str, steps: int) -> keras.Model:
    keras.utils.set_random_seed(0)
    model = make_model()
    run: dict[str, Any] = {"checkpoint_dir": checkpoint_dir, "save_every_steps": 20}
    tfio.fit(model, pipeline(urls), **run, epochs=2, steps_per_epoch=steps // 2, verbose=2)
    return model


def main() -> keras.Model:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("urls", nargs=3, help="the corpora, which get 60, 30 and 10 of 100 texts")
    parser.add_argument("checkpoint_dir", help="a folder for this run alone")
    parser.add_argument("--steps", type=int, default=1000)
    return train(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()
