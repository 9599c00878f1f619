"""The INT96 times of Spark, Hive and Impala: a Julian day, and the nanoseconds into it.

Arrow gives them as int64 nanoseconds, which wrap outside the years 1677 to 2262. Milliseconds never
wrap, so each column is read in both units: one tells the time, and the other its last digits.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from tensorflow_io.python.sources.columns.cells import Cells
from tensorflow_io.python.sources.columns.leaves import Leaf
from tensorflow_io.python.sources.files.format import Rows

_INT64_END = 1 << 63
_DAY_MILLISECONDS = 86_400_000
# Arrow takes both halves as unsigned. Negative nanoseconds then come out this much too late,
# and a negative day beyond the time that follows.
_SHIFT_MILLISECONDS, _SHIFT_NANOSECONDS = divmod(1 << 64, 10**6)
_FIRST_NEGATIVE_DAY_MILLISECONDS = ((1 << 31) - 2_440_588) * _DAY_MILLISECONDS


def unwrapped(
    blocks: Iterator[Rows], coarse: Iterator[Rows], wanted: Sequence[Leaf], by_arrow: bool
) -> Iterator[Rows]:
    """`blocks` with their times checked against `coarse`, which has the same in milliseconds.

    `by_arrow` says that Arrow wrote the file.
    """
    # The two readers cut their blocks at different rows.
    held = {leaf.path: np.zeros(0, np.int64) for leaf in wanted}
    for rows, batch in blocks:
        batch = dict(batch)
        for leaf in wanted:
            cells = batch[leaf.path]
            while len(held[leaf.path]) < cells.values.size:
                more = next(coarse)[1]
                held = {path: np.append(x, more[path].values) for path, x in held.items()}
            milliseconds, held[leaf.path] = np.split(held[leaf.path], [cells.values.size])
            milliseconds = _signed(cells.values, milliseconds.reshape(cells.values.shape), by_arrow)
            batch[leaf.path] = _exact(cells, milliseconds, leaf)
        yield rows, batch


def _signed(wrapped: np.ndarray, milliseconds: np.ndarray, by_arrow: bool) -> np.ndarray:
    """Corrects the times whose nanoseconds are negative, which shows only in their last digits."""
    # Both terms wrap alike, so their difference is right.
    rest = wrapped - milliseconds * 10**6
    odd = rest % 1000 == _SHIFT_NANOSECONDS % 1000
    # Spark writes whole microseconds, and negative ones only with a negative day.
    shifted = odd & (milliseconds >= _FIRST_NEGATIVE_DAY_MILLISECONDS)
    if by_arrow:
        # Older releases of Arrow write them for any time before 1970.
        fits = wrapped // 10**6 == milliseconds
        if (odd | (rest % 1000 == 0)).all():
            shifted = np.where(fits, rest == _SHIFT_NANOSECONDS, odd)
        else:
            # These were nanoseconds in Arrow before they were written, so they do fit.
            shifted = ~fits
    return milliseconds - shifted * (_SHIFT_MILLISECONDS + (rest < _SHIFT_NANOSECONDS))


def _exact(cells: Cells, milliseconds: np.ndarray, wanted: Leaf) -> Cells:
    if wanted.unit in ("", "ns"):
        if (wrong := cells.values // 10**6 != milliseconds).any():
            raise _too_far(wanted, milliseconds[wrong][0])
        return cells
    microseconds = milliseconds * 1000 + (cells.values - milliseconds * 10**6) // 1000
    negative = milliseconds >= _FIRST_NEGATIVE_DAY_MILLISECONDS
    if (wrong := (milliseconds >= _INT64_END // 1000) & ~negative).any():
        raise _too_far(wanted, milliseconds[wrong][0])
    # Spark lets its latest times overflow into a negative day, and reads them back the same way.
    microseconds[negative] -= _wrapped((_DAY_MILLISECONDS * 1000) << 32)
    return cells.but(leaf=cells.leaf.but(kind="timestamp[us]"), values=microseconds)


def _wrapped(number: int) -> int:
    return (number + _INT64_END) % (2 * _INT64_END) - _INT64_END


def _too_far(leaf: Leaf, milliseconds: int) -> ValueError:
    way = "Leave it out with columns="
    if leaf.unit in ("", "ns"):
        way = f"Read it in microseconds, with dtypes={{{leaf.name!r}: 'timestamp[us]'}}"
    day = np.datetime64(int(milliseconds) // _DAY_MILLISECONDS, "D")
    return ValueError(
        f"column {leaf.name!r} has a time on {day}, which does not fit int64 as "
        f"{leaf.kind if leaf.unit else 'nanoseconds'}. {way}."
    )
