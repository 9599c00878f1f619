"""A video as a lazy tensor of frames."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.api.tensors.column import LazyTensor, RowIndexError, dataset_of
from tensorflow_io.python.ops.readers.media.video import checked_hwaccel, checked_size, read_frames
from tensorflow_io.python.ops.readers.rows import TensorRows
from tensorflow_io.python.ops.runtime import bridge, errors
from tensorflow_io.python.ops.runtime.arguments import (
    is_symbolic,
    map_concealed,
    one_location,
    shown_name,
)
from tensorflow_io.python.ops.runtime.hints import Filename, Number, TensorLike

# Times are often worked out in float32, and no two frames are this close.
_SLACK_SECONDS = 1e-5
_FRAMES_PER_ITERATION = 8


class VideoIOTensor(LazyTensor):
    """A video as uint8 RGB `[frames, height, width, 3]`, upright and in the order shown.

    Opening reads through the file once to index it. After that, only the frames asked for, and
    those that they depend on, are decoded.

    Args:
        filename: A path, URL or string tensor.
        stream: Which video stream, if there are several.
        size: `(height, width)` to scale frames to while decoding.
        hwaccel: A hardware decoder, such as "videotoolbox".

    Raises:
        FileNotFoundError: If there is no such file.
        ValueError: If the file is damaged or of another format, or an argument does not fit it.

    Examples:
        >>> video = tfio.video.VideoIOTensor("clip.mp4")
        >>> len(video), video[10:14].shape
        (60, TensorShape([4, 64, 96, 3]))
    """

    def __init__(
        self,
        filename: Filename,
        *,
        stream: int = 0,
        size: Sequence[int] | None = None,
        hwaccel: str | None = None,
    ) -> None:
        found = one_location(filename)
        self._name, self._location = shown_name(found, "the video"), map_concealed([found])[0]
        self._options = f"v:{stream}", checked_size(size), checked_hwaccel(hwaccel)
        with errors.opening():
            self._times, shape = bridge.call(
                "video.open",
                [self._location, self._options[0]],
                [tf.TensorSpec([None], tf.float64), tf.TensorSpec([3], tf.int64)],
                effect="read",
            )
        eager = tf.executing_eagerly()
        self._count = len(self._times) - 1 if eager else tf.size(self._times, tf.int64) - 1
        sizes: Any = self._options[1] or (shape.numpy().tolist()[:2] if eager else [None, None])
        self._batch_spec = tf.TensorSpec([None, *sizes, 3], tf.uint8)

    @property
    def timestamps(self) -> tf.Tensor:
        """When each frame is first shown, in float64 seconds from the first frame."""
        return self._times[:-1]

    @property
    def duration_seconds(self) -> tf.Tensor:
        """When the last frame ends."""
        return self._times[-1]

    @property
    def rate(self) -> tf.Tensor:
        """Frames a second, on average."""
        return tf.cast(self._count, tf.float64) / self.duration_seconds

    def index_at(self, seconds: TensorLike) -> tf.Tensor:
        """Finds the frame that is on show at a time.

        Args:
            seconds: A time from the first frame, or an array of them.

        Returns:
            The number of the frame for each time.

        Raises:
            IndexError: If the video shows no frame then.

        Examples:
            >>> int(tfio.video.VideoIOTensor("clip.mp4").index_at(1.0))
            25
        """
        seconds = _float64(seconds)
        inside = tf.reduce_all((seconds >= 0) & (seconds < self.duration_seconds))
        cause = f"{self._name} shows no frame at"
        if not is_symbolic(inside) and not inside:
            message = f"{cause} {seconds.numpy()} s. It lasts {self.duration_seconds.numpy()} s."
            raise RowIndexError(None, None, message)
        with tf.control_dependencies([tf.debugging.Assert(inside, [cause, seconds])]):
            return self._shown_before(seconds + _SLACK_SECONDS) - 1

    def at(self, seconds: TensorLike) -> tf.Tensor:
        """Decodes the frame that is on show at a time.

        Args:
            seconds: A time from the first frame, or an array of them.

        Returns:
            A frame for each time.

        Raises:
            IndexError: If the video shows no frame then.

        Examples:
            >>> tfio.video.VideoIOTensor("clip.mp4").at([0.0, 1.5]).shape
            TensorShape([2, 64, 96, 3])
        """
        numbers = self.index_at(seconds)
        frames = self._read(tf.reshape(numbers, [-1]))
        result = tf.reshape(frames, tf.concat([tf.shape(numbers), tf.shape(frames)[1:]], 0))
        return tf.ensure_shape(result, numbers.shape.concatenate(frames.shape[1:]))

    def between(self, start_seconds: Number, stop_seconds: Number) -> tf.Tensor:
        """Decodes the frames of a stretch of time.

        Args:
            start_seconds: The earliest timestamp to include.
            stop_seconds: The timestamp to stop before.

        Returns:
            `[frames, height, width, 3]`.

        Raises:
            tf.errors.OpError: If the data is damaged, or is not of this format.

        Examples:
            >>> len(tfio.video.VideoIOTensor("clip.mp4").between(1.0, 2.0))
            25
        """
        start, stop = (
            self._shown_before(_float64(each) - _SLACK_SECONDS)
            for each in (start_seconds, stop_seconds)
        )
        return self[start:stop]

    def to_dataset(self) -> tf.data.Dataset:
        """Gives the frames one at a time.

        Returns:
            An `IODataset` of known length, which can be shuffled as a whole.

        Examples:
            >>> len(tfio.video.VideoIOTensor("clip.mp4").to_dataset())
            60
        """
        if is_symbolic(self._count):
            return tf.data.Dataset.range(self._count).map(
                lambda number: self._gather(number[None])[0]
            )
        rows = TensorRows(self._name, [tf.range(self._count, dtype=tf.int64)])
        rows.row_bytes, rows.is_cheap = math.prod(self._batch_spec.shape[1:]), False
        return dataset_of(rows, lambda parts: self._gather(parts[0]))

    def __iter__(self) -> Any:
        for start in range(0, len(self), _FRAMES_PER_ITERATION):
            yield from self[start : start + _FRAMES_PER_ITERATION]

    def _shown_before(self, seconds: tf.Tensor) -> tf.Tensor:
        counts = tf.searchsorted(self.timestamps, tf.reshape(seconds, [-1]), out_type=tf.int64)
        return tf.reshape(counts, tf.shape(seconds))

    def _gather(self, ids: tf.Tensor) -> tf.Tensor:
        counts = [tf.cast(self._count, tf.int64)]
        shape = self._batch_spec.shape[1:]
        return read_frames([self._location], counts, ids[None], *self._options, shape)[0]


def _float64(value: Any) -> tf.Tensor:
    return tf.cast(tf.convert_to_tensor(value, dtype_hint=tf.float64), tf.float64)
