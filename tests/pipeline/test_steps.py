"""The steps that people write are planned, and give what stock tf.data gives."""

import inspect
import uuid

import keras
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tests.support import sources
from tests.support.elements import assert_same, rows_of

ROWS = 50
COLUMNS = {
    "n": np.arange(ROWS),
    "x": np.sin(np.arange(ROWS)).astype(np.float32),
    "city": [["Oslo", "Lima", "Pune"][n % 3] for n in range(ROWS)],
    "tokens": [list(range(n, n + n * 7 % 6)) for n in range(ROWS)],
}
Dataset = tf.data.Dataset


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("steps") / "t.parquet"
    pq.write_table(pa.table(COLUMNS), path, row_group_size=12)
    return path


def stock_rows():
    """Its lists are dense rows of any length, which is what stock `padded_batch` can take."""
    lists = tf.ragged.constant(COLUMNS["tokens"], tf.int64)
    return Dataset.from_tensor_slices({**COLUMNS, "tokens": lists}).map(lambda row: row)


def numbers(rows):
    return rows.map(lambda row: row["n"])


def length(row):
    return tf.shape(row["tokens"])[0]


def with_layers(rows):
    lookup = keras.layers.StringLookup(vocabulary=["Lima", "Oslo"])
    hashing = keras.layers.Hashing(8)
    scaling = keras.layers.Normalization(None, mean=0.5, variance=4.0)
    return rows.map(lambda r: (lookup(r["city"]), hashing(r["city"]), scaling(r["x"]))).batch(8)


def with_table(rows):
    start = tf.lookup.KeyValueTensorInitializer(["oslo", "pune"], tf.constant([5, 6], tf.int64))
    codes = tf.lookup.StaticHashTable(start, -1)
    return rows.map(lambda row: codes.lookup(tf.strings.lower(row["city"]))).batch(8)


def with_vocabulary(rows):
    start = tf.lookup.KeyValueTensorInitializer(["Oslo", "Pune"], tf.constant([0, 1], tf.int64))
    codes = tf.lookup.StaticVocabularyTable(start, 3)
    return rows.map(lambda row: codes.lookup(row["city"])).batch(8)


def buckets(**options):
    return lambda rows: rows.bucket_by_sequence_length(length, [2, 4, 9], [3, 4, 5, 2], **options)


PIPELINES = {
    "filter": lambda rows: numbers(rows.filter(lambda row: row["x"] > 0)).batch(8),
    "filter by text": lambda rows: numbers(rows.filter(lambda r: r["city"] != "Lima")).batch(8),
    "filter by length": lambda rows: rows.filter(lambda row: length(row) > 2).padded_batch(8),
    "filter of none": lambda rows: numbers(rows.filter(lambda row: row["n"] < 0)).batch(8),
    "filter, shuffle": lambda rows: (
        numbers(rows).filter(lambda n: n % 3 > 0).shuffle(9, 1).batch(8)
    ),
    "shuffled batches": lambda rows: numbers(rows).batch(4).shuffle(5, 1).skip(2),
    "cache": lambda rows: numbers(rows).cache().shuffle(9, 1).batch(8),
    "enumerate": lambda rows: numbers(rows).enumerate(5).batch(8),
    "padded": lambda rows: rows.padded_batch(8),
    "padded to a size": lambda rows: rows.map(lambda row: row["tokens"]).padded_batch(
        8, [7], np.int64(-1), drop_remainder=True
    ),
    "ragged": lambda rows: rows.ragged_batch(8),
    "buckets": buckets(),
    "buckets to their boundary": buckets(pad_to_bucket_boundary=True, drop_remainder=True),
    "rebatch": lambda rows: numbers(rows).batch(7).rebatch(5),
    "unbatch": lambda rows: numbers(rows).batch(7).map(tf.cumsum).unbatch().batch(4),
    "concatenate": lambda rows: numbers(rows.take(9).concatenate(rows.skip(30))).batch(8),
    "zip": lambda rows: Dataset.zip((numbers(rows), numbers(rows.skip(3)))).batch(8),
    "hash": lambda rows: rows.map(lambda r: tf.strings.to_hash_bucket_fast(r["city"], 9)).batch(8),
    "table": with_table,
    "vocabulary": with_vocabulary,
    "layers": with_layers,
    "lists": lambda rows: rows.map(
        lambda row: (row["tokens"][:-1], row["tokens"][1:] + 1, row["x"] * 2)
    ).padded_batch(8),
}


@pytest.mark.parametrize("name", PIPELINES)
def test_it_is_planned_and_gives_what_stock_gives(table, name, capsys):
    ours, stock = PIPELINES[name](tfio.read(table)), PIPELINES[name](stock_rows())
    assert isinstance(ours, tfio.IODataset)
    assert ours.element_spec == stock.element_spec
    for _ in range(2):
        assert_same(rows_of(ours), rows_of(stock), 1e-6)
    ours.explain()
    explained = capsys.readouterr().out
    for slow in ("once per row", "plain tf.data", "stacks single elements"):
        assert slow not in explained


def test_a_graph_with_these_steps_serializes(table):
    steps = buckets()(tfio.read(table).filter(lambda row: row["x"] > 0).cache())
    copy = tf.raw_ops.DatasetFromGraph(graph_def=steps._as_serialized_graph())
    assert_same(
        rows_of(tf.data.experimental.from_variant(copy, steps.element_spec)), rows_of(steps)
    )


def test_a_list_longer_than_its_padding_is_an_error(table):
    with pytest.raises(tf.errors.DataLossError, match="smaller size"):
        list(tfio.read(table).map(lambda row: row["tokens"]).padded_batch(8, [2]))


