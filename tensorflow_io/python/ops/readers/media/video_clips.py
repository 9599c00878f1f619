"""Folders of videos as rows, each a clip of a few frames."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import tensorflow as tf

from tensorflow_io.python.ops.audio.samples import positive
from tensorflow_io.python.ops.readers.media.clips import Clips, files_and_labels
from tensorflow_io.python.ops.readers.media.video import checked_hwaccel, checked_size, read_frames
from tensorflow_io.python.ops.runtime import errors
from tensorflow_io.python.ops.runtime.arguments import map_concealed
from tensorflow_io.python.sources.media import video_access


def video_clips(
    pattern: Any, frames: Any, stride: Any, size: Any, step: Any, labels: Any, hwaccel: str | None
) -> Clips:
    frames, stride = positive(frames, "frames"), positive(stride, "stride")
    step = frames * stride if step is None else positive(step, "step")
    size, device = checked_size(size), checked_hwaccel(hwaccel)
    urls, class_names, numbers = files_and_labels(pattern, labels)
    with errors.opening():
        found = [(len(index), index.geometry.shape) for index in video_access.indexes_of(urls)]
    shapes = {(*size, 3)} if size else {shape for _, shape in found}
    shape = next(iter(shapes)) if len(shapes) == 1 else (None, None, 3)

    span = (frames - 1) * stride + 1
    starts = [np.arange(0, max(1, count - span + 1), step) for count, _ in found]
    videos = np.repeat(np.arange(len(urls)), [len(each) for each in starts])
    first_frames = np.concatenate(starts)
    locations = tf.constant(map_concealed(urls))
    counts = tf.constant([count for count, _ in found], tf.int64)

    def read(video: tf.Tensor, start: tf.Tensor) -> tf.Tensor:
        count = tf.gather(counts, video)
        wanted = start[:, None] + tf.range(frames, dtype=tf.int64) * stride
        wanted = tf.ensure_shape(tf.minimum(wanted, count[:, None] - 1), [start.shape[0], frames])
        return read_frames(tf.gather(locations, video), count, wanted, "v:0", size, device, shape)

    return Clips(
        f"clips of {len(urls)} videos",
        [tf.constant(videos, tf.int64), tf.constant(first_frames, tf.int64)],
        read,
        frames * max(map(math.prod, shapes)),
        class_names,
        np.array(numbers, np.int64)[videos] if numbers else [],
        urls,
        lambda clip: (videos[clip], first_frames[clip]),
    )
