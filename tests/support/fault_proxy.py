"""A loopback HTTP proxy in front of one server, which counts, delays and breaks requests.

The Host header passes unchanged, so signatures stay valid.
"""

import asyncio
import collections
import contextlib
import re
import threading

from tests.support import processes

FAULTS = ("busy", "reset", "cut", "stall", "lost")


class FaultProxy:
    """`choose(method, target)` returns None or one of:

    busy: a 503.  reset: hangs up in mid-request.  lost: hangs up once the server has acted.
    cut: hangs up in mid-body.  stall: goes silent in mid-body.

    `requests` lists (method, target); `bytes_down` and `bytes_up` count bodies.
    """

    def __init__(self, upstream, *, latency=0.0):
        self.latency = latency
        self.choose = lambda method, target: None
        self.reset_counts()
        self._upstream = int(upstream.rpartition(":")[2])
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._server = self._run(
            asyncio.start_server(self._serve, "127.0.0.1", 0, backlog=512, limit=1 << 20)
        )
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"

    def reset_counts(self):
        self.requests, self.faults = [], collections.Counter()
        self.bytes_down = self.bytes_up = self.in_flight = self.most_in_flight = 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._run(self._close())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _close(self):
        self._server.close()
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _serve(self, *client):
        server = None
        with contextlib.suppress(OSError, EOFError, asyncio.CancelledError):
            while True:
                head = await client[0].readuntil(b"\r\n\r\n")
                if server is None or server[0].at_eof():
                    if server:
                        server[1].close()
                    server = await asyncio.open_connection(
                        "127.0.0.1", self._upstream, limit=1 << 20
                    )
                if not await self._exchange(head, client, server):
                    break
        for _, writer in filter(None, (client, server)):
            writer.close()

    async def _exchange(self, head, client, server):
        """Returns whether the connection goes on."""
        method, target, _ = head.decode("latin-1").split(" ", 2)
        self.requests.append((method, target))
        if fault := self.choose(method, target):
            self.faults[fault] += 1
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        if self.latency:
            await asyncio.sleep(self.latency)
        self.in_flight -= 1
        if fault == "busy":
            async for _ in _body(client[0], head):
                pass
            client[1].write(b"HTTP/1.1 503 Slow Down\r\nContent-Length: 0\r\n\r\n")
            return True
        if b"100-continue" in head:
            client[1].write(b"HTTP/1.1 100 Continue\r\n\r\n")
            head = re.sub(rb"(?i)expect: 100-continue\r\n", b"", head)
        if fault == "reset" and not _length(head):
            return client[1].transport.abort()
        server[1].write(head)
        async for piece in _body(client[0], head):
            if fault == "reset":
                server[1].write(piece[: len(piece) // 2])
                return client[1].transport.abort()
            self.bytes_up += len(piece)
            server[1].write(piece)
            await server[1].drain()
        head = await server[0].readuntil(b"\r\n\r\n")
        has_body = method != "HEAD" and head[9:12] not in (b"204", b"304") and _length(head) != 0
        if fault and fault != "lost" and has_body:
            piece = await anext(_body(server[0], head, until_close=True))
            client[1].write(head + piece[: len(piece) // 2])
            await client[1].drain()
        if fault == "stall":
            await client[0].read()
        if fault:
            return client[1].transport.abort()
        client[1].write(head)
        if has_body:
            async for piece in _body(server[0], head, until_close=True):
                self.bytes_down += len(piece)
                client[1].write(piece)
                await client[1].drain()
        return b"connection: close" not in head.lower()


def _length(head):
    match = re.search(rb"(?i)\r\ncontent-length: *(\d+)", head)
    return int(match[1]) if match else None


async def _body(reader, head, until_close=False):
    """The body as it is on the wire, in pieces."""
    left = _length(head)
    if left is None and b"transfer-encoding: chunked" in head.lower():
        while left != 0:
            line = await reader.readline()
            left = int(line.partition(b";")[0] or b"0", 16)
            yield line + await reader.readexactly(left + 2)
    while left is None and until_close and (piece := await reader.read(1 << 20)):
        yield piece
    while left:
        piece = await reader.readexactly(min(left, 1 << 20))
        left -= len(piece)
        yield piece


@contextlib.contextmanager
def latency_process(upstream, seconds):
    """Yields the URL of a delaying proxy that does not share this process's GIL."""
    child = processes.start_python(
        """
        import sys
        from tests.support.fault_proxy import FaultProxy
        print(FaultProxy(sys.argv[1], latency=float(sys.argv[2])).url, flush=True)
        sys.stdin.read()
        """,
        upstream,
        seconds,
    )
    try:
        yield child.stdout.readline().strip()
    finally:
        processes.finish(child)
