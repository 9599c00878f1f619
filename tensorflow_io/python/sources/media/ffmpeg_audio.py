"""Audio streams through FFmpeg: `from_ffmpeg`, AAC, and what core/audio/ffmpeg.cc hands over."""

from __future__ import annotations

import io
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from tensorflow_io.python.extras import require
from tensorflow_io.python.sources import registry, specs
from tensorflow_io.python.sources.base import BLOCK_BYTES, Block, Field, Source, rows_per_block
from tensorflow_io.python.sources.media import containers
from tensorflow_io.python.sources.media.containers import Media
from tensorflow_io.python.sources.media.remote import url_of

NAME = "ffmpeg.audio"

_DTYPES = {"u8": "uint8", "s16": "int16", "s32": "int32", "flt": "float32", "dbl": "float64"}
_AAC_RATES = (
    7350,
    8000,
    11025,
    12000,
    16000,
    22050,
    24000,
    32000,
    44100,
    48000,
    64000,
    88200,
    96000,
)
_AAC_LAYOUTS = {1: "mono", 2: "stereo", 3: "3.0", 4: "4.0", 5: "5.0", 6: "5.1", 8: "7.1"}
_AAC_FRAME = 1024


class AudioStream(Source):
    """Rows are samples. Only decoding can count them, which `count=True` does at once."""

    def __init__(self, media: Media, stream: str = "a:0", count: bool = False) -> None:
        self.name, self.version, self.inputs = media.name, media.version, media.inputs
        self._media, self._stream = media, stream
        with media.open("audio") as container:
            found = containers.find_stream(container, stream)
            is_wav = container.format.name == "wav"
            self._big_endian = is_wav and media.starts_with(b"RIFX")
            # Some codecs tell their true rate and channels only once they have decoded a frame.
            self._layout = _layout(next(self._frames(container, found), found.codec_context))
        self.dtype, self.channels, self.rate = self._layout
        self.fields = [Field("samples", self.dtype, (self.channels,))]
        self.row_bytes = self.channels * np.dtype(self.dtype).itemsize
        # Each sample of a block also costs an 8-byte row id.
        self.block_rows = rows_per_block(4 * self.row_bytes)
        self.part_rows = [sum(map(len, self.pieces())) if count else None]

    def empty(self) -> np.ndarray:
        return np.empty((0, self.channels), self.dtype)

    def pieces(self) -> Iterator[np.ndarray]:
        with self._media.open("audio") as container:
            stream = containers.find_stream(container, self._stream)
            length, done, held = _stated_length(container, stream, self.rate), 0, self.empty()
            for frame in self._frames(container, stream):
                if _layout(frame) != self._layout:
                    raise ValueError(
                        f"its audio changes from {self._layout} to {_layout(frame)} (dtype, "
                        "channels, rate). Convert it to one format with the ffmpeg program."
                    )
                yield held
                done += len(held)
                held = _samples(frame, self.dtype, self.channels)
            # The encoder filled up the last frame.
            yield held[: length - done] if length > done else held

    def read(self, part: int, start: int) -> Iterator[Block]:
        pending, rows = [self.empty()], 0
        for piece in self.pieces():
            pending.append(piece)
            rows += len(piece)
            if rows >= self.block_rows:
                yield [np.concatenate(pending)]
                pending, rows = [], 0
        if rows:
            yield [np.concatenate(pending)]

    def _frames(self, container: Any, stream: Any) -> Iterator[Any]:
        decoder = _big_endian_decoder(stream.codec_context) if self._big_endian else stream
        packets = 0
        for packet in containers.packets_of(container, stream):
            packets += bool(packet.size)
            yield from decoder.decode(packet)
        stated = self._media.stated_mp3_frames() if container.format.name == "mp3" else 0
        # Some encoders count the tag's own frame.
        if packets + 1 < stated:
            raise containers.damaged(f"it claims {stated} frames, but holds {packets}")


