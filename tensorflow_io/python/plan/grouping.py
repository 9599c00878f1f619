"""The steps that put rows into batches, or take batches apart."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

from tensorflow_io.python.plan.graph import Flow, Function, Length, Lowering, Mark, Resume, Step
from tensorflow_io.python.plan.steps import UNTRACKED, only_streams_feed


@dataclasses.dataclass(frozen=True, eq=False)
class Batch(Step):
    size: int
    drop_remainder: bool

    name, can_recall = "batch", False
    #: Whether the rows of a batch may differ in shape.
    takes_any_shape = False
    #: What fills up the short rows, if anything does.
    padding = None

    @property
    def label(self) -> str:
        return f"{self.name}({self.size})"

    @property
    def signature(self) -> str:
        return self.label + " of whole batches" * self.drop_remainder

    @property
    def length(self) -> Length:
        rows = self.input.length
        if rows in (None, math.inf):
            return rows
        return rows // self.size if self.drop_remainder else -(-rows // self.size)

    def lower(self, lowering: Lowering) -> Flow:
        return lowering.flow(self.input).batch(self, self.size, self.drop_remainder)


class Rebatch(Batch):
    """Follows an `Unbatch`."""

    name = "rebatch"


class RaggedBatch(Batch):
    name, takes_any_shape = "ragged_batch", True


@dataclasses.dataclass(frozen=True, eq=False)
class PaddedBatch(Batch):
    padding: Any = None

    name, takes_any_shape = "padded_batch", True


@dataclasses.dataclass(frozen=True, eq=False)
class Bucket(Step):
    """Batches rows of similar lengths. Its mark lists the rows that still wait in a bucket."""

    #: Gives `(length, row)` for a row.
    measure: Function
    boundaries: Sequence[int]
    sizes: Sequence[int]
    drop_remainder: bool
    padding: Any
    pads_to_boundary: bool

    label, length, can_recall = "bucket_by_sequence_length", None, False
    reads_values = True

    @property
    def signature(self) -> str:
        return f"buckets({list(self.boundaries)}, {list(self.sizes)}, {self.drop_remainder})"

    @property
    def functions(self) -> Sequence[Function]:
        return [self.measure]

    @property
    def has_marks(self) -> bool:
        return only_streams_feed(self) if self.is_live else self.input.can_recall

    @property
    def resume(self) -> tuple[Resume, str]:
        if self.has_marks:
            return Resume.BOUNDED, "the rows that wait in its buckets are read again"
        return Resume.BOUNDED, UNTRACKED if self.is_live else "tf.data saves its buckets"

    def lower(self, lowering: Lowering) -> Flow:
        return lowering.flow(self.input).bucket(self)


@dataclasses.dataclass(frozen=True, eq=False)
class Unbatch(Step):
    #: The size of every batch, if its spec tells.
    size: int | None

    label, can_recall, reads_values = "unbatch()", True, True

    @property
    def length(self) -> Length:
        batches = self.input.length
        if batches == math.inf:
            return batches
        return None if batches is None or not self.size else batches * self.size

    @property
    def resume(self) -> tuple[Resume, str]:
        if self.is_live:
            return Resume.REPLAY, "of a batch that was delivered in part"
        return Resume.BOUNDED, "one batch is read again"

    def lower(self, lowering: Lowering) -> Flow:
        return lowering.flow(self.input).unbatch(self)

    def recall(self, lowering: Lowering, marks: Sequence[Mark]) -> Flow:
        return lowering.pick(self, marks)


@dataclasses.dataclass(frozen=True, eq=False)
class Pack(Step):
    """Its mark is that before a text, and how much is done from there. See core/order/packing.h."""

    #: Gives the tokens of an element.
    text: Function
    size: int
    eos: int | None
    whole: bool

    can_recall, reads_values = False, True

    @property
    def label(self) -> str:
        return f"pack({self.size}{', whole=True' * self.whole})"

    @property
    def signature(self) -> str:
        return f"pack({self.size}, {self.eos}, {self.whole})"

    @property
    def functions(self) -> Sequence[Function]:
        return [self.text]

    @property
    def length(self) -> Length:
        return None

    @property
    def has_marks(self) -> bool:
        return not self.is_live

    @property
    def resume(self) -> tuple[Resume, str]:
        if not self.has_marks:
            return Resume.BOUNDED, UNTRACKED
        return Resume.BOUNDED, f"one {'group of texts' if self.whole else 'text'} is read again"

    def lower(self, lowering: Lowering) -> Flow:
        return lowering.pack(self)
