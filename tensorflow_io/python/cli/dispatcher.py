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
@click.option(
    "--worker-timeout",
    type=click.FloatRange(0.1),
    default=60,
    metavar="SECONDS",
    help="Give up on a worker that is silent for this long; 60 by default.",
)
def command(port: int, work_dir: str | None, worker_timeout: float) -> None:
    """Run the dispatcher of a tf.data service, and print its address."""

    def start(service: Any) -> tuple[Any, str]:
        config = service.DispatcherConfig(
            port=port,
            work_dir=work_dir,
            fault_tolerant_mode=bool(work_dir),
            worker_timeout_ms=round(worker_timeout * 1000),
            # This is also how often it looks for silent workers.
            job_gc_check_interval_ms=round(worker_timeout * 250),
        )
        server = service.DispatchServer(config)
        return server, server.target

    _service.serve(start)
