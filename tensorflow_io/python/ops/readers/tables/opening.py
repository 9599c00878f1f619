"""Turns the arguments that all table readers share into an open source."""

from __future__ import annotations

import dataclasses
import json
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from tensorflow_io.python.ops.readers.rows import TableRows, open_rows
from tensorflow_io.python.ops.runtime.arguments import is_symbolic, location, untensored
from tensorflow_io.python.ops.runtime.keywords import known_only
from tensorflow_io.python.sources import specs
from tensorflow_io.python.sources.base import Field
from tensorflow_io.python.sources.columns import conditions, times
from tensorflow_io.python.sources.columns.leaves import Leaf, Path
from tensorflow_io.python.sources.columns.nulls import (
    checked,
    mask_field,
    mask_path,
    mode_of,
    modes_in,
)
from tensorflow_io.python.sources.files import detection
from tensorflow_io.python.sources.tables import source as table

#: The keywords that every reader of tables takes, beside `columns` and its format's options.
SHARED = ("filter", "dtypes", "fill", "nulls", "on_bad_file", "split", "config", "version")
_STORE_COUNTS = ("parquet", "orc", "hdf5", "numpy", "lmdb")


@dataclasses.dataclass(frozen=True)
class Table:
    rows: TableRows
    #: For each field, its place in a dict of dicts.
    paths: Sequence[Path]

    @property
    def source(self) -> Any:
        """The `FileTable`, unless it is opened only when the graph runs."""
        return self.rows.source

    def as_dict(self, parts: Sequence[Any]) -> dict[str, Any]:
        return nested(self.paths, parts)


def nested(paths: Sequence[Path], parts: Sequence[Any]) -> dict[str, Any]:
    top: dict[str, Any] = {}
    for path, part in zip(paths, parts, strict=True):
        inner = top
        for name in path[:-1]:
            inner = inner.setdefault(name, {})
        inner[path[-1]] = part
    return top


def name_of(column: Any) -> Any:
    """A column's name as str, or its position as int."""
    name = specs.as_json_data(tf.get_static_value(column) if tf.is_tensor(column) else column)
    if not isinstance(name, str | int):
        raise TypeError(f"A column is named by a str, not by {column!r:.80}.")
    return name


def listed(columns: Any) -> dict[Any, Any] | None:
    """`columns=` as a dict from each name to its spec or None."""
    if columns is None:
        return None
    if isinstance(columns, Mapping):
        return {name_of(name): spec for name, spec in columns.items()}
    if isinstance(columns, set | frozenset):
        columns = sorted(columns)
    if isinstance(columns, str | bytes) or (tf.is_tensor(columns) and columns.shape.rank == 0):
        columns = [columns]
    return dict.fromkeys(map(name_of, columns))


def known_keywords(format: str, keywords: Mapping[str, Any]) -> dict[str, Any]:
    """The old library's factories drop a keyword that they do not know."""
    known = (*SHARED, *detection.options_of(format))
    return known_only(keywords, known, others_expected=True)


