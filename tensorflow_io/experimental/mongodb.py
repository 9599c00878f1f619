"""MongoDB."""

from tensorflow_io.python.ops.compat.documents import MongoDBIODataset
from tensorflow_io.python.sources.databases.mongodb_client import MongoDBWriter

__all__ = ["MongoDBIODataset", "MongoDBWriter"]
