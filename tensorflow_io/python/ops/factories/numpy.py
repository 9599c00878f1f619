"""experimental.IODataset.from_numpy and from_numpy_file."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.dataset import PlannedDataset, Self
from tensorflow_io.python.ops.rows import TensorRows, declared_field, location, open_rows
from tensorflow_io.python.sources import numpy_file


class NumpyFactories(PlannedDataset):
    @classmethod
    def from_numpy(cls: type[Self], a: Any, **kwargs: Any) -> Self:
        """The rows of an array, or of any nest of arrays of one length; elements keep the nest."""
        columns = [tf.convert_to_tensor(array) for array in tf.nest.flatten(a)]
        shapes = [column.shape for column in columns]
        if not all(shape.rank for shape in shapes) or len({shape[0] for shape in shapes}) != 1:
            raise ValueError(f"from_numpy needs arrays of one length, but got the shapes {shapes}.")
        nest = tf.nest.map_structure(lambda _: None, a)
        return cls(
            TensorRows("arrays in memory", columns),
            lambda parts: tf.nest.pack_sequence_as(nest, parts),
        )

    @classmethod
    def from_numpy_file(cls: type[Self], filename: Any, spec: Any = None, **kwargs: Any) -> Self:
        """Reads an `.npy` or `.npz` file. Pickled arrays are refused.

        Args:
            filename: A path, URL or string tensor.
            spec: Which arrays to read, as a tuple (for `arr_0`, `arr_1`, ...) or a dict of
                `tf.DType` or `tf.TensorSpec` of one row. Needed if `filename` is a traced tensor.
            **kwargs: Ignored.

        Returns:
            A dataset of tuples for arrays saved by position, and otherwise of dicts. The key of
            an `.npy` file's one array is `""`.
        """
        names = fields = None
        if spec is not None:
            specs = spec if isinstance(spec, Mapping) else _by_position(tf.nest.flatten(spec))
            names = list(specs)
            fields = [declared_field(name, each) for name, each in specs.items()]
        arguments = {"url": location(filename), "names": names}
        rows = open_rows(numpy_file.NAME, arguments, fields=fields, counted=True)
        keys = [field.name for field in rows.fields]
        if keys == list(_by_position(keys)) and not isinstance(spec, Mapping):
            return cls(rows, tuple)
        return cls(rows, lambda parts: dict(zip(keys, parts, strict=True)))


def _by_position(items: list[Any]) -> dict[str, Any]:
    return {f"arr_{index}": item for index, item in enumerate(items)}
