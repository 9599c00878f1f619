"""The audio and video factories of IOTensor."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.api.tensors.audio import AudioIOTensor
from tensorflow_io.python.ops.api.tensors.container import CollectionIOTensor
from tensorflow_io.python.ops.readers.media.streams import stream_tensors


class MediaTensors:
    @classmethod
    def from_audio(cls, filename: Any, *, dtype: Any = None, **kwargs: Any) -> AudioIOTensor:
        """An audio file as `[samples, channels]`. See `audio.AudioIOTensor`."""
        return AudioIOTensor(filename, dtype)

    @classmethod
    def from_ffmpeg(cls, filename: Any, **kwargs: Any) -> CollectionIOTensor:
        """The streams of a media file: `.keys` names them, and `tensor("v:0")` gives one."""
        return stream_tensors(filename)

    @classmethod
    def graph(cls, dtype: Any) -> GraphTensors:
        """The factories that need a dtype while tracing, with that dtype."""
        return GraphTensors(dtype)


class GraphTensors:
    """What `IOTensor.graph(dtype)` gives."""

    def __init__(self, dtype: Any) -> None:
        self._dtype = tf.as_dtype(dtype)

    def from_audio(self, filename: Any, **kwargs: Any) -> AudioIOTensor:
        """`IOTensor.from_audio`, for a file of this dtype."""
        return AudioIOTensor(filename, self._dtype)
