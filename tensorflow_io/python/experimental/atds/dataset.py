"""ATDSDataset, at the path that programs import it from."""

from tensorflow_io.python.ops.compat.atds import ATDSDataset

__all__ = ["ATDSDataset"]
