"""`windows`, beside plain lists and Keras."""

import keras
import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tests.support.resuming import assert_resumes, explained, listed, without_marks


def table(stores):
    days = np.arange(len(stores))
    return tfio.experimental.IODataset.from_numpy({"day": days, "store": np.array(stores)})


def by_lists(stores, size, stride):
    groups = {}
    for day, store in enumerate(stores):
        groups.setdefault(store, []).append(day)
    starts = {store: range(0, len(days) - size + 1, stride) for store, days in groups.items()}
    return sorted(groups[store][n : n + size] for store in groups for n in starts[store])


def days(dataset):
    return [window for batch in listed(dataset.batch(7)) for window in batch["day"]]


@pytest.mark.parametrize("seed", range(8))
def test_no_window_crosses_a_group(seed):
    random = np.random.default_rng(seed)
    stores = random.choice(5, 80, p=[0.5, 0.25, 0.15, 0.08, 0.02])
    stores = np.sort(stores) if seed % 2 else stores
    size, stride = int(random.integers(1, 7)), int(random.integers(1, 9))
    windows = table(stores).windows(size, stride, by="store")
    assert days(windows) == days(without_marks(windows)) == by_lists(stores, size, stride)
    assert len(windows) == len(days(windows))
    assert windows.element_spec["store"] == tf.TensorSpec([size], tf.int64)


def test_they_are_those_of_keras():
    series = np.random.default_rng(0).random((100, 3), np.float32)
    theirs = keras.utils.timeseries_dataset_from_array(series, None, 10, 3, batch_size=8)
    ours = tfio.experimental.IODataset.from_numpy(series).windows(10, 3).batch(8)
    assert listed(ours) == listed(theirs)


def test_every_kind_of_column_gains_an_axis_across_files(clicks):
    rows = listed(tfio.read(clicks))
    expected = [{x: [row[x] for row in rows[n : n + 4]] for x in rows[0]} for n in range(0, 597, 3)]
    assert listed(tfio.read(clicks).windows(4, 3)) == expected


def test_it_follows_the_steps_before_it(clicks):
    rows = tfio.read(clicks).skip(5).filter(lambda row: row["id"] % 7 > 0)
    rows = rows.map(lambda row: {"day": row["id"] * 2, "store": row["id"] // 100})
    kept = listed(rows)
    expected = by_lists([row["store"] for row in kept], 5, 2)
    assert days(rows.windows(5, 2, "store")) == [[kept[n]["day"] for n in x] for x in expected]


@pytest.mark.parametrize("stores", [[0] * 60 + [1] * 140, [0, 1, 1, 2] * 50], ids=["runs", "turns"])
def test_a_split_is_in_time_and_shares_no_row(stores):
    sides = [days(x) for x in table(stores).windows(6, 2, "store").split([0.6, 0.2, 0.2])]
    for store in set(stores):
        own = [[day for x in side for day in x if stores[day] == store] for side in sides]
        assert max(own[0]) < min(own[1]) and max(own[1]) < min(own[2])
    total = sum(map(len, sides))
    assert total == len(by_lists(stores, 6, 2)) - 4 * len(set(stores))
    assert abs(len(sides[0]) - 0.6 * total) < 2


def test_they_shuffle_shard_resume_and_are_located(clicks, capsys):
    def build():
        windows = tfio.read(clicks, columns=["id", "user"]).windows(3, by="user")
        return windows.split([0.8, 0.2])[0].global_shuffle(1).shard(2, 1).batch(16)

    second, first = assert_resumes(build), listed(build())
    assert first != second
    assert all(len(set(users)) == 1 for batch in first for users in batch["user"])
    starts = [window[0] for window in first[2]["id"]]
    assert build().locate(2) == [(f"{clicks}/{n // 200}.parquet", n % 200) for n in starts]
    assert "windows(3)" in explained(build(), capsys)


def test_a_shuffle_beyond_the_budget_gives_each_window_once(clicks, monkeypatch):
    monkeypatch.setenv("TFIO_MEMORY_BUDGET_BYTES", "20000")
    windows = tfio.read(clicks, columns=["id", "tokens"]).windows(5).global_shuffle(1)
    found = [window["id"] for window in listed(windows)]
    assert found != sorted(found) == [list(range(n, n + 5)) for n in range(596)]


def test_bad_arguments_are_named():
    rows = table([0] * 9)
    for call, message in [
        (lambda: rows.windows(0), "size is a whole number"),
        (lambda: rows.windows(2, 1.5), "stride is a whole number"),
        (lambda: rows.windows(2, by="shop"), "names no column"),
        (lambda: rows.global_shuffle(1).windows(2), "put it before global_shuffle"),
        (lambda: rows.windows(2).windows(2), "made of windows"),
        (lambda: rows.map(lambda _: tf.random.normal([])).windows(2), "before any map that is"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    with pytest.warns(UserWarning, match="no group has 10 rows"):
        assert listed(rows.windows(10)) == []
