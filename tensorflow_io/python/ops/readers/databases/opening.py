"""Turns the arguments that all databases share into an open source."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.readers.rows import open_rows
from tensorflow_io.python.ops.readers.tables import opening
from tensorflow_io.python.ops.readers.tables.elements import Opened
from tensorflow_io.python.ops.readers.tables.opening import Table, listed, name_of
from tensorflow_io.python.ops.runtime import errors
from tensorflow_io.python.ops.runtime.arguments import is_symbolic, untensored
from tensorflow_io.python.ops.runtime.keywords import known_only
from tensorflow_io.python.sources import locations, specs
from tensorflow_io.python.sources.columns.nulls import checked, mask_field, mask_path, mode_of
from tensorflow_io.python.sources.databases import base, secrets


def constant(value: Any) -> Any:
    """An eager tensor, bytes or a NumPy value as plain data. A traced tensor stays as it is."""
    if is_symbolic(value):
        return value
    return specs.as_json_data(untensored(value))


def address(value: Any, what: str = "endpoint") -> Any:
    """A connection string as a graph may hold it."""
    value = constant(value)
    if is_symbolic(value):
        return value
    if not isinstance(value, str):
        raise TypeError(f"The {what} must be text, not a {type(value).__name__}.")
    if secrets.passwords(value):
        return locations.handle_for(value, secrets.public(value))
    # A URL with a user or options would pass for a secret, which no worker could then open. The
    # space, which sources strip, tells `locations.conceal` that this one has been checked.
    return value if value.startswith("http") else f" {value}"


def hidden(value: Any, public: str) -> str | None:
    """A handle for JSON data that may hold a secret."""
    return locations.handle_for(json.dumps(value), public) if value else None


def hidden_headers(headers: Any) -> str | None:
    pairs = headers.items() if isinstance(headers, Mapping) else ()
    if not isinstance(headers, Mapping | None) or not all(
        isinstance(x, str) for p in pairs for x in p
    ):
        raise ValueError("headers= is a dict from names to text.")
    return hidden(dict(pairs), "A header")


def scalars(spec: Mapping[Any, Any] | None) -> dict[Any, tf.TensorSpec]:
    """The old library ignored the shapes in `spec=`, so programs give any."""
    if not isinstance(spec, Mapping | None):
        raise TypeError(f"spec= is a dict by column name, not {spec!r:.80}.")
    return {name: tf.TensorSpec([], opening.dtype_of(each)) for name, each in (spec or {}).items()}


def shared(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Like the other factories, these drop a keyword that they do not know."""
    return known_only(keywords, ("label", "dtypes", "fill", "nulls"), others_expected=True)


def open_database(
    source: str,
    arguments: Mapping[str, Any],
    columns: Any = None,
    dtypes: Mapping[Any, Any] | None = None,
    fill: Mapping[Any, Any] | None = None,
    nulls: str | Mapping[str, str] = "fill",
) -> Table:
    """Opens a source now; or, while tracing with a spec for each column, when the graph runs."""
    for keyword, value in (("dtypes", dtypes), ("fill", fill)):
        if not isinstance(value, Mapping | None):
            raise TypeError(f"{keyword}= is a dict by column name, not {value!r:.80}.")
    chosen = listed(columns)
    declared = {n: opening._declared(n, s) for n, s in (chosen or {}).items() if s is not None}
    kinds = {name_of(name): opening._dtype_name(each) for name, each in (dtypes or {}).items()}
    arguments = {name: constant(value) for name, value in arguments.items()}
    arguments["table"] = {
        "columns": None if chosen is None else list(chosen),
        "dtypes": kinds | {name: dtype for name, (dtype, _) in declared.items()},
        "shapes": {name: shape for name, (_, shape) in declared.items() if shape is not None},
        "fill": {name_of(name): constant(value) for name, value in (fill or {}).items()},
        "nulls": checked(nulls),
    }
    if tensors := [name for name, value in arguments.items() if is_symbolic(value)]:
        if not chosen or len(declared) < len(chosen):
            raise ValueError(
                f"{tensors[0]} is a tensor, so the server cannot be asked for the types while "
                "tracing. Give them, as in spec={'x': tf.TensorSpec([], tf.float32)}."
            )
        fields, paths = [], []
        for name, (dtype, shape) in declared.items():
            paths.append((str(name),))
            fields.append(opening.declared_field(str(name), dtype, shape))
            if mode_of(nulls, name) == "mask":
                paths.append(mask_path(paths[-1]))  # type: ignore[arg-type]
                fields.append(mask_field(fields[-1]))
        return Table(open_rows(source, arguments, fields=fields), paths)

    if "found" not in arguments:
        with errors.opening():
            revealed = specs.map_text(locations.reveal, json.loads(json.dumps(arguments)))
            arguments["found"] = base.surveyed(source, revealed)
    rows = open_rows(source, arguments)
    return Table(rows, rows.source.paths)  # type: ignore[union-attr]


def as_dicts(
    source: str, arguments: Mapping[str, Any], columns: Any, label: Any = None, **keywords: Any
) -> Opened:
    """Dicts of columns; or `(features, label)`."""
    labels, chosen = listed(label) or {}, listed(columns)
    if chosen is not None:
        chosen |= {name: spec for name, spec in labels.items() if name not in chosen}
    table = open_database(source, arguments, chosen, **keywords)
    if missing := labels.keys() - {path[0] for path in table.paths}:
        raise ValueError(
            f"{table.rows.name}: there is no column {missing.pop()!r} to be the label."
        )

    def split(parts: list[Any]) -> tuple[Any, Any]:
        features = table.as_dict(parts)
        targets = {name: features.pop(name) for name in labels}
        return features, targets[name_of(label)] if isinstance(label, str | bytes) else targets

    return table.rows, split if labels else table.as_dict
