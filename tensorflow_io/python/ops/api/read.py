"""tfio.read."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Mapping
from typing import Any, Literal

from typing_extensions import Unpack

from tensorflow_io.python.ops.api.io_dataset import IODataset
from tensorflow_io.python.ops.pipeline.decoding import deferred
from tensorflow_io.python.ops.readers.codecs import Codec
from tensorflow_io.python.ops.readers.samples import Request
from tensorflow_io.python.ops.readers.tables import features
from tensorflow_io.python.ops.readers.tables.elements import labelled
from tensorflow_io.python.ops.readers.tables.opening import listed, name_of
from tensorflow_io.python.ops.runtime.hints import (
    ColumnChoice,
    ColumnType,
    Filenames,
    Label,
    ReadOptions,
    RowFilter,
)
from tensorflow_io.python.sources.files import detection


def read(
    urls: Filenames,
    format: str | None = None,
    columns: ColumnChoice | None = None,
    filter: RowFilter | None = None,
    label: Label | None = None,
    *,
    dtypes: Mapping[str, ColumnType] | None = None,
    fill: Mapping[str, float | str | bytes] | None = None,
    nulls: str | Mapping[str, str] = "fill",
    on_bad_file: str = "error",
    decode: Mapping[str, Codec | None] | Literal[False] | None = None,
    on_bad_sample: str = "error",
    split: str | None = None,
    config: str | None = None,
    version: int | str | None = None,
    infer_files: int | None = None,
    **options: Unpack[ReadOptions],
) -> IODataset:
    """Reads files of any format as one dataset, with a dict for each row.

    It reads Parquet, CSV, JSON, Arrow, ORC, Avro, TFRecord, HDF5, NumPy, tar archives and more. It
    also knows the folders of Hugging Face, TFDS, Delta and Iceberg.

    Args:
        urls: A file, folder or glob on any store, or a list of them.
        format: Such as "csv". By default the content and the name tell.
        columns: The names to read, or a dict from each to its `tf.DType` or the `tf.TensorSpec` of
            one row. The dict is needed if `urls` is a traced tensor.
        filter: The rows to keep, as in `"age >= 18 and city == 'Lima'"` or `[("age", ">=", 18)]`.
        label: A column, or a list of them, to split off: elements are then `(features, label)`.
        dtypes: By column name, the dtype to read it as. For a time, "date", "timestamp[ms]" and the
            like, or a pattern such as "%d.%m.%Y".
        fill: By column name, what a null becomes.
        nulls: For other columns: "fill" (NaN, `b""`, 0 or False), "error", "drop" (the row), or
            "mask" (fill, and add a bool column `NAME_is_null`). Or a dict of those by column.
        on_bad_file: "error", or "skip" to warn and go on.
        decode: By column name, a `tfio.image.Image`, `tfio.audio.Audio` or `tfio.text.Tokens`. The
            pictures and sounds of a Hugging Face or TFDS data set have a codec by default. None for
            a column turns its codec off, and `decode=False` turns all off.
        on_bad_sample: "error", or "skip" to leave out a row that cannot be decoded.
        split: The part of a published data set to read, such as "train".
        config: Which of the configs of a Hugging Face or TFDS data set to read.
        version: The version of a Delta table or a TFDS data set, the id of an Iceberg snapshot, or
            a revision on the Hugging Face Hub. The newest if None.
        infer_files: Takes the columns from this many files, and checks each other file when it is
            read. If None, every file is looked at first.
        **options: The format's own, such as `delimiter`, `quoting` and `escape` for CSV.

    Returns:
        The dataset. If its label has named classes, they are its `class_names`.

    Raises:
        FileNotFoundError: If there is no such file.
        ValueError: If the file is damaged or of another format, or an argument does not fit it.
        ImportError: If the format needs an extra that is not installed.

    Examples:
        >>> rows = tfio.read("clicks.parquet", columns=["age", "clicked"], label="clicked")
        >>> features, labels = next(iter(rows.batch(4)))
        >>> features["age"].numpy().tolist(), labels.numpy().tolist()
        ([18, 19, 20, 21], [1, 0, 0, 0])
    """
    format = None if format is None else detection.canonical(format)
    shared: dict[str, Any]
    shared = {"dtypes": dtypes, "fill": fill, "nulls": nulls, "on_bad_file": on_bad_file}
    shared |= {"split": split, "version": version, "infer_files": infer_files}
    shared |= {} if config is None else {"config": config}
    rows, assemble = labelled(urls, format, columns, label, filter=filter, **shared, **options)
    typed = [
        *(dtypes or ()),
        *(x for x, spec in (listed(columns) or {}).items() if spec is not None),
    ]
    defaults = features.default_codecs(rows.source, [str(name_of(name)) for name in typed])
    codecs, automatic = features.with_defaults(decode, defaults)
    if (request := Request.of(codecs, on_bad_sample)) is None:
        dataset = IODataset(rows, assemble)
    else:
        leaves = getattr(rows.source, "columns", ())
        texts = {".".join(path) for path, leaf in leaves if leaf.kind == "string"} - automatic
        aliases = {os.fsdecode(label): (1,)} if isinstance(label, str | bytes) else {}
        request = dataclasses.replace(request, texts=texts, aliases=aliases, bytes_only=automatic)
        dataset = IODataset(deferred(rows, lambda x: (x[-1], assemble(x[:-1])), request, True))
    dataset.class_names = features.class_names(rows.source, list(listed(label) or ()))
    return dataset
