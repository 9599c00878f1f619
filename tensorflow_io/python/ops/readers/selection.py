"""Some of a table's rows, as one bit for each. See core/order/chosen_rows.h."""

from __future__ import annotations

import hashlib

import numpy as np
import tensorflow as tf

from tensorflow_io.python.ops.runtime import library

_LINE_ROWS = 512
_ONES = np.array([number.bit_count() for number in range(256)], np.uint8)


class Selection:
    """The chosen rows have *numbers* from zero, in the order of their ids.

    Args:
        chosen: A bool for each row of the table.
    """

    def __init__(self, chosen: np.ndarray) -> None:
        packed = np.packbits(chosen, bitorder="little")
        padded = np.pad(packed, (0, -len(packed) % (_LINE_ROWS // 8)))
        self._bytes = padded.reshape(-1, _LINE_ROWS // 8)
        ends = _ONES[self._bytes].sum(1, dtype=np.int64).cumsum()
        self._before = np.concatenate([[0], ends]).astype(np.int64)
        self.count, self.table_rows = int(self._before[-1]), len(chosen)
        self.digest = hashlib.sha256(packed.data).hexdigest()[:16]
        self.lines = tf.constant(np.column_stack([self._before[:-1], self._bytes.view("<i8")]))

    @classmethod
    def of_ids(cls, ids: np.ndarray, table_rows: int) -> Selection:
        chosen = np.zeros(table_rows, bool)
        chosen[ids] = True
        return cls(chosen)

    def mask(self) -> np.ndarray:
        return np.unpackbits(self._bytes, count=self.table_rows, bitorder="little").view(bool)

    def ids(self, numbers: tf.Tensor) -> tf.Tensor:
        return tf.ensure_shape(library.ops.io_chosen_ids(self.lines, numbers), numbers.shape)

    def span(self, numbers: range) -> range:
        """The ids from the first of some chosen rows to their last."""
        if not numbers:
            return range(0)
        first, last = self.ids(tf.constant([numbers[0], numbers[-1]], tf.int64)).numpy()
        return range(first, last + 1)

    def numbers_at(self, ids: np.ndarray) -> np.ndarray:
        """How many chosen rows come before each id."""
        lines, places = np.divmod(ids, _LINE_ROWS)
        own = self._bytes[np.minimum(lines, len(self._bytes) - 1)]
        bits = np.unpackbits(own, axis=1, bitorder="little").view(bool)
        return self._before[lines] + (bits & (np.arange(_LINE_ROWS) < places[:, None])).sum(1)
