"""The public dataset classes, put together from each family's factories."""

from __future__ import annotations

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
from tensorflow_io.python.ops.runtime.hints import Nest


class Streams(KafkaStreamFactories, ServiceFactories):
    """What `IODataset.stream()` gives: the factories of live sources, which need not end."""


class ExperimentalStreams(Streams, MediaStreams, DatabaseStreams):
    """What `experimental.IODataset.stream()` gives."""

    @staticmethod
    def from_grpc_numpy(a: Nest, **kwargs: object) -> ExperimentalIODataset:
        """Reads arrays of this process, as `from_numpy` does. No server is involved.

        Args:
            a: An array, or tuples and dicts of arrays of one length.
            **kwargs: Accepted for programs of the old library, and ignored.

        Returns:
            A dataset of their rows.

        Raises:
            ValueError: If the arrays differ in length.

        Examples:
            >>> len(tfio.experimental.IODataset.stream().from_grpc_numpy(np.zeros([5, 2])))
            5
        """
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
    """A `tf.data.Dataset` that reads in blocks, and whose iterators can be saved and restored.

    Make one with `tfio.read`, or with a `from_x` method. Every method of `tf.data.Dataset` works,
    and gives the same elements as it does there.

    Examples:
        >>> batches = tfio.IODataset.from_csv("clicks.csv").batch(32)
        >>> isinstance(batches, tf.data.Dataset)
        True
    """

    @classmethod
    def stream(cls) -> type[Streams]:
        """Gives the factories of live sources, which wait for new records.

        Every stream of Kafka, Kinesis, Pub/Sub or Pulsar takes these options:

        - `max_records` ends it after that many records.
        - `idle_timeout_ms` ends it after that much silence. With None, silence never ends it.
        - `max_wait_ms` is the longest that a batch waits to be filled.
        - `server_timeout_ms` is how long the server may be out of reach.
        - `commit` says when the server learns that records are done: "processed", "checkpoint",
          "read" or "never".
        - `metadata=True` gives dicts that also hold each record's offset, time and headers.
        - `format` is "json" with `columns`, or "avro" with `schema` or `schema_registry`. The
          message is then a dict of typed columns. `on_bad_message`, `fill` and `nulls` go with it.
        - `decode` and `on_bad_sample` are as for `tfio.read`.

        Returns:
            An object with `from_kafka`, `from_kinesis` and `from_pubsub`.

        Examples:
            >>> live = tfio.IODataset.stream().from_kafka("events", 0, 0, "localhost:9092")
            >>> next(iter(live)).message.numpy()
            b'first'
        """
        return Streams


class ExperimentalIODataset(
    NumpyFactories,
    ExperimentalTableFactories,
    ExperimentalMediaFactories,
    ExperimentalDatabaseFactories,
    TextFactories,
    IODataset,
):
    """`tfio.experimental.IODataset`: every factory of `tfio.IODataset`, and some more.

    Examples:
        >>> len(tfio.experimental.IODataset.from_numpy(np.zeros([5, 2])))
        5
    """

    @classmethod
    def stream(cls) -> type[ExperimentalStreams]:
        """Gives the factories of live sources. `tfio.IODataset.stream` lists their options.

        Returns:
            An object that also has `from_video_capture` and `from_prometheus_scrape`.

        Examples:
            >>> streams = tfio.experimental.IODataset.stream()
            >>> first = next(iter(streams.from_kafka("events", 0, 0, "localhost:9092")))
        """
        return ExperimentalStreams
