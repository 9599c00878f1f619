"""What every step has in common, and how to walk and rewrite a graph of them."""

from __future__ import annotations

import abc
import dataclasses
import enum
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Protocol, TypeAlias, TypeVar

#: A number of elements, `math.inf`, or None where only reading can tell.
Length: TypeAlias = Any
#: Where a step stands after one of its elements, as JSON data. See Note [Marks] in cursor.py.
Mark: TypeAlias = Mapping[str, Any]
Kind = TypeVar("Kind", bound="Step")


class Resume(enum.Enum):
    """What it takes to go on after a step's last delivered element."""

    CONSTANT = "constant"
    BOUNDED = "bounded"
    REPLAY = "a replay"
    IMPOSSIBLE = "impossible"


class Function(Protocol):
    """A function of the user's, traced once."""

    label: str

    @property
    def digest(self) -> str:
        """Text that changes with what it computes."""

    @property
    def is_pure(self) -> bool:
        """Whether it draws no random number, and has no state but constant tables."""

    @property
    def decodes(self) -> bool:
        """Whether it decodes samples."""

    @property
    def draws_freely(self) -> bool:
        """Whether its only state is draws with no seed, which may be made in any order."""

    @property
    def outside_state(self) -> Sequence[str]:
        """The ops that keep it from being pure."""

    @property
    def is_identity(self) -> bool:
        """Whether it gives the tensors that it takes."""


class Flow(Protocol):
    """The elements that come out of a step, before any is read. Each method gives another flow.

    `step` is the step on whose behalf the method is called. What became of it is noted there.
    """

    def global_shuffle(self, step: Any) -> Flow: ...
    def unchanged(self, step: Any) -> Flow: ...
    def map(self, step: Any, function: Any) -> Flow: ...
    def prefetch(self, step: Any, size: int) -> Flow: ...
    def filter(self, step: Any, predicate: Any) -> Flow: ...
    def slice(self, step: Any, kept: Any) -> Flow: ...
    def shard_evenly(self, step: Any) -> Flow: ...
    def keyed(self, step: Any) -> Flow: ...
    def repeat(self, step: Any, count: int | None) -> Flow: ...
    def shuffle(self, step: Any) -> Flow: ...
    def cache(self, step: Any) -> Flow: ...
    def enumerate(self, step: Any, first: int) -> Flow: ...
    def batch(self, step: Any, size: int, drop_remainder: bool) -> Flow: ...
    def bucket(self, step: Any) -> Flow: ...
    def unbatch(self, step: Any) -> Flow: ...


class Lowering(Protocol):
    """Turns the steps of a graph into flows."""

    def flow(self, step: Step) -> Flow: ...
    def rows(self, step: Any) -> Flow: ...
    def view(self, step: Any) -> Flow: ...
    def records(self, step: Any) -> Flow: ...
    def mix(self, step: Any) -> Flow: ...
    def pack(self, step: Any) -> Flow: ...
    def resumed(self, step: Any) -> Flow: ...
    def dataset(self, step: Step, dataset: Any) -> Flow: ...
    def numbers(self, step: Step, numbers: Sequence[int]) -> Flow: ...
    def concatenate(self, step: Step, flows: Sequence[Flow]) -> Flow: ...
    def zip(self, step: Step, flows: Sequence[Flow]) -> Flow: ...

    def pick(self, step: Step, marks: Sequence[Mark]) -> Flow:
        """The elements of `step` that had these marks."""


@dataclasses.dataclass(frozen=True, eq=False)
class Step(abc.ABC):
    """One node of a graph. It never changes; a rewrite makes another."""

    inputs: tuple[Step, ...]
    #: The schema: TensorFlow's spec of one element.
    spec: Any
    #: Takes the step as stock tf.data does, given its inputs as datasets.
    stock: Callable[..., Any] | None = dataclasses.field(default=None, kw_only=True)
    #: Whether it was made inside a graph, rather than eagerly.
    traced: bool = dataclasses.field(default=False, kw_only=True)
    #: False for a source that was opened with TFIO_OPTIMIZE=0.
    is_rewritten: bool = dataclasses.field(default=True, kw_only=True)
    #: Its flows, by the mode that they were lowered in.
    lowered: dict[Any, Any] = dataclasses.field(default_factory=dict, init=False, repr=False)

    #: Whether the values of its input decide which elements it gives.
    reads_values: ClassVar[bool] = False

    @property
    def input(self) -> Step:
        return self.inputs[0]

    @property
    @abc.abstractmethod
    def label(self) -> str:
        """What `explain` calls it."""

    @abc.abstractmethod
    def lower(self, lowering: Lowering) -> Flow:
        """Its elements."""

    @property
    def signature(self) -> str | None:
        """What a saved state depends on, if anything. It is stored, so it may never change."""
        return self.label

    @property
    def functions(self) -> Sequence[Function]:
        return ()

    @property
    def length(self) -> Length:
        return self.input.length

    @property
    def is_indexed(self) -> bool:
        """Whether arithmetic on one position of a source finds any of its elements."""
        return False

    @property
    def is_live(self) -> bool:
        """Whether its elements come from a stream whose deliveries can be followed."""
        return any(each.is_live for each in self.inputs)

    @property
    def has_marks(self) -> bool:
        """Whether a mark can say where it stands. If not, tf.data has to save its own state."""
        return True

    @property
    def resume(self) -> tuple[Resume, str]:
        """How it resumes, and any reason that `explain` should give."""
        return Resume.CONSTANT, ""

    @property
    def can_recall(self) -> bool:
        return all(each.can_recall for each in self.inputs)

    def recall(self, lowering: Lowering, marks: Sequence[Mark]) -> Flow:
        """The elements that had these marks, without reading the others."""
        return recall(self.input, lowering, marks)

    def on(self: Kind, *inputs: Step) -> Kind:
        """The same step on other inputs."""
        return dataclasses.replace(self, inputs=inputs)


def recall(step: Step, lowering: Lowering, marks: Sequence[Mark]) -> Flow:
    return lowering.pick(step, marks) if step.is_indexed else step.recall(lowering, marks)


def walk(last: Step) -> Iterator[Step]:
    """Every step up to `last`, each after its inputs."""
    for each in last.inputs:
        yield from walk(each)
    yield last


def steps_of(last: Step, kind: type[Kind]) -> list[Kind]:
    return [each for each in walk(last) if isinstance(each, kind)]


def rewrite(last: Step, change: Callable[[Step], Step]) -> Step:
    """A copy of the graph in which `change` has had its say on each step, from the sources up."""
    return change(last.on(*(rewrite(each, change) for each in last.inputs)))
