"""Turning text into tokens."""

from tensorflow_io.python.ops.readers.codecs import Tokens

__all__ = ["Tokens"]
