"""Text files in the encodings that people save, cut into chunks of whole records."""

from __future__ import annotations

import codecs
import contextlib
import itertools
import re
import warnings
from collections.abc import Callable, Generator, Iterator, Mapping
from typing import Any

from tensorflow_io.python.sources.base import BLOCK_BYTES
from tensorflow_io.python.sources.files import encodings
from tensorflow_io.python.sources.files.inputs import InputFile, Stream

MAX_TEXT_ROW_BYTES = 64 << 20

#: Given bytes that start at a record, and whether they end the file: where the last whole one ends.
Cutter = Callable[[bytes, bool], int]

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# Hive puts the character 1 between cells.
_CONTROL = re.compile("[\0\x02-\x08\x0e-\x19]")
_FOREIGN_LINE = re.compile(rb"(?<![^\r\n])[^\r\n\x80-\xff]*[\x80-\xff][^\r\n]*[\r\n]?")
_SAMPLED_LINES = 1000
_CHANCE_BYTES = 64
_WAY_OUT = "If it is text, name its encoding with encoding=."


class BadLine(ValueError):
    """A fault at a byte of a chunk. The reader adds the line's number."""

    def __init__(self, data: bytes, offset: int, message: str) -> None:
        super().__init__(message)
        self.lines_before = count_lines(data[:offset])


class OtherEncoding(ValueError):
    """The file has to be opened again, with `encoding`."""

    def __init__(self, line: int, encoding: str) -> None:
        super().__init__(
            f"line {line} is not UTF-8, and looks like {encoding}. Pass encoding={encoding!r}, or "
            "the right one."
        )
        self.encoding = encoding
        self.doubt = _guessed(f"line {line} is not UTF-8", encoding)


def _guessed(reason: str, encoding: str) -> dict[str, str]:
    return {
        encoding: f"{reason}, so the file is read as {encoding}, which is a guess. Pass "
        f"encoding={encoding!r} to confirm it, or name the right encoding."
    }


def warn(name: str, doubts: Mapping[str, str]) -> None:
    for message in doubts.values():
        warnings.warn(f"{name}: {message}", stacklevel=1)


def count_lines(data: bytes) -> int:
    return data.count(b"\n") or data.count(b"\r")


def last_line_end(data: bytes, final: bool) -> int:
    return len(data) if final else data.rfind(b"\n") + 1 or data.rfind(b"\r") + 1


