"""Signs that delimited text was written with other quoting or escapes than it is read with.

Each function looks at a chunk of whole rows, and gives the first line that reads in two ways.
"""

from __future__ import annotations

import re
from collections.abc import Collection

import numpy as np

from tensorflow_io.python.sources.files.text import BadLine
from tensorflow_io.python.sources.formats.csv_quoting import DUMP_DELIMITERS, Dialect

_UNQUOTED = "If quotes are plain text in this file, pass quoting='none'; if not, quoting='minimal'."
_AS_WRITTEN = "To keep backslashes as they are, pass escape='none'."


def about_quotes(dialect: Dialect, data: bytes, width: int, expected: bool) -> BadLine | None:
    """`expected` says that the file is known to quote, as by the quotes in its header."""
    if dialect.quoting.quote is not None or b'"' not in data:
        return None
    data = dialect.without_escapes(data)
    quotes = dialect.paired_quotes(data)
    openers, closers = quotes[: len(quotes) - 1 : 2], quotes[1::2]
    if not len(closers):
        return None
    codes = np.frombuffer(data + b"\n", np.uint8)

    followed = closers[~np.isin(codes[closers + 1], list(dialect.delimiter + b'"\r\n\x1a'))]
    padding = re.compile(rb" +(%b|[\r\n]|\Z)" % re.escape(dialect.delimiter))
    for place in followed.tolist():
        if not padding.match(data, place + 1):
            after_backslash = data[place - 1] == ord("\\") and dialect.quoting.escape is None
            escaped = "Pass escape='\\\\' if a backslash escapes it. " * after_backslash
            return BadLine(
                data,
                place,
                f"goes on after a closing quote, so its quotes are dropped. {escaped}{_UNQUOTED}",
            )
    if expected:
        return None

    ends = np.flatnonzero(codes == ord("\n" if b"\n" in data else "\r"))
    spanning = openers[np.searchsorted(ends, openers) != np.searchsorted(ends, closers)]
    if len(spanning):
        lines = (line for line in data.splitlines() if line.strip())
        if all(line.count(dialect.delimiter) == width - 1 for line in lines):
            return BadLine(
                data,
                int(spanning[0]),
                "opens a quote that joins several lines into one row, though each could be a row "
                f"by itself. {_UNQUOTED}",
            )

    if dialect.delimiter in DUMP_DELIMITERS or width == 1:
        # A program that quotes would have quoted every cell with a quote in it, and few others.
        mark = re.escape(dialect.delimiter)
        opening, ending = rb'"(?<![^%b\r\n]")' % mark, rb'"(?![^%b\r\n])' % mark
        needless = re.search(rb'%b(?! )[^%b",;\r\n]+(?<! )%b' % (opening, mark, ending), data)
        found = needless.start() if needless else None
        if found is None and data.count(b'"') > len(quotes):
            outside = re.sub(opening + rb'[^"]*(?:""[^"]*)*"', b"", data)
            found = int(openers[0]) if b'"' in outside else None
        if found is not None:
            return BadLine(data, found, f"has a cell in quotes, which are dropped. {_UNQUOTED}")
    return None


def about_escapes(dialect: Dialect, data: bytes, texts: Collection[int]) -> BadLine | None:
    """`texts` has the positions of the columns in which the null of a dump would read as text."""
    if b"\\" not in data:
        return None
    if dialect.escape == b"\\" and dialect.quoting.quote is None and dialect.null_mark:
        found = not dialect.is_dump and re.search(rb"\\[nrt]", data.replace(b"\\\\", b"xx"))
        if not found:
            return None
        return BadLine(
            data,
            found.start(),
            f"has {found[0].decode()}, which is kept as written. If it is a control character, as "
            "in a database's dump, pass quoting='none'; if not, quoting='minimal'.",
        )
    if dialect.quoting.escape is not None:
        return None
    way = "escape='\\\\'" + " and quoting='none'" * (dialect.delimiter in DUMP_DELIMITERS)
    if (place := _null_mark(dialect, data, texts)) is not None:
        return BadLine(
            data,
            place,
            f"has \\N among text. If that is a null, as in a database's dump, pass {way}, or "
            f"null_values='\\\\N'. {_AS_WRITTEN}",
        )
    # One backslash that no program would write as an escape, as in C:\Users, settles the matter.
    mark = re.escape(dialect.delimiter)
    letters = rb"bfnrtvZ" * (dialect.delimiter in DUMP_DELIMITERS)
    if re.search(rb"\\[^%b%b\"'N0\r\n]" % (letters, mark), data.replace(b"\\\\", b"xx")):
        return None
    if found := re.search(rb'\\[\\%b]|\\"(?![%b"\r\n])' % (letters, mark), data):
        shown = found[0].decode()
        return BadLine(
            data, found.start(), f"has {shown}. If that is an escape, pass {way}. {_AS_WRITTEN}"
        )
    return None


def _null_mark(dialect: Dialect, data: bytes, texts: Collection[int]) -> int | None:
    if not texts or b"\\N" not in data:
        return None
    codes = np.frombuffer(data + b"\n\n", np.uint8)
    places, edges = np.flatnonzero(codes == ord("\\")), list(dialect.delimiter + b"\r\n")
    whole = np.isin(codes[places - 1], edges) & np.isin(codes[places + 2], edges)
    places = places[whole & (codes[places + 1] == ord("N"))]
    starts = np.append(0, np.flatnonzero((codes == ord("\n")) | (codes == ord("\r"))))
    marks = np.flatnonzero(codes == dialect.delimiter[0])
    if dialect.quote and dialect.quote in data:
        marks = marks[np.searchsorted(dialect.paired_quotes(data), marks) % 2 == 0]
    line_starts = starts[np.searchsorted(starts, places, "right") - 1]
    columns = np.searchsorted(marks, places) - np.searchsorted(marks, line_starts)
    return next(iter(places[np.isin(columns, list(texts))][:1].tolist()), None)
