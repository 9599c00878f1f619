"""The factories of sequences and plain text."""

from __future__ import annotations

import tensorflow as tf

from tensorflow_io.python.ops.pipeline.dataset import PlannedDataset, Self
from tensorflow_io.python.ops.readers.rows import open_rows
from tensorflow_io.python.ops.runtime.arguments import is_symbolic, location
from tensorflow_io.python.ops.runtime.hints import Filename, Filenames
from tensorflow_io.python.ops.text import genome, text
from tensorflow_io.python.sources.formats import fastq


class GenomeFactories(PlannedDataset):
    @classmethod
    def from_fastq(cls: type[Self], filename: Filenames) -> Self:
        """Reads FASTQ files, which may be compressed.

        Args:
            filename: A file, folder or glob on any store, or a list of them.

        Returns:
            A dataset with a named `(sequences, raw_quality)` for each read.

        Raises:
            FileNotFoundError: If there is no such file.
            ValueError: If the file is damaged or of another format, or an argument does not fit it.

        Examples:
            >>> next(iter(tfio.IODataset.from_fastq("reads.fastq"))).sequences.numpy()
            b'ACGT'
        """
        urls = location(filename)
        fields = fastq.FIELDS if is_symbolic(urls) else None
        return cls(open_rows(fastq.NAME, {"urls": urls}, fields=fields), genome.Reads._make)


class TextFactories:
    @classmethod
    def to_file(cls, dataset: tf.data.Dataset, filename: Filename, **kwargs: object) -> tf.Tensor:
        r"""Writes the strings of a dataset end to end.

        Outside a graph, it publishes the whole file or nothing.

        Args:
            dataset: A dataset of strings.
            filename: A path or URL. It may be a string tensor.
            **kwargs: Accepted for programs of the old library, and ignored.

        Returns:
            The sum of the shapes of its elements.

        Raises:
            TypeError: If the elements are no strings.

        Examples:
            >>> lines = tf.data.Dataset.from_tensor_slices(["a\n", "b\n"])
            >>> total = tfio.experimental.IODataset.to_file(lines, "lines.txt")
        """
        return text.to_file(dataset, filename)
