"""The base of every dataset of ours: a `tf.data.Dataset` whose methods add steps to a graph."""

from __future__ import annotations

import functools
import inspect
import operator
import os
import warnings
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

import tensorflow as tf

from tensorflow_io.python.ops.pipeline import (
    building,
    dealing,
    decoding,
    explaining,
    hazards,
    keys,
    locating,
    lowering,
    packing,
    selecting,
    showing,
    splitting,
    states,
    statistics,
    stock,
    windowing,
)
from tensorflow_io.python.ops.pipeline.iterator import PlannedIterator
from tensorflow_io.python.ops.pipeline.stream_iterator import StreamIterator
from tensorflow_io.python.ops.readers.provenance import Origin
from tensorflow_io.python.ops.readers.rows import Assemble, Rows
from tensorflow_io.python.ops.readers.streams.stream import Stream
from tensorflow_io.python.ops.runtime import internals, workers
from tensorflow_io.python.ops.runtime.hints import Integer
from tensorflow_io.python.ops.runtime.internals import Dataset, nest
from tensorflow_io.python.plan import cursor, positions
from tensorflow_io.python.plan.graph import Step
from tensorflow_io.python.plan.position import Position
from tensorflow_io.python.plan.sources import Records, lineage

Self = TypeVar("Self", bound="PlannedDataset")
#: A column by its name or its place in a tuple, a list of those, or a function of a row.
Columns: TypeAlias = str | int | Sequence[str | int] | Callable[..., Any]


