"""FASTQ files."""

from tensorflow_io.python.ops.text.genome import (
    phred_sequences_to_probability,
    read_fastq,
    sequences_to_onehot,
)

__all__ = ["phred_sequences_to_probability", "read_fastq", "sequences_to_onehot"]
