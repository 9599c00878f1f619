"""tfio.read."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from tensorflow_io.python.ops.api.io_dataset import IODataset
from tensorflow_io.python.ops.readers.tables.elements import labelled
from tensorflow_io.python.sources.files import detection


def read(
    urls: Any,
    format: str | None = None,
    columns: Any = None,
    filter: Any = None,
    label: Any = None,
    *,
    dtypes: Mapping[str, Any] | None = None,
    fill: Mapping[str, Any] | None = None,
    nulls: str | Mapping[str, str] = "fill",
    on_bad_file: str = "error",
    **options: Any,
) -> IODataset:
    """Reads files of any format as one dataset of dicts. See docs/tables.md.

    Args:
        urls: A file, folder or glob on any store, or a list of them.
        format: Told from the content and name if None.
        columns: The names to read, or a dict from each to its `tf.DType` or the `tf.TensorSpec` of
            one row. The dict is needed if `urls` is a traced tensor.
        filter: The rows to keep, as in `"age >= 18 and city == 'Lima'"` or `[("age", ">=", 18)]`.
        label: A column, or a list of them, to split off: elements are then `(features, label)`.
        dtypes: By column name, the dtype to read it as. For a time, "date", "timestamp[ms]" and
            the like, or a pattern such as "%d.%m.%Y".
        fill: By column name, what a null becomes.
        nulls: For other columns: "fill" (NaN, `b""`, 0 or False), "error", "drop" (the row), or
            "mask" (fill, and add a bool column `NAME_is_null`). Or a dict of those by column.
        on_bad_file: "error", or "skip" to warn and go on.
        **options: The format's own, such as `delimiter`, `quoting` and `escape` for CSV.

    Example:
        rows = tfio.read("clips.tsv", quoting="none", dtypes={"seen": "timestamp[s]"})
    """
    format = None if format is None else detection.canonical(format)
    shared = {"dtypes": dtypes, "fill": fill, "nulls": nulls, "on_bad_file": on_bad_file}
    return IODataset(*labelled(urls, format, columns, label, filter=filter, **shared, **options))
