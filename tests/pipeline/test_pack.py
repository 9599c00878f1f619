"""`pack`, beside plain lists."""

import itertools

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tensorflow_io.python.ops.pipeline import forms
from tests.support.resuming import assert_resumes, explained, listed, without_marks


def corpus(path, lengths, kind=pa.int32()):  # noqa: B008
    """Every token of text n is n + 1."""
    splits = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
    values = pa.array(np.repeat(np.arange(len(lengths)) + 1, lengths), kind)
    table = pa.table({"id": range(len(lengths)), "text": pa.ListArray.from_arrays(splits, values)})
    pq.write_table(table, path, row_group_size=500)
    return tfio.read(path)


def joined_and_cut(texts, length):
    tokens = [(n, token) for n, text in enumerate(texts) for token in text]
    rows = []
    for first in range(0, len(tokens), length):
        row = {"tokens": [], "segment_ids": [], "positions": []}
        runs = itertools.groupby(tokens[first : first + length], lambda pair: pair[0])
        for segment, (_, run) in enumerate(runs, 1):
            for position, (_, token) in enumerate(run):
                for column, value in zip(row.values(), (token, segment, position), strict=True):
                    column.append(value)
        rows.append({name: x + [0] * (length - len(x)) for name, x in row.items()})
    return rows


def segments(rows):
    return [
        [token for token, _ in run]
        for row in rows
        for segment, run in itertools.groupby(
            zip(row["tokens"], row["segment_ids"], strict=True), lambda pair: pair[1]
        )
        if segment
    ]


@pytest.mark.sweep(every=2)
@pytest.mark.parametrize("seed", range(6))
def test_it_joins_and_cuts_as_lists_do(tmp_path, seed, monkeypatch):
    random = np.random.default_rng(seed)
    monkeypatch.setattr(forms, "_CHUNK_ROWS", [2, 7, 4096][seed % 3])
    rows = corpus(tmp_path / "a.parquet", random.choice([0, 1, 3, 8, 40], 60))
    eos, length = [None, 999][seed % 2], int(random.choice([1, 8, 13]))
    texts = [row["text"] + [eos] * (eos is not None) for row in listed(rows)]
    packed = rows.pack(length, eos=eos)
    assert listed(packed) == listed(without_marks(packed)) == joined_and_cut(texts, length)
    assert packed.element_spec["tokens"] == tf.TensorSpec([length], tf.int32)


def test_whole_texts_waste_little_on_lengths_like_the_webs(tmp_path):
    lengths = np.random.default_rng(0).lognormal(5.8, 1.1, 6000).clip(1, 2047).astype(int)
    rows = corpus(tmp_path / "a.parquet", lengths).pack(2048, eos=0, whole=True)
    batch = next(iter(rows.batch(10_000)))
    tokens, ids, positions = (batch[x].numpy() for x in ("tokens", "segment_ids", "positions"))
    assert (ids == 0).mean() < 0.02
    np.testing.assert_array_equal(np.bincount(tokens.ravel())[1:], lengths)
    starts = (positions == 0) & (ids > 0)
    assert sorted(tokens[starts]) == list(range(1, 6001))
    assert (positions[(tokens == 0) & (ids > 0)] == lengths[tokens[starts] - 1]).all()


def test_whole_texts_lie_the_same_in_every_release(tmp_path):
    rows = corpus(tmp_path / "a.parquet", [3, 5, 2, 7, 1, 4, 4, 6]).pack(8, whole=True)
    assert [row["tokens"] for row in listed(rows)] == [
        [1, 1, 1, 2, 2, 2, 2, 2],
        [3, 3, 8, 8, 8, 8, 8, 8],
        [4, 4, 4, 4, 4, 4, 4, 5],
        [6, 6, 6, 6, 7, 7, 7, 7],
    ]


