"""Decoding video in memory. See docs/video.md."""

from tensorflow_io.python.ops.image.video import decode_video

__all__ = ["decode_video"]
