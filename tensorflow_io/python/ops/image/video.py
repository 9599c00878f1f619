"""Decodes a whole video."""

from __future__ import annotations

import tensorflow as tf

from tensorflow_io.python.ops.runtime import bridge, errors
from tensorflow_io.python.ops.runtime.hints import Integer, Text


def decode_video(content: Text, index: Integer = 0, name: str | None = None) -> tf.Tensor:
    """Decodes a whole video that is in memory.

    Args:
        content: The bytes of a file, as a scalar string.
        index: The number of the video stream.
        name: A name for the op in a graph.

    Returns:
        uint8 `[frames, height, width, 3]`, in RGB.

    Raises:
        ValueError: If the file is damaged, or has no such stream.

    Examples:
        >>> tfio.experimental.ffmpeg.decode_video(tf.io.read_file("clip.mp4")).shape
        TensorShape([60, 64, 96, 3])
    """
    spec = tf.TensorSpec([None, None, None, 3], tf.uint8)
    with errors.opening():
        return bridge.call("video.decode", [content, index], [spec], name=name)[0]
