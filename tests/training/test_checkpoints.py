# ruff: noqa: F811 (fixtures are imported)
"""The checkpoint folder, pinned data, and locate."""

import json
import os
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tests.support import idx, training
from tests.support.stores import s3  # noqa: F401
from tests.support.training import Counter, Kill, Killed


def write(path, numbers):
    pq.write_table(pa.table({"n": np.asarray(numbers, np.int64)}), path, row_group_size=7)


@pytest.fixture
def data(tmp_path):
    (tmp_path / "data").mkdir()
    for file in range(3):
        write(tmp_path / "data" / f"{file}.parquet", range(file * 20, file * 20 + 20))
    return tmp_path / "data"


def read(data, **options):
    return tfio.read(data, **options).map(lambda row: row["n"])


def fit(dataset, folder, kill=None, **options):
    model = Counter(100)
    options = {"checkpoint_dir": folder, "save_every_steps": 2, "verbose": 0, **options}
    if kill:
        with pytest.raises(Killed):
            tfio.fit(model, dataset, callbacks=[Kill(kill)], **options)
    else:
        tfio.fit(model, dataset, **options)
    return model.seen.numpy().astype(int).tolist()


ONCE = [1] * 60 + [0] * 40


def test_on_an_object_store(data, s3):
    fit(read(data).global_shuffle().batch(6), f"{s3.url}/run", kill=7)
    assert fit(read(data).global_shuffle().batch(6), f"{s3.url}/run") == ONCE
    newer, newest, inputs = s3.keys()
    assert (newer, newest) == ("run/checkpoint-00000005.zip", "run/checkpoint-00000006.zip")
    assert inputs.startswith("run/inputs-")


def test_a_damaged_checkpoint_gives_way_to_the_one_before(data, tmp_path):
    run = tmp_path / "run"
    fit(read(data).batch(6), run, kill=7)
    older, newer = sorted(run.glob("checkpoint-*"))
    whole = older.read_bytes()
    newer.write_bytes(newer.read_bytes()[:-500])
    older.write_bytes(whole[:300] + b"?" + whole[301:])
    with pytest.raises(ValueError, match=f"{newer} is damaged.*{older} is damaged"):
        fit(read(data).batch(6), run)
    older.write_bytes(whole)
    (run / ".left.tfio-partial").write_bytes(b"of a killed save")
    with pytest.warns(UserWarning, match=f"{newer} is damaged.*Going on from {older}"):
        assert fit(read(data).batch(6), run) == ONCE
    assert len(os.listdir(run)) == 3


def test_another_model_or_a_later_format_is_an_error(tmp_path):
    training.in_lives(tmp_path, [], lambda: training.rows().batch(25))
    with pytest.raises(ValueError, match="of another model: its optimizer variables"):
        make = lambda seed: training.model("sgd")  # noqa: E731
        training.in_lives(tmp_path, [], lambda: training.rows().batch(25), make)
    with zipfile.ZipFile(tmp_path / "checkpoint-00000009.zip", "w") as archive:
        archive.writestr("manifest.json", '{"format": "tfio-fit/3"}')
    with pytest.raises(ValueError, match=r"tfio-fit/3.*Upgrade"):
        training.in_lives(tmp_path, [], lambda: training.rows().batch(25))


def test_the_first_format_opens(tmp_path):
    """A checkpoint of tfio-fit/1, written out by hand."""
    pipeline = "tfio-plan/1 | ranges whole 60 | shuffle(9) ids | batch(6) gathered"
    nothing = "4f53cda18c2baa0c"
    facts = {
        "format": "tfio-fit/1",
        "inputs": {"digest": nothing, "sizes": nothing},
        "data": {
            "pipeline": pipeline,
            "seeds": [[5, 6]],
            "pass": 1,
            "offset": 8,
            "outside_state": False,
        },
        "progress": {
            "epoch": 1,
            "batch": 8,
            "step": 18,
            "first_step": 0,
            "begun": True,
            "stopped_short_of": 0,
            "logs": {"rows": 0},
        },
        "arrays": {
            "model": [["float32", [100]], ["float32", [100]], ["float32", []]],
            "metrics": [["float32", []], ["float32", []]],
            "optimizer": [["int64", []], ["float32", []]],
        },
        "random": {
            "python": [3, [1] * 625, None],
            "numpy": ["MT19937", [1] * 624, 624, 0, 0.0],
        },
        "callbacks": {"History-0": {"history": {"rows": [60]}, "epoch": [0]}},
    }
    with zipfile.ZipFile(tmp_path / "checkpoint-00000001.zip", "w") as archive:
        archive.writestr("manifest.json", json.dumps(facts))
        for group, arrays in facts["arrays"].items():
            for index, (dtype, shape) in enumerate(arrays):
                archive.writestr(f"{group}/{index}", np.full(shape, 2, dtype).tobytes())
    dataset = tfio.experimental.IODataset.from_numpy(np.arange(60)).shuffle(9).batch(6)
    tf.random.set_seed(5)
    stock = tf.data.Dataset.range(60).shuffle(9, seed=6)
    last = [list(stock.as_numpy_iterator()) for _ in range(2)][1][48:]
    assert fit(dataset, tmp_path, epochs=2) == [2 + (n in last) for n in range(100)]


