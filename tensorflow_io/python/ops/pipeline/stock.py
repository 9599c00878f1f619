"""Datasets that TensorFlow has made, as steps of a graph."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.pipeline.stages import known_int
from tensorflow_io.python.ops.runtime import internals
from tensorflow_io.python.ops.runtime.internals import Dataset
from tensorflow_io.python.plan.graph import Step
from tensorflow_io.python.plan.sources import Opaque


class OfGraph:
    """A dataset that stands for a graph of ours."""

    _last: Step


class Lowered(OfGraph, internals.Wrapper):
    """A graph as TensorFlow runs it. Its methods are the stock ones."""

    def __init__(self, dataset: Dataset, last: Step) -> None:
        self._last = last
        super().__init__([dataset], internals.variant_of(dataset), last.spec)


def opaque(dataset: Dataset, name: str = "", stock: Callable[..., Dataset] | None = None) -> Step:
    """`stock` makes the dataset again, given the datasets of ours that it was made from."""
    if isinstance(dataset, OfGraph):
        return dataset._last
    found = list(stages_of(dataset, into_ours=False))
    own = [each for each in reversed(found) if not isinstance(each, OfGraph)]
    count = int(dataset.cardinality()) if tf.executing_eagerly() else tf.data.UNKNOWN_CARDINALITY
    lengths = {tf.data.INFINITE_CARDINALITY: math.inf, tf.data.UNKNOWN_CARDINALITY: None}
    return Opaque(
        (),
        dataset.element_spec,
        name or " > ".join(map(describe, own)),
        dataset,
        lengths.get(count, count),
        tuple(each._last for each in found if isinstance(each, OfGraph)),
        stock=stock,
        traced=not tf.executing_eagerly(),
    )


def stages_of(dataset: Any, into_ours: bool) -> Iterator[Any]:
    """The dataset and all that it reads from; with `into_ours`, also what our graphs lower to."""
    pending = [dataset]
    while pending:
        yield (each := pending.pop())
        if into_ours or not isinstance(each, OfGraph):
            pending += reversed(internals.inputs_of(each))


def kind(dataset: Any) -> str:
    return type(dataset).__name__.lstrip("_").removesuffix("Dataset")


def describe(dataset: Any) -> str:
    """A stage, with the sizes that a saved position depends on. It is stored."""
    sizes = internals.attributes_of(dataset, "batch_size", "count", "num_shards", "index")
    return f"{kind(dataset)}({', '.join(str(known_int(x)) for x in sizes if x is not None)})"
