"""Kafka as a stream: given ranges of offsets, or a consumer group."""

from __future__ import annotations

import collections
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.readers.streams.stream import Columns, Options, Stream, spec_text
from tensorflow_io.python.ops.runtime import errors, library, workers
from tensorflow_io.python.ops.runtime.arguments import is_symbolic, untensored
from tensorflow_io.python.sources import specs
from tensorflow_io.python.sources.streams import kafka

KafkaMessage = collections.namedtuple("KafkaMessage", ["message", "key"])

_RESETS = {"smallest": "earliest", "beginning": "earliest", "largest": "latest", "end": "latest"}


def as_named_tuple(columns: Columns) -> KafkaMessage:
    return KafkaMessage(columns["message"], columns["key"])


def range_text(topic: Any, partition: Any, start: Any, stop: Any) -> Any:
    """As in core/kafka/ranges.h. A partition of None means all; any part may be a tensor."""
    start = {"earliest": 0, "latest": -1}.get(start, start) if isinstance(start, str) else start
    parts = [topic, -1 if partition is None else partition, start, -1 if stop is None else stop]
    if not any(map(is_symbolic, parts)):
        return ":".join(str(text_of(part)) for part in parts)
    texts = [tf.convert_to_tensor(part) for part in parts]
    return tf.strings.join([t if t.dtype == tf.string else tf.as_string(t) for t in texts], ":")


def text_of(value: Any) -> Any:
    return value if is_symbolic(value) else specs.as_json_data(untensored(value))


def resolve_ranges(fields: Sequence[tuple[str, Any]]) -> tuple[tf.Tensor, tf.Tensor]:
    """Asks the brokers. Gives the spec with every range pinned, and each range's bounds."""
    workers.watch_interrupts()
    with errors.opening():
        return library.reader("io_kafka_ranges")(spec_text(fields))


def client_fields(servers: Any, settings: Mapping[str, str]) -> list[tuple[str, Any]]:
    servers = kafka.DEFAULT_SERVERS if servers is None else text_of(servers)
    return [
        ("servers", ",".join(servers) if isinstance(servers, list | tuple) else servers),
        *(("config", f"{name}={value}") for name, value in kafka.concealed(settings).items()),
    ]


def range_stream(
    ranges: Sequence[Any],
    servers: Any,
    configuration: kafka.Configuration,
    given: Mapping[str, Any],
    *,
    bounded: bool,
    in_turn: bool = False,
    assemble: Callable[[Columns], Any] = as_named_tuple,
    details: bool = False,
    **defaults: Any,
) -> Stream:
    settings = kafka.settings_of(configuration)
    options = Options.of(
        given,
        ["start_time_ms"],
        commit="processed" if "group.id" in settings else "never",
        **defaults,
    )
    if options.commit != "never" and "group.id" not in settings:
        raise ValueError("Offsets are committed for a group: add 'group.id=...' to configuration.")
    start_time = given.get("start_time_ms")
    fields = [
        ("connector", "kafka"),
        *client_fields(servers, settings),
        *(("range", each) for each in ranges),
        ("bounded", int(bounded)),
        ("in_turn", int(in_turn)),
        ("start_time_ms", -1 if start_time is None else int(start_time)),
        *options.fields(details),
    ]
    topics = ["?" if is_symbolic(each) else ":".join(each.split(":")[:2]) for each in ranges]
    name = f"Kafka {', '.join(topic.removesuffix(':-1') for topic in topics)}"
    return Stream(name, resolve_ranges(fields)[0], options, assemble, _with_positions)


def group_stream(
    topics: Any,
    group_id: str,
    servers: Any,
    configuration: kafka.Configuration,
    options: Options,
) -> Stream:
    topics = text_of(topics)
    topics = [topics] if isinstance(topics, str) else [text_of(topic) for topic in topics]
    if not topics or not all(topics) or not group_id:
        raise ValueError("A consumer group needs a group_id and at least one topic.")
    settings = {**kafka.settings_of(configuration), "group.id": text_of(group_id)}
    reset = settings.get("auto.offset.reset", "latest")
    fields = [
        ("connector", "kafka-group"),
        *client_fields(servers, settings),
        *(("topic", topic) for topic in topics),
        ("reset", _RESETS.get(reset, reset)),
        # An abandoned member would keep its partitions from the next.
        ("sessions", 1),
        *options.fields(False),
    ]
    return Stream(
        f"Kafka {', '.join(sorted(topics))} in group {group_id}",
        spec_text(fields),
        options,
        lambda columns: (columns["message"], columns["key"]),
        _with_positions,
    )


def partition_of(columns: Columns) -> tf.Tensor:
    return tf.strings.regex_replace(columns["source"], r"^.*:|#.*$", "")


def _with_positions(columns: Columns) -> Columns:
    return {
        **columns,
        "topic": tf.strings.regex_replace(columns["source"], ":.*", ""),
        "partition": tf.strings.to_number(partition_of(columns), tf.int64),
        "offset": tf.strings.to_number(columns["id"], tf.int64),
    }
