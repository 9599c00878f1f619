"""Decides which arrays of a block native code may use where they lie, instead of copying them.

A cached block counts against the memory budget by the bytes of its own arrays. An array that is a
view keeps all the memory beneath it alive, so it is lent only if the block fills most of that.
"""

from __future__ import annotations

import collections
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tensorflow_io.python.sources.base import Strings

# Copying a smaller array costs less than keeping track of it.
_LEAST_BYTES = 64 << 10
_LEAST_SHARE = 0.75


class Lent(NamedTuple):
    """A result of a bridge function whose memory nothing will write to again."""

    array: np.ndarray | Strings


def lend(arrays: Sequence[np.ndarray | Strings]) -> list[Any]:
    """The same arrays, with those that need no copy wrapped in `Lent`."""
    owners: dict[int, tuple[int, int]] = {}
    used: collections.Counter[tuple[int, int]] = collections.Counter()
    for place, array in enumerate(arrays):
        data = np.frombuffer(array.data, np.uint8) if isinstance(array, Strings) else array
        if data.nbytes >= _LEAST_BYTES and data.flags.aligned and (owner := _memory_under(data)):
            owners[place] = owner
            used[owner] += data.nbytes
    lent = {place for place, owner in owners.items() if used[owner] >= _LEAST_SHARE * owner[1]}
    return [Lent(array) if place in lent else array for place, array in enumerate(arrays)]


def _memory_under(view: Any) -> tuple[int, int] | None:
    """The identity and size of the allocation that holds a view. None for one of unknown kind."""
    while True:
        if isinstance(view, np.ndarray) and view.base is not None:
            view = view.base
        elif isinstance(view, memoryview):
            view = view.obj
        elif isinstance(view, np.ndarray | bytes):
            return id(view), view.nbytes if isinstance(view, np.ndarray) else len(view)
        elif hasattr(view, "allocation"):
            return view.allocation
        elif type(view).__module__ != "pyarrow.lib":
            return None
        elif view.parent is None:
            return view.address, view.size
        else:
            view = view.parent
