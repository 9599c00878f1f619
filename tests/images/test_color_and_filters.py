import numpy as np
import pytest
import skimage.color
import skimage.filters
import tensorflow as tf
from scipy import ndimage

import tensorflow_io as tfio

color, filter = tfio.experimental.color, tfio.experimental.filter
RGB = np.random.default_rng(0).random((2, 19, 23, 3))
RGB[0, 0, :3] = [[0, 0, 0], [1, 1, 1], [0.01, 0.002, 0.03]]
MODES = {None: "constant", "reflect": "mirror", "SYMMETRIC": "reflect"}


def assert_differentiable(function, values):
    values = tf.constant(values)
    with tf.GradientTape() as tape:
        tape.watch(values)
        total = tf.reduce_sum(tf.math.real(function(values)) ** 2)
    gradient = tape.gradient(total, values).numpy()
    assert np.isfinite(gradient).all()
    step = np.zeros(values.shape)
    step[1, 5, 5, 1] = 1e-6
    ends = [tf.reduce_sum(tf.math.real(function(values + side * step)) ** 2) for side in (1, -1)]
    assert gradient[1, 5, 5, 1] == pytest.approx(float(ends[0] - ends[1]) / 2e-6, 1e-2, 1e-3)


@pytest.mark.parametrize("space", ["hsv", "lab", "xyz", "ydbdr", "yiq", "ypbpr", "yuv"])
def test_spaces_agree_with_scikit_image(space):
    forth, back = getattr(color, f"rgb_to_{space}"), getattr(color, f"{space}_to_rgb")
    want = getattr(skimage.color, f"rgb2{space}")(RGB)
    np.testing.assert_allclose(forth(RGB), want, atol=1e-4)
    np.testing.assert_allclose(back(want), RGB, atol=1e-3)
    np.testing.assert_allclose(tf.function(forth)(RGB.astype("f4")), want, atol=1e-3)
    assert_differentiable(back, want)
    assert_differentiable(forth, RGB if space != "hsv" else RGB + np.array([0.1, 0.2, 0.3]))


@pytest.mark.parametrize("illuminant", ["a", "D50", "D55", "D65", "D75", "E"])
def test_white_points(illuminant):
    for observer in ("2", "10"):
        want = skimage.color.rgb2lab(RGB, illuminant, observer)
        np.testing.assert_allclose(color.rgb_to_lab(RGB, illuminant, observer), want, atol=1e-4)
        np.testing.assert_allclose(color.lab_to_rgb(want, illuminant, observer), RGB, atol=1e-4)


def test_bytes():
    rgb = (RGB * 255).astype(np.uint8)
    ycbcr = color.rgb_to_ycbcr(rgb).numpy()
    assert ycbcr[0, 0, :2].tolist() == [[16, 128, 128], [235, 128, 128]]
    np.testing.assert_allclose(ycbcr + 0.5, skimage.color.rgb2ycbcr(rgb), atol=0.501)
    want = skimage.color.ycbcr2rgb(rgb.astype(float)).clip(0, 1) * 255
    np.testing.assert_allclose(color.ycbcr_to_rgb(rgb).numpy() + 0.5, want, atol=0.501)
    np.testing.assert_allclose(color.rgb_to_grayscale(RGB)[..., 0], skimage.color.rgb2gray(RGB))
    np.testing.assert_allclose(color.rgb_to_grayscale(rgb), color.rgb_to_grayscale(rgb / 1), atol=1)
    np.testing.assert_array_equal(
        color.bgr_to_rgb(color.rgb_to_bgr(rgb)[..., ::-1]), rgb[..., ::-1]
    )
    for image, alpha in ((rgb, 255), (RGB, 1)):
        rgba = color.rgb_to_rgba(image)
        assert (rgba.numpy()[..., 3] == alpha).all()
        np.testing.assert_array_equal(color.rgba_to_rgb(rgba), image)


def each_plane(function):
    return np.moveaxis([[function(plane) for plane in np.moveaxis(x, 2, 0)] for x in RGB], 1, 3)


@pytest.mark.parametrize("mode", MODES)
def test_filters_agree_with_scikit_image(mode):
    theirs, ours = {"mode": MODES[mode], "cval": 0.3}, {"mode": mode, "constant_values": 0.3}
    want = each_plane(lambda x: skimage.filters.gaussian(x, (1, 2), truncate=2, **theirs))
    np.testing.assert_allclose(filter.gaussian(RGB, (5, 9), (1, 2), **ours), want)
    for name, gain in (("sobel", 4), ("prewitt", 3)):
        want = each_plane(lambda x, name=name: getattr(skimage.filters, name)(x, **theirs))
        np.testing.assert_allclose(
            getattr(filter, name)(RGB, **ours), want * gain * 2**0.5, atol=1e-9
        )
    want = each_plane(lambda x: 15 * (ndimage.uniform_filter(x, (3, 5), **theirs) - x))
    np.testing.assert_allclose(filter.laplacian(RGB, (3, 5), **ours), want, atol=1e-9)
    for sigma in (None, (1, 2)):
        widths = {"sigma_x": 1, "sigma_y": 2} if sigma else {}
        kernel = skimage.filters.gabor_kernel(0.3, theta=0.4, offset=0.2, **widths)
        want = each_plane(
            lambda x, k=kernel: (
                ndimage.correlate(x, k.real, **theirs) + 1j * ndimage.correlate(x, k.imag, **theirs)
            )
        )
        np.testing.assert_allclose(
            filter.gabor(RGB, 0.3, sigma, 0.4, 3, 0.2, **ours), want, atol=1e-9
        )


@pytest.mark.parametrize(
    "function",
    [
        filter.sobel,
        filter.prewitt,
        lambda x: filter.laplacian(x, 3),
        lambda x: filter.gaussian(x, 4, tf.random.uniform([], 1, 1 + 1e-30)),
        lambda x: filter.gabor(x, 0.4),
    ],
)
def test_filters_trace_and_have_gradients(function):
    traced = tf.data.Dataset.from_tensors(RGB.astype("f4")).map(function)
    assert traced.element_spec.shape == RGB.shape
    np.testing.assert_allclose(traced.get_single_element(), function(RGB), atol=1e-4)
    assert_differentiable(function, RGB * [0, 1, 1])


def test_bad_arguments():
    for call, message in [
        (lambda: color.rgb_to_lab(RGB, "F2"), "illuminant"),
        (lambda: color.rgb_to_xyz(RGB[..., :2]), "3 channels"),
        (lambda: color.rgb_to_xyz(RGB.astype("u1")), "floats"),
        (lambda: color.rgb_to_ycbcr(tf.constant(RGB)), "uint8"),
        (lambda: filter.gaussian(RGB, 3, 0), "sigma"),
        (lambda: filter.laplacian(RGB, 4), "odd"),
        (lambda: filter.sobel(RGB[0]), "batch"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            call()
