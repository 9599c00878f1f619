"""Datasets of Apache Arrow data in memory, in files and in streams."""

from tensorflow_io.python.ops.compat.arrow import (
    ArrowDataset,
    ArrowFeatherDataset,
    ArrowStreamDataset,
    list_feather_columns,
)

__all__ = ["ArrowDataset", "ArrowFeatherDataset", "ArrowStreamDataset", "list_feather_columns"]
