"""Trains a linear model on several machines, and goes on with another number of them.

Start one process for each worker, each with its own TF_CONFIG, or a single one with none. The table
needs a column `x` of fixed-size float32 lists, and a float32 column `y`.
"""

from __future__ import annotations

import argparse
from collections.abc import Callable
from typing import Any

import tensorflow as tf

import tensorflow_io as tfio

SAVE_EVERY_STEPS = 100


def train(
    url: str, checkpoint_dir: str, steps: int, batch_size: int, on_batch: Callable[[Any], Any] = id
) -> None:
    strategy = tf.distribute.MultiWorkerMirroredStrategy()
    resolver = strategy.cluster_resolver
    workers = len(resolver.cluster_spec().as_dict().get("worker", [None]))
    index = resolver.task_id or 0

    # Every worker computes the same order, and fetches only the blocks of its own share.
    batches = tfio.read(url).global_shuffle(seed=1).repeat().shard(workers, index).batch(batch_size)

    with strategy.scope():
        weights = tf.Variable(tf.zeros(batches.element_spec["x"].shape[1]))
    position = tf.Variable(batches.position(0), dtype=tf.int64)
    # With this, a position in another order of the rows is refused.
    order = tf.Variable(batches.position(0).order, dtype=tf.int64)
    checkpoint = tf.train.Checkpoint(weights=weights, position=position, order=order)
    manager = tf.train.CheckpointManager(checkpoint, checkpoint_dir, max_to_keep=2)
    manager.restore_or_initialize()
    seed, epoch, offset = position.numpy()
    batches = batches.starting_at(tfio.Position(seed, epoch, offset, order.numpy()))

    def gradient_of(batch: dict[str, tf.Tensor]) -> tf.Tensor:
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean((tf.linalg.matvec(batch["x"], weights) - batch["y"]) ** 2)
        return tape.gradient(loss, weights)

    @tf.function
    def train_step(batch: dict[str, tf.Tensor]) -> None:
        weights.assign_sub(0.1 * strategy.reduce("MEAN", strategy.run(gradient_of, (batch,)), None))

    for step, batch in enumerate(batches.take(steps), 1):
        train_step(batch)
        on_batch(batch)
        if index == 0 and (step % SAVE_EVERY_STEPS == 0 or step == steps):
            position.assign(batches.position(step))
            order.assign(batches.position(step).order)
            manager.save()
    print(f"Worker {index} of {workers} stopped at {batches.position(steps)}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url", help="a file, folder or glob of tables")
    parser.add_argument("checkpoint_dir", help="a folder that every worker can read")
    parser.add_argument("--steps", type=int, default=1000, help="how many more steps to take")
    parser.add_argument("--batch-size", type=int, default=256, help="rows for each worker")
    train(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()
