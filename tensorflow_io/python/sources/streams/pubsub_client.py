"""Calls to Pub/Sub in raw protocol buffers, which are far cheaper than their wrappers."""

from __future__ import annotations

import os
import re
import urllib.parse
from typing import Any

from tensorflow_io.python.extras import require
from tensorflow_io.python.storage.retries import Transient

_PASSING = {"UNAVAILABLE", "DEADLINE_EXCEEDED", "INTERNAL", "RESOURCE_EXHAUSTED", "ABORTED"}
_PASSING |= {"UNKNOWN", "CANCELLED"}
_OPTIONS = [
    ("grpc.max_receive_message_length", 64 << 20),
    # gRPC's own pauses grow to minutes, which would outlast the server's return.
    ("grpc.initial_reconnect_backoff_ms", 200),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.use_local_subchannel_pool", 1),
]
# The service, the field that names the resource, and the reply's type.
_METHODS = {
    "Pull": ("Subscriber", "subscription", "PullResponse"),
    "Acknowledge": ("Subscriber", "subscription", None),
    "ModifyAckDeadline": ("Subscriber", "subscription", None),
    "GetSubscription": ("Subscriber", "subscription", None),
    "Publish": ("Publisher", "topic", None),
}


def check_path(path: Any, kind: str) -> None:
    if not isinstance(path, str) or not re.fullmatch(rf"projects/[^/\s]+/{kind}s/[^/\s]+", path):
        raise ValueError(f"A Pub/Sub {kind} is 'projects/PROJECT/{kind}s/NAME', not {path!r}.")


class PubSubClient:
    def __init__(self, path: str, endpoint: str | None, timeout_seconds: float) -> None:
        self._api = require("google.pubsub_v1", "pubsub")
        self._grpc = require("grpc", "pubsub")
        #: What a future raises if it is not done within the time given to wait for it.
        self.timeout_error = self._grpc.FutureTimeoutError
        if not endpoint and (emulator := os.environ.get("PUBSUB_EMULATOR_HOST")):
            endpoint = f"http://{emulator.removeprefix('http://')}"
        scheme, _, address = (endpoint or "pubsub.googleapis.com:443").rpartition("://")
        address = address.rstrip("/")
        if scheme not in ("", "http", "https") or re.search(r"[@/?]", address):
            raise ValueError("A Pub/Sub endpoint is 'HOST:PORT', or 'http://HOST:PORT' for no TLS.")
        self.name = f"Pub/Sub {path} at {address}"
        self._path, self._seconds = path, max(timeout_seconds, 0.1)
        if scheme == "http":
            self._channel = self._grpc.insecure_channel(address, _OPTIONS)
            return
        transport = self._api.SubscriberClient.get_transport_class("grpc")
        try:
            self._channel = transport.create_channel(address, options=_OPTIONS)
        except require("google.auth.exceptions", "pubsub").GoogleAuthError:
            raise PermissionError(
                f"{self.name}: no usable credentials. Set GOOGLE_APPLICATION_CREDENTIALS."
            ) from None

    def start(self, method: str, seconds: float | None = None, **fields: Any) -> Any:
        """Begins a call, and returns its future."""
        service, field, reply = _METHODS[method]
        request = getattr(self._api, f"{method}Request").pb()(**{field: self._path}, **fields)
        parse = getattr(self._api, reply).pb().FromString if reply else None
        stub = self._channel.unary_unary(f"/google.pubsub.v1.{service}/{method}", None, parse)
        routing = [("x-goog-request-params", urllib.parse.urlencode({field: self._path}))]
        return stub.future(request.SerializeToString(), seconds or self._seconds, routing)

    def result(self, future: Any) -> Any:
        """Waits for a call. Raises `Transient` if another attempt may succeed."""
        try:
            return future.result()
        except self._grpc.RpcError as error:
            code, text = error.code().name, (error.details() or "")[:300]
        if code in _PASSING:
            cause = f"cannot be reached, or is failing ({code})"
            raise Transient(ConnectionError(f"{self.name} {cause}. Check the endpoint."))
        if code in ("PERMISSION_DENIED", "UNAUTHENTICATED"):
            raise PermissionError(f"{self.name}: {code}. Check the credentials and their roles.")
        if code == "NOT_FOUND":
            raise FileNotFoundError(f"{self.name} does not exist. Create it, or check the name.")
        raise ValueError(f"{self.name} refused a request ({code}): {text}")

    def call(self, method: str, **fields: Any) -> Any:
        return self.result(self.start(method, **fields))

    def close(self) -> None:
        self._channel.close()
