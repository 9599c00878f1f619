"""Lines of text."""

from tensorflow_io.python.ops.text.text import (
    TextOutputSequence,
    decode_libsvm,
    re2_full_match,
    read_text,
)

__all__ = ["TextOutputSequence", "decode_libsvm", "re2_full_match", "read_text"]
