"""Decodes a whole video."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.runtime import bridge, errors


def decode_video(content: Any, index: Any = 0, name: str | None = None) -> tf.Tensor:
    """Decodes video stream number `index` of a file's bytes to uint8 RGB `[frames, h, w, 3]`."""
    spec = tf.TensorSpec([None, None, None, 3], tf.uint8)
    with errors.opening():
        return bridge.call("video.decode", [content, index], [spec], name=name)[0]
