"""The public dataset classes, put together from each family's factories."""

from __future__ import annotations

from tensorflow_io.python.ops.factories.kafka import KafkaFactories, KafkaStreamFactories
from tensorflow_io.python.ops.factories.media import (
    ExperimentalMediaFactories,
    MediaFactories,
    MediaStreams,
)
from tensorflow_io.python.ops.factories.mnist import MnistFactories
from tensorflow_io.python.ops.factories.numpy import NumpyFactories
from tensorflow_io.python.ops.factories.objects import ObjectFactories
from tensorflow_io.python.ops.factories.services import ServiceFactories
from tensorflow_io.python.ops.factories.tables import ExperimentalTableFactories, TableFactories


class Streams(KafkaStreamFactories, ServiceFactories):
    """What `IODataset.stream()` gives: the factories of live sources, which need not end."""


class ExperimentalStreams(Streams, MediaStreams):
    """What `experimental.IODataset.stream()` gives."""


class IODataset(
    MnistFactories,
    ObjectFactories,
    TableFactories,
    MediaFactories,
    KafkaFactories,
    ServiceFactories,
):
    """A `tf.data.Dataset` made by one of the `from_x` methods. See docs/datasets.md."""

    @classmethod
    def stream(cls) -> type[Streams]:
        """The factories of live sources."""
        return Streams


class ExperimentalIODataset(
    NumpyFactories, ExperimentalTableFactories, ExperimentalMediaFactories, IODataset
):
    """`tfio.experimental.IODataset`: every factory of IODataset, and some more."""

    @classmethod
    def stream(cls) -> type[ExperimentalStreams]:  # type: ignore[override]
        """The factories of live sources."""
        return ExperimentalStreams
