"""What a member of a Kafka group commits, and says, when it closes."""

import gc
import uuid

import pytest

import tensorflow_io as tfio
from tests.streams.test_delivery import filled, member
from tests.support.kafka import MockCluster
from tests.support.waiting import eventually

confluent_kafka = pytest.importorskip("confluent_kafka")

WARNING = "some records will be delivered again"
OFFSET_COMMIT, REBALANCE_IN_PROGRESS = 8, 27


class Member:
    """It has been given all ten records of a topic."""

    def __init__(self, cluster, commit, capfd):
        self.cluster, self.topic, self.group = cluster, filled(cluster, 10), uuid.uuid4().hex
        dataset = member(cluster, self.topic, self.group, idle=60_000, commit=commit)
        self._iterator, self._capfd = iter(dataset), capfd
        for _ in range(10):
            next(self._iterator)

    def committed(self):
        return self.cluster.committed(self.topic, self.group)[0]

    def close(self):
        """What it prints."""
        del self._iterator
        gc.collect()
        return self._capfd.readouterr().err


@pytest.fixture
def cluster():
    with MockCluster() as own:
        yield own


@pytest.mark.parametrize("trouble", ["rebalance", "broker down"])
def test_no_warning_when_every_offset_is_committed(cluster, capfd, trouble):
    reader = Member(cluster, "read", capfd)
    eventually(reader.committed, 10)
    if trouble == "rebalance":
        cluster.fail_next(OFFSET_COMMIT, REBALANCE_IN_PROGRESS)
    else:
        cluster.stop_broker()
    assert WARNING not in reader.close()


def test_a_warning_when_records_will_come_again(cluster, capfd):
    reader = Member(cluster, "processed", capfd)
    before = reader.committed()
    cluster.fail_next(OFFSET_COMMIT, REBALANCE_IN_PROGRESS)
    said = reader.close()
    # Nine records are processed. On a slow machine, a timed commit may already have said so.
    assert (WARNING in said) == (before != 9) and reader.committed() == before


def test_no_warning_when_the_group_has_got_as_far(cluster, capfd):
    topic, group = filled(cluster, 10), uuid.uuid4().hex
    other = cluster.consumer(group)
    other.commit(offsets=[confluent_kafka.TopicPartition(topic, 0, 10)], asynchronous=False)
    other.close()
    dataset = tfio.IODataset.from_kafka(
        topic, servers=cluster.servers, configuration=[f"group.id={group}"], commit="processed"
    )
    for _ in range(10):
        cluster.fail_next(OFFSET_COMMIT, REBALANCE_IN_PROGRESS)
    iterator = iter(dataset)
    for _ in range(5):
        next(iterator)
    del iterator
    gc.collect()
    assert WARNING not in capfd.readouterr().err and cluster.committed(topic, group) == [10]
