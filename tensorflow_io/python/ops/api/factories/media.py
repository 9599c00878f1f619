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
from tensorflow_io.python.ops.runtime.hints import DTypeLike, Filename, Filenames, Text

_ONLY_FIELD = operator.itemgetter(0)


class MediaFactories(PlannedDataset):
    @classmethod
    def from_audio(
        cls: type[Self], filename: Filename, *, dtype: DTypeLike | None = None, **kwargs: object
    ) -> Self:
        """Reads the samples of one audio file, of any format.

        Args:
            filename: A path or URL. It may be a string tensor.
            dtype: That of the file. It is needed only if `filename` is a tensor inside a graph.
            **kwargs: Accepted for programs of the old library, and ignored.

        Returns:
            A dataset of samples, each of shape `[channels]`.

        Raises:
            FileNotFoundError: If there is no such file.
            ValueError: If the file is damaged or of another format, or an argument does not fit it.

        Examples:
            >>> len(tfio.IODataset.from_audio("speech.wav"))
            16000
        """
        return cls(open_audio(filename, dtype)[0], _ONLY_FIELD)

    @classmethod
    def from_audio_files(
        cls: type[Self],
        pattern: Filenames,
        *,
        rate: int | None = None,
        channels: int | None = None,
        duration_seconds: float | None = None,
        labels: bool | Sequence[str] = False,
        on_bad_sample: str = "error",
    ) -> Self:
        """Reads each audio file of a folder as one float32 `[samples, channels]` clip.

        Args:
            pattern: A folder, a glob, or a list of files, folders and globs.
            rate: The rate to resample to. Without it, every file must have that of the first.
            channels: How many to give. If a file has another number, each is their mean.
            duration_seconds: Cuts longer files, and pads shorter ones with silence.
            labels: Gives `(clip, int64 label)`, from the name of each file's folder. True numbers
                the names in sorted order, and a list in its own. The dataset that is returned has
                them as `.class_names`.
            on_bad_sample: "error", or "skip" to leave out a file that cannot be decoded.

        Returns:
            A dataset of clips, or of `(clip, label)`.

        Raises:
            FileNotFoundError: If there is no such file.
            ValueError: If the file is damaged or of another format, or an argument does not fit it.

        Examples:
            >>> clips = tfio.IODataset.from_audio_files("sounds", rate=8000, labels=True)
            >>> clips.class_names, next(iter(clips))[0].shape
            (['no', 'yes'], TensorShape([8000, 1]))
        """
        # Checkpoints of b63f3bc fit only the other form, in which the reader itself decodes.
        if on_bad_sample != "error":
            codec = Audio(rate, channels, duration_seconds)
            return decoded_files(cls, pattern, codec, labels, on_bad_sample)
        return audio_clips(pattern, rate, channels, duration_seconds, labels).dataset(cls)

    @classmethod
    def from_ffmpeg(
        cls: type[Self],
        filename: Filename,
        stream: Text,
        *,
        dtype: DTypeLike | None = None,
        hwaccel: str | None = None,
        **kwargs: object,
    ) -> Self:
        """Reads one stream of any file that FFmpeg reads.

        Args:
            filename: A path, URL or string tensor.
            stream: "v:0" for uint8 RGB frames `[h, w, 3]`, "a:0" for samples `[channels]`, "s:0"
                for the text of subtitles; other numbers for later streams.
            dtype: That of the audio, needed when `filename` is a traced tensor.
            hwaccel: A hardware video decoder, such as "videotoolbox".
            **kwargs: Ignored.

        Returns:
            A dataset of frames `[height, width, 3]`, of samples `[channels]`, or of texts.

        Raises:
            FileNotFoundError: If there is no such file.
            ValueError: If the file is damaged or of another format, or an argument does not fit it.

        Examples:
            >>> next(iter(tfio.IODataset.from_ffmpeg("clip.mp4", "v:0"))).shape
            TensorShape([64, 96, 3])
        """
        return cls(streams.stream_rows(filename, stream, dtype, hwaccel), _ONLY_FIELD)

    @classmethod
    def from_video_clips(
        cls: type[Self],
        pattern: Filenames,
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

        Returns:
            A dataset of clips, or of `(clip, label)`.

        Raises:
            FileNotFoundError: If there is no such file.
            ValueError: If the file is damaged or of another format, or an argument does not fit it.

        Examples:
            >>> clips = tfio.IODataset.from_video_clips("clip.mp4", frames=16, size=(32, 32))
            >>> len(clips), next(iter(clips)).shape
            (3, TensorShape([16, 32, 32, 3]))
        """
        return video_clips(pattern, frames, stride, size, step, labels, hwaccel).dataset(cls)

    @classmethod
    def graph(cls, dtype: DTypeLike) -> GraphDatasets:
        """Gives the factories that need a dtype inside a graph, with that dtype set.

        Args:
            dtype: That of the samples in the file.

        Returns:
            An object with `from_audio` and `from_ffmpeg`.

        Raises:
            TypeError: If `dtype` is no dtype.

        Examples:
            >>> names = tf.data.Dataset.from_tensor_slices(["speech.wav"])
            >>> samples = names.flat_map(tfio.IODataset.graph(tf.int16).from_audio)
        """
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
        device: Filename,
        *,
        format: str | None = None,
        options: Mapping[str, str | int] | None = None,
        **kwargs: object,
    ) -> tf.data.Dataset:
        """Reads the raw frames of a camera.

        Args:
            device: Such as "/dev/video0", or "0" on macOS.
            format: FFmpeg's input device. By default, "avfoundation" on macOS and otherwise "v4l2".
            options: For that device, such as `{"video_size": "640x480"}`.
            **kwargs: Ignored.

        Returns:
            A dataset of strings. A frame is NV12 on macOS, and YUYV elsewhere.

        Raises:
            tf.errors.OpError: If the device cannot be opened. That shows when iteration starts.

        Examples:
            >>> streams = tfio.experimental.IODataset.stream()
            >>> test_card = streams.from_video_capture("testsrc=size=64x48", format="lavfi")
            >>> frame = next(iter(test_card))
        """
        return captured_frames(device, format, options)


class ExperimentalMediaFactories(MediaFactories):
    @classmethod
    def from_video(cls: type[Self], filename: Filename, *, hwaccel: str | None = None) -> Self:
        """Reads the frames of a video as they are stored. `from_ffmpeg` gives RGB instead.

        Args:
            filename: A path or URL. It may be a string tensor.
            hwaccel: A hardware video decoder, such as "videotoolbox".

        Returns:
            A dataset of strings, each a raw NV12 frame.

        Raises:
            FileNotFoundError: If there is no such file.
            ValueError: If the file is damaged or of another format, or an argument does not fit it.

        Examples:
            >>> frame = next(iter(tfio.experimental.IODataset.from_video("clip.mp4")))
            >>> tfio.experimental.image.decode_nv12(frame, [64, 96]).shape
            TensorShape([64, 96, 3])
        """
        return cls(streams.raw_video_rows(filename, hwaccel), _ONLY_FIELD)
