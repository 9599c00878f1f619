"""How the cells of delimited text are set apart: the delimiter, quotes and escapes."""

from __future__ import annotations

import csv
import dataclasses
import functools
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from tensorflow_io.python.sources.files.text import BadLine, last_line_end

#: Databases and Hive put these between cells, and they quote nothing.
DUMP_DELIMITERS = (b"\t", b"\x01")

_CR, _LF = b"\r\n"
_QUOTES = {"none": b"", "minimal": b'"', "all": b'"', "nonnumeric": b'"', '"': b'"', "'": b"'"}
_CONTROL_LETTERS = dict(zip(b"bfnrtvZ", b"\b\f\n\r\t\v\x1a", strict=True))


@dataclasses.dataclass(frozen=True)
class Record:
    cells: list[bytes]
    start: int
    end: int

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


@dataclasses.dataclass(frozen=True)
class Quoting:
    """The options `quoting=` and `escape=`. None means not given, and b"" that there is none."""

    quote: bytes | None = None
    escape: bytes | None = None
    #: Spark escapes only inside quotes, and leaves a backslash elsewhere as it is.
    escapes_bare_cells: bool = True

    @classmethod
    def of_options(cls, quoting: Any, escape: Any) -> Quoting:
        if isinstance(quoting, bool):
            quoting = "minimal" if quoting else "none"
        elif isinstance(quoting, int) and 0 <= quoting <= 5:
            quoting = "none" if quoting == csv.QUOTE_NONE else "minimal"
        if quoting is not None and str(quoting).lower() not in _QUOTES:
            raise ValueError(
                "quoting= is 'none', 'minimal', the quote character ' or a QUOTE_ constant of the "
                f"csv module, not {quoting!r}."
            )
        quote = None if quoting is None else _QUOTES[quoting.lower()]
        if escape is None:
            return cls(quote)
        if escape == "spark":
            return cls(quote, b"\\", escapes_bare_cells=False)
        # A quote that escapes itself is the doubled quote, which is always understood.
        if escape is False or escape in ("none", "", (quote or b'"').decode()):
            return cls(quote, b"")
        if not isinstance(escape, str) or not re.fullmatch(r"[!-/:-@\[-`{-~]", escape):
            raise ValueError(
                f"escape= is one ASCII symbol such as '\\\\', 'spark' or 'none', not {escape!r}."
            )
        return cls(quote, escape.encode())


