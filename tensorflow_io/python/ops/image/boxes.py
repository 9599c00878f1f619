"""Boxes with captions."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.runtime import bridge
from tensorflow_io.python.sources.images import captions  # noqa: F401  (registers a function)

# Those of tf.image.draw_bounding_boxes.
_COLORS = [
    *([1, 1, 0, 1], [0, 0, 1, 1], [1, 0, 0, 1], [0, 1, 0, 1], [0.5, 0, 0.5, 1]),
    *([0.5, 0.5, 0, 1], [0.5, 0, 0, 1], [0, 0, 0.5, 1], [0, 1, 1, 1], [1, 0, 1, 1]),
]


def draw_bounding_boxes(
    images: Any, boxes: Any, texts: Any = None, colors: Any = None, name: str | None = None
) -> tf.Tensor:
    """As `tf.image.draw_bounding_boxes`, with one of `texts` in each box's lower left corner."""
    images, boxes = tf.convert_to_tensor(images), tf.convert_to_tensor(boxes, tf.float32)
    colors = tf.convert_to_tensor([] if colors is None else colors, tf.float32)
    colors = tf.constant(_COLORS, tf.float32) if colors.shape.num_elements() == 0 else colors
    drawn = tf.image.draw_bounding_boxes(images, boxes, colors, name)
    texts = tf.convert_to_tensor([] if texts is None else texts, tf.string)
    if texts.shape.num_elements() == 0:
        return drawn
    shape, result = tf.shape(drawn), [tf.TensorSpec([None] * 3, tf.int32)]
    (numbers,) = bridge.call("image.captions", [shape[1:3], boxes, texts], result)
    inks = tf.gather(tf.cast(colors[:, : shape[3]], drawn.dtype), numbers % tf.shape(colors)[0])
    return tf.ensure_shape(tf.where(numbers[..., None] < 0, drawn, inks), images.shape)
