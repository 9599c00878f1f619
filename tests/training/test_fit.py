"""tfio.fit with Keras's options and callbacks, broken off by an exception."""

import functools

import keras
import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tests.support import processes, sources, training
from tests.support.training import Counter, assert_same_weights, in_lives


def batches():
    return training.rows().batch(8)


def counted(count=50):
    return tfio.experimental.IODataset.from_numpy(np.arange(count))


def fit(model, dataset, folder, **options):
    options = {"save_every_steps": 2, "verbose": 0, **options}
    return tfio.fit(model, dataset, checkpoint_dir=folder, **options)


class Log(keras.callbacks.Callback):
    def __init__(self):
        super().__init__()
        self.batches = []

    def on_train_batch_end(self, batch, logs=None):
        self.batches.append([batch, logs["loss"]])

    def get_state(self):
        return self.batches

    def set_state(self, state):
        self.batches = state


def test_callbacks_validation_and_history_are_those_of_model_fit(tmp_path):
    made = []

    def callbacks():
        made[:] = [
            Log(),
            keras.callbacks.LearningRateScheduler(lambda epoch, rate: rate * 0.9),
            keras.callbacks.ReduceLROnPlateau(patience=1, min_delta=9),
            keras.callbacks.EarlyStopping(patience=3, min_delta=9, restore_best_weights=True),
        ]
        return list(made)

    options = {"epochs": 9, "validation_data": training.arrays(20), "class_weight": {0: 1, 1: 3}}
    expected = training.model()
    history = expected.fit(batches(), callbacks=callbacks(), shuffle=False, verbose=0, **options)
    log = made[0].batches
    model, resumed = in_lives(tmp_path, [4, 12, 8], batches, callbacks=callbacks, **options)
    assert_same_weights(model, expected)
    assert resumed.history == history.history and len(history.epoch) == 4
    assert made[0].batches == log and model.history is resumed

    # The run is over, so starting it again only restores it.
    model, again = in_lives(tmp_path, [], batches, callbacks=callbacks, **options)
    assert_same_weights(model, expected)
    assert again.history == history.history


@pytest.mark.parametrize(
    "options",
    [{"run_eagerly": True}, {"steps_per_execution": 3}, {"jit_compile": True}],
    ids=lambda options: next(iter(options)),
)
def test_ways_to_compile(options, tmp_path):
    make = functools.partial(training.model, **options)
    expected, _ = in_lives(tmp_path / "whole", [], batches, make, epochs=2)
    model, _ = in_lives(tmp_path / "broken", [2], batches, make, epochs=2)
    assert_same_weights(model, expected)
    assert model.optimizer.iterations == 14


def test_steps_per_epoch_runs_on_through_the_passes_and_epochs_can_be_added(tmp_path):
    def dataset():
        return counted().global_shuffle().batch(10)

    make, options = (lambda seed: Counter(50)), {"steps_per_epoch": 3, "every": 1}
    in_lives(tmp_path, [4], dataset, make, epochs=3, **options)
    model, history = in_lives(tmp_path, [], dataset, make, epochs=5, **options)
    assert model.seen.numpy().tolist() == [3] * 50
    assert history.history["rows"] == [30, 60, 90, 120, 150]


def test_an_epoch_of_unknown_length_that_was_saved_at_its_end(tmp_path):
    class Late(keras.callbacks.Callback):
        def on_epoch_end(self, epoch, logs=None):
            raise training.Killed

    dataset = counted().filter(lambda n: n >= 0).batch(25)
    with pytest.raises(training.Killed):
        fit(Counter(50), dataset, tmp_path, callbacks=[Late()])
    assert fit(Counter(50), dataset, tmp_path, epochs=2).history == {"rows": [50, 100]}


def test_a_callback_that_stops_in_mid_epoch_loses_nothing(tmp_path):
    class Preempted(keras.callbacks.Callback):
        def on_train_batch_end(self, batch, logs=None):
            self.model.stop_training = batch == 2

    options = {"validation_data": training.arrays(20), "epochs": 2}
    expected = training.model()
    history = expected.fit(batches(), shuffle=False, verbose=0, **options)
    fit(training.model(), batches(), tmp_path, callbacks=[Preempted()], **options)
    model, log = training.model(seed=1), keras.callbacks.LambdaCallback()
    seen = []
    log.on_train_batch_begin = lambda batch, logs: seen.append(batch)
    assert fit(model, batches(), tmp_path, callbacks=[log], **options).history == history.history
    assert seen == [3, 4, 5, 6, *range(7)]
    assert_same_weights(model, expected)
    # The model has its own train function back.
    model.fit(*training.arrays(), batch_size=25, verbose=0)
    assert model.optimizer.iterations == 16


