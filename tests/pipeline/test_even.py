"""`even=True`: every worker gets the same number of elements."""

import pytest

import tensorflow_io as tfio
from tests.support import sources
from tests.support.resuming import assert_resumes, listed, without_marks


def numbers(counted=True):
    return sources.numbers([40, 0, 3, 10], 6, 1, counted=counted).map(lambda n: n)


PIPELINES = {
    "rows": numbers,
    "uncounted": lambda: numbers(False),
    "shuffled": lambda: numbers().global_shuffle(1),
    "filtered": lambda: numbers().global_shuffle(1).filter(lambda n: n % 4 > 0),
    "batches": lambda: numbers().batch(3),
    "repeated": lambda: numbers().global_shuffle(1).repeat(2),
    "joined": lambda: numbers().concatenate(numbers().take(5)),
}


@pytest.mark.sweep(every=2)
@pytest.mark.parametrize("name", PIPELINES)
def test_the_shards_are_those_of_whole_rounds(name):
    build = PIPELINES[name]
    whole = build()
    shards = [build().shard(4, n, even=True) for n in range(4)]
    unmarked = without_marks(build().shard(4, 1, even=True))
    for _ in range(2):
        rows = listed(whole)
        expected = [rows[n::4][: len(rows) // 4] for n in range(4)]
        assert [listed(each) for each in shards] == expected and listed(unmarked) == expected[1]
    assert int(shards[0].cardinality()) in (len(rows) // 4, -2)
    assert_resumes(lambda: build().shard(4, 2, even=True))


@pytest.mark.sweep(every=2)
@pytest.mark.parametrize("name", sorted(set(PIPELINES) - {"batches"}))
def test_one_workers_state_serves_any_number_of_them(name):
    build = PIPELINES[name]
    rows, iterator = listed(build()), iter(build().shard(2, 0, even=True).batch(4))
    listed(iterator, 2)
    for worker in range(3):
        other = iter(build().shard(3, worker, even=True).batch(5))
        other.set_state(iterator.get_state())
        found = [n for batch in listed(other) for n in batch]
        assert found == rows[16 + worker :: 3][: (len(rows) - 16) // 3]


@pytest.mark.sweep(every=2)
@pytest.mark.parametrize("counted", [True, False])
@pytest.mark.parametrize("filtered", [True, False])
def test_parts_are_levelled_too(clicks, counted, filtered):
    rows = tfio.read(clicks, filter=None if counted else "id > 130").map(lambda row: row["id"])
    rows = rows.filter(lambda n: n % 4 > 0) if filtered else rows
    whole, shares = listed(rows), [rows.shard_parts(4, n, even=True) for n in range(4)]
    each = len(whole) // 4
    assert [listed(x) for x in shares] == [whole[n * each : (n + 1) * each] for n in range(4)]
    assert (
        sorted(listed(shares[1].global_shuffle(1))) == listed(shares[1]) and len(shares[1]) == each
    )


def test_a_step_that_undoes_it_warns():
    with pytest.warns(UserWarning, match="no longer have the same number"):
        numbers().shard(2, 0, even=True).filter(lambda n: n > 3)
    with pytest.raises(ValueError, match="0 <= index < num_shards"):
        numbers().shard(2, 2, even=True)
