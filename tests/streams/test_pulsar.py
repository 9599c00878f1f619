"""Pulsar, on pulsar-lite: a small server of the same protocol, not Apache Pulsar."""

import contextlib
import signal
import time
import uuid

import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tests.support import stores
from tests.support.services import numbered
from tools.servers import launch

PulsarIODataset = tfio.experimental.streaming.PulsarIODataset
PulsarWriter = tfio.experimental.streaming.PulsarWriter


class Topic:
    def __init__(self):
        self.api, self.server = pytest.importorskip("pulsar"), stores.server("pulsar-lite")
        self.url, self.name = self.server.url, f"t{uuid.uuid4().hex[:12]}"
        logger = self.api.ConsoleLogger(self.api.LoggerLevel.Error)
        self.client = self.api.Client(self.url, logger=logger)

    def put(self, values):
        producer = self.client.create_producer(self.name)
        for value in values:
            producer.send(value, partition_key=f"k{value.decode()}")

    def left(self):
        start = self.api.InitialPosition.Earliest
        kind = self.api.ConsumerType.Failover
        consumer, found = self.client.subscribe(self.name, "s", kind, initial_position=start), []
        with contextlib.suppress(self.api.Timeout):
            while True:
                found.append(consumer.receive(700))
        # pulsar-lite now and then delivers a message twice, to any client.
        return list({str(message.message_id()): message for message in found}.values())


@pytest.fixture
def topic():
    topic = Topic()
    yield topic
    topic.client.close()


def test_elements_are_read_and_acknowledged(topic):
    topic.put(numbered(2500))
    dataset = PulsarIODataset(topic.url, topic.name, "s", 1000)
    got = [(message.numpy(), key.numpy()) for message, key in dataset]
    assert list(dict.fromkeys(got)) == [(value, b"k" + value) for value in numbered(2500)]
    assert topic.left() == []


def test_nothing_is_acknowledged_on_receipt(topic):
    topic.put(numbered(100))
    iterator = iter(PulsarIODataset(topic.url, topic.name, "s", 5000).batch(10).prefetch(4))
    for _ in range(3):
        next(iterator)
    del iterator
    assert [message.data() for message in topic.left()] == numbered(80, 20)


def test_a_worker_shares_its_subscription(topic):
    # pulsar-lite confuses the first consumers of two clients, so this client uses up its first.
    topic.client.subscribe(f"{topic.name}-other", "s")
    kind, start = topic.api.ConsumerType.Shared, topic.api.InitialPosition.Earliest
    other = topic.client.subscribe(topic.name, "s", kind, initial_position=start)
    worker = iter(PulsarIODataset(topic.url, topic.name, "s", 1000).shard(2, 1))
    topic.put(numbered(200))
    ours, theirs = {message.numpy() for message, _ in worker}, set()
    while len(ours | theirs) < 200:
        theirs.add(other.receive(5000).data())
    assert ours and theirs and ours | theirs == set(numbered(200))


@pytest.mark.parametrize(("timeout", "poll"), [(0, 100), (50, 100), (100, 0), (-1, -2)])
def test_timeouts_are_checked(timeout, poll):
    with pytest.raises(ValueError, match="poll_timeout <= timeout"):
        PulsarIODataset("pulsar://127.0.0.1:1", "t", "s", timeout, poll_timeout=poll)


def test_the_writer(topic):
    with PulsarWriter(topic.url, topic.name) as writer:
        for value in numbered(1500):
            writer.write(value.decode(), value, headers={"h": value})
    got = [(m.data(), m.partition_key(), m.properties()) for m in topic.left()]
    assert got == [(value, value.decode(), {"h": value.decode()}) for value in numbered(1500)]


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP])
def test_a_dead_server_is_an_error(topic, blow):
    # Not through a proxy: the client learns the broker's own address, and goes around it.
    with launch.running("pulsar-lite") as server:
        dataset = PulsarIODataset(server.url, "t", "s", 500, server_timeout_ms=2000)
        iterator = iter(dataset)
        with PulsarWriter(server.url, "t", server_timeout_ms=2000) as writer:
            writer.write(b"a")
        assert next(iterator)[0] == b"a"
        server.processes[0].send_signal(blow)
        time.sleep(0.1)
        writer.write(b"b")
        with pytest.raises(tf.errors.OpError, match=server.address):
            list(iterator)
        with pytest.raises(ConnectionError, match="1 messages were not stored"):
            writer.flush()
        with pytest.raises(ConnectionError, match=server.address):
            iter(dataset)
