"""The arguments of a MongoDB source."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from tensorflow_io.python.ops.readers.databases.opening import (
    address,
)
from tensorflow_io.python.sources.columns import conditions
from tensorflow_io.python.sources.databases.mongodb_client import text_of


def mongodb_arguments(
    uri: Any, database: Any, collection: Any, keywords: Mapping[str, Any]
) -> dict[str, Any]:
    return {
        "uri": address("" if uri is None else uri, "URI"),
        "database": database,
        "collection": collection,
        "query": text_of(keywords.get("query") or {}),
        "pipeline": text_of(keywords.get("pipeline") or []),
        "filter": conditions.parse(keywords.get("filter")),
        "key": keywords.get("key", ""),
        "parts": keywords.get("parts", 1),
    }
