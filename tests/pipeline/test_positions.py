"""Epochs and positions of a global shuffle, judged by what plain iteration gives."""

import pickle
import random

import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tests.pipeline.test_global_shuffle import flat, listed, numbers, small_budget  # noqa: F401

DERIVED = {
    "batch": lambda d: d.batch(4),
    "map": lambda d: d.map(lambda n: n + 1).batch(4),
    "take": lambda d: d.take(20).batch(4),
    "skip": lambda d: d.batch(4).skip(2),
    "shard": lambda d: d.shard(2, 1).batch(4),
    "repeat": lambda d: d.repeat(2).batch(4),
    "filter": lambda d: d.filter(lambda n: n > 3).batch(4),
}


@pytest.mark.parametrize("derive", DERIVED.values(), ids=DERIVED)
def test_steps_added_inside_the_epoch_loop_give_the_epochs_of_steps_added_before(derive):
    shuffled, outside = numbers([50]).global_shuffle(1), derive(numbers([50]).global_shuffle(1))
    epochs = [listed(derive(shuffled)) for _ in range(3)]
    assert epochs == [listed(outside) for _ in range(3)]
    assert epochs[0] != epochs[1] != epochs[2] != epochs[0]


def test_shares_that_one_process_reads_in_turn_stay_apart():
    shuffled = numbers([50]).global_shuffle(1)
    for _ in range(3):
        shards = [listed(shuffled.shard(3, index)) for index in range(3)]
        assert sorted(flat(shards)) == list(range(50))


STEPS = [("take", 41), ("take", 5), ("skip", 3), ("batch", 4, True), ("batch", 3), ("prefetch", 1)]


@pytest.mark.sweep(every=3)
@pytest.mark.parametrize("seed", range(16))
def test_a_position_gives_the_rest_of_its_iteration(seed):
    choose = random.Random(seed)
    steps = [each for each in choose.sample(STEPS, 3) if each != ("batch", 3) or seed % 2]
    steps = [each for each in steps if each != ("batch", 4, True) or not seed % 2]
    dataset = numbers([47]).global_shuffle(seed)
    for method, *arguments in steps:
        dataset = getattr(dataset, method)(*arguments)
    iterations = [listed(dataset) for _ in range(3)]
    rests = [each[done:] for each in iterations for done in range(len(each))]
    for step in choose.sample(range(len(rests)), min(5, len(rests))):
        assert listed(dataset.starting_at(dataset.position(step))) == rests[step], (steps, step)


def test_the_end_of_a_resumed_epoch_is_the_start_of_the_next():
    batches = numbers([100]).global_shuffle(1).batch(32, drop_remainder=True)
    rest = batches.starting_at(batches.position(1))
    assert rest.position(len(listed(rest))) == batches.position(3) == (1, 1, 0)


def test_a_take_of_endless_rows_ends_where_it_would_have():
    batches = numbers([20]).global_shuffle(1).repeat().batch(8).take(6)
    assert listed(batches.starting_at(batches.position(4))) == listed(batches)[4:]


def test_a_position_of_another_order_is_refused(small_budget, monkeypatch):  # noqa: F811
    def shuffled(blocks=120, **options):
        return numbers([10] * blocks, **small_budget).global_shuffle(1, **options)

    position = pickle.loads(pickle.dumps(shuffled().position(500)))
    assert len(listed(shuffled().starting_at(tfio.Position(*position, position.order)))) == 700
    with pytest.warns(UserWarning, match="store position.order"):
        shuffled().starting_at(tuple(position))
    others = [shuffled(lanes=2), shuffled(121)]
    monkeypatch.setenv("TFIO_MEMORY_BUDGET_BYTES", str(500 << 16))
    for other in [*others, shuffled()]:
        with pytest.raises(ValueError, match=r"another order of numbers\.test"):
            other.starting_at(position)
    assert len(listed(shuffled().starting_at(tfio.Position(1, 3, 0, position.order)))) == 1200


def test_a_position_is_still_three_numbers():
    position = numbers([50]).global_shuffle(1).position(7)
    assert position == (1, 0, 7) and position._replace(offset=8) == (1, 0, 8)
    assert tf.constant(position).numpy().tolist() == [1, 0, 7]
