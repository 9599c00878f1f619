"""What `worker` and `dispatcher` share."""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable
from typing import Any

import click

from tensorflow_io.python.extras import require

WARNING = (
    "TensorFlow listens on every network interface, with no authentication or encryption. Whoever "
    "can reach the port can run code and read data as this user: keep it behind a firewall."
)


def serve(start: Callable[[Any], tuple[Any, str]]) -> None:
    """Runs the server that `start(tf.data.experimental.service)` gives, until a signal ends it."""
    click.echo(f"tfio: warning: {WARNING}", err=True)
    # Importing TensorFlow after our package is what loads our ops.
    tf = require("tensorflow", "tensorflow-cpu")
    # A worker waits for its dispatcher in C++, where Python's own handler would never run.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        server, address = start(tf.data.experimental.service)
    except (tf.errors.OpError, RuntimeError) as error:
        raise OSError(f"The server did not start; is its port free? ({error})") from None
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    click.echo(address)
    stop.wait()
    server.stop()
