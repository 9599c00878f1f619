"""tfio.fit on Keras's JAX back end, in one process and in several."""

import json
import signal
import socket

import pytest

from tests.support import processes

JAX = {"KERAS_BACKEND": "jax", "JAX_PLATFORMS": "cpu"}
ROWS = 600


@pytest.fixture(autouse=True)
def needs_jax():
    pytest.importorskip("jax")


def test_it_ends_with_the_weights_of_keras_own_fit(tmp_path):
    code = """
        import pathlib, sys, keras, pytest, tensorflow as tf
        from tests.support import training

        def dataset(seed=None):
            rows = training.rows().global_shuffle(3)
            return rows.map(lambda x, y: (x + tf.random.normal([3]), y), seed=seed).batch(8)

        assert keras.backend.backend() == "jax"
        folder, expected = pathlib.Path(sys.argv[1]), training.model()
        history = training.unbroken(expected, dataset(4), 3)
        for name, lives, steps in [("a", [3, 6], 1), ("b", [2, 2], 3)]:
            make = lambda seed: training.model(seed=seed, steps_per_execution=steps)
            seeded = lambda: dataset(4)
            model, resumed = training.in_lives(folder / name, lives, seeded, make, epochs=3)
            training.assert_same_weights(model, expected)
            assert resumed.history["loss"] == pytest.approx(history.history["loss"])

        options = {"epochs": 2, "every": 1, "validation_data": training.arrays(9)}
        options["class_weight"] = {0: 1.0, 1: 3.0}
        models = [
            training.in_lives(folder / str(lives), lives, dataset, **options)[0]
            for lives in ([], [4, 4, 1])
        ]
        training.assert_same_weights(*models)
    """
    processes.run_python(code, tmp_path, timeout=280, **JAX)


# The model's weights count how often it has been trained on each row.
WORKER = """
    import itertools, json, os, signal, sys
    port, count, index, last_step = map(int, sys.argv[1:5])
    import jax, keras, numpy as np
    keras.distribution.initialize(f"127.0.0.1:{port}", count, index)
    keras.distribution.set_distribution(keras.distribution.DataParallel(auto_shard_dataset=False))
    import tensorflow_io as tfio

    rows = tfio.experimental.IODataset.from_numpy((np.arange(600), np.zeros(600, "float32")))
    rows = rows.global_shuffle(1)
    share = rows.shard(count, index).batch(12 // count)
    batches = share if sys.argv[6] == "share" else rows.batch(12)
    counter = keras.layers.Embedding(600, 1, "zeros")
    model = keras.Sequential([keras.Input((), dtype="int32"), counter])
    model.compile(keras.optimizers.SGD(1.0), lambda _, found: -keras.ops.sum(found))
    steps = itertools.count(1)

    def die(batch, logs):
        if next(steps) == last_step:
            os.kill(os.getpid(), signal.SIGKILL)

    run = {"checkpoint_dir": sys.argv[5], "save_every_steps": 5, "epochs": 2, "verbose": 0}
    killer = keras.callbacks.LambdaCallback(on_train_batch_begin=die)
    tfio.fit(model, batches, **run, callbacks=[killer])
    print(json.dumps([model.get_weights()[0].ravel().tolist(), next(steps) - 1]))
"""


def run_workers(count, last_step, folder, kind):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    arguments = [(port, count, index, last_step, folder, kind) for index in range(count)]
    children = [processes.start_python(WORKER, *each, **JAX) for each in arguments]
    try:
        return [(*processes.finish(child, 200), child.returncode) for child in children]
    finally:
        for child in children:
            child.kill()


@pytest.mark.sweep(every=2)
@pytest.mark.parametrize("kind", ["share", "whole"])
def test_two_workers_are_killed_and_three_train_each_row_once(tmp_path, kind):
    for _, errors, status in run_workers(2, 34, tmp_path, kind):
        assert status == -signal.SIGKILL, errors
    for printed, errors, status in run_workers(3, 0, tmp_path, kind):
        assert status == 0, errors
        counts, steps = json.loads(printed.splitlines()[-1])
        # Of 100 steps, 30 were saved, unless the kill came before that save was written.
        assert counts == [2] * ROWS and steps in (70, 75)
