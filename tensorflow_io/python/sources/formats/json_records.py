"""Finds where JSON records begin and end, without parsing them."""

from __future__ import annotations

import numpy as np

from tensorflow_io.python.sources.columns.leaves import MAX_DEPTH
from tensorflow_io.python.sources.files.text import BadLine

_SAMPLED_KEYS = 2048
_MAX_KEY_BYTES = 256


class Outline:
    """The records of some bytes that start between two of them, or at the first."""

    def __init__(self, data: bytes) -> None:
        self._data, self._codes = data, (codes := np.frombuffer(data, np.uint8))
        quotes = np.flatnonzero(codes == ord('"'))
        if b'\\"' in data:
            quotes = np.setdiff1d(quotes, _escaped(codes), assume_unique=True)
        self._quotes = quotes
        folded = codes | 0x20  # Makes square brackets curly.
        places = self._outside_strings(np.flatnonzero((folded == ord("{")) | (folded == ord("}"))))
        opens = folded[places] == ord("{")
        depths = np.cumsum(np.where(opens, 1, -1))
        #: Where a bracket closes what was open before these bytes; None if none does.
        self.closer = None
        if (below := np.flatnonzero(depths < 0)).size:
            self.closer = int(places[below[0]])
            places, opens, depths = places[: below[0]], opens[: below[0]], depths[: below[0]]
        # Parsers recurse, and some overflow the stack.
        if (deep := places[depths > MAX_DEPTH]).size:
            message = (
                f"is nested more than {MAX_DEPTH} deep, which is the limit. Look before it for a "
                "bracket that is never closed."
            )
            raise BadLine(data, int(deep[0]), message)
        self.objects = int(opens.sum())
        self.ends = places[depths == 0] + 1
        self.starts = places[opens & (depths == 1)][: len(self.ends)]

    def _outside_strings(self, places: np.ndarray) -> np.ndarray:
        return places[np.searchsorted(self._quotes, places) % 2 == 0]

    def gaps(self) -> np.ndarray:
        """The place of every byte that is in no whole record."""
        starts = np.append(0, self.ends)
        lengths = np.append(self.starts, len(self._data)) - starts
        return np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(
            lengths.sum()
        )

    def distinct_keys(self) -> int:
        """An estimate: keys seen only once in a sample stand for those not seen at all."""
        colons = self._outside_strings(np.flatnonzero(self._codes == ord(":")))
        if not colons.size or not self._quotes.size:
            return 0
        sample = colons[np.random.default_rng(0).permutation(len(colons))[:_SAMPLED_KEYS]]
        starts = self._quotes[np.maximum(np.searchsorted(self._quotes, sample) - 2, 0)]
        spans = zip(
            np.maximum(starts, sample - _MAX_KEY_BYTES).tolist(), sample.tolist(), strict=True
        )
        _, counts = np.unique([hash(self._data[a:b]) for a, b in spans], return_counts=True)
        return len(counts) + int((counts == 1).sum()) * (len(colons) - len(sample)) // len(sample)


def _escaped(codes: np.ndarray) -> np.ndarray:
    """The places after an odd run of backslashes."""
    slashes = np.flatnonzero(codes == ord("\\"))
    breaks = np.flatnonzero(np.diff(slashes) != 1)
    firsts, lasts = slashes[np.append(0, breaks + 1)], slashes[np.append(breaks, -1)]
    return lasts[(lasts - firsts) % 2 == 0] + 1
