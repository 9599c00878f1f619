"""A flow: the elements that come out of a step, as a recipe for a tf.data dataset.

Note [Flows]
tf.data costs microseconds for each element and stage, so a flow puts work off for as long as it
can. It *holds* row ids or rows, and has a reader and pure maps still *waiting* to be applied. A
step that only picks elements acts on what is held, beneath all that waits. A step that needs the
values applies what waits, to whole batches if it can. A flow holds its elements in one of these
forms: `Indexed` (a range), `Chunks` (many to a tf.data element) or `Elements` (one to each).

Every dataset of a flow gives pairs of a value and its marks, which are `{}` if none are wanted.
Between stages a value is the flat tuple of tensors that tf.data would encode it as.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

import tensorflow as tf

from tensorflow_io.python.ops.pipeline import batching, stages
from tensorflow_io.python.ops.pipeline.batch_rules import Unbatchable
from tensorflow_io.python.ops.pipeline.functions import Function
from tensorflow_io.python.ops.pipeline.reader import Fetcher
from tensorflow_io.python.ops.runtime import internals
from tensorflow_io.python.ops.runtime.internals import Dataset, nest, structure
from tensorflow_io.python.plan.graph import Length, Mark, Step

Form = TypeVar("Form", bound="Held")
ID = tf.TensorSpec([], tf.int64)
#: Stands for the end of an endless range.
FAR = 1 << 62
# While one batch is decoded, the next ones are fetched.
_SLOW_BATCHES_AT_ONCE = 3


@dataclasses.dataclass(frozen=True)
class Mode:
    """What a graph is lowered for. The default is for TensorFlow to iterate over by itself."""

    #: Whether elements carry the marks that a cursor is made of.
    marked: bool = False
    #: Whether functions run on single rows, so that an error costs no other row.
    row_by_row: bool = False
    #: Whether shuffles and batches, too, work on single rows as they were written.
    as_written: bool = False
    #: Whether rows carry their ids, for `locate`. With `ids_only`, their values are not even read.
    origins: bool = False
    ids_only: bool = False
    #: Whether the start says which iteration it is, as it does with marks. Else tf.data counts.
    numbered: bool = False
    #: Whether a shuffle measures the rows rather than trust their estimated size.
    measuring: bool = True


class Start(NamedTuple):
    """Where a dataset is to begin. `iteration` may be a tensor."""

    iteration: Any = 0
    mark: Mark | None = None

    def of(self, key: str) -> Start:
        """The start of the input whose mark is under `key`."""
        return Start(self.iteration, self.mark and self.mark[key])

    def number(self, key: str) -> int:
        return self.mark[key] if self.mark else 0


Build = Callable[[Start], Dataset]


class Groups(NamedTuple):
    """A dataset each of whose elements expands to a batch and the marks of its rows."""

    build: Build
    expand: Callable[[Any], tuple[Any, Any]]
    #: Whether the elements are already flat batches and marks, so that encoding needs no stage.
    is_flat: bool = False

    @classmethod
    def of_flat(cls, build: Build, batch_spec: Any) -> Groups:
        def decode(element: Any) -> tuple[Any, Any]:
            return structure.from_compatible_tensor_list(batch_spec, element[0]), element[1]

        return cls(build, decode, True)

    def then(self, change: Callable[[Any], Any]) -> Groups:
        """Changes each batch, in whichever stage comes next."""

        def expand(element: Any) -> tuple[Any, Any]:
            batch, marks = self.expand(element)
            return change(batch), marks

        return Groups(self.build, expand)

    def ahead(self) -> Groups:
        """Expands several at once, in a stage of its own."""
        stage = stages.Mapping(self.expand, _SLOW_BATCHES_AT_ONCE)
        return Groups(staged(self.build, stage), lambda element: element)

    def flatten(self, element: Any) -> tuple[tuple[tf.Tensor, ...], Any]:
        """A batch as tensors that all have the rows as their first axis, and its marks."""
        if self.is_flat:
            return element
        batch, marks = self.expand(element)
        tensors = structure.to_batched_tensor_list(structure.type_spec_from_value(batch), batch)
        for each in tensors:
            each.set_shape([None] if each.shape.rank is None else each.shape)
        return tuple(tensors), marks

    def flat(self) -> Build:
        return self.build if self.is_flat else staged(self.build, stages.Mapping(self.flatten))


def staged(build: Build, *more: Callable[[Dataset], Dataset]) -> Build:
    def extended(start: Start) -> Dataset:
        dataset = build(start)
        for stage in more:
            dataset = stage(dataset)
        return dataset

    return extended


def rows_in(flat: Any) -> tf.Tensor:
    return tf.shape(nest.flatten(flat)[0], tf.int64)[0]


def gathered(tensors: Any, places: tf.Tensor) -> Any:
    return nest.map_structure(lambda each: tf.gather(each, places), tensors)


class Waiting(NamedTuple):
    """A map that may run at any time; or with no function, a prefetch."""

    step: Any
    function: Function | None = None


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class Held:
    """What flows of every form know of their elements."""

    mode: Mode
    #: The spec of one element that is held: an id, if there is a reader.
    held: Any
    reader: Fetcher | None = None
    waiting: tuple[Waiting, ...] = ()
    length: Length = None
    #: What has become of each step so far.
    notes: Mapping[Step, str] = dataclasses.field(default_factory=dict)
    #: The bytes in an element, while no stage of the user's could gain from tf.data's autotuner.
    element_bytes: int | None = None
    #: Whether a function may have run on rows that nobody is going to ask for.
    runs_ahead: bool = False
    #: The distance between the ids of two elements in a row, and how many ids the shuffle buffers
    #: so far hold together.
    stride: int = 1
    window: int = 0
    #: Whether a filter has dropped some ids, so that those which are left may lie far apart.
    is_sparse: bool = False
    #: Given some marks, gives a flow of the elements that had them. Resuming refills buckets with
    #: it.
    recall: Any = None
    #: For the streams that feed it, by the name of their mark, the number of the session.
    sessions: Mapping[str, int] = dataclasses.field(default_factory=dict)
    is_live: bool = False

    @property
    def spec(self) -> Any:
        """That of an element once all that waits has been applied."""
        if self.functions:
            return self.functions[-1].output_spec
        return self.reader.spec if self.reader else self.held

    @property
    def maps(self) -> list[Waiting]:
        return [each for each in self.waiting if each.function]

    @property
    def functions(self) -> list[Function]:
        return [each.function for each in self.waiting if each.function]

    @property
    def decodes(self) -> bool:
        return any(function.decodes for function in self.functions)

    def applied(self, groups: Groups) -> Groups:
        """Applies all that waits to batches of what is held."""
        groups = groups.then(self.on_batch)
        is_slow = self.decodes or getattr(self.reader, "scatters", False)
        return groups.ahead() if is_slow and not self.is_live else groups

    @property
    def held_batch_spec(self) -> Any:
        return internals.batched(self.held)

    def but(self: Form, **changes: Any) -> Form:
        return dataclasses.replace(self, **changes)

    def into(self, form: type[Form], **fields: Any) -> Form:
        """The same knowledge, of elements that are held in another way."""
        known = {field.name: getattr(self, field.name) for field in dataclasses.fields(Held)}
        return form(**known | fields)

    def noting(self: Form, step: Step | None, outcome: str) -> Form:
        return self.but(notes={**self.notes, step: outcome}) if step else self

    def marks(self, inner: Any, **own: tf.Tensor) -> Any:
        """The marks after a step that has numbers of its own to keep."""
        return {"input": inner, **own} if self.mode.marked else inner

    def batched(self: Form) -> tuple[Form, Any]:
        """The spec of a batch once all that waits has run on it; None if that has to run on rows.

        The flow that comes with it has noted which it is.
        """
        maps = self.maps
        if self.mode.as_written or (self.mode.row_by_row and maps):
            return self, None
        try:
            spec = self.reader.batch_spec if self.reader else self.held_batch_spec
        except (ValueError, NotImplementedError):
            return self, None
        for each, function in zip(maps, self.functions, strict=True):
            try:
                spec = function.batched_spec(spec)
            except Unbatchable as reason:
                notes = {x.step: "runs once per row: another map beside it has to" for x in maps}
                notes[each.step] = f"runs once per row: {reason}"
                return self.but(notes={**self.notes, **notes}), None
        return self, spec

    def on_batch(self, batch: Any) -> Any:
        """Applies all that waits to a batch of what is held."""
        batch = self.reader.fetch(batch) if self.reader else batch
        for function in self.functions:
            batch = function.on_batch(batch)
        return batch

    def vectorized(self: Form) -> Form:
        """What is known once `on_batch` has been applied. Prefetches go on waiting."""
        notes = {x.step: "vectorized: runs once per batch" for x in self.maps}
        size = self.element_bytes
        return self.but(
            element_bytes=size and size + batching.row_bytes(self.spec) * self.decodes,
            held=self.spec,
            reader=None,
            waiting=tuple(each for each in self.waiting if not each.function),
            notes={**self.notes, **notes},
        )
