"""How a CSV file is laid out: its delimiter, any title, and its header."""

from __future__ import annotations

import collections
import dataclasses
import functools
import itertools
import re
from collections.abc import Iterator, Sequence

import numpy as np

from tensorflow_io.python.sources.columns.from_arrow import distinct_names
from tensorflow_io.python.sources.files.text import BadLine, last_line_end
from tensorflow_io.python.sources.formats.csv_types import NULL_WORDS

# In a tie the earlier wins: commas are common inside the cells of the others.
_DELIMITERS = (b"\t", b";", b",", b"|")
_SAMPLE_ROWS = 200
_NUMBER = re.compile(rb"\s*[-+]?(\d[\d.,]*|\.\d+)([eE][-+]?\d+)?\s*")
_QUOTE, _CR, _LF = b'"\r\n'


@dataclasses.dataclass(frozen=True)
class Record:
    cells: list[bytes]
    start: int
    end: int

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


@dataclasses.dataclass(frozen=True)
class Dialect:
    """A quote opens a cell only at its start, and is doubled inside, as Arrow has it."""

    delimiter: bytes
    #: Whether a space follows each delimiter.
    spaced: bool = False

    @functools.cached_property
    def _cell(self) -> re.Pattern[bytes]:
        mark, space = re.escape(self.delimiter), b" *" * self.spaced
        quoted = rb'(?:"([^"]*(?:""[^"]*)*)(?:"|\Z))?'
        return re.compile(rb"%b%b([^%b\r\n]*)(?:(%b)|\r\n|[\r\n]|\Z)" % (space, quoted, mark, mark))

    def records(self, data: bytes, start: int = 0) -> Iterator[Record]:
        """The slow way to split rows, for a file's first ones and for untidy ones."""
        cells: list[bytes] = []
        for cell in self._cell.finditer(data, start):
            cells.append(cell[2] if cell[1] is None else cell[1].replace(b'""', b'"') + cell[2])
            if cell[3] is None and cell.end() > start:
                yield Record(cells, start, cell.end())
                cells, start = [], cell.end()

    def cut(self, data: bytes, final: bool) -> int:
        """See `text.Cutter`."""
        if b'"' not in data:
            return last_line_end(data, final)
        quotes = self._paired_quotes(data)
        if final and len(quotes) % 2:
            message = "opens a quote that is never closed. Close it, or copy the file again."
            raise BadLine(data, int(quotes[-1]), message)
        if final:
            return len(data)
        newline, end = b"\n" if b"\n" in data else b"\r", len(data)
        while (end := data.rfind(newline, 0, end)) >= 0:
            before = int(np.searchsorted(quotes, end))
            if before % 2 == 0:
                break
            end = int(quotes[before - 1])
        return end + 1

    def _paired_quotes(self, data: bytes) -> np.ndarray:
        """Where quoting turns on and off. A stray quote, as in `5" disk`, does neither."""
        codes = np.frombuffer(data, np.uint8)
        quotes = np.flatnonzero(codes == _QUOTE)
        openers = quotes[::2]
        before = codes[openers[openers > 0] - 1]
        if ((before == self.delimiter[0]) | (before == _LF) | (before == _QUOTE)).all():
            return quotes
        starts = rb"(?<![^%b\r\n])%b" % (re.escape(self.delimiter), b" *" * self.spaced)
        places: list[int] = []
        for cell in re.finditer(starts + rb'(")[^"]*(?:""[^"]*)*(")?', data):
            places += [cell.start(1), cell.start(2)] if cell[2] else [cell.start(1)]
        return np.array(places, np.int64)

    def has_blank_rows(self, data: bytes) -> bool:
        """Whether a line holds only delimiters and spaces. Arrow itself skips empty lines."""
        blank = np.zeros(256, bool)
        blank[list(self.delimiter + b" \t")] = True
        codes = np.frombuffer(data, np.uint8)
        ends = np.flatnonzero(codes == (_LF if b"\n" in data else _CR))
        starts = np.append(0, ends + 1)
        ends = np.append(ends, len(data))
        suspect = starts < ends
        starts, ends = starts[suspect], ends[suspect]
        suspect = blank[codes[starts]] & blank[codes[ends - 1 - (codes[ends - 1] == _CR)]]
        spans = zip(starts[suspect].tolist(), ends[suspect].tolist(), strict=True)
        return any(not data[a:b].strip(self.delimiter + b" \t\r") for a, b in spans)


@dataclasses.dataclass(frozen=True)
class Layout:
    dialect: Dialect
    #: Empty where the header has no name.
    header: list[bytes]
    #: Where the first row of data starts.
    offset: int


