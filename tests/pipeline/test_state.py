"""What `get_state` holds, where it is stored, and what it is refused for."""

import json
import uuid

import numpy as np
import pytest
import tensorflow as tf

from tests.support import processes, sources
from tests.support.elements import assert_same, rows_of
from tests.support.sources import numbers


def bucketed(rows):
    return rows.bucket_by_sequence_length(lambda n, x: tf.size(x), [1, 2, 3], [300, 200, 256, 100])


def with_lists(rows):
    return rows.map(lambda n, matrix, text, items: (n, items))


STEPS = {
    "filter": lambda rows: rows.filter(lambda n, _: n % 3 > 0).padded_batch(256),
    "cache": lambda rows: rows.cache().padded_batch(256),
    "enumerate": lambda rows: rows.enumerate().ragged_batch(256),
    "buckets": lambda rows: bucketed(rows.filter(lambda n, _: n % 3 > 0)),
    "unbatch": lambda rows: rows.padded_batch(100).unbatch().padded_batch(256),
    "concatenate": lambda rows: rows.take(500).concatenate(rows).padded_batch(256),
    "zip": lambda rows: tf.data.Dataset.zip((rows, rows.skip(9))).padded_batch(256),
}


@pytest.mark.sweep(every=2)
@pytest.mark.parametrize("counted", [True, False])
@pytest.mark.parametrize("name", STEPS)
def test_a_state_is_small_and_resumes_without_reading_what_came_before(name, counted):
    def dataset(tag):
        return STEPS[name](with_lists(numbers([2000] * 10, 2000, tag=tag, counted=counted)))

    iterator = iter(dataset("first"))
    for _ in range(45):
        next(iterator)
    text = json.dumps(iterator.get_state())
    assert len(text) < 64_000
    resumed = iter(dataset(tag := uuid.uuid4().hex))
    resumed.set_state(json.loads(text))
    assert_same(rows_of(resumed), rows_of(iterator))
    assert min(part for each, part, _ in sources.decoded if each == tag) >= 3


def test_a_numpy_iterator_has_a_state_too():
    batches = numbers([40], 7, 1).global_shuffle(3).filter(lambda n: n % 2 > 0).batch(3)
    iterator = batches.as_numpy_iterator()
    assert isinstance(next(iterator)[0], np.ndarray)
    state = iterator.get_state()
    rest = list(iterator)
    iterator.set_state(state)
    assert len(rest) == 6
    assert_same(list(iterator), rest)


def test_a_state_follows_an_iterator_that_a_function_reads():
    iterator = iter(numbers([40], 7, 1).filter(lambda n: n % 2 > 0).batch(2))
    step = tf.function(lambda: next(iterator)[0])
    step()
    state = iterator.get_state()
    assert step().numpy().tolist() == [5, 7]
    iterator.set_state(state)
    assert step().numpy().tolist() == [5, 7]


def test_iterators_of_one_dataset_keep_their_own_states():
    batches = numbers([40], 7, 1).batch(2)
    list(batches)
    first, second = iter(batches), iter(batches)
    fresh = first.get_state()
    next(first)
    assert second.get_state() == fresh != first.get_state()
    first.set_state(fresh)
    assert next(first)[0].numpy().tolist() == [0, 1]


def test_a_state_holds_the_seed_that_was_drawn_and_goes_to_another_process():
    code = """
        import json, sys
        from tests.support.sources import numbers
        iterator = iter(numbers([40], 7, 1).global_shuffle().filter(lambda n: n > 3).batch(5))
        iterator.set_state(json.loads(sys.argv[1]))
        print([batch[0].numpy().tolist() for batch in iterator])
    """
    iterator = iter(numbers([40], 7, 1).global_shuffle().filter(lambda n: n > 3).batch(5))
    next(iterator)
    printed = processes.run_python(code, json.dumps(iterator.get_state()))
    assert json.loads(printed) == [batch[0].numpy().tolist() for batch in iterator]


def multiples(of, rows=40, size=2, seed=1):
    return numbers([rows], 7, 1).global_shuffle(seed).filter(lambda n: n % of == 0).batch(size)


@pytest.mark.parametrize("other", [{"of": 7}, {"rows": 41}, {"size": 3}, {"seed": 2}])
def test_the_state_of_another_pipeline_is_refused(other, tmp_path):
    iterator = iter(multiples(2))
    next(iterator)
    path = tf.train.Checkpoint(iterator=iterator).write(str(tmp_path / "saved"))
    another = iter(multiples(**{"of": 2, **other}))
    with pytest.raises(ValueError, match="different dataset"):
        another.set_state(iterator.get_state())
    with pytest.raises(ValueError, match="different dataset"):
        tf.train.Checkpoint(iterator=another).read(path)


def test_a_changed_map_is_refused_by_set_state_but_only_noted_by_a_checkpoint(tmp_path):
    iterator = iter(numbers([9], 7, 1).map(lambda n: n + 1).batch(2))
    next(iterator)
    path = tf.train.Checkpoint(iterator=iterator).write(str(tmp_path / "saved"))
    changed = iter(numbers([9], 7, 1).map(lambda n: n * 10).batch(2))
    with pytest.raises(ValueError, match="map's function differs"):
        changed.set_state(iterator.get_state())
    with pytest.warns(UserWarning, match="map's function has changed"):
        tf.train.Checkpoint(iterator=changed).read(path)
    assert next(changed).numpy().tolist() == [20, 30]


@pytest.mark.parametrize(
    ("state", "message"), [({"format": "tfio-cursor/9"}, "Upgrade"), ("text", "not what get_state")]
)
def test_what_is_no_state_of_this_release_is_refused(state, message):
    with pytest.raises(ValueError, match=message):
        iter(multiples(2)).set_state(state)


def test_a_checkpoint_holds_no_rows(tmp_path):
    iterator = iter(numbers([50_000], 1000).cache().ragged_batch(10_000))
    for _ in range(3):
        next(iterator)
    tf.train.Checkpoint(iterator=iterator).write(str(tmp_path / "saved"))
    assert sum(each.stat().st_size for each in tmp_path.iterdir()) < 2000


def test_the_stored_cursor_keeps_its_form():
    """Users hold this text, on any TensorFlow. Changing it needs a migration."""
    stored = """{
        "format": "tfio-cursor/1",
        "steps": "40 rows label=674a494a | global_shuffle(1, b4e1c3a1f10d8d2e, 1, None) | map | \
filter | skip(1) | buckets([2], [3, 4], False) | repeat(2)",
        "choices": "ec2a264bbb118192", "maps": "e3b0c44298fc1c14",
        "orders": [[1, 1, 40, 40, 0]], "iteration": 0,
        "mark": {"round": 0, "input": {
            "input": {"input": {"position": 13}, "taken": 9}, "ended": 0,
            "waiting": {"input": {"position": [12]}, "taken": [8]}, "waiting rows": 1
        }}
    }"""
    rows = with_lists(numbers([40], 7)).global_shuffle(1).filter(lambda n, _: n % 5 > 0).skip(1)
    batches = rows.bucket_by_sequence_length(lambda n, x: tf.size(x), [2], [3, 4]).repeat(2)
    unbroken, resumed = iter(batches), iter(batches)
    next(unbroken), next(unbroken)
    assert unbroken.get_state() == json.loads(stored)
    resumed.set_state(json.loads(stored))
    assert_same(rows_of(resumed), rows_of(unbroken))
