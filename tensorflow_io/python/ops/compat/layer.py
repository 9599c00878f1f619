"""experimental.IOLayer: a Keras layer that sends what passes through it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.compat.kafka_classes import send
from tensorflow_io.python.ops.runtime import errors
from tensorflow_io.python.ops.runtime.arguments import location
from tensorflow_io.python.ops.text.text import write
from tensorflow_io.python.sources.streams.kafka import DEFAULT_SERVERS, Configuration


class IOLayer(tf.keras.layers.Layer):
    """Returns its input. The layers that its factories make also write it somewhere."""

    def call(self, inputs: Any) -> Any:
        return inputs

    def compute_output_shape(self, input_shape: Any) -> Any:
        return input_shape

    def sync(self) -> None:
        """Has nothing to wait for: a call returns only once its examples are stored."""

    @classmethod
    def kafka(
        cls,
        topic: str,
        partition: int = 0,
        servers: str | None = None,
        configuration: Configuration = None,
    ) -> IOLayer:
        """Sends one message for each example: its values joined by commas, floats to 6 decimals."""
        name, brokers = f"{topic}:{partition}", servers or DEFAULT_SERVERS
        return _SendingLayer(lambda lines: send(lines, name, brokers, configuration, None))

    @classmethod
    def text(cls, filename: Any) -> IOLayer:
        """Starts the file afresh, and writes one such line for each example."""
        url = location(filename)
        with errors.opening():
            write(url, "", append=False)
        return _SendingLayer(lambda lines: write(url, lines + "\n"))


class _SendingLayer(IOLayer):
    def __init__(self, send: Callable[[tf.Tensor], tf.Tensor]) -> None:
        super().__init__()
        # XLA cannot compile our op, and Keras would otherwise try to where there is a GPU.
        self.supports_jit = False
        self._send = send

    def call(self, inputs: Any) -> Any:
        values = tf.convert_to_tensor(inputs)
        texts = tf.as_string(values, precision=6 if values.dtype.is_floating else -1)
        rows = tf.reshape(texts, [tf.shape(texts)[0], tf.reduce_prod(tf.shape(texts)[1:])])
        with tf.control_dependencies([self._send(tf.strings.reduce_join(rows, 1, separator=","))]):
            return tf.identity(values)