@pytest.mark.parametrize("whole", [False, True])
def test_it_resumes_whatever_the_chunks(tmp_path, whole, monkeypatch):
    rows = corpus(tmp_path / "a.parquet", np.random.default_rng(1).integers(0, 16, 2500))
    sizes = itertools.cycle([4096, 100])

    def build():
        monkeypatch.setattr(forms, "_CHUNK_ROWS", next(sizes))
        return (
            tfio.read(tmp_path / "a.parquet").global_shuffle(1).pack(16, None, 0, whole).batch(99)
        )

    batches = assert_resumes(build)
    tokens = np.concatenate([np.ravel(batch["tokens"]) for batch in batches])
    assert sorted(tokens[tokens > 0]) == [x for row in listed(rows) for x in row["text"]]


@pytest.mark.parametrize("whole", [False, True])
def test_another_number_of_workers_loses_and_repeats_nothing(tmp_path, whole):
    rows = corpus(tmp_path / "a.parquet", np.random.default_rng(2).integers(1, 16, 300))

    def packed():
        return rows.global_shuffle(1).pack(16, whole=whole)

    expected = [row["tokens"] for row in listed(packed())]
    position = packed().shard(2, 0).batch(4).position(5)
    rest = [listed(packed().shard(3, n).batch(5).starting_at(position)) for n in range(3)]
    found = [[row for batch in each for row in batch["tokens"]] for each in rest]
    assert found == [expected[40 + n :: 3] for n in range(3)]

    iterator = iter(packed().shard(2, 1, even=True).batch(4))
    listed(iterator, 5)
    for worker in range(3):
        other = iter(packed().shard(3, worker, even=True).batch(5))
        other.set_state(iterator.get_state())
        own = [row for batch in listed(other) for row in batch["tokens"]]
        assert own == expected[40 + worker :: 3][: (len(expected) - 40) // 3]


@pytest.mark.parametrize("whole", [False, True])
def test_locate_names_the_texts_of_a_batch(clicks, whole, capsys):
    batches = tfio.read(clicks).skip(1).global_shuffle(1).pack(32, whole=whole).batch(2)
    batch = listed(batches, 8)[7]
    rows = [{name: column[n] for name, column in batch.items()} for n in range(2)]
    ids = [text[0] for text in segments(rows)]
    assert batches.locate(7) == [(f"{clicks}/{n // 200}.parquet", n % 200) for n in ids]
    assert "packs a chunk" in explained(batches, capsys)


def test_it_packs_a_mix_a_map_and_rows_of_one_length(clicks):
    def words(row):
        return tf.strings.unicode_decode(row["user"], "UTF-8")

    def texts():
        return tfio.mix([tfio.read(clicks / f"{n}.parquet").map(words) for n in range(2)])

    assert listed(texts().pack(50)) == joined_and_cut(listed(texts()), 50)
    assert_resumes(lambda: texts().pack(50).batch(9))
    square = np.arange(12, dtype=np.uint16).reshape(4, 3)
    packed = tfio.experimental.IODataset.from_numpy(square).pack(5)
    assert listed(packed) == joined_and_cut(square.tolist(), 5)


def test_a_text_that_is_too_long_is_named(tmp_path):
    rows = corpus(tmp_path / "a.parquet", [3, 7, 8, 2])
    with pytest.raises(
        tf.errors.InvalidArgumentError, match=r"a.parquet, row 2: .*not fit.*Cut it"
    ):
        listed(rows.global_shuffle(1).pack(8, eos=0, whole=True))


def test_bad_arguments_are_named(tmp_path):
    rows = corpus(tmp_path / "a.parquet", [3, 4], pa.uint8())
    for call, message in [
        (lambda: rows.pack(0), "length is a whole number"),
        (lambda: rows.pack(8, "txt"), "names no column"),
        (lambda: rows.pack(8, "id"), "one list of integers"),
        (lambda: rows.pack(8, eos=256), "uint8 can hold"),
        (lambda: rows.ragged_batch(2).pack(8, "text"), "before any batch"),
        (lambda: rows.map(lambda row: (row["text"], row["text"])).pack(8), "needs column="),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
