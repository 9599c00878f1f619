"""Decoding video in memory."""

from tensorflow_io.python.ops.image.video import decode_video

__all__ = ["decode_video"]
