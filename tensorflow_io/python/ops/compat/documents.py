"""The dataset classes of MongoDB and Elasticsearch."""

from __future__ import annotations

import json
from collections.abc import Mapping

import tensorflow as tf
from typing_extensions import Unpack

from tensorflow_io.python.ops.pipeline.dataset import PlannedDataset
from tensorflow_io.python.ops.readers.databases.documents import mongodb_arguments
from tensorflow_io.python.ops.readers.databases.opening import (
    address,
    as_dicts,
    constant,
    hidden_headers,
    open_database,
    shared,
)
from tensorflow_io.python.ops.readers.tables.opening import listed
from tensorflow_io.python.ops.runtime.hints import (
    ColumnChoice,
    DatabaseOptions,
    RowFilter,
    TensorLike,
    Text,
)
from tensorflow_io.python.sources.columns import conditions
from tensorflow_io.python.sources.databases import elasticsearch, mongodb  # noqa: F401


class MongoDBIODataset(PlannedDataset):
    """The documents of a MongoDB collection, each as a string of relaxed extended JSON.

    Args:
        uri: A MongoDB URI. With None, that in `MONGODB_URI`.
        database: The name of the database.
        collection: The name of the collection.
        columns: The fields to keep.
        **kwargs: `query`, `pipeline`, `filter`, `key` and `parts`, as for
            `tfio.IODataset.from_mongodb`.

    Raises:
        ConnectionError: If the server cannot be reached.
        ValueError: If an argument is wrong, or the server refuses it.

    Examples:
        >>> mongodb = tfio.experimental.mongodb
        >>> texts = mongodb.MongoDBIODataset("mongodb://localhost", "test", "orders")
        >>> b'"price": 9.5' in next(iter(texts)).numpy()
        True
    """

    def __init__(
        self,
        uri: Text | None,
        database: Text,
        collection: Text,
        *,
        columns: ColumnChoice | None = None,
        **kwargs: object,
    ) -> None:
        arguments = mongodb_arguments(uri, database, collection, kwargs)
        arguments |= {"as_json": True, "fields": list(listed(columns) or ())}
        table = open_database(
            "mongodb", arguments, {mongodb.DOCUMENT: tf.TensorSpec([], tf.string)}
        )
        super().__init__(table.rows, lambda parts: parts[0])


class ElasticsearchIODataset(PlannedDataset):
    """The documents of an Elasticsearch or OpenSearch index, as nested dicts of typed columns.

    Args:
        nodes: A "scheme://host:port", or a list of them.
        index: A name, an alias or a pattern.
        doc_type: Unused: since Elasticsearch 6 an index has one type.
        headers: For each request, such as {"Authorization": "ApiKey ..."}.
        internal: Unused.
        query: In the server's query language, such as {"match": {"title": "sea"}}.
        columns: The fields to fetch. "a.b" is a field of the object `a`.
        filter: A condition for the server to apply, written as for `tfio.read`.
        key: A field with one unique value in each document, so that an iterator can resume.
        parts: How many slices to read side by side, or to deal out to workers.
        **kwargs: `label`, `dtypes`, `fill` and `nulls`, as for `tfio.read`.

    Raises:
        ConnectionError: If the server cannot be reached.
        ValueError: If an argument is wrong, or the server refuses it.

    Examples:
        >>> articles = tfio.experimental.elasticsearch.ElasticsearchIODataset(
        ...     "http://localhost:9200", "articles", query={"match": {"title": "sea"}}
        ... )
        >>> next(iter(articles))["title"].numpy()
        b'The sea'
    """

    def __init__(
        self,
        nodes: TensorLike | None,
        index: Text,
        doc_type: object = None,
        headers: Mapping[str, str] | None = None,
        internal: bool = True,
        *,
        query: Mapping[str, object] | None = None,
        columns: ColumnChoice | None = None,
        filter: RowFilter | None = None,
        key: str | None = None,
        parts: int = 1,
        **kwargs: Unpack[DatabaseOptions],
    ) -> None:
        nodes = constant("http://localhost:9200" if nodes is None else nodes)
        if query is not None and (not isinstance(query, Mapping) or "query" in query):
            raise ValueError("query= is the dict that a search's body has under 'query'.")
        arguments = {
            "nodes": [address(x, "node") for x in ([nodes] if isinstance(nodes, str) else nodes)],
            "index": index,
            "headers": hidden_headers(headers),
            "query": json.dumps(query),
            "filter": conditions.parse(filter),
            "key": key,
            "parts": parts,
        }
        super().__init__(*as_dicts("elasticsearch", arguments, columns, **shared(kwargs)))
