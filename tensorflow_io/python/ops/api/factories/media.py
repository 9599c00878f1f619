"""The audio and video factories of IODataset."""

from __future__ import annotations

import operator
from collections.abc import Mapping, Sequence
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.api.capture import captured_frames
from tensorflow_io.python.ops.api.factories.sample_files import decoded_files
from tensorflow_io.python.ops.pipeline.dataset import PlannedDataset, Self
from tensorflow_io.python.ops.readers.codecs import Audio
from tensorflow_io.python.ops.readers.media import streams
from tensorflow_io.python.ops.readers.media.audio import open_audio
from tensorflow_io.python.ops.readers.media.audio_clips import audio_clips
from tensorflow_io.python.ops.readers.media.video_clips import video_clips

_ONLY_FIELD = operator.itemgetter(0)


class MediaFactories(PlannedDataset):
    @classmethod
    def from_audio(cls: type[Self], filename: Any, *, dtype: Any = None, **kwargs: Any) -> Self:
        """The samples of an audio file, each of shape `[channels]`. See `audio.AudioIOTensor`."""
        return cls(open_audio(filename, dtype)[0], _ONLY_FIELD)

    @classmethod
    def from_audio_files(
        cls: type[Self],
        pattern: Any,
        *,
        rate: int | None = None,
        channels: int | None = None,
        duration_seconds: float | None = None,
        labels: bool | Sequence[str] = False,
        on_bad_sample: str = "error",
    ) -> Self:
        """One float32 `[samples, channels]` clip for each file, whatever its format.

        Args:
            pattern: A folder, a glob, or a list of files, folders and globs.
            rate: The rate to resample to. Without it, every file must have that of the first.
            channels: How many to give. If a file has another number, each is their mean.
            duration_seconds: Cuts longer files, and pads shorter ones with silence.
            labels: Gives `(clip, int64 label)`, from the name of each file's folder. True numbers
                the names in sorted order, and a list in its own. The dataset that is returned has
                them as `.class_names`.
            on_bad_sample: "error", or "skip" to leave out a file that cannot be decoded.
        """
        # Checkpoints of b63f3bc fit only the other form, in which the reader itself decodes.
        if on_bad_sample != "error":
            codec = Audio(rate, channels, duration_seconds)
            return decoded_files(cls, pattern, codec, labels, on_bad_sample)
        return audio_clips(pattern, rate, channels, duration_seconds, labels).dataset(cls)

    @classmethod
    def from_ffmpeg(
        cls: type[Self],
        filename: Any,
        stream: Any,
        *,
        dtype: Any = None,
        hwaccel: str | None = None,
        **kwargs: Any,
    ) -> Self:
        """One stream of any file that FFmpeg reads.

        Args:
            filename: A path, URL or string tensor.
            stream: "v:0" for uint8 RGB frames `[h, w, 3]`, "a:0" for samples `[channels]`, "s:0"
                for the text of subtitles; other numbers for later streams.
            dtype: That of the audio, needed when `filename` is a traced tensor.
            hwaccel: A hardware video decoder, such as "videotoolbox".
            **kwargs: Ignored.
        """
        return cls(streams.stream_rows(filename, stream, dtype, hwaccel), _ONLY_FIELD)

    @classmethod
    def from_video_clips(
        cls: type[Self],
        pattern: Any,
        *,
        frames: int = 16,
        stride: int = 1,
        size: Sequence[int] | None = None,
        step: int | None = None,
        labels: bool | Sequence[str] = False,
        hwaccel: str | None = None,
    ) -> Self:
        """Cuts videos into uint8 RGB clips of shape `[frames, height, width, 3]`.

        Frames left over after a video's last whole clip are not used. A video too short for one
        clip gives one all the same, with its last frame repeated.

        Args:
            pattern: A folder, a glob, or a list of files, folders and globs.
            frames: How many frames a clip has.
            stride: From one frame of a clip to the next: 2 takes every other frame.
            size: `(height, width)` to scale to while decoding.
            step: From the start of one clip to the next. By default, `frames * stride`.
            labels: As in `from_audio_files`.
            hwaccel: A hardware decoder, such as "videotoolbox".
        """
        return video_clips(pattern, frames, stride, size, step, labels, hwaccel).dataset(cls)

    @classmethod
    def graph(cls, dtype: Any) -> GraphDatasets:
        """The factories that need a dtype while tracing, with that dtype."""
        return GraphDatasets(cls, dtype)


class GraphDatasets:
    """What `IODataset.graph(dtype)` gives."""

    def __init__(self, factories: type[MediaFactories], dtype: Any) -> None:
        self._factories, self._dtype = factories, tf.as_dtype(dtype)

    def from_audio(self, filename: Any, **kwargs: Any) -> MediaFactories:
        """`IODataset.from_audio`, for a file of this dtype."""
        return self._factories.from_audio(filename, **{**kwargs, "dtype": self._dtype})

    def from_ffmpeg(self, filename: Any, stream: Any, **kwargs: Any) -> MediaFactories:
        """`IODataset.from_ffmpeg`, for a stream of this dtype."""
        return self._factories.from_ffmpeg(filename, stream, **{**kwargs, "dtype": self._dtype})


class MediaStreams:
    """The live media of `experimental.IODataset.stream()`."""

    @classmethod
    def from_video_capture(
        cls,
        device: Any,
        *,
        format: str | None = None,
        options: Mapping[str, Any] | None = None,
        **kwargs: Any,
    ) -> tf.data.Dataset:
        """The raw frames of a camera, as strings: NV12 on macOS, and YUYV elsewhere.

        Args:
            device: Such as "/dev/video0", or "0" on macOS.
            format: FFmpeg's input device. By default, "avfoundation" on macOS and otherwise "v4l2".
            options: For that device, such as `{"video_size": "640x480"}`.
            **kwargs: Ignored.
        """
        return captured_frames(device, format, options)


class ExperimentalMediaFactories(MediaFactories):
    @classmethod
    def from_video(cls: type[Self], filename: Any, *, hwaccel: str | None = None) -> Self:
        """The frames of a video as strings of raw NV12, as stored. `from_ffmpeg` gives RGB."""
        return cls(streams.raw_video_rows(filename, hwaccel), _ONLY_FIELD)
