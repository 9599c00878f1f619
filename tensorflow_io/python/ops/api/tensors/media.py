"""The audio and video factories of IOTensor."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np
import tensorflow as tf

from tensorflow_io.python.ops.api.tensors.audio import AudioIOTensor
from tensorflow_io.python.ops.api.tensors.column import ColumnIOTensor
from tensorflow_io.python.ops.api.tensors.container import CollectionIOTensor
from tensorflow_io.python.ops.api.tensors.video import VideoIOTensor
from tensorflow_io.python.ops.readers.rows import open_rows
from tensorflow_io.python.ops.runtime import errors
from tensorflow_io.python.ops.runtime.arguments import is_symbolic, one_location, shown_name
from tensorflow_io.python.sources.media import ffmpeg_audio, streams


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


class FFmpegAudioIOTensor(ColumnIOTensor):
    """An audio stream as `[samples, channels]`. Opening it decodes it once, to count them."""

    def __init__(self, url: str, stream: str) -> None:
        rows = open_rows(ffmpeg_audio.NAME, {"url": url, "stream": stream, "count": True})
        super().__init__(rows)
        assert isinstance(rows.source, ffmpeg_audio.AudioStream)
        #: Samples a second.
        self.rate = np.int64(rows.source.rate)


def stream_tensors(filename: Any) -> CollectionIOTensor:
    url = one_location(filename)
    if is_symbolic(url):
        raise ValueError(
            "The streams of a file cannot be listed while tracing with a tensor for its name. Use "
            "tfio.video.VideoIOTensor or tfio.audio.AudioIOTensor."
        )

    def member(name: str) -> Any:
        if name.startswith("v"):
            return VideoIOTensor(url, stream=int(name[2:]))
        if name.startswith("a"):
            return FFmpegAudioIOTensor(url, name)
        return ColumnIOTensor(
            open_rows(streams.SUBTITLES, {"url": url, "stream": name, "count": True})
        )

    with errors.opening():
        names = streams.stream_names(url)
    members = {name: functools.partial(member, name) for name in names}
    return CollectionIOTensor(shown_name(url, ""), members)
