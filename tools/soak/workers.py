"""The programs that the soak kills. Each appends 32-bit numbers to a log as it makes progress."""

from __future__ import annotations

import gc
import pathlib
import time
from typing import Any

import keras
import numpy as np
import tensorflow as tf

import tensorflow_io as tfio
from tests.support.training import Counter

_BATCH = 500
# With little read ahead, a broker that dies still has records that its readers need.
_SMALL_QUEUE = ["queued.min.messages=2000", "max.partition.fetch.bytes=32768"]

# This loads the library before the fork. A child would otherwise also copy every page of its
# parent, the first time that it collects garbage.
dir(tfio.IODataset)
gc.freeze()


def consume(log: pathlib.Path, servers: str, topic: str, group: str) -> None:
    settings = ["auto.offset.reset=earliest", "session.timeout.ms=3000"]
    settings += ["heartbeat.interval.ms=300", *_SMALL_QUEUE]
    dataset = tfio.experimental.streaming.KafkaGroupIODataset(
        [topic], group, servers, -1, configuration=settings, max_wait_ms=100
    )
    with open(log, "ab", buffering=0) as out:
        for messages, _ in dataset.batch(_BATCH).prefetch(4):
            # The work comes before the log, so a batch that was committed too early is missed.
            time.sleep(0.02)
            out.write(tf.strings.to_number(messages, tf.int32).numpy().tobytes())


def train(log: pathlib.Path, servers: str, topic: str, records: int) -> None:
    settings = [f"group.id={topic}-trainer", *_SMALL_QUEUE]
    limits: Any = {"max_records": records, "idle_timeout_ms": None, "max_wait_ms": 100}
    dataset = tfio.IODataset.stream().from_kafka(topic, None, 0, servers, settings, **limits)
    numbers = dataset.batch(_BATCH).map(lambda rows: tf.strings.to_number(rows.message, tf.int64))
    model = Counter(records)
    with open(log, "ab", buffering=0) as out:
        note = keras.callbacks.LambdaCallback(
            on_train_batch_end=lambda step, logs: out.write(np.int32(step).tobytes())
        )
        tfio.fit(
            model,
            numbers.prefetch(4),
            callbacks=[note],
            checkpoint_dir=log.parent / "run",
            save_every_steps=7,
            verbose=0,
        )
    np.save(log.with_suffix(".npy"), model.seen.numpy())
