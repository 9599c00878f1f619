"""Text files in the encodings that people save, cut into chunks of whole records."""

from __future__ import annotations

import codecs
import contextlib
import re
from collections.abc import Callable, Generator, Iterator
from typing import Any

from tensorflow_io.python.sources.base import BLOCK_BYTES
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
_CONTROL = re.compile("[\0-\x08\x0e-\x19]")
_NOT_ASCII = re.compile(rb"[\x80-\xff]+")
_WAY_OUT = "If it is text, name its encoding with encoding=."


class BadLine(ValueError):
    """A fault at a byte of a chunk. The reader adds the line's number."""

    def __init__(self, data: bytes, offset: int, message: str) -> None:
        super().__init__(message)
        self.lines_before = count_lines(data[:offset])


def count_lines(data: bytes) -> int:
    return data.count(b"\n") or data.count(b"\r")


def last_line_end(data: bytes, final: bool) -> int:
    return len(data) if final else data.rfind(b"\n") + 1 or data.rfind(b"\r") + 1


class Text:
    """UTF-8 and Windows-1252 are read in place; other encodings become UTF-8 on the way in."""

    def __init__(self, file: InputFile, encoding: str | None) -> None:
        self._file, self._given = file, encoding is not None
        try:
            name = codecs.lookup(encoding).name if encoding else _guess(file.head)
        except LookupError:
            raise ValueError(f"there is no encoding {encoding!r}.") from None
        self._recode = None if name in ("utf-8", "utf-8-sig") else name
        #: Whether a stream can start at any offset without reading what comes before.
        self.seekable = file.plain and not self._recode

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
            line = 1 + error.lines_before
            with self.stream() as stream:
                while offset and (data := stream.read(min(offset, BLOCK_BYTES))):
                    line, offset = line + count_lines(data), offset - len(data)
            raise ValueError(f"line {line} {error}") from None

    def utf8(self, data: bytes) -> bytes:
        if not self._given and (nul := data.find(b"\0")) >= 0:
            raise BadLine(data, nul, f"holds a zero byte, so the file seems damaged. {_WAY_OUT}")
        if data.isascii():
            return data
        try:
            data.decode()
        except UnicodeDecodeError as error:
            if self._given or not _is_western(data):
                raise BadLine(
                    data,
                    error.start,
                    "is not UTF-8, and the text does not look like Windows-1252. Name its "
                    "encoding with encoding=, such as 'cp1251' or 'shift_jis'.",
                ) from None
            return data.decode("cp1252").encode()
        return data


def _guess(head: bytes) -> str:
    for bom, name in _BOMS:
        if head.startswith(bom):
            return name
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) // 8 >= 4 * min(even, odd):
        return "utf-16-be" if even > odd else "utf-16-le"
    return "utf-8"


def _is_western(data: bytes) -> bool:
    """Accented letters come in ones and twos. Other scripts, and damaged UTF-8, come in runs."""
    runs = _NOT_ASCII.findall(data)
    if re.search(rb"[\x81\x8d\x8f\x90\x9d]", data):
        return False
    foreign = [run for run in runs if len(run) > 2 or "\ufffd" not in run.decode(errors="replace")]
    return 2 * sum(map(len, foreign)) < sum(map(len, runs))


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
