"""IOTensor.from_kafka: a partition's messages, indexed by offset."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.api.tensors.column import RowIndexError
from tensorflow_io.python.ops.pipeline.dataset import StreamDataset
from tensorflow_io.python.ops.readers.streams import kafka
from tensorflow_io.python.ops.runtime.hints import Integer, Text
from tensorflow_io.python.sources.streams.kafka import Configuration, settings_of


class KafkaIOTensor:
    """Offsets can have gaps and the partition can grow, so it has no length.

    A negative index counts back from the partition's present end.
    """

    dtype = tf.string
    shape = tf.TensorShape([None])
    spec = tf.TensorSpec([None], tf.string)

    def __init__(
        self, topic: Any, partition: Any, servers: Any, configuration: Configuration
    ) -> None:
        self._topic, self._partition = topic, partition
        self._servers, self._settings = servers, settings_of(configuration)
        self._end()  # Fails now if the partition is not there.

    def __repr__(self) -> str:
        return f"<KafkaIOTensor: {self._topic}:{self._partition}>"

    def __iter__(self) -> Iterator[tf.Tensor]:
        return iter(self.to_dataset())

    def __getitem__(self, key: Any) -> tf.Tensor:
        if isinstance(key, slice):
            if key.step is not None and operator.index(key.step) < 1:
                raise ValueError("Kafka is read forwards: slice first, and reverse the result.")
            start = 0 if key.start is None else self._offset(key.start)
            stop = -1 if key.stop is None else self._offset(key.stop)
            return _collect(self._messages(start, stop))[:: key.step]
        offset = self._offset(key)
        found = _collect(self._messages(offset, offset + 1))
        if tf.executing_eagerly() and (not len(found) or key < -self._end()):
            raise RowIndexError(None, None, f"{self!r} has no message at offset {key}.")
        return found[0]

    def to_tensor(self) -> tf.Tensor:
        return self[:]

    def to_dataset(self) -> StreamDataset:
        return self._messages(0, -1)

    def _offset(self, index: Any) -> tf.Tensor:
        index = tf.cast(index, tf.int64) if tf.is_tensor(index) else tf.constant(index, tf.int64)
        return tf.cond(index < 0, lambda: tf.maximum(self._end() + index, 0), lambda: index)

    def _end(self) -> tf.Tensor:
        whole = ("range", kafka.range_text(self._topic, self._partition, 0, None))
        return kafka.resolve_ranges([*kafka.client_fields(self._servers, self._settings), whole])[
            1
        ][1]

    def _messages(self, start: Any, stop: Any) -> StreamDataset:
        stream = kafka.range_stream(
            [kafka.range_text(self._topic, self._partition, start, stop)],
            self._servers,
            self._settings,
            {"commit": "never"},
            bounded=True,
            assemble=operator.itemgetter("message"),
        )
        return StreamDataset(stream)


def _collect(messages: StreamDataset) -> tf.Tensor:
    nothing = tf.data.Dataset.from_tensors(tf.zeros([0], tf.string))
    return messages.batch(1 << 62).concatenate(nothing).take(1).get_single_element()


class KafkaTensors:
    @staticmethod
    def from_kafka(
        topic: Text,
        partition: Integer = 0,
        servers: Text | None = None,
        configuration: Configuration = None,
        **kwargs: object,
    ) -> KafkaIOTensor:
        """Opens one partition of a Kafka topic, to be indexed by offset.

        Args:
            topic: The name of the topic.
            partition: The number of the partition.
            servers: The brokers, as "HOST:PORT" with commas between them. The default is on
                localhost.
            configuration: librdkafka's settings, as a dict or as "name=value" strings.
            **kwargs: Accepted for programs of the old library, and ignored.

        Returns:
            A lazy tensor of the messages. It takes an offset or a slice, and has `to_tensor`.

        Raises:
            ConnectionError: If the server cannot be reached.
            ValueError: If an argument is wrong, or the server refuses it.

        Examples:
            >>> tfio.IOTensor.from_kafka("events", servers="localhost:9092")[1].numpy()
            b'second'
        """
        return KafkaIOTensor(topic, partition, servers, configuration)
