"""Logs in to a Pulsar broker once, to learn why it cannot be used.

The client takes a refused login for a broken connection, and tries again until it times out.
"""

from __future__ import annotations

import contextlib
import socket
import ssl
import struct

from tensorflow_io.python.sources.protobuf import fields_of

# The numbers of PulsarApi.proto. A command's type is also the number of the field that holds it.
_CONNECT, _ERROR = 2, 14
_CLIENT_VERSION, _AUTH_DATA, _PROTOCOL_VERSION, _AUTH_METHOD = 1, 3, 4, 5
_TYPE, _CAUSE = 1, 2
_AUTHENTICATION_ERROR, _AUTHORIZATION_ERROR = 3, 4
_PROTOCOL = 15
_NUMBER, _BYTES = 0, 2
_LONGEST_ANSWER = 1 << 20


def is_refused(
    address: tuple[str, int],
    context: ssl.SSLContext | None,
    method: str,
    secret: str,
    seconds: float,
) -> bool:
    """Whether the broker turns this login down. Raises OSError if it does not answer."""
    login = _field(_CLIENT_VERSION, b"tensorflow-io") + _field(_AUTH_DATA, secret.encode())
    login += _field(_PROTOCOL_VERSION, _PROTOCOL) + _field(_AUTH_METHOD, method.encode())
    command = _field(_TYPE, _CONNECT) + _field(_CONNECT, login)
    with contextlib.ExitStack() as stack:
        link = stack.enter_context(socket.create_connection(address, seconds))
        try:
            if context:
                link = stack.enter_context(context.wrap_socket(link, server_hostname=address[0]))
            # If the broker has hung up, the reason may still be there to read.
            with contextlib.suppress(ConnectionError, ssl.SSLEOFError):
                link.sendall(struct.pack(">II", len(command) + 4, len(command)) + command)
            reader = stack.enter_context(link.makefile("rb"))
            _, size = struct.unpack(">II", reader.read(8))
            answer = dict(fields_of(reader.read(min(size, _LONGEST_ANSWER))))
            cause = dict(fields_of(answer.get((_ERROR, _BYTES), b""))).get((_CAUSE, _NUMBER))
        except ssl.SSLError:
            # One kind is also a ValueError, yet the caller must see it as it is.
            raise
        except (struct.error, ValueError):
            raise ConnectionError("it did not answer as a broker does") from None
    return cause in (_AUTHENTICATION_ERROR, _AUTHORIZATION_ERROR)


def _field(number: int, value: int | bytes) -> bytes:
    if isinstance(value, int):
        return _varint(number << 3 | _NUMBER) + _varint(value)
    return _varint(number << 3 | _BYTES) + _varint(len(value)) + value


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)
