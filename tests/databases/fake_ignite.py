"""Enough of Ignite's thin-client protocol 1.7 for pyignite to store, scan and query.

SQL runs on SQLite. Set TFIO_TEST_IGNITE to HOST:PORT to run the tests on a real node instead.
"""

import contextlib
import functools
import io
import itertools
import os
import socketserver
import sqlite3
import struct
import threading
import zlib

PARTITIONS = 8
_NUMBERS = {3: "<i", 4: "<q", 6: "<d", 8: "<?"}
_STRING, _UUID, _BYTES, _WRAPPED, _NULL, _OBJECT = 9, 10, 12, 27, 101, 103


def _read(stream, layout):
    values = struct.unpack(layout, stream.read(struct.calcsize(layout)))
    return values[0] if len(values) == 1 else values


def _decode(stream):
    code = _read(stream, "<B")
    if code in _NUMBERS:
        return _read(stream, _NUMBERS[code])
    if code == _NULL:
        return None
    data = stream.read(_read(stream, "<i"))
    return data.decode() if code == _STRING else data


def _encode(value):
    if value is None:
        return bytes([_NULL])
    if isinstance(value, int | float):
        return (
            struct.pack("<Bq", 4, value) if isinstance(value, int) else struct.pack("<Bd", 6, value)
        )
    code, data = (_STRING, value.encode()) if isinstance(value, str) else (_BYTES, value)
    return struct.pack("<Bi", code, len(data)) + data


def _java_hash(text):
    value = functools.reduce(lambda total, letter: (31 * total + ord(letter)) % 2**32, text, 0)
    return value - (value >> 31 << 32)


class FakeIgnite(socketserver.ThreadingTCPServer):
    """With `empty_pages`, every other page has no rows."""

    daemon_threads, block_on_close = True, False

    def __init__(self, login=None, tls=None):
        super().__init__(("127.0.0.1", 0), _Session)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.login, self.empty_pages, self.sessions = login, False, set()
        self.caches, self.types, self.lock = {}, {}, threading.Lock()
        self.sql = sqlite3.connect(":memory:", check_same_thread=False, isolation_level=None)
        self.port = self.server_address[1]
        self.address = f"127.0.0.1:{self.port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


@functools.cache
def address():
    """Of a server that lasts as long as this process."""
    return os.environ.get("TFIO_TEST_IGNITE") or FakeIgnite().address


@contextlib.contextmanager
def client(at=None, **options):
    import pyignite

    host, port = (at or address()).split(":")
    link = pyignite.Client(partition_aware=False, **options)
    with link.connect(host, int(port)):
        yield link


class _Session(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        self.cursors, self.pages = [None], itertools.count()
        self.server.sessions.add(self)
        with contextlib.suppress(OSError, struct.error):
            if self._handshake(self._receive()):
                while True:
                    self._answer(self._receive())

    def finish(self):
        self.server.sessions.remove(self)
        super().finish()

    def _receive(self):
        return io.BytesIO(self.rfile.read(_read(self.rfile, "<i")))

    def _send(self, data):
        self.wfile.write(struct.pack("<i", len(data)) + data)

    def _handshake(self, request):
        request.read(8)
        _decode(request)
        login = (
            (_decode(request), _decode(request)) if request.getvalue()[request.tell() :] else None
        )
        if self.server.login not in (None, login):
            refusal = _encode("The user name or password is incorrect") + struct.pack("<i", 2000)
            return self._send(struct.pack("<Bhhh", 0, 1, 7, 0) + refusal)
        self._send(b"\1" + _encode(b"\0") + bytes([_UUID, *range(16)]))
        return True

    def _answer(self, request):
        code, number = _read(request, "<hq")
        try:
            with self.server.lock:
                body = struct.pack("<h", 0) + getattr(self, f"_op_{code}")(request)
        except KeyError as error:
            body = struct.pack("<hi", 1, 1000) + _encode(f"Cache does not exist [cacheId= {error}]")
        except sqlite3.Error as error:
            body = struct.pack("<hi", 1, 1) + _encode(f"Failed to parse query. {error}")
        self._send(struct.pack("<q", number) + body)

    def _open(self, rows, size, heading=b""):
        self.cursors.append((rows, size))
        cursor = len(self.cursors) - 1
        return struct.pack("<q", cursor) + heading + self._page(cursor)

    def _page(self, cursor):
        rows, size = self.cursors[cursor]
        size = 0 if self.server.empty_pages and next(self.pages) % 2 else size
        page, rows[:size] = rows[:size], []
        return struct.pack("<i", len(page)) + b"".join(page) + bytes([bool(rows)])

    def _op_1052(self, request):
        """Get or create a cache."""
        self.server.caches.setdefault(_java_hash(_decode(request)), {})
        return b""

    def _op_1001(self, request):
        """Put."""
        cache = self.server.caches[_read(request, "<iB")[0]]
        key, value = _encode(_decode(request)), request.read()
        if value[0] == _OBJECT:
            value = struct.pack("<Bi", _WRAPPED, len(value)) + value + bytes(4)
        cache[key] = value
        return b""

    def _op_1101(self, request):
        """The partitions of a cache."""
        _, cache = _read(request, "<ii")
        node = bytes([_UUID, *range(16)]) + struct.pack(
            f"<{PARTITIONS + 1}i", PARTITIONS, *range(PARTITIONS)
        )
        return struct.pack("<qii?iiii", 1, 0, 1, True, 1, cache, 0, 1) + node

    def _op_2000(self, request):
        """Scan."""
        cache, _, _, size, partition, _ = _read(request, "<iBBii?")
        entries = self.server.caches[cache].items()
        rows = [k + v for k, v in entries if partition in (-1, zlib.crc32(k) % PARTITIONS)]
        return self._open(rows, size)

    def _op_2001(self, request):
        """The next page."""
        return self._page(_read(request, "<q"))

    _op_2005 = _op_2001

    def _op_2004(self, request):
        """SQL."""
        request.read(5)
        _decode(request)
        size, _ = _read(request, "<ii")
        sql = _decode(request)
        arguments = [_decode(request) for _ in range(_read(request, "<i"))]
        cursor = self.server.sql.execute(sql, arguments)
        names = [each[0] for each in cursor.description or [("UPDATED",)]]
        heading = struct.pack("<i", len(names))
        heading += b"".join(map(_encode, names)) if request.read()[-1] else b""
        return self._open([b"".join(map(_encode, row)) for row in cursor], size, heading)

    def _op_3002(self, request):
        """Get a binary type."""
        known = self.server.types.get(request.read(4))
        return b"\1" + known if known else b"\0"

    def _op_3003(self, request):
        """Put a binary type."""
        described = request.read()
        self.server.types[described[:4]] = described
        return b""
