"""The steps by which a random map becomes a function of the seed, the epoch and the row.

Note [Keys]
From a `Keyed` step up to the map, each element is a pair of its *key* and itself. A key is the
row's id plus the epoch times `EPOCH_STRIDE`. Keys are made right after the source, so they do not
depend on shards, filters or shuffles. After a step that makes new elements, such as a batch, they
count those elements instead.
"""

from __future__ import annotations

import dataclasses
import hashlib
from typing import Any

from tensorflow_io.python.plan.graph import Flow, Function, Lowering
from tensorflow_io.python.plan.mixing import Mix
from tensorflow_io.python.plan.sources import GlobalShuffle, Records, Rows, Source, lineage
from tensorflow_io.python.plan.steps import Map, OneToOne, Shard

#: Odd and large, so that no two epochs share a key. Products wrap around.
EPOCH_STRIDE = 0x2545F4914F6CDD1D


def number_for(*parts: Any) -> int:
    """A number below 2 ** 60 that is the same for the same parts in every process and release."""
    return int(hashlib.sha256(repr(parts).encode()).hexdigest()[:15], 16)


@dataclasses.dataclass(frozen=True, eq=False)
class Keyed(OneToOne):
    #: Whether each epoch gets new keys. It does not after a cache, whose elements keep those of the
    #: first epoch.
    renews: bool = False
    iterations: dict[Any, Any] = dataclasses.field(default_factory=dict)

    label = "keys"

    @property
    def is_indexed(self) -> bool:
        return isinstance(self.input, Source | GlobalShuffle | Mix) and self.input.is_indexed

    @property
    def can_recall(self) -> bool:
        return self.is_indexed

    @property
    def first(self) -> int:
        """Where counted keys start. Workers that each count their own share start far apart."""
        shares: list[Any] = []
        for step in lineage(self):
            shares += [step.label] if isinstance(step, Shard) and step.count > 1 else []
            shares += [step.shard] if isinstance(step, Records) and step.shards > 1 else []
            shares += [step.signature] if isinstance(step, Rows) and step.is_share else []
        return number_for(*shares) if shares else 0

    def lower(self, lowering: Lowering) -> Flow:
        return lowering.flow(self.input).keyed(self)


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class KeyedMap(Map):
    """Its function takes a key and an element, and is made of the one that the user wrote."""

    written: Function
    seed: int
    #: What sets its draws apart from those of any other map.
    salt: int

    @property
    def label(self) -> str:
        return f"map({self.function.label}, seed={self.seed})"

    @property
    def signature(self) -> str:
        return f"keyed {super().signature}"
