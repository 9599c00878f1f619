"""global_shuffle, its positions and shard_parts."""

import ctypes
import itertools
import random

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tensorflow_io.python.ops.readers.rows import open_rows
from tensorflow_io.python.ops.runtime import library
from tensorflow_io.python.sources import registry
from tensorflow_io.python.sources.base import Field, Source
from tests.support import sources


@registry.source("test.counting")
class Counting(Source):
    """Any number of rows, each holding its own number."""

    name = "counting.test"
    fields = (Field("n", "int64"),)
    row_bytes, block_rows = 8, 1 << 19

    def __init__(self, parts, rows):
        self.part_rows = [rows] * parts

    def read(self, part, start):
        sources.decoded["counting", part, 0] += 1
        yield [np.arange(self.part_rows[part]) + part * self.part_rows[0]]


def numbers(parts, block=10, **options):
    return sources.numbers(parts, block, keep=1, **options).map(lambda n: n)


def listed(dataset):
    return [each.tolist() for each in dataset.as_numpy_iterator()]


def flat(batches):
    return [n for batch in batches for n in batch]


@pytest.fixture
def small_budget(monkeypatch):
    """Room for 100 blocks of ten rows of 64 KiB, as the planner counts."""
    monkeypatch.setenv("TFIO_MEMORY_BUDGET_BYTES", str(1000 << 16))
    return {"row_bytes": 1 << 16}


def test_each_epoch_is_another_permutation(capsys):
    dataset = numbers([70, 0, 130]).global_shuffle(5)
    epochs = [listed(dataset) for _ in range(3)]
    assert all(sorted(epoch) == list(range(200)) for epoch in epochs)
    assert len({*map(tuple, epochs), tuple(range(200))}) == 4
    assert dataset.cardinality() == 200
    assert listed(numbers([200]).global_shuffle(5).repeat(3)) == flat(epochs)
    assert listed(numbers([200]).global_shuffle(6)) != epochs[0]
    dataset.explain()
    assert "a true permutation" in capsys.readouterr().out


def test_the_order_is_that_of_every_release(small_budget):
    """Stored positions mean these orders."""
    epochs = [11, 9, 0, 5, 10, 2, 6, 8, 1, 4, 7, 3], [9, 7, 11, 0, 10, 6, 3, 1, 8, 2, 5, 4]
    assert listed(numbers([12]).global_shuffle(1).repeat(2)) == flat(epochs)
    blocks = numbers([10] * 300, **small_budget).global_shuffle(1)
    later = [2688, 1301, 343, 2150, 836, 188, 2245, 1336]
    assert listed(blocks.repeat().skip(4000).take(8)) == later


def test_seeds():
    def order():
        return listed(numbers([50]).global_shuffle())

    tf.random.set_seed(None)
    assert order() != order()
    with pytest.warns(UserWarning, match="same seed"):
        numbers([50]).global_shuffle().shard(2, 0)
    try:
        tf.random.set_seed(3)
        first, second = order(), order()
        tf.random.set_seed(3)
        assert order() == first != second
    finally:
        tf.random.set_seed(None)