class PlannedDataset(stock.OfGraph, internals.LazyDataset):
    """Gives the same elements, order, spec and cardinality as the same steps of stock tf.data.

    A subclass with a constructor of its own passes rows and how to assemble them, a stream, or any
    dataset to stand for.
    """

    def __init__(
        self,
        rows: Rows | Stream | Dataset | Step | decoding.Deferred,
        assemble: Assemble = tuple,
    ) -> None:
        super().__init__()
        if isinstance(rows, Stream) and rows.request:
            rows = decoding.deferred(rows, assemble, rows.request, False)
        # See Note [Decoding comes last].
        self._deferred = rows if isinstance(rows, decoding.Deferred) else None
        self._last = self._deferred.last if self._deferred else building.first_step(rows, assemble)
        if not tf.executing_eagerly():
            # The ops must be made now, since the graph that is being traced may be closed later.
            internals.variant_of(self)

    @property
    def element_spec(self) -> Any:
        """As `tf.data.Dataset.element_spec`."""
        return self._last.spec

    def __iter__(self) -> Any:
        if not tf.executing_eagerly():
            workers.watch_interrupts()
            return iter(self._lowered)
        is_tracked = self._last.is_live and cursor.is_marked(self._last)
        return StreamIterator(self._last) if is_tracked else PlannedIterator(self._last)

    def as_numpy_iterator(self) -> states.NumpyIterator:
        """Iterates over the elements as NumPy arrays, as `tf.data.Dataset` does.

        Returns:
            An iterator, which also has `get_state` and `set_state`.

        Examples:
            >>> rows = tfio.read("clicks.parquet").as_numpy_iterator()
            >>> next(rows)["city"]
            b'Lima'
        """
        if not tf.executing_eagerly() or any(
            isinstance(each, tf.data.DatasetSpec) for each in nest.flatten(self.element_spec)
        ):
            # These cases are errors, and the stock method words them.
            return super().as_numpy_iterator()
        return states.NumpyIterator(self)

    def explain(self) -> None:
        """Prints how each step runs, and how it resumes.

        Examples:
            >>> tfio.read("clicks.parquet").batch(32).explain()
            /.../clicks.parquet: 100 rows, read in blocks; resume: constant
              batch(32)  one kernel call gathers a range of rows; resume: constant
        """
        explaining.explain(self)

    def show(self, path: str | os.PathLike[str] | None = None, count: int = 16) -> None:
        """Draws the first pictures, or the waveforms of the first sounds, with their labels.

        Args:
            path: A PNG file to write. By default it draws in a notebook, or writes samples.png.
            count: How many samples to draw. Batches are taken apart.

        Raises:
            ValueError: If the elements hold no picture and no sound.

        Examples:
            >>> tfio.IODataset.from_image_files("photos", labels=True).show("photos.png")
        """
        names = getattr(self, "class_names", None)
        showing.show(self._last, path, building.count_of("count", count, 1024), names)

    @property
    def skipped_samples(self) -> int:
        """How many different samples `on_bad_sample="skip"` has left out in this process."""
        return decoding.skipped(self._last)

    def __len__(self) -> int:
        """Counts the rows of the files that `infer_files=` has left closed, if that is needed."""
        # `list(dataset)` asks too, and TensorFlow could answer only once the graph is lowered.
        if isinstance(self._last.length, int) and tf.executing_eagerly():
            return self._last.length
        length = building.counted_length(self._last)
        return super().__len__() if length is None else length

    def global_shuffle(
        self: Self,
        seed: int | None = None,
        *,
        lanes: int | None = None,
        reshuffle_each_iteration: bool = True,
    ) -> Self:
        """Shuffles all the rows, anew for each epoch, even if they do not fit in memory.

        The order depends only on the seed and the epoch, so it can be resumed at any row.

        Args:
            seed: By default it follows `tf.random.set_seed`, or is drawn.
            lanes: How many places of the data are read side by side. A later `shard(n, i)` reads
                only its own blocks if `n` divides it. By default up to 24, as memory allows.
            reshuffle_each_iteration: If False, every epoch has the order of the first.

        Returns:
            The shuffled dataset.

        Raises:
            ValueError: If the dataset is a stream, or an earlier step rules it out. The message
                says which.

        Examples:
            >>> shuffled = tfio.read("clicks.parquet").global_shuffle(seed=1)
            >>> batches = shuffled.repeat().batch(256)
        """
        reshuffles = reshuffle_each_iteration is None or bool(reshuffle_each_iteration)
        return self._picking(building.global_shuffle(self._rows, seed, lanes, reshuffles))

    def split(
        self: Self,
        fractions: Sequence[float],
        by: Columns | None = None,
        stratify: Columns | None = None,
        seed: int | None = None,
    ) -> tuple[Self, ...]:
        """Divides the rows among datasets, in the same way in every epoch, process and release.

        Each side keeps the order of its rows. Without `by`, the counts are exact. Windows are split
        in time, and those that two sides would share are left out.

        Args:
            fractions: The share of each side. They add up to 1.
            by: A column, a list of them, or a function of a row. Rows with the same values are on
                the same side, and stay there when data is added.
            stratify: Given as `by` is. Each side gets its share of the rows of each value.
            seed: Another seed gives another split. The default is 0.

        Returns:
            A dataset for each fraction.

        Raises:
            ValueError: If the fractions do not add up to 1, or a column is unknown.

        Examples:
            >>> train, validation = tfio.read("clicks.parquet").split([0.9, 0.1])
            >>> len(train), len(validation)
            (90, 10)
        """
        if deferred := self._deferred:
            by, stratify = deferred.picker(by, "by"), deferred.picker(stratify, "stratify")
        sides = splitting.split(self._rows, fractions, by, stratify, building.fixed_seed(seed))
        return tuple(map(self._picking, sides))

    def pack(
        self: Self,
        length: int,
        column: Columns | None = None,
        eos: int | None = None,
        whole: bool = False,
    ) -> Self:
        """Lays lists of tokens into rows of one length, for a language model.

        Args:
            length: The tokens in a row.
            column: The one that holds the tokens, if there are several lists of integers.
            eos: A token to add at the end of each text.
            whole: If False, texts are joined and cut where a row ends. If True, each lies whole in
                one row, and a text that is too long is an error.

        Returns:
            Dicts of `tokens`, `segment_ids` and `positions`. A row's texts count from 1, and its
            padding has the segment 0. Positions count from 0 in each segment.

        Raises:
            ValueError: If no column holds lists of integers, or several do and `column` is None.

        Examples:
            >>> texts = tf.data.Dataset.from_tensor_slices(tf.ragged.constant([[5, 6, 7], [8, 9]]))
            >>> files = tfio.write(texts, "corpus", overwrite=True)
            >>> [row["tokens"].numpy().tolist() for row in tfio.read("corpus").pack(4, eos=1)]
            [[5, 6, 7, 1], [8, 9, 1, 0]]
        """
        length = building.count_of("length", length, packing.MAX_LENGTH)
        hazards.check(step := packing.pack(self._last, length, column, eos, bool(whole)))
        return self._with(step)

    def windows(self: Self, size: int, stride: int = 1, by: Columns | None = None) -> Self:
        """Gives runs of consecutive rows, so that every column gains a first axis of `size`.

        Args:
            size: The rows in a window. Rows that do not fill one are left out.
            stride: How many rows lie between the starts of two windows.
            by: A column, a list of them, or a function of a row. All the rows of a window then have
                the same values there. The rows of a group need not be next to one another.

        Returns:
            A dataset of the windows.

        Raises:
            ValueError: If `size` or `stride` is less than 1, or a column is unknown.

        Examples:
            >>> visits = tfio.read("clicks.parquet").windows(3, by="user")
            >>> next(iter(visits))["age"].numpy().tolist()
            [18, 28, 38]
        """
        size, stride = building.count_of("size", size), building.count_of("stride", stride)
        return self._with(windowing.windows(self._last, size, stride, by))

    def stats(self, max_vocabulary: int = 100_000) -> statistics.Stats:
        """Reads the rows once, and says what each column holds. Nulls are counted apart.

        Args:
            max_vocabulary: The most values that a vocabulary lists.

        Returns:
            By column name: `count`, `nulls`, `minimum`, `maximum`, `mean`, `variance`,
            `vocabulary`, `frequencies` and `is_complete`. It prints as a table.

        Raises:
            ValueError: If the dataset never ends.

        Examples:
            >>> stats = tfio.read("clicks.parquet").stats()
            >>> float(stats["age"].mean), len(stats["city"].vocabulary)
            (42.5, 2)
        """
        return statistics.stats(self._last, building.count_of("max_vocabulary", max_vocabulary))

    def position(self, step: int) -> Position:
        """Says where a global shuffle stands once every worker has taken `step` elements.

        Args:
            step: How many elements, such as batches, each worker has taken.

        Returns:
            A place that `starting_at` takes, with any batch size and any number of workers.

        Raises:
            ValueError: If the dataset has no global shuffle, or a step whose output cannot be
                counted.

        Examples:
            >>> batches = tfio.read("clicks.parquet").global_shuffle(seed=1).repeat().batch(10)
            >>> position = batches.position(12)
            >>> position.epoch, position.offset
            (1, 20)
        """
        return positions.position(self._last, operator.index(step), locating.count)

    def starting_at(self: Self, position: Sequence[int]) -> Self:
        """Gives the rest of this dataset from a position on, in place of any `skip`.

        Without a `repeat`, that is the rest of one epoch, however often it is iterated.

        Args:
            position: What `position` gave, or its `(seed, epoch, offset)`.

        Returns:
            The dataset from there on.

        Raises:
            ValueError: If the dataset has no global shuffle, or its rows are now in another order.

        Examples:
            >>> batches = tfio.read("clicks.parquet").global_shuffle(seed=1).batch(10)
            >>> len(list(batches.starting_at(batches.position(3))))
            7
        """
        return self._with(positions.starting_at(self._last, position))

    def shard_parts(self: Self, num_shards: int, index: int, *, even: bool = False) -> Self:
        """Gives one worker a share of the rows that it can read without reading the others.

        The share is one stretch of the rows if their number is known. Otherwise it is every n-th
        file or part.

        Args:
            num_shards: The number of workers.
            index: This worker's number, from 0.
            even: Whether all shares must have the same number of rows. The rows are then counted
                first, and fewer than `num_shards` at the end are left out.

        Returns:
            That worker's dataset.

        Raises:
            ValueError: If `index` is not below `num_shards`, or an earlier step rules it out.

        Examples:
            >>> len(tfio.read("clicks.parquet").shard_parts(3, 0, even=True))
            33
        """
        divide = selecting.even_share if even else building.shard_parts
        if even and self._deferred and not self._deferred.can_precede("even"):
            raise ValueError("Skipped samples would make the shares uneven. Use shard(even=True).")
        share = building.share_of("shard_parts", num_shards, index)
        return self._picking(divide(self._rows, *share))

    def locate(
        self, step: int, *, checkpoint_dir: str | os.PathLike[str] | None = None
    ) -> list[Origin]:
        """Finds the file and the row that each row of an element came from.

        Args:
            step: The number of the element, counted from zero through the epochs. With batches, it
                is the number of training steps before the one in question.
            checkpoint_dir: That of a `tfio.fit` run, whose seeds then stand for those not given.

        Returns:
            The `(file, row)` of each row of that element.

        Raises:
            ValueError: If the dataset has no such element, or a step hides where rows come from.

        Examples:
            >>> [origin.row for origin in tfio.read("clicks.parquet").batch(3).locate(2)]
            [6, 7, 8]
        """
        return locating.locate(self._last, operator.index(step), checkpoint_dir)

    def map(
        self: Self,
        map_func: Callable[..., object],
        *args: object,
        seed: int | None = None,
        **kwargs: object,
    ) -> Self:
        """Applies a function to each element, as `tf.data.Dataset.map` does.

        If a `batch` follows, the function runs on whole batches wherever that gives the same
        values.

        Args:
            map_func: A function of one element.
            *args: Those of the stock method.
            seed: With it, every random draw in the function depends only on the seed, the epoch and
                the row: not on threads, the size of a batch, or the worker.
            **kwargs: Those of the stock method.

        Returns:
            A dataset of the results.

        Raises:
            TypeError: If the function does not take the elements.

        Examples:
            >>> photos = tfio.IODataset.from_image_files("photos", (32, 32))
            >>> flipped = photos.map(tf.image.random_flip_left_right, seed=1)
        """
        if seed is None:
            return self._step("map", map_func, *args, **kwargs)
        number = building.fixed_seed(seed)
        step = keys.keyed_map(
            building.planned(self._last, "map", [map_func, *args], kwargs), number
        )
        if unkeyed := step.function.outside_state:
            warnings.warn(
                f"In {step.label}, the seed has no effect on {', '.join(unkeyed)}.", stacklevel=2
            )
        return self._with(step)

    def shuffle(self: Self, buffer_size: Integer, *args: object, **kwargs: object) -> Self:
        """Shuffles through a buffer, in the same order as `tf.data.Dataset.shuffle` does.

        The buffer holds the numbers of the rows if it can, which is faster. To mix all the rows of
        a large data set, use `global_shuffle`.

        Args:
            buffer_size: How many elements to draw from.
            *args: Those of the stock method.
            **kwargs: Those of the stock method.

        Returns:
            The shuffled dataset.

        Raises:
            tf.errors.InvalidArgumentError: If `buffer_size` is not positive.

        Examples:
            >>> shuffled = tfio.read("clicks.parquet").shuffle(1000, seed=1)
        """
        return self._step("shuffle", buffer_size, *args, **kwargs)

    def batch(
        self: Self,
        batch_size: Integer,
        drop_remainder: bool | tf.Tensor = False,
        *args: object,
        **kwargs: object,
    ) -> Self:
        """Stacks consecutive elements, as `tf.data.Dataset.batch` does.

        On a stream, a batch is cut short once it has waited for `max_wait_ms`.

        Args:
            batch_size: How many elements a batch holds.
            drop_remainder: Whether to leave out a last batch that is not full.
            *args: Those of the stock method.
            **kwargs: Those of the stock method.

        Returns:
            A dataset of the batches.

        Raises:
            tf.errors.InvalidArgumentError: If `batch_size` is not positive.

        Examples:
            >>> [len(batch["age"]) for batch in tfio.read("clicks.parquet").batch(40)]
            [40, 40, 20]
        """
        return self._step("batch", batch_size, drop_remainder, *args, **kwargs)

    def shard(
        self: Self,
        num_shards: Integer,
        index: Integer,
        name: str | None = None,
        *,
        even: bool = False,
    ) -> Self:
        """Gives one worker every n-th element, as `tf.data.Dataset.shard` does.

        A stream is divided by its partitions instead. This also turns off the sharding that
        `tf.distribute` would do by itself.

        Args:
            num_shards: The number of workers.
            index: This worker's number, from 0.
            name: As for the stock method.
            even: Whether all workers must get the same number of elements. Fewer than `num_shards`
                at the end are then left out, and one worker's state holds for all.

        Returns:
            That worker's dataset.

        Raises:
            tf.errors.InvalidArgumentError: If `index` is not below `num_shards`.

        Examples:
            >>> len(tfio.read("clicks.parquet").global_shuffle(1).shard(3, 0, even=True))
            33
        """
        if even and self._deferred and self._deferred.can_precede("even"):
            return self._picking(building.even_shard(self._rows, num_shards, index))
        if even:
            return self._with(building.even_shard(self._last, num_shards, index))
        return self._step("shard", num_shards, index, name)

    def ignore_errors(self: Self, *args: object, **kwargs: object) -> Self:
        """Drops each element that fails, as `tf.data.Dataset.ignore_errors` does.

        The functions before it then run on single rows, which is slower.

        Args:
            *args: Those of the stock method.
            **kwargs: Those of the stock method.

        Returns:
            The dataset without those elements.

        Examples:
            >>> rows = tfio.read("clicks.parquet")
            >>> inverses = rows.map(lambda row: tf.debugging.check_numerics(1 / row["user"], ""))
            >>> len(list(inverses.ignore_errors()))
            90
        """
        row_by_row = lowering.Lowering(lowering.mode_of(self._last, row_by_row=True))
        rows = stock.Lowered(lowering.lower(self._last, row_by_row), self._last)
        return self._opaque(rows, "ignore_errors", args, kwargs)

    def apply(self: Self, transformation_func: Callable[[Dataset], Dataset]) -> Self:
        """Passes the dataset to a function, as `tf.data.Dataset.apply` does.

        Args:
            transformation_func: Takes a dataset, and gives another.

        Returns:
            What the function gave.

        Raises:
            TypeError: If the function gives no dataset.

        Examples:
            >>> len(tfio.read("clicks.parquet").apply(lambda rows: rows.take(5)))
            5
        """
        given: Any = self
        if dealing.is_dynamic_service(transformation_func):
            given = stock.Lowered(lowering.lower_for_service(self._last), self._last)
        made = Dataset.apply(given, transformation_func)
        return made if isinstance(made, PlannedDataset) else self._with(stock.opaque(made))

    def _step(self: Self, method: str, *args: Any, **kwargs: Any) -> Self:
        deferred = self._deferred
        precedes = deferred and deferred.can_precede(method)
        if step := building.planned(self._rows if precedes else self._last, method, args, kwargs):
            hazards.check(step)
            if precedes:
                return self._picking(step)
            return self._with(deferred.followed_by(step) if deferred else step)
        return self._opaque(self._lowered, method, args, kwargs)

    def _opaque(self: Self, rows: Dataset, method: str, args: Any, kwargs: Any) -> Self:
        def call(dataset: Dataset, *_: Dataset) -> Dataset:
            return getattr(Dataset, method)(dataset, *args, **kwargs)

        made = call(rows)
        return self._with(stock.opaque(made, f"{method}: {stock.describe(made)}", call))

    def _lower(self) -> Dataset:
        with internals.eagerly(not self._last.traced):
            return stock.Lowered(lowering.lower(self._last), self._last)

    @property
    def _rows(self) -> Step:
        """The graph on which to pick rows: the one before any decoding that can wait."""
        return self._deferred.rows if self._deferred else self._last

    def _picking(self: Self, rows: Step) -> Self:
        return self._with(self._deferred.on(rows) if self._deferred else rows)

    def _with(self: Self, last: Step | decoding.Deferred) -> Self:
        # A subclass with a constructor of its own describes one source, not what derives from it.
        kinds: Any = type(self).__mro__
        made = next(kind for kind in kinds if kind.__init__ is PlannedDataset.__init__)(last)
        if hasattr(self, "class_names"):
            made.class_names = self.class_names
        return made