@registry.source(NAME)
def _audio_stream(url: str, stream: str, count: bool = False) -> AudioStream:
    return AudioStream(Media.at(url), stream, count)


def _big_endian_decoder(found: Any) -> Any:
    """FFmpeg reads the header of a RIFX file as big-endian, but not its samples."""
    if not found.name.startswith("pcm_") or not found.name.endswith("le"):
        return found
    decoder = require("av", "audio").CodecContext.create(found.name[:-2] + "be", "r")
    decoder.sample_rate, decoder.layout = found.sample_rate, found.layout
    return decoder


def _layout(frame: Any) -> tuple[str, int, int]:
    dtype = frame.format and _DTYPES.get(frame.format.packed.name)
    if not dtype or not frame.layout.nb_channels or not frame.sample_rate:
        raise containers.damaged("its audio has no usable sample format")
    return dtype, frame.layout.nb_channels, frame.sample_rate


def _samples(frame: Any, dtype: str, channels: int) -> np.ndarray:
    if not frame.format.is_planar:
        return frame.to_ndarray().reshape(-1, channels)
    # AudioFrame.planes counts past the last plane when there are eight or more.
    plane = require("av.audio.plane", "audio").AudioPlane
    planes = [np.frombuffer(plane(frame, i), dtype, frame.samples) for i in range(channels)]
    return np.stack(planes, 1)


def _stated_length(container: Any, stream: Any, rate: int) -> int:
    """MP4 states the length to the sample. Other containers estimate it."""
    if "mp4" not in container.format.name or not stream.duration:
        return 0
    return round(stream.duration * stream.time_base * rate)


@registry.function("audio.ffmpeg_open")
def _open(location: bytes, contents: bytes) -> tuple[np.ndarray, int, int, bytes]:
    """The samples, how many there are and their rate. A long file gives a spec to read instead."""
    source = AudioStream(Media.at(url_of(location)) if location else Media.of(contents, "audio"))
    pieces, rows = [source.empty()], 0
    for piece in source.pieces():
        pieces.append(piece)
        rows += len(piece)
        if not location:
            containers.check_size(rows * source.row_bytes, f"{source.name}, decoded,")
        elif rows * source.row_bytes > BLOCK_BYTES:
            arguments = {"url": url_of(location), "stream": "a:0", "count": True}
            opened = specs.open_source(NAME, arguments)
            return source.empty(), opened.rows or 0, source.rate, opened.spec
    return np.concatenate(pieces), rows, source.rate, b""


@registry.function("audio.encode_aac")
def _encode_aac(samples: np.ndarray, rate: int) -> tuple[bytes]:
    """float32 [samples, channels] as AAC in MP4."""
    av = require("av", "audio")
    if np.ndim(samples) != 2 or samples.shape[1] not in _AAC_LAYOUTS or rate not in _AAC_RATES:
        raise ValueError(
            f"Cannot encode the shape {np.shape(samples)} at {rate} Hz as AAC. Give [samples, "
            f"channels], with {list(_AAC_LAYOUTS)} channels, at one of {_AAC_RATES} Hz."
        )
    if not len(samples) or not (np.abs(samples) <= 64).all():
        raise ValueError("AAC needs at least one sample, and float samples between -1 and 1.")
    layout, output = _AAC_LAYOUTS[samples.shape[1]], io.BytesIO()

    def frame_at(start: int) -> Any:
        piece = np.ascontiguousarray(samples[start : start + _AAC_FRAME]).reshape(1, -1)
        frame = av.AudioFrame.from_ndarray(piece, format="flt", layout=layout)
        frame.sample_rate, frame.pts = rate, start
        return frame

    # With the default timescale, the length would be rounded to a millisecond.
    with av.open(output, "w", "mp4", options={"movie_timescale": str(rate)}) as container:
        stream = container.add_stream("aac", rate=rate, layout=layout)
        for frame in itertools.chain(map(frame_at, range(0, len(samples), _AAC_FRAME)), [None]):
            container.mux(stream.encode(frame))
    return (output.getvalue(),)
