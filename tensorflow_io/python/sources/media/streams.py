"""Video and subtitle streams, read in order: `from_ffmpeg`, `from_video`, `decode_video`."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from tensorflow_io.python.sources import registry
from tensorflow_io.python.sources.base import Block, Field, Source, Strings, rows_per_block
from tensorflow_io.python.sources.media import containers, frames
from tensorflow_io.python.sources.media.containers import Media

VIDEO, RAW_VIDEO, SUBTITLES = "ffmpeg.video", "ffmpeg.raw_video", "ffmpeg.subtitles"


class VideoStream(Source):
    """Rows are RGB frames, all of the size of the first."""

    def __init__(self, media: Media, stream: str = "v:0", hwaccel: str | None = None) -> None:
        self.name, self.version, self.inputs = media.name, media.version, media.inputs
        self._media, self._stream, self._hwaccel = media, stream, hwaccel
        with media.open(hwaccel=hwaccel) as container:
            self.geometry = frames.Geometry.of(first_frame(container, stream))
        self.fields = [Field("frames", "uint8", self.geometry.shape)]
        self.part_rows = [None]
        self.row_bytes = math.prod(self.geometry.shape)
        # A block of one frame is neither stacked here nor gathered later, which saves two copies.
        self.block_rows = 1 if self.row_bytes >= 1 << 19 else rows_per_block(self.row_bytes)

    def frames(self) -> Iterator[Any]:
        with self._media.open(hwaccel=self._hwaccel) as container:
            yield from frames.decode(container, frames.video_stream(container, self._stream))

    def read(self, part: int, start: int) -> Iterator[Block]:
        pictures = map(frames.Converter(self.geometry).rgb, self.frames())
        # No picture is kept while the next is made, or malloc would give both back to the system.
        if self.block_rows == 1:
            yield from map(lambda picture: [picture[None]], pictures)  # noqa: C417
            return
        while len(block := self._stacked(pictures)):
            yield [block]
            del block

    def _stacked(self, pictures: Iterator[np.ndarray]) -> np.ndarray:
        block, rows = self.geometry.allocate(self.block_rows), 0
        for rows, picture in enumerate(itertools.islice(pictures, self.block_rows), 1):
            block[rows - 1] = picture
        return block[:rows]


@registry.source(VIDEO)
def _video(url: str, stream: str, hwaccel: str | None = None) -> VideoStream:
    return VideoStream(Media.at(url), stream, hwaccel)


@registry.source(RAW_VIDEO)
class RawVideoStream(VideoStream):
    """Rows are the bytes of NV12 frames, as stored: neither turned nor scaled."""

    def __init__(self, url: str, hwaccel: str | None = None) -> None:
        super().__init__(Media.at(url), "v:0", hwaccel)
        self.fields = [Field("frames", "string")]

    def read(self, part: int, start: int) -> Iterator[Block]:
        pictures = (frames.raw_bytes(frame, "nv12") for frame in self.frames())
        while block := list(itertools.islice(pictures, self.block_rows)):
            yield [Strings.of(block)]


@registry.source(SUBTITLES)
class SubtitleStream(Source):
    """Rows are the texts of cues, without their styling."""

    def __init__(self, url: str, stream: str, count: bool = False) -> None:
        self._media, self._stream = Media.at(url), stream
        self.name, self.version = self._media.name, self._media.version
        self.inputs = self._media.inputs
        with self._media.open() as container:
            containers.find_stream(container, stream)
        self.fields = [Field("text", "string")]
        self.row_bytes, self.block_rows = 64, 256
        self.part_rows = [sum(1 for _ in self._texts()) if count else None]

    def read(self, part: int, start: int) -> Iterator[Block]:
        texts = self._texts()
        while block := list(itertools.islice(texts, self.block_rows)):
            yield [Strings.of(block)]

    def _texts(self) -> Iterator[bytes]:
        with self._media.open() as container:
            stream = containers.find_stream(container, self._stream)
            for packet in containers.packets_of(container, stream):
                for cue in packet.decode() if packet.size else ():
                    if not hasattr(cue, "ass"):
                        raise NotImplementedError(
                            f"its subtitles {self._stream!r} are pictures. Choose a text stream."
                        )
                    yield _plain_text(cue.ass)


def _plain_text(event: bytes) -> bytes:
    """The ninth field of an ASS event, less its styles. PyAV 16's `dialogue` takes only ASCII."""
    text = re.sub(rb"(?<!\\)\{\\[^}]*\}", b"", event.split(b",", 8)[-1])
    return re.sub(rb"\\[Nn]", b"\n", text).replace(rb"\h", b" ")


def first_frame(container: Any, stream: str) -> Any:
    found = frames.video_stream(container, stream)
    # Threads would decode several frames before they gave the first.
    found.codec_context.thread_count = 1
    frame = next(frames.decode(container, found), None)
    if frame is None:
        raise containers.damaged(f"its stream {stream!r} has no frame that can be decoded")
    return frame


def stream_names(url: str) -> list[str]:
    with Media.at(url).open() as container:
        return list(containers.streams_of(container))


@registry.function("video.decode")
def _decode_video(contents: bytes, index: int) -> tuple[np.ndarray]:
    source = VideoStream(Media.of(contents, "video"), f"v:{index}")
    converter, pictures = frames.Converter(source.geometry), []
    for frame in source.frames():
        pictures.append(converter.rgb(frame))
        containers.check_size(len(pictures) * source.row_bytes, f"{source.name}, decoded,")
    return (np.stack(pictures),)
