"""Finds the chains of Opus streams that FFmpeg reads wrongly (RFC 3533 and RFC 7845)."""

from __future__ import annotations

import re

MAGIC = b"OggS"

# The page that starts an Opus stream, with the stream's serial number.
_FIRST_PAGE = re.compile(rb"OggS\0\x02\0{8}(....)\0{4}....\x01.OpusHead", re.DOTALL)
_FIRST_PAGE_BYTES = 36


class Watcher:
    """Sees the bytes that FFmpeg reads.

    If two links share a serial number, FFmpeg does not restart its clock, and so trims up to a
    page of samples from the end of the second.
    """

    def __init__(self) -> None:
        self._starts: dict[bytes, int] = {}
        self._tail, self._end = b"", 0

    def feed(self, offset: int, data: bytes) -> None:
        """Raises at the second stream with one serial number."""
        held = self._tail if offset == self._end else b""
        for page in _FIRST_PAGE.finditer(held + data):
            start = offset - len(held) + page.start()
            if self._starts.setdefault(page[1], start) != start:
                raise ValueError(
                    "it is several Opus files with one serial number, of which FFmpeg would lose "
                    "samples. Read it with tfio.audio.AudioIOTensor or IODataset.from_audio."
                )
        self._tail, self._end = (held + data)[-_FIRST_PAGE_BYTES:], offset + len(data)
