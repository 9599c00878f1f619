"""Datasets and file systems for TensorFlow."""

from typing import TYPE_CHECKING

from tensorflow_io import version
from tensorflow_io.python import lazy as _lazy
from tensorflow_io.python import startup as _startup

if TYPE_CHECKING:
    from tensorflow_io import audio, bigtable, experimental, genome, image, storage, text, video
    from tensorflow_io.python.ops.api.io_dataset import IODataset
    from tensorflow_io.python.ops.api.io_tensor import IOTensor
    from tensorflow_io.python.ops.api.mix import mix
    from tensorflow_io.python.ops.api.read import read
    from tensorflow_io.python.ops.api.write import write
    from tensorflow_io.python.ops.pipeline.explaining import explain
    from tensorflow_io.python.ops.training.fit import fit
    from tensorflow_io.python.plan.position import Position

__all__ = [
    "IODataset",
    "IOTensor",
    "Position",
    "audio",
    "bigtable",
    "experimental",
    "explain",
    "fit",
    "genome",
    "image",
    "mix",
    "read",
    "storage",
    "text",
    "version",
    "video",
    "write",
]
__version__ = version.VERSION

__getattr__, __dir__ = _lazy.exports(
    __name__,
    {
        "IODataset": ".python.ops.api.io_dataset:IODataset",
        "IOTensor": ".python.ops.api.io_tensor:IOTensor",
        "Position": ".python.plan.position:Position",
        "audio": ".audio",
        "bigtable": ".bigtable",
        "experimental": ".experimental",
        "explain": ".python.ops.pipeline.explaining:explain",
        "fit": ".python.ops.training.fit:fit",
        "genome": ".genome",
        "image": ".image",
        "mix": ".python.ops.api.mix:mix",
        "read": ".python.ops.api.read:read",
        "storage": ".storage",
        "text": ".text",
        "video": ".video",
        "write": ".python.ops.api.write:write",
    },
)

_startup.load_with_tensorflow()
