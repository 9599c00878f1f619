"""The Kafka factories of IODataset."""

from __future__ import annotations

from typing_extensions import Unpack

from tensorflow_io.python.ops.pipeline.dataset import StreamDataset
from tensorflow_io.python.ops.readers.streams import kafka
from tensorflow_io.python.ops.runtime.hints import Integer, KafkaOptions, Text
from tensorflow_io.python.sources.streams.kafka import Configuration


class KafkaFactories:
    @staticmethod
    def from_kafka(
        topic: Text,
        partition: Integer | None = 0,
        start: Integer = 0,
        stop: Integer = -1,
        servers: Text | None = None,
        configuration: Configuration = None,
        **kwargs: Unpack[KafkaOptions],
    ) -> StreamDataset:
        """Reads the messages that a Kafka topic holds now.

        Args:
            topic: The name of the topic.
            partition: A number, or None for every partition.
            start: The first offset; 0 is the earliest that retention has left.
            stop: The offset to stop before; -1 is the end when the dataset is built.
            servers: Comma-separated brokers; by default localhost:9092.
            configuration: librdkafka settings, as "name=value" strings or a dict.
            **kwargs: `start_time_ms` starts at a time. The others are those of every stream, which
                `tfio.IODataset.stream` lists.

        Returns:
            A dataset of `(message, key)`.

        Raises:
            ConnectionError: If the server cannot be reached.
            ValueError: If an argument is wrong, or the server refuses it.

        Examples:
            >>> messages = tfio.IODataset.from_kafka("events", servers="localhost:9092")
            >>> [each.message.numpy() for each in messages]
            [b'first', b'second']
        """
        ranges = [kafka.range_text(topic, partition, start, stop)]
        return StreamDataset(
            kafka.range_stream(ranges, servers, configuration, kwargs, bounded=True)
        )


class KafkaStreamFactories:
    @staticmethod
    def from_kafka(
        topic: Text,
        partition: Integer | None = 0,
        offset: Integer | str = 0,
        servers: Text | None = None,
        configuration: Configuration = None,
        **kwargs: Unpack[KafkaOptions],
    ) -> StreamDataset:
        """Reads a Kafka topic, and goes on to read what arrives.

        It ends after 5 s of silence. With `idle_timeout_ms=None` it never ends.

        Args:
            topic: The name of the topic.
            partition: A number, or None for every partition.
            offset: The first offset, or "latest" for new messages alone.
            servers: The brokers, as "HOST:PORT" with commas between them. The default is on
                localhost.
            configuration: librdkafka's settings, as a dict or as "name=value" strings.
            **kwargs: `start_time_ms` starts at a time. The others are those of every stream, which
                `tfio.IODataset.stream` lists.

        Returns:
            A dataset of `(message, key)`.

        Raises:
            ConnectionError: If the server cannot be reached.
            ValueError: If an argument is wrong, or the server refuses it.

        Examples:
            >>> live = tfio.IODataset.stream().from_kafka("events", 0, 1, "localhost:9092")
            >>> next(iter(live)).message.numpy()
            b'second'
        """
        ranges = [kafka.range_text(topic, partition, offset, None)]
        stream = kafka.range_stream(
            ranges, servers, configuration, kwargs, bounded=False, idle_timeout_ms=5000
        )
        return StreamDataset(stream)