def test_weights_that_are_not_finite_do_not_replace_good_ones(tmp_path):
    x, y = training.arrays()
    x[40] = np.nan
    dataset = tfio.experimental.IODataset.from_numpy((x, y)).batch(8)
    fit(training.model(), dataset, tmp_path, callbacks=[keras.callbacks.TerminateOnNaN()])
    model = training.model()
    fit(model, dataset, tmp_path, epochs=0)
    assert model.optimizer.iterations == 4 and np.isfinite(model.get_weights()[0]).all()


def test_two_replicas_in_one_process(tmp_path):
    code = """
        import sys
        import tensorflow as tf
        cpu, = tf.config.list_physical_devices("CPU")
        halves = [tf.config.LogicalDeviceConfiguration()] * 2
        tf.config.set_logical_device_configuration(cpu, halves)
        import keras
        from tests.support import training
        strategy = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])

        def make(seed):
            keras.utils.set_random_seed(seed)
            with strategy.scope():
                model = keras.Sequential([keras.Input([3]), keras.layers.Dense(2, "softmax")])
                model.compile("adam", "sparse_categorical_crossentropy")
            return model

        dataset = lambda: training.rows(48).batch(8)
        expected = make(0)
        expected.fit(dataset(), epochs=2, shuffle=False, verbose=0)
        model, _ = training.in_lives(sys.argv[1], [9], dataset, make, epochs=2)
        training.assert_same_weights(model, expected)
        print(int(model.optimizer.iterations.numpy()))
    """
    assert processes.run_python(code, tmp_path, timeout=300).split() == ["12"]


def unstable():
    dataset = sources.numbers([9], 3, keep=1)
    dataset._last.reader.rows.source.unresumable = "Its server keeps no order."
    return dataset


@pytest.mark.parametrize(
    ("dataset", "options", "message"),
    [
        (unstable, {}, "could not resume this dataset. Its server keeps no order"),
        (lambda: counted().global_shuffle().unique(), {}, "give that a seed"),
        (lambda: counted().shuffle(9, reshuffle_each_iteration=False).unique(), {}, "needs a seed"),
        (lambda: counted().take(0), {}, "no batches"),
        (counted, {"save_every_steps": 0}, "one or more"),
        (counted, {"callbacks": [keras.callbacks.BackupAndRestore("b")]}, "Remove that callback"),
    ],
)
def test_refusals(dataset, options, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        fit(Counter(50), dataset().batch(2), tmp_path, **options)
    assert not list(tmp_path.iterdir())


def test_an_old_keras_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(keras, "__version__", "3.3.3")
    with pytest.raises(ImportError, match=r"Keras 3\.7 or later, not 3\.3\.3"):
        fit(Counter(50), counted().batch(2), tmp_path)


def test_a_kill_before_the_first_step_is_saved(tmp_path):
    expected = training.model()
    expected.fit(batches(), shuffle=False, verbose=0)
    model, _ = in_lives(tmp_path, [1], batches, every=5)
    assert_same_weights(model, expected)


def test_a_stock_dataset(tmp_path):
    def dataset():
        return tf.data.Dataset.range(50).shuffle(50).batch(8)

    model, _ = in_lives(tmp_path, [5, 5], dataset, lambda seed: Counter(50), epochs=2)
    assert model.seen.numpy().tolist() == [2] * 50
    with pytest.raises(ValueError, match=r"saved: .*Batch\(8\)\n +now: .*Batch\(9\)"):
        fit(Counter(50), tf.data.Dataset.range(50).shuffle(50).batch(9), tmp_path)


def test_keras_own_loggers_and_a_dict_of_inputs(tmp_path, capsys):
    def dataset():
        return batches().map(lambda x, y: ({"x": x}, y))

    def make(seed):
        inputs = {"x": keras.Input([3], name="x")}
        model = keras.Model(inputs, keras.layers.Dense(2, dtype="mixed_bfloat16")(inputs["x"]))
        model.compile(keras.optimizers.Adam(use_ema=True), "sparse_categorical_crossentropy")
        return model

    def callbacks():
        return [
            keras.callbacks.CSVLogger(tmp_path / "log.csv", append=True),
            keras.callbacks.ModelCheckpoint(tmp_path / "last.keras"),
        ]

    in_lives(tmp_path / "run", [10], dataset, make, callbacks, epochs=3, verbose=2)
    assert [line[0] for line in (tmp_path / "log.csv").read_text().split()[1:]] == ["0", "1", "2"]
    assert keras.saving.load_model(tmp_path / "last.keras").optimizer.iterations == 21
    assert capsys.readouterr().out.count("7/7 - ") == 3
