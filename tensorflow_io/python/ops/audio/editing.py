"""Finding silence, cutting it out, and fading. Each takes any number of other axes."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.audio.samples import as_written, centred, silence
from tensorflow_io.python.ops.runtime.hints import Integer, Number, TensorLike

_CURVES: dict[str, Callable[[tf.Tensor], tf.Tensor]] = {
    "linear": lambda x: x,
    "logarithmic": lambda x: tf.math.log1p(x) / math.log(2),
    "exponential": lambda x: tf.math.expm1(x) / (math.e - 1),
}


@as_written
def trim(input: TensorLike, axis: Integer, epsilon: Number, name: str | None = None) -> tf.Tensor:
    """Finds where the sound starts and stops.

    Args:
        input: The samples. There may be any number of other axes.
        axis: The axis of time.
        epsilon: The largest magnitude that counts as silence.
        name: A name for the op in a graph.

    Returns:
        int64 `[start, stop]` in place of `axis`. If all `n` samples are silent, that is `[n, n]`.

    Raises:
        ValueError: If there is no such axis.

    Examples:
        >>> tfio.audio.trim([0.0, 0.0, 0.9, 0.5, 0.0], axis=0, epsilon=0.1).numpy().tolist()
        [2, 4]
    """
    with tf.name_scope(name or "trim"):
        loud = _loud(input, axis, epsilon)
        count = tf.shape(loud, tf.int64)[-1]
        places = tf.range(count)
        start = tf.minimum(tf.reduce_min(tf.where(loud, places, count), -1), count)
        stop = tf.maximum(tf.reduce_max(tf.where(loud, places + 1, 0), -1), start)
        return _from_end(tf.stack([start, stop], -1), axis)


@as_written
def split(input: TensorLike, axis: Integer, epsilon: Number, name: str | None = None) -> tf.Tensor:
    """Finds the stretches of sound between silences.

    Args:
        input: The samples. There may be any number of other axes.
        axis: The axis of time.
        epsilon: The largest magnitude that counts as silence.
        name: A name for the op in a graph.

    Returns:
        int64 `[stretches, 2]` in place of `axis`, each a start and a stop. Rows with fewer
        stretches are padded with `[n, n]`, where `n` is the number of samples.

    Raises:
        ValueError: If there is no such axis.

    Examples:
        >>> tfio.audio.split([0.9, 0.0, 0.5, 0.5, 0.0], axis=0, epsilon=0.1).numpy().tolist()
        [[0, 1], [2, 4]]
    """
    with tf.name_scope(name or "split"):
        loud = _loud(input, axis, epsilon)
        count = tf.shape(loud, tf.int64)[-1]
        quiet = tf.zeros(tf.concat([tf.shape(loud)[:-1], [1]], 0), tf.bool)
        changes = tf.concat([quiet, loud], -1) != tf.concat([loud, quiet], -1)
        edges = _compact(tf.broadcast_to(tf.range(count + 1), tf.shape(changes)), changes, count)
        return _from_end(tf.stack([edges[..., ::2], edges[..., 1::2]], -1), axis, 2)


@as_written
def remix(
    input: TensorLike, axis: Integer, indices: TensorLike, name: str | None = None
) -> tf.Tensor:
    """Keeps only the samples that lie inside some stretches, in their original order.

    Args:
        input: The samples. There may be any number of other axes.
        axis: The axis of time.
        indices: What `split` gave, or one `[stretches, 2]` for every row.
        name: A name for the op in a graph.

    Returns:
        The samples that are kept. Rows that keep fewer are padded with silence.

    Raises:
        ValueError: If there is no such axis.

    Examples:
        >>> tfio.audio.remix([1, 2, 3, 4, 5], axis=0, indices=[[0, 1], [2, 4]]).numpy().tolist()
        [1, 3, 4]
    """
    with tf.name_scope(name or "remix"):
        values = _to_end(tf.convert_to_tensor(input), axis)
        bounds = tf.cast(tf.convert_to_tensor(indices), tf.int64)
        if bounds.shape.rank != 2:
            bounds = _to_end(bounds, axis, 2)
        shape = tf.shape(values, tf.int64)
        bounds = tf.broadcast_to(
            bounds, tf.concat([shape[:-1], tf.shape(bounds, tf.int64)[-2:]], 0)
        )
        bounds = tf.clip_by_value(bounds, 0, shape[-1])
        starts, stops = bounds[..., 0], tf.maximum(bounds[..., 0], bounds[..., 1])

        # A sample is inside an interval if more have started than stopped by then.
        rows, width = tf.reduce_prod(shape[:-1]), shape[-1] + 1
        offsets = tf.reshape(tf.range(rows) * width, tf.concat([shape[:-1], [1]], 0))
        steps = tf.math.unsorted_segment_sum(
            tf.stack([tf.ones_like(starts), -tf.ones_like(stops)]),
            tf.stack([starts, stops]) + offsets,
            rows * width,
        )
        inside = tf.cumsum(tf.reshape(steps, [rows, width]), 1)[:, :-1] > 0
        padding = tf.constant(silence(values.dtype), values.dtype)
        return _from_end(_compact(values, tf.reshape(inside, shape), padding), axis)


@as_written
def fade(
    input: TensorLike,
    fade_in: Integer,
    fade_out: Integer,
    mode: str,
    name: str | None = None,
    *,
    axis: Integer = 0,
) -> tf.Tensor:
    """Fades sound in and out.

    Args:
        input: Samples along `axis`. For `[batch, samples, channels]`, pass `axis=1`.
        fade_in: The length of the fade in, in samples.
        fade_out: The length of the fade out.
        mode: "linear", "logarithmic" or "exponential".
        name: A name for the ops.
        axis: The axis of time.

    Returns:
        float32 samples, in the same shape.

    Raises:
        ValueError: If the mode is unknown.

    Examples:
        >>> tfio.audio.fade(tf.ones([6]), 3, 3, "linear").numpy().tolist()
        [0.0, 0.5, 1.0, 1.0, 0.5, 0.0]
    """
    if mode not in _CURVES:
        raise ValueError(f"mode must be one of {list(_CURVES)}, not {mode!r}.")
    with tf.name_scope(name or "fade"):
        values = _to_end(centred(tf.convert_to_tensor(input)), axis)
        count = tf.shape(values, tf.int64)[-1]
        places = tf.range(count)

        def progress(start: Any, length: tf.Tensor) -> tf.Tensor:
            steps = tf.cast(tf.maximum(length - 1, 1), tf.float32)
            return tf.clip_by_value(tf.cast(places - start, tf.float32) / steps, 0, 1)

        rise, fall = tf.cast(fade_in, tf.int64), tf.cast(fade_out, tf.int64)
        rising = tf.where(places < rise, _CURVES[mode](progress(0, rise)), 1)
        falling = tf.where(
            places < count - fall, 1.0, _CURVES[mode](1 - progress(count - fall, fall))
        )
        return _from_end(values * (rising * falling), axis)


def _loud(input: Any, axis: Any, epsilon: Any) -> tf.Tensor:
    """Which samples are sound, with `axis` moved to the end."""
    samples = tf.convert_to_tensor(input)
    # The magnitude of the lowest integer does not fit its own dtype.
    dtype = samples.dtype if samples.dtype.is_floating else tf.float64
    threshold = tf.cast(tf.convert_to_tensor(epsilon, dtype_hint=dtype), dtype)
    return _to_end(tf.abs(centred(samples, dtype)) > threshold, axis)


def _compact(values: tf.Tensor, keep: tf.Tensor, padding: tf.Tensor) -> tf.Tensor:
    """Moves the kept values to the front of the last axis, which is cut to the longest row."""
    counts = tf.reshape(tf.reduce_sum(tf.cast(keep, tf.int64), -1), [-1])
    kept = tf.boolean_mask(tf.reshape(values, [-1]), tf.reshape(keep, [-1]))
    rows = tf.RaggedTensor.from_row_lengths(kept, counts, validate=False).to_tensor(padding)
    result = tf.reshape(rows, tf.concat([tf.shape(values)[:-1], tf.shape(rows)[1:]], 0))
    return tf.ensure_shape(result, values.shape[:-1].concatenate([None]))


def _order(tensor: tf.Tensor, axis: Any, count: int) -> Any:
    """The permutation that moves `count` axes, which stand in place of `axis`, to the end."""
    rank, known = tensor.shape.rank, tf.get_static_value(axis)
    if rank is not None and known is not None:
        places = rank - count + 1
        if not -places <= known < places:
            raise ValueError(f"There is no axis {known} in the shape {tensor.shape}.")
        moved = range(known % places, known % places + count)
        return [*(each for each in range(rank) if each not in moved), *moved]
    axes = tf.range(tf.rank(tensor))
    first = tf.cast(axis, tf.int32) % (tf.rank(tensor) - count + 1)
    return tf.concat([axes[:first], axes[first + count :], axes[first : first + count]], 0)


def _to_end(tensor: tf.Tensor, axis: Any, count: int = 1) -> tf.Tensor:
    return tf.transpose(tensor, _order(tensor, axis, count))


def _from_end(tensor: tf.Tensor, axis: Any, count: int = 1) -> tf.Tensor:
    order = _order(tensor, axis, count)
    if tf.is_tensor(order):
        return tf.transpose(tensor, tf.math.invert_permutation(order))
    return tf.transpose(tensor, [order.index(each) for each in range(len(order))])