def sniff(
    data: bytes, start: int, delimiter: str | None, header: bool | None, skip_rows: int | None
) -> Layout:
    """`data` is the start of the file, in whole lines."""
    candidates: Sequence[bytes] = _DELIMITERS
    if hint := re.compile(rb'"?sep=([^\r\n])"?(\r\n|[\r\n])').match(data, start):
        candidates, start = [hint[1]], hint.end()
    if delimiter is not None:
        candidates = [str(delimiter).encode()]
        if len(candidates[0]) != 1 or candidates[0] in b'"\r\n':
            raise ValueError(f"delimiter= is one ASCII character, not {delimiter!r}.")
    for _, line in zip(range(skip_rows or 0), re.compile(rb"\r\n|[\r\n]|\Z").finditer(data, start)):  # noqa: B905
        start = line.end()

    def first_rows(dialect: Dialect) -> list[Record]:
        rows = (row for row in dialect.records(data, start) if row.filled)
        return list(itertools.islice(rows, _SAMPLE_ROWS))

    likely = [each for each in candidates if each == b"," or each in data] or candidates
    samples = {dialect: first_rows(dialect) for dialect in map(Dialect, likely)}
    dialect = max(samples, key=lambda each: _agreement(samples[each]))
    if not _agreement(samples[dialect]) and len(candidates) > 1:
        dialect = Dialect(b",")
    rows = samples[dialect]
    if not rows:
        raise ValueError("the file has no header and no rows. Download or write it again.")

    top = 0 if skip_rows is not None else _title_rows(data, rows)
    later = rows[top].cells[1:]
    if later and all(cell.startswith(b" ") for cell in later):
        start, dialect = rows[top].start, Dialect(dialect.delimiter, spaced=True)
        rows, top = first_rows(dialect), 0
    first = rows[top]
    if header is None and _looks_like_data(first, rows[top + 1 :]):
        raise BadLine(
            data,
            first.start,
            "could be a header or data, as it has numbers where later rows do. Pass header=True, "
            "or header=False with names=.",
        )
    if header is False:
        return Layout(dialect, [b""] * len(first.cells), first.start)
    return Layout(dialect, [cell.strip() for cell in first.cells], first.end)


def column_names(header: Sequence[str]) -> list[str]:
    return distinct_names([name or f"column_{index}" for index, name in enumerate(header)])


def _agreement(rows: Sequence[Record]) -> tuple[float, ...]:
    """How well a delimiter fits: how steady the commonest width is once it starts, and how soon."""
    widths = collections.Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    # A delimiter that most rows lack only stood in a few cells.
    if not widths or (len(rows[0].cells) == 1 and 2 * widths.total() < len(rows)):
        return ()
    width, count = widths.most_common(1)[0]
    first = next(index for index, row in enumerate(rows) if len(row.cells) == width)
    # One last row proves nothing.
    return count / (len(rows) - first * (count > 1)), -first


def _title_rows(data: bytes, rows: Sequence[Record]) -> int:
    """How many rows stand above the header."""
    widths = collections.Counter(len(row.cells) for row in reversed(rows))
    width = widths.most_common(1)[0][0]
    used = max(row.filled for row in rows if len(row.cells) == width)

    def is_title(row: Record) -> bool:
        if len(row.cells) < width:
            return row.filled < used
        # A spreadsheet pads a title to the width of the table.
        return row.filled < used and bool(row.cells[0].strip()) and row.filled <= max(1, used // 3)

    top = next(index for index, row in enumerate(rows) if not is_title(row))
    gaps = [i for i in range(1, min(len(rows) - 1, 10)) if rows[i].start > rows[i - 1].end]
    # A title that has as many cells as the table shows only by the blank row below it.
    for gap in gaps[:1]:
        if gap > top and gap + 1 not in gaps and _heads_numbers(rows[gap], rows[gap + 1 :]):
            return gap
    if not top:
        return 0
    header, below = rows[top], rows[top + 1 :]
    wordy = not any(map(_NUMBER.fullmatch, header.cells))
    numbers_below = any(_NUMBER.fullmatch(cell) for row in below for cell in row.cells)
    set_apart = top in gaps and not _looks_like_data(header, below)
    if set_apart or (wordy and (numbers_below or rows[0].filled + 1 < used)):
        return top
    if len(rows[0].cells) == width:
        return 0
    raise BadLine(
        data,
        header.start,
        f"has {len(header.cells)} cells, but the first row has {len(rows[0].cells)}. If that row "
        "is a title, pass skip_rows=. Otherwise pass the right delimiter=, or mend the header.",
    )


def _above_numbers(first: Record, below: Sequence[Record]) -> list[bytes]:
    """The cells of a row that have nothing but numbers below them."""
    found = []
    for index, cell in enumerate(first.cells):
        values = [v for row in below for v in row.cells[index : index + 1] if v.strip()]
        if cell.strip() and values and all(map(_NUMBER.fullmatch, values)):
            found.append(cell.strip())
    return found


def _heads_numbers(row: Record, below: Sequence[Record]) -> bool:
    values = {word.encode().lower() for word in (*NULL_WORDS, "nan", "inf", "-")}
    is_data = any(_NUMBER.fullmatch(cell) or cell.strip().lower() in values for cell in row.cells)
    return not is_data and bool(_above_numbers(row, below))


def _looks_like_data(first: Record, below: Sequence[Record]) -> bool:
    numeric = _above_numbers(first, below)
    if not numeric or not all(map(_NUMBER.fullmatch, numeric)):
        return False
    # pandas numbers its columns from 0, and years make a header too.
    if all(cell.isdigit() and len(cell) < 5 for cell in numeric):
        numbers = list(map(int, numeric))
        counts_up = numbers == list(range(numbers[0], numbers[0] + len(numbers)))
        whole = numbers[0] == 0 and len(numbers) == first.filled > 1
        return not (counts_up and (whole or (len(numbers) > 1 and 1800 < numbers[0] < 2200)))
    return True
