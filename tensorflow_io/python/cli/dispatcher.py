"""tfio dispatcher."""

from __future__ import annotations

from typing import Any

import click

from tensorflow_io.python.cli import _service


@click.command(epilog=_service.WARNING)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=5050, help="5050; 0 is any free one."
)
@click.option("--work-dir", metavar="URL", help="Keep jobs here, so that they outlive a restart.")
def command(port: int, work_dir: str | None) -> None:
    """Run the dispatcher of a tf.data service, and print its address.

    Example: tfio dispatcher --port 5050
    """

    def start(service: Any) -> tuple[Any, str]:
        config = service.DispatcherConfig(port, None, work_dir, fault_tolerant_mode=bool(work_dir))
        server = service.DispatchServer(config)
        return server, server.target

    _service.serve(start)
