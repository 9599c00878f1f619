"""Each tensor function gives for a batch what it gives for each member, eager and traced.

This needs only NumPy, so that it runs on the oldest TensorFlow too, whose kernels differ.
"""

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio

audio, color, filters = tfio.audio, tfio.experimental.color, tfio.experimental.filter
COLORS = sorted(name for name in dir(color) if "_to_" in name)
BOXES = [[0.1, 0.2, 0.7, 0.9], [0.4, 0.0, 1.0, 0.5]]


def random(*shape, dtype="f4"):
    values = np.random.default_rng(0).random(shape)
    return (values * 256 if dtype == "u1" else values).astype(dtype)


def forms(function, batch):
    """Eager, traced, traced with no sizes, and in a dataset, where some functions use a kernel."""
    traced = tf.function(function, autograph=False)
    open_sizes = tf.TensorSpec([None] * batch.ndim, batch.dtype)
    mapped = tf.data.Dataset.from_tensors(batch).map(
        tf.autograph.experimental.do_not_convert(lambda each: function(each))
    )
    return {
        "eager": function(tf.constant(batch)),
        "traced": traced(tf.constant(batch)),
        "open sizes": traced.get_concrete_function(open_sizes)(tf.constant(batch)),
        "mapped": mapped.get_single_element(),
    }


def assert_like_its_members(function, batch, axes, one=None, tolerance=1e-4):
    """The first `axes` axes of `batch` are those of the batch. `one` takes a single member."""
    members = batch.reshape(-1, *batch.shape[axes:])
    want = np.stack([(one or function)(tf.constant(member)) for member in members])
    want = want.reshape(*batch.shape[:axes], *want.shape[1:])
    for form, got in forms(function, batch).items():
        assert got.shape == want.shape, form
        np.testing.assert_allclose(got, want + 0.0, 1e-4, tolerance, err_msg=form)


@pytest.mark.sweep(every=4)
@pytest.mark.parametrize("shape", [(4, 5), (1, 4, 5), (2, 4, 5), (2, 1, 3, 3)], ids=str)
@pytest.mark.parametrize("name", COLORS)
def test_colours_are_those_of_each_pixel(name, shape):
    is_bytes = "ycbcr" in name
    batch = random(*shape, 4 if name == "rgba_to_rgb" else 3, dtype="u1" if is_bytes else "f4")
    batch = batch * 60 if name == "lab_to_rgb" else batch
    tolerance = 1 if is_bytes else 1e-3
    assert_like_its_members(getattr(color, name), batch, len(shape), tolerance=tolerance)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "u1"])
def test_grey_of_a_batch_by_the_formula(dtype):
    batch = random(2, 10, 20, 3, dtype=dtype)
    want = batch @ np.array([[0.2125], [0.7154], [0.0721]])
    tolerance = {"u1": 1, "f2": 2e-3}.get(dtype, 1e-6)
    any_rank = tf.function(
        color.rgb_to_grayscale, input_signature=[tf.TensorSpec(None, batch.dtype)]
    )
    for got in (*forms(color.rgb_to_grayscale, batch).values(), any_rank(batch)):
        np.testing.assert_allclose(got, want, atol=tolerance)


def test_colours_keep_what_is_known_of_the_shape():
    spec = tf.TensorSpec([None, 4, None, 3])
    traced = tf.function(color.rgb_to_grayscale).get_concrete_function(spec)
    assert traced.output_shapes.as_list() == [None, 4, None, 1]
    assert color.rgb_to_xyz(tf.zeros([0, 4, 5, 3])).shape == [0, 4, 5, 3]


@pytest.mark.parametrize("name", ["rgb_to_xyz", "rgb_to_grayscale", "rgb_to_lab", "rgb_to_yuv"])
def test_colours_in_a_map_that_the_planner_may_run_on_batches(name):
    images, convert = random(4, 5, 6, 3), getattr(color, name)
    mapped = tfio.experimental.IODataset.from_numpy(images).map(lambda image: convert(image))
    np.testing.assert_allclose(next(iter(mapped.batch(4))), list(map(convert, images)), atol=1e-3)


def test_the_gradient_of_a_batch_of_colours():
    def gradient(rgb):
        with tf.GradientTape() as tape:
            tape.watch(rgb)
            total = tf.reduce_sum(color.rgb_to_xyz(rgb) ** 2)
        return tape.gradient(total, rgb)

    assert_like_its_members(gradient, random(2, 3, 4, 3), 3)


FILTERS = {
    "gaussian": lambda images: filters.gaussian(images, (3, 4), 1.5, "REFLECT"),
    "laplacian": lambda images: filters.laplacian(images, 3),
    "sobel": filters.sobel,
    "prewitt": filters.prewitt,
    "gabor": lambda images: filters.gabor(images, 0.4, theta=0.3),
}


