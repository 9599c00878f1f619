"""The names that the old library kept under `tfio.experimental`."""

from typing import TYPE_CHECKING

from tensorflow_io.python import lazy as _lazy

if TYPE_CHECKING:
    from tensorflow_io.experimental import ffmpeg, streaming
    from tensorflow_io.python.ops.io_dataset import ExperimentalIODataset as IODataset
    from tensorflow_io.python.ops.io_tensor import IOTensor
    from tensorflow_io.python.ops.streams.layer import IOLayer

__all__ = ["IODataset", "IOLayer", "IOTensor", "ffmpeg", "streaming"]

__getattr__, __dir__ = _lazy.exports(
    __name__,
    {
        "IODataset": ".python.ops.io_dataset:ExperimentalIODataset",
        "IOLayer": ".python.ops.streams.layer:IOLayer",
        "IOTensor": ".python.ops.io_tensor:IOTensor",
        "ffmpeg": ".experimental.ffmpeg",
        "streaming": ".experimental.streaming",
    },
)
