"""The public dataset classes, put together from each family's factories."""

from __future__ import annotations

from tensorflow_io.python.ops.factories.media import ExperimentalMediaFactories, MediaFactories
from tensorflow_io.python.ops.factories.mnist import MnistFactories
from tensorflow_io.python.ops.factories.numpy import NumpyFactories
from tensorflow_io.python.ops.factories.objects import ObjectFactories
from tensorflow_io.python.ops.factories.tables import ExperimentalTableFactories, TableFactories


class IODataset(MnistFactories, ObjectFactories, TableFactories, MediaFactories):
    """A `tf.data.Dataset` made by one of the `from_x` methods. See docs/datasets.md."""


class ExperimentalIODataset(
    NumpyFactories, ExperimentalTableFactories, ExperimentalMediaFactories, IODataset
):
    """`tfio.experimental.IODataset`: every factory of IODataset, and some more."""
