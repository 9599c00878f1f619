"""Consuming from Apache Kafka, whose three brokers run on the same machine.

The old library cannot read from Kafka 4, so its case uses librdkafka's mock cluster.
"""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from tools.benchmarks.suites import Case, Checked, Contender, Job

REQUIREMENTS, EXTRAS = ["confluent-kafka"], ["kafka"]

MESSAGES, PARTITIONS, BATCH = 400_000, 4, 1024
# The old library takes 80 microseconds for each.
FEWER_MESSAGES, MORE_MESSAGES, MANY_MESSAGES = 100_000, 3_000_000, 5_000_000


@contextlib.contextmanager
def prepare(folder: Path) -> Iterator[dict[str, str]]:
    from tests.support.kafka import MockCluster, RealCluster
    from tools.servers import install, launch

    def filled(cluster: Any, messages: int) -> str:
        topic, producer = cluster.new_topic(PARTITIONS), cluster.producer(linger_ms=100)
        for number in range(messages):
            producer.produce(topic, b"%020d" % number, None, number % PARTITIONS)
            if number % 50_000 == 0:
                producer.flush()
        producer.flush()
        return topic

    install.install("kafka")
    with launch.running("kafka") as server, MockCluster() as mock:
        real, variables = RealCluster(server), {}
        topics = [(real, MESSAGES), (real, MORE_MESSAGES), (mock, FEWER_MESSAGES), (real, 0)]
        for cluster, count in topics:
            variables[f"TOPIC_OF_{count}"] = filled(cluster, count)
            variables[f"SERVERS_OF_{count}"] = cluster.servers
        yield variables


def _ready(messages: int) -> tuple[Any, str, str]:
    import tensorflow as tf

    from tensorflow_io import IODataset

    list(tf.data.Dataset.range(2).map(lambda number: number + 1))
    return IODataset, os.environ[f"TOPIC_OF_{messages}"], os.environ[f"SERVERS_OF_{messages}"]


def _draining(batches: Callable[[], Iterable[Any]]) -> Job:
    def job() -> Checked:
        count = sum(len(batch[0]) for batch in batches())
        return Checked(count, lambda: (batch[0] for batch in batches()))

    return job


def ours(folder: Path, messages: int = MESSAGES) -> Job:
    datasets, topic, servers = _ready(messages)
    return _draining(lambda: datasets.from_kafka(topic, None, servers=servers).batch(BATCH))


def by_partition(folder: Path) -> Job:
    """The old `from_kafka` reads one partition, and its group reader can end only on silence."""
    datasets, topic, servers = _ready(FEWER_MESSAGES)

    def batches() -> Iterator[Any]:
        for number in range(PARTITIONS):
            yield from datasets.from_kafka(topic, number, servers=servers).batch(BATCH)

    return _draining(batches)


def plain_loop(folder: Path, tuned: bool = False, messages: int = MESSAGES) -> Job:
    import confluent_kafka

    def batches() -> Iterator[list[tuple[Any, Any]]]:
        settings: dict[str, Any] = {"group.id": "plain"}
        if tuned:
            # As ours are. With the defaults, fetching pauses for a second whenever a queue fills.
            settings |= {"fetch.queue.backoff.ms": 10, "fetch.wait.max.ms": 100}
        consumer = confluent_kafka.Consumer(
            {**settings, "bootstrap.servers": os.environ[f"SERVERS_OF_{messages}"]}
        )
        topic = os.environ[f"TOPIC_OF_{messages}"]
        consumer.assign([confluent_kafka.TopicPartition(topic, n, 0) for n in range(PARTITIONS)])
        left = messages
        while left:
            batch = consumer.consume(min(BATCH, left), 5)
            left -= len(batch)
            yield [(message.value(), message.key()) for message in batch]

    def values() -> Iterator[Any]:
        import numpy as np

        return (np.array([value for value, _ in batch], object) for batch in batches())

    return lambda: Checked(sum(map(len, batches())), values)


def for_a_long_time(folder: Path) -> Job:
    import confluent_kafka

    datasets, topic, servers = _ready(0)
    step = 50 * BATCH
    producer = confluent_kafka.Producer({"bootstrap.servers": servers})

    def job() -> float:
        stream = datasets.stream().from_kafka(topic, None, "latest", servers, idle_timeout_ms=None)
        batches, count = iter(stream.batch(BATCH)), 0
        # Producing and consuming take turns, so that the reader keeps meeting the end.
        while count < MANY_MESSAGES:
            for number in range(step):
                producer.produce(topic, b"%020d" % number, None, number % PARTITIONS)
            producer.flush()
            count += sum(len(next(batches)[0]) for _ in range(step // BATCH))
        return count

    return job


_TUNED = "A `confluent_kafka` loop with our fetch settings"

CASES = [
    Case(
        "400,000 messages of 20 bytes from four partitions, to batches of 1,024",
        [
            Contender("This library", ours),
            Contender(_TUNED, functools.partial(plain_loop, tuned=True), goal=1 / 1.2),
            Contender("The same with its defaults", plain_loop, goal=1),
        ],
        ordered=False,
        headline=True,
        quoted="Kafka, 400,000 messages",
    ),
    Case(
        "Three million such messages",
        [
            Contender("This library", functools.partial(ours, messages=MORE_MESSAGES)),
            Contender(
                _TUNED,
                functools.partial(plain_loop, tuned=True, messages=MORE_MESSAGES),
                goal=1 / 1.2,
            ),
        ],
        ordered=False,
    ),
    Case(
        "100,000 messages from four partitions of the mock cluster, each as its own dataset",
        [
            Contender("This library", by_partition),
            Contender("tensorflow-io 0.37.1", by_partition, old=True, goal=30),
        ],
        headline=True,
        quoted="Kafka, 100,000 messages in four datasets",
    ),
    Case(
        "Five million messages, produced as they are read",
        [Contender("This library", for_a_long_time)],
        memory_goal_mb=100,
        max_rounds=1,
    ),
]
