"""What the planner does beyond matching tf.data: work saved, fallbacks and checkpoints."""

import collections
import ctypes
import uuid

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tensorflow_io.python.ops.runtime import library
from tests.support import sources
from tests.support.sources import numbers


def explained(dataset, capsys):
    dataset.explain()
    return capsys.readouterr().out


def first_column(dataset):
    return np.concatenate([np.ravel(element[0]) for element in dataset]).tolist()


@pytest.fixture
def budget(monkeypatch):
    def set_to(size):
        monkeypatch.setenv("TFIO_MEMORY_BUDGET_BYTES", str(size))
        library.native.tfio_set_memory_budget(ctypes.c_size_t(size))

    usual = library.memory_budget()
    yield set_to
    set_to(usual)


def test_explain_names_each_rewrite(capsys):
    def double(n):
        return 2 * n

    dataset = numbers([9], 4, 1).skip(1).shuffle(4).map(double).prefetch(6).batch(2).take(1)
    assert isinstance(dataset, tfio.IODataset) and isinstance(dataset, tf.data.Dataset)
    lines = explained(dataset, capsys).splitlines()
    assert [line.removesuffix("; resume: constant") for line in lines] == [
        "numbers.test: 9 rows, read in blocks",
        "  skip(1)      narrows the range of rows to read",
        "  shuffle(4)   runs on row ids; resume: bounded (tf.data saves its buffer)",
        "  map(double)  vectorized: runs once per batch",
        "  prefetch(6)  moved after the batch",
        "  batch(2)     one kernel call gathers its rows by id",
        "  take(1)      runs on each element",
        "Because of shuffle(4), the iterator's state is tf.data's own. It holds the rows in every "
        "buffer, and may not restore on another TensorFlow release.",
    ]


def test_optimizing_can_be_turned_off(monkeypatch, capsys):
    monkeypatch.setenv("TFIO_OPTIMIZE", "0")
    text = explained(numbers([9], 4).shuffle(4).batch(2), capsys)
    assert "TFIO_OPTIMIZE=0" in text and text.count("plain tf.data") == 2


def test_a_map_is_traced_once_and_binds_its_closure_at_once():
    traces, factor = [], 2

    def scale(n):
        traces.append(factor)
        return (n * factor,)

    dataset = numbers([6], 4, 1).map(scale)
    factor = 100
    assert first_column(dataset.skip(1).repeat(1).batch(2)) == [2, 4, 6, 8, 10]
    assert traces == [2]


def test_a_map_that_reads_a_variable_sees_it_change(capsys):
    offset = tf.Variable(0, dtype=tf.int64)
    dataset = numbers([3], 4, 1).map(lambda n: (n + offset,)).batch(2)
    offset.assign(10)
    assert first_column(dataset) == [10, 11, 12]
    assert "random or has state" in explained(dataset, capsys)


def test_bad_arguments_fail_as_in_tf_data():
    dataset = numbers([6], 4)
    for step in (lambda: dataset.batch(0), lambda: dataset.shard(2, 2), lambda: dataset.shuffle(0)):
        with pytest.raises(tf.errors.InvalidArgumentError):
            step()
    with pytest.raises(TypeError):
        dataset.take(1.5)


def test_huge_arguments_do_not_overflow():
    dataset, huge = numbers([6], 4, 1), 2**62
    assert first_column(dataset.take(huge).shard(huge, 2).batch(1000)) == [2]
    assert list(dataset.skip(huge).batch(2)) == []


def test_tensor_arguments_and_steps_inside_a_trace():
    dataset = numbers([10], 4, 1).shuffle(10, seed=1)

    @tf.function
    def total(size):
        result = tf.constant(0, tf.int64)
        for (batch,) in dataset.map(lambda n: (n + 1,)).take(size * 5).batch(size):
            result += tf.reduce_sum(batch)
        return result

    assert total(tf.constant(2, tf.int64)) == 55
    assert len(dataset.shuffle(dataset.cardinality()).batch(np.int32(3))) == 4


