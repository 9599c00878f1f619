"""The names that the old library kept under `tfio.experimental`."""

from typing import TYPE_CHECKING

from tensorflow_io.python import lazy as _lazy

if TYPE_CHECKING:
    from tensorflow_io.experimental import (
        color,
        columnar,
        elasticsearch,
        ffmpeg,
        filesystem,
        filter,
        image,
        mongodb,
        serialization,
        streaming,
        text,
    )
    from tensorflow_io.experimental.filesystem import oss
    from tensorflow_io.python.ops.api.io_dataset import ExperimentalIODataset as IODataset
    from tensorflow_io.python.ops.api.io_tensor import IOTensor
    from tensorflow_io.python.ops.compat.layer import IOLayer

__all__ = [
    "IODataset",
    "IOLayer",
    "IOTensor",
    "color",
    "columnar",
    "elasticsearch",
    "ffmpeg",
    "filesystem",
    "filter",
    "image",
    "mongodb",
    "oss",
    "serialization",
    "streaming",
    "text",
]

__getattr__, __dir__ = _lazy.exports(
    __name__,
    {
        "IODataset": ".python.ops.api.io_dataset:ExperimentalIODataset",
        "IOLayer": ".python.ops.compat.layer:IOLayer",
        "IOTensor": ".python.ops.api.io_tensor:IOTensor",
        "color": ".experimental.color",
        "columnar": ".experimental.columnar",
        "elasticsearch": ".experimental.elasticsearch",
        "ffmpeg": ".experimental.ffmpeg",
        "filesystem": ".experimental.filesystem",
        "filter": ".experimental.filter",
        "image": ".experimental.image",
        "mongodb": ".experimental.mongodb",
        "oss": ".experimental.filesystem:oss",
        "serialization": ".experimental.serialization",
        "streaming": ".experimental.streaming",
        "text": ".experimental.text",
    },
)
