"""Checkpoints, commits and consumer groups."""

import gc
import signal
import threading
import time
import uuid

import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tests.streams.test_kafka import from_kafka, messages, numbered
from tests.support import processes
from tests.support.killing import survive
from tests.support.waiting import eventually

streaming = tfio.experimental.streaming
# A group waits a whole session timeout for a member that was killed.
QUICK = ["session.timeout.ms=1500", "heartbeat.interval.ms=200", "auto.offset.reset=earliest"]


@pytest.fixture
def group():
    return uuid.uuid4().hex


def filled(cluster, count, partitions=1):
    topic = cluster.new_topic()
    cluster.fill(topic, numbered(count), partitions)
    return topic


def member(cluster, topic, group, settings=QUICK, idle=500, **options):
    return streaming.KafkaGroupIODataset(
        [topic], group, cluster.servers, idle, idle, settings, **options
    )


def save(iterator, path):
    return tf.train.Checkpoint(iterator=iterator).write(str(path))


def restored(dataset, path):
    iterator = iter(dataset)
    tf.train.Checkpoint(iterator=iterator).read(path).assert_consumed()
    return iterator


@pytest.mark.parametrize(
    "steps",
    [
        lambda d: d.prefetch(50),
        lambda d: d.map(lambda row: (row.message, tf.random.uniform([]))).batch(5).prefetch(9),
        lambda d: d.batch(5).take_while(lambda _: True),
    ],
    ids=["rows", "batches", "outside the plan"],
)
def test_resumes_from_every_position(cluster, tmp_path, steps):
    dataset = steps(from_kafka(filled(cluster, 11, 3), None, servers=cluster.servers))
    iterator, done = iter(dataset), []
    saved = [([], save(iterator, tmp_path / "start"))]
    for step, element in enumerate(iterator):
        done += messages([element])
        saved.append((list(done), save(iterator, tmp_path / str(step))))
    saved.append((done, save(iterator, tmp_path / "end")))
    for before, path in saved:
        assert sorted(before + messages(restored(dataset, path)), key=int) == numbered(11)


def test_the_stored_position_keeps_its_form(cluster, tmp_path):
    """Released checkpoints hold this text. Changing it needs a migration, not a new expectation."""
    topic = filled(cluster, 5)
    dataset = from_kafka(topic, servers=cluster.servers)
    iterator = iter(dataset)
    stored = {
        "stream": f"Kafka {topic}:0, shard 0 of 1",
        "position": f"tfio-position/1 7 3\n{topic}:0\t3",
    }
    iterator._restore_from_tensors({key: tf.constant(text) for key, text in stored.items()})
    assert messages(iterator) == [b"3", b"4"]
    with pytest.raises(ValueError, match=r"state is of Kafka .* shard 0 of 1, not"):
        restored(dataset.shard(2, 0), save(iterator, tmp_path / "whole"))


def test_an_idle_stream_can_be_saved_and_dropped(cluster, tmp_path):
    topic = cluster.new_topic()

    def endless():
        follow = tfio.IODataset.stream().from_kafka
        return follow(topic, 0, "latest", cluster.servers, idle_timeout_ms=None).prefetch(4)

    first = endless()
    path = save(iter(first), tmp_path / "before any record")
    cluster.fill(topic, numbered(2))
    # Built later, so its own "latest" is past both messages.
    iterator = restored(endless(), path)
    assert messages([next(iterator), next(iterator)]) == numbered(2)
    save(iterator, tmp_path / "while waiting")
    plain = iter(first.skip(1).take_while(lambda _: True).prefetch(2))
    assert next(plain).message == b"1"
    del iterator, plain


def test_only_processed_records_are_committed(cluster, group):
    topic = filled(cluster, 100)
    dataset = from_kafka(topic, servers=cluster.servers, configuration=[f"group.id={group}"])
    iterator = iter(dataset.batch(10).prefetch(20))
    next(iterator)
    time.sleep(0.5)
    assert cluster.committed(topic, group) == [None]
    next(iterator), next(iterator)
    del iterator
    assert cluster.committed(topic, group) == [20]
    assert len(messages(dataset)) == 100 and cluster.committed(topic, group) == [100]


