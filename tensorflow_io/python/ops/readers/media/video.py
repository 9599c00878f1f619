"""Frames of a video, by number."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.audio.samples import positive
from tensorflow_io.python.ops.runtime import bridge
from tensorflow_io.python.sources.media import containers


def checked_size(size: Any) -> list[int]:
    """(height, width), or nothing for None."""
    if size is not None and (not hasattr(size, "__len__") or len(size) != 2):
        raise ValueError(f"size is (height, width), not {size!r}.")
    return [] if size is None else [positive(each, "Each of size") for each in size]


def checked_hwaccel(hwaccel: str | None) -> str:
    if hwaccel is not None:
        containers.accelerator(hwaccel)
    return hwaccel or ""


def read_frames(
    locations: Any,
    counts: Any,
    numbers: Any,
    stream: str,
    size: list[int],
    hwaccel: str,
    shape: Any,
) -> tf.Tensor:
    """See "video.frames" in sources/media/video_access.py. `shape` is that of one frame."""
    arguments = [locations, counts, numbers, stream, tf.constant(size, tf.int64), hwaccel]
    spec = tf.TensorSpec([*numbers.shape, *shape], tf.uint8)
    return bridge.call("video.frames", arguments, [spec], effect="read")[0]
