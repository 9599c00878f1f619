import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio
import tensorflow_io.kafka as old_kafka
from tests.support.kafka import MockCluster

KafkaWriter = tfio.experimental.streaming.KafkaWriter


def values(cluster, topic, partition=0):
    return [message.value() for message in cluster.messages(topic, partition)]


def test_writer_sends_keys_headers_and_tombstones(cluster):
    topic = cluster.new_topic()
    with KafkaWriter(topic, 1, cluster.servers, ["queue.buffering.max.messages=2"]) as writer:
        writer.write("é", b"k", headers={"h": b"v"}, timestamp_ms=99)
        for value in (None, b"a", b"b"):
            writer.write(value)
    first, *rest = cluster.messages(topic, 1)
    assert (first.value(), first.key(), first.headers()) == ("é".encode(), b"k", [("h", b"v")])
    assert first.timestamp()[1] == 99 and [each.value() for each in rest] == [None, b"a", b"b"]


def test_a_retry_keeps_the_order_and_a_failure_is_reported():
    pytest.importorskip("confluent_kafka")
    with MockCluster() as cluster:
        topic = cluster.new_topic()
        # One request at a time: unlike a broker, the mock accepts a batch that overtakes another.
        settings = {"batch.num.messages": 2, "max.in.flight": 1}
        writer = KafkaWriter(topic, 0, cluster.servers, settings, server_timeout_ms=3000)
        cluster.fail_next(0, 19)  # Not enough replicas, which passes.
        for number in range(10):
            writer.write(b"%d" % number)
        writer.flush()
        assert values(cluster, topic) == [b"%d" % number for number in range(10)]
        with pytest.raises(ValueError, match="too large"):
            writer.write(bytes(2_000_000))
        cluster.stop_broker()
        writer.write(b"lost")
        with pytest.raises(ConnectionError, match=f"{cluster.servers}: 1 messages were not stored"):
            writer.flush()


def test_write_kafka_eagerly_and_in_a_pipeline(cluster):
    topic = cluster.new_topic()
    assert old_kafka.write_kafka("first", f"{topic}:2", cluster.servers) == b"first"
    names = tf.data.Dataset.from_tensor_slices(["a", "b"])
    sent = names.map(lambda name: old_kafka.write_kafka(name, f"{topic}:2", cluster.servers))
    assert list(sent.as_numpy_iterator()) == [b"a", b"b"]
    assert values(cluster, topic, 2) == [b"first", b"a", b"b"]
    with pytest.raises(tf.errors.OpError, match=f"{topic}.*partition"):
        old_kafka.write_kafka("x", f"{topic}:9", cluster.servers)


def test_output_sequence_sends_in_index_order(cluster):
    topic = cluster.new_topic()
    sequence = old_kafka.KafkaOutputSequence(f"{topic}:0", cluster.servers)
    for index in (2, 0, 4, 1):
        sequence.setitem(index, tf.constant(str(index)))
    sequence.flush()
    assert values(cluster, topic) == [b"0", b"1", b"2"]
    with pytest.raises(ValueError, match="set already"):
        sequence.setitem(1, "again")


def test_layer_sends_each_example_and_passes_it_on(cluster):
    topic, inputs = cluster.new_topic(), np.array([[1, 0.5], [-2, 1 / 3]], np.float32)
    layer = tfio.experimental.IOLayer.kafka(topic, 3, cluster.servers)
    model = tf.keras.Sequential([tf.keras.Input([2]), tfio.experimental.IOLayer(), layer])
    np.testing.assert_array_equal(model.predict(inputs, verbose=0), inputs)
    layer.sync()
    assert values(cluster, topic, 3) == [b"1.000000,0.500000", b"-2.000000,0.333333"]