def test_a_waiting_program_commits_what_it_has_processed(cluster, group):
    topic = filled(cluster, 10)
    iterator = iter(member(cluster, topic, group, idle=60_000, max_records=11))
    reader = threading.Thread(target=list, args=(iterator,))
    reader.start()
    eventually(lambda: cluster.committed(topic, group), [10])
    cluster.fill(topic, [b"last"])
    reader.join()


def test_keras_fit_commits_as_it_trains(cluster, group):
    topic = filled(cluster, 200)
    dataset = from_kafka(topic, servers=cluster.servers, configuration=[f"group.id={group}"])
    pairs = dataset.map(lambda row: (tf.strings.to_number([row.message]) / 200,) * 2)
    model = tf.keras.Sequential([tf.keras.Input([1]), tf.keras.layers.Dense(1)])
    model.compile("sgd", "mse")
    model.fit(pairs.batch(10).prefetch(20), steps_per_epoch=6, shuffle=False, verbose=0)
    assert model.optimizer.iterations == 6
    gc.collect()  # Drops the iterator that fit made.
    assert cluster.committed(topic, group) == [50]


def test_commit_at_checkpoints(cluster, group, tmp_path):
    topic = filled(cluster, 100)
    settings = {"configuration": {"group.id": group}, "commit": "checkpoint"}
    iterator = iter(from_kafka(topic, servers=cluster.servers, **settings).batch(10).prefetch(9))
    with pytest.raises(ValueError, match="Save a checkpoint"):
        iterator.commit()
    next(iterator), next(iterator)
    save(iterator, tmp_path / "twenty")
    assert len(messages(iterator)) == 80 and cluster.committed(topic, group) == [None]
    iterator.commit()
    assert cluster.committed(topic, group) == [20]
    with pytest.raises(ValueError, match=r"group\.id"):
        from_kafka(topic, servers=cluster.servers, commit="checkpoint")


@pytest.mark.parametrize(
    ("commit", "after_a_part", "after_all"), [("processed", None, 50), ("read", 50, 50)]
)
def test_steps_outside_the_plan(cluster, group, commit, after_a_part, after_all):
    topic = filled(cluster, 50)
    settings = {"configuration": {"group.id": group}, "commit": commit}
    dataset = from_kafka(topic, servers=cluster.servers, **settings).batch(50)
    dataset = dataset.flat_map(tf.data.Dataset.from_tensor_slices)
    next(iter(dataset))
    eventually(lambda: cluster.committed(topic, group), [after_a_part])
    for _ in range(2):
        assert len(messages(dataset)) == 50
    assert cluster.committed(topic, group) == [after_all]


def test_a_group_goes_on_from_its_offsets(cluster, group):
    topic = filled(cluster, 40, 4)
    dataset = member(cluster, topic, group)
    assert dataset.element_spec == (tf.TensorSpec([], tf.string),) * 2
    assert sorted(messages(dataset), key=int) == numbered(40)
    cluster.fill(topic, numbered(4, 40), 4)
    assert sorted(messages(dataset.batch(3))) == numbered(4, 40)
    assert cluster.committed(topic, group, 4) == [11] * 4


def test_a_new_group_starts_at_the_end_by_default_and_records_that(cluster, group):
    topic = filled(cluster, 5)
    assert messages(member(cluster, topic, group, QUICK[:2])) == []
    assert cluster.committed(topic, group) == [5]
    with pytest.raises(ValueError, match="stream_timeout"):
        member(cluster, topic, group, idle=-2)


