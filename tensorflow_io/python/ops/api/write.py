"""tfio.write."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from tensorflow_io.python.ops.pipeline import lowering
from tensorflow_io.python.ops.pipeline.stock import OfGraph
from tensorflow_io.python.ops.runtime.arguments import location
from tensorflow_io.python.ops.runtime.hints import Filename
from tensorflow_io.python.sources.base import Strings, rows_per_block
from tensorflow_io.python.sources.columns.cells import Cells, reshaped
from tensorflow_io.python.sources.columns.leaves import Leaf, Path
from tensorflow_io.python.sources.writing.encoders import Columns
from tensorflow_io.python.sources.writing.shards import Destination

# Strings and lists can be of any size, so batches of them stay short.
_ROWS_OF_UNKNOWN_SIZE = 256


def write(
    dataset: tf.data.Dataset,
    url: Filename,
    format: str | None = None,
    *,
    batched: bool = False,
    rows_per_shard: int | None = None,
    compression: str | None = None,
    binary: Collection[str] = (),
    overwrite: bool = False,
) -> list[str]:
    """Writes a dataset as a table.

    However the write ends, `tfio.read` gives either all the old rows or all the new.

    Args:
        dataset: Its elements are dicts, `(features, label)`, tuples or single tensors.
        url: A file, if its name ends as a format's does, and otherwise a folder of shards.
        format: "parquet", "arrow", "csv", "jsonl" or "tfrecord". By default the name tells, or else
            Parquet.
        batched: Whether each element is a batch of rows.
        rows_per_shard: By default a shard ends at about 256 MiB.
        compression: A codec, such as "gzip" or "zstd".
        binary: String columns to store as bytes, even if their first values are UTF-8.
        overwrite: Whether to replace the file, or the shards of an earlier write.

    Returns:
        The URLs of the files.

    Raises:
        FileExistsError: If something is there already, and `overwrite` is False.
        ValueError: If the dataset never ends, or the format cannot hold one of its columns.

    Examples:
        >>> rows = tf.data.Dataset.from_tensor_slices({"x": [1, 2, 3]})
        >>> len(tfio.write(rows, "shards", rows_per_shard=2, overwrite=True))
        2
    """
    if not isinstance(dataset, tf.data.Dataset):
        raise TypeError(f"tfio.write takes a tf.data.Dataset, not {type(dataset).__name__}.")
    if not tf.executing_eagerly():
        raise ValueError("tfio.write runs eagerly. Call it outside tf.function.")
    if dataset.cardinality() == tf.data.INFINITE_CARDINALITY:
        raise ValueError("The dataset never ends. Write dataset.take(n), or leave out repeat().")
    destination = Destination(location(url), format, compression, rows_per_shard, overwrite)
    leaves = [_leaf(path, spec, batched) for path, spec in _columns(dataset.element_spec)]
    if not leaves or len({leaf.name for leaf in leaves}) < len(leaves):
        raise ValueError(f"The columns need distinct names, not {[x.name for x in leaves]}.")
    if not batched:
        dataset = _in_batches(dataset, leaves)
    return destination.write(_cells(dataset, leaves, set(binary)))


def _columns(element: Any, path: Path = ()) -> list[tuple[Path, Any]]:
    if hasattr(element, "_asdict"):
        element = element._asdict()
    if isinstance(element, tuple) and not path and len(element) == 2:
        features, label = element
        if isinstance(features, Mapping):
            return _columns(features) + _columns(
                label, () if isinstance(label, Mapping) else ("label",)
            )
    if isinstance(element, tuple):
        element = {f"column_{index}": item for index, item in enumerate(element)}
    if isinstance(element, Mapping):
        names = [os.fsdecode(key) if isinstance(key, bytes) else str(key) for key in element]
        items = zip(names, element.values(), strict=True)
        return [column for name, item in items for column in _columns(item, (*path, name))]
    return [
        (path or ("record" if getattr(element, "dtype", None) == tf.string else "values",), element)
    ]


def _leaf(path: Path, spec: Any, batched: bool) -> Leaf:
    name = ".".join(path)
    if not isinstance(spec, tf.TensorSpec | tf.RaggedTensorSpec) or spec.dtype in (
        tf.variant,
        tf.resource,
    ):
        raise TypeError(f"Column {name!r} is a {spec}. Map it to a dense or ragged tensor first.")
    if spec.shape.rank is None:
        raise ValueError(f"Column {name!r} has an unknown rank. Set it with tf.ensure_shape.")
    if spec.shape.rank < batched:
        raise ValueError(f"Column {name!r} is a scalar, so the elements are not batched.")
    kind = "float32" if spec.dtype == tf.bfloat16 else spec.dtype.name
    return Leaf(path, kind, tuple(spec.shape.as_list()[batched:]))


def _in_batches(dataset: tf.data.Dataset, leaves: Sequence[Leaf]) -> tf.data.Dataset:
    size = rows_per_block(sum(leaf.row_bytes for leaf in leaves))
    known = lowering.element_bytes(dataset._last) if isinstance(dataset, OfGraph) else None
    if known:
        size = rows_per_block(known)
    elif any(leaf.is_text or leaf.ragged_rank for leaf in leaves):
        size = min(size, _ROWS_OF_UNKNOWN_SIZE)
    specs = tf.nest.flatten(dataset.element_spec)
    uneven = any(isinstance(x, tf.TensorSpec) and not x.shape.is_fully_defined() for x in specs)
    return dataset.ragged_batch(size) if uneven else dataset.batch(size)


def _cells(dataset: tf.data.Dataset, leaves: list[Leaf], binary: set[str]) -> Iterator[Columns]:
    leaves = [
        leaf.but(kind="binary") if leaf.is_text and leaf.name in binary else leaf for leaf in leaves
    ]
    first = True
    for batch in dataset:
        tensors = dict(_columns(batch))
        columns = [_cells_of(leaf, tensors[leaf.path]) for leaf in leaves]
        if len({len(cells) for cells in columns}) > 1:
            raise ValueError("The columns of a batch differ in length. Is batched=True right?")
        for index, cells in enumerate(columns):
            if cells.leaf.kind == "string" and not _is_utf8(cells.values):
                if not first:
                    raise ValueError(
                        f"Column {cells.leaf.name!r} began as UTF-8 text, but holds other bytes "
                        f"too. Pass binary=[{cells.leaf.name!r}]."
                    )
                leaves[index] = cells.leaf.but(kind="binary")
                columns[index] = cells.but(leaf=leaves[index])
        first = False
        yield [(cells.leaf.path, cells) for cells in columns]
    if first:
        yield [(leaf.path, Cells.nulls(leaf, 0)) for leaf in leaves]


def _cells_of(leaf: Leaf, tensor: Any) -> Cells:
    splits = []
    if isinstance(tensor, tf.RaggedTensor):
        splits = [level.numpy().astype(np.int64) for level in tensor.nested_row_splits]
        tensor = tensor.flat_values
    values, shape = tensor.numpy(), tuple(tensor.shape)
    while len(splits) < leaf.ragged_rank:
        splits.append(np.arange(shape[0] + 1) * shape[1])
        shape = (shape[0] * shape[1], *shape[2:])
    # A ragged tensor may hold axes of one size as ragged ones.
    if len(splits) > leaf.ragged_rank:
        shape, splits = (len(splits[leaf.ragged_rank]) - 1, *leaf.shape), splits[: leaf.ragged_rank]
    values = (
        Strings.of(values.ravel().tolist())
        if leaf.is_text
        else values.astype(leaf.dtype, copy=False)
    )
    return Cells(leaf, reshaped(values, shape), splits)


def _is_utf8(strings: Strings) -> bool:
    try:
        strings.data.decode()
    except UnicodeDecodeError:
        return False
    # No string may start in the middle of a character.
    starts = strings.offsets[strings.offsets < len(strings.data)]
    return not (np.frombuffer(strings.data, np.uint8)[starts] & 0xC0 == 0x80).any()
