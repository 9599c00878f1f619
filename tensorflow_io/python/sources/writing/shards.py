"""Writes a table as one file or a folder of shards, and publishes it only when it is whole."""

from __future__ import annotations

import io
import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from tensorflow_io.python import storage
from tensorflow_io.python.sources.errors import blaming
from tensorflow_io.python.sources.files import compression as codecs
from tensorflow_io.python.sources.files import detection, listing
from tensorflow_io.python.sources.files.manifest import SHARD
from tensorflow_io.python.sources.writing.encoders import ENCODERS, Columns
from tensorflow_io.python.sources.writing.publishing import Staging

SHARD_BYTES = 256 << 20


class Destination:
    """Checks the arguments, which are those of `tfio.write`, before any row is read."""

    def __init__(
        self,
        url: str,
        format: str | None = None,
        compression: str | None = None,
        rows_per_shard: int | None = None,
        overwrite: bool = False,
    ) -> None:
        self._url, self.name = url.rstrip("/"), storage.redact(url)
        suffix, named_codec = codecs.split_suffix(self.name)
        named = "tsv" if suffix == ".tsv" else detection.by_suffix(suffix)
        given = format if format in (None, "tsv") else detection.canonical(format)
        self._format = given or named or "parquet"
        if self._format not in ENCODERS:
            raise ValueError(
                f"{self.name}: {self._format} cannot be written. {list(ENCODERS)} can."
            )
        if named not in (None, self._format) or (
            named_codec and compression not in (None, named_codec)
        ):
            raise ValueError(
                f"{self.name}: its name disagrees with the format or the compression that was "
                "asked for. Change one of them."
            )
        if named_codec and ENCODERS[self._format].compresses:
            raise ValueError(f"{self.name}: pass compression=, and drop it from the name.")
        if rows_per_shard is not None and rows_per_shard < 1:
            raise ValueError(f"rows_per_shard must be at least 1, not {rows_per_shard}.")
        self._codec = compression.lower() if compression else named_codec
        self._rows_per_shard, self._overwrite = rows_per_shard, overwrite
        self._is_folder = named is None or rows_per_shard is not None
        self._check_replaceable()

    def _check_replaceable(self) -> None:
        if not storage.exists(self._url):
            return
        if storage.isdir(self._url) != self._is_folder:
            raise FileExistsError(
                f"{self.name} is a {'file' if self._is_folder else 'folder'}, and this would write "
                f"a {'folder' if self._is_folder else 'file'}. Remove it, or choose another name."
            )
        names = storage.listdir(self._url) if self._is_folder else []
        foreign = [x for x in names if not SHARD.fullmatch(x) and not listing.is_hidden(x)]
        if foreign:
            raise FileExistsError(
                f"{self.name} holds {foreign[0]!r}, which is no shard. Choose an empty folder."
            )
        if (any(map(SHARD.fullmatch, names)) or not self._is_folder) and not self._overwrite:
            raise FileExistsError(f"{self.name} exists. Pass overwrite=True to replace it.")

    def write(self, batches: Iterable[Columns]) -> list[str]:
        """There must be a batch, if only of no rows. Returns the URLs of the files."""
        pending = _Pending(batches)
        if not self._is_folder:
            self._write_file(self._url, pending, None, None)
            return [self._url]
        limit = None if self._rows_per_shard else SHARD_BYTES
        with Staging(self._url, self._suffix()) as staging:
            self._write_file(staging.next_url(), pending, self._rows_per_shard, limit)
            while pending.has_rows():
                self._write_file(staging.next_url(), pending, self._rows_per_shard, limit)
            # Another program may have put files there while the rows were read.
            self._check_replaceable()
            return staging.publish()

    def _suffix(self) -> str:
        suffix = ".jsonl" if self._format == "json" else f".{self._format}"
        if self._codec is None or ENCODERS[self._format].compresses:
            return suffix
        return suffix + next(s for s, c in codecs.SUFFIXES.items() if c == self._codec)

    def _write_file(self, url: str, pending: _Pending, rows: int | None, size: int | None) -> None:
        kind = ENCODERS[self._format]
        with storage.open(url, "wb") as file:
            sink: Any = _Unowned(file)
            stream = sink
            if self._codec and not kind.compresses:
                stream = codecs.compressing(sink, self._codec)
            encoder = kind(stream, self._codec)
            try:
                for columns in pending.take(rows):
                    with blaming(self.name):
                        encoder.write(columns)
                    if size and file.tell() >= size:
                        break
            except BaseException:
                sink.discarding = True
                raise
            finally:
                encoder.close()
                stream.close()


class _Unowned(io.RawIOBase):
    """Libraries close what they write to, and closing would publish the file."""

    def __init__(self, file: Any) -> None:
        self._file, self.discarding = file, False

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._file.tell()

    def write(self, data: Any) -> int:
        return len(data) if self.discarding else self._file.write(data)


class _Pending:
    """The rows not yet written."""

    def __init__(self, batches: Iterable[Columns]) -> None:
        self._batches = iter(batches)
        self._next: Columns | None = None

    def has_rows(self) -> bool:
        if self._next is None:
            self._next = next((each for each in self._batches if len(each[0][1])), None)
        return self._next is not None

    def take(self, limit: int | None) -> Iterator[Columns]:
        held, self._next = self._next, None
        for columns in itertools.chain([held] if held else [], self._batches):
            rows = len(columns[0][1])
            if limit is not None and rows > limit:
                first = np.arange(rows) < limit
                self._next = [(path, cells.where(~first)) for path, cells in columns]
                columns = [(path, cells.where(first)) for path, cells in columns]
            yield columns
            if limit is not None and (limit := limit - rows) <= 0:
                return
