"""The old library's Kafka classes, as adapters over the one Kafka stream and writer."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.pipeline.dataset import StreamDataset
from tensorflow_io.python.ops.readers.streams import kafka
from tensorflow_io.python.ops.readers.streams.stream import Columns, Options
from tensorflow_io.python.ops.runtime import bridge
from tensorflow_io.python.sources.streams.kafka import (
    Configuration,
    KafkaWriter,
    concealed,
    settings_of,
    split_topic,
)


class KafkaGroupIODataset(StreamDataset):
    """Joins a consumer group, and yields `(message, key)` from the group's committed offsets.

    It ends after `max(stream_timeout, message_poll_timeout)` ms of silence, or never if
    `stream_timeout` is -1. It also takes the options of docs/streams.md.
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
        **options: Any,
    ) -> None:
        if stream_timeout < -1:
            raise ValueError(f"stream_timeout is in ms, or -1 for no end; not {stream_timeout}.")
        idle = None if stream_timeout == -1 else max(stream_timeout, message_poll_timeout)
        chosen = Options.of(options, idle_timeout_ms=idle)
        super().__init__(kafka.group_stream(topics, group_id, servers, configuration, chosen))


class KafkaBatchIODataset(StreamDataset):
    """Like KafkaGroupIODataset, but each element is a dataset of the messages that have come:
    at most `batch.num.messages` (1024) of them, gathered for at most a second."""

    def __init__(
        self,
        topics: Sequence[str],
        group_id: str,
        servers: str,
        stream_timeout: int = -1,
        message_poll_timeout: int = 10000,
        configuration: Configuration = None,
        internal: bool = True,
        **options: Any,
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
    """Reads each "topic[:partition[:offset[:last]]]" in turn. `last` is inclusive.

    With `eof`, each ends where its partition does now. Yields the message, or a tuple of it with
    its key and/or its "partition:offset". `timeout` has no effect: polls are always short.
    """

    def __init__(
        self,
        topics: Any,
        servers: str = "localhost",
        group: str = "",
        eof: bool = False,
        timeout: int = 1000,
        config_global: Configuration = None,
        config_topic: Configuration = None,
        message_key: bool = False,
        message_offset: bool = False,
        **options: Any,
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
    message: Any, topic: Any, servers: Any = "localhost", name: str | None = None
) -> Any:
    """Sends a message, or each one of a tensor, to "topic" or "topic:partition", and returns it.

    It waits until the brokers have stored it, so for many messages use a KafkaWriter.
    """
    message = tf.convert_to_tensor(message, tf.string)
    with tf.control_dependencies([send(message, topic, servers, None, name)]):
        return tf.identity(message)


class KafkaOutputSequence:
    """Sends items in the order of their indices, whatever order they are given in."""

    def __init__(
        self, topic: str, servers: str = "localhost", configuration: Configuration = None
    ) -> None:
        self._writer = KafkaWriter(*split_topic(topic), servers, configuration)
        self._waiting: dict[int, Any] = {}
        self._next = 0

    def setitem(self, index: Any, item: Any) -> None:
        index = int(index)
        if index < self._next or index in self._waiting:
            raise ValueError(f"Item {index} has been set already; each index takes one item.")
        self._waiting[index] = item.numpy() if tf.is_tensor(item) else item
        while self._next in self._waiting:
            self._writer.write(self._waiting.pop(self._next))
            self._next += 1

    def flush(self) -> None:
        """Returns once every item up to the first missing index is stored, or raises."""
        self._writer.flush()