CHANGES = {
    "longer": (lambda data: write(data / "1.parquet", range(20, 49)), r"1.parquet had \d+ bytes"),
    "touched": (lambda data: os.utime(data / "2.parquet", (9, 9)), "2.parquet had version"),
    "gone": (lambda data: (data / "0.parquet").unlink(), "0.parquet is gone"),
    "new": (lambda data: write(data / "3.parquet", range(60, 70)), "3.parquet is new"),
}


@pytest.mark.parametrize("name", CHANGES)
def test_changed_data_is_an_error_that_names_the_file(name, data, tmp_path):
    change, message = CHANGES[name]
    fit(read(data).batch(6), tmp_path / "run", kill=5)
    change(data)
    with pytest.raises(ValueError, match=f"{data}/{message}.*allow_changed_data"):
        fit(read(data).batch(6), tmp_path / "run")
    outcome = "at the saved position" if name == "touched" else "from the start"
    with pytest.warns(UserWarning, match=outcome):
        seen = fit(read(data).batch(6), tmp_path / "run", allow_changed_data=True)
    now = pq.read_table(data)["n"].to_pylist()
    assert seen == np.bincount(now + [*range(24)] * (name != "touched"), minlength=100).tolist()

    # From now on the new files are the pinned ones.
    assert fit(read(data).batch(6), tmp_path / "run") == seen
    if name == "new":
        first = read(data).batch(6).locate(4, checkpoint_dir=tmp_path / "run")[0]
        assert first == (str(data / "0.parquet"), 0)
        with pytest.raises(ValueError, match="changed at step 4"):
            read(data).batch(6).locate(3, checkpoint_dir=tmp_path / "run")


def test_idx_files_are_pinned(tmp_path):
    def dataset():
        return tfio.IODataset.from_mnist(labels=path).map(lambda n: tf.cast(n, tf.int64)).batch(6)

    path = idx.write(tmp_path / "labels", np.arange(60, dtype=np.uint8))
    fit(dataset(), tmp_path / "run", kill=3)
    idx.write(path, np.arange(60, dtype=np.uint8)[::-1])
    with pytest.raises(ValueError, match=f"{path} had version"):
        fit(dataset(), tmp_path / "run")


STEPS = {
    "plain": lambda d: d.batch(7),
    "global": lambda d: d.global_shuffle(2).shard(2, 1).batch(7, drop_remainder=True),
    "endless": lambda d: d.global_shuffle(2).repeat().batch(7),
    "window": lambda d: d.skip(3).shuffle(25, seed=1).map(lambda n: n + 0).repeat(2).batch(7),
    "fused": lambda d: d.shuffle(25, seed=1).repeat().batch(7).prefetch(1),
    "batches": lambda d: d.batch(7).shuffle(4, seed=1),
}


@pytest.mark.sweep(every=2)
@pytest.mark.parametrize("filter", [None, "n != 23"])
@pytest.mark.parametrize("name", STEPS)
def test_locate_names_the_file_and_row(name, filter, data):
    dataset, batches = STEPS[name](read(data, filter=filter)), []
    while len(batches) < 40:
        batches += [
            batch.tolist() for _, batch in zip(range(40), dataset.as_numpy_iterator(), strict=False)
        ]
    for step in (3, 39):
        expected = [(str(data / f"{n // 20}.parquet"), n % 20) for n in batches[step]]
        assert dataset.locate(step) == expected
