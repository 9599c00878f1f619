"""`tfio.mix`: proportions in every stretch, and one order however it is read."""

import collections
import json

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tests.support import processes, sources
from tests.support.resuming import assert_resumes, explained, listed, without_marks


def source(number, count, **options):
    """Its rows are `1000 * number` and up."""
    rows = sources.numbers([count // 2, count - count // 2], 16, 1, **options)
    return rows.map(lambda n: n + 1000 * number)


def hidden(rows):
    """The same rows, but they cannot be found by their numbers."""
    return rows.batch(3).unbatch()


def flat(batches):
    return [n for batch in listed(batches) for n in batch]


FORMS = {"by position": lambda rows: rows, "by element": hidden}


@pytest.mark.parametrize("form", FORMS)
def test_proportions_hold_in_every_stretch(form):
    weights = np.array([0.6, 0.3, 0.1])
    inputs = [FORMS[form](source(n, 70).global_shuffle(n).repeat()) for n in range(3)]
    found = np.array(flat(tfio.mix(inputs, weights, seed=1).batch(100).take(20)))
    counts = np.cumsum(found[:, None] // 1000 == np.arange(3), 0)
    assert np.abs(counts[50:] - counts[:-50] - 50 * weights).max() < 3
    for n in range(3):
        own = found[found // 1000 == n].tolist()
        assert own == listed(source(n, 70).global_shuffle(n).repeat(), len(own))


@pytest.mark.sweep(every=3)
@pytest.mark.parametrize("stop", ["first", "all"])
@pytest.mark.parametrize("seed", range(3))
def test_every_lowering_gives_one_order(stop, seed, monkeypatch):
    def mixed(change=lambda rows: rows, **options):
        inputs = [change(source(n, count, **options)) for n, count in enumerate([40, 9, 25])]
        return tfio.mix(inputs, [3, 1, 1.5], seed, stop)

    found = listed(mixed())
    assert len(mixed()) == len(found) == len(set(found))
    assert flat(mixed().batch(7)) == listed(without_marks(mixed())) == found
    assert listed(mixed(hidden)) == listed(without_marks(mixed(hidden))) == found
    assert listed(mixed(counted=False)) == found
    sizes = collections.Counter(n // 1000 for n in found)
    assert sizes[1] == 9 and (len(found) == 74) == (stop == "all")
    monkeypatch.setenv("TFIO_OPTIMIZE", "0")
    assert flat(mixed().batch(7)) == found


def test_the_order_is_the_same_in_every_release():
    mixed = tfio.mix([source(0, 50), source(1, 50), source(2, 50)], [3, 2, 1], seed=7)
    assert [n // 1000 for n in listed(mixed, 18)] == [
        0,
        1,
        0,
        2,
        0,
        1,
        0,
        0,
        1,
        0,
        1,
        2,
        1,
        2,
        0,
        0,
        1,
        0,
    ]


def test_it_takes_stock_datasets_and_weights_of_nought():
    stock = tf.data.Dataset.range(1000, 1010)
    mixed = tfio.mix([source(0, 10), stock, source(2, 5)], [1, 1, 0], stop="all")
    assert sorted(listed(mixed)) == [*range(10), *range(1000, 1010)]


@pytest.mark.sweep(every=2)
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("stop", ["first", "all"])
def test_it_resumes_and_each_epoch_has_new_shuffles(form, stop):
    def build():
        inputs = [FORMS[form](source(n, 30 + 9 * n).global_shuffle(n)) for n in range(3)]
        return tfio.mix(inputs, [1, 2, 3], 1, stop).batch(8)

    second = assert_resumes(build)
    unmarked = without_marks(build())
    assert listed(unmarked) == listed(build()) != second == listed(unmarked)
    assert listed(build().repeat(2)) == listed(build()) + second


@pytest.mark.parametrize("form", FORMS)
def test_a_position_holds_when_the_workers_change(form):
    def mixed():
        inputs = [FORMS[form](source(n, 40).global_shuffle(n).repeat()) for n in range(2)]
        return tfio.mix(inputs, [3, 1], seed=1)

    whole = listed(mixed(), 200)
    position = mixed().shard(2, 1).batch(10).position(4)
    stored = tfio.Position(*position, position.order)
    rest = [flat(mixed().shard(3, n).batch(8).starting_at(stored).take(5)) for n in range(3)]
    assert rest == [whole[80 + n :: 3] for n in range(3)]
    other = tfio.mix([source(n, 40).global_shuffle(n).repeat() for n in range(2)], [1, 1], seed=1)
    with pytest.raises(ValueError, match="another order"):
        other.starting_at(stored)


def test_an_endless_shuffle_goes_on_in_the_next_epoch():
    def build():
        return tfio.mix([source(0, 10), source(1, 100).global_shuffle(1).repeat()])

    for mixed in (build(), without_marks(build())):
        found = [n for _ in range(3) for n in listed(mixed) if n >= 1000]
        assert found == listed(source(1, 100).global_shuffle(1), len(found))
    assert_resumes(build)


def test_it_rebalances_classes(clicks, capsys):
    rows = tfio.read(clicks)
    clicked = rows.filter(lambda row: row["clicked"]).global_shuffle(1).repeat()
    others = rows.filter(lambda row: ~row["clicked"]).global_shuffle(1)
    batches = tfio.mix([clicked, others]).padded_batch(60)
    found = [batch["id"] for batch in listed(batches)]
    assert all(28 <= sum(n % 10 == 0 for n in batch) <= 32 for batch in found[:-1])
    assert sorted(n for batch in found for n in batch if n % 10) == [
        n for n in range(600) if n % 10
    ]
    assert batches.locate(3) == [(f"{clicks}/{n // 200}.parquet", n % 200) for n in found[3]]
    assert "works out each position's source" in explained(batches, capsys)


def test_locate_follows_a_mix_of_single_elements(clicks):
    inputs = [tfio.read(clicks / f"{n}.parquet", columns=["id"]).shuffle(9, n) for n in range(2)]
    batches = tfio.mix(inputs).batch(9)
    places = [(f"{clicks}/{n // 200}.parquet", n % 200) for n in listed(batches)[2]["id"]]
    assert batches.locate(2) == places


def test_maps_that_run_on_single_rows_and_lists_are_mixed(clicks):
    def cut(row):
        tokens = row["tokens"]
        return tf.cond(row["id"] % 2 == 0, lambda: tf.sort(tokens)[:2], lambda: tokens)

    def inputs():
        rows = [tfio.read(clicks / f"{n}.parquet").take(20) for n in range(2)]
        return [rows[0].map(cut), rows[1].map(lambda row: row["tokens"] * 2)]

    found = flat(tfio.mix(inputs(), stop="all").ragged_batch(6))
    assert [x for x in found if x[0] < 200] == listed(inputs()[0])
    assert [x for x in found if x[0] >= 200] == listed(inputs()[1])


def test_a_mix_of_mixes_keeps_its_proportions():
    inner = tfio.mix([source(n, 20).repeat() for n in range(2)], [1, 3])

    def build():
        return tfio.mix([inner, source(2, 20).repeat()], [4, 1]).batch(10)

    counts = collections.Counter(n // 1000 for x in assert_resumes(build, 50) for n in x)
    assert all(abs(counts[n] - share) < 4 for n, share in enumerate([100, 300, 100]))


def test_many_sources_stay_within_one_budget():
    code = """
        import json, resource, numpy as np, tensorflow_io as tfio
        from tensorflow_io.python.ops.readers.rows import open_rows
        from tensorflow_io.python.sources import registry
        from tensorflow_io.python.sources.base import Field, Source

        @registry.source("test.wide")
        class Wide(Source):
            name, fields = "wide", (Field("n", "int64"), Field("x", "uint8", (4000,)))
            block_rows, row_bytes, part_rows = 1000, 4008, [1000] * 2

            def __init__(self, number):
                self.number = number

            def read(self, part, start):
                ids = self.number * 2000 + part * 1000 + np.arange(1000)
                yield ids, np.ones((1000, 4000), np.uint8)

        inputs = [tfio.IODataset(open_rows("test.wide", {"number": n})) for n in range(120)]
        iterator = iter(tfio.mix(inputs).batch(120))
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        ids = [next(iterator)[0].numpy().tolist() for _ in range(50)]
        grown = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
        state = len(json.dumps(iterator.get_state()))
        print(json.dumps([grown >> 10, sorted(sum(ids, [])), state]))
    """
    output = processes.run_python(code, TFIO_MEMORY_BUDGET_BYTES=str(64 << 20))
    megabytes, ids, state = json.loads(output)
    assert ids == [2000 * number + row for number in range(120) for row in range(50)]
    # One block of each source would be 480 MB.
    assert megabytes < 240 and state < 3000


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"weights": [1]}, "needs 2 weights"),
        ({"weights": [1, -1]}, "not negative"),
        ({"weights": [1, float("nan")]}, "finite"),
        ({"weights": ["1", "2"]}, "finite"),
        ({"weights": [0, 0]}, "all 0"),
        ({"stop": "last"}, "'first' or 'all'"),
        ({"datasets": []}, "not 0"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        tfio.mix(**{"datasets": [source(0, 5), source(1, 5)], **arguments})


def test_sources_that_differ_are_named(clicks):
    rows = tfio.read(clicks, columns=["id", "user"])
    with pytest.raises(ValueError, match=r"same columns.*'user'.*number 1"):
        tfio.mix([rows, tfio.read(clicks, columns=["id"])])
    with pytest.raises(ValueError, match=r"Column 'id' is .*int64.*float32.*dtypes="):
        tfio.mix([rows, tfio.read(clicks, columns=["id", "user"], dtypes={"id": "float32"})])
    with pytest.raises(ValueError, match="Dataset 1 of the mix is empty"):
        tfio.mix([rows, rows.filter(lambda row: row["id"] < 0)])
    with pytest.raises(TypeError, match="list of"):
        tfio.mix(rows)
