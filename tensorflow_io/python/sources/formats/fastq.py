"""FASTQ: `@name`, the bases, `+`, and one quality for each base."""

from __future__ import annotations

import codecs
import os
from collections.abc import Iterator, Sequence

from tensorflow_io.python.sources import locations, registry
from tensorflow_io.python.sources.base import Block, Field, Source, Strings, rows_per_block
from tensorflow_io.python.sources.errors import blaming
from tensorflow_io.python.sources.files import listing
from tensorflow_io.python.sources.files.text import BadLine, Text
from tensorflow_io.python.sources.media.containers import check_size

NAME = "fastq"
FIELDS = [Field("sequences", "string"), Field("raw_quality", "string")]

_BLANK = b" \t\r\n\x1a"


@registry.source(NAME)
class Fastq(Source):
    fields = FIELDS
    # Two strings of a short read's length. Long reads only make the planner's estimates low.
    row_bytes, guesses_row_bytes = 300, True
    block_rows = rows_per_block(row_bytes)

    def __init__(self, urls: str | Sequence[str]) -> None:
        self._files = listing.find([urls] if isinstance(urls, str) else urls, None)
        self.name = self._files[0].name
        self.part_rows = [None] * len(self._files)

    def read(self, part: int, start: int) -> Iterator[Block]:
        return ([Strings.of(each) for each in run] for run in self.runs(part))

    def runs(self, part: int) -> Iterator[tuple[list[bytes], list[bytes]]]:
        parsed: tuple[list[bytes], list[bytes]] = [], []

        # Only parsing can tell where a record ends, since a line of qualities may start with @.
        def cut(data: bytes, final: bool) -> int:
            nonlocal parsed
            *_, end = found = parse(data, final)
            parsed = found[:2]
            return end

        for _ in Text(self._files[part], None).chunks(0, cut):
            if parsed[0]:
                yield parsed

    def part_name(self, part: int) -> str:
        return self._files[part].name


@registry.function("fastq.read")
def _read(location: bytes) -> list[Strings]:
    source = Fastq(locations.reveal(os.fsdecode(location)))
    sequences, qualities, size = [], [], 0
    for part in range(len(source.part_rows)):
        with blaming(source.part_name(part)):
            for run in source.runs(part):
                check_size(size := size + 2 * sum(map(len, run[0])), "Reading it all at once")
                sequences += run[0]
                qualities += run[1]
    return [Strings.of(sequences), Strings.of(qualities)]


def parse(data: bytes, final: bool) -> tuple[list[bytes], list[bytes], int]:
    """The sequences and qualities of the whole records, and where the last of them ends."""
    lines = data.splitlines(keepends=True)
    if not final:
        del lines[-1:]
    texts = [line.rstrip(_BLANK) for line in lines]
    texts[:1] = [text.removeprefix(codecs.BOM_UTF8) for text in texts[:1]]
    used = len(texts) // 4 * 4
    sequences, qualities = texts[1:used:4], texts[3:used:4]
    if not (
        all(text[:1] == b"@" for text in texts[:used:4])
        and all(text[:1] == b"+" for text in texts[2:used:4])
        and list(map(len, sequences)) == list(map(len, qualities))
    ):
        used, sequences, qualities = 0, [], []

    def bad(line: int, problem: str) -> BadLine:
        return BadLine(data, sum(map(len, lines[:line])), problem)

    # The rest, with blank lines between records and with records that are wrapped.
    while used < len(texts):
        if not texts[used]:
            used += 1
            continue
        if texts[used][:1] != b"@":
            raise bad(used, "should start a FASTQ record with @. Check that it is not FASTA.")
        plus = used + 1
        while plus < len(texts) and texts[plus][:1] not in (b"+", b"@"):
            plus += 1
        if plus < len(texts) and texts[plus][:1] == b"@":
            raise bad(used, "starts a record that has no line with +.")
        sequence = b"".join(texts[used + 1 : plus])
        end, missing = plus + 1, len(sequence)
        while missing > 0 and end < len(texts):
            end, missing = end + 1, missing - len(texts[end])
        if missing < 0:
            raise bad(used, "starts a record whose qualities are not as many as its bases.")
        if missing or plus == len(texts):
            if final:
                raise bad(used, "starts a record that is cut short. Download or copy it again.")
            break
        sequences.append(sequence)
        qualities.append(b"".join(texts[plus + 1 : end]))
        used = end
    return sequences, qualities, sum(map(len, lines[:used]))
