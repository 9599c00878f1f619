"""Batches that an iterator gathers without tf.data. See Note [Direct batches]."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio

ROWS = 1000


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Files of unequal lengths, so that batches span blocks. A row is its number, twice."""
    folder = tmp_path_factory.mktemp("direct")
    for number, ids in enumerate(np.split(np.arange(ROWS), [3, 400, 407])):
        np.savez(folder / f"{number}.npz", z=ids, a=ids.astype("S"))
    return folder


@pytest.fixture(params=["counted", "uncounted"])
def rows(folder, request):
    return tfio.read(folder, infer_files=1 if request.param == "uncounted" else None)


def ids_in(batches):
    found = []
    for batch in batches:
        assert batch["a"].numpy().astype(int).tolist() == batch["z"].numpy().tolist()
        found.append(batch["z"].numpy().tolist())
    return found


@pytest.mark.parametrize("drop_remainder", [False, True])
@pytest.mark.parametrize(
    ("first", "step", "size"), [(0, 1, 7), (5, 3, 4), (2, 250, 1), (0, 1, 240)]
)
def test_values_and_states_are_those_of_the_pipeline(folder, first, step, size, drop_remainder):
    dataset = tfio.read(folder).skip(first).shard(step, 0).batch(size, drop_remainder)
    ids = list(range(first, ROWS, step))
    batches = [ids[start : start + size] for start in range(0, len(ids), size)]
    batches = [batch for batch in batches if len(batch) == size or not drop_remainder]

    direct, piped = iter(dataset), iter(dataset)
    tf.function(lambda iterator: 0)(piped)
    for batch in batches:
        assert ids_in([next(direct), next(piped)]) == [batch, batch]
        assert direct.get_state() == piped.get_state()
    assert [*direct, *piped] == []
    assert direct._direct and not piped._direct
    assert len(dataset) == len(batches)


@pytest.mark.sweep(every=3)
@pytest.mark.parametrize("drop_remainder", [False, True])
@pytest.mark.parametrize("size", [1, 3, 7, 240, 2000])
@pytest.mark.parametrize("lowest", [0, 401, ROWS])
def test_so_are_those_of_a_table_that_is_not_counted(folder, lowest, size, drop_remainder):
    """The filter leaves the first files with no rows at all."""
    dataset = tfio.read(folder, filter=("z", ">=", lowest)).batch(size, drop_remainder)
    batches = [[*range(ROWS)][start : start + size] for start in range(lowest, ROWS, size)]
    batches = [batch for batch in batches if len(batch) == size or not drop_remainder]

    direct, piped, resumed = iter(dataset), iter(dataset), iter(dataset)
    tf.function(lambda iterator: 0)(piped)
    for number, batch in enumerate(batches):
        if number % 50 < 3:
            resumed.set_state(direct.get_state())
            assert ids_in([next(resumed)]) == [batch]
        assert ids_in([next(direct), next(piped)]) == [batch, batch]
        assert direct.get_state() == piped.get_state()
    assert [*direct, *piped, *direct] == []
    assert direct._direct and not piped._direct


def test_a_step_before_the_batch_is_not_passed_over(rows):
    for picked, ids in [
        (rows.skip(5), range(5, ROWS)),
        (rows.take(9), range(9)),
        (rows.shard(3, 1), range(1, ROWS, 3)),
        (rows.filter(lambda row: row["z"] > 990), range(991, ROWS)),
        (rows.repeat(2), [*range(ROWS)] * 2),
    ]:
        assert np.concatenate(ids_in(picked.batch(64))).tolist() == list(ids)
    assert ids_in(rows.shuffle(100, seed=1).batch(ROWS)) != [[*range(ROWS)]]


@pytest.mark.parametrize("captured", [False, True])
def test_a_function_takes_over_at_the_next_batch(rows, captured):
    dataset = rows.batch(2)
    iterator = iter(dataset)
    draw = tf.function(lambda given=None: next(iterator if captured else given))
    found = [next(iterator), next(iterator)]
    state = iterator.get_state()
    found += [draw() if captured else draw(iterator), next(iterator)]
    assert ids_in(found) == [[0, 1], [2, 3], [4, 5], [6, 7]]

    # The dropped iterator's pipeline starts in the middle, so the next one must not reuse it.
    iterator = draw = None
    fresh, resumed = iter(dataset), iter(dataset)
    resumed.set_state(state)
    assert ids_in([tf.function(lambda: next(fresh))(), next(resumed)]) == [[0, 1], [4, 5]]


def test_threads_that_share_an_iterator_get_each_batch_once(rows):
    iterator = iter(rows.batch(1))
    with ThreadPoolExecutor(4) as pool:
        shares = list(pool.map(ids_in, [iterator] * 4))
    assert sorted(batch for share in shares for batch in share) == [[n] for n in range(ROWS)]


def test_a_bad_file_fails_only_its_own_batches(tmp_path):
    for number in range(3):
        ids = np.arange(10) + 10 * number
        np.savez(tmp_path / f"{number}.npz", z=ids, a=ids.astype("S"))
    iterator = iter(tfio.read(tmp_path).batch(5))
    (tmp_path / "1.npz").write_bytes(b"cut")
    found = [next(iterator), next(iterator)]
    for _ in range(2):
        with pytest.raises(tf.errors.OpError, match=r"1\.npz"):
            next(iterator)
    assert sum(ids_in([*found, *iterator]), []) == [*range(10), *range(20, 30)]  # noqa: RUF017
