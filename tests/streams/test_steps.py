"""A stream keeps its delivery guarantees through every planned step."""

import json
import uuid

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tests.streams.test_delivery import filled, restored, save
from tests.streams.test_kafka import from_kafka
from tests.support import training

COUNT = 30


def numbered_lists(records):
    def parse(record):
        number = tf.strings.to_number(record.message, tf.int64)
        return number, tf.range(number % 4)

    return records.map(parse)


def numbers_in(elements):
    return [number for element in elements for number in np.ravel(element[0]).tolist()]


def buckets(rows):
    return rows.bucket_by_sequence_length(lambda n, x: tf.size(x), [2], [3, 5])


STEPS = {
    "shuffle": lambda rows: rows.shuffle(8, 1).padded_batch(4).prefetch(3),
    "two shuffles": lambda rows: rows.shuffle(5).padded_batch(2).shuffle(3),
    "buckets": buckets,
    "shuffled buckets": lambda rows: buckets(rows.shuffle(6)).prefetch(2),
    "enumerate": lambda rows: rows.enumerate().map(lambda _, row: row).ragged_batch(4),
    "cache": lambda rows: rows.cache().padded_batch(4),
    "rebatch": lambda rows: rows.map(lambda n, _: (n,)).batch(6).rebatch(6),
    "zip": lambda rows: tf.data.Dataset.zip((rows, rows)).map(lambda a, b: a).padded_batch(4),
}


@pytest.mark.sweep(every=2)
@pytest.mark.parametrize("name", STEPS)
def test_a_state_loses_and_repeats_no_record(cluster, name, tmp_path):
    topic = filled(cluster, COUNT, 1 if name == "zip" else 3)
    dataset = STEPS[name](numbered_lists(from_kafka(topic, None, servers=cluster.servers)))
    iterator, seen = iter(dataset), []
    # Each element comes from a new iterator, which has only the state of the last one.
    for step in range(COUNT):
        if (element := next(iterator, None)) is None:
            break
        seen += numbers_in([element])
        if step % 2:
            iterator = restored(dataset, save(iterator, tmp_path / str(step)))
        else:
            state = json.dumps(iterator.get_state())
            (iterator := iter(dataset)).set_state(json.loads(state))
    assert sorted(seen) == list(range(COUNT))


@pytest.mark.parametrize("name", ["shuffle", "buckets"])
def test_no_record_is_committed_while_it_waits_in_a_buffer(cluster, name):
    topic, group = filled(cluster, COUNT), uuid.uuid4().hex
    records = from_kafka(topic, servers=cluster.servers, configuration={"group.id": group})
    dataset = STEPS[name](numbered_lists(records))
    iterator = iter(dataset)
    processed = numbers_in(next(iterator) for _ in range(5))
    next(iterator)
    del iterator
    first_waiting = min(set(range(COUNT)) - set(processed))
    assert first_waiting > 0 and cluster.committed(topic, group) == [first_waiting]
    assert len(numbers_in(dataset)) == COUNT and cluster.committed(topic, group) == [COUNT]


def test_a_batch_that_was_delivered_in_part_comes_again(cluster):
    records = from_kafka(filled(cluster, COUNT), servers=cluster.servers)
    dataset = numbered_lists(records).padded_batch(4).unbatch()
    iterator, resumed = iter(dataset), iter(dataset)
    assert numbers_in(next(iterator) for _ in range(6)) == list(range(6))
    resumed.set_state(iterator.get_state())
    assert numbers_in(resumed) == list(range(4, COUNT))


def test_one_stream_after_another(cluster):
    first, second = (from_kafka(filled(cluster, n), servers=cluster.servers) for n in (5, 4))
    dataset = numbered_lists(first.concatenate(second)).padded_batch(2)
    iterator, seen = iter(dataset), []
    for element in iterator:
        seen += numbers_in([element])
        (resumed := iter(dataset)).set_state(iterator.get_state())
        assert seen + numbers_in(resumed) == [*range(5), *range(4)]


def test_fit_trains_on_each_record_of_a_shuffled_stream_once(cluster, tmp_path):
    topic = filled(cluster, COUNT, 3)

    def run(callbacks):
        records = numbered_lists(from_kafka(topic, None, servers=cluster.servers))
        batches, model = records.map(lambda n, _: n).shuffle(9).batch(4), training.Counter(COUNT)
        options = {"save_every_steps": 2, "callbacks": callbacks, "verbose": 0}
        tfio.fit(model, batches, checkpoint_dir=tmp_path, **options)
        return model

    with pytest.raises(training.Killed):
        run([training.Kill(5)])
    assert run([]).get_weights()[0].tolist() == [1] * COUNT
