"""A folder of audio files as rows, each a whole clip."""

from __future__ import annotations

import math
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.audio.samples import positive
from tensorflow_io.python.ops.readers.media.audio import open_audio
from tensorflow_io.python.ops.readers.media.clips import Clips, files_and_labels
from tensorflow_io.python.ops.runtime import library
from tensorflow_io.python.ops.runtime.arguments import map_concealed

_AS_IN_FILE = -1


def audio_clips(
    pattern: Any, rate: Any, channels: Any, duration_seconds: Any, labels: Any
) -> Clips:
    if duration_seconds is not None and not 0 < duration_seconds < math.inf:
        raise ValueError(f"duration_seconds must be above zero, not {duration_seconds!r}.")
    channels = None if channels is None else positive(channels, "channels")
    urls, class_names, numbers = files_and_labels(pattern, labels)
    with tf.init_scope():
        wanted_rate = int(open_audio(urls[0], None)[2]) if rate is None else positive(rate, "rate")
    frames = None if duration_seconds is None else max(1, round(duration_seconds * wanted_rate))

    def read(locations: tf.Tensor) -> tf.Tensor:
        clips = library.ops.io_read_audio_clips(
            locations,
            rate=wanted_rate,
            channels=channels or _AS_IN_FILE,
            frames=frames or _AS_IN_FILE,
            convert_rate=rate is not None,
        )
        clips.set_shape([locations.shape[0], frames, channels])
        return clips

    clip_bytes = 4 * (frames or 0) * (channels or 1)
    columns = [tf.constant(map_concealed(urls))]
    return Clips(f"{len(urls)} audio files", columns, read, clip_bytes, class_names, numbers, urls)
