"""Opens media files with FFmpeg, which is given the one file's bytes and can reach nothing else."""

from __future__ import annotations

import contextlib
import dataclasses
import io
import os
import re
from collections.abc import Iterator
from typing import IO, Any

from packaging.version import Version

from tensorflow_io.python import storage
from tensorflow_io.python.extras import require
from tensorflow_io.python.sources.base import Input
from tensorflow_io.python.sources.errors import blaming
from tensorflow_io.python.sources.media import matroska, ogg

KINDS = {"v": "video", "a": "audio", "s": "subtitle"}

_PLAYLIST = re.compile(
    rb"(\xef\xbb\xbf)?\s*(#EXTM3U|ffconcat |\[playlist\]|v=0\s|<.*<(MPD|CompositionPlaylist)\b)",
    re.DOTALL,
)
_XING_TAG = re.compile(rb"\xff.{12,35}?(?:Xing|Info)\0{3}(.)(.{4})", re.DOTALL)
_MAX_BOXES = 1 << 16


@dataclasses.dataclass(frozen=True, repr=False)
class Media:
    """One version of a file, or contents in memory."""

    name: str
    url: str | None = None
    version: str | None = None
    contents: bytes = b""
    size: int = 0

    @classmethod
    def at(cls, url: str) -> Media:
        found = storage.stat(url)
        if found.is_dir:
            raise ValueError(f"{storage.redact(url)} is a folder. Name a file.")
        return cls(storage.redact(url), url, found.version or None, size=found.size)

    @property
    def inputs(self) -> list[Input]:
        return [Input(self.name, self.size, self.version or "")] if self.url else []

    @classmethod
    def of(cls, contents: bytes, kind: str) -> Media:
        return cls(f"The {kind} content ({len(contents)} bytes)", contents=contents)

    @contextlib.contextmanager
    def open(self, extra: str = "video", hwaccel: str | None = None) -> Iterator[Any]:
        """The PyAV container. Any failure inside the block is made to name the file."""
        av = require("av", extra)
        # Looked up now: an idle reader is closed at exit, when modules have been emptied.
        ffmpeg_error, unimplemented = av.FFmpegError, av.error.PatchWelcomeError
        device = None if hwaccel is None else accelerator(hwaccel)
        # Tags need not be UTF-8. PyAV accepts that by itself from 19 on, and dropped the argument.
        lenient = {"metadata_errors": "replace"} if Version(av.__version__).major < 19 else {}
        with blaming(self.name), self._file() as file, _Feed(file) as feed:
            try:
                # A playlist opens its entries through a protocol, and "none" is not one.
                options = {"protocol_whitelist": "none"}
                container = av.open(feed, "r", container_options=options, hwaccel=device, **lenient)
            except ffmpeg_error as error:
                raise ValueError(
                    f"it is not audio or video that FFmpeg can open ({error.strerror}). Check "
                    "that it is the right file, and whole."
                ) from error
            with container:
                try:
                    yield container
                except unimplemented as error:
                    raise ValueError(
                        "it changes its rate or channels, or uses something else that FFmpeg does "
                        "not implement. Split or convert it with the program that made it."
                    ) from error
                except ffmpeg_error as error:
                    raise damaged(f'FFmpeg reports "{error.strerror}"') from error

    def starts_with(self, magic: bytes) -> bool:
        with self._file() as file:
            return file.read(len(magic)) == magic

    def stated_mp3_frames(self) -> int:
        """What the Xing or Info tag in the first frame says, or 0. See core/audio/mp3.cc."""
        with self._file() as file:
            head = file.read(10)
            # The size of an ID3 tag has seven bits in each byte.
            size = sum(byte << 7 * place for place, byte in enumerate(reversed(head[6:])))
            file.seek(10 + size if head.startswith(b"ID3") else 0)
            tag = _XING_TAG.match(file.read(48))
        return int.from_bytes(tag[2], "big") if tag and tag[1][0] & 1 else 0

    def _file(self) -> IO[bytes]:
        if self.url is None:
            return io.BytesIO(self.contents)
        return storage.open(self.url, "rb", version=self.version)


class _Feed:
    """A file as FFmpeg gets it. It has no name, so only its content tells its format.

    Demuxers take a failed read for the end, or skip past it. So the failure is kept, the file ends
    there, and leaving the block raises it.
    """

    def __init__(self, file: IO[bytes]) -> None:
        check_whole(file)
        self._read, self.tell, self._seek = file.read, file.tell, file.seek
        magic = file.read(4)
        is_matroska = magic == matroska.MAGIC
        self._walker = matroska.Walker(file.seek(0, os.SEEK_END)) if is_matroska else None
        self._watcher = ogg.Watcher() if magic == ogg.MAGIC else None
        self._failure: Exception | None = None
        file.seek(0)

    def __enter__(self) -> _Feed:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: Any) -> None:
        if self._failure and (kind is None or issubclass(kind, Exception)):
            raise self._failure

    def read(self, size: int) -> bytes:
        try:
            data = b"" if self._failure else self._read(size)
            if self._walker and (fault := self._walker.feed(self.tell() - len(data), data)):
                raise damaged(fault)
            if self._watcher:
                self._watcher.feed(self.tell() - len(data), data)
            return data
        except Exception as error:
            self._failure = error
            return b""

    def seek(self, offset: int, whence: int) -> int:
        try:
            return self._seek(offset, whence)
        except (OSError, ValueError, OverflowError):
            # Demuxers try offsets that do not exist, and expect an error code.
            return -1


