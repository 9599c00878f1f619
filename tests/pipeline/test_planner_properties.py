"""Random chains of steps must behave exactly as they do in stock tf.data."""

import os
import random

import numpy as np
import pytest
import tensorflow as tf

from tests.support import sources
from tests.support.elements import assert_same, rows_of


def on_matrix(function):
    return lambda n, x, *rest: (n, function(n, x), *rest)


# Each keeps the matrix 2 x 3, so that any may follow any other.
MAPS = {
    "identity": lambda *row: row,
    "scale": on_matrix(lambda n, x: x * 2 + tf.cast(n, tf.float32)),
    "reduce": on_matrix(lambda n, x: x - tf.reduce_mean(x) + tf.reduce_max(x, 0)),
    "flip": on_matrix(lambda n, x: tf.reverse(x, [0])[:, ::-1]),
    "image flip": on_matrix(lambda n, x: tf.image.flip_up_down(x[..., None])[..., 0]),
    "cond": on_matrix(lambda n, x: tf.cond(n % 3 == 0, lambda: x + 1, lambda: -x)),
    "first row": on_matrix(lambda n, x: tf.stack([x[0], tf.cumsum(x[1])])),
    "constant": on_matrix(lambda n, x: tf.ones_like(x)),
    "gather": on_matrix(lambda n, x: x + tf.gather(x, n % 2)),
    "random": on_matrix(lambda n, x: x + tf.random.uniform([2, 3], seed=5)),
    "stateless random": on_matrix(lambda n, x: x + tf.random.stateless_normal([2, 3], [n, n])),
    "ragged": lambda n, x, *rest: (n, x, tf.ragged.range([n % 3, 2])),
}


def random_chain(choose):
    """Steps as (method, arguments, keywords). Batching comes last or nearly, as maps need rows."""
    steps = []

    def selecting():
        shards = choose.randint(1, 3)
        seed = choose.choice([None, choose.randrange(100)])
        shuffle = ("shuffle", (choose.choice([1, 4, 13, 500]), seed, choose.random() < 0.8), {})
        return choose.choice(
            [
                *[shuffle] * 3,
                *[("repeat", (choose.choice([1, 2, 2, 3]),), {})] * 2,
                ("skip", (choose.choice([0, 1, 5, 17]),), {}),
                ("take", (choose.choice([-1, 9, 30, 1000]),), {}),
                ("shard", (shards, choose.randrange(shards)), {}),
                ("prefetch", (choose.choice([0, 3, tf.data.AUTOTUNE]),), {}),
            ]
        )

    for _ in range(choose.randint(0, 5)):
        if choose.random() < 0.4:
            name = choose.choice(list(MAPS))
            parallel = name != "random" and choose.random() < 0.3
            steps.append(("map", (name,), {"num_parallel_calls": 2} if parallel else {}))
        else:
            steps.append(selecting())
    if choose.random() < 0.8:
        steps.append(("batch", (choose.choice([1, 2, 3, 7, 64]), choose.random() < 0.3), {}))
        steps += [selecting() for _ in range(choose.randint(0, 1))]
    # Once `take` has abandoned a repeated shuffle, the next epoch's order depends on how far any
    # prefetch had got, in stock tf.data too.
    repeats = [index for index, step in enumerate(steps) if step[0] == "repeat"] or [len(steps)]
    return [step for index, step in enumerate(steps) if index < repeats[0] or step[0] != "take"]


def run(dataset, steps):
    tf.random.set_seed(11)
    for method, arguments, keywords in steps:
        arguments = [MAPS[each] if isinstance(each, str) else each for each in arguments]
        dataset = getattr(dataset, method)(*arguments, **keywords)
    try:
        return dataset, [rows_of(dataset), rows_of(dataset)]
    except tf.errors.InvalidArgumentError as error:
        # A map makes a list column dense, and then tf.data cannot batch it. Nor may we.
        assert "batch" in error.message
        return dataset, b"cannot batch"


def stock_numbers(count, keep, counted):
    numbers = np.arange(count)
    matrix, text, lists = sources.columns(numbers)
    lists = tf.ragged.constant(lists, tf.int32, ragged_rank=1)
    columns = (numbers, matrix, tf.constant(text, tf.string), lists)
    dataset = tf.data.Dataset.from_tensor_slices(columns[:keep])
    return dataset if counted else dataset.filter(lambda *_: True)


def check(steps, parts=(20, 0, 21), block=6, keep=2, counted=True, row_bytes=64):
    ours = sources.numbers(parts, block, keep, counted=counted, row_bytes=row_bytes)
    ours, got = run(ours, steps)
    stock, want = run(stock_numbers(sum(parts), keep, counted), steps)
    assert ours.element_spec == stock.element_spec, steps
    assert ours.cardinality() == stock.cardinality(), steps
    assert_same(got, want, 1e-5, f"{steps}: epochs")


@pytest.mark.sweep(every=3)
@pytest.mark.parametrize("seed", range(int(os.environ.get("TFIO_TEST_CHAINS", 120))))
def test_random_chain(seed, monkeypatch):
    choose = random.Random(seed)
    if seed % 10 == 8:
        monkeypatch.setenv("TFIO_OPTIMIZE", "0")
    # The second size makes the source too large to hold, and the third its rows too large to chunk.
    row_bytes = choose.choice([64, 64, 20_000, 1 << 25])
    monkeypatch.setenv("TFIO_MEMORY_BUDGET_BYTES", "600000")
    check(
        random_chain(choose),
        parts=choose.choice([(41,), (20, 0, 21), (1, 2, 3, 30), (0,), (1,)]),
        block=choose.choice([1, 6, 100]),
        keep=choose.choice([2, 2, 3, 4]),
        counted=choose.random() < 0.7,
        row_bytes=row_bytes,
    )


@pytest.mark.parametrize("name", MAPS)
def test_each_map_between_a_shuffle_and_a_repeat(name):
    steps = [("shuffle", (9, 1)), ("map", (name,)), ("repeat", (3,)), ("batch", (2,))]
    check([(*step, {}) for step in steps])


@pytest.mark.parametrize("size", [0, 2])
def test_prefetch_between_a_shuffle_and_a_repeat(size):
    steps = [("shuffle", (9, 1)), ("prefetch", (size,)), ("repeat", (3,)), ("batch", (2,))]
    check([(*step, {}) for step in steps])


@pytest.mark.parametrize("counted", [True, False])
def test_endless_repeat(counted):
    steps = [("repeat", ()), ("map", ("scale",)), ("take", (99,)), ("batch", (8,))]
    check([(*step, {}) for step in steps], counted=counted)
    endless = sources.numbers([5], 2, counted=counted).repeat()
    assert endless.cardinality() == endless.batch(2).cardinality() == tf.data.INFINITE_CARDINALITY
