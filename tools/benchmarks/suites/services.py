"""Kinesis and Pub/Sub, each against a loop over its maker's client."""

from __future__ import annotations

import contextlib
import os
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tools.benchmarks.suites import Case, Contender, Job

REQUIREMENTS = ["boto3", "google-cloud-pubsub"]
COUNT, BATCH, STREAM = 60_000, 1024, "benchmark"
GOAL = 1 / 1.25


def _kinesis() -> Any:
    import boto3

    return boto3.client("kinesis", "us-east-1", endpoint_url=os.environ["KINESIS_ENDPOINT"])


@contextlib.contextmanager
def prepare(folder: Path) -> Iterator[dict[str, str]]:
    from unittest import mock

    from tools.servers import launch

    with launch.running("kinesalite") as kinesis, launch.running("pubsub") as pubsub:
        variables = kinesis.environment | pubsub.environment
        with mock.patch.dict(os.environ, variables):
            client = _kinesis()
            client.create_stream(StreamName=STREAM, ShardCount=1)
            client.get_waiter("stream_exists").wait(StreamName=STREAM, WaiterConfig={"Delay": 1})
            for first in range(0, COUNT, 500):
                numbers = range(first, first + 500)
                records = [{"Data": b"%020d" % n, "PartitionKey": str(n)} for n in numbers]
                client.put_records(StreamName=STREAM, Records=records)
        yield variables


def _ours(factory: str, name: str) -> Job:
    import tensorflow as tf

    import tensorflow_io as tfio

    # TensorFlow sets up its runtime, tf.data and AutoGraph at first use, whatever the source.
    list(tf.data.Dataset.range(2).map(lambda number: number + 1))

    def job() -> float:
        dataset = getattr(tfio.IODataset, factory)(name, max_records=COUNT)
        return sum(len(batch.data) for batch in dataset.batch(BATCH))

    return job


def _our_kinesis(folder: Path) -> Job:
    import boto3  # noqa: F401 (no contender's imports are timed)

    return _ours("from_kinesis", STREAM)


def _bare_kinesis(folder: Path) -> Job:
    import boto3  # noqa: F401

    def job() -> float:
        client, count = _kinesis(), 0
        (shard,) = client.list_shards(StreamName=STREAM)["Shards"]
        where = {"ShardId": shard["ShardId"], "ShardIteratorType": "TRIM_HORIZON"}
        at = client.get_shard_iterator(StreamName=STREAM, **where)["ShardIterator"]
        while count < COUNT:
            page = client.get_records(ShardIterator=at, Limit=10_000)
            count += len([record["Data"] for record in page["Records"]])
            at = page["NextShardIterator"]
        return count

    return job


def _subscription() -> str:
    """A new one, full of messages: reading uses them up."""
    import google.cloud.pubsub_v1 as pubsub_v1

    name, publisher = f"n{uuid.uuid4().hex}", pubsub_v1.PublisherClient().api
    topic, path = (f"projects/test/{kind}/{name}" for kind in ("topics", "subscriptions"))
    publisher.create_topic(name=topic)
    pubsub_v1.SubscriberClient().create_subscription(name=path, topic=topic)
    for first in range(0, COUNT, 1000):
        messages = [{"data": b"%020d" % n} for n in range(first, first + 1000)]
        publisher.publish(topic=topic, messages=messages)
    return path


def _bare_pubsub(group: int) -> Job:
    """Acknowledges once `group` messages wait. The emulator is slower while any do."""
    import google.cloud.pubsub_v1 as pubsub_v1

    path = _subscription()

    def job() -> float:
        client, count = pubsub_v1.SubscriberClient(), 0
        waiting: list[tuple[str, bytes]] = []
        while count < COUNT:
            page = client.pull(subscription=path, max_messages=1000).received_messages
            waiting += [(each.ack_id, each.message.data) for each in page]
            count += len(page)
            if len(waiting) >= group or count >= COUNT:
                client.acknowledge(subscription=path, ack_ids=[pair[0] for pair in waiting])
                waiting = []
        return count

    return job


CASES = [
    Case(
        f"Kinesis: {COUNT:,} 20-byte records from one shard of kinesalite",
        [
            Contender("from_kinesis", _our_kinesis),
            Contender("boto3 get_records loop", _bare_kinesis, goal=GOAL),
        ],
    ),
    Case(
        f"Pub/Sub: {COUNT:,} 20-byte messages from the emulator, acknowledged",
        [
            Contender("from_pubsub", lambda folder: _ours("from_pubsub", _subscription())),
            Contender(
                "pull loop, acknowledging each batch", lambda _: _bare_pubsub(BATCH), goal=GOAL
            ),
            Contender("pull loop, acknowledging on receipt", lambda _: _bare_pubsub(1), goal=GOAL),
        ],
    ),
]
