"""When each frame of a video is shown, and which frames a decoder can start from."""

from __future__ import annotations

import dataclasses
from fractions import Fraction
from typing import Any

import numpy as np

from tensorflow_io.python.sources.media import containers, frames
from tensorflow_io.python.sources.media.containers import Media
from tensorflow_io.python.sources.media.streams import first_frame

# These put exactly one frame in each packet, so they are indexed without being decoded. Others
# may hide a frame (VP8) or split one into fields.
_ONE_FRAME_PER_PACKET = {
    "av1", "dnxhd", "ffv1", "h264", "hevc", "mjpeg", "mpeg4", "png", "prores", "rawvideo", "vp9",
}  # fmt: skip
# These store when every frame is shown.
_TIMED_CONTAINERS = ("mov", "matroska", "mpegts", "flv", "asf", "mxf", "nut", "ivf")


@dataclasses.dataclass(frozen=True, eq=False)
class VideoIndex:
    media: Media
    stream: str
    geometry: frames.Geometry
    #: Seconds from the first frame to each frame, and then to the end of the last.
    times: np.ndarray
    #: Each frame's timestamp, rising; None if frames can only be found by counting from the start.
    stamps: np.ndarray | None
    #: The timestamps of the keyframes.
    keys: np.ndarray

    def __len__(self) -> int:
        return len(self.times) - 1

    def key_before(self, number: int) -> int:
        """Which of `keys` is the last at or before a frame, or -1."""
        if self.stamps is None:
            return -1
        return int(self.keys.searchsorted(self.stamps[number], "right")) - 1

    def start_for(self, number: int) -> int:
        """The frame from which decoding must start to reach a frame."""
        key = self.key_before(number)
        return (
            0 if self.stamps is None or key < 0 else int(self.stamps.searchsorted(self.keys[key]))
        )

    @classmethod
    def build(cls, media: Media, name: str) -> VideoIndex:
        with media.open() as container:
            first = first_frame(container, name)
            stream = containers.find_stream(container, name)
            tick, rate = stream.time_base, stream.guessed_rate or Fraction(25)
            by_packets = (
                stream.codec_context.codec.canonical_name in _ONE_FRAME_PER_PACKET
                and container.format.name.startswith(_TIMED_CONTAINERS)
                and not first.interlaced_frame
                and first.pts is not None
            )
            # Elsewhere FFmpeg makes timestamps up, and differently after a seek.
            timed = container.format.name.startswith(_TIMED_CONTAINERS) or (
                container.format.name in ("avi", "gif") and not stream.codec_context.has_b_frames
            )
        entries = _packets(media, name, first.pts) if by_packets else None
        if entries is None:
            with media.open() as container:
                decoded = frames.decode(container, frames.video_stream(container, name))
                entries = [(frame.pts, frame.key_frame, frame.duration) for frame in decoded]

        geometry, stamps = frames.Geometry.of(first), [stamp for stamp, _, _ in entries]
        if not timed or not _rising(stamps):
            times = np.arange(len(entries) + 1) * rate.denominator / rate.numerator
            return cls(media, name, geometry, times, None, np.empty(0, np.int64))
        ticks = np.array([*stamps, stamps[-1] + (entries[-1][2] or 1 / rate / tick)], np.float64)
        times = (ticks - stamps[0]) * tick.numerator / tick.denominator
        keys = [stamp for stamp, is_key, _ in entries if is_key]
        return cls(media, name, geometry, times, np.array(stamps), np.array(keys, np.int64))


def _packets(media: Media, name: str, first: int) -> list[Any] | None:
    """(timestamp, is a keyframe, duration) of the frames that are shown, if the packets tell."""
    with media.open() as container:
        packets = containers.packets_of(container, containers.find_stream(container, name))
        shown = (each for each in packets if each.size and not each.is_discard)
        entries = [(each.pts, each.is_keyframe, each.duration) for each in shown]
    if any(stamp is None for stamp, _, _ in entries):
        return None
    # Frames before the first that decodes are left out. Anything else that early means that the
    # clock starts again, as in recordings joined end to end.
    start = next((i for i, entry in enumerate(entries) if entry[0] == first), len(entries))
    if any(is_key and stamp < first for stamp, is_key, _ in entries[start:]):
        return None
    keys = [stamp for stamp, is_key, _ in entries if is_key]
    entries = sorted(entry for entry in entries if entry[0] >= first)
    return entries if _rising(keys) and _rising([stamp for stamp, _, _ in entries]) else None


def _rising(stamps: list[Any]) -> bool:
    return bool(stamps) and None not in stamps and bool((np.diff(stamps) > 0).all())
