"""Google BigQuery."""

from tensorflow_io.python.ops.compat.bigquery import (
    BigQueryClient,
    BigQueryReadSession,
    BigQueryTestClient,
)

__all__ = ["BigQueryClient", "BigQueryReadSession", "BigQueryTestClient"]