@dataclasses.dataclass(frozen=True)
class Dialect:
    """A quote opens a cell only at its start, and is doubled inside, as Arrow has it."""

    delimiter: bytes
    quoting: Quoting = Quoting()
    #: Whether a space follows each delimiter.
    spaced: bool = False

    @property
    def quote(self) -> bytes:
        return b'"' if self.quoting.quote is None else self.quoting.quote

    @property
    def escape(self) -> bytes:
        return self.quoting.escape or b""

    @property
    def null_mark(self) -> bytes:
        """The cell that stands for a null among text, if there is one."""
        return self.escape + b"N" if self.escape and self.quoting.escapes_bare_cells else b""

    @property
    def is_dump(self) -> bool:
        """Whether an escaped letter is a control character. Programs that quote write none."""
        if self.quoting.quote is None:
            return self.delimiter in DUMP_DELIMITERS and self.quoting.escapes_bare_cells
        return not self.quote

    def needs_unescaping(self, data: bytes) -> bool:
        """Whether `data` has escapes other than the null mark, which Arrow can leave in place."""
        if not self.escape or self.escape not in data:
            return False
        return data.count(self.escape) != data.count(self.escape + b"N")

    @functools.cached_property
    def cell(self) -> re.Pattern[bytes]:
        """Matches a cell. Groups are absent where they do not apply; `rest` is outside quotes."""
        mark, quote, escape = map(re.escape, (self.delimiter, self.quote, self.escape))
        escaped = rb"%b(?:[\s\S]|\Z)" % escape if escape else rb"(?!)"
        plain = rb"[^%b%b]*" % (quote or b'"', escape)
        inside = rb"%b(?:(?:%b|%b)%b)*" % (plain, quote * 2 or b"(?!)", escaped, plain)
        quoted = rb"(?:%b(?P<inside>%b)(?:(?P<closer>%b)|\Z))?" % (quote or b"(?!)", inside, quote)
        rest = rb"[^%b\r\n]*" % mark
        if self.null_mark:
            plain = rb"[^%b%b\r\n]*" % (mark, escape)
            rest = rb"%b(?:%b%b)*" % (plain, escaped, plain)
        ending = rb"(?:(?P<more>%b)|\r\n|[\r\n]|\Z)" % mark
        return re.compile(rb"%b%b(?P<rest>%b)%b" % (b" *" * self.spaced, quoted, rest, ending))

    def records(self, data: bytes, start: int = 0) -> Iterator[Record]:
        """The slow way to split rows, for a file's first ones and for untidy ones."""
        cells: list[bytes] = []
        quote, escape, null_mark = self.quote, self.escape, self.null_mark
        for cell in self.cell.finditer(data, start):
            inside, _, text, more = cell.groups()
            if null_mark and escape in text:
                text = b"" if text == null_mark else self._sequence.sub(self._unescape, text)
            if inside is not None and escape and escape in inside:
                text = self._sequence_in_quotes.sub(self._unescape, inside) + text
            elif inside is not None:
                text = inside.replace(quote * 2, quote) + text
            cells.append(text)
            if more is None and cell.end() > start:
                yield Record(cells, start, cell.end())
                cells, start = [], cell.end()

    @functools.cached_property
    def _sequence(self) -> re.Pattern[bytes]:
        return re.compile(re.escape(self.escape) + rb"[\s\S]")

    @functools.cached_property
    def _sequence_in_quotes(self) -> re.Pattern[bytes]:
        return re.compile(self._sequence.pattern + b"|" + re.escape(self.quote * 2))

    def _unescape(self, sequence: re.Match[bytes]) -> bytes:
        character = sequence[0][1:]
        if character in self.delimiter + self.quote + self.escape + b"\"'\r\n":
            return character
        if self.is_dump and character[0] in _CONTROL_LETTERS:
            return bytes([_CONTROL_LETTERS[character[0]]])
        # MySQL writes a zero byte so, in quotes too. No program writes any other sequence.
        return b"\0" if character == b"0" and self.null_mark else sequence[0]

    def cut(self, data: bytes, final: bool) -> int:
        """See `text.Cutter`."""
        data = self.without_escapes(data)
        if not self.quote or self.quote not in data:
            return last_line_end(data, final)
        quotes = self.paired_quotes(data)
        if final and len(quotes) % 2:
            raise BadLine(
                data,
                int(quotes[-1]),
                "opens a quote that is never closed. If quotes are plain text in this file, pass "
                "quoting='none'; if a backslash escapes them, escape='\\\\'. Otherwise close it, "
                "or copy the file again.",
            )
        if final:
            return len(data)
        newline, end = b"\n" if b"\n" in data else b"\r", len(data)
        while (end := data.rfind(newline, 0, end)) >= 0:
            before = int(np.searchsorted(quotes, end))
            if before % 2 == 0:
                break
            end = int(quotes[before - 1])
        return end + 1

    def without_escapes(self, data: bytes) -> bytes:
        """`data` with each escape sequence overwritten, so that what is left is punctuation."""
        if not self.needs_unescaping(data):
            return data
        marks = self.escape + self.quote + (self.delimiter + b"\r\n") * bool(self.null_mark)
        for mark in marks:
            data = data.replace(self.escape + bytes([mark]), b"xx")
        return data

    def paired_quotes(self, data: bytes) -> np.ndarray:
        """Where quoting turns on and off. A stray quote, as in `5" disk`, does neither."""
        codes = np.frombuffer(data, np.uint8)
        quotes = np.flatnonzero(codes == self.quote[0])
        openers = quotes[::2]
        before = codes[openers[openers > 0] - 1]
        if ((before == self.delimiter[0]) | (before == _LF) | (before == self.quote[0])).all():
            return quotes
        starts = rb"(?<![^%b\r\n])%b" % (re.escape(self.delimiter), b" *" * self.spaced)
        quoted = rb'(")[^"]*(?:""[^"]*)*(")?'.replace(b'"', self.quote)
        places: list[int] = []
        for cell in re.finditer(starts + quoted, data):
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
