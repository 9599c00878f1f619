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
from tensorflow_io.python.ops.runtime.hints import DTypeLike, Filename
from tensorflow_io.python.sources.media import ffmpeg_audio, streams


class MediaTensors:
    @classmethod
    def from_audio(
        cls, filename: Filename, *, dtype: DTypeLike | None = None, **kwargs: object
    ) -> AudioIOTensor:
        """Opens an audio file of any format.

        Args:
            filename: A path or URL. It may be a string tensor.
            dtype: That of the file. It is needed only if `filename` is a tensor inside a graph.
            **kwargs: Accepted for programs of the old library, and ignored.

        Returns:
            A lazy `[samples, channels]`, which also has a `.rate`.

        Raises:
            FileNotFoundError: If there is no such file.
            ValueError: If the file is damaged or of another format, or an argument does not fit it.

        Examples:
            >>> tfio.IOTensor.from_audio("speech.wav")[:100].shape
            TensorShape([100, 1])
        """
        return AudioIOTensor(filename, dtype)

    @classmethod
    def from_ffmpeg(cls, filename: Filename, **kwargs: object) -> CollectionIOTensor:
        """Opens the streams of any file that FFmpeg reads.

        Args:
            filename: A path or URL.
            **kwargs: Accepted for programs of the old library, and ignored.

        Returns:
            A collection. `.keys` names the streams, and calling it with one gives a lazy tensor.

        Raises:
            FileNotFoundError: If there is no such file.
            ValueError: If the file is damaged or of another format, or an argument does not fit it.

        Examples:
            >>> tfio.IOTensor.from_ffmpeg("clip.mp4")("v:0")[0].shape
            TensorShape([64, 96, 3])
        """
        return stream_tensors(filename)

    @classmethod
    def graph(cls, dtype: DTypeLike) -> GraphTensors:
        """Gives the factories that need a dtype inside a graph, with that dtype set.

        Args:
            dtype: That of the samples in the file.

        Returns:
            An object with `from_audio`.

        Raises:
            TypeError: If `dtype` is no dtype.

        Examples:
            >>> names = tf.data.Dataset.from_tensor_slices(["speech.wav"])
            >>> starts = names.map(lambda name: tfio.IOTensor.graph(tf.int16).from_audio(name)[:99])
        """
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
