"""The public dataset classes, put together from each family's factories."""

from __future__ import annotations

from typing import Any

from tensorflow_io.python.ops.api.factories.databases import (
    DatabaseFactories,
    DatabaseStreams,
    ExperimentalDatabaseFactories,
)
from tensorflow_io.python.ops.api.factories.images import ImageFactories
from tensorflow_io.python.ops.api.factories.kafka import KafkaFactories, KafkaStreamFactories
from tensorflow_io.python.ops.api.factories.media import (
    ExperimentalMediaFactories,
    MediaFactories,
    MediaStreams,
)
from tensorflow_io.python.ops.api.factories.mnist import MnistFactories
from tensorflow_io.python.ops.api.factories.numpy import NumpyFactories
from tensorflow_io.python.ops.api.factories.objects import ObjectFactories
from tensorflow_io.python.ops.api.factories.services import ServiceFactories
from tensorflow_io.python.ops.api.factories.tables import ExperimentalTableFactories, TableFactories
from tensorflow_io.python.ops.api.factories.text import GenomeFactories, TextFactories


class Streams(KafkaStreamFactories, ServiceFactories):
    """What `IODataset.stream()` gives: the factories of live sources, which need not end."""


class ExperimentalStreams(Streams, MediaStreams, DatabaseStreams):
    """What `experimental.IODataset.stream()` gives."""

    @staticmethod
    def from_grpc_numpy(a: Any, **kwargs: Any) -> ExperimentalIODataset:
        """The same as `from_numpy`; no server is needed to reach an array of this process."""
        return ExperimentalIODataset.from_numpy(a)


class IODataset(
    MnistFactories,
    ObjectFactories,
    TableFactories,
    MediaFactories,
    ImageFactories,
    GenomeFactories,
    DatabaseFactories,
    KafkaFactories,
    ServiceFactories,
):
    """A `tf.data.Dataset` made by one of the `from_x` methods. See docs/datasets.md."""

    @classmethod
    def stream(cls) -> type[Streams]:
        """The factories of live sources."""
        return Streams


class ExperimentalIODataset(
    NumpyFactories,
    ExperimentalTableFactories,
    ExperimentalMediaFactories,
    ExperimentalDatabaseFactories,
    TextFactories,
    IODataset,
):
    """`tfio.experimental.IODataset`: every factory of IODataset, and some more."""

    @classmethod
    def stream(cls) -> type[ExperimentalStreams]:
        """The factories of live sources."""
        return ExperimentalStreams