class Text:
    """UTF-8 and Windows-1252 are read in place; other encodings become UTF-8 on the way in."""

    def __init__(self, file: InputFile, encoding: str | None) -> None:
        self._file, self._given = file, encoding is not None
        #: By topic, a warning about the first line that could be read in another way.
        self.doubts: dict[str, str] = {}
        try:
            name = codecs.lookup(encoding).name if encoding else self._unicode_form(file.head)
        except LookupError:
            raise ValueError(f"there is no encoding {encoding!r}.") from None
        self._recode = None if name in ("utf-8", "utf-8-sig") else name
        #: Whether a stream can start at any offset without reading what comes before.
        self.seekable = file.is_stored_raw and not self._recode

    def _unicode_form(self, head: bytes) -> str:
        for bom, name in _BOMS:
            if head.startswith(bom):
                return name
        # Zero bytes are valid UTF-8, but so many of them are not text in it.
        if head.count(0) <= len(head) // 8:
            return "utf-8"
        if not (found := encodings.likeliest(head, encodings.UTF_16)):
            return "utf-8"
        name = codecs.lookup(found).name
        self.doubts |= _guessed("line 1 has zero bytes and no byte order mark", name)
        return name

    def start(self) -> str:
        """The first characters. Raises ValueError if the file is not text."""
        text = self._file.head.decode(self._recode or "utf-8", "replace").lstrip("\ufeff")
        if not self._given and len(_CONTROL.findall(text)) > len(text) // 100:
            raise ValueError(f"it holds binary data, not text. {_WAY_OUT}")
        return text

    @contextlib.contextmanager
    def stream(self, offset: int = 0) -> Iterator[Stream]:
        with self._file.stream(0 if self._recode else offset) as stream:
            if self._recode:
                stream = Stream(_Recoder(stream, self._recode))
                stream.skip(offset)
            yield stream

    def chunks(self, offset: int, cut: Cutter) -> Generator[tuple[int, bytes], None, None]:
        """Yields (offset, bytes), which `utf8` makes ready to parse."""
        with self.stream(offset) as stream:
            rest = b""
            while True:
                wanted = max(BLOCK_BYTES, len(rest))
                data = rest + stream.read(wanted)
                final = len(data) < len(rest) + wanted
                with self.locating(offset):
                    end = cut(data, final)
                    if not end and len(data) >= MAX_TEXT_ROW_BYTES:
                        raise BadLine(
                            data,
                            0,
                            f"starts a row of over {MAX_TEXT_ROW_BYTES >> 20} MiB, which is the "
                            "limit. Look there for a quote or bracket that is never closed.",
                        )
                if end:
                    yield offset, data[:end]
                if final:
                    return
                offset, rest = offset + end, data[end:]

    @contextlib.contextmanager
    def locating(self, offset: int) -> Iterator[None]:
        """Gives a BadLine of the chunk at `offset` its number. Lines are counted only then."""
        try:
            yield
        except BadLine as error:
            raise ValueError(f"line {self._line(offset, error)} {error}") from None

    def _line(self, offset: int, fault: BadLine) -> int:
        line = 1 + fault.lines_before
        with self.stream() as stream:
            while offset and (data := stream.read(min(offset, BLOCK_BYTES))):
                line, offset = line + count_lines(data), offset - len(data)
        return line

    def doubt(self, topic: str, offset: int, fault: BadLine | None) -> None:
        """Notes a line of the chunk at `offset`, unless an earlier one raised the same doubt."""
        if fault and topic not in self.doubts:
            self.doubts[topic] = f"line {self._line(offset, fault)} {fault}"

    def check_encoding(self, offset: int, data: bytes) -> None:
        """The first chunk that is not UTF-8 decides what all such chunks are."""
        if data.isascii() or encodings.WESTERN in self.doubts:
            return
        try:
            data.decode()
            return
        except UnicodeDecodeError as error:
            start = error.start
        line, found = self._line(offset, BadLine(data, start, "")), None
        # After a stretch of UTF-8, this is damage or a mixture, which no encoding reads. Only the
        # last few bytes could have been valid by chance.
        earlier = max(last_line_end(data[:start], False), start - _CHANCE_BYTES)
        if not self._given and data[:earlier].isascii():
            lines = itertools.islice(_FOREIGN_LINE.finditer(data), _SAMPLED_LINES)
            found = encodings.likeliest(b"".join(x[0] for x in lines), encodings.CODE_PAGES)
        if found is None:
            raise ValueError(f"line {line} is not UTF-8. Mend it, or name the right encoding=.")
        if found != encodings.WESTERN:
            raise OtherEncoding(line, found)
        self.doubts |= _guessed(f"line {line} is not UTF-8", found)

    def utf8(self, data: bytes) -> bytes:
        """A chunk that has passed `check_encoding`, in UTF-8."""
        if not self._given and (nul := data.find(b"\0")) >= 0:
            raise BadLine(data, nul, f"holds a zero byte, so the file seems damaged. {_WAY_OUT}")
        if data.isascii():
            return data
        with contextlib.suppress(UnicodeDecodeError):
            data.decode()
            return data
        try:
            return data.decode(encodings.WESTERN).encode()
        except UnicodeDecodeError as error:
            raise BadLine(data, error.start, f"is neither UTF-8 nor cp1252. {_WAY_OUT}") from None


class _Recoder:
    def __init__(self, stream: Any, encoding: str) -> None:
        self._stream, self._encoding = stream, encoding
        self._decoder = codecs.getincrementaldecoder(encoding)()
        self._ready = b""

    def read(self, size: int) -> bytes:
        while not self._ready:
            data = self._stream.read(1 << 20)
            try:
                self._ready = self._decoder.decode(data, not data).encode()
            except UnicodeError as error:
                raise ValueError(
                    f"it is not whole, valid {self._encoding} ({error}). {_WAY_OUT}"
                ) from None
            if not data:
                break
        data, self._ready = self._ready[:size], self._ready[size:]
        return data
