"""`locate` names the rows that an element was really made of."""

import itertools

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tensorflow as tf

import tensorflow_io as tfio


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("locate")
    for file in range(3):
        ids = np.arange(20) + 100 * file
        table = pa.table({"id": ids, "tokens": [[1] * (n * 7 % 5) for n in ids]})
        pq.write_table(table, folder / f"{file}.parquet", row_group_size=8)
    return folder


def kept(row):
    return row["id"] % 3 > 0


def buckets(rows):
    return rows.bucket_by_sequence_length(lambda row: tf.size(row["tokens"]), [2], [4, 7])


PIPELINES = {
    "filter": lambda rows: rows.filter(kept).padded_batch(7),
    "shuffled filter": lambda rows: rows.global_shuffle(1).filter(kept).padded_batch(7),
    "buffer": lambda rows: rows.filter(kept).shuffle(9, 1).ragged_batch(7),
    "buckets": lambda rows: buckets(rows.global_shuffle(1).filter(kept)),
    "repeated buckets": lambda rows: buckets(rows.global_shuffle(1)).repeat(),
    "rounds": lambda rows: rows.global_shuffle(1).padded_batch(25).repeat(2),
    "part of the rounds": lambda rows: rows.global_shuffle(1).padded_batch(25).repeat().take(4),
    "cache": lambda rows: rows.global_shuffle(1).cache().padded_batch(25),
    "rebatch": lambda rows: rows.global_shuffle(1).ragged_batch(9).unbatch().ragged_batch(13),
    "concatenate": lambda rows: rows.skip(50).concatenate(rows.filter(kept)).padded_batch(7),
}


@pytest.mark.sweep(every=2)
@pytest.mark.parametrize("name", PIPELINES)
def test_it_follows_the_steps_through_the_epochs(folder, name):
    dataset = PIPELINES[name](tfio.read(folder))
    epochs = (batch["id"].numpy().tolist() for _ in itertools.count() for batch in dataset)
    batches = list(itertools.islice(epochs, 20))
    for step in (0, 3, 7, 19):
        places = [(f"{folder}/{n // 100}.parquet", n % 100) for n in batches[step]]
        assert dataset.locate(step) == places, step


def test_it_says_which_step_it_cannot_follow(folder):
    with pytest.raises(ValueError, match="cannot follow rows through take_while"):
        tfio.read(folder).take_while(kept).locate(0)
