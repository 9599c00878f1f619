"""Calls to Google's services in raw protocol buffers, which are far cheaper than their wrappers."""

from __future__ import annotations

import contextlib
import re
import urllib.parse
from collections.abc import Generator, Iterator, Mapping
from typing import Any

from tensorflow_io.python.storage.retries import Transient

_PASSING = ("UNAVAILABLE", "DEADLINE_EXCEEDED", "INTERNAL", "RESOURCE_EXHAUSTED", "ABORTED")
_OPTIONS = [
    # The largest row of Bigtable.
    ("grpc.max_receive_message_length", 256 << 20),
    # A stream has no deadline, so only these notice a server that has gone silent.
    ("grpc.keepalive_time_ms", 30_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    # A shared connection would keep its long pause before reconnecting.
    ("grpc.use_local_subchannel_pool", 1),
]
_CALL_SECONDS = 120


class Service:
    """A gRPC service.

    Args:
        client: The maker's client class, which knows the address, the scopes and the credentials.
        endpoint: "HOST:PORT"; or "http://HOST:PORT" for no TLS and no credentials.
    """

    def __init__(self, name: str, service: str, client: Any, endpoint: str | None) -> None:
        scheme, _, address = (endpoint or client.DEFAULT_ENDPOINT).rpartition("://")
        self._address, self._plain = address.rstrip("/"), scheme == "http"
        if scheme not in ("", "http", "https") or re.search(r"[@/?]", self._address):
            raise ValueError("An endpoint is 'HOST:PORT', or 'http://HOST:PORT' for no TLS.")
        self.name = f"{name} at {self._address}" if endpoint else name
        self._service, self._client = service, client

    def call(self, method: str, request: Any, reply: Any, routing: Mapping[str, str]) -> Any:
        with self._channel() as channel:
            stub = channel.unary_unary(f"/{self._service}/{method}", None, reply.pb().FromString)
            return stub(request.SerializeToString(), _CALL_SECONDS, _metadata(routing))

    def stream(
        self, method: str, request: Any, reply: Any, routing: Mapping[str, str]
    ) -> Generator[Any, None, None]:
        with self._channel() as channel:
            stub = channel.unary_stream(f"/{self._service}/{method}", None, reply.pb().FromString)
            yield from stub(request.SerializeToString(), None, _metadata(routing))

    @contextlib.contextmanager
    def _channel(self) -> Iterator[Any]:
        import grpc
        from google.auth import exceptions

        try:
            if self._plain:
                channel = grpc.insecure_channel(self._address, _OPTIONS)
            else:
                transport = self._client.get_transport_class("grpc")
                channel = transport.create_channel(self._address, options=_OPTIONS)
            with channel:
                yield channel
            return
        except exceptions.GoogleAuthError:
            code, text = "UNAUTHENTICATED", "no usable credentials"
        except grpc.RpcError as error:
            code, text = error.code().name, (error.details() or "")[:600].rstrip(".")
        # A token that cannot be refreshed is reported as an outage.
        if code in ("PERMISSION_DENIED", "UNAUTHENTICATED") or "invalid_grant" in text:
            raise PermissionError(
                f"{self.name}: {text}. Check GOOGLE_APPLICATION_CREDENTIALS, and its roles."
            )
        if code in _PASSING:
            outage = ConnectionError(
                f"{self.name} cannot be reached, or is failing ({code}: {text})."
            )
            raise Transient(outage, unreachable="failed to connect" in text)
        if code == "NOT_FOUND":
            raise FileNotFoundError(f"{self.name}: not found ({text}). Check the names.")
        raise ValueError(f"{self.name} refused a request ({code}): {text}.")


def _metadata(routing: Mapping[str, str]) -> list[tuple[str, str]]:
    return [("x-goog-request-params", urllib.parse.urlencode(routing))]
