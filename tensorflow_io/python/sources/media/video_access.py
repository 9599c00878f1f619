"""Frames by number, for `VideoIOTensor` and `from_video_clips`."""

from __future__ import annotations

import collections
import contextlib
import dataclasses
import itertools
import os
import threading
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tensorflow_io.python import storage
from tensorflow_io.python.sources import registry
from tensorflow_io.python.sources.errors import blaming
from tensorflow_io.python.sources.media import containers, frames
from tensorflow_io.python.sources.media.containers import Media
from tensorflow_io.python.sources.media.remote import url_of
from tensorflow_io.python.sources.media.video_index import VideoIndex
from tensorflow_io.python.storage.workers import map_ahead

# An index takes 16 bytes a frame, and a decoder several frames.
_INDEXED_FRAMES = 2_000_000
_IDLE_DECODERS = 2
# Decoding this many frames costs about as much as a seek.
_SEEK_FRAMES = 8


class _Decoder:
    """An open video, which goes on from where it is when that is cheaper than a seek."""

    #: The number of the frame that it would decode next.
    next: int
    _frames: Iterator[Any]

    def __init__(self, index: VideoIndex, hwaccel: str | None) -> None:
        self.key = index, hwaccel
        self._index, self._hwaccel = index, hwaccel
        self._files = contextlib.ExitStack()
        #: The last frames that were passed over, with their numbers. Parallel calls arrive a little
        #: out of order, and going back for one would mean decoding from its keyframe.
        self._passed: collections.deque[Any] = collections.deque(maxlen=_SEEK_FRAMES)
        self._restart()

    def close(self) -> None:
        self._files.close()

    def frame(self, number: int) -> Any:
        try:
            return self._frame(number)
        except Exception as error:
            # Leaving the container with the error is what rewords FFmpeg's own.
            self._files.__exit__(type(error), error, error.__traceback__)
            raise

    def lead(self, number: int) -> tuple[bool, int]:
        """Sorts decoders so that the last reaches a frame soonest."""
        return self.next <= number or self._kept(number) is not None, self.next

    def _kept(self, number: int) -> Any:
        return next((frame for kept, frame in self._passed if kept == number), None)

    def _frame(self, number: int) -> Any:
        if (frame := self._kept(number)) is not None:
            return frame
        stamps = self._index.stamps
        if number < self.next or self._index.start_for(number) > self.next + _SEEK_FRAMES:
            self._seek(number)
        for frame in self._frames:
            found = self.next if stamps is None else int(stamps.searchsorted(frame.pts or 0))
            self.next = found + 1
            if stamps is not None and (found == len(stamps) or stamps[found] != frame.pts):
                self.next = found
            elif found == number:
                return frame
            else:
                self._passed.append((found, frame))
            if self.next > number:
                break
        raise containers.damaged(f"frame {number} does not decode")

    def _seek(self, number: int) -> None:
        """Some containers land after the place asked for, so each try goes further back."""
        key, back, stamps = self._index.key_before(number), 1, self._index.stamps
        while stamps is not None and key >= 0:
            with contextlib.suppress(OSError, ValueError, EOFError):
                self._container.seek(int(self._index.keys[key]), stream=self._stream)
                self._frames = frames.decode(self._container, self._stream)
                first = next(self._frames, None)
                if first is not None and first.pts is not None and first.pts <= stamps[number]:
                    self._frames = itertools.chain([first], self._frames)
                    return
            key, back = key - back, 2 * back
        self._restart()

    def _restart(self) -> None:
        self._files.close()
        self._container = self._files.enter_context(self._index.media.open(hwaccel=self._hwaccel))
        self._stream = frames.video_stream(self._container, self._index.stream)
        self._frames = frames.decode(self._container, self._stream)
        self.next = 0


@dataclasses.dataclass(eq=False)
class _Read:
    index: VideoIndex
    first: int
    last: int
    running: bool = False

    def waits_for(self, other: _Read) -> bool:
        """Whether the other will leave a decoder that has our first frame, or is on the way."""
        if other.index is not self.index:
            return False
        just_ahead = other.running and self.first < other.last <= self.first + _SEEK_FRAMES
        return just_ahead or self.index.start_for(self.first) <= other.last < self.first


class _Cache:
    def __init__(self) -> None:
        self.lock = threading.Condition()
        self.reads: list[_Read] = []
        self.indexes: collections.OrderedDict[Any, VideoIndex] = collections.OrderedDict()
        self.indexed_frames = 0
        self.decoders: list[_Decoder] = []


# A forked child starts a new one, and keeps the old: closing its decoders would wait for threads
# that only the parent has.
_caches = [_Cache()]
os.register_at_fork(after_in_child=lambda: _caches.append(_Cache()))


