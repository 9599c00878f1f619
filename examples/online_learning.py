"""Trains a classifier on a live Kafka topic whose labels drift, and resumes it from a checkpoint.

It needs no broker: it starts librdkafka's mock cluster, and a thread that sends generated events.
"""

from __future__ import annotations

import json
import tempfile
import threading

import confluent_kafka
import numpy as np
import tensorflow as tf

import tensorflow_io as tfio

EVENTS, BATCH, SAVE_EVERY = 20_000, 100, 25


def send_events(servers: str) -> None:
    """Points labelled by their side of a line, which turns slowly."""
    random = np.random.default_rng(0)
    with tfio.experimental.streaming.KafkaWriter("events", servers=servers) as writer:
        for number in range(EVENTS):
            point, angle = random.normal(size=2), 2 * number / EVENTS
            label = int(point @ [np.cos(angle), np.sin(angle)] > 0)
            writer.write(json.dumps({"point": point.tolist(), "label": label}), key=str(number))
            if number % 500 == 0:
                writer.flush()


def train(servers: str, folder: str, stop_after: int | None) -> None:
    events = tfio.IODataset.stream().from_kafka(
        "events",
        partition=None,
        servers=servers,
        configuration=["group.id=learner"],
        commit="checkpoint",
        max_records=EVENTS,
        idle_timeout_ms=None,
        format="json",
        columns={"point": tf.TensorSpec([2], tf.float32), "label": tf.float32},
    )
    batches = iter(events.batch(BATCH).prefetch(2))

    model = tf.keras.Sequential([tf.keras.Input([2]), tf.keras.layers.Dense(1, "sigmoid")])
    model.compile(tf.keras.optimizers.SGD(0.5), "binary_crossentropy", metrics=["accuracy"])
    step = tf.Variable(0)
    checkpoint = tf.train.Checkpoint(weights=model.weights, batches=batches, step=step)
    manager = tf.train.CheckpointManager(checkpoint, folder, max_to_keep=1)
    if manager.restore_or_initialize():
        print(f"Resumed after {int(step) * BATCH} events")

    for batch in batches:
        scores = model.train_on_batch(
            batch.message["point"], batch.message["label"], return_dict=True
        )
        if step.assign_add(1) % SAVE_EVERY == 0:
            manager.save()
            batches.commit()
            print(f"{int(step) * BATCH} events: accuracy {scores['accuracy']:.1%}")
            model.reset_metrics()
        if int(step) == stop_after:
            print("Stopping between two checkpoints, as a crash would")
            return


def main() -> None:
    # The cluster lives as long as this client does. Asking about a topic creates it.
    cluster = confluent_kafka.Producer({"test.mock.num.brokers": 1, "log_level": 0})
    (broker,) = cluster.list_topics("events", timeout=10).brokers.values()
    servers = f"{broker.host}:{broker.port}"
    threading.Thread(target=send_events, args=(servers,), daemon=True).start()
    with tempfile.TemporaryDirectory() as folder:
        train(servers, folder, stop_after=90)
        train(servers, folder, stop_after=None)


if __name__ == "__main__":
    main()
