"""Files that a scan divides into spans of whole records, each of which can be read by itself."""

from __future__ import annotations

import abc
import copy
from collections.abc import Sequence

from tensorflow_io.python.sources import index
from tensorflow_io.python.sources.columns.filters import Filter
from tensorflow_io.python.sources.columns.leaves import Leaf
from tensorflow_io.python.sources.files.format import Piece, TableFile


class SpannedFile(TableFile):
    _pieces: Sequence[Piece] = ()

    @abc.abstractmethod
    def _spans(self) -> list[tuple[int, int, int]]:
        """The first byte of each span, its length, and its number of rows."""

    def indexed(self) -> TableFile:
        if not self.file.is_stored_raw:
            return self
        indexed = copy.copy(self)
        # An entry for each of a million small files would cost more than it saves.
        spans = index.cached(None if self.file.is_small else self.index_key, self._spans)
        indexed._pieces = [Piece(rows, (start, length)) for start, length, rows in spans]
        return indexed

    def pieces(self, leaves: Sequence[Leaf], keep: Filter | None) -> Sequence[Piece]:
        return self._pieces or super().pieces(leaves, keep)
