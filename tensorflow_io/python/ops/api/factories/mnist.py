"""IODataset.from_mnist, on the native IDX reader."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import tensorflow as tf

from tensorflow_io.python import storage
from tensorflow_io.python.ops.pipeline.dataset import PlannedDataset, Self
from tensorflow_io.python.ops.readers.rows import TableRows, declared_field, estimate_row_bytes
from tensorflow_io.python.ops.runtime import errors, library, workers
from tensorflow_io.python.ops.runtime.arguments import is_symbolic, location, map_concealed
from tensorflow_io.python.ops.runtime.hints import Filename, Nest
from tensorflow_io.python.sources.base import Field

# As in core/idx/idx_loader.cc.
_BLOCK_BYTES = 1 << 20

_USUAL = {"images": Field("images", "uint8", (None, None)), "labels": Field("labels", "uint8")}


class MnistFactories(PlannedDataset):
    @classmethod
    def from_mnist(
        cls: type[Self],
        images: Filename | None = None,
        labels: Filename | None = None,
        *,
        spec: Nest | None = None,
        **kwargs: object,
    ) -> Self:
        """Reads MNIST, or any other IDX files, plain or gzipped.

        Args:
            images: A path or URL. A URL is downloaded once, into the cache.
            labels: Likewise, with as many rows as `images`.
            spec: While tracing, the `tf.TensorSpec` of a row, or a pair of them for two files. The
                default is MNIST's own: uint8 images of rank 2, and uint8 scalar labels.
            **kwargs: `name` names the op that opens the files.

        Returns:
            A dataset of `(image, label)`, or of the one part that was named.

        Raises:
            FileNotFoundError: If there is no such file.
            ValueError: If the file is damaged or of another format, or an argument does not fit it.

        Examples:
            >>> digits = tfio.IODataset.from_mnist("images-idx3-ubyte", "labels-idx1-ubyte")
            >>> image, label = next(iter(digits))
            >>> image.shape, image.dtype
            (TensorShape([28, 28]), tf.uint8)
        """
        given = {"images": images, "labels": labels}
        names = {role: location(value) for role, value in given.items() if value is not None}
        if not names:
            raise ValueError("from_mnist needs images, labels or both.")
        for role, name in names.items():
            if isinstance(name, list):
                raise TypeError(f"{role} must be one file, not a list. Use Dataset.concatenate.")

        workers.watch_interrupts()
        with errors.opening():
            table, count, columns = library.reader("io_open_idx")(
                tf.stack(map_concealed(list(names.values()))), name=kwargs.get("name")
            )
        if tf.executing_eagerly():
            count, fields = int(count), list(_found_fields(list(names), columns.numpy().tolist()))
        else:
            fields = _declared_fields(list(names), spec)

        shown = [role if is_symbolic(n) else storage.redact(n) for role, n in names.items()]
        row_bytes = estimate_row_bytes(fields)
        block_rows = max(1, _BLOCK_BYTES // max(1, row_bytes))
        files = [name for name in names.values() if not is_symbolic(name)]
        rows = TableRows(
            " and ".join(shown), table, fields, count, 1, row_bytes, block_rows, None, files, True
        )
        return cls(rows, lambda parts: tuple(parts) if len(parts) == 2 else parts[0])


def _found_fields(roles: Sequence[str], columns: Sequence[int]) -> Iterator[Field]:
    numbers = iter(columns)
    for role in roles:
        dtype, rank = next(numbers), next(numbers)
        yield Field(role, tf.as_dtype(dtype).name, tuple(itertools.islice(numbers, rank)))


def _declared_fields(roles: Sequence[str], spec: Any) -> list[Field]:
    if spec is None:
        return [_USUAL[role] for role in roles]
    specs = tf.nest.flatten(spec)
    if len(specs) != len(roles):
        raise ValueError(f"spec must hold one tf.TensorSpec or tf.DType for each of {roles}.")
    return list(map(declared_field, roles, specs))
