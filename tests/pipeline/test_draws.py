"""`map(f, seed=)`: a draw is a function of the seed, the epoch and the row."""

import keras
import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tests.support import sources
from tests.support.resuming import assert_resumes, explained, listed, without_marks

IMAGE = np.random.default_rng(0).random((8, 8, 3), np.float32)


def numbers(count=24, **options):
    return sources.numbers([10, count - 10], 6, 1, **options).map(lambda n: n)


def loop(x):
    for _ in tf.range(3):
        x += tf.random.normal(tf.shape(x))
    return x


def branch(x):
    if tf.random.uniform([]) < 0.5:
        x *= tf.random.uniform([])
    return x


@tf.function
def nested(x):
    return x + tf.random.uniform([])


def box(x):
    whole = tf.zeros([1, 0, 4])
    return tf.image.sample_distorted_bounding_box(
        [80, 80, 3], whole, use_image_if_no_bounding_boxes=True
    )[:2]


GENERATOR = tf.random.Generator.from_seed(1)
DRAWS = {
    "uniform": lambda x: x + tf.random.uniform(tf.shape(x), -1, 1),
    "integers": lambda x: tf.random.uniform([2], 3, 1000, tf.int32),
    "half": lambda x: tf.random.uniform([3], dtype=tf.float16),
    "normal": lambda x: tf.random.normal([2], dtype=tf.float64),
    "truncated": lambda x: tf.random.truncated_normal([2]),
    "gamma": lambda x: tf.random.gamma([2], [1.0, 2.0]),
    "poisson": lambda x: tf.random.poisson([4], 50.0),
    "categorical": lambda x: tf.random.categorical(tf.zeros([1, 50]), 3),
    "shuffle": lambda x: tf.random.shuffle(tf.range(9)),
    "dropout": lambda x: tf.nn.dropout(x, 0.5),
    "flips": lambda x: tf.image.random_flip_up_down(tf.image.random_flip_left_right(x)),
    "crop": lambda x: tf.image.random_crop(x, [4, 4, 3]),
    "colours": lambda x: tf.image.random_contrast(tf.image.random_brightness(x, 0.2), 0.5, 1.5),
    "hue": lambda x: tf.image.random_saturation(tf.image.random_hue(x, 0.2), 0.5, 1.5),
    "jpeg": lambda x: tf.image.random_jpeg_quality(x, 10, 90),
    "box": box,
    "loop": loop,
    "branch": branch,
    "nested": lambda x: nested(x) - nested(x),
    "generator": lambda x: GENERATOR.normal([2]),
    "time mask": lambda x: tfio.audio.time_mask(x[..., 0], 6),
    "keras flip": lambda x, layer=keras.layers.RandomFlip(seed=1): layer(x, training=True),  # noqa: B008
    "keras rotation": lambda x, layer=keras.layers.RandomRotation(0.3): layer(x, training=True),  # noqa: B008
    "keras noise": lambda x, layer=keras.layers.GaussianNoise(1.0): layer(x, training=True),  # noqa: B008
}


def by_row(dataset):
    found = {}
    for rows, values in dataset.as_numpy_iterator():
        for n, *parts in zip(rows, *tf.nest.flatten(values), strict=True):
            found[n] = np.concatenate([np.ravel(part) for part in parts])
    return np.array([found[n] for n in sorted(found)], np.float64)


@pytest.mark.sweep(every=2)
@pytest.mark.filterwarnings("error:In map")
@pytest.mark.parametrize("name", DRAWS)
def test_a_draw_depends_on_seed_epoch_and_row_alone(name):
    def augment(n):
        return n, DRAWS[name](tf.constant(IMAGE) + tf.cast(n, tf.float32) * 0)

    dataset = numbers().map(augment, seed=1).batch(24)
    first, second = by_row(dataset), by_row(dataset)
    assert len(np.unique(first, axis=0)) > 1 and not np.allclose(first, second)
    other = numbers().global_shuffle(5).shard(2, 1).map(augment, 2, seed=1).ignore_errors().batch(5)
    rows = sorted(listed(numbers().global_shuffle(5).shard(2, 1)))
    np.testing.assert_allclose(by_row(other), first[rows], atol=1e-5)


def noisy(n):
    return n, tf.random.uniform([], 0, 1 << 40, tf.int64)


def test_the_draws_are_the_same_in_every_release():
    def three(n):
        return tf.random.uniform([], 0, 1000, tf.int64), tf.random.uniform([]), tf.random.normal([])

    dataset = numbers().skip(3).map(three, seed=7)
    np.testing.assert_allclose(
        listed(dataset, 1) + listed(dataset, 1),
        [[10, 0.31519425, 0.098473385], [126, 0.12860703, -0.119444616]],
        atol=1e-6,
    )


