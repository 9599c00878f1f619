"""Datasets in which each file is one sample, which a codec decodes."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.pipeline.decoding import deferred
from tensorflow_io.python.ops.readers.codecs import Codec, Image
from tensorflow_io.python.ops.readers.media.clips import files_and_labels
from tensorflow_io.python.ops.readers.rows import TensorRows
from tensorflow_io.python.ops.readers.samples import Request
from tensorflow_io.python.ops.runtime.arguments import map_concealed
from tensorflow_io.python.sources.media import folders


def decoded_files(
    kind: Callable[..., Any], pattern: Any, codec: Codec, labels: Any, on_bad_sample: str
) -> Any:
    """A dataset of the class `kind`, of samples or of `(sample, label)`."""
    request: Any = Request.of(codec, on_bad_sample, "")
    is_image = isinstance(codec, Image)
    listing = folders.image_files if is_image else folders.media_files
    urls, class_names, numbers = files_and_labels(pattern, labels, listing)
    columns = [tf.constant([*map(os.fsencode, map_concealed(urls))])]
    columns += [] if class_names is None else [tf.constant(numbers, tf.int64)]
    rows = TensorRows(f"{len(urls)} {'image' if is_image else 'audio'} files", columns)
    rows.files, rows.places = urls, lambda row: (row, 0)

    def assemble(parts: list[Any]) -> Any:
        return parts[0], parts[0] if class_names is None else tuple(parts)

    place = () if class_names is None else (0,)
    request = dataclasses.replace(request, aliases={"": place}, texts=[""])
    dataset = kind(deferred(rows, assemble, request, False))
    dataset.class_names = class_names
    return dataset
