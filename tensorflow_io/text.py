"""Turning text into tokens. See docs/decoding.md."""

from tensorflow_io.python.ops.readers.codecs import Tokens

__all__ = ["Tokens"]
