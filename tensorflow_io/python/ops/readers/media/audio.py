"""One audio file as rows of samples."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.audio.samples import stored_dtype
from tensorflow_io.python.ops.readers.rows import TableRows
from tensorflow_io.python.ops.runtime import errors, library, workers
from tensorflow_io.python.ops.runtime.arguments import (
    is_symbolic,
    map_concealed,
    one_location,
    shown_name,
)
from tensorflow_io.python.sources.base import Field

# As in core/audio/files.cc.
_BLOCK_BYTES = 1 << 20


def open_audio(
    filename: Any, dtype: Any, *, check_dtype: bool = True
) -> tuple[TableRows, tf.Tensor, tf.Tensor]:
    """The samples of a file, their shape and their rate.

    With `check_dtype=False`, a wrong `dtype` is an error only once samples are read.
    """
    found, eager = one_location(filename), tf.executing_eagerly()
    if dtype is None and not eager:
        if is_symbolic(found):
            raise ValueError(
                "The file name is a tensor, so the file's dtype cannot be learned while tracing. "
                "Pass dtype=, or use tfio.audio.decode, which gives float32 for any file."
            )
        with tf.init_scope():
            dtype = open_audio(found, None)[0].fields[0].dtype if tf.executing_eagerly() else None
    expected = 0 if eager else stored_dtype(dtype).as_datatype_enum
    workers.watch_interrupts()
    with errors.opening():
        spec, shape, rate, stored = library.reader("io_open_audio")(
            *map_concealed([found]),
            expected_dtype=expected if check_dtype else 0,
        )
    count, channels = shape.numpy().tolist() if eager else (shape[0], None)
    dtype = tf.as_dtype(int(stored) if eager else dtype)
    row_bytes = dtype.size * (channels or 2)
    fields = [Field("samples", dtype.name, (channels,))]
    name = shown_name(found, "the audio file")
    files = [] if is_symbolic(found) else [found]
    rows = TableRows(
        name, spec, fields, count, 1, row_bytes, _BLOCK_BYTES // row_bytes, files=files
    )
    return rows, shape, rate
