"""Datasets of binary Avro records."""

from __future__ import annotations

import operator
from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from tensorflow_io.python import storage
from tensorflow_io.python.ops.pipeline.dataset import PlannedDataset
from tensorflow_io.python.ops.readers.rows import open_rows
from tensorflow_io.python.ops.runtime import errors
from tensorflow_io.python.ops.runtime.arguments import is_symbolic, location, map_concealed
from tensorflow_io.python.ops.runtime.hints import Filenames, Text
from tensorflow_io.python.ops.text.avro_features import parse_avro, schema_text
from tensorflow_io.python.sources.avro import files


class AvroRecordDataset(PlannedDataset):
    """Each record of some Avro files, as a scalar string for `parse_avro`.

    Args:
        filenames: A file, folder or glob; or a list, tensor or dataset of them.
        buffer_size: Has no effect: files are read in blocks.
        num_parallel_reads: Interleaves that many files. By default they are read in turn.
        num_parallel_calls: How many of those to read at the same time.
        reader_schema: The schema, in JSON, to convert the records to. By default, each file's own.
        deterministic: As in `Dataset.interleave`.
        block_length: As in `Dataset.interleave`.

    Raises:
        FileNotFoundError: If there is no such file.
        ValueError: If the file is damaged or of another format, or an argument does not fit it.

    Examples:
        >>> len(list(tfio.experimental.columnar.AvroRecordDataset("clicks.avro")))
        100
    """

    def __init__(
        self,
        filenames: Filenames | tf.data.Dataset,
        buffer_size: int | None = None,
        num_parallel_reads: int | None = None,
        num_parallel_calls: int | None = None,
        reader_schema: Text | None = None,
        deterministic: bool = True,
        block_length: int = 1,
    ) -> None:
        _check_parallelism(num_parallel_reads, num_parallel_calls)
        if not isinstance(filenames, tf.data.Dataset):
            urls = location(filenames)
            if num_parallel_reads in (None, 1):
                super().__init__(records_of(urls, reader_schema))
                return
            names = map_concealed(urls if isinstance(urls, list) else [urls])
            filenames = tf.data.Dataset.from_tensor_slices(tf.reshape(names, [-1]))

        def read(name: tf.Tensor) -> tf.data.Dataset:
            return records_of(name, reader_schema)

        if num_parallel_reads is None:
            super().__init__(filenames.flat_map(read))
        else:
            order = None if num_parallel_calls is None else deterministic
            options = num_parallel_reads, block_length, num_parallel_calls, order
            super().__init__(filenames.interleave(read, *options))


def records_of(urls: Any, schema: Any) -> PlannedDataset:
    if schema is not None and not is_symbolic(schema):
        schema = schema_text(schema)
    fields = files.FIELDS if is_symbolic(urls) or is_symbolic(schema) else None
    rows = open_rows(files.NAME, {"urls": urls, "schema": schema}, fields=fields)
    return PlannedDataset(rows, operator.itemgetter(0))


def make_avro_record_dataset(
    file_pattern: Filenames,
    features: Mapping[str, object],
    batch_size: int,
    reader_schema: Text,
    reader_buffer_size: int | None = None,
    num_epochs: int | None = None,
    shuffle: bool = True,
    shuffle_buffer_size: int | None = None,
    shuffle_seed: int | None = None,
    prefetch_buffer_size: int = tf.data.AUTOTUNE,
    num_parallel_reads: int | None = None,
    drop_final_batch: bool = False,
) -> tf.data.Dataset:
    """Lists, shuffles, repeats, batches and parses Avro files, in one call.

    Args:
        file_pattern: A file, folder or glob, or a list of them.
        features: What to take from each record, as for `parse_avro`.
        batch_size: How many records a batch holds.
        reader_schema: The schema to read the records as, in JSON.
        reader_buffer_size: Has no effect.
        num_epochs: How often to go through the files. By default it never ends.
        shuffle: Whether to shuffle the files, and then the records.
        shuffle_buffer_size: How many records to shuffle among. The default is 10,000.
        shuffle_seed: The seed of both shuffles.
        prefetch_buffer_size: How many batches to prepare ahead.
        num_parallel_reads: How many files to interleave.
        drop_final_batch: Whether to leave out a last batch that is not full.

    Returns:
        A dataset of dicts, with the keys of `features`.

    Raises:
        FileNotFoundError: If there is no such file.
        ValueError: If the file is damaged or of another format, or an argument does not fit it.

    Examples:
        >>> fields = '[{"name": "age", "type": "long"}]'
        >>> batches = tfio.experimental.columnar.make_avro_record_dataset(
        ...     "clicks.avro",
        ...     {"age": tf.io.FixedLenFeature([], tf.int64)},
        ...     batch_size=2,
        ...     reader_schema='{"type": "record", "name": "click", "fields": ' + fields + "}",
        ...     shuffle=False,
        ... )
        >>> next(iter(batches))["age"].numpy().tolist()
        [18, 19]
    """
    names = location(file_pattern)
    if is_symbolic(names):
        names = tf.data.Dataset.list_files(names, shuffle, shuffle_seed)
    else:
        with errors.opening():
            names = [each.url for each in storage.expand(names)]
        if shuffle and len(names) > 1:
            listed = tf.data.Dataset.from_tensor_slices(map_concealed(names))
            names = listed.shuffle(len(names), shuffle_seed)
    dataset = AvroRecordDataset(names, None, num_parallel_reads, None, reader_schema)
    if shuffle:
        dataset = dataset.shuffle(shuffle_buffer_size or 10_000, shuffle_seed)
    if num_epochs != 1:
        dataset = dataset.repeat(num_epochs)
    dataset = dataset.batch(batch_size, drop_final_batch or num_epochs is None)
    dataset = dataset.map(
        lambda batch: parse_avro(batch, reader_schema, features), tf.data.AUTOTUNE
    )
    return dataset if prefetch_buffer_size == 0 else dataset.prefetch(prefetch_buffer_size or -1)


def _check_parallelism(reads: int | None, calls: int | None) -> None:
    for name, value in (("num_parallel_reads", reads), ("num_parallel_calls", calls)):
        if value is not None and value < 1 and value != tf.data.AUTOTUNE:
            raise ValueError(f"{name} is positive or tf.data.AUTOTUNE, not {value}.")
    if calls is not None and (reads is None or 0 < reads < calls):
        raise ValueError(f"num_parallel_calls={calls} needs a num_parallel_reads that is as large.")
