"""Video as a lazy tensor. See docs/video.md."""

from tensorflow_io.python.ops.api.tensors.video import VideoIOTensor

__all__ = ["VideoIOTensor"]
