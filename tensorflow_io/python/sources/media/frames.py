"""Decodes a video stream, and turns its frames into upright arrays."""

from __future__ import annotations

import dataclasses
import math
import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tensorflow_io.python.extras import require
from tensorflow_io.python.sources.media import containers

# Each decoding thread holds frames of its own, so more would cost memory for little speed.
_MAX_THREADS = 8
# Twice 8K. FFmpeg checks a frame's claimed size against it before allocating.
_MAX_PIXELS = 1 << 26


def decode(container: Any, stream: Any) -> Iterator[Any]:
    """The frames from the next keyframe on, in the order in which they are shown."""
    started = False
    for packet in containers.packets_of(container, stream):
        # A segment cut from a broadcast starts with frames that lean on ones that it lacks.
        started = started or packet.is_keyframe
        if not started:
            continue
        for frame in packet.decode():
            if frame.is_corrupt:
                raise containers.damaged(f"the frame at {frame.time} s does not decode")
            yield frame


def video_stream(container: Any, name: str) -> Any:
    stream = containers.find_stream(container, name)
    stream.codec_context.thread_type = "AUTO"
    stream.codec_context.thread_count = min(_MAX_THREADS, (os.cpu_count() or 1) + 1)
    stream.codec_context.options = {"max_pixels": str(_MAX_PIXELS)}
    return stream


@dataclasses.dataclass(frozen=True)
class Geometry:
    """How a stream's frames are shown: at this size, after being turned as its metadata asks."""

    height: int
    width: int
    transpose: bool = False
    flip_rows: bool = False
    flip_columns: bool = False

    @classmethod
    def of(cls, frame: Any) -> Geometry:
        matrix = frame.side_data.get("DISPLAYMATRIX")
        # The matrix takes the pixel (x, y) to (a x + c y, b x + d y).
        a, b, _, c, d = (
            (1, 0, 0, 0, 1) if matrix is None else np.frombuffer(matrix, "i4")[:5].tolist()
        )
        if abs(b) > abs(a):
            return cls(frame.width, frame.height, True, b < 0, c < 0)
        return cls(frame.height, frame.width, False, d < 0, a < 0)

    def resized(self, size: Sequence[int] | None) -> Geometry:
        return self if size is None else dataclasses.replace(self, height=size[0], width=size[1])

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.height, self.width, 3

    def allocate(self, *leading: int) -> np.ndarray:
        shape = (*leading, *self.shape)
        containers.check_size(math.prod(shape), f"uint8 {list(shape)}")
        return np.empty(shape, np.uint8)


class Converter:
    """For one thread. Keeping the scaler saves setting one up for every frame."""

    def __init__(self, geometry: Geometry) -> None:
        self._geometry = geometry
        self._scaler = require("av.video.reformatter", "video").VideoReformatter()
        # PyAV 17 scales on several threads, which cost more than they save below 4K.
        threaded = int(require("av", "video").__version__.split(".")[0]) >= 17
        self._options = {"threads": 1} if threaded and math.prod(geometry.shape) < 12e6 else {}

    def rgb(self, frame: Any) -> np.ndarray:
        """A view of shape `geometry.shape`."""
        shown = self._geometry
        width, height = (
            (shown.height, shown.width) if shown.transpose else (shown.width, shown.height)
        )
        pixels = self._scaler.reformat(frame, width, height, "rgb24", **self._options).to_ndarray()
        pixels = pixels.transpose(1, 0, 2) if shown.transpose else pixels
        return pixels[:: -1 if shown.flip_rows else 1, :: -1 if shown.flip_columns else 1]


def raw_bytes(frame: Any, pixel_format: str) -> bytes:
    """The frame as "nv12" or "yuyv422", with no padding after each row."""
    frame = frame.reformat(format=pixel_format)
    row_bytes = (frame.width + 1) // 2 * 2
    widths = [frame.width, row_bytes] if pixel_format == "nv12" else [2 * row_bytes]
    return b"".join(
        np.frombuffer(plane, np.uint8)
        .reshape(-1, plane.line_size)[: plane.height, :width]
        .tobytes()
        for plane, width in zip(frame.planes, widths, strict=True)
    )
