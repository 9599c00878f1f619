"""experimental.IODataset.from_numpy and from_numpy_file."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import tensorflow as tf
from typing_extensions import Unpack

from tensorflow_io.python.ops.pipeline.dataset import PlannedDataset, Self
from tensorflow_io.python.ops.readers.rows import TensorRows
from tensorflow_io.python.ops.readers.tables.opening import dtype_of, name_of, open_format
from tensorflow_io.python.ops.runtime.hints import Filename, Nest, TableOptions


class NumpyFactories(PlannedDataset):
    @classmethod
    def from_numpy(cls: type[Self], a: Nest, **kwargs: object) -> Self:
        """Reads the rows of arrays in memory.

        Args:
            a: An array, or tuples and dicts of arrays of one length.
            **kwargs: Accepted for programs of the old library, and ignored.

        Returns:
            A dataset whose elements are nested as `a` is.

        Raises:
            ValueError: If the arrays differ in length.

        Examples:
            >>> rows = tfio.experimental.IODataset.from_numpy({"x": np.arange(5)})
            >>> int(next(iter(rows.skip(3)))["x"])
            3
        """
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
    def from_numpy_file(
        cls: type[Self],
        filename: Filename,
        spec: Nest | None = None,
        **kwargs: Unpack[TableOptions],
    ) -> Self:
        """Reads an `.npy` or `.npz` file. Pickled arrays are refused.

        Args:
            filename: A path, URL or string tensor.
            spec: Which arrays to read, as a tuple (for `arr_0`, `arr_1`, ...) or a dict of
                `tf.DType` or `tf.TensorSpec`, for its dtype. Needed if `filename` is traced.
            **kwargs: `filter`, `dtypes` and `on_bad_file`, as for `tfio.read`.

        Returns:
            A dataset of tuples for arrays saved by position, and otherwise of dicts. The key of an
            `.npy` file's one array is `""`.

        Raises:
            FileNotFoundError: If there is no such file.
            ValueError: If the file is damaged or of another format, or an argument does not fit it.

        Examples:
            >>> np.savez("arrays.npz", x=np.arange(5))
            >>> len(tfio.experimental.IODataset.from_numpy_file("arrays.npz"))
            5
        """
        columns: Any = spec
        if spec is not None and not isinstance(spec, Mapping):
            columns = _by_position(tf.nest.flatten(spec))
        # Programs give the shape of a row or of the whole array, so neither can be relied on.
        columns = columns and {name: dtype_of(each) for name, each in columns.items()}
        only = name_of(next(iter(columns))) if columns and len(columns) == 1 else ""
        table = open_format(filename, "numpy", columns, kwargs, array_name=only)
        keys = list(dict.fromkeys(path[0] for path in table.paths))
        if keys == list(_by_position(keys)) and not isinstance(spec, Mapping):
            return cls(table.rows, lambda parts: tuple(table.as_dict(parts).values()))
        return cls(table.rows, table.as_dict)


def _by_position(items: list[Any]) -> dict[str, Any]:
    return {f"arr_{index}": item for index, item in enumerate(items)}
