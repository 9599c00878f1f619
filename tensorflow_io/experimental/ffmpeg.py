"""Decoding video in memory. See docs/video.md."""

from tensorflow_io.python.ops.readers.media.streams import decode_video

__all__ = ["decode_video"]
