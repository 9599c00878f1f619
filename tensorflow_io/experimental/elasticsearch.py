"""Elasticsearch and OpenSearch."""

from tensorflow_io.python.ops.compat.documents import ElasticsearchIODataset

__all__ = ["ElasticsearchIODataset"]
