"""What tfio.fit takes from TensorFlow's insides. tests/training has the rest."""

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tests.support import sources, training
from tests.support.training import Counter, Killed, in_lives


def numbers(**options):
    return sources.numbers([30, 20], 10, keep=1, **options).map(lambda n: n)


def test_ends_with_the_weights_of_keras_own_fit(tmp_path):
    def dataset():
        return training.rows().global_shuffle(3).batch(8)

    expected = training.model()
    history = training.unbroken(expected, dataset(), 3)
    model, resumed = in_lives(tmp_path, [3, 9], dataset, epochs=3)
    training.assert_same_weights(model, expected)
    assert resumed.history == history.history and resumed.epoch == [0, 1, 2]


PIPELINES = {
    "shuffle": (lambda d: d.shuffle(20, seed=1).batch(8).prefetch(3), None),
    "repeat_after_batch": (lambda d: d.shuffle(20, seed=1).batch(8).repeat(), 7),
    "finite_repeat": (lambda d: d.shuffle(20, seed=1).repeat(2).batch(16), None),
    "stock_steps": (lambda d: d.filter(lambda n: n >= 0).shuffle(20, seed=1).batch(8), None),
}


@pytest.mark.parametrize("name", PIPELINES)
def test_each_step_gets_the_rows_of_a_plain_loop(name, tmp_path):
    steps, limit = PIPELINES[name]

    def dataset():
        tf.random.set_seed(0)
        return steps(numbers())

    plain = dataset()
    batches = list(plain.take(28)) if limit else [batch for _ in range(4) for batch in plain]
    when = np.zeros(50)
    for step, batch in enumerate(batches):
        when[batch] = step
    options = {"epochs": 4, "steps_per_epoch": limit, "every": 1}
    model, _ = in_lives(tmp_path, [8, 7, 8], dataset, lambda seed: Counter(50), **options)
    np.testing.assert_array_equal(model.seen.numpy(), np.bincount(np.concatenate(batches)))
    np.testing.assert_array_equal(model.when.numpy(), when)


@pytest.mark.sweep(every=2)
@pytest.mark.filterwarnings("error:No checkpoint holds")
@pytest.mark.parametrize("order", ["global_shuffle", "shuffle"])
def test_a_random_map_gives_the_weights_of_an_unbroken_run(tmp_path, order):
    def dataset():
        rows = (
            training.rows().global_shuffle(1) if order[0] == "g" else training.rows().shuffle(9, 1)
        )
        noisy = rows.map(lambda x, y: (x + tf.random.normal([3]), y), num_parallel_calls=2)
        return noisy.batch(8).map(lambda x, y: (tf.nn.dropout(x, 0.2), y))

    def fit(name, lives):
        return in_lives(tmp_path / name, lives, dataset, epochs=3)[0]

    training.assert_same_weights(fit("broken", [3, 9]), fit("unbroken", []))


def test_what_cannot_be_keyed_is_named_when_the_run_starts(tmp_path):
    def dataset():
        def outside(n):
            return n + tf.ensure_shape(tf.numpy_function(np.zeros_like, [n], tf.int64), [])

        return numbers().shuffle(20).map(outside).batch(8)

    with pytest.warns(UserWarning, match=r"state of PyFunc in map\(outside"), pytest.raises(Killed):
        options = {"checkpoint_dir": tmp_path, "save_every_steps": 2, "verbose": 0}
        tfio.fit(Counter(50), dataset(), callbacks=[training.Kill(1)], **options)
    with pytest.warns(UserWarning, match="draws differ"):
        model, _ = in_lives(tmp_path, [5], dataset, lambda seed: Counter(50), epochs=2)
    assert model.seen.numpy().tolist() == [2] * 50


@pytest.mark.filterwarnings("ignore:No checkpoint holds")
def test_a_prefetched_error_is_not_saved(tmp_path):
    limit = tf.Variable(24, dtype=tf.int64)

    def check(n):
        with tf.control_dependencies([tf.debugging.assert_less(n, limit, "a passing fault")]):
            return tf.identity(n)

    def train():
        model, dataset = Counter(50), numbers().batch(4).map(check).prefetch(20)
        tfio.fit(model, dataset, checkpoint_dir=tmp_path, save_every_steps=1, verbose=0)
        return model

    with pytest.raises(tf.errors.InvalidArgumentError, match="a passing fault"):
        train()
    limit.assign(50)
    assert train().seen.numpy().tolist() == [1] * 50


def test_a_generator_is_refused_before_anything_is_written(tmp_path):
    spec = tf.TensorSpec([], tf.int64)
    dataset = tf.data.Dataset.from_generator(lambda: range(9), output_signature=spec).batch(2)
    with pytest.raises(ValueError, match=r"could not resume.*from_generator"):
        tfio.fit(Counter(9), dataset, checkpoint_dir=tmp_path / "run", save_every_steps=1)
    assert not list(tmp_path.iterdir())


def test_locate_names_the_rows_of_an_unseeded_run(tmp_path):
    def dataset():
        return numbers(counted=False).shuffle(20).batch(8)

    model, options = Counter(50), {"checkpoint_dir": tmp_path, "save_every_steps": 2, "verbose": 0}
    with pytest.raises(Killed):
        tfio.fit(Counter(50), dataset(), epochs=3, callbacks=[training.Kill(9)], **options)
    tfio.fit(model, dataset(), epochs=3, **options)
    found = dataset().locate(17, checkpoint_dir=tmp_path)
    rows = [row + 30 * file.endswith("part 1") for file, row in found]
    assert sorted(rows) == np.flatnonzero(model.when.numpy() == 17).tolist() and len(rows) == 8
    with pytest.raises(ValueError, match="has no seed"):
        dataset().locate(17)
