"""HDF5. Each dataset is a column, and each group a struct."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tensorflow_io.python.extras import require
from tensorflow_io.python.sources import registry, specs
from tensorflow_io.python.sources.base import BLOCK_BYTES, rows_per_block
from tensorflow_io.python.sources.columns.from_numpy import cells_of_array, leaves_of_dtype
from tensorflow_io.python.sources.columns.leaves import Leaf, Path, unreadable
from tensorflow_io.python.sources.files.arrays import ArraysFile
from tensorflow_io.python.sources.files.compression import CUT_SHORT
from tensorflow_io.python.sources.files.format import Piece, Rows
from tensorflow_io.python.sources.files.inputs import InputFile
from tensorflow_io.python.sources.formats.hdf5_heaps import CheckedHeaps, check_lengths

_MAX_ALIGNED_BYTES = 4 * BLOCK_BYTES


@dataclasses.dataclass(frozen=True)
class _Dataset:
    shape: tuple[int, ...]
    chunk_rows: int
    row_bytes: int
    #: Whether its values vary in length, and so lie in heaps.
    in_heaps: bool


_Found = dict[Path, tuple[Sequence[Leaf], _Dataset | None]]
_last_walked: dict[InputFile, _Found] = {}


class Hdf5File(ArraysFile):
    """`datasets` names the only ones to look at; a scalar among those is one row."""

    def __init__(self, file: InputFile, datasets: Sequence[str] | None = None) -> None:
        super().__init__(file)
        self.datasets: dict[Path, _Dataset] = {}
        #: The datasets, scalars too, of which a tensor can hold at least a field.
        self.readable: list[Path] = []
        # An IOTensor lists a file's datasets, and then opens some of them.
        found, paths = _last_walked.get(file, {}), [*map(path_of, datasets or ())]
        if datasets is None or not all(path in found for path in paths):
            found = self._look(datasets)
        if datasets is None and file.version:
            _last_walked.clear()
            _last_walked[file] = found
        for path in found if datasets is None else paths:
            self._add(path, *found[path], datasets is not None)

    def _look(self, datasets: Sequence[str] | None) -> _Found:
        h5py = require("h5py", "hdf5")
        with self.file.seekable() as source, self._open(source) as root:
            if datasets is None:
                nodes = list(_walk(root, (), {root.id}))
            else:
                nodes = [(path_of(name), root.get(name) if name else None) for name in datasets]
            for path, node in nodes:
                if not isinstance(node, h5py.Dataset):
                    known = ["/" + "/".join(each) for each, _ in _walk(root, (), {root.id})]
                    raise ValueError(
                        f"it has no dataset '/{'/'.join(path)}'. It has {known!r:.2000}."
                    )
            return {path: self._describe(root, path, node) for path, node in nodes}

    def _add(
        self, path: Path, leaves: Sequence[Leaf], dataset: _Dataset | None, scalars: bool
    ) -> None:
        if dataset is None:
            self.leaves = [*self.leaves, *leaves]
            return
        self.datasets[path] = dataset
        if not all(leaf.problem for leaf in leaves):
            self.readable.append(path)
        self.add_array(path, dataset.shape[0] if dataset.shape else 1 if scalars else None, leaves)

    def _describe(self, root: Any, path: Path, node: Any) -> tuple[Sequence[Leaf], _Dataset | None]:
        try:
            shape, dtype = node.shape, node.dtype
        except (TypeError, ValueError) as error:
            return [unreadable(path, f"has a type that h5py refuses ({error})")], None
        if shape is None:
            return [unreadable(path, "has no values")], None
        leaves = leaves_of_dtype(dtype, path, shape[1:])
        size = math.prod(shape[1:]) * dtype.itemsize
        # A link to another file is followed only by HDF5's own means.
        in_heaps = dtype.hasobject and node.file == root and not node.is_virtual
        in_heaps = in_heaps and root.id.get_create_plist().get_sizes()[1] == 8
        if dtype.hasobject and shape and shape[0] and size < BLOCK_BYTES and not leaves[0].problem:
            # Only the values can tell how long they are.
            with self.file.seekable() as source, self._open(source, in_heaps) as checked:
                opened = checked["/".join(path)] if in_heaps else node
                sample = _rows_of(opened, 0, 8, source if in_heaps else None)
            columns = [cells_of_array(sample, x, len(path)).values for x in leaves if not x.problem]
            size += sum(memoryview(each.data).nbytes for each in columns) // len(sample)
        return leaves, _Dataset(shape, node.chunks[0] if node.chunks else 1, size, in_heaps)

    def row_bytes(self, leaves: Sequence[Leaf]) -> int:
        return sum(self.datasets[path].row_bytes for path in self.arrays_of(leaves))

    def seek(self, piece: Piece, leaves: Sequence[Leaf], row: int) -> int:
        return row - row % self._block_rows(leaves)

    def read(self, piece: Piece, leaves: Sequence[Leaf], start: int) -> Iterator[Rows]:
        rows, step = piece.rows or 0, self._block_rows(leaves)
        in_heaps = any(self.datasets[path].in_heaps for path in self.arrays_of(leaves))
        with self.file.seekable() as source:
            for first in range(start, rows, step):
                batch: dict[Path, Any] = {}
                # Opened for each block: while HDF5 holds a file, this process cannot write to it.
                with self._open(source, in_heaps) as root:
                    for path, own in self.arrays_of(leaves).items():
                        heaps = source if self.datasets[path].in_heaps else None
                        array = _rows_of(root["/".join(path)], first, step, heaps)
                        batch |= {x.path: cells_of_array(array, x, len(path)) for x in own}
                yield min(step, rows - first), batch

    def _block_rows(self, leaves: Sequence[Leaf]) -> int:
        """Whole chunks, so that each is decompressed once."""
        size = max(1, self.row_bytes(leaves))
        chunk = max((self.datasets[path].chunk_rows for path in self.arrays_of(leaves)), default=1)
        if chunk * size > _MAX_ALIGNED_BYTES:
            return max(1, _MAX_ALIGNED_BYTES // size)
        return max(1, rows_per_block(size) // chunk) * chunk

    def _open(self, source: Any, in_heaps: bool = False) -> Any:
        # By name if local, which is faster and lets links to other files work.
        target = CheckedHeaps(source) if in_heaps else self.file.local_path() or source
        try:
            return require("h5py", "hdf5").File(target, "r")
        except OSError as error:
            if "signature" in str(error):
                raise ValueError(
                    "it is not an HDF5 file. Check that it is the right one."
                ) from None
            if "truncated" in str(error):
                raise EOFError(CUT_SHORT) from error
            raise


def path_of(name: str) -> Path:
    return tuple(part for part in name.split("/") if part)


def _rows_of(node: Any, first: int, count: int, heaps: Any) -> np.ndarray:
    """`heaps` is the file, if the values lie in its heaps."""
    if heaps is not None:
        check_lengths(node, heaps, first, count)
    if node.shape:
        return node[first : first + count]
    array = np.empty(1, node.dtype)
    array[0] = node[()]
    return array


def _walk(group: Any, path: Path, above: set[Any]) -> Iterator[tuple[Path, Any]]:
    """Every dataset under each of its names. Links that dangle or lead back are passed over."""
    h5py = require("h5py", "hdf5")
    for name in group:
        is_hard = isinstance(group.get(name, getlink=True), h5py.HardLink)
        node = group[name] if is_hard else group.get(name)
        if isinstance(node, h5py.Dataset):
            yield (*path, name), node
        elif isinstance(node, h5py.Group) and node.id not in above:
            yield from _walk(node, (*path, name), above | {node.id})


@registry.function("hdf5.shape")
def _shape(spec: bytes) -> tuple[np.ndarray]:
    """The full shape of the one dataset that a table source reads."""
    source: Any = specs.find(spec).source  # type: ignore[union-attr]
    (dataset,) = source.files[0].datasets.values()
    rows = [sum(source.part_rows)] if dataset.shape else []
    return (np.array([*rows, *source.columns[0][1].shape], np.int64),)
