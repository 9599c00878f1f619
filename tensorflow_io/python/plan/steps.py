"""The steps that change, choose or join single elements."""

from __future__ import annotations

import dataclasses
import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

from tensorflow_io.python.plan.graph import (
    Flow,
    Function,
    Length,
    Lowering,
    Mark,
    Resume,
    Step,
    recall,
    walk,
)


class OneToOne(Step):
    """Gives one element for each that it takes, in order, and adds nothing to their marks."""

    @property
    def is_indexed(self) -> bool:
        return self.input.is_indexed


@dataclasses.dataclass(frozen=True, eq=False)
class Map(OneToOne):
    function: Function
    #: The keywords of `Dataset.map`, for when it runs on single elements.
    options: Mapping[str, Any] = dataclasses.field(default_factory=dict)

    @property
    def label(self) -> str:
        return f"map({self.function.label})"

    @property
    def signature(self) -> str:
        if self.function.draws_freely:
            return "map with draws"
        return "map" if self.function.is_pure else "map with state"

    @property
    def functions(self) -> Sequence[Function]:
        return [self.function]

    @property
    def is_indexed(self) -> bool:
        # Skipping an element would skip its draws too, and so change those of the next.
        return (self.function.is_pure or self.function.draws_freely) and self.input.is_indexed

    @property
    def resume(self) -> tuple[Resume, str]:
        if self.function.draws_freely:
            return Resume.CONSTANT, "but with other draws; seed= would repeat them"
        return Resume.CONSTANT, "" if self.function.is_pure else "but its own state is not saved"

    def lower(self, lowering: Lowering) -> Flow:
        return lowering.flow(self.input).map(self, self.function)

    def recall(self, lowering: Lowering, marks: Sequence[Mark]) -> Flow:
        return recall(self.input, lowering, marks).map(self, self.function)


@dataclasses.dataclass(frozen=True, eq=False)
class Prefetch(OneToOne):
    size: int

    signature = None

    @property
    def label(self) -> str:
        return f"prefetch({self.size})"

    def lower(self, lowering: Lowering) -> Flow:
        return lowering.flow(self.input).prefetch(self, self.size)


@dataclasses.dataclass(frozen=True, eq=False)
class WithOptions(OneToOne):
    """Options hold for the whole pipeline, so they are applied at its end."""

    options: Any

    label, signature = "with_options", None

    def lower(self, lowering: Lowering) -> Flow:
        return lowering.flow(self.input).unchanged(self)


@dataclasses.dataclass(frozen=True, eq=False)
class Filter(Step):
    predicate: Function
    #: Its label, if the user did not write it as a filter.
    name: str = ""

    signature, length, reads_values = "filter", None, True

    @property
    def label(self) -> str:
        return self.name or f"filter({self.predicate.label})"

    @property
    def functions(self) -> Sequence[Function]:
        return [self.predicate]

    def lower(self, lowering: Lowering) -> Flow:
        return lowering.flow(self.input).filter(self, self.predicate)


class Slice(Step):
    """Keeps the elements whose numbers lie in a slice."""

    @property
    def kept(self) -> slice:
        raise NotImplementedError

    def within(self, numbers: range) -> range:
        return numbers[self.kept]

    @property
    def length(self) -> Length:
        count, kept = self.input.length, self.kept
        if count == math.inf:
            return math.inf if kept.stop is None else max(0, kept.stop - kept.start)
        return None if count is None else len(self.within(range(count)))

    @property
    def is_indexed(self) -> bool:
        return self.input.is_indexed

    def lower(self, lowering: Lowering) -> Flow:
        return lowering.flow(self.input).slice(self, self.kept)

    def recall(self, lowering: Lowering, marks: Sequence[Mark]) -> Flow:
        return recall(self.input, lowering, [mark["input"] for mark in marks])


@dataclasses.dataclass(frozen=True, eq=False)
class Skip(Slice):
    count: int

    @property
    def label(self) -> str:
        return f"skip({self.count})"

    @property
    def kept(self) -> slice:
        return slice(self.count, None) if self.count >= 0 else slice(0, 0)


@dataclasses.dataclass(frozen=True, eq=False)
class Take(Slice):
    count: int

    @property
    def label(self) -> str:
        return f"take({self.count})"

    @property
    def kept(self) -> slice:
        return slice(0, self.count if self.count >= 0 else None)

    @property
    def resume(self) -> tuple[Resume, str]:
        return Resume.CONSTANT, "but it counts afresh" if self.is_live else ""


@dataclasses.dataclass(frozen=True, eq=False)
class Shard(Slice):
    count: int
    index: int

    @property
    def label(self) -> str:
        return f"shard({self.count}, {self.index})"

    @property
    def kept(self) -> slice:
        return slice(self.index, None, self.count)