@pytest.mark.sweep(every=3)
@pytest.mark.parametrize("shape", [(1, 9, 11, 1), (3, 9, 11, 3), (2, 9, 11, 17)], ids=str)
@pytest.mark.parametrize("name", FILTERS)
def test_filters_treat_images_and_channels_separately(name, shape):
    def one(image):
        planes = [FILTERS[name](plane[None, ..., None]) for plane in tf.unstack(image, axis=-1)]
        return tf.concat(planes, -1)[0]

    assert_like_its_members(FILTERS[name], random(*shape), 1, one)


def test_a_filter_of_a_batch_by_the_formula():
    batch = random(2, 9, 11, 3)
    padded = np.pad(batch, [(0, 0), (1, 1), (1, 1), (0, 0)])
    around = sum(padded[:, y : y + 9, x : x + 11] for y in range(3) for x in range(3))
    np.testing.assert_allclose(filters.laplacian(batch, 3), around - 9 * batch, atol=1e-5)


def test_boxes():
    def draw(images):
        boxes = tf.tile([BOXES], [tf.shape(images)[0], 1, 1])
        return tfio.experimental.image.draw_bounding_boxes(images, boxes)

    assert_like_its_members(draw, random(3, 9, 11, 3), 1, lambda image: draw(image[None])[0])


# Each function, and the shape of one member. Axes are counted from the end.
TRANSFORMS = {
    "spectrogram": (lambda x: audio.spectrogram(x, 32, 24, 8), [100]),
    "spectrogram of an odd size": (lambda x: audio.spectrogram(x, 30, 25, 7), [100]),
    "inverse_spectrogram": (lambda x: audio.inverse_spectrogram(x, 16, 16, 4, 1), [6, 9]),
    "melscale": (lambda x: audio.melscale(x, 8000, 5, 0, 4000), [6, 17]),
    "dbscale": (lambda x: audio.dbscale(x, 10, axis=(-2, -1)), [6, 17]),
    "resample": (lambda x: audio.resample(x, 3, 2), [90, 2]),
    "fade": (lambda x: audio.fade(x, 7, 9, "exponential", axis=-2), [30, 2]),
    "trim": (lambda x: audio.trim(x, -2, 0.8), [30, 2]),
    "remix": (lambda x: audio.remix(x, -2, [[2, 5], [9, 20]]), [30, 2]),
}
BATCHES = pytest.mark.parametrize("leading", [(), (1,), (3,), (2, 3), (2, 1, 2)], ids=str)


@pytest.mark.sweep(every=4)
@BATCHES
@pytest.mark.parametrize("name", TRANSFORMS)
def test_audio_transforms(name, leading):
    function, shape = TRANSFORMS[name]
    assert_like_its_members(function, random(*leading, *shape), len(leading), tolerance=1e-3)


@BATCHES
def test_split_pads_each_signal_to_the_most_segments(leading):
    batch = random(*leading, 30)
    for form, got in forms(lambda x: audio.split(x, -1, 0.6), batch).items():
        for index in np.ndindex(leading):
            edges = np.flatnonzero(np.diff(batch[index] > 0.6, prepend=False, append=False))
            padding = [30] * (got.shape[-2] * 2 - len(edges))
            assert got.numpy()[index].ravel().tolist() == [*edges, *padding], form


@BATCHES
@pytest.mark.parametrize(("mask", "axis"), [(audio.time_mask, 0), (audio.freq_mask, 1)])
def test_each_spectrogram_gets_one_band(mask, axis, leading):
    for form, got in forms(lambda x: mask(x, 6), np.ones([*leading, 9, 8], "f4")).items():
        for index in np.ndindex(leading):
            lines = np.moveaxis(got.numpy()[index], axis, 0)
            band = np.flatnonzero(lines[:, 0] == 0)
            assert (lines == lines[:, :1]).all(), form
            assert len(band) < 6 and (np.diff(band) == 1).all(), form


def test_texts():
    def matches(texts):
        return tf.cast(tfio.experimental.text.re2_full_match(texts, "(a+)b")[0], tf.int32)

    texts = np.array([[b"ab", b"x"], [b"b", b"aab"]], object)
    assert_like_its_members(matches, texts, 1, tolerance=0)


def test_genomes():
    reads, qualities = tf.constant(["ACGT", "TTA"]), tf.constant(["II+!", "+!I"])
    for function, batch in [
        (tfio.genome.sequences_to_onehot, reads),
        (tfio.genome.phred_sequences_to_probability, qualities),
    ]:
        want = [function(batch[i : i + 1]).to_list()[0] for i in range(2)]
        assert function(batch).to_list() == tf.function(function)(batch).to_list() == want
