"""The names that the old library kept under `tfio.experimental`."""

from tensorflow_io.python.ops.io_dataset import ExperimentalIODataset as IODataset
from tensorflow_io.python.ops.io_tensor import IOTensor

__all__ = ["IODataset", "IOTensor"]