def open_table(
    urls: Any,
    format: str | None,
    columns: Any = None,
    *,
    filter: Any = None,
    dtypes: Mapping[Any, Any] | None = None,
    fill: Mapping[Any, Any] | None = None,
    nulls: str | Mapping[str, str] = "fill",
    on_bad_file: str = "error",
    count: bool = False,
    split: str | None = None,
    version: int | str | None = None,
    infer_files: int | None = None,
    **options: Any,
) -> Table:
    """Opens files now; or, while tracing with a spec for each column, when the graph runs."""
    urls, chosen = location(urls), listed(columns)
    declared = {name: _declared(name, s) for name, s in (chosen or {}).items() if s is not None}
    for keyword, value in (("dtypes", dtypes), ("fill", fill)):
        if not isinstance(value, Mapping | None):
            raise TypeError(f"{keyword}= is a dict by column name, not {value!r:.80}.")
    kinds = {name_of(name): _dtype_name(each) for name, each in (dtypes or {}).items()}
    for name, (dtype, shape) in declared.items():
        # A spec gives the tensor's type, and `dtypes` may add that its integers are times.
        if Leaf((), kinds.get(name, "null")).unit and Leaf((), kinds[name]).dtype == dtype:
            declared[name] = kinds[name], shape
    arguments = {
        "urls": urls,
        "format": format,
        "options": {name: _json(value) for name, value in options.items()},
        "columns": None if chosen is None else list(chosen),
        "dtypes": kinds | {name: dtype for name, (dtype, _) in declared.items()},
        "shapes": {name: shape for name, (_, shape) in declared.items() if shape is not None},
        "filter": conditions.parse(filter),
        "fill": {name_of(name): _json(value) for name, value in (fill or {}).items()},
        "nulls": checked(nulls),
        "on_bad_file": on_bad_file,
        "count": count,
    }
    # Left out unless they are given, since a spec's text names what the cache knows of it.
    later = {"split": split, "version": version, "infer_files": infer_files}
    arguments |= {name: _json(value) for name, value in later.items() if value is not None}
    if not chosen or len(declared) < len(chosen) or tf.executing_eagerly():
        if is_symbolic(urls):
            raise ValueError(
                "The file name is a tensor, so the file cannot be opened while tracing to learn "
                "its types. Give them, as in columns={'x': tf.TensorSpec([], tf.float32)}."
            )
        rows = open_rows(table.NAME, arguments)
        return Table(rows, rows.source.paths)  # type: ignore[union-attr]

    fields, paths = [], []
    for name, (dtype, shape) in declared.items():
        paths.append((str(name),))
        fields.append(declared_field(str(name), dtype, shape))
        if mode_of(nulls, name) == "mask":
            paths.append(mask_path(paths[-1]))  # type: ignore[arg-type]
            fields.append(mask_field(fields[-1]))
    whole = arguments["filter"] is None and "drop" not in modes_in(nulls) and on_bad_file != "skip"
    counted = count or (whole and format is not None and format in _STORE_COUNTS)
    return Table(open_rows(table.NAME, arguments, fields=fields, counted=counted), paths)


def declared_field(name: str, dtype: str, shape: Sequence[int | None] | None) -> Field:
    """A size of None makes a column ragged; with no shape at all it is dense."""
    leaf = Leaf((), dtype, tuple(shape or ()))
    return Field(name, leaf.dtype, None) if shape is None else leaf.field(name)


def dtype_of(spec: Any) -> tf.DType:
    return spec.dtype if isinstance(spec, tf.TypeSpec) else tf.as_dtype(spec)


def _declared(name: Any, spec: Any) -> tuple[str, list[int | None] | None]:
    if isinstance(spec, Mapping):
        raise TypeError(f"Give each field of the struct {name!r} a key of its own: '{name}.field'.")
    known = isinstance(spec, tf.TypeSpec) and spec.shape.rank is not None
    return _dtype_name(spec), spec.shape.as_list() if known else None


def _dtype_name(spec: Any) -> str:
    if time := times.kind_named(spec):
        return time
    dtype = dtype_of({str: tf.string, int: tf.int64, float: tf.float64}.get(spec, spec))
    if dtype == tf.bfloat16 or not (dtype.is_numeric or dtype in (tf.bool, tf.string)):
        raise TypeError(f"A column cannot be read as {dtype.name}. Cast it in a map.")
    return dtype.name


def _json(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, tf.DType):
        return value.name
    if isinstance(value, np.dtype) or (isinstance(value, type) and issubclass(value, np.number)):
        return np.dtype(value).str
    value = untensored(value)
    return specs.as_json_data(
        list(value) if isinstance(value, tuple | np.ndarray) and np.ndim(value) else value
    )


def open_format(filename: Any, format: str, columns: Any, keywords: Any, **fixed: Any) -> Table:
    return open_table(filename, format, columns, **known_keywords(format, keywords) | fixed)


def avro_schema(schema: Any) -> str | None:
    if schema is None or isinstance(schema, dict | list):
        return None if schema is None else json.dumps(schema)
    return os.fsdecode(untensored(schema))


def check_json_mode(mode: Any) -> None:
    if mode not in (None, "ndjson", "records"):
        raise ValueError(f"mode= is 'ndjson' or 'records', not {mode!r}. It can be left out.")
