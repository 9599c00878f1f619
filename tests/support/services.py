"""Fixtures for Kinesis and Pub/Sub, which write and read with the makers' own clients."""

import uuid

import numpy as np
import pytest

from tests.support import stores
from tests.support.waiting import eventually


def numbered(count, first=0):
    return [b"%d" % number for number in range(first, first + count)]


def data_of(elements):
    return [value for element in elements for value in np.ravel(element.data.numpy()).tolist()]


class KinesisStream:
    def __init__(self, server, shards):
        self.server, self.name = server, f"s{uuid.uuid4().hex[:12]}"
        boto3 = pytest.importorskip("boto3")
        self.client = boto3.client("kinesis", "us-east-1", endpoint_url=server.url)
        self.change("create_stream", ShardCount=shards)

    def change(self, operation, **arguments):
        getattr(self.client, operation)(StreamName=self.name, **arguments)
        eventually(lambda: self._describe()["StreamStatus"], "ACTIVE")

    def put(self, values, key=None):
        records = [{"Data": value, "PartitionKey": key or value.decode()} for value in values]
        for at in range(0, len(records), 500):
            reply = self.client.put_records(StreamName=self.name, Records=records[at : at + 500])
            assert not reply["FailedRecordCount"]

    def stored(self):
        """The records of each shard."""
        found = {}
        for shard in (each["ShardId"] for each in self._describe()["Shards"]):
            where = {"ShardId": shard, "ShardIteratorType": "TRIM_HORIZON"}
            at = self.client.get_shard_iterator(StreamName=self.name, **where)["ShardIterator"]
            found[shard] = []
            while at and (page := self.client.get_records(ShardIterator=at))["Records"]:
                found[shard] += page["Records"]
                at = page.get("NextShardIterator")
        return found

    def _describe(self):
        return self.client.describe_stream(StreamName=self.name)["StreamDescription"]


@pytest.fixture
def kinesis(monkeypatch):
    """Makes streams on kinesalite, given a number of shards."""
    stores.forget_credentials(monkeypatch)
    server = stores.use("kinesalite", monkeypatch)
    return lambda shards=1: KinesisStream(server, shards)


class Subscription:
    def __init__(self, server, **settings):
        api = pytest.importorskip("google.cloud.pubsub_v1")
        self.server, name = server, f"n{uuid.uuid4().hex[:12]}"
        self.topic = f"projects/test/topics/{name}"
        self.path = f"projects/test/subscriptions/{name}"
        self.subscriber = api.SubscriberClient()
        # The plain client, whose `publish` is one request.
        plain = pytest.importorskip("google.pubsub_v1").PublisherClient
        channel = pytest.importorskip("grpc").insecure_channel(server.address)
        self.publisher = plain(transport=plain.get_transport_class("grpc")(channel=channel))
        self.publisher.create_topic(name=self.topic)
        self.subscriber.create_subscription({"name": self.path, "topic": self.topic, **settings})

    def put(self, values, **fields):
        for at in range(0, len(values), 1000):
            messages = [{"data": value, **fields} for value in values[at : at + 1000]]
            self.publisher.publish(topic=self.topic, messages=messages)

    def drain(self):
        """Takes and acknowledges every message that the server will now hand out."""
        request = {"subscription": self.path, "max_messages": 1000, "return_immediately": True}
        found = []
        while page := self.subscriber.pull(request).received_messages:
            found += [each.message for each in page]
            self.subscriber.acknowledge(subscription=self.path, ack_ids=[m.ack_id for m in page])
        return found

    def left(self):
        return sorted((message.data for message in self.drain()), key=int)


@pytest.fixture
def pubsub(monkeypatch):
    """Makes a topic and a subscription on Google's emulator, given the latter's settings."""
    stores.forget_credentials(monkeypatch)
    server = stores.use("pubsub", monkeypatch)
    return lambda **settings: Subscription(server, **settings)
