"""Places in a global shuffle."""

from __future__ import annotations

from typing import NamedTuple


class _Numbers(NamedTuple):
    seed: int
    epoch: int
    offset: int


class Position(_Numbers):
    """A place in a global shuffle: the first `offset` rows of `epoch` are done, by any workers.

    It is a tuple of those three numbers. Pickle it, or store `order` beside them, so that
    `starting_at` can refuse it if the rows have since been put in another order.

    Args:
        seed: That of the shuffle. It is negative for some tables of text; see docs/shuffling.md.
        epoch: How many epochs are done.
        offset: How many rows of the next one are.
        order: A number that stands for all else that the order depends on.

    Example:
        >>> position = batches.position(12)
        >>> stored = [*position, position.order]
        >>> rest = batches.starting_at(tfio.Position(*stored))
    """

    order: int | None = None

    def __new__(cls, seed: int, epoch: int, offset: int, order: int | None = None) -> Position:
        position = super().__new__(cls, seed, epoch, offset)
        position.order = None if order is None else int(order)
        return position
