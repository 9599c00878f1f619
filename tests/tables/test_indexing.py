"""IOTensors are indexed as NumPy arrays are."""

import itertools

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio

VALUES = np.arange(21).reshape(7, 3)
BOUNDS = [None, -100, -7, -2, -1, 0, 1, 6, 7, 100]
STEPS = [1, 2, -1, -3, 50]


@pytest.fixture(scope="module")
def column():
    return tfio.IOTensor.from_tensor(VALUES)


def test_slices_follow_python(column):
    for key in itertools.starmap(slice, itertools.product(BOUNDS, BOUNDS, [None, *STEPS])):
        np.testing.assert_array_equal(column[key], VALUES[key], str(key), strict=True)


@pytest.mark.parametrize("absent", [(), ("start",), ("stop",), ("start", "stop")])
def test_tensor_bounds_follow_python_in_a_graph(column, absent):
    def key(start, stop, step):
        return slice(None if "start" in absent else start, None if "stop" in absent else stop, step)

    read = tf.function(lambda *bounds: column[key(*bounds)], [tf.TensorSpec([], tf.int32)] * 3)
    for bounds in itertools.product(BOUNDS[1:], BOUNDS[1:], STEPS):
        np.testing.assert_array_equal(read(*bounds), VALUES[key(*bounds)], str(bounds), strict=True)


def test_indices(column):
    for key in (0, -1, np.int8(3), (2, 1), (slice(1, 2), 0), (-2, slice(1, None)), (..., 1)):
        np.testing.assert_array_equal(column[key], VALUES[key], strict=True)
    traced = tf.function(lambda index: column[index])
    assert traced(tf.constant(-1)).numpy().tolist() == [18, 19, 20]
    for index in (7, -8):
        for kind in (IndexError, tf.errors.InvalidArgumentError):
            with pytest.raises(kind, match="has 7 rows"):
                column[index]
        with pytest.raises(tf.errors.InvalidArgumentError, match="has no row"):
            traced(tf.constant(index))
    with pytest.raises(TypeError, match="one integer or a slice"):
        column["a"]


def test_shape_iteration_and_dataset(column):
    assert (len(column), column.shape, column.dtype) == (7, tf.TensorShape([7, 3]), tf.int64)
    np.testing.assert_array_equal(list(column), VALUES)
    np.testing.assert_array_equal(next(iter(column.to_dataset().batch(7))), VALUES)


def test_windows():
    windows = tfio.IOTensor.from_tensor(np.arange(6)).window(3)
    expected = np.lib.stride_tricks.sliding_window_view(np.arange(6), 3)
    assert windows.shape == [4, 3]
    np.testing.assert_array_equal(windows.to_tensor(), expected)
    np.testing.assert_array_equal(windows[1:3], expected[1:3])
    np.testing.assert_array_equal(list(windows.to_dataset()), expected)
    assert len(tfio.IOTensor.from_tensor([1]).window(3)) == 0