def index_of(url: str, stream: str, *, revalidate: bool = True) -> VideoIndex:
    cache = _caches[-1]
    with cache.lock:
        index = cache.indexes.get((url, stream))
    media = Media.at(url) if index is None or revalidate else index.media
    if index is None or index.media != media:
        index = VideoIndex.build(media, stream)
    with cache.lock:
        cache.indexed_frames += len(index) - len(cache.indexes.pop((url, stream), ()))
        cache.indexes[url, stream] = index
        while cache.indexed_frames > _INDEXED_FRAMES and len(cache.indexes) > 1:
            cache.indexed_frames -= len(cache.indexes.popitem(last=False)[1])
    return index


def indexes_of(urls: Sequence[str]) -> Iterator[VideoIndex]:
    return map_ahead(lambda url: index_of(url, "v:0"), urls, 8)


@contextlib.contextmanager
def _turn(index: VideoIndex, first: int, last: int) -> Iterator[None]:
    """tf.data asks for consecutive clips at once, and two decoders would each decode both."""
    cache, read = _caches[-1], _Read(index, first, last)
    with cache.lock:
        cache.reads.append(read)
    try:
        with cache.lock:
            cache.lock.wait_for(lambda: not any(map(read.waits_for, cache.reads)))
            read.running = True
        yield
    finally:
        with cache.lock:
            cache.reads.remove(read)
            cache.lock.notify_all()


@contextlib.contextmanager
def _borrow(index: VideoIndex, hwaccel: str | None, first: int) -> Iterator[_Decoder]:
    cache = _caches[-1]
    with cache.lock:
        usable = [each for each in cache.decoders if each.key == (index, hwaccel)]
        decoder = max(usable, key=lambda each: each.lead(first), default=None)
        if decoder:
            cache.decoders.remove(decoder)
    decoder = decoder or _Decoder(index, hwaccel)
    yield decoder
    with cache.lock:
        cache.decoders.insert(0, decoder)
        surplus, cache.decoders = cache.decoders[_IDLE_DECODERS:], cache.decoders[:_IDLE_DECODERS]
    for each in surplus:
        each.close()


@registry.function("video.open")
def _open(location: bytes, stream: bytes) -> tuple[np.ndarray, np.ndarray]:
    index = index_of(url_of(location), stream.decode())
    return index.times, np.array(index.geometry.shape, np.int64)


@registry.function("video.frames")
def _frames(
    locations: np.ndarray,
    counts: np.ndarray,
    numbers: np.ndarray,
    stream: bytes,
    size: np.ndarray,
    hwaccel: bytes,
) -> tuple[np.ndarray]:
    """For each video and its frame count, a row of frames by number: [videos, n, h, w, 3].

    `size` is (height, width), or empty to keep the videos' own.
    """
    output = None
    for location in dict.fromkeys(locations.tolist()):
        url = url_of(location)
        # The index holds the file to the version that was opened. A remote read checks that itself.
        index = index_of(url, stream.decode(), revalidate=False)
        if not storage.is_remote(url) and Media.at(url) != index.media:
            raise ValueError(
                f"{index.media.name}: it has changed since it was opened. Open it again."
            )
        (rows,) = np.nonzero([each == location for each in locations])
        geometry = index.geometry.resized(size.tolist() or None)
        with blaming(index.media.name):
            if len(index) != counts[rows[0]]:
                raise ValueError(
                    f"it has changed from {counts[rows[0]]} to {len(index)} frames. Open it again."
                )
            output = geometry.allocate(*numbers.shape) if output is None else output
            if output.shape[2:] != geometry.shape:
                raise ValueError(
                    f"its frames are not {output.shape[2:]} like the rest. Pass size=."
                )
            _fill(output, rows, numbers, index, geometry, hwaccel.decode() or None)
    return (np.empty((*numbers.shape, 0, 0, 3), np.uint8) if output is None else output,)


def _fill(
    output: np.ndarray,
    rows: np.ndarray,
    numbers: np.ndarray,
    index: VideoIndex,
    geometry: frames.Geometry,
    hwaccel: str | None,
) -> None:
    """Decodes each frame once, in order, however often and in whatever order it is wanted."""
    places = collections.defaultdict(list)
    for row in rows.tolist():
        for column, number in enumerate(numbers[row].tolist()):
            places[number].append((row, column))
    converter = frames.Converter(geometry)
    first, last = min(places, default=0), max(places, default=0)
    with _turn(index, first, last), _borrow(index, hwaccel, first) as decoder:
        for number in sorted(places):
            pixels = converter.rgb(decoder.frame(number))
            for place in places[number]:
                output[place] = pixels
