"""Arrow record batches as blocks, for any source that has one Arrow schema and is not a file."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from tensorflow_io.python.sources.base import Block
from tensorflow_io.python.sources.columns.casts import conform
from tensorflow_io.python.sources.columns.choice import choose
from tensorflow_io.python.sources.columns.from_arrow import cells_of, leaves_of
from tensorflow_io.python.sources.columns.nulls import NullPolicy
from tensorflow_io.python.sources.errors import blaming


class ArrowTable:
    """The arguments after `schema` are those of `FileTable`."""

    def __init__(
        self,
        name: str,
        schema: Any,
        columns: Sequence[str | int] | None = None,
        dtypes: Mapping[str, str] | None = None,
        shapes: Mapping[str, Any] | None = None,
        fill: Mapping[str, Any] | None = None,
        nulls: str = "fill",
    ) -> None:
        self.name = name
        with blaming(name):
            _, chosen = choose(leaves_of(schema), columns, dtypes or {}, shapes or {}, name)
            self._nulls = NullPolicy(chosen, nulls, fill)
        self.leaves = [leaf for _, leaf in chosen]
        self.fields, self.paths = self._nulls.fields, self._nulls.paths

    def block(self, batch: Any) -> Block:
        """`batch` is a record batch or a table."""
        with blaming(self.name):
            found = cells_of(batch, self.leaves)
            columns = [conform(found, leaf, len(batch), True) for leaf in self.leaves]
            return self._nulls.apply(columns, self.name)
