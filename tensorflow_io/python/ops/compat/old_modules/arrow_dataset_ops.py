"""`tensorflow_io.arrow`, under the name `tensorflow_io.python.ops.arrow_dataset_ops`."""

from tensorflow_io.python.ops.compat.arrow import (
    ArrowDataset,
    ArrowFeatherDataset,
    ArrowStreamDataset,
    arrow_schema_to_tensor_types,
    arrow_to_tensor_type,
    list_feather_columns,
)

__all__ = [
    "ArrowDataset",
    "ArrowFeatherDataset",
    "ArrowStreamDataset",
    "arrow_schema_to_tensor_types",
    "arrow_to_tensor_type",
    "list_feather_columns",
]
