"""A loopback TCP proxy that can make any server seem to die, stall and come back."""

import contextlib
import socket
import threading


class TcpProxy:
    """`mode` is "pass", "cut" (hangs up on everyone) or "stall" (swallows every byte)."""

    def __init__(self, upstream_port):
        self._upstream, self._mode, self._links = upstream_port, "pass", []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def set(self, mode):
        self._mode = mode
        while mode == "cut" and self._links:
            _end(self._links.pop())

    def cut_for(self, seconds):
        self.set("cut")
        threading.Timer(seconds, self.set, ["pass"]).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.set("cut")
        _end(self._listener)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client = self._listener.accept()[0]
                if self._mode == "cut":
                    _end(client)
                    continue
                server = socket.create_connection(("127.0.0.1", self._upstream))
                self._links += [client, server]
                for pair in (client, server), (server, client):
                    threading.Thread(target=self._copy, args=pair, daemon=True).start()

    def _copy(self, source, target):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                if self._mode == "pass":
                    target.sendall(data)
        _end(target)


def _end(link):
    with contextlib.suppress(OSError):
        link.shutdown(socket.SHUT_RDWR)
    link.close()
