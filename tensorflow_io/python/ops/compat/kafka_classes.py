"""The old library's Kafka classes, as adapters over the one Kafka stream and writer."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

import tensorflow as tf
from typing_extensions import Unpack

from tensorflow_io.python.ops.pipeline.dataset import StreamDataset
from tensorflow_io.python.ops.readers.streams import kafka
from tensorflow_io.python.ops.readers.streams.stream import Columns, Options
from tensorflow_io.python.ops.runtime import bridge
from tensorflow_io.python.ops.runtime.arguments import untensored
from tensorflow_io.python.ops.runtime.hints import Integer, StreamOptions, TensorLike, Text
from tensorflow_io.python.sources.streams.kafka import (
    Configuration,
    KafkaWriter,
    concealed,
    settings_of,
    split_topic,
)


class KafkaGroupIODataset(StreamDataset):
    """Joins a Kafka consumer group, and gives `(message, key)` from its committed offsets on.

    Args:
        topics: The names of the topics.
        group_id: The name of the consumer group.
        servers: The brokers, as "HOST:PORT" with commas between them. The default is on localhost.
        stream_timeout: It ends after this many milliseconds of silence, or after
            `message_poll_timeout` if that is longer. With -1 it never ends.
        message_poll_timeout: The least silence, in milliseconds, after which it ends.
        configuration: librdkafka's settings, as a dict or as "name=value" strings.
        internal: Has no effect.
        **options: The options of every stream, which `tfio.IODataset.stream` lists.

    Raises:
        ValueError: If an argument is wrong. A server that cannot be reached is an error at the
            latest when iteration starts.

    Examples:
        >>> messages = tfio.experimental.streaming.KafkaGroupIODataset(
        ...     ["events"], "trainers", "localhost:9092",
        ...     configuration=["auto.offset.reset=earliest"],
        ... )
        >>> message, key = next(iter(messages))
        >>> message.numpy()
        b'first'
    """

    def __init__(
        self,
        topics: Sequence[str],
        group_id: str,
        servers: str,
        stream_timeout: int = 0,
        message_poll_timeout: int = 10000,
        configuration: Configuration = None,
        internal: bool = True,
        **options: Unpack[StreamOptions],
    ) -> None:
        if stream_timeout < -1:
            raise ValueError(f"stream_timeout is in ms, or -1 for no end; not {stream_timeout}.")
        idle = None if stream_timeout == -1 else max(stream_timeout, message_poll_timeout)
        chosen = Options.of(options, idle_timeout_ms=idle)
        super().__init__(kafka.group_stream(topics, group_id, servers, configuration, chosen))


class KafkaBatchIODataset(StreamDataset):
    """Joins a Kafka consumer group. Each element is a dataset of the messages that have come.

    That holds at most `batch.num.messages` of them, 1,024 by default, gathered for at most a
    second.

    Args:
        topics: The names of the topics.
        group_id: The name of the consumer group.
        servers: The brokers, as "HOST:PORT" with commas between them. The default is on localhost.
        stream_timeout: It ends after this many milliseconds of silence, or after
            `message_poll_timeout` if that is longer. With -1 it never ends.
        message_poll_timeout: The least silence, in milliseconds, after which it ends.
        configuration: librdkafka's settings, as a dict or as "name=value" strings.
        internal: Has no effect.
        **options: The options of every stream, which `tfio.IODataset.stream` lists.

    Raises:
        ValueError: If an argument is wrong. A server that cannot be reached is an error at the
            latest when iteration starts.

    Examples:
        >>> arrivals = tfio.experimental.streaming.KafkaBatchIODataset(
        ...     ["events"], "learners", "localhost:9092",
        ...     configuration=["auto.offset.reset=earliest"],
        ... )
        >>> message, key = next(iter(next(iter(arrivals))))
    """

    def __init__(
        self,
        topics: Sequence[str],
        group_id: str,
        servers: str,
        stream_timeout: int = -1,
        message_poll_timeout: int = 10000,
        configuration: Configuration = None,
        internal: bool = True,
        **options: Unpack[StreamOptions],
    ) -> None:
        settings = settings_of(configuration)
        size = int(settings.pop("batch.num.messages", 1024))
        options.setdefault("max_wait_ms", min(message_poll_timeout, 1000))
        messages = KafkaGroupIODataset(
            topics, group_id, servers, stream_timeout, message_poll_timeout, settings, **options
        )
        slices = tf.data.Dataset.from_tensor_slices
        nested = messages.batch(size).map(lambda *batch: slices(batch if batch[1:] else batch[0]))
        super().__init__(nested)


class KafkaDataset(StreamDataset):
    """Reads ranges of Kafka partitions in turn. `tfio.IODataset.from_kafka` does more.

    Args:
        topics: Each is "topic[:partition[:offset[:last]]]". The offset `last` is included.
        servers: The brokers, as "HOST:PORT" with commas between them. The default is on localhost.
        group: The consumer group to commit to, if any.
        eof: Whether each range ends where its partition does now.
        timeout: Has no effect.
        config_global: librdkafka's settings, as a dict or as "name=value" strings.
        config_topic: More such settings.
        message_key: Whether each element also holds the key.
        message_offset: Whether each element also holds "partition:offset".
        **options: The options of every stream, which `tfio.IODataset.stream` lists.

    Raises:
        ConnectionError: If the server cannot be reached.
        ValueError: If an argument is wrong, or the server refuses it.

    Examples:
        >>> from tensorflow_io.kafka import KafkaDataset
        >>> [each.numpy() for each in KafkaDataset(["events"], "localhost:9092", eof=True)]
        [b'first', b'second']
    """

    def __init__(
        self,
        topics: TensorLike,
        servers: str = "localhost",
        group: str = "",
        eof: bool = False,
        timeout: int = 1000,
        config_global: Configuration = None,
        config_topic: Configuration = None,
        message_key: bool = False,
        message_offset: bool = False,
        **options: Unpack[StreamOptions],
    ) -> None:
        def assemble(columns: Columns) -> Any:
            parts = [columns["message"], *([columns["key"]] if message_key else [])]
            if message_offset:
                parts.append(tf.strings.join([kafka.partition_of(columns), columns["id"]], ":"))
            return tuple(parts) if parts[1:] else parts[0]

        settings = settings_of(config_global) | settings_of(config_topic)
        stream = kafka.range_stream(
            _ranges(topics),
            servers,
            settings | ({"group.id": kafka.text_of(group)} if group else {}),
            options,
            bounded=bool(eof),
            in_turn=True,
            assemble=assemble,
            details=message_offset,
        )
        super().__init__(stream)


def _ranges(topics: Any) -> list[tf.Tensor | str]:
    topics = kafka.text_of(topics)
    if tf.is_tensor(topics):
        topics = tf.unstack(tf.reshape(topics, [-1]))
    return [
        _range(kafka.text_of(each)) for each in ([topics] if isinstance(topics, str) else topics)
    ]


def _range(text: Any) -> tf.Tensor | str:
    if tf.is_tensor(text):
        given = tf.strings.split(text, ":")
        parts = tf.concat([given, tf.constant(["", "0", "0", "-1"])[tf.size(given) :]], 0)
        last = tf.strings.to_number(parts[3], tf.int64)
        return kafka.range_text(parts[0], parts[1], parts[2], tf.where(last < 0, last, last + 1))
    topic, *numbers = text.split(":")
    try:
        partition, offset, last = [*map(int, numbers), *[0, 0, -1][len(numbers) :]]
    except ValueError:
        raise ValueError(
            f"{text!r} is not of the form topic[:partition[:offset[:last]]]."
        ) from None
    return kafka.range_text(topic, partition, offset, last + 1 if last >= 0 else -1)


def send(messages: Any, topic: Any, servers: Any, configuration: Configuration, name: Any) -> Any:
    """The op that sends a string tensor. Its result is true once the brokers have stored it."""
    settings = json.dumps(concealed(settings_of(configuration)))
    done = [tf.TensorSpec([], tf.bool)]
    return bridge.call(
        "kafka.write", [messages, topic, servers, settings], done, effect="write", name=name
    )[0]


def write_kafka(
    message: TensorLike, topic: Text, servers: Text = "localhost", name: str | None = None
) -> tf.Tensor:
    """Sends messages to Kafka, and waits until the brokers have stored them.

    For many messages, a `tfio.experimental.streaming.KafkaWriter` is faster.

    Args:
        message: A string, or a tensor of them.
        topic: "topic" or "topic:partition".
        servers: The brokers, as "HOST:PORT" with commas between them. The default is on localhost.
        name: A name for the op in a graph.

    Returns:
        The same messages.

    Raises:
        tf.errors.OpError: If a message cannot be stored.

    Examples:
        >>> from tensorflow_io.kafka import write_kafka
        >>> write_kafka("third", "events", "localhost:9092").numpy()
        b'third'
    """
    message = tf.convert_to_tensor(message, tf.string)
    with tf.control_dependencies([send(message, topic, servers, None, name)]):
        return tf.identity(message)


class KafkaOutputSequence:
    """Sends items to Kafka in the order of their indices, whatever order they come in.

    Args:
        topic: "topic" or "topic:partition".
        servers: The brokers, as "HOST:PORT" with commas between them. The default is on localhost.
        configuration: librdkafka's settings, as a dict or as "name=value" strings.

    Raises:
        ValueError: If a setting is unknown.

    Examples:
        >>> from tensorflow_io.kafka import KafkaOutputSequence
        >>> items = KafkaOutputSequence("events", "localhost:9092")
    """

    def __init__(
        self, topic: str, servers: str = "localhost", configuration: Configuration = None
    ) -> None:
        self._writer = KafkaWriter(*split_topic(topic), servers, configuration)
        self._waiting: dict[int, Any] = {}
        self._next = 0

    def setitem(self, index: Integer, item: Text) -> None:
        """Sets one item. It is queued once all those before it have been set.

        Args:
            index: The number of the item, from 0.
            item: The message.

        Raises:
            ValueError: If that item has been set already.

        Examples:
            >>> from tensorflow_io.kafka import KafkaOutputSequence
            >>> items = KafkaOutputSequence("events", "localhost:9092")
            >>> items.setitem(0, "third")
            >>> items.flush()
        """
        index = int(index)
        if index < self._next or index in self._waiting:
            raise ValueError(f"Item {index} has been set already; each index takes one item.")
        self._waiting[index] = untensored(item)
        while self._next in self._waiting:
            self._writer.write(self._waiting.pop(self._next))
            self._next += 1

    def flush(self) -> None:
        """Waits until every item before the first missing one is stored.

        Raises:
            OSError: If one could not be stored.

        Examples:
            >>> from tensorflow_io.kafka import KafkaOutputSequence
            >>> KafkaOutputSequence("events", "localhost:9092").flush()
        """
        self._writer.flush()
