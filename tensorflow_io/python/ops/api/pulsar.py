"""Pulsar as a stream."""

from __future__ import annotations

from typing import Any

from typing_extensions import Unpack

from tensorflow_io.python.ops.pipeline.dataset import StreamDataset
from tensorflow_io.python.ops.readers.streams.arguments import text_argument, whole_argument
from tensorflow_io.python.ops.readers.streams.stream import Options, python_stream
from tensorflow_io.python.ops.runtime.hints import StreamOptions
from tensorflow_io.python.sources import locations
from tensorflow_io.python.sources.streams.pulsar_client import Tls, checked_token, tls_files


class PulsarIODataset(StreamDataset):
    """The `(message, key)` pairs of a subscription. A new one starts at the earliest message.

    Args:
        service_url: Such as "pulsar://localhost:6650".
        topic: The topic's name.
        subscription: The subscription's name.
        timeout: Ends after this many milliseconds of silence.
        ack_grouping_time: Has no effect: the client groups acknowledgements by itself.
        poll_timeout: The milliseconds that one wait for a message lasts.
        max_outstanding: The most messages that are read but not yet acknowledged. The default is
            below the 50,000 at which a broker silently stops serving a shared subscription.
        token: A token to log in with. It stays in this process, so give workers the default,
            `TFIO_PULSAR_TOKEN`.
        tls: For a "pulsar+ssl://" URL, a dict with any of "ca_file", "cert_file" and "key_file".
            Without a token, the certificate is the login.
        **kwargs: The options of every stream, which `tfio.IODataset.stream` lists.

    Raises:
        ValueError: If an argument is wrong. A server that cannot be reached is an error at the
            latest when iteration starts.

    Examples:
        >>> messages = tfio.experimental.streaming.PulsarIODataset(
        ...     "pulsar://localhost:6650", "orders", "training", timeout=10_000
        ... )
        >>> message, key = next(iter(messages))
    """

    def __init__(
        self,
        service_url: str,
        topic: str,
        subscription: str,
        timeout: int,
        ack_grouping_time: int = -1,
        poll_timeout: int = 100,
        *,
        max_outstanding: int = 40_000,
        token: str | None = None,
        tls: Tls = False,
        **kwargs: Unpack[StreamOptions],
    ) -> None:
        if not 0 < poll_timeout <= timeout:
            raise ValueError(
                f"Pulsar needs 0 < poll_timeout <= timeout, not {poll_timeout} and {timeout}."
            )
        arguments: dict[str, Any] = {
            "url": text_argument("service_url", service_url),
            "topic": text_argument("topic", topic),
            "subscription": text_argument("subscription", subscription),
            # Silence is noticed only between two waits.
            "poll_ms": min(whole_argument("poll_timeout", poll_timeout, 1), 200),
            "max_outstanding": whole_argument("max_outstanding", max_outstanding, 1),
        }
        if token := checked_token(token):
            arguments["token"] = locations.handle_for(token, "The Pulsar login")
        if files := tls_files(arguments["url"], tls):
            arguments["tls"] = files
        super().__init__(
            python_stream(
                "pulsar",
                f"Pulsar {arguments['topic']} for {arguments['subscription']}",
                arguments,
                Options.of(kwargs, idle_timeout_ms=timeout),
                lambda columns: (columns["message"], columns["key"]),
                server_keeps_position=True,
            )
        )
