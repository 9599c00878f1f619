"""Decodes a block of JSON or Avro messages to typed columns."""

from __future__ import annotations

import json
import uuid
from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.readers.rows import component_specs, from_components
from tensorflow_io.python.ops.runtime import bridge
from tensorflow_io.python.sources import locations
from tensorflow_io.python.sources.streams import decoding


class Decoder:
    def __init__(
        self,
        format: str,
        columns: Mapping[str, Any] | None = None,
        schema: str | Mapping[str, Any] | None = None,
        schema_registry: str | bool = False,
        on_bad_message: str = "error",
        fill: Mapping[str, Any] | None = None,
        nulls: str = "fill",
    ) -> None:
        if isinstance(schema_registry, str):
            schema_registry = locations.conceal(schema_registry)
        self._key = uuid.uuid4().hex
        self._config = json.dumps(
            {
                "key": self._key,
                "format": format,
                "columns": columns and _described(columns),
                "schema": json.loads(schema) if isinstance(schema, str | bytes) else schema,
                "schema_registry": schema_registry,
                "on_bad_message": on_bad_message,
                "fill": fill,
                "nulls": nulls,
            }
        )
        self.skips = on_bad_message == "skip"
        self._table = decoding.decoder_for(self._config.encode()).table

    @property
    def texts(self) -> list[str]:
        """The columns that hold text rather than bytes."""
        return [leaf.name for leaf in self._table.leaves if leaf.kind == "string"]

    @property
    def skipped(self) -> int:
        return decoding.skipped[self._key]

    def __call__(
        self, values: tf.Tensor, sources: tf.Tensor, cursors: tf.Tensor
    ) -> tuple[Any, Any]:
        """The indices of the messages that were kept, and their columns as nested dicts."""
        fields = self._table.fields
        specs = [tf.TensorSpec([None], tf.int64), *component_specs(fields)]
        kept, *rest = bridge.call("stream.decode", [self._config, values, sources, cursors], specs)

        record: dict[str, Any] = {}
        for path, batch in zip(self._table.paths, from_components(fields, rest), strict=True):
            inner = record
            for name in path[:-1]:
                inner = inner.setdefault(name, {})
            inner[path[-1]] = batch
        return kept, record


def _described(columns: Any) -> Any:
    """Nested dicts whose leaves are [dtype, sizes]; a size of None is a list of any length."""
    if isinstance(columns, Mapping):
        return {str(name): _described(spec) for name, spec in columns.items()}
    if isinstance(columns, tf.TensorSpec | tf.RaggedTensorSpec):
        return [columns.dtype.name, columns.shape.as_list()]
    if isinstance(columns, list | tuple | set):
        raise TypeError("For a stream, columns is a dict of tf.DType or tf.TensorSpec by name.")
    return [tf.as_dtype(columns).name, []]