class StreamDataset(PlannedDataset):
    """A dataset whose iterator knows which records have been delivered."""

    @property
    def skipped_messages(self) -> int:
        """How many messages `on_bad_message="skip"` has passed over in this process."""
        streams = {id(x.stream): x.stream for x in lineage(self._last) if isinstance(x, Records)}
        return sum(x.options.decoder.skipped for x in streams.values() if x.options.decoder)


def _stock_method(name: str) -> Callable[..., Any]:
    """It has the stock method's signature and documentation."""

    @functools.wraps(getattr(Dataset, name), updated=())
    def method(self: PlannedDataset, *args: Any, **kwargs: Any) -> PlannedDataset:
        return self._step(name, *args, **kwargs)

    return method


def _zip(datasets: Any, name: str | None) -> Dataset:
    parts = nest.flatten(datasets)
    if not parts or not all(isinstance(each, PlannedDataset) for each in parts):
        return internals.stock_zip(datasets, name)
    return parts[0]._with(building.zipped(nest.map_structure(lambda x: x._last, datasets)))


# Every other method that gives a dataset gives ours too, whichever TensorFlow has.
_GIVE_NO_DATASET = ("cardinality", "fingerprint", "get_single_element", "options", "reduce", "save")
for _name, _member in vars(Dataset).items():
    _is_ours = _name in vars(PlannedDataset) or _name in _GIVE_NO_DATASET
    if inspect.isfunction(_member) and not _name.startswith("_") and not _is_ours:
        setattr(PlannedDataset, _name, _stock_method(_name))
internals.replace_zip(_zip)
