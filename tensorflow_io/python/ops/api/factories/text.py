"""The factories of sequences and plain text."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.pipeline.dataset import PlannedDataset, Self
from tensorflow_io.python.ops.readers.rows import open_rows
from tensorflow_io.python.ops.runtime.arguments import is_symbolic, location
from tensorflow_io.python.ops.text import genome, text
from tensorflow_io.python.sources.formats import fastq


class GenomeFactories(PlannedDataset):
    @classmethod
    def from_fastq(cls: type[Self], filename: Any) -> Self:
        """A named `(sequences, raw_quality)` for each read of a file, folder, glob or list."""
        urls = location(filename)
        fields = fastq.FIELDS if is_symbolic(urls) else None
        return cls(open_rows(fastq.NAME, {"urls": urls}, fields=fields), genome.Reads._make)


class TextFactories:
    @classmethod
    def to_file(cls, dataset: tf.data.Dataset, filename: Any, **kwargs: Any) -> tf.Tensor:
        """Writes a dataset's strings end to end, and returns the sum of its elements' shapes.

        Run eagerly, it publishes the whole file or nothing.
        """
        return text.to_file(dataset, filename)
