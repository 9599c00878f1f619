"""The steps that a graph starts from."""

from __future__ import annotations

import dataclasses
import hashlib
import math
from collections.abc import Sequence
from typing import Any, Protocol

from tensorflow_io.python.plan.graph import Flow, Length, Lowering, Mark, Resume, Step


class Reader(Protocol):
    """Rows that can be fetched by id."""

    @property
    def name(self) -> str: ...

    @property
    def rows(self) -> Any: ...

    @property
    def row_bytes(self) -> int: ...

    @property
    def count(self) -> int | None: ...

    @property
    def signature(self) -> str: ...

    @property
    def unresumable(self) -> str | None:
        """Why another process may get the rows in another order, if it may."""


class Order(Protocol):
    """All but the seed that the order of a global shuffle depends on."""

    @property
    def length(self) -> int: ...

    @property
    def digest(self) -> str: ...

    @property
    def has_blocks(self) -> bool:
        """Whether it shuffles blocks, and so depends on the memory budget."""

    @property
    def settings(self) -> list[int]:
        """What the memory budget had a say in."""

    def with_settings(self, rows: Any, settings: Sequence[int]) -> Order:
        """The order of the same rows that had these settings."""


@dataclasses.dataclass(frozen=True, eq=False)
class Source(Step):
    """Rows that a reader fetches by their numbers."""

    reader: Reader

    @property
    def length(self) -> Length:
        return self.reader.count

    @property
    def is_indexed(self) -> bool:
        return self.reader.count is not None

    def recall(self, lowering: Lowering, marks: Sequence[Mark]) -> Flow:
        return lowering.pick(self, marks)


@dataclasses.dataclass(frozen=True, eq=False)
class Rows(Source):
    """A bounded source, in its own order."""

    #: Whether other workers have other shares of it.
    is_share: bool = False

    @property
    def label(self) -> str:
        return self.reader.name

    @property
    def signature(self) -> str:
        return self.reader.signature

    @property
    def resume(self) -> tuple[Resume, str]:
        if self.reader.unresumable:
            return Resume.IMPOSSIBLE, f"in another process. {self.reader.unresumable}"
        return Resume.CONSTANT, ""

    def lower(self, lowering: Lowering) -> Flow:
        return lowering.rows(self)


@dataclasses.dataclass(frozen=True, eq=False)
class View(Source):
    """Some rows of its input, or windows on them. Its reader has a list of where they are."""

    name: str
    #: A digest of the list of chosen rows, which cursors store in its place.
    digest: str
    #: What `explain` says of it.
    summary: str

    @property
    def label(self) -> str:
        return self.name

    @property
    def signature(self) -> str:
        return f"view({self.digest})"

    def lower(self, lowering: Lowering) -> Flow:
        return lowering.view(self)


@dataclasses.dataclass(frozen=True, eq=False)
class GlobalShuffle(Step):
    """All the rows of a source, at *positions*: `epoch * rows in an epoch + offset`."""

    order: Order
    seed: int
    #: Whether the system chose the seed, so that another process would not.
    unseeded: bool
    #: A number for which rows the source has, such as by a filter, that goes into a `Position`.
    choice: str = ""
    #: The order of b63f3bc, if that was another: it shuffled objects by blocks, and trusted the
    #: estimated size of a row.
    estimated: Order | None = None
    #: How many epochs an iteration covers; None for no end.
    epochs: int | None = 1
    #: Where every iteration starts. If None, each follows on from the last.
    start: int | None = None
    #: Where an iteration from `start` ends, if a `take` ends it early.
    end: int | None = None
    #: Whether each epoch has an order of its own.
    reshuffles: bool = True
    #: The lanes that the user asked for.
    lanes: int | None = None
    #: The counts of iterations, which the datasets that derive from one shuffle share.
    iterations: dict[Any, Any] = dataclasses.field(default_factory=dict)

    @property
    def label(self) -> str:
        repeat = "" if self.epochs == 1 else f".repeat({self.epochs or ''})"
        return f"global_shuffle({self.seed}){repeat}"

    @property
    def signature(self) -> str:
        known = f"{self.seed}, {self.order.digest}, {self.epochs}, {self.start}"
        return f"global_shuffle({known}{', one order' * (not self.reshuffles)})"

    @property
    def order_number(self) -> int:
        """Stands for all but the seed that the order depends on. A `Position` stores it."""
        text = f"{self.order.digest} {self.choice}{' one order' * (not self.reshuffles)}"
        return int(hashlib.sha256(text.encode()).hexdigest()[:15], 16)

    @property
    def stop(self) -> int | None:
        """The position at which the first iteration ends, if it does."""
        if self.end is not None:
            return self.end
        if self.epochs is None:
            return None if self.order.length else 0
        period, start = self.epochs * self.order.length, self.start or 0
        if period and (start % period or self.epochs == 1):
            return (start // period + 1) * period
        return max(period, start)

    @property
    def length(self) -> Length:
        return math.inf if self.stop is None else self.stop - (self.start or 0)

    @property
    def is_indexed(self) -> bool:
        return True

    def as_estimated(self) -> GlobalShuffle:
        return dataclasses.replace(self, order=self.estimated or self.order, estimated=None)

    def lower(self, lowering: Lowering) -> Flow:
        return lowering.flow(self.input).global_shuffle(self)


@dataclasses.dataclass(frozen=True, eq=False)
class Records(Step):
    """A stream, or a share of its partitions."""

    stream: Any
    shards: int = 1
    shard: int = 0

    @property
    def label(self) -> str:
        return self.stream.name

    @property
    def signature(self) -> str:
        return f"{self.stream.name}, shard {self.shard} of {self.shards}"

    @property
    def length(self) -> Length:
        return None

    @property
    def is_live(self) -> bool:
        return True

    @property
    def resume(self) -> tuple[Resume, str]:
        if self.stream.server_keeps_position:
            return Resume.REPLAY, "of whatever the server has no acknowledgement for"
        return Resume.CONSTANT, ""

    def lower(self, lowering: Lowering) -> Flow:
        return lowering.records(self)


@dataclasses.dataclass(frozen=True, eq=False)
class Opaque(Step):
    """A dataset that TensorFlow made by a step that we do not know. Later steps start from it."""

    name: str
    dataset: Any
    count: Length = None
    #: What it was made from. They are not inputs, since rewriting them would not change it.
    made_from: tuple[Step, ...] = ()

    @property
    def label(self) -> str:
        return self.name

    @property
    def length(self) -> Length:
        return self.count

    @property
    def has_marks(self) -> bool:
        return False

    @property
    def resume(self) -> tuple[Resume, str]:
        return Resume.BOUNDED, "by tf.data's own state, if it can save this step"

    def lower(self, lowering: Lowering) -> Flow:
        return lowering.dataset(self, self.dataset)


def lineage(last: Step) -> list[Step]:
    """Every step up to `last`, with those that opaque steps were made from."""
    below = last.made_from if isinstance(last, Opaque) else last.inputs
    return [*(step for each in below for step in lineage(each)), last]
