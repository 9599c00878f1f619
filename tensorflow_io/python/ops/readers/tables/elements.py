"""The shapes that a table's rows take as elements of a dataset."""

from __future__ import annotations

import collections
import os
from typing import Any

from tensorflow_io.python.ops.readers.rows import Assemble, TableRows
from tensorflow_io.python.ops.readers.tables.opening import Table, listed, name_of, open_table

Opened = tuple[TableRows, Assemble]


def labelled(urls: Any, format: str | None, columns: Any, label: Any, **keywords: Any) -> Opened:
    """Dicts with str keys; or `(features, label)`."""
    labels, chosen = listed(label) or {}, listed(columns)
    if chosen is not None:
        chosen |= {name: spec for name, spec in labels.items() if name not in chosen}
    table = open_table(urls, format, chosen, **keywords)
    if not labels:
        return table.rows, table.as_dict
    tops = list(dict.fromkeys(path[0] for path in table.paths))
    if missing := [name for name in labels if name not in tops]:
        raise ValueError(
            f"{table.rows.name}: there is no column {missing[0]!r} to be the label. The columns "
            f"are {tops!r:.2000}."
        )

    def split(parts: list[Any]) -> tuple[Any, Any]:
        features = table.as_dict(parts)
        targets = {name: features.pop(name) for name in labels}
        return features, targets[name_of(label)] if isinstance(label, str | bytes) else targets

    return table.rows, split


def as_tuples(table: Table) -> Opened:
    """A tuple in column order; but one column is a bare tensor."""

    def assemble(parts: list[Any]) -> Any:
        values = tuple(table.as_dict(parts).values())
        return values[0] if len(values) == 1 else values

    return table.rows, assemble


def with_parquet_keys(table: Table, columns: Any) -> Opened:
    """One flat OrderedDict. Its keys are bytes, unless `columns` has them as str."""
    keys: list[Any]
    if columns is None:
        aliases = {path: leaf.alias for path, leaf in table.source.columns}
        keys = [os.fsencode(aliases.get(path) or ".".join(path)) for path in table.paths]
    else:
        given = [columns] if isinstance(columns, str | bytes) else columns
        spell = str if any(isinstance(each, str) for each in given) else os.fsencode
        keys = [spell(".".join(path)) for path in table.paths]
    return table.rows, lambda parts: collections.OrderedDict(zip(keys, parts, strict=True))
