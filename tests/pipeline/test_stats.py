"""`stats`, beside NumPy and Keras's `adapt`; and `nulls=` by column."""

import collections

import keras
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

import tensorflow_io as tfio
from tensorflow_io.python.cli import tfio as command
from tensorflow_io.python.ops.pipeline import columns
from tests.support.resuming import listed

RANDOM = np.random.default_rng(0)
PEOPLE = {
    "age": [None if n % 7 == 0 else int(RANDOM.integers(18, 90)) for n in range(500)],
    "city": [None if n % 9 == 0 else f"città {int(RANDOM.zipf(2)) % 12}" for n in range(500)],
    "time": [None if n % 11 == 0 else 1e9 + RANDOM.random() for n in range(500)],
    "seen": [[n % 3, 5] for n in range(500)],
}


@pytest.fixture
def people(tmp_path, monkeypatch):
    monkeypatch.setattr(columns, "_BATCH_ROWS", 64)
    pq.write_table(pa.table(PEOPLE), tmp_path / "people.parquet", row_group_size=100)
    return tmp_path / "people.parquet"


def present(name, rows=slice(None)):
    return [value for value in PEOPLE[name][rows] if value is not None]


def assert_numbers(found, values, rows):
    assert (found.count, found.nulls) == (len(values), rows - len(values))
    assert (found.minimum, found.maximum) == (min(values), max(values))
    np.testing.assert_allclose(
        [found.mean, found.variance], [np.mean(values), np.var(values)], 1e-6
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("options", [{}, {"nulls": "mask"}, {"fill": {"age": -1}}], ids=str)
def test_it_agrees_with_numpy_and_ignores_nulls(people, options):
    stats = tfio.read(people, **options).stats()
    assert [name for name in stats if "null" not in name] == list(PEOPLE)
    assert_numbers(stats["age"], present("age"), 500)
    assert_numbers(stats["time"], present("time"), 500)
    counts = collections.Counter(present("city"))
    assert stats["city"].vocabulary == sorted(counts, key=lambda word: (-counts[word], word))
    assert stats["city"].frequencies == sorted(counts.values(), reverse=True)
    assert (stats["city"].nulls, stats["city"].mean, stats["city"].is_complete) == (56, None, True)
    assert stats["seen"].vocabulary == [5, 0, 1, 2] and stats["seen"].count == 500


@pytest.mark.filterwarnings("ignore:.*null")
def test_it_follows_the_steps_and_leaves_the_epochs_alone(people):
    def build():
        rows = tfio.read(people).skip(100).split([0.5, 0.5])[0].global_shuffle(1)
        return rows.map(lambda row: ({"years": row["age"]}, row["time"] - 1e9)).batch(8)

    dataset = build()
    stats, batches = dataset.stats(), listed(dataset)
    assert str(batches) == str(listed(build()))
    assert_numbers(stats["years"], [x for row, _ in batches for x in row["years"] if x], 200)
    assert_numbers(stats[1], [x for _, times in batches for x in times if x == x], 200)


def test_it_feeds_keras_as_adapt_would():
    data = {
        "x": RANDOM.normal(3, 2, (300, 4)).astype("float32"),
        "word": np.array(present("city"))[:300],
    }
    stats = tfio.experimental.IODataset.from_numpy(data).stats()
    scale, lookup = keras.layers.Normalization(), keras.layers.StringLookup()
    scale.adapt(data["x"]), lookup.adapt(data["word"])
    ours = keras.layers.Normalization(mean=stats["x"].mean, variance=stats["x"].variance)
    np.testing.assert_allclose(ours(data["x"]), scale(data["x"]), atol=1e-4)
    words = keras.layers.StringLookup(vocabulary=stats["word"].vocabulary).get_vocabulary()
    assert words[:4] == lookup.get_vocabulary()[:4] and set(words) == set(lookup.get_vocabulary())


def test_a_vocabulary_keeps_its_limit_and_says_so(monkeypatch):
    monkeypatch.setattr(columns, "_BATCH_ROWS", 64)
    values = np.where(np.arange(3000) % 3, np.arange(3000), np.arange(3000) % 2)
    stats = tfio.experimental.IODataset.from_numpy({"n": values}).stats(max_vocabulary=5)
    assert set(stats["n"].vocabulary[:2]) == {0, 1} and len(stats["n"].vocabulary) == 5
    assert not stats["n"].is_complete and "5+" in str(stats)


def test_no_rows_and_only_nulls_give_no_numbers(people):
    rows = tfio.read(people, columns=["age", "time"], fill={"age": 0})
    assert (rows.take(0).stats()["age"].count, rows.take(0).stats()["age"].mean) == (0, None)
    assert (rows.take(1).stats()["time"].nulls, rows.take(1).stats()["age"].maximum) == (1, None)
    with pytest.raises(ValueError, match="before repeat"):
        rows.repeat().stats()
    with pytest.raises(KeyError, match=r"no column 'Age'.*'age'"):
        rows.stats()["Age"]


def test_the_command_prints_the_table(people):
    result = CliRunner().invoke(command, ["stats", str(people)])
    assert result.exit_code == 0, result.output
    assert result.output.strip() == str(tfio.read(people).stats())
    header, age = (line.split() for line in result.output.splitlines()[:2])
    assert header[:4] == ["column", "count", "nulls", "minimum"]
    assert age[:4] == ["age", "428", "72", str(min(present("age")))]


def test_nulls_may_differ_by_column(people):
    rows = listed(tfio.read(people, nulls={"age": "drop", "city": "mask"}))
    kept = [n for n in range(500) if n % 7]
    assert [row["age"] for row in rows] == present("age")
    assert [row["city_is_null"] for row in rows] == [n % 9 == 0 for n in kept]
    assert [np.isnan(row["time"]) for row in rows] == [n % 11 == 0 for n in kept]
    assert set(rows[0]) == {*PEOPLE, "city_is_null"}
    assert tfio.read(people, nulls={"age": "drop"}).stats()["age"].nulls == 0
    with pytest.raises(Exception, match="'time' has a null"):
        listed(tfio.read(people, nulls={"age": "drop", "time": "error"}))
    with pytest.raises(ValueError, match="agee"):
        tfio.read(people, nulls={"agee": "drop"})
    with pytest.raises(ValueError, match="not 'skip'"):
        tfio.read(people, nulls={"age": "skip"})