def accelerator(name: str) -> Any:
    """A hardware decoder. Codecs that it lacks are decoded in software."""
    module = require("av.codec.hwaccel", "video")
    if name not in module.hwdevices_available():
        raise ValueError(
            f"hwaccel={name!r} is not in this build of PyAV, which has "
            f"{module.hwdevices_available()}. Choose one of those, or leave hwaccel out."
        )
    return module.HWAccel(name, allow_software_fallback=True)


def damaged(cause: str) -> EOFError:
    return EOFError(
        f"it is cut short or damaged: {cause}. Download or copy it again, or repair it with the "
        "ffmpeg program."
    )


def check_size(size: int, what: str) -> None:
    """The limit of core/audio/reader.cc, on what one call may decode."""
    text = os.environ.get("TFIO_DECODE_LIMIT_BYTES") or str(4 << 30)
    if not text.isdecimal():
        raise ValueError(f"TFIO_DECODE_LIMIT_BYTES must be a number of bytes, not {text!r}.")
    if size > int(text):
        raise MemoryError(
            f"{what} would be over the limit of {text} bytes. Work on it in slices, or raise "
            "TFIO_DECODE_LIMIT_BYTES."
        )


def streams_of(container: Any) -> dict[str, Any]:
    """The streams by name: "v:0", "a:0" and so on. Cover art is not a video."""
    found = {}
    for letter, kind in KINDS.items():
        streams = [each for each in container.streams if each.type == kind]
        streams = [each for each in streams if not each.disposition & each.disposition.attached_pic]
        found.update({f"{letter}:{number}": each for number, each in enumerate(streams)})
    return found


def find_stream(container: Any, name: str) -> Any:
    streams = streams_of(container)
    if name not in streams:
        raise ValueError(f"it has no stream {name!r}. Its streams are {list(streams)}.")
    if streams[name].codec_context is None:
        raise NotImplementedError(f"PyAV has no decoder for its stream {name!r}. Convert it.")
    return streams[name]


def packets_of(container: Any, stream: Any) -> Iterator[Any]:
    """The packets of a stream, and then an empty one that flushes its decoder."""
    suspect, grace = None, 0
    for packet in container.demux(stream):
        if suspect is None and packet.is_corrupt:
            # Transport streams joined end to end break their packet count, but lose nothing. The
            # clock then starts again, within a few packets.
            suspect, grace = packet, 3 if container.format.name == "mpegts" else 0
        if suspect is not None:
            if None not in (packet.dts, suspect.dts) and packet.dts < suspect.dts:
                suspect = None
            elif not grace or not packet.size:
                raise damaged(f"the packet at byte {suspect.pos} is incomplete")
            grace -= 1
        yield packet


def check_whole(file: IO[bytes]) -> None:
    """FFmpeg takes a file that is cut short for a shorter one, though most state their size."""
    head = file.read(4096)
    size = file.seek(0, os.SEEK_END)
    if not head:
        raise damaged("it is empty")
    if _PLAYLIST.match(head):
        raise ValueError(
            "it is a playlist, and the files that a playlist names are never opened. Read those "
            "files themselves, or join them with the ffmpeg program."
        )
    claimed = 0
    if head[4:8] == b"ftyp":
        claimed = _end_of_boxes(file, size)
    elif head.startswith((b"RIFF", b"RIFX", b"FORM")):
        claimed = int.from_bytes(head[4:8], "little" if head.startswith(b"RIFF") else "big")
        # Written to a pipe, the size is a placeholder of about 2 or 4 GiB.
        claimed = 0 if claimed >= 0x7F000000 else claimed
    if claimed > size:
        raise damaged(f"it claims {claimed} bytes, but has {size}")
    file.seek(0)


def _end_of_boxes(file: IO[bytes], size: int) -> int:
    """MP4 is a run of boxes: size (4, or 1 if 8 more follow the name) | name (4) | body."""
    end = 0
    for _ in range(_MAX_BOXES):
        file.seek(end)
        header = file.read(16)
        length = int.from_bytes(header[:4], "big")
        length = int.from_bytes(header[8:], "big") if length == 1 else length
        # Phones append data of their own, which is no box.
        if length < 8 or (end + length > size and header[4:8] not in (b"mdat", b"moov", b"moof")):
            break
        end += length
        if end >= size:
            break
    return end
