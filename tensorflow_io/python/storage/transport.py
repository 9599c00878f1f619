"""One HTTP request: pooled connections, proxies, TLS, and failures as built-in errors."""

from __future__ import annotations

import base64
import dataclasses
import email.utils
import functools
import http.client
import os
import ssl
import urllib.parse
import urllib.request
from collections.abc import Iterator, Mapping
from typing import Any

import urllib3

from tensorflow_io.python.storage import quiet, settings
from tensorflow_io.python.storage.retries import Transient
from tensorflow_io.version import VERSION

_USER_AGENT = f"tensorflow-io/{VERSION}"
_CONNECTIONS_PER_HOST = 128
_NETWORK_ERRORS = (urllib3.exceptions.HTTPError, http.client.HTTPException, OSError)
_PROXY_VARIABLES = [f"{kind}_proxy" for kind in ("http", "https", "all", "no")]
_PROXY_VARIABLES += [name.upper() for name in _PROXY_VARIABLES]
_ERROR_BODY_BYTES = 16 << 10


@dataclasses.dataclass(frozen=True)
class Network:
    """How to reach a server. `stall_seconds` bounds each wait, not the whole transfer."""

    connect_seconds: float
    stall_seconds: float
    ca_file: str | None = None
    ca_folder: str | None = None
    verify: bool = True

    @staticmethod
    def from_environment(scheme: str, timeout_ms: float | None = None) -> Network:
        given = settings.of(scheme)
        seconds = (timeout_ms or 0) / 1000 or given.number("TFIO_TIMEOUT_SECONDS", 0) or 30
        bundle = given.first("CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE")
        return Network(min(seconds, 10), seconds, bundle)


class Response:
    """An answer whose body has yet to be read. Use it in a `with` block."""

    def __init__(self, raw: urllib3.BaseHTTPResponse, name: str) -> None:
        self._raw = raw
        self.name = name
        self.status = raw.status
        self.headers = raw.headers

    def __enter__(self) -> Response:
        return self

    def __exit__(self, *_: object) -> None:
        if getattr(self._raw, "length_remaining", None) == 0:
            self._raw.drain_conn()
        else:
            # A body that was read to its end has already given its connection back.
            self._raw.close()
        self._raw.release_conn()

    @property
    def length(self) -> int | None:
        text = self.headers.get("Content-Length", "")
        chunked = "chunked" in self.headers.get("Transfer-Encoding", "").lower()
        return int(text) if text.isdecimal() and not chunked else None

    @property
    def mtime(self) -> float:
        return parse_date(self.headers.get("Last-Modified", ""))

    def read(self, size: int) -> bytes:
        """Up to `size` bytes as they were sent; empty only at the true end of the body."""
        try:
            return self._raw.read(size, decode_content=False)
        except _NETWORK_ERRORS as error:
            failure = _translate(error, self.name)
        raise failure

    def chunks(self, size: int = 1 << 20) -> Iterator[bytes]:
        while chunk := self.read(size):
            yield chunk

    def read_all(self, limit: int) -> bytes:
        body = bytearray()
        for chunk in self.chunks(min(limit + 1, 1 << 20)):
            body += chunk
            if len(body) > limit:
                raise OSError(f"{self.name}: the server's answer is longer than {limit} bytes.")
        return bytes(body)

    def error_body(self) -> bytes:
        try:
            return self.read(_ERROR_BODY_BYTES)
        except Transient:
            return b""

    def error(self, detail: str = "", advice: str = "Check the credentials.") -> Exception:
        """The exception that this answer's status stands for."""
        status = f"HTTP {self.status} {detail or http.client.responses.get(self.status, '')}"
        status = status.strip()
        if self.status in (404, 410):
            return FileNotFoundError(f"{self.name}: not found ({status}).")
        if self.status in (401, 403, 407):
            return PermissionError(f"{self.name}: access denied ({status}). {advice}")
        if self.status in (408, 429) or (self.status >= 500 and self.status not in (501, 505)):
            wait = self.headers.get("Retry-After", "")
            return Transient(
                ConnectionError(f"{self.name}: the server is failing or busy ({status})."),
                wait_seconds=int(wait[:6]) if wait.isdecimal() else 0,
            )
        return OSError(f"{self.name}: the server refused the request ({status}).")


