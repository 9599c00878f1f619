# ruff: noqa: F811 (fixtures are imported)
"""Pub/Sub, on Google's emulator."""

import time

import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tensorflow_io.python.sources.streams.pubsub_client import PubSubClient
from tests.support.killing import survive
from tests.support.services import data_of, numbered, pubsub  # noqa: F401
from tests.support.tcp_proxy import TcpProxy

pytestmark = pytest.mark.filterwarnings("ignore:The return_immediately flag")
from_pubsub = tfio.IODataset.from_pubsub
PubSubWriter = tfio.experimental.streaming.PubSubWriter


def without(values, taken):
    return sorted(set(values) - set(taken), key=int)


def test_elements_and_metadata(pubsub, monkeypatch):
    queue, before = pubsub(), time.time() * 1000
    sent = queue.publisher.publish(topic=queue.topic, messages=[{"data": b"\0\xff"}])
    monkeypatch.delenv("PUBSUB_EMULATOR_HOST")
    old = tfio.experimental.IODataset.stream().from_pubsub(queue.path, queue.server.url, 1000)
    (message,) = old.as_numpy_iterator()
    assert message._fields == ("id", "data", "time")
    assert message[:2] == (sent.message_ids[0].encode(), b"\0\xff")
    assert before - 1000 <= message.time <= time.time() * 1000

    other = tfio.IODataset.stream().from_pubsub
    monkeypatch.setenv("PUBSUB_EMULATOR_HOST", queue.server.address)
    queue = pubsub()
    queue.put([b"1"], attributes={"b": "2", "a": "é"}, ordering_key="k")
    (row,) = other(queue.path, metadata=True, max_records=1)
    assert row["key"] == b"k" and row["header_names"].numpy().tolist() == [b"a", b"b"]
    assert row["header_values"].numpy().tolist() == ["é".encode(), b"2"]


def test_many_pages_under_flow_control_are_all_acknowledged(pubsub):
    queue = pubsub()
    queue.put(numbered(5000))
    dataset = from_pubsub(queue.path, max_outstanding=1500, max_records=5000)
    batches = [data_of([batch]) for batch in dataset.batch(2000)]
    assert max(map(len, batches)) == 1500
    assert sorted((value for batch in batches for value in batch), key=int) == numbered(5000)
    assert queue.left() == []


def test_what_was_only_prefetched_is_handed_back(pubsub):
    queue = pubsub(ack_deadline_seconds=600)
    queue.put(numbered(9000))
    iterator = iter(from_pubsub(queue.path, max_outstanding=3000).batch(100).prefetch(8))
    got = data_of(next(iterator) for _ in range(3))
    time.sleep(1)
    del iterator
    # The program never asked for a fourth batch, so it may not have finished with the third.
    assert queue.left() == without(numbered(9000), got[:200])


def test_only_a_committed_checkpoint_is_acknowledged(pubsub, tmp_path):
    queue = pubsub(ack_deadline_seconds=600)
    queue.put(numbered(3000))
    dataset = from_pubsub(queue.path, commit="checkpoint", max_outstanding=3000).batch(1200)
    iterator = iter(dataset)
    saved = data_of([next(iterator)])
    path = tf.train.Checkpoint(iterator=iterator).save(tmp_path / "c")
    next(iterator)
    iterator.commit()
    tf.train.Checkpoint(iterator=iterator).restore(path)
    again = data_of([next(iterator)])
    iterator.commit()  # The old connection's count must not acknowledge the new one's messages.
    assert not set(again) & set(saved)
    del iterator
    left = queue.left()
    assert set(again) <= set(left) and not set(saved) & set(left)


def test_leases_are_extended_while_messages_wait(pubsub):
    queue = pubsub(ack_deadline_seconds=2)
    queue.put(numbered(10))
    iterator = iter(from_pubsub(queue.path, lease_seconds=3, max_outstanding=10))
    next(iterator)
    time.sleep(5)
    assert queue.left() == []
    del iterator
    assert queue.left() == numbered(10)


def test_the_limit_is_an_error_rather_than_a_hang(pubsub):
    queue = pubsub()
    queue.put(numbered(20))
    dataset = from_pubsub(queue.path, commit="never", max_outstanding=5, server_timeout_ms=1500)
    with pytest.raises(tf.errors.InvalidArgumentError, match="max_outstanding=5"):
        list(dataset)


def test_a_pause_of_the_program_at_the_limit_is_no_error(pubsub):
    queue = pubsub()
    queue.put(numbered(20))
    dataset = from_pubsub(queue.path, max_outstanding=5, max_records=20, server_timeout_ms=1500)
    batches = iter(dataset.batch(5))
    first = next(batches)
    time.sleep(2.5)
    assert sorted(data_of([first, *batches]), key=int) == numbered(20)


def test_ordering_keys_do_not_stall_a_batch(pubsub):
    queue = pubsub(enable_message_ordering=True)
    with PubSubWriter(queue.topic) as writer:
        for number in range(2400):
            writer.write(b"%d" % number, f"key{number % 2}")
    got = [int(value) for value in data_of(from_pubsub(queue.path, timeout=1000).batch(5000))]
    for key in 0, 1:
        assert [number for number in got if number % 2 == key] == list(range(key, 2400, 2))


