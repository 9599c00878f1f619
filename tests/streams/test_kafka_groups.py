"""Members of a group that come and go, under each of Kafka's ways to rebalance."""

import contextlib
import gc
import uuid

import pytest

from tests.streams.test_delivery import member
from tests.streams.test_kafka import from_kafka, messages, numbered
from tests.support.waiting import eventually

confluent_kafka = pytest.importorskip("confluent_kafka")

CLASSIC = {"heartbeat.interval.ms": 200, "session.timeout.ms": 20_000}
PROTOCOLS = {
    "eager": {**CLASSIC, "partition.assignment.strategy": "range"},
    "cooperative": {**CLASSIC, "partition.assignment.strategy": "cooperative-sticky"},
    "consumer": {"group.protocol": "consumer"},
}


@pytest.mark.parametrize(
    ("protocol", "commit"),
    [*((name, "checkpoint") for name in PROTOCOLS), ("eager", "processed"), ("consumer", "read")],
)
def test_a_member_neither_rewinds_a_partition_that_it_lost_nor_repeats_itself(
    real, protocol, commit
):
    topic, group = real.new_topic(2), uuid.uuid4().hex
    settings = {**PROTOCOLS[protocol], "auto.offset.reset": "earliest"}
    real.fill(topic, numbered(20), 2)
    ours = iter(member(real, topic, group, settings, idle=60_000, commit=commit))

    def take(count):
        return sorted(messages(next(ours) for _ in range(count)), key=int)

    def finish():
        if commit == "checkpoint":
            ours.get_state()
            ours.commit()

    assert take(20) == numbered(20)
    joining = {"bootstrap.servers": real.servers, "group.id": group, "enable.auto.commit": False}
    with contextlib.closing(confluent_kafka.Consumer({**settings, **joining})) as other:
        other.subscribe([topic])
        # Our iterator takes part in the rebalance, since it is polling for its next element.
        eventually(lambda: (other.poll(0.05), len(other.assignment()))[1], 1, seconds=60)
        lost = other.assignment()[0].partition
        real.fill(topic, numbered(40, 20), 2)
        ahead = [confluent_kafka.TopicPartition(topic, lost, 30)]
        other.commit(offsets=ahead, asynchronous=False)
        assert take(20) == numbered(40, 20)[1 - lost :: 2]
        finish()
        assert real.committed(topic, group, 2)[lost] == 30
    # The partition comes back, and goes on from where the other member got to.
    real.fill(topic, numbered(2, 60), 2)
    assert take(2) == numbered(2, 60)
    finish()
    ours = None
    gc.collect()
    assert min(real.committed(topic, group, 2)) >= 30


def test_a_restored_member_does_not_rewind_the_group_before_it_has_joined(real):
    topic, group = real.new_topic(1), uuid.uuid4().hex
    real.fill(topic, numbered(10))
    dataset = member(real, topic, group, commit="checkpoint")
    iterator = iter(dataset)
    next(iterator)
    early = iterator.get_state()
    assert len(messages(iterator)) == 9
    iterator.get_state()
    iterator.commit()
    resumed = iter(dataset)
    resumed.set_state(early)
    resumed.commit()
    assert real.committed(topic, group) == [10]
    assert messages(resumed) == numbered(9, 1)


@pytest.mark.parametrize("protocol", ["eager", "cooperative"])
def test_a_group_reads_an_added_partition_from_its_start(real, protocol):
    from confluent_kafka import admin

    topic, group = real.new_topic(1), uuid.uuid4().hex
    real.fill(topic, [b"old"])
    built_before = from_kafka(topic, None, servers=real.servers)
    settings = {**PROTOCOLS[protocol], "topic.metadata.refresh.interval.ms": 200}
    start = [confluent_kafka.TopicPartition(topic, 0, 0)]
    with contextlib.closing(real.consumer(group)) as other:
        assert real.committed(topic, group) == [None]
        other.commit(offsets=start, asynchronous=False)
    iterator = iter(member(real, topic, group, settings, idle=30_000, max_records=5))
    assert messages([next(iterator)]) == [b"old"]
    real.administer("create_partitions", [admin.NewPartitions(topic, 2)])
    real.wait_for_partitions(topic, 2)
    real.fill(topic, numbered(4), 2)
    assert sorted(messages(iterator)) == numbered(4)
    assert messages(built_before) == [b"old"]
    assert len(messages(from_kafka(topic, None, servers=real.servers))) == 5