def test_the_draws_have_their_distributions():
    def draws(n):
        uniform = tf.random.uniform([2], 2, 4)
        integer = tf.cast(tf.random.uniform([], -2, 3, tf.int32), tf.float32)
        normals = tf.random.normal([], 1, 2), tf.random.truncated_normal([])
        return tf.stack([uniform[0], uniform[1], tf.random.uniform([], 2, 4), integer, *normals])

    rows = tfio.experimental.IODataset.from_numpy(np.arange(100_000))
    values = next(iter(rows.map(draws, seed=1).batch(100_000))).numpy()
    np.testing.assert_allclose(values.mean(0), [3, 3, 3, 0, 1, 0], atol=0.03)
    np.testing.assert_allclose(values.var(0), [1 / 3, 1 / 3, 1 / 3, 2, 4, 0.774], rtol=0.03)
    neighbours = np.concatenate([values[1:], values[:-1]], 1)
    assert np.abs(np.corrcoef(neighbours.T) - np.eye(12)).max() < 0.02
    assert np.abs(values[:, 5]).max() <= 2 and set(values[:, 3]) == {-2, -1, 0, 1, 2}


PIPELINES = {
    "shuffle": lambda rows, f: f(rows.shuffle(9, 1)),
    "global shuffle after": lambda rows, f: f(rows).global_shuffle(3),
    "filter": lambda rows, f: f(rows.filter(lambda n: n % 3 > 0)),
    "cache": lambda rows, f: f(rows.cache()),
    "split": lambda rows, f: f(rows.split([0.5, 0.5])[1].global_shuffle(1)),
    "shard_parts": lambda rows, f: f(rows.shard_parts(2, 1)),
    "even": lambda rows, f: f(rows.global_shuffle(1).shard(5, 2, even=True)),
}


@pytest.mark.parametrize("name", PIPELINES)
def test_steps_that_pick_rows_do_not_change_their_draws(name):
    plain = numbers().map(noisy, seed=1)
    dataset = PIPELINES[name](numbers(), lambda rows: rows.map(noisy, seed=1))
    unmarked = without_marks(PIPELINES[name](numbers(), lambda rows: rows.map(noisy, seed=1)))
    for _ in range(2):
        expected, found = dict(listed(plain)), listed(dataset)
        assert found and dict(found).items() <= expected.items()
        assert listed(unmarked) == found


@pytest.mark.parametrize("counted", [True, False])
def test_each_round_of_a_repeat_and_each_map_draws_anew(counted):
    def build():
        once = numbers(counted=counted).repeat().map(noisy, seed=1)
        return once.map(lambda n, x: (x, noisy(n)[1]), seed=1).batch(5)

    values = np.ravel(assert_resumes(build, 20)).tolist()
    assert len(set(values)) == len(values)
    assert listed(build(), 9) == listed(without_marks(build()), 9)
    assert listed(numbers().map(noisy, seed=2)) != listed(numbers().map(noisy, seed=1))


def test_a_map_of_batches_is_keyed_and_workers_draw_apart():
    def build(worker=0):
        return numbers().shard(2, worker).batch(2).map(noisy, seed=1)

    second = {x for _, x in assert_resumes(build)}
    assert len(second | {x for n in (0, 1) for _, x in listed(build(n))}) == 18


def test_a_cache_after_the_map_keeps_its_first_draws():
    dataset = numbers().map(noisy, seed=1).cache()
    assert listed(dataset) == listed(dataset) == listed(numbers().map(noisy, seed=1))


def test_draws_with_one_seed_agree_so_a_mask_follows_its_image():
    def flip(n):
        return [tf.image.random_flip_left_right(IMAGE, seed=3) for _ in range(2)]

    images, masks = next(iter(numbers().map(flip, seed=1).batch(24)))
    np.testing.assert_array_equal(images, masks)
    assert len(np.unique(images, axis=0)) == 2


def test_the_programs_seed_changes_nothing_and_each_draw_is_its_own():
    def two(n):
        return tf.random.uniform([]), tf.random.uniform([])

    expected = listed(numbers().map(two, seed=1))
    tf.random.set_seed(5)
    assert listed(numbers().map(two, seed=1)) == expected and all(x != y for x, y in expected)


def test_arithmetic_on_draws_runs_on_batches(capsys):
    def augment(n):
        image = tf.image.random_flip_left_right(tf.constant(IMAGE) * tf.cast(n, tf.float32))
        return tf.image.random_brightness(image, 0.1) + tf.random.normal([8, 8, 3])

    for options in ({}, {"seed": 1}):
        batches = numbers().global_shuffle(1).map(augment, **options).batch(8)
        assert "vectorized" in explained(batches, capsys)
    unseeded = listed(numbers().map(noisy).batch(24))[0][1]
    assert len(set(unseeded)) == 24


def test_what_cannot_be_keyed_is_named_at_once():
    def outside(n):
        return tf.numpy_function(np.random.rand, [], tf.float64) + tf.random.normal(
            [], 0, 1, "float64"
        )

    with pytest.warns(UserWarning, match=r"map\(outside, seed=1\).*no effect on PyFunc"):
        dataset = numbers().map(outside, seed=1)
    assert len(listed(dataset)) == 24
    with pytest.raises(TypeError, match="seed is an integer"):
        numbers().map(noisy, seed="1")


def test_a_state_is_refused_by_another_seed():
    state = iter(numbers().map(noisy, seed=1)).get_state()
    with pytest.raises(ValueError, match="function differs"):
        iter(numbers().map(noisy, seed=2)).set_state(state)
