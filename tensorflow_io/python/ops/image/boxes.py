"""Boxes with captions."""

from __future__ import annotations

import tensorflow as tf

from tensorflow_io.python.ops.runtime import bridge
from tensorflow_io.python.ops.runtime.hints import TensorLike
from tensorflow_io.python.sources.images import captions  # noqa: F401  (registers a function)

# Those of tf.image.draw_bounding_boxes.
_COLORS = [
    *([1, 1, 0, 1], [0, 0, 1, 1], [1, 0, 0, 1], [0, 1, 0, 1], [0.5, 0, 0.5, 1]),
    *([0.5, 0.5, 0, 1], [0.5, 0, 0, 1], [0, 0, 0.5, 1], [0, 1, 1, 1], [1, 0, 1, 1]),
]


def draw_bounding_boxes(
    images: TensorLike,
    boxes: TensorLike,
    texts: TensorLike | None = None,
    colors: TensorLike | None = None,
    name: str | None = None,
) -> tf.Tensor:
    """Draws boxes as `tf.image.draw_bounding_boxes` does, each with a caption.

    Args:
        images: Floats of the shape `[batch, height, width, channels]`.
        boxes: `[batch, boxes, 4]`. Each is `[top, left, bottom, right]`, from 0 to 1.
        texts: A caption for each box, which goes into its lower left corner.
        colors: RGBA colours, which the boxes take in turn.
        name: A name for the op in a graph.

    Returns:
        The pictures with the boxes.

    Raises:
        tf.errors.InvalidArgumentError: If a shape does not fit.

    Examples:
        >>> drawn = tfio.experimental.image.draw_bounding_boxes(
        ...     tf.zeros([1, 64, 64, 3]), [[[0.1, 0.1, 0.9, 0.9]]], texts=["cat"]
        ... )
    """
    pictures, boxes = tf.convert_to_tensor(images), tf.convert_to_tensor(boxes, tf.float32)
    palette = tf.convert_to_tensor([] if colors is None else colors, tf.float32)
    palette = tf.constant(_COLORS, tf.float32) if palette.shape.num_elements() == 0 else palette
    drawn = tf.image.draw_bounding_boxes(pictures, boxes, palette, name)
    words = tf.convert_to_tensor([] if texts is None else texts, tf.string)
    if words.shape.num_elements() == 0:
        return drawn
    shape, result = tf.shape(drawn), [tf.TensorSpec([None] * 3, tf.int32)]
    (numbers,) = bridge.call("image.captions", [shape[1:3], boxes, words], result)
    inks = tf.gather(tf.cast(palette[:, : shape[3]], drawn.dtype), numbers % tf.shape(palette)[0])
    return tf.ensure_shape(tf.where(numbers[..., None] < 0, drawn, inks), pictures.shape)
