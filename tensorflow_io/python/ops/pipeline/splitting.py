"""`split`. Which side a row is on may never change, so neither may the details here."""

from __future__ import annotations

import dataclasses
import itertools
import math
import numbers
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from tensorflow_io.python.ops.pipeline import building, columns, selecting, stages
from tensorflow_io.python.ops.runtime import library
from tensorflow_io.python.plan.graph import Step
from tensorflow_io.python.plan.keying import number_for

_ROWS_AT_ONCE, _MAX_SIDES = 1 << 20, 255


def split(last: Step, fractions: Any, by: Any, stratify: Any, seed: int) -> list[Step]:
    ends, salt = _ends_of(fractions), number_for("split", seed)
    names = [f"split(side {n + 1} of {len(ends)})" for n in range(len(ends))]
    if by is not None and stratify is not None:
        raise ValueError("split takes by= or stratify=, not both: a key may have several labels.")
    if by is not None:
        return _by_key(last, ends, columns.picker(last, by, "by"), salt, names)
    chosen = selecting.choose(last, "split")
    source: Any = chosen.source
    reader, count = source.reader, source.length
    if stratify is not None:
        pick = columns.picker(in_order := chosen.unshuffled(), stratify, "stratify")
        found = columns.ids_and(
            in_order, lambda x: columns.hashed(pick(x), salt, "stratify"), "split"
        )
        labels = np.concatenate([np.zeros(0, np.int64), *(each for _, each in found)])
        sides = _stratified(labels, ends)
    elif reader.windows:
        sides = reader.windows.sides_in_time(selecting.ids_of(source), ends)
    else:
        sides = np.zeros(count, np.uint8)
        for first in range(0, count, _ROWS_AT_ONCE):
            rows = np.arange(first, min(count, first + _ROWS_AT_ONCE))
            places = _permuted(rows, np.full_like(rows, count), np.full_like(rows, salt))
            sides[rows] = np.searchsorted(_cuts(count, ends), places, "right")

    graphs = []
    for side, name in enumerate(names):
        own = reader.selection.mask().copy() if reader.selection else np.ones(count, bool)
        own[own.copy()] = sides == side
        if not own.any() and ends[side] > [0, *ends][side]:
            warnings.warn(f"{name} is empty, as there are only {count} to split.", stacklevel=3)
        graphs.append(chosen.on(selecting.view(source, own, name)))
    return graphs


def _ends_of(fractions: Any) -> list[float]:
    given = list(fractions) if isinstance(fractions, Sequence | np.ndarray) else []
    are_numbers = all(isinstance(each, numbers.Real) and float(each) >= 0 for each in given)
    if not (are_numbers and 1 < len(given) <= _MAX_SIDES and abs(math.fsum(given) - 1) < 1e-6):
        raise ValueError(
            f"split takes 2 to {_MAX_SIDES} fractions that are not negative and add up to 1, such "
            f"as [0.9, 0.1], not {fractions!r:.200}."
        )
    return [math.fsum(given[: n + 1]) / math.fsum(given) for n in range(len(given))]


def _cuts(count: int, ends: Sequence[float]) -> list[int]:
    return [math.floor(count * end + 0.5) for end in ends]


def _permuted(indices: np.ndarray, sizes: np.ndarray, keys: np.ndarray) -> np.ndarray:
    return library.ops.io_permute(indices, sizes, keys).numpy()


def _stratified(labels: np.ndarray, ends: Sequence[float]) -> np.ndarray:
    """Each side in turn takes its exact count, from each label in proportion to what is left."""
    order = np.argsort(labels, kind="stable")
    keys, firsts, sizes = np.unique(labels[order], return_index=True, return_counts=True)
    ranks = np.arange(len(order)) - np.repeat(firsts, sizes)
    places = _permuted(ranks, np.repeat(sizes, sizes), np.repeat(keys, sizes))
    sides, left = np.zeros(len(order), np.uint8), sizes
    for first, end in itertools.pairwise([0, *_cuts(len(order), ends)[:-1]]):
        # This uses Python's integers, since the product may not fit 64 bits.
        running = np.cumsum(left).astype(object) * (end - first) // max(1, len(order) - first)
        left = left - np.diff(running.astype(np.int64), prepend=0)
        sides[order] += places >= np.repeat(sizes - left, sizes)
    return sides


def _by_key(
    last: Step, ends: Sequence[float], pick: Any, salt: int, names: Sequence[str]
) -> list[Step]:
    cuts = [min(int(end * (1 << 63)), (1 << 63) - 1) for end in (0, *ends)]

    def side(low: int, high: int, name: str) -> Step:
        def belongs(row: Any) -> tf.Tensor:
            number = columns.hashed(pick(row), salt, "by")
            return (low <= number) & (number < high)

        step: Any = building.planned(last, "filter", [stages.whole(belongs, last.spec)], {})
        return dataclasses.replace(step, name=name)

    return [side(*pair, name) for pair, name in zip(itertools.pairwise(cuts), names, strict=True)]