@pytest.mark.parametrize("counted", [True, False])
def test_large_data_is_mixed_in_a_window_and_each_block_read_once(
    small_budget, capsys, counted, tmp_path, monkeypatch
):
    monkeypatch.setenv("TFIO_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(sources.Numbers, "version", "1")
    tag = f"window {counted}"
    dataset = numbers([10] * 300, tag=tag, counted=counted, **small_budget).global_shuffle(2)
    dataset.explain()
    assert "300 shuffled blocks, mixed in a window" in capsys.readouterr().out
    sources.decoded.clear()
    order = flat(listed(dataset.batch(32)))
    assert sorted(order) == list(range(3000))
    assert max(times for key, times in sources.decoded.items() if key[0] == tag) == 1
    assert abs(np.corrcoef(order, range(3000))[0, 1]) < 0.2
    assert len({n // 10 for n in order[:32]}) > 20


def test_blocks_are_read_once_though_the_cache_holds_a_tenth(monkeypatch):
    budget = 8 << 20
    monkeypatch.setenv("TFIO_MEMORY_BUDGET_BYTES", str(budget))
    rows = open_rows("test.counting", {"parts": 1000, "rows": 10_000})
    monkeypatch.setitem(rows.__dict__, "block_rows", 10_000)
    library.native.tfio_set_memory_budget(ctypes.c_size_t(budget))
    try:
        sources.decoded.clear()
        batches = tfio.IODataset(rows, lambda parts: parts[0]).global_shuffle(1).batch(20_000)
        order = np.concatenate(list(batches.as_numpy_iterator()))
    finally:
        library.native.tfio_set_memory_budget(ctypes.c_size_t(256 << 20))
    assert np.array_equal(np.sort(order), np.arange(10_000_000))
    assert set(sources.decoded.values()) == {1}


def test_skipping_a_billion_rows_reads_none_of_them():
    rows = open_rows("test.counting", {"parts": 10_000, "rows": 100_001})
    dataset = tfio.IODataset(rows, lambda parts: parts[0]).global_shuffle(1)
    sources.decoded.clear()
    last = listed(dataset.skip(1_000_009_990))
    assert len(set(last)) == 10
    assert listed(dataset.repeat().batch(10).skip(100_000_999).take(1)) == [last]
    assert len(sources.decoded) < 500


@pytest.mark.sweep(every=2)
@pytest.mark.parametrize("seed", range(12))
def test_later_steps_act_as_on_a_list(seed, small_budget):
    choose = random.Random(seed)
    parts = [10] * 110 if seed % 2 else [choose.randrange(40) for _ in range(4)]
    source = numbers(parts, **small_budget)
    order = flat(listed(source.global_shuffle(seed).repeat(2).batch(500)))
    dataset = source.global_shuffle(seed).repeat(2)
    stock = tf.data.Dataset.from_tensor_slices(tf.constant(order, tf.int64))
    steps = [("skip", 7), ("take", 90), ("shard", 3, 1), ("batch", 4), ("skip", 2), ("prefetch", 1)]
    for method, *arguments in choose.sample(steps, 4):
        dataset, stock = (getattr(each, method)(*arguments) for each in (dataset, stock))
        assert dataset.cardinality() == stock.cardinality()
    assert listed(dataset) == listed(stock)


def test_earlier_slices_choose_the_rows():
    dataset = numbers([100]).skip(10).take(60).shard(2, 1).global_shuffle(1)
    assert sorted(listed(dataset)) == list(range(11, 70, 2))
    assert listed(numbers([0]).global_shuffle(1).repeat()) == []


def test_an_iterator_resumes_in_its_own_epoch(tmp_path):
    def dataset():
        return numbers([50]).global_shuffle(4).batch(8)

    used = dataset()
    listed(used)
    iterator = iter(used)
    next(iterator)
    path = tf.train.Checkpoint(iterator=iterator).write(str(tmp_path / "c"))
    restored = iter(dataset())
    tf.train.Checkpoint(iterator=restored).read(path)
    assert [b.numpy().tolist() for b in restored] == [b.numpy().tolist() for b in iterator]
    with pytest.raises(ValueError, match="different dataset"):
        other = iter(numbers([50]).global_shuffle(5).batch(8))
        tf.train.Checkpoint(iterator=other).read(path)


@pytest.mark.parametrize("steps", [0, 7, 150, 400])
def test_a_position_saved_by_two_workers_serves_three(small_budget, steps):
    shuffled = numbers([10] * 120, **small_budget).global_shuffle(9).repeat(3)
    before = [shuffled.shard(2, index).batch(4) for index in range(2)]
    seen = flat(flat(listed(each.take(steps)) for each in before))
    position = before[0].position(steps)
    assert position == before[1].position(steps) == (9, *divmod(steps * 8, 1200))

    fresh = numbers([10] * 120, **small_budget).global_shuffle(0).repeat(3)
    after = [fresh.shard(3, index).batch(4).starting_at(position) for index in range(3)]
    seen += flat(flat(map(listed, after)))
    assert sorted(seen) == sorted([*range(1200)] * 3)
    assert after[2].position(1) == tfio.Position(9, *divmod(steps * 8 + 12, 1200))


def test_a_shard_reads_only_its_own_blocks(small_budget):
    dataset = numbers([10] * 480, tag="own", **small_budget).global_shuffle(1).shard(3, 1)
    assert len(flat(listed(dataset.batch(100)))) == 1600
    assert sum(key[0] == "own" for key in sources.decoded) <= 160 + 8


@pytest.mark.parametrize("counted", [True, False])
def test_shard_parts(counted):
    tag = f"parts {counted}"
    dataset = numbers([10] * 30, tag=tag, counted=counted)
    first = listed(dataset.shard_parts(3, 2))
    assert sum(key[0] == tag for key in sources.decoded) <= 11
    others = itertools.chain(*(listed(dataset.shard_parts(3, index)) for index in range(2)))
    assert sorted([*first, *others]) == list(range(300))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda d: d.batch(2).global_shuffle(1), "put it before batch"),
        (lambda d: d.global_shuffle(1).global_shuffle(2), "put it before global_shuffle"),
        (lambda d: d.global_shuffle(1, lanes=0), "lanes="),
        (lambda d: d.position(1), "Only a dataset with a global_shuffle"),
        (lambda d: d.global_shuffle(1).shuffle(3).position(1), "hides the shuffle's position"),
        (lambda d: d.global_shuffle(1).starting_at((1, 0, 21)), "is no position in numbers.test"),
        (lambda d: d.shard_parts(2, 2), "0 <= index < num_shards"),
        (lambda d: numbers([5], counted=False).global_shuffle(1), "does not know its number"),
    ],
)
def test_refusals(build, message):
    with pytest.raises(ValueError, match=message):
        build(numbers([20]))


def test_tables_in_memory():
    dataset = tfio.experimental.IODataset.from_numpy(np.arange(40)).global_shuffle(1)
    assert listed(dataset) == listed(numbers([40]).global_shuffle(1))