def test_an_outage_loses_nothing(pubsub):
    queue = pubsub(ack_deadline_seconds=2)
    queue.put(numbered(8000))
    with TcpProxy(queue.server.port) as proxy:
        dataset = from_pubsub(queue.path, f"http://{proxy.address}", 2500, lease_seconds=2)
        batches = iter(dataset.batch(500))
        first = next(batches)
        proxy.cut_for(3)
        assert set(data_of([first, *batches])) == set(numbered(8000))


@pytest.mark.parametrize(("mode", "idle"), [("cut", 500), ("stall", 500), ("stall", None)])
def test_a_dead_server_is_not_silence(pubsub, mode, idle):
    queue = pubsub()
    queue.put(numbered(1))
    with TcpProxy(queue.server.port) as proxy:
        endpoint = f"http://{proxy.address}"
        options = {"server_timeout_ms": 1500, "commit": "never"}
        iterator = iter(from_pubsub(queue.path, endpoint, idle, **options))
        next(iterator)
        proxy.set(mode)
        with pytest.raises(tf.errors.OpError, match=proxy.address):
            next(iterator)
        with pytest.raises(ConnectionError, match=proxy.address):
            iter(from_pubsub(queue.path, endpoint, server_timeout_ms=200))


def test_refusals(pubsub):
    queue = pubsub()
    with pytest.raises(FileNotFoundError, match=f"at {queue.server.address} does not exist"):
        iter(from_pubsub(queue.path + "x"))
    with pytest.raises(ValueError, match="projects/PROJECT/subscriptions/NAME"):
        from_pubsub("plain")
    with pytest.raises(ValueError, match="lease_seconds"):
        from_pubsub(queue.path, lease_seconds=601)
    with pytest.raises(ValueError, match="HOST:PORT") as caught:
        iter(from_pubsub(queue.path, f"http://user:hunter2@{queue.server.address}"))
    assert "hunter2" not in str(caught.value)


def test_the_writer(pubsub):
    queue = pubsub()
    with TcpProxy(queue.server.port) as proxy:
        writer = PubSubWriter(queue.topic, f"http://{proxy.address}", server_timeout_ms=2500)
        for value in numbered(1500):
            writer.write(value, headers={"twice": 2 * value})
        proxy.set("cut")
        with pytest.raises(ConnectionError, match=f"{proxy.address}.*500 messages were not"):
            writer.flush()
        proxy.set("pass")
        writer.flush()
    got = sorted((m.data, m.attributes["twice"].encode()) for m in queue.drain())
    assert got == sorted((value, 2 * value) for value in numbered(1500))
    with pytest.raises(ValueError, match="1 byte to 10 MB"):
        writer.write(b"")
    absent = PubSubWriter(queue.topic + "x")
    with pytest.raises(FileNotFoundError, match="1 messages were not stored"), absent:
        absent.write(b"a")


@pytest.mark.sweep(every=2)
@pytest.mark.parametrize("kills", [5, 20])
def test_kills_lose_nothing(pubsub, tmp_path, kills):
    queue = pubsub(ack_deadline_seconds=3)
    queue.put(numbered(100_000))
    options = "timeout=6000, lease_seconds=3, commit='checkpoint'"
    code = f"lambda: tfio.IODataset.from_pubsub({queue.path!r}, {options})"
    _, kept = survive(f"{code}.map(lambda m: (m.data,))", tmp_path, 100_000, kills, "commit")
    assert set(kept) == set(range(100_000))


def refusing(monkeypatch, is_refused):
    """Answers some requests as the service does, and the emulator does not."""
    start, result = PubSubClient.start, PubSubClient.result

    def begin(client, method, seconds=None, **fields):
        return None if is_refused(method, fields) else start(client, method, seconds, **fields)

    def finish(client, future):
        if future is None:
            raise ValueError(f"{client.name} refused a request (INVALID_ARGUMENT).")
        return result(client, future)

    monkeypatch.setattr(PubSubClient, "start", begin)
    monkeypatch.setattr(PubSubClient, "result", finish)


def test_a_stale_id_does_not_end_the_stream(pubsub, monkeypatch):
    queue = pubsub()
    queue.put(numbered(30))
    refusing(monkeypatch, lambda method, _: method == "Acknowledge")
    with pytest.warns(UserWarning, match="may come twice"):
        found = data_of(from_pubsub(queue.path, max_records=30, max_outstanding=10))
    assert sorted(found, key=int) == numbered(30)


def test_one_refused_message_does_not_block_the_writer(pubsub, monkeypatch):
    queue = pubsub()
    refusing(monkeypatch, lambda _, x: any(each["attributes"] for each in x.get("messages", ())))
    writer = PubSubWriter(queue.topic)
    for value in numbered(7):
        writer.write(value, headers={"long": "x" * 2000} if value == b"3" else None)
    with pytest.raises(ValueError, match="1 messages were refused"):
        writer.flush()
    writer.flush()
    assert sorted(each.data for each in queue.drain()) == without(numbered(7), [b"3"])
    assert [each["data"] for each in writer.refused] == [b"3"]
