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
        seed: That of the shuffle. It is negative for a table of text whose rows turned out larger
            than its file says, since that changes the order.
        epoch: How many epochs are done.
        offset: How many rows of the next one are.
        order: A number that stands for all else that the order depends on.

    Examples:
        >>> batches = tfio.read("clicks.parquet").global_shuffle(seed=1).batch(10)
        >>> position = batches.position(3)
        >>> stored = [*position, position.order]
        >>> len(list(batches.starting_at(tfio.Position(*stored))))
        7
    """

    order: int | None = None

    def __new__(cls, seed: int, epoch: int, offset: int, order: int | None = None) -> Position:
        position = super().__new__(cls, seed, epoch, offset)
        position.order = None if order is None else int(order)
        return position