def test_later_steps_keep_the_length_and_inherit_no_options():
    dataset = numbers([7], 4, 1).batch(3)
    assert len(dataset.cache()) == len(tf.data.Dataset.zip((dataset, dataset))) == 3
    assert first_column(dataset.unbatch().filter(lambda n: n > 4)) == [5, 6]
    assert dataset.options().autotune.enabled is None


@pytest.mark.parametrize("counted", [True, False])
def test_a_shuffle_larger_than_the_cache_decodes_each_block_once(budget, counted, capsys):
    budget(1 << 20)
    tag = uuid.uuid4().hex
    dataset = numbers([30_000, 30_000], 200, 1, tag=tag, counted=counted, row_bytes=128)
    dataset = dataset.shuffle(500).batch(64)
    assert sorted(first_column(dataset)) == list(range(60_000))
    assert "runs on row ids" in explained(dataset, capsys)
    counts = [count for key, count in sources.decoded.items() if key[0] == tag]
    assert len(counts) == 300 and set(counts) == {1}


def test_a_shuffle_beyond_the_budget_falls_back(budget, capsys):
    budget(1 << 20)
    dataset = numbers([30_000], 200, 1, row_bytes=128).shuffle(5000).batch(64)
    assert "more than the memory budget" in explained(dataset, capsys)
    assert sorted(first_column(dataset)) == list(range(30_000))


def test_skipped_parts_are_not_read():
    tag = uuid.uuid4().hex
    assert first_column(numbers([50, 50, 3], 10, tag=tag).skip(100).batch(2)) == [100, 101, 102]
    assert [key[1] for key in sources.decoded if key[0] == tag] == [2]


def test_shard_is_not_sharded_again_by_tf_distribute():
    policy = tf.data.experimental.AutoShardPolicy
    dataset = numbers([9], 4)
    assert dataset.options().experimental_distribute.auto_shard_policy == policy.AUTO
    sharded = dataset.shard(2, 0).batch(2).cache()
    assert sharded.options().experimental_distribute.auto_shard_policy == policy.OFF


def test_runs_under_a_distribution_strategy():
    strategy = tf.distribute.MirroredStrategy(["CPU:0"])
    dataset = strategy.experimental_distribute_dataset(numbers([9], 4, 1).shuffle(3).batch(4))
    assert sorted(first_column(dataset)) == list(range(9))


def saved_after_one(dataset, folder):
    iterator = iter(dataset)
    next(iterator)
    return tf.train.Checkpoint(iterator=iterator).write(str(folder / "checkpoint"))


def restored(dataset, path):
    iterator = iter(dataset)
    tf.train.Checkpoint(iterator=iterator).read(path)
    return iterator


@pytest.mark.parametrize("options", [{}, {"counted": False}, {"row_bytes": 1 << 20}])
def test_a_checkpoint_survives_a_change_of_block_size(options, tmp_path):
    path = saved_after_one(numbers([400, 300], 70, **options).batch(5), tmp_path)
    iterator = restored(numbers([400, 300], 33, **options).batch(5), path)
    assert first_column(iterator) == list(range(5, 700))


def test_a_checkpoint_of_another_plan_is_refused(tmp_path):
    path = saved_after_one(numbers([400], 70).batch(5), tmp_path)
    for other in (numbers([400], 70).batch(8), numbers([401], 70).batch(5)):
        with pytest.raises(ValueError, match="saved from a different dataset"):
            restored(other, path)


def test_rows_with_no_values():
    rows = tfio.experimental.IODataset.from_numpy((np.zeros((3, 0)), np.arange(3)))
    assert [(empty.shape, int(n)) for empty, n in rows] == [([0], 0), ([0], 1), ([0], 2)]


def test_nested_elements_keep_their_types_and_key_order():
    column = np.arange(2)
    arrays = {
        "z": (column, {"b": column + 1}),
        "a": collections.OrderedDict(y=column + 2, x=column),
    }
    ours = next(iter(tfio.experimental.IODataset.from_numpy(arrays)))
    assert repr(ours) == repr(next(iter(tf.data.Dataset.from_tensor_slices(arrays))))
