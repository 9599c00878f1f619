"""What a bounded source is: parts, each a run of rows that arrives a block at a time."""

from __future__ import annotations

import abc
import types
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

# Large enough that Python's cost per block vanishes, small enough that several fit the budget.
BLOCK_BYTES = 4 << 20


@dataclass(frozen=True)
class Field:
    """One column.

    `dtype` is TensorFlow's name for the type. `shape` is that of one value, with None for a size
    that differs from block to block; a graph that does not know the rank has None for the whole.
    `ragged_rank` counts the levels of lists around the values.
    """

    name: str
    dtype: str
    shape: tuple[int | None, ...] | None = ()
    ragged_rank: int = 0


@dataclass(frozen=True)
class Strings:
    """Byte strings laid end to end, as in Arrow: number i is data[offsets[i]:offsets[i + 1]]."""

    data: Any
    offsets: np.ndarray
    shape: tuple[int, ...]

    @classmethod
    def of(
        cls, values: Iterable[bytes | memoryview | str], shape: tuple[int, ...] | None = None
    ) -> Strings:
        items = [value.encode() if isinstance(value, str) else value for value in values]
        offsets = np.zeros(len(items) + 1, np.int64)
        np.cumsum(np.fromiter(map(len, items), np.int64, len(items)), out=offsets[1:])
        return cls(b"".join(items), offsets, (len(items),) if shape is None else shape)

    def __len__(self) -> int:
        return self.shape[0]


@dataclass(frozen=True)
class Ragged:
    """Lists of values. The row splits of each level start at zero; the outermost comes first."""

    splits: Sequence[np.ndarray]
    values: np.ndarray | Strings

    def __len__(self) -> int:
        return len(self.splits[0]) - 1


# An array may have any byte order and strides; one of bytes, str or objects becomes strings.
Column = np.ndarray | Strings | Ragged
Block = Sequence[Column]


class Input(NamedTuple):
    """One version of a file. Its name holds no secret."""

    name: str
    size: int
    version: str


class Source(abc.ABC):
    """A bounded source. Register it with `registry.source`.

    Its constructor takes JSON values by keyword, and given the same ones in any process must give
    the same rows. Several threads may read at once, so each `read` opens what it needs.
    """

    #: What messages call the source. It must hold no secret.
    name: str
    fields: Sequence[Field]
    #: The length of each part, or None where only reading it can tell.
    part_rows: Sequence[int | None]
    #: Estimates for the planner, which must not vary from run to run on the same data.
    row_bytes: int
    block_rows: int
    #: Whether text and lists may take far more than that, so that a shuffle has to measure them.
    guesses_row_bytes: bool = False
    #: How many later parts to start on while one is being read.
    parts_ahead: int = 1
    #: Text that changes whenever the data does. Without it, decoded blocks are never shared
    #: between two datasets.
    version: str | None = None
    #: The files that it reads, which `tfio.fit` pins.
    inputs: Sequence[Input] = ()
    #: Why another opening may give the rows in another order, if it may.
    unresumable: str | None = None
    #: Text that changes if its parts are cut at other places, so that a row id means another row.
    division: str = ""
    #: Whether `take` reads any row by itself as cheaply as among its neighbours.
    is_addressable: bool = False
    #: Whether it has put off counting its rows, which `indexed` then does.
    can_count: bool = False
    #: Whether nothing writes to the memory of a block again, so that it need not be copied.
    lends_blocks: bool = False
    #: Arguments that it chose for itself, such as the newest version. Its spec stores them.
    pinned: Mapping[str, Any] = types.MappingProxyType({})

    @abc.abstractmethod
    def read(self, part: int, start: int) -> Iterator[Block]:
        """Yields a part's blocks, of any lengths, from the row `start` that `seek` chose."""

    def seek(self, part: int, row: int) -> int:
        """The last row at or before `row` from which `read` can start."""
        return 0

    def take(self, rows: Sequence[int]) -> Block:
        """The rows with these numbers in the whole source, if it `is_addressable`."""
        raise NotImplementedError

    def part_name(self, part: int) -> str:
        """The file or URL to blame for an error in this part."""
        return self.name

    def origin(self, part: int, row: int) -> tuple[str, int]:
        """The file that holds a row of a part, and the row's number there."""
        before = self.part_rows[:part]
        if None in before:
            return f"{self.name}, part {part}", row
        return self.name, sum(rows or 0 for rows in before) + row

    def indexed(self) -> Source:
        """The same rows in parts that suit a global shuffle, for which it may read everything."""
        return self


def flattened(block: Block) -> list[np.ndarray | Strings]:
    """The arrays of a block as ops take them: each column's row splits, then its values."""
    arrays: list[np.ndarray | Strings] = []
    for column in block:
        if isinstance(column, Ragged):
            arrays += [*(np.asarray(level, np.int64) for level in column.splits), column.values]
        else:
            arrays.append(column)
    return arrays


def rows_per_block(row_bytes: int) -> int:
    return max(1, BLOCK_BYTES // max(1, row_bytes))
