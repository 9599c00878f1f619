"""The Kafka factories of IODataset."""

from __future__ import annotations

from typing import Any

from tensorflow_io.python.ops.pipeline.dataset import StreamDataset
from tensorflow_io.python.ops.readers.streams import kafka
from tensorflow_io.python.sources.streams.kafka import Configuration


class KafkaFactories:
    @staticmethod
    def from_kafka(
        topic: Any,
        partition: Any = 0,
        start: Any = 0,
        stop: Any = -1,
        servers: Any = None,
        configuration: Configuration = None,
        **kwargs: Any,
    ) -> StreamDataset:
        """The `(message, key)` pairs that a topic holds now.

        Args:
            topic: Its name.
            partition: A number, or None for every partition.
            start: The first offset; 0 is the earliest that retention has left.
            stop: The offset to stop before; -1 is the end when the dataset is built.
            servers: Comma-separated brokers; by default localhost:9092.
            configuration: librdkafka settings, as "name=value" strings or a dict.
            **kwargs: `start_time_ms`, to start by time, and the options of docs/streams.md.
        """
        ranges = [kafka.range_text(topic, partition, start, stop)]
        return StreamDataset(
            kafka.range_stream(ranges, servers, configuration, kwargs, bounded=True)
        )


class KafkaStreamFactories:
    @staticmethod
    def from_kafka(
        topic: Any,
        partition: Any = 0,
        offset: Any = 0,
        servers: Any = None,
        configuration: Configuration = None,
        **kwargs: Any,
    ) -> StreamDataset:
        """Like `IODataset.from_kafka`, but goes on to read what arrives.

        `offset` may also be "latest". It ends after 5 s of silence, or with
        `idle_timeout_ms=None` never.
        """
        ranges = [kafka.range_text(topic, partition, offset, None)]
        stream = kafka.range_stream(
            ranges, servers, configuration, kwargs, bounded=False, idle_timeout_ms=5000
        )
        return StreamDataset(stream)
