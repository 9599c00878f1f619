"""One audio file, as a lazy tensor or a dataset of its samples."""

from __future__ import annotations

import operator
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.api.tensors.column import TensorShapedIOTensor, _bound, _int64
from tensorflow_io.python.ops.pipeline.dataset import PlannedDataset
from tensorflow_io.python.ops.readers.media.audio import open_audio
from tensorflow_io.python.ops.runtime import library
from tensorflow_io.python.ops.runtime.arguments import (
    is_symbolic,
)
from tensorflow_io.python.ops.runtime.hints import DTypeLike, Filename

# Beyond either end of any file.
_FAR = 1 << 62


class AudioIOTensor(TensorShapedIOTensor):
    """An audio file as `[samples, channels]`, of which only the slices asked for are decoded.

    Args:
        filename: A path, URL or string tensor. The format is told by the content.
        dtype: That of the file, needed when `filename` is a traced tensor. It never converts, and
            `rate` and `shape` do not depend on it.

    Raises:
        FileNotFoundError: If there is no such file.
        ValueError: If the file is damaged or of another format, or an argument does not fit it.

    Examples:
        >>> sound = tfio.audio.AudioIOTensor("speech.flac")
        >>> int(sound.rate), sound[100:200].shape
        (16000, TensorShape([100, 1]))
    """

    def __init__(self, filename: Filename, dtype: DTypeLike | None = None) -> None:
        rows, self._shape, self._rate = open_audio(filename, dtype, check_dtype=False)
        super().__init__(rows)
        self._spec = rows.spec

    @property
    def shape(self) -> tf.Tensor:
        """`[samples, channels]`, as an int64 tensor."""
        return self._shape

    @property
    def rate(self) -> tf.Tensor:
        """Samples a second, as a scalar int32 tensor."""
        return self._rate

    def __repr__(self) -> str:
        shape, rate = (
            each if is_symbolic(each) else each.numpy() for each in (self.shape, self.rate)
        )
        return f"<AudioIOTensor: shape={shape}, dtype={self.dtype!s}, rate={rate}>"

    def _ids_of_slice(self, part: slice) -> Any:
        # Ids would take more memory than the samples, so the kernel applies the slice itself.
        start, stop, step = part.start, part.stop, 1 if part.step is None else _bound(part.step)
        far = tf.sign(_int64(step)) * _FAR if is_symbolic(step) else _FAR if step > 0 else -_FAR
        return slice(
            -far if start is None else _bound(start), far if stop is None else _bound(stop), step
        )

    def _gather(self, ids: Any) -> tf.Tensor:
        if not isinstance(ids, slice):
            if ids.shape != [1]:
                return super()._gather(ids)
            ids = slice(ids[0], ids[0] + 1, 1)
        bounds = map(_int64, (ids.start, ids.stop, ids.step))
        samples = library.reader("io_read_audio")(self._spec, *bounds, dtype=self.dtype)
        samples.set_shape(self._batch_spec.shape)
        return samples


class AudioIODataset(PlannedDataset):
    """The samples of an audio file of any format, each of shape `[channels]`.

    Args:
        filename: A path or URL. It may be a string tensor.
        dtype: That of the file. It is needed only if `filename` is a tensor inside a graph. Nothing
            is converted.

    Raises:
        FileNotFoundError: If there is no such file.
        ValueError: If the file is damaged or of another format, or an argument does not fit it.

    Examples:
        >>> next(iter(tfio.audio.AudioIODataset("speech.flac").batch(400))).shape
        TensorShape([400, 1])
    """

    def __init__(self, filename: Filename, dtype: DTypeLike | None = None) -> None:
        super().__init__(open_audio(filename, dtype)[0], operator.itemgetter(0))
