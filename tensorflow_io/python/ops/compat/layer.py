"""experimental.IOLayer: a Keras layer that sends what passes through it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.compat.kafka_classes import send
from tensorflow_io.python.ops.runtime import errors
from tensorflow_io.python.ops.runtime.arguments import location
from tensorflow_io.python.ops.runtime.hints import Filename, Nest
from tensorflow_io.python.ops.text.text import write
from tensorflow_io.python.sources.streams.kafka import DEFAULT_SERVERS, Configuration


class IOLayer(tf.keras.layers.Layer):
    """A Keras layer that returns its input. Those from `text` and `kafka` also write it.

    Examples:
        >>> float(tfio.experimental.IOLayer()(tf.constant(2.0)))
        2.0
    """

    def call(self, inputs: Nest) -> Nest:
        """Returns its input. Keras calls this.

        Args:
            inputs: A batch.

        Returns:
            The same batch.

        Examples:
            >>> float(tfio.experimental.IOLayer().call(tf.constant(2.0)))
            2.0
        """
        return inputs

    def compute_output_shape(self, input_shape: Sequence[int | None]) -> Sequence[int | None]:
        """Says that the output has the shape of the input. Keras calls this.

        Args:
            input_shape: The shape of a batch.

        Returns:
            The same shape.

        Examples:
            >>> tfio.experimental.IOLayer().compute_output_shape((None, 3))
            (None, 3)
        """
        return input_shape

    def sync(self) -> None:
        """Does nothing, since a call of the layer returns only once its examples are stored.

        Examples:
            >>> tfio.experimental.IOLayer.text("outputs.csv").sync()
        """

    @classmethod
    def kafka(
        cls,
        topic: str,
        partition: int = 0,
        servers: str | None = None,
        configuration: Configuration = None,
    ) -> IOLayer:
        """Makes a layer that sends one Kafka message for each example.

        A message is the example's values joined by commas, with floats to six decimals.

        Args:
            topic: The name of the topic.
            partition: The number of the partition to send to.
            servers: The brokers, as "HOST:PORT" with commas between them. The default is on
                localhost.
            configuration: librdkafka's settings, as a dict or as "name=value" strings.

        Returns:
            The layer, which returns its input.

        Raises:
            tf.errors.OpError: From a call of the layer, if a message cannot be stored.

        Examples:
            >>> layer = tfio.experimental.IOLayer.kafka("events", servers="localhost:9092")
            >>> same = layer(tf.constant([[0.5, 1.5]]))
        """
        name, brokers = f"{topic}:{partition}", servers or DEFAULT_SERVERS
        return _SendingLayer(lambda lines: send(lines, name, brokers, configuration, None))

    @classmethod
    def text(cls, filename: Filename) -> IOLayer:
        r"""Makes a layer that writes one line for each example, to a file that it starts afresh.

        A line is the example's values joined by commas, with floats to six decimals.

        Args:
            filename: A path or URL. It may be a string tensor.

        Returns:
            The layer, which returns its input.

        Raises:
            OSError: If the store refuses, or cannot be reached.

        Examples:
            >>> same = tfio.experimental.IOLayer.text("outputs.csv")(tf.constant([[0.5, 1.5]]))
            >>> tf.io.read_file("outputs.csv").numpy()
            b'0.500000,1.500000\n'
        """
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
