"""What datasets of audio and video clips share: rows that say where each clip is.

Those rows are in memory, so the planner shuffles, shards and skips among all of them, and a clip
is decoded only when it is delivered.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.readers.rows import TensorRows
from tensorflow_io.python.ops.runtime import errors
from tensorflow_io.python.ops.runtime.arguments import is_symbolic, location
from tensorflow_io.python.sources.media import folders

# At this size the planner reads unbatched rows one at a time, so clips may differ in shape, and a
# bad file costs only its own clip under `ignore_errors`.
_LEAST_ROW_BYTES = 256 << 10


def files_and_labels(
    pattern: Any, labels: Any, listing: Callable[[Any], list[str]] = folders.media_files
) -> tuple[list[str], list[str] | None, list[int]]:
    """The files, and if labels are wanted, the class names and the label of each file."""
    found = location(pattern)
    if is_symbolic(found):
        raise ValueError(
            "The files are listed while the dataset is built, so give no traced tensor."
        )
    with errors.opening():
        urls = listing(found)
    if labels is None or labels is False:
        return urls, None, []
    return urls, *folders.folder_labels(urls, labels)


@dataclasses.dataclass(frozen=True)
class Clips:
    name: str
    columns: Sequence[tf.Tensor]
    #: Decodes a batch of clips, given a batch of each column.
    read: Callable[..., tf.Tensor]
    clip_bytes: int
    class_names: list[str] | None
    labels: Any
    files: Sequence[str] = ()
    #: For a clip, the index of its file and its first frame there.
    places: Callable[[int], tuple[int, int]] = lambda clip: (clip, 0)

    def dataset(self, kind: Callable[[TensorRows, Any], Any]) -> Any:
        """The clips as a dataset of the class `kind`."""
        if self.class_names is None:
            columns, assemble = self.columns, lambda parts: self.read(*parts)
        else:
            columns = [*self.columns, tf.constant(self.labels, tf.int64)]
            assemble = lambda parts: (self.read(*parts[:-1]), parts[-1])  # noqa: E731
        rows = TensorRows(self.name, columns)
        rows.row_bytes = max(self.clip_bytes, _LEAST_ROW_BYTES)
        rows.is_cheap = False
        rows.files, rows.places = self.files, self.places
        dataset = kind(rows, assemble)
        dataset.class_names = self.class_names
        return dataset