class EvenShard(Shard):
    """Deals out whole rounds of one element for each worker.

    Its mark is that of a round's end, so all workers have the same, whatever their number.
    """

    @property
    def label(self) -> str:
        return f"shard({self.count}, {self.index}, even=True)"

    def within(self, numbers: range) -> range:
        return numbers[: len(numbers) // self.count * self.count][self.kept]

    @property
    def can_recall(self) -> bool:
        return self.is_indexed

    def lower(self, lowering: Lowering) -> Flow:
        return lowering.flow(self.input).shard_evenly(self)


@dataclasses.dataclass(frozen=True, eq=False)
class Resumed(Slice):
    """Every iteration is the rest of one iteration of its input."""

    epoch: int
    offset: int
    end: int | None

    @property
    def label(self) -> str:
        return f"starting_at(epoch {self.epoch}, offset {self.offset})"

    @property
    def kept(self) -> slice:
        return slice(self.offset, self.end)

    @property
    def can_recall(self) -> bool:
        return self.is_indexed

    def lower(self, lowering: Lowering) -> Flow:
        return lowering.resumed(self)


@dataclasses.dataclass(frozen=True, eq=False)
class Repeat(Step):
    #: How many rounds there are. None repeats for ever.
    count: int | None

    @property
    def label(self) -> str:
        return f"repeat({'' if self.count is None else self.count})"

    @property
    def length(self) -> Length:
        if 0 in (self.count, self.input.length):
            return 0
        if self.count is None:
            return math.inf
        return None if self.input.length is None else self.count * self.input.length

    @property
    def is_indexed(self) -> bool:
        return self.input.is_indexed

    @property
    def has_marks(self) -> bool:
        return not self.is_live

    @property
    def resume(self) -> tuple[Resume, str]:
        return (Resume.CONSTANT, "") if self.has_marks else (Resume.BOUNDED, UNTRACKED)

    def lower(self, lowering: Lowering) -> Flow:
        return lowering.flow(self.input).repeat(self, self.count)

    def recall(self, lowering: Lowering, marks: Sequence[Mark]) -> Flow:
        return recall(self.input, lowering, [mark["input"] for mark in marks])


UNTRACKED = "by tf.data's own state; it hides which records were delivered, so none is committed"


def only_streams_feed(step: Step) -> bool:
    """A stream can be told which of its records are done, in any order. A table cannot."""
    return all(each.is_live for each in walk(step))


@dataclasses.dataclass(frozen=True, eq=False)
class Shuffle(Step):
    """A shuffle buffer, in the order of stock tf.data."""

    size: int
    reshuffle: bool
    #: The two seeds of tf.data's shuffle. With (0, 0), it draws new ones for each dataset.
    seeds: tuple[int, int]
    #: What counts its epochs on a stream, where each iterator has a copy of the graph.
    iterations: dict[Any, Any] = dataclasses.field(default_factory=dict)

    @property
    def label(self) -> str:
        return f"shuffle({self.size})"

    @property
    def unseeded(self) -> bool:
        return not any(self.seeds)

    @property
    def has_marks(self) -> bool:
        return only_streams_feed(self)

    @property
    def resume(self) -> tuple[Resume, str]:
        if self.has_marks:
            return Resume.BOUNDED, "the records in its buffer are read again"
        return Resume.BOUNDED, UNTRACKED if self.is_live else "tf.data saves its buffer"

    def lower(self, lowering: Lowering) -> Flow:
        return lowering.flow(self.input).shuffle(self)


@dataclasses.dataclass(frozen=True, eq=False)
class Cache(Step):
    """A cache in memory. A resumed epoch goes around it, and the next whole one fills it."""

    label = "cache()"

    def lower(self, lowering: Lowering) -> Flow:
        return lowering.flow(self.input).cache(self)


@dataclasses.dataclass(frozen=True, eq=False)
class Enumerate(Step):
    first: int

    @property
    def label(self) -> str:
        return f"enumerate({self.first})"

    def lower(self, lowering: Lowering) -> Flow:
        return lowering.flow(self.input).enumerate(self, self.first)

    def recall(self, lowering: Lowering, marks: Sequence[Mark]) -> Flow:
        numbers = lowering.numbers(self, [self.first + mark["taken"] - 1 for mark in marks])
        rows = recall(self.input, lowering, [mark["input"] for mark in marks])
        return lowering.zip(self, [numbers, rows])


@dataclasses.dataclass(frozen=True, eq=False)
class Concatenate(Step):
    @property
    def label(self) -> str:
        return f"concatenate({len(self.inputs)} datasets)"

    @property
    def length(self) -> Length:
        lengths = [each.length for each in self.inputs]
        return math.inf if math.inf in lengths else None if None in lengths else sum(lengths)

    def lower(self, lowering: Lowering) -> Flow:
        return lowering.concatenate(self, [lowering.flow(each) for each in self.inputs])

    def recall(self, lowering: Lowering, marks: Sequence[Mark]) -> Flow:
        flows = [
            recall(self.inputs[side], lowering, [mark[f"input {mark['form']}"] for mark in run])
            for side, run in itertools.groupby(marks, lambda mark: mark["side"])
        ]
        return lowering.concatenate(self, flows)


@dataclasses.dataclass(frozen=True, eq=False)
class Zip(Step):
    """Its spec nests those of its inputs, which are in the order that flattening gives."""

    @property
    def label(self) -> str:
        return f"zip({len(self.inputs)} datasets)"

    @property
    def length(self) -> Length:
        lengths = [each.length for each in self.inputs]
        return None if None in lengths else min(lengths)

    def lower(self, lowering: Lowering) -> Flow:
        return lowering.zip(self, [lowering.flow(each) for each in self.inputs])

    def recall(self, lowering: Lowering, marks: Sequence[Mark]) -> Flow:
        flows = [
            recall(each, lowering, [mark[f"input {side}"] for mark in marks])
            for side, each in enumerate(self.inputs)
        ]
        return lowering.zip(self, flows)
