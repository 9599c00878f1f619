"""What tfio.fit must notice, or carry, between one life of a run and the next."""

import errno

import keras
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tensorflow_io as tfio
from tensorflow_io.python.storage.stores import local
from tests.support import training

FIRST = {"filter": "fold == 0", "label": "y", "columns": ["x", "y", "z"]}


@pytest.mark.sweep(every=2)
@pytest.mark.parametrize(
    "change",
    [
        {"filter": "fold == 1"},
        {"label": "z"},
        {"columns": ["x", "y", "fold"]},
        {"fill": {"x": 5.0}},
        {"dtypes": {"x": "float32"}},
    ],
    ids=lambda change: next(iter(change)),
)
@pytest.mark.parametrize("shuffled", [True, False])
def test_other_arguments_of_the_source_are_refused(tmp_path, change, shuffled):
    numbers = np.arange(200)
    table = {"fold": numbers % 2, "x": numbers / 200, "y": np.ones(200), "z": -np.ones(200)}
    pq.write_table(pa.table(table), tmp_path / "a.parquet")

    def fit(epochs, arguments, **options):
        rows = tfio.read(str(tmp_path / "a.parquet"), **arguments)
        rows = rows.global_shuffle(1) if shuffled else rows
        batches = rows.repeat().batch(10).map(lambda x, y: (x["x"][:, None], y))
        model = keras.Sequential([keras.Input([1]), keras.layers.Dense(1)])
        model.compile("sgd", "mse")
        options |= {"save_every_steps": 2, "steps_per_epoch": 3, "verbose": 0}
        return tfio.fit(model, batches, checkpoint_dir=tmp_path / "run", epochs=epochs, **options)

    fit(1, FIRST)
    with pytest.raises(ValueError, match=f"(?s){next(iter(change))}=.*allow_changed_data"):
        fit(2, FIRST | change)
    assert fit(2, FIRST).epoch == [0, 1]
    with pytest.warns(UserWarning, match="Training goes on"):
        assert fit(3, FIRST | change, allow_changed_data=True).epoch == [0, 1, 2]


@pytest.mark.parametrize("validating", [False, True])
def test_swapped_averages_resume_to_the_same_weights(tmp_path, validating):
    def model(seed):
        return training.model(keras.optimizers.SGD(0.1, use_ema=True, ema_momentum=0.5), seed)

    def run(folder, lives):
        return training.in_lives(
            tmp_path / folder,
            lives,
            lambda: training.rows().batch(10),
            model,
            lambda: [keras.callbacks.SwapEMAWeights(swap_on_epoch=True)],
            every=100,
            epochs=3,
            validation_data=training.rows().batch(25) if validating else None,
        )[0]

    training.assert_same_weights(run("unbroken", []), run("killed", [7, 6]))


def test_a_full_disk_is_named_as_the_cause(tmp_path, monkeypatch):
    create = local.LocalStore.create

    def full(self, key):
        def write(_):
            raise OSError(errno.ENOSPC, "No space left on device", key)

        upload = create(self, key)
        if key.endswith(".zip"):
            upload.write = write
        return upload

    monkeypatch.setattr(local.LocalStore, "create", full)
    with pytest.raises(OSError, match=r"No space left on device.*checkpoint-00000001\.zip"):
        batches = training.rows().batch(10)
        tfio.fit(training.model(), batches, checkpoint_dir=tmp_path, save_every_steps=2, verbose=0)
