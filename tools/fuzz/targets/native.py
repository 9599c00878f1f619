"""The parsers in C++: IDX, the framing of audio files, and stream specs and positions."""

from __future__ import annotations

import gzip
import io
import struct
from collections.abc import Iterator

import numpy as np

from tools.fuzz import Target

_ID3 = b"ID3\4\0\0\0\0\0\x0a" + bytes(10)


def _idx() -> Iterator[bytes]:
    for code, width in ((8, 1), (11, 2), (13, 4), (14, 8)):
        plain = struct.pack(">2xBBIII", code, 3, 4, 2, 3) + bytes(range(24 * width))
        yield plain
        yield gzip.compress(plain, 0, mtime=0)
        yield gzip.compress(plain[:9], mtime=0) + gzip.compress(plain[9:], mtime=0)


def _audio(name: str, frames: int, *kinds: str) -> Target:
    def seeds() -> Iterator[bytes]:
        import soundfile

        for kind in kinds:
            format, subtype = kind.split()
            for channels in (1, 2):
                tone = np.sin(np.arange(frames * channels) / 9).reshape(-1, channels) / 2
                soundfile.write(file := io.BytesIO(), tone, 16000, subtype, format=format)
                yield file.getvalue()
            yield _ID3 + file.getvalue() + b"TAG" + bytes(125)

    return Target(name, seeds, "audio.cc")


def _specs() -> Iterator[bytes]:
    yield b"tfio-stream/1\0range=a.b:0:5:-1\0range=c:-1:0:9\0bounded=1"
    yield b"tfio-position/1 7 12\nt:0\t5\nt:1\t7"


_WAV = ("PCM_U8", "PCM_16", "PCM_24", "FLOAT", "ULAW", "IMA_ADPCM")
TARGETS = [
    Target("idx", _idx, "idx.cc"),
    _audio("wav", 40, *(f"WAV {each}" for each in _WAV), "WAVEX PCM_32", "RF64 DOUBLE"),
    _audio("aiff", 40, "AIFF PCM_16", "AIFF PCM_24"),
    _audio("flac", 5000, "FLAC PCM_S8", "FLAC PCM_16"),
    _audio("ogg", 3000, "OGG VORBIS", "OGG OPUS"),
    _audio("mp3", 3000, "MP3 MPEG_LAYER_III"),
    Target("stream-spec", _specs, "stream_spec.cc"),
]
