"""Consuming from librdkafka's mock cluster, which runs in the benchmark's own process."""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tools.benchmarks.suites import Case, Contender, Job

REQUIREMENTS = ["confluent-kafka"]

MESSAGES, PARTITIONS, BATCH = 400_000, 4, 1024
MANY_MESSAGES = 5_000_000


@contextlib.contextmanager
def prepare(folder: Path) -> Iterator[dict[str, str]]:
    from tests.support.kafka import MockCluster

    with MockCluster() as cluster:
        topic, producer = cluster.new_topic(PARTITIONS), cluster.producer(linger_ms=100)
        for number in range(MESSAGES):
            producer.produce(topic, b"%020d" % number, None, number % PARTITIONS)
            if number % 50_000 == 0:
                producer.flush()
        producer.flush()
        yield {
            "SERVERS": cluster.servers,
            "TOPIC": topic,
            "LIVE_TOPIC": cluster.new_topic(PARTITIONS),
        }


def _ready() -> tuple[Any, str, str]:
    import tensorflow as tf

    from tensorflow_io import IODataset

    list(tf.data.Dataset.range(2).map(lambda number: number + 1))
    return IODataset, os.environ["TOPIC"], os.environ["SERVERS"]


def _drain(dataset: Any) -> int:
    return sum(len(batch[0]) for batch in dataset.batch(BATCH))


def ours(folder: Path) -> Job:
    datasets, topic, servers = _ready()
    return lambda: _drain(datasets.from_kafka(topic, None, servers=servers))


def old(folder: Path) -> Job:
    """Its `from_kafka` reads one partition, and its group reader can end only on silence."""
    datasets, topic, servers = _ready()

    def job() -> float:
        parts = [
            datasets.from_kafka(topic, number, servers=servers) for number in range(PARTITIONS)
        ]
        return _drain(functools.reduce(lambda a, b: a.concatenate(b), parts))

    return job


def plain_loop(folder: Path, tuned: bool = False) -> Job:
    import confluent_kafka

    def job() -> float:
        settings: dict[str, Any] = {"group.id": "plain"}
        if tuned:
            # As ours are. With the defaults, fetching pauses for a second whenever a queue fills.
            settings |= {"fetch.queue.backoff.ms": 10, "fetch.wait.max.ms": 100}
        consumer = confluent_kafka.Consumer(
            {**settings, "bootstrap.servers": os.environ["SERVERS"]}
        )
        topic = os.environ["TOPIC"]
        consumer.assign([confluent_kafka.TopicPartition(topic, n, 0) for n in range(PARTITIONS)])
        count = 0
        while count < MESSAGES:
            batch = consumer.consume(min(BATCH, MESSAGES - count), 5)
            count += len([(message.value(), message.key()) for message in batch])
        return count

    return job


def for_a_long_time(folder: Path) -> Job:
    import confluent_kafka

    datasets, _, servers = _ready()
    topic, step = os.environ["LIVE_TOPIC"], 50 * BATCH
    producer = confluent_kafka.Producer({"bootstrap.servers": servers})

    def job() -> float:
        stream = datasets.stream().from_kafka(topic, None, "latest", servers, idle_timeout_ms=None)
        batches, count = iter(stream.batch(BATCH)), 0
        # Producing and consuming take turns, since the mock keeps only 5 MB of a partition.
        while count < MANY_MESSAGES:
            for number in range(step):
                producer.produce(topic, b"%020d" % number, None, number % PARTITIONS)
            producer.flush()
            count += sum(len(next(batches)[0]) for _ in range(step // BATCH))
        return count

    return job


CASES = [
    Case(
        "400,000 messages of 20 bytes from four partitions, to batches of 1,024",
        [
            Contender("This library", ours),
            Contender("tensorflow-io 0.37.1", old, old=True, goal=10),
            Contender("A plain `confluent_kafka` loop, making no tensors", plain_loop, goal=1),
            Contender(
                "The same with our fetch settings", functools.partial(plain_loop, tuned=True)
            ),
        ],
        max_rounds=3,
    ),
    Case(
        "Five million messages, produced as they are read",
        [Contender("This library", for_a_long_time)],
        memory_goal_mb=100,
        max_rounds=1,
    ),
]
