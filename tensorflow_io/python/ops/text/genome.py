"""Reads of DNA, and their qualities."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from tensorflow_io.python.ops.runtime import bridge
from tensorflow_io.python.ops.runtime.arguments import location, map_concealed

_ONE_HOT = np.ones((256, 4), np.int32)
_ONE_HOT[list(b"ACGT")] = np.eye(4)
_PROBABILITIES = (10 ** ((33 - np.arange(256)) / 10)).astype(np.float32)[:, None]


class Reads(NamedTuple):
    sequences: tf.Tensor
    raw_quality: tf.Tensor


def read_fastq(filename: Any, name: str | None = None) -> Reads:
    """Every read of a FASTQ file, which may be compressed. `IODataset.from_fastq` streams them."""
    lines = [tf.TensorSpec([None], tf.string)] * 2
    arguments = map_concealed([location(filename)])
    return Reads(*bridge.call("fastq.read", arguments, lines, effect="read", name=name))


def sequences_to_onehot(sequences: Any) -> tf.RaggedTensor:
    """int32 `[reads, None, 4]`, for A, C, G and T. Any other byte, lower case too, is all ones."""
    return _look_up(_ONE_HOT, sequences)


def phred_sequences_to_probability(phred_qualities: Any) -> tf.RaggedTensor:
    """Phred+33 qualities as the float32 `[reads, None, 1]` chances that each base is wrong."""
    return _look_up(_PROBABILITIES, phred_qualities)


def _look_up(table: np.ndarray, texts: Any) -> Any:
    """A row of `table` for each byte. One string gives a dense tensor."""
    texts = tf.convert_to_tensor(texts, tf.string)
    codes = tf.io.decode_raw(tf.strings.reduce_join(tf.reshape(texts, [-1])), tf.uint8)
    rows = tf.gather(table, tf.cast(codes, tf.int32))
    if texts.shape.rank == 0:
        return rows
    lengths = tf.cast(tf.strings.length(tf.ensure_shape(texts, [None])), tf.int64)
    return tf.RaggedTensor.from_row_lengths(rows, lengths, validate=False)
