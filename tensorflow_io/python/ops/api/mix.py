"""tfio.mix."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import tensorflow as tf

from tensorflow_io.python.ops.api.io_dataset import IODataset
from tensorflow_io.python.ops.pipeline import building, mixing, stock


def mix(
    datasets: Iterable[tf.data.Dataset],
    weights: Sequence[float] | None = None,
    seed: int | None = None,
    stop: str = "first",
) -> IODataset:
    """Takes rows from several datasets in turn, each in proportion to its weight.

    The proportions hold in every stretch, not only on average. Each dataset keeps its order.

    Args:
        datasets: Datasets with the same columns.
        weights: A number for each, not negative. By default they are equal.
        seed: It decides the turns. The default is 0, so all workers get the same mix.
        stop: "first" ends when any dataset runs out. "all" goes on with the others.

    Returns:
        The mixed dataset.

    Raises:
        ValueError: If the weights do not fit, or the columns differ.

    Examples:
        >>> rows = tfio.read("clicks.parquet")
        >>> clicked = rows.filter(lambda row: row["clicked"] == 1).repeat()
        >>> others = rows.filter(lambda row: row["clicked"] == 0)
        >>> balanced = tfio.mix([clicked, others], weights=[1, 1], seed=1)
        >>> int(sum(row["clicked"] for row in balanced.take(20)))
        10
    """
    given = [None] if isinstance(datasets, tf.data.Dataset) else list(datasets)
    if not all(isinstance(each, tf.data.Dataset) for each in given):
        raise TypeError("mix takes a list of tf.data.Datasets.")
    inputs = [stock.opaque(each) for each in given]
    return IODataset(mixing.mix(inputs, weights, building.fixed_seed(seed), stop))
