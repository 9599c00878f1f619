"""Video as a lazy tensor."""

from tensorflow_io.python.ops.api.tensors.video import VideoIOTensor

__all__ = ["VideoIOTensor"]
