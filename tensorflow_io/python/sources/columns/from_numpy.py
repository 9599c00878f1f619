"""NumPy dtypes as leaves, and NumPy arrays as cells."""

from __future__ import annotations

from typing import Any

import numpy as np

from tensorflow_io.python.sources.base import Strings
from tensorflow_io.python.sources.columns.cells import Cells, splits_of
from tensorflow_io.python.sources.columns.leaves import Leaf, Path, unreadable


def leaves_of_dtype(dtype: Any, path: Path, levels: tuple[int | None, ...]) -> list[Leaf]:
    """The leaves of rows of this dtype. It knows h5py's marks for values of varying length."""
    if dtype.subdtype:
        return leaves_of_dtype(dtype.base, path, (*levels, *dtype.shape))
    if dtype.names:
        return [x for n in dtype.names for x in leaves_of_dtype(dtype[n], (*path, n), levels)]
    inner = (dtype.metadata or {}).get("vlen")
    if inner in (str, bytes) or dtype.kind in "SU":
        return [Leaf(path, "string" if inner is str or dtype.kind == "U" else "binary", levels)]
    if inner is not None and np.dtype(inner).kind in "biuf":
        return leaves_of_dtype(np.dtype(inner), path, (*levels, None))
    if dtype.kind in "mM" and np.datetime_data(dtype)[1] == 1:
        family = "timestamp" if dtype.kind == "M" else "duration"
        return [Leaf(path, f"{family}[{np.datetime_data(dtype)[0]}]", levels)]
    if dtype.kind in "biufc" and dtype.char not in "gG":
        return [Leaf(path, dtype.name, levels)]
    pickles = " (pickles are never loaded)" if dtype.hasobject else ""
    return [unreadable(path, f"has the dtype {dtype}, which no tensor can hold{pickles}")]


def cells_of_array(array: np.ndarray, leaf: Leaf, depth: int) -> Cells:
    """A leaf's cells from an array that lies `depth` steps along the leaf's path."""
    for name in leaf.path[depth:]:
        array = array[name]
    if leaf.ragged_rank:
        lists = array.ravel().tolist()
        splits = [
            np.arange(int(np.prod(array.shape[:axis])) + 1) * array.shape[axis]
            for axis in range(1, array.ndim)
        ]
        values = np.concatenate([np.zeros(0, leaf.dtype), *lists]).astype(leaf.dtype)
        return Cells(leaf, values, [*splits, splits_of([len(each) for each in lists])])
    if leaf.is_text:
        return Cells(leaf, _strings(array))
    if leaf.unit:
        nulls = np.isnat(array)
        return Cells.of(leaf, np.where(nulls, 0, array.astype(np.int64)), nulls)
    return Cells(leaf, array.astype(leaf.dtype, copy=False))


def _strings(array: np.ndarray) -> Strings:
    if array.dtype.kind == "S" and array.size and array.itemsize < 256:
        codes = np.ascontiguousarray(array).view(np.uint8).ravel()
        used = codes != 0
        # Zeros are only padding unless one comes before another byte of the same string.
        resumes = used[1:] > used[:-1]
        resumes[array.itemsize - 1 :: array.itemsize] = False
        if not resumes.any():
            lengths = np.einsum("ij->i", used.view(np.uint8).reshape(-1, array.itemsize))
            return Strings(codes[used], splits_of(lengths), array.shape)
    return Strings.of(array.ravel().tolist(), array.shape)
