"""Reads of DNA, and their qualities."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from tensorflow_io.python.ops.runtime import bridge
from tensorflow_io.python.ops.runtime.arguments import location, map_concealed
from tensorflow_io.python.ops.runtime.hints import Filename, TensorLike

_ONE_HOT = np.ones((256, 4), np.int32)
_ONE_HOT[list(b"ACGT")] = np.eye(4)
_PROBABILITIES = (10 ** ((33 - np.arange(256)) / 10)).astype(np.float32)[:, None]


class Reads(NamedTuple):
    sequences: tf.Tensor
    raw_quality: tf.Tensor


def read_fastq(filename: Filename, name: str | None = None) -> Reads:
    """Reads a whole FASTQ file, which may be compressed. `IODataset.from_fastq` streams one.

    Args:
        filename: A path or URL. It may be a string tensor.
        name: A name for the op in a graph.

    Returns:
        `sequences` and `raw_quality`, each with a string for every read.

    Raises:
        tf.errors.OpError: If the file is missing or damaged.

    Examples:
        >>> tfio.genome.read_fastq("reads.fastq").sequences.numpy().tolist()
        [b'ACGT']
    """
    lines = [tf.TensorSpec([None], tf.string)] * 2
    arguments = map_concealed([location(filename)])
    return Reads(*bridge.call("fastq.read", arguments, lines, effect="read", name=name))


def sequences_to_onehot(sequences: TensorLike) -> tf.RaggedTensor:
    """Encodes the bases A, C, G and T as one-hot rows.

    Args:
        sequences: A string for each read. Any other letter, lower case too, becomes all ones.

    Returns:
        Ragged int32 `[reads, None, 4]`.

    Raises:
        TypeError: If the sequences are no strings.

    Examples:
        >>> tfio.genome.sequences_to_onehot(["AT"]).to_list()
        [[[1, 0, 0, 0], [0, 0, 0, 1]]]
    """
    return _look_up(_ONE_HOT, sequences)


def phred_sequences_to_probability(phred_qualities: TensorLike) -> tf.RaggedTensor:
    """Turns qualities into the chance that each base is wrong.

    Args:
        phred_qualities: A string for each read, in Phred+33.

    Returns:
        Ragged float32 `[reads, None, 1]`.

    Raises:
        TypeError: If the qualities are no strings.

    Examples:
        >>> round(float(tfio.genome.phred_sequences_to_probability(["+"])[0, 0, 0]), 3)
        0.1
    """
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
