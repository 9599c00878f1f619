"""The features of ATDSDataset, at the path that programs import them from."""

from tensorflow_io.python.ops.compat.atds import DenseFeature, SparseFeature, VarlenFeature

__all__ = ["DenseFeature", "SparseFeature", "VarlenFeature"]
