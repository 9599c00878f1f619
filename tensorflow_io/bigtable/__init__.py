"""Google Cloud Bigtable."""

from tensorflow_io.bigtable import filters, row_range, row_set
from tensorflow_io.python.ops.compat.bigtable import BigtableClient, BigtableTable

__all__ = ["BigtableClient", "BigtableTable", "filters", "row_range", "row_set"]
