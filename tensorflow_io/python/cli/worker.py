"""tfio worker."""

from __future__ import annotations

import re
import socket
from typing import Any

import click

from tensorflow_io.python.cli import _service


@click.command(epilog=_service.WARNING)
@click.option("--dispatcher", required=True, metavar="HOST:PORT", help="It may start later.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    help="Any free one by default. An epoch ends only once a dead worker is back on its port.",
)
@click.option("--host", help="The name by which trainers reach this machine; by default its own.")
def command(dispatcher: str, port: int, host: str | None) -> None:
    """Run a worker of a tf.data service, and print its address.

    Example: tfio worker --dispatcher localhost:5050
    """
    found = re.fullmatch(r"(?:grpc://)?(([^/]+):\d+)", dispatcher)
    if not found:
        raise click.UsageError(f"--dispatcher takes HOST:PORT, not {dispatcher!r}.")
    local = found[2] in ("localhost", "127.0.0.1", "[::1]")
    host = host or (found[2] if local else socket.gethostname())

    def start(service: Any) -> tuple[Any, str]:
        config = service.WorkerConfig(found[1], f"{host}:%port%", port, heartbeat_interval_ms=1000)
        server = service.WorkerServer(config)
        return server, f"{host}:{server._server.bound_port()}"

    _service.serve(start)