@quiet.unlogged()
def send(
    method: str,
    url: str,
    *,
    name: str,
    network: Network,
    headers: Mapping[str, str],
    body: Any = None,
) -> Response:
    """Sends one request, and follows no redirect. Errors speak of `name`, never of `url`."""
    try:
        parts = urllib.parse.urlsplit(url)
        if not parts.hostname:
            raise ValueError
        proxies = map(os.environ.get, _PROXY_VARIABLES)
        pool = _pool(parts.scheme, parts.hostname, parts.port, network, os.getpid(), *proxies)
        target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
        # The pool, unlike its manager, leaves `.` and `..` in an object's key alone.
        raw = pool.urlopen(
            method,
            url if pool.proxy and parts.scheme == "http" else target,
            body=body,
            headers={
                "User-Agent": _USER_AGENT,
                "Accept-Encoding": "identity",
                "Host": parts.netloc.encode("idna").decode(),
                **headers,
            },
            retries=False,
            redirect=False,
            assert_same_host=False,
            preload_content=False,
            decode_content=False,
        )
        return Response(raw, name)
    except (ValueError, http.client.InvalidURL):
        failure: Exception = ValueError(f"{name}: the host, the port or a header is malformed.")
    except _NETWORK_ERRORS as error:
        failure = _translate(error, name)
    raise failure


def parse_date(text: str) -> float:
    """Seconds since the epoch, or 0 for what is no HTTP date."""
    try:
        return email.utils.parsedate_to_datetime(text).timestamp()
    except (ValueError, OverflowError):
        return 0.0


def _proxy_for(scheme: str, host: str) -> str | None:
    proxies = urllib.request.getproxies()
    proxy = proxies.get(scheme) or proxies.get("all")
    if not proxy or urllib.request.proxy_bypass(host):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def basic_authorization(parts: urllib.parse.SplitResult) -> str:
    pair = urllib.parse.unquote_to_bytes(f"{parts.username}:{parts.password or ''}")
    return f"Basic {base64.b64encode(pair).decode()}"


# The process id is in the key because a forked child must not share its parent's sockets.
@functools.lru_cache(maxsize=64)
def _pool(
    scheme: str, host: str, port: int | None, network: Network, *_: object
) -> urllib3.HTTPConnectionPool:
    options: dict = {
        "maxsize": _CONNECTIONS_PER_HOST,
        "timeout": urllib3.Timeout(connect=network.connect_seconds, read=network.stall_seconds),
    }
    if scheme == "https":
        options["ssl_context"] = _tls_context(network)
        options["cert_reqs"] = "CERT_REQUIRED" if network.verify else "CERT_NONE"
    proxy = _proxy_for(scheme, f"{host}:{port}" if port else host)
    if proxy is None:
        return urllib3.PoolManager(**options).connection_from_host(host, port, scheme)
    parts = urllib.parse.urlsplit(proxy)
    login = {"Proxy-Authorization": basic_authorization(parts)} if parts.username else None
    manager = urllib3.ProxyManager(proxy, proxy_headers=login, **options)
    return manager.connection_from_host(host, port, scheme)


def _tls_context(network: Network) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=network.ca_file, capath=network.ca_folder)
    except OSError as error:
        raise _BadBundle(f"cannot load the CA bundle {network.ca_file}: {error}") from None
    if not network.verify:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    return context


class _BadBundle(OSError):
    pass


def _translate(error: BaseException, name: str) -> Exception:
    """Says what went wrong in our own words, since urllib3's may quote the URL."""
    causes = [error]
    for cause in causes:
        nested = (*cause.args, cause.__cause__)
        causes += [e for e in nested if isinstance(e, BaseException) and e not in causes]
    if isinstance(error, _BadBundle):
        return OSError(f"{name}: {error}")
    for cause in causes:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return OSError(
                f"{name}: the server's certificate is not trusted ({cause.verify_message}). "
                "To trust a private authority, set CURL_CA_BUNDLE to its PEM file."
            )
    reasons = [e.strerror for e in causes if isinstance(e, OSError) and e.strerror]
    reason = f" ({reasons[-1]})" if reasons else ""
    exceptions = urllib3.exceptions
    if isinstance(error, (exceptions.NewConnectionError, exceptions.ProxyError)):
        peer = "proxy" if isinstance(error, exceptions.ProxyError) else "server"
        refused = ConnectionError(f"{name}: cannot connect to the {peer}{reason}.")
        return Transient(refused, unreachable=True)
    if any(isinstance(e, (exceptions.TimeoutError, TimeoutError)) for e in causes):
        silent = TimeoutError(f"{name}: timed out waiting for the server.")
        return Transient(silent, unreachable=isinstance(error, exceptions.ConnectTimeoutError))
    return Transient(ConnectionError(f"{name}: the connection was cut short{reason}."))
