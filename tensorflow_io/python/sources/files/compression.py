"""Compressed streams, told by their first bytes."""

from __future__ import annotations

import io
import posixpath
import re
import struct
import zlib
from typing import Any

from tensorflow_io.python.extras import require

SUFFIXES = {".gz": "gzip", ".gzip": "gzip", ".zst": "zstd", ".zstd": "zstd", ".bz2": "bz2"}
SUFFIXES |= {".xz": "xz", ".zlib": "zlib"}

_MAGIC = {
    "gzip": rb"\x1f\x8b\x08",
    "zstd": rb"\x28\xb5\x2f\xfd|\x50\x2a\x4d\x18\x04\0\0\0",
    "bz2": rb"BZh[1-9](1AY&SY|\x17rE8P\x90)",
    "xz": rb"\xfd7zXZ\0",
    "zlib": rb"\x78[\x01\x9c\xda]",
}
_CHUNK_BYTES = 1 << 16
CUT_SHORT = "the file is cut short or damaged. Download or copy it again."


def split_suffix(name: str) -> tuple[str, str | None]:
    """A name's ending and the codec that follows it, as (".csv", "gzip") for a.CSV.gz."""
    stem, suffix = posixpath.splitext(name.lower())
    codec = SUFFIXES.get(suffix)
    return posixpath.splitext(stem)[1] if codec else suffix, codec


def detect(head: bytes) -> str | None:
    codec = next((name for name, magic in _MAGIC.items() if re.match(magic, head)), None)
    # A TFRecord file starts with a length, which can spell one of these. Its high half is zero.
    if codec in ("gzip", "zlib") and len(head) >= 12 and not struct.unpack_from("<I", head, 4)[0]:
        try:
            zlib.decompressobj(32 + zlib.MAX_WBITS).decompress(head, _CHUNK_BYTES)
        except zlib.error:
            return None
    return codec


def decompressing(file: Any, codec: str) -> Any:
    """A stream of what `file` holds. It does not close `file`."""
    if codec == "gzip":
        from zlib_ng import gzip_ng

        return gzip_ng.GzipNGFile(fileobj=file, mode="rb")
    if codec == "zstd":
        return require("pyarrow", "arrow").CompressedInputStream(file, "zstd")
    if codec == "zlib":
        return _Inflater(file)
    return require({"bz2": "bz2", "xz": "lzma"}[codec], "all").open(file)


def compressing(file: Any, codec: str) -> Any:
    """A stream that writes to `file`. Closing it may close `file`."""
    if codec == "gzip":
        from zlib_ng import gzip_ng

        return gzip_ng.GzipNGFile("", "wb", 6, file, mtime=0)
    if codec == "zstd":
        return require("pyarrow", "arrow").CompressedOutputStream(file, "zstd")
    if codec not in ("bz2", "xz"):
        raise ValueError(f"compression= is 'gzip', 'zstd', 'bz2' or 'xz' here, not {codec!r}.")
    return require({"bz2": "bz2", "xz": "lzma"}[codec], "all").open(file, "wb")


class _Inflater(io.RawIOBase):
    def __init__(self, file: Any) -> None:
        self._file, self._state = file, zlib.decompressobj()

    def read(self, size: int = _CHUNK_BYTES) -> bytes:
        while not self._state.eof:
            packed = self._state.unconsumed_tail or self._file.read(_CHUNK_BYTES)
            if data := self._state.decompress(packed, size):
                return data
            if not packed and not self._state.eof:
                raise EOFError(CUT_SHORT)
        return b""
