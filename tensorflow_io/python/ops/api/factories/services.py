"""The Kinesis and Pub/Sub factories of IODataset."""

from __future__ import annotations

import collections

from typing_extensions import Unpack

from tensorflow_io.python.ops.pipeline.dataset import StreamDataset
from tensorflow_io.python.ops.readers.streams.arguments import text_argument, whole_argument
from tensorflow_io.python.ops.readers.streams.stream import Columns, Options, python_stream
from tensorflow_io.python.ops.runtime.hints import StreamOptions
from tensorflow_io.python.sources.streams import kinesis, pubsub  # noqa: F401 (registers them)
from tensorflow_io.python.sources.streams.pubsub_client import check_path

KinesisRecord = collections.namedtuple(
    "KinesisRecord", ["timestamp", "data", "partition", "sequence"]
)
PubSubMessage = collections.namedtuple("PubSubMessage", ["id", "data", "time"])


class ServiceFactories:
    @staticmethod
    def from_kinesis(
        stream: str,
        shard: str = "",
        *,
        start: str = "earliest",
        start_time_ms: int | None = None,
        follow: bool = True,
        **kwargs: Unpack[StreamOptions],
    ) -> StreamDataset:
        """Reads the records of an Amazon Kinesis stream.

        Args:
            stream: The name of the stream.
            shard: The id of one shard; by default all, each after its parents.
            start: "earliest", or "latest" for what arrives once the iterator is made.
            start_time_ms: Starts at this time since 1970 instead.
            follow: Whether to wait for more records. If not, it ends with those now stored.
            **kwargs: The options of every stream, which `tfio.IODataset.stream` lists.

        Returns:
            A dataset of `(timestamp, data, partition, sequence)`.

        Raises:
            ValueError: If an argument is wrong. A server that cannot be reached is an error at the
                latest when iteration starts.

        Examples:
            >>> records = tfio.IODataset.from_kinesis("visits", follow=False)
            >>> [record.data.numpy() for record in records]
            [b'first']
        """
        stream, shard = text_argument("stream", stream), text_argument("shard", shard or "", "")
        if start not in ("earliest", "latest") or (start == "latest" and start_time_ms is not None):
            raise ValueError("Give start='earliest', start='latest' or start_time_ms.")
        options = Options.of(kwargs, commit="never")
        if options.commit not in ("never", "checkpoint"):
            raise ValueError(
                f"Kinesis keeps no position, so commit={options.commit!r} would do nothing. "
                "Save the iterator in a tf.train.Checkpoint."
            )
        first: str | int = start
        if start_time_ms is not None:
            first = whole_argument("start_time_ms", start_time_ms, 0, 1 << 45)
        arguments = {"stream": stream, "shard": shard, "start": first, "bounded": not follow}
        name = f"Kinesis {stream} {shard}".rstrip()
        return StreamDataset(
            python_stream("kinesis", name, arguments, options, _kinesis_record, details=True)
        )

    @staticmethod
    def from_pubsub(
        subscription: str,
        endpoint: str | None = None,
        timeout: int | None = 10000,
        *,
        max_outstanding: int = 100_000,
        lease_seconds: int = 30,
        **kwargs: Unpack[StreamOptions],
    ) -> StreamDataset:
        """Reads the messages of a Google Pub/Sub subscription, and acknowledges them.

        Args:
            subscription: "projects/PROJECT/subscriptions/NAME".
            endpoint: "HOST:PORT", or "http://HOST:PORT" for no TLS and no credentials.
            timeout: Ends after this many milliseconds of silence; with None, 0 or -1, never.
            max_outstanding: The most messages that are read but not yet acknowledged.
            lease_seconds: How far each extension moves the deadline of a waiting message.
            **kwargs: The options of every stream, which `tfio.IODataset.stream` lists.

        Returns:
            A dataset of `(id, data, time)`.

        Raises:
            ValueError: If an argument is wrong. A server that cannot be reached is an error at the
                latest when iteration starts.

        Examples:
            >>> messages = tfio.IODataset.from_pubsub("projects/shop/subscriptions/training")
            >>> next(iter(messages)).data.numpy()
            b'first'
        """
        subscription = text_argument("subscription", subscription)
        check_path(subscription, "subscription")
        arguments = {
            "subscription": subscription,
            "endpoint": text_argument("endpoint", endpoint) if endpoint else None,
            "max_outstanding": whole_argument("max_outstanding", max_outstanding, 1),
            "lease_seconds": whole_argument("lease_seconds", lease_seconds, 1, 600),
        }
        options = Options.of(kwargs, idle_timeout_ms=None if timeout in (0, -1) else timeout)
        return StreamDataset(
            python_stream(
                "pubsub",
                f"Pub/Sub {subscription}",
                arguments,
                options,
                lambda columns: PubSubMessage(
                    *(columns[c] for c in ("id", "message", "timestamp"))
                ),
                details=True,
                server_keeps_position=True,
            )
        )


def _kinesis_record(columns: Columns) -> KinesisRecord:
    return KinesisRecord(columns["timestamp"], columns["message"], columns["key"], columns["id"])