def test_a_cache_keeps_what_a_table_held_that_can_change(table):
    codes = tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, 0)
    batches = tfio.read(table).map(lambda row: codes.lookup(row["city"])).take(3).batch(3)
    cached = tfio.read(table).map(lambda row: codes.lookup(row["city"])).cache().batch(ROWS)
    assert rows_of(batches)[0].tolist() == [0, 0, 0] and not rows_of(cached)[0].any()
    codes.insert("Lima", tf.constant(4, tf.int64))
    assert rows_of(batches)[0].tolist() == [0, 4, 0] and not rows_of(cached)[0].any()


def test_a_map_never_sees_a_row_that_a_filter_dropped():
    rows = sources.numbers([20], 20, 1).filter(lambda n: n % 4 > 0).map(lambda n: 12 // (n % 4))
    assert np.concatenate(rows_of(rows.batch(4))).tolist() == [12, 6, 4] * 5


def test_rows_before_a_failing_one_are_delivered_and_ignore_errors_drops_only_that():
    rows = sources.numbers([20], 20, 1).filter(lambda n: 100 // (n - 13) != 0).map(lambda n: n)
    seen = []
    with pytest.raises(tf.errors.InvalidArgumentError, match="division by zero"):
        for batch in rows.batch(4):
            seen += batch.numpy().tolist()
    assert seen == list(range(12))
    assert rows_of(rows.ignore_errors()) == [n for n in range(20) if n != 13]


def test_a_take_never_fails_on_a_row_after_it():
    rows = sources.numbers([20], 20, 1).filter(lambda n: 100 // (n - 13) != 0).take(5)
    assert rows_of(rows.map(lambda n: n)) == list(range(5))


def test_lists_and_columns_of_unequal_lengths_are_errors(table):
    with pytest.raises(tf.errors.InvalidArgumentError, match="different shapes"):
        list(tfio.read(table).map(lambda row: row["tokens"] + 1).batch(8))
    with pytest.raises(tf.errors.InvalidArgumentError, match="same size"):
        list(numbers(tfio.read(table)).batch(8).map(lambda n: (n, n[1:])).unbatch().batch(2))
    with pytest.raises(tf.errors.InvalidArgumentError, match="bucket_boundaries"):
        list(tfio.read(table).bucket_by_sequence_length(length, [2], [3, 3], None, None, True))


def test_a_cache_reads_once_and_keeps_random_draws():
    tag = uuid.uuid4().hex
    rows = sources.numbers([40], 10, 1, tag=tag).map(lambda n: tf.random.uniform([])).cache()
    assert rows_of(rows.batch(8))[0].tolist() == rows_of(rows.batch(4).take(2).unbatch())
    assert [count for key, count in sources.decoded.items() if key[0] == tag] == [1] * 4


OPAQUE = {
    "flat_map": lambda rows: rows.flat_map(lambda n: Dataset.range(n % 3)),
    "interleave": lambda rows: rows.interleave(lambda n: Dataset.range(n % 3), 2),
    "scan": lambda rows: rows.scan(np.int64(0), lambda total, n: (total + n, total)),
    "take_while": lambda rows: rows.take_while(lambda n: n < 9),
    "unique": lambda rows: rows.map(lambda n: n // 3).unique(),
    "window": lambda rows: rows.window(3).flat_map(lambda window: window),
    "apply": lambda rows: rows.apply(tf.data.experimental.assert_cardinality(ROWS)),
    "concatenate": lambda rows: rows.concatenate(Dataset.range(3)),
}


@pytest.mark.parametrize("name", OPAQUE)
def test_any_other_step_is_tensorflows_own_and_planning_goes_on(table, name, capsys):
    ours = OPAQUE[name](numbers(tfio.read(table))).batch(4)
    assert isinstance(ours, tfio.IODataset)
    assert_same(rows_of(ours), rows_of(OPAQUE[name](Dataset.range(ROWS)).batch(4)))
    iterator = iter(ours)
    next(iterator)
    (resumed := iter(ours)).set_state(iterator.get_state())
    assert_same(rows_of(resumed), rows_of(ours)[1:])
    ours.explain()
    lines = capsys.readouterr().out.splitlines()
    assert "t.parquet: 50 rows" in lines[0] and lines[-1].startswith("Because of")
    assert any("plain tf.data; resume: bounded" in line for line in lines)


def test_every_method_of_a_dataset_is_ours():
    methods = {name for name, each in vars(Dataset).items() if inspect.isfunction(each)}
    inherited = {x for x in methods if getattr(tfio.IODataset, x) is getattr(Dataset, x)}
    no_dataset = {"cardinality", "fingerprint", "get_single_element", "options", "reduce", "save"}
    assert {name for name in inherited if name[0] != "_"} <= no_dataset


def test_explain_takes_any_dataset(table, capsys):
    tfio.explain(Dataset.range(5).batch(2))
    assert "plain tf.data" in capsys.readouterr().out
    tfio.explain(Dataset.sample_from_datasets([numbers(tfio.read(table)), Dataset.range(3)]))
    assert "t.parquet: 50 rows" in capsys.readouterr().out
    with pytest.raises(TypeError, match="not list"):
        tfio.explain([1])


def test_keras_trains_on_filtered_and_padded_batches(table):
    def pair(row):
        return row["tokens"], row["x"]

    batches = tfio.read(table).filter(lambda row: length(row) > 0).map(pair).padded_batch(8)
    layers = keras.layers
    model = keras.Sequential([layers.Embedding(60, 1), layers.GlobalAveragePooling1D()])
    model.compile("sgd", "mse")
    model.fit(batches, epochs=2, shuffle=False, verbose=0)
    assert model.optimizer.iterations == 2 * len(rows_of(batches))