def test_a_groups_offset_that_retention_removed_is_an_error(cluster, group):
    topic = filled(cluster, 5)
    assert len(messages(member(cluster, topic, group))) == 5
    cluster.fill(topic, numbered(5))
    cluster.remove_before(topic, 7)
    with pytest.raises(tf.errors.DataLossError, match="retention"):
        list(member(cluster, topic, group))


@pytest.mark.parametrize("strategy", ["range", "cooperative-sticky"])
def test_a_rebalance_divides_the_partitions_and_loses_nothing(cluster, group, strategy):
    topic, got = cluster.new_topic(), ([], [])
    settings = [*QUICK, f"partition.assignment.strategy={strategy}"]
    stop = threading.Event()

    def consume(seen):
        for batch in member(cluster, topic, group, settings, idle=20_000, max_wait_ms=20).batch(50):
            seen += messages([batch])
            if stop.is_set():
                return

    threads = [threading.Thread(target=consume, args=(seen,)) for seen in got]
    sent, deadline = 0, time.monotonic() + 60
    for thread, seen in zip(threads, got, strict=True):
        thread.start()
        while not seen and time.monotonic() < deadline:
            cluster.fill(topic, numbered(40, sent), 4)
            sent += 40
            time.sleep(0.1)
    eventually(lambda: set(got[0] + got[1]), set(numbered(sent)))
    assert all(got)
    stop.set()
    cluster.fill(topic, numbered(4), 4)
    for thread in threads:
        thread.join()


def test_batch_dataset_yields_datasets(cluster, group):
    settings = [*QUICK, "batch.num.messages=4"]
    topic = filled(cluster, 10)
    dataset = streaming.KafkaBatchIODataset([topic], group, cluster.servers, 500, 500, settings)
    assert [messages(part) for part in dataset] == [numbered(4), numbered(4, 4), numbered(2, 8)]


@pytest.mark.parametrize("steps", ["", ".take_while(lambda _: True)"], ids=["planned", "plain"])
def test_ctrl_c_ends_a_blocked_read(cluster, steps):
    code = f"""
        import signal, sys, tensorflow_io as tfio
        signal.signal(signal.SIGINT, signal.default_int_handler)
        follow = tfio.IODataset.stream().from_kafka
        for _ in follow(sys.argv[1], servers=sys.argv[2], idle_timeout_ms=None){steps}.prefetch(2):
            print("reading", flush=True)
    """
    child = processes.start_python(code, filled(cluster, 1), cluster.servers)
    assert child.stdout.readline() == "reading\n"
    time.sleep(0.3)
    child.send_signal(signal.SIGINT)
    _, errors = processes.finish(child, 30)
    assert child.returncode == -signal.SIGINT and "KeyboardInterrupt" in errors


@pytest.mark.sweep(every=2)
@pytest.mark.parametrize("kills", [5, 20])
def test_a_killed_consumer_with_checkpoints_loses_and_repeats_nothing(
    cluster, group, tmp_path, kills
):
    topic = filled(cluster, 100_000, 4)
    code = f"""lambda: tfio.IODataset.from_kafka({topic!r}, None, servers={cluster.servers!r},
        configuration=["group.id={group}"], commit="checkpoint")"""
    processed, kept = survive(code, tmp_path, 100_000, kills, checkpoints="commit")
    assert sorted(kept) == list(range(100_000)) and len(processed) > len(kept)
    assert 99_000 < sum(cluster.committed(topic, group, 4)) <= 100_000


def test_killed_20_times_a_group_loses_nothing(cluster, group, tmp_path):
    topic = filled(cluster, 100_000, 4)
    settings = ["session.timeout.ms=1100", *QUICK[1:]]
    code = f"""lambda: tfio.experimental.streaming.KafkaGroupIODataset(
        [{topic!r}], {group!r}, {cluster.servers!r}, 0, 2000, {settings!r})"""
    processed, _ = survive(code, tmp_path, 100_000, checkpoints=False)
    assert set(processed) == set(range(100_000))
    # Had nothing been committed, the last life would have read everything again.
    assert len(processed) < 160_000
