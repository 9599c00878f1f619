"""What the mock cluster cannot show. These exist only when TFIO_TEST_KAFKA names a broker."""

import os
import uuid

import pytest

from tests.streams.test_kafka import from_kafka, messages, numbered
from tests.support.kafka import Cluster

__test__ = "TFIO_TEST_KAFKA" in os.environ


@pytest.fixture
def cluster():
    return Cluster(os.environ["TFIO_TEST_KAFKA"])


def test_start_by_time(cluster):
    topic = cluster.new_topic()
    cluster.fill(topic, [b"first"])
    later = cluster.messages(topic)[0].timestamp()[1] + 1000
    producer = cluster.producer()
    for number, value in enumerate(numbered(5)):
        producer.produce(topic, value, partition=0, timestamp=later + number)
    producer.flush(30)
    for time_ms, want in [(later + 3, [b"3", b"4"]), (later + 99, [])]:
        assert messages(from_kafka(topic, servers=cluster.servers, start_time_ms=time_ms)) == want


def test_transactions_leave_gaps_and_hide_what_was_aborted(cluster):
    topic, producer = cluster.new_topic(), cluster.producer(transactional_id=uuid.uuid4().hex)
    producer.init_transactions(30)
    for value in (b"kept", b"aborted", b"last"):
        producer.begin_transaction()
        producer.produce(topic, value, partition=0)
        producer.flush(30)
        (producer.abort_transaction if value == b"aborted" else producer.commit_transaction)(30)
    assert messages(from_kafka(topic, servers=cluster.servers)) == [b"kept", b"last"]
