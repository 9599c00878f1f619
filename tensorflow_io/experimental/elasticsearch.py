"""Elasticsearch and OpenSearch."""

from tensorflow_io.python.ops.databases.documents import ElasticsearchIODataset

__all__ = ["ElasticsearchIODataset"]
