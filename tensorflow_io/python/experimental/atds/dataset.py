"""ATDSDataset, at the path that programs import it from."""

from tensorflow_io.python.ops.records.atds import ATDSDataset

__all__ = ["ATDSDataset"]
