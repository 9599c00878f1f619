"""Google BigQuery."""

from tensorflow_io.python.ops.databases.bigquery import (
    BigQueryClient,
    BigQueryReadSession,
    BigQueryTestClient,
)

__all__ = ["BigQueryClient", "BigQueryReadSession", "BigQueryTestClient"]
