"""The user's steps, kept so that they can be taken again on other rows or in another order."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import tensorflow as tf

from tensorflow_io.python.ops.pipeline import stages, vectorize
from tensorflow_io.python.ops.pipeline.stages import Dataset, Traced

if TYPE_CHECKING:
    from tensorflow_io.python.ops.pipeline.plan import Plan

#: Steps that give one element for each that they take, in order.
ONE_TO_ONE = ("map", "prefetch")
#: Steps that keep a slice of the elements.
SLICING = ("skip", "take", "shard")


@dataclasses.dataclass(frozen=True)
class Step:
    """A method of Dataset. Taking it again draws no seed, and traces none of the user's code."""

    method: str
    #: For a map, those after the function; for a shuffle, its buffer and whether to reshuffle.
    args: tuple[Any, ...]
    kwargs: dict[str, Any] = dataclasses.field(default_factory=dict)
    function: Traced | None = None
    label: str = ""
    #: A shuffle's. (0, 0) draws others for each dataset.
    seeds: tuple[Any, Any] | None = None

    def stock(self, dataset: Dataset) -> Dataset:
        """The step as stock tf.data takes it."""
        if self.seeds:
            size, reshuffle = self.args
            return stages.Shuffle(dataset, size, reshuffle, *self.seeds)
        if self.function:
            return self.mapping(dataset, self.function.replayed())
        return getattr(dataset, self.method)(*self.args, **self.kwargs)

    def mapping(self, dataset: Dataset, function: Callable[..., Any]) -> Dataset:
        """Maps a function with this step's options."""
        return dataset.map(function, *self.args, **self.kwargs)

    def extend(self, plan: Plan, stock: Callable[[Dataset], Dataset] | None = None) -> Plan:
        """`stock` is for the first time, when the user's own call has yet to be made."""
        known = {"shard": 2, "batch": 2, "repeat": 0}.get(self.method, 1)
        arguments = (self.mapping, self.label) if self.method == "map" else self.args[:known]
        extended = getattr(plan, self.method)(stock or self.stock, *arguments)
        return dataclasses.replace(extended, steps=(*plan.steps, self))

    @property
    def unseeded(self) -> bool:
        return self.seeds is not None and not any(map(int, self.seeds))

    @property
    def slice(self) -> slice | None:
        """What a slicing step keeps; None if that is not known while building, or is invalid."""
        return slice_of(self.method, *map(known_int, self.args[:2]))


def replay(plan: Plan, steps: Iterable[Step]) -> Plan:
    for step in steps:
        plan = step.extend(plan)
    return plan


def on_ids(steps: Iterable[Step]) -> list[Step]:
    """The steps for a dataset of row ids that comes in the same order."""
    result: list[Step] = []
    for step in steps:
        if step.method not in ONE_TO_ONE:
            result.append(step)
        elif step.function is None or not vectorize.is_identity(step.function):
            # It has to keep a shuffle and a repeat apart, as the step that it stands for did.
            result.append(Step("prefetch", step.args[:1] if step.function is None else (1,)))
    return result


def slice_of(method: str, count: int | None, index: int | None = None) -> slice | None:
    if count is None:
        return None
    if method == "shard":
        return slice(index, None, count) if index is not None and 0 <= index < count else None
    if method == "skip":
        return slice(count, None) if count >= 0 else slice(0)
    return slice(count if count >= 0 else None)


def known_int(value: Any) -> int | None:
    """A scalar argument as an int, unless it is not known while building or is no integer."""
    value = tf.get_static_value(value) if tf.is_tensor(value) else value
    if isinstance(value, int):
        return int(value)
    integral = getattr(value, "shape", None) == () and value.dtype.kind in "iub"
    return int(value) if integral else None
