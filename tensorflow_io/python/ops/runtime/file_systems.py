"""Registers our URL schemes with TensorFlow. Importing this module does it."""

from __future__ import annotations

import atexit
import contextlib
import gc
import os
import threading
from typing import Any

import tensorflow as tf

from tensorflow_io.python import storage
from tensorflow_io.python.ops.runtime import library, workers
from tensorflow_io.python.ops.runtime.internals import file_io
from tensorflow_io.python.sources import file_system

# Asked for often enough to deserve our error, which lists what works, in place of TensorFlow's.
_REFUSED = ("wandb",)

_lock = threading.Lock()
_served: set[str] = set()
_is_directory = file_io.is_directory


def _serve(scheme: str) -> None:
    with _lock:
        # TensorFlow has gs:// already, and cannot replace a scheme.
        if scheme not in tf.io.gfile.get_registered_schemes():
            library.native.tfio_offer_scheme(scheme.encode())
            tf.experimental.register_filesystem_plugin(library.path)
            _served.add(scheme)


def _is_directory_or_raise(path: Any) -> bool:
    """What gfile.listdir and gfile.walk ask first. TensorFlow's own answers False to any error,
    which would report denied access as a missing folder, or as an empty one."""
    scheme, found, _ = os.fsdecode(path).partition("://")
    if not found or scheme not in _served:
        return _is_directory(path)
    try:
        return tf.io.gfile.stat(path).is_directory
    except tf.errors.NotFoundError:
        return False


def _finish_open_files() -> None:
    """Saves what destructors would save on a local disk. They run too late to reach Python."""
    outputs = {
        handle: output
        for handle, output in file_system.outputs.copy().items()
        if output.owner == os.getpid()
    }
    logs = {handle for handle, output in outputs.items() if file_system.is_log(output.url)}
    if logs:
        # A summary writer queues events of its own, and TensorFlow keeps no list of writers.
        for each in gc.get_objects():
            if issubclass(type(each), tf.summary.SummaryWriter):
                with contextlib.suppress(tf.errors.OpError, RuntimeError):
                    each.flush()
    # An uncaught exception has probably left other files half written.
    if workers.program_failed():
        for handle in outputs.keys() - logs:
            file_system.outputs.pop(handle, None)
            outputs[handle].abort()
    library.native.tfio_close_open_files()


for _scheme in (*storage.schemes(), *_REFUSED):
    _serve(_scheme)
storage.watch_schemes(_serve)
file_io.is_directory = _is_directory_or_raise
# Registered after the bridge's hook, so it runs before it.
atexit.register(_finish_open_files)
