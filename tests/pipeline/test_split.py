"""`split`: the sides share no row, and never change."""

import collections
import shutil
import warnings

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tests.support import sources
from tests.support.resuming import assert_resumes, explained, listed, without_marks


def ids(dataset):
    return [n for batch in listed(dataset.ragged_batch(100)) for n in batch["id"]]


def plain_numbers(count, **options):
    return sources.numbers([count // 3, 0, count - count // 3], 16, 1, **options).map(lambda n: n)


@pytest.mark.parametrize("counted", [True, False])
def test_the_counts_are_exact_and_the_sides_keep_their_order(clicks, counted):
    rows = tfio.read(clicks, filter=None if counted else "id >= 0")
    sides = rows.split([0.7, 0.2, 0.1], seed=1)
    assert [len(side) for side in sides] == [420, 120, 60]
    found = [ids(side) for side in sides]
    assert sorted(n for each in found for n in each) == list(range(600))
    assert all(each == sorted(each) for each in found)
    assert [ids(side) for side in sides] == found
    assert ids(rows.split([0.7, 0.2, 0.1], seed=2)[2]) != found[2]
    # A side is spread over all the files, which may be sorted by something that matters.
    assert min(collections.Counter(n // 200 for n in found[2]).values()) > 10


def test_membership_is_the_same_in_every_release(clicks):
    rows = tfio.read(clicks)
    assert ids(rows.split([0.99, 0.01])[1]) == [22, 66, 71, 88, 91, 155]
    assert ids(rows.split([0.99, 0.01], stratify="clicked", seed=3)[1]) == [
        188,
        215,
        275,
        405,
        431,
        552,
    ]
    assert ids(rows.split([0.99, 0.01], by="id", seed=3)[1]) == [
        108,
        144,
        153,
        277,
        284,
        389,
        577,
        591,
    ]
    assert ids(rows.split([0.9, 0.1], by="user")[1])[:6] == [3, 12, 29, 32, 34, 52]


def test_a_key_stays_on_its_side_when_files_are_added(clicks, tmp_path):
    shutil.copy(clicks / "1.parquet", tmp_path)

    def users(folder):
        sides = tfio.read(folder).split([0.7, 0.3], by="user")
        return [{row["user"] for row in listed(side)} for side in sides]

    few, all_ = users(tmp_path), users(clicks)
    assert few == all_ and not few[0] & few[1] and len(few[0] | few[1]) == 53


def test_a_key_keeps_its_side_when_its_type_is_widened():
    def side(kind):
        rows = tfio.experimental.IODataset.from_numpy({"key": np.arange(5000).astype(kind)})
        return listed(rows.split([0.8, 0.2], by="key")[1].batch(5000))[0]["key"]

    assert side("int32") == side("int64") == side("float64") and 900 < len(side("int16")) < 1100


def test_the_key_may_be_several_columns_or_a_function(clicks):
    rows = tfio.read(clicks)
    pairs = [
        {(row["user"], row["clicked"]) for row in listed(side)}
        for side in rows.split([0.5, 0.5], by=["user", "clicked"])
    ]
    assert not pairs[0] & pairs[1] and {x for x, _ in pairs[0]} & {x for x, _ in pairs[1]}
    tens = [{n // 10 for n in ids(x)} for x in rows.split([0.5, 0.5], lambda x: x["id"] // 10)]
    assert not tens[0] & tens[1] and len(tens[0] | tens[1]) == 60


def test_each_label_gets_its_share(clicks):
    sides = tfio.read(clicks).split([0.5, 0.3, 0.2], stratify="clicked")
    assert [len(side) for side in sides] == [300, 180, 120]
    assert [sum(n % 10 == 0 for n in ids(side)) for side in sides] == [30, 18, 12]


def test_many_rare_labels_still_give_exact_counts():
    sides = plain_numbers(1000).split([0.9, 0.1], stratify=lambda n: n // 3)
    assert [len(listed(side)) for side in sides] == [900, 100]


@pytest.mark.parametrize("how", [{}, {"by": "user"}, {"stratify": "clicked"}], ids=str)
def test_a_side_shuffles_shards_resumes_and_is_located(clicks, how, capsys):
    def side():
        return tfio.read(clicks).split([0.6, 0.4], **how)[1]

    members, shuffled = ids(side()), side().global_shuffle(1)
    epochs = [ids(shuffled), ids(shuffled)]
    assert epochs[0] != epochs[1] and sorted(epochs[0]) == sorted(epochs[1]) == members
    assert ids(without_marks(side().global_shuffle(1))) == epochs[0]
    shards = [ids(side().global_shuffle(1).shard(3, n)) for n in range(3)]
    assert shards == [epochs[0][n::3] for n in range(3)]
    assert_resumes(lambda: side().global_shuffle(1).ragged_batch(32))
    batches = side().global_shuffle(1).ragged_batch(32)
    places = [(f"{clicks}/{n // 200}.parquet", n % 200) for n in epochs[0][64:96]]
    assert batches.locate(2) == places
    assert [x["id"] for x in listed(batches.starting_at(batches.position(2)), 1)] == [
        epochs[0][64:96]
    ]
    assert "split(side 2 of 2)" in explained(batches, capsys)


def test_a_side_of_data_beyond_the_budget_reads_each_block_once(monkeypatch):
    monkeypatch.setenv("TFIO_MEMORY_BUDGET_BYTES", str(8 << 20))
    rows = sources.numbers([20_000, 20_000], 250, 1, row_bytes=1000, tag="split")
    train = rows.split([0.9, 0.1])[0]
    shuffled = train.global_shuffle(1).batch(100)
    sources.decoded.clear()
    found = [n for batch in listed(shuffled) for n in batch[0]]
    assert len(set(found)) == len(found) == 36_000
    assert "blocks" in shuffled._last.input.order.summary


def test_it_follows_the_steps_before_it():
    rows = plain_numbers(100).skip(10).filter(lambda n: n % 2 == 0).map(lambda n: n * 10)
    sides = rows.global_shuffle(1).split([0.8, 0.2])
    first, second = listed(sides[0]), listed(sides[0])
    assert first != second and sorted(first) == sorted(second) and len(sides[0]) == 36
    assert sorted(first + listed(sides[1])) == list(range(100, 1000, 20))
    inner = [listed(each) for each in sides[0].split([0.5, 0.5])]
    assert sorted(inner[0] + inner[1]) == sorted(first) and len(inner[0]) == 18


def test_a_state_of_one_side_is_refused_by_the_other():
    first, second = plain_numbers(100).split([0.5, 0.5])
    with pytest.raises(ValueError, match="different dataset"):
        iter(second).set_state(iter(first).get_state())


def test_a_side_runs_from_a_serialized_graph():
    side = plain_numbers(100).split([0.5, 0.5])[0]

    @tf.function
    def total():
        return side.reduce(np.int64(0), lambda so_far, n: so_far + n)

    assert int(total()) == sum(listed(side))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"fractions": [0.5, 0.4]}, "add up to 1"),
        ({"fractions": [1.5, -0.5]}, "not negative"),
        ({"fractions": 0.9}, r"such as \[0.9, 0.1\]"),
        ({"fractions": [0.5, float("nan")]}, "fractions"),
        ({"by": "usr"}, "names no column.*user"),
        ({"by": "tokens"}, "not a list"),
        ({"by": lambda _: tf.random.uniform([])}, "has state"),
        ({"by": "user", "stratify": "clicked"}, "not both"),
    ],
)
def test_bad_arguments_are_named(clicks, arguments, message):
    with pytest.raises(ValueError, match=message):
        tfio.read(clicks).split(**{"fractions": [0.5, 0.5], **arguments})


def test_it_refuses_rows_that_it_cannot_tell_apart():
    rows = plain_numbers(20)
    for dataset, step in [
        (rows.batch(2), "batch"),
        (rows.global_shuffle(1).take(5), "global_shuffle"),
        (rows.filter(lambda _: tf.random.uniform([]) < 0.5), "filter"),
    ]:
        with pytest.raises(ValueError, match=f"put it before {step}"):
            dataset.split([0.5, 0.5])
    with pytest.warns(UserWarning, match="side 2 of 2.*is empty"):
        rows.split([0.99, 0.01])


@pytest.mark.parametrize("method", ["global_shuffle", "shuffle"])
def test_take_and_skip_after_a_new_order_warn(method):
    def shuffled(**options):
        return getattr(plain_numbers(100), method)(*[100] * (method == "shuffle"), 1, **options)

    with pytest.warns(UserWarning, match=r"share rows. Use split\("):
        shuffled().take(20), shuffled().skip(20)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        shuffled().take(21), shuffled().repeat().skip(21)
        fixed = shuffled(reshuffle_each_iteration=False)
        validation, train = fixed.take(22), fixed.skip(22)
    for _ in range(2):
        assert sorted(listed(validation) + listed(train)) == list(range(100))
    assert listed(fixed.repeat(2)) == 2 * listed(fixed) != 2 * list(range(100))
