"""Video as a lazy tensor. See docs/video.md."""

from tensorflow_io.python.ops.video.tensor import VideoIOTensor

__all__ = ["VideoIOTensor"]
