"""Frames from a camera, or from any other of FFmpeg's input devices."""

from __future__ import annotations

import json
import sys
import threading
import time
from collections.abc import Iterator
from typing import Any

from tensorflow_io.python import storage
from tensorflow_io.python.extras import require
from tensorflow_io.python.sources import locations, registry, specs
from tensorflow_io.python.sources.errors import blaming
from tensorflow_io.python.sources.media import frames

# Nothing tells us when an iterator is dropped, so a device that goes unread this long is let go.
IDLE_SECONDS = 30.0
_TIMEOUT_SECONDS = 30.0

_DRIVER, _PIXELS = ("avfoundation", "nv12") if sys.platform == "darwin" else ("v4l2", "yuyv422")


class _Capture:
    def __init__(self, device: str, driver: str | None, options: dict[str, str]) -> None:
        self._arguments = device, driver or _DRIVER, options
        self._name = f"The video device {storage.redact(device) if '://' in device else device}"
        self._lock = threading.Lock()
        self._container: Any = None
        self._frames: Iterator[Any] = iter(())
        self._last_read = 0.0

    def read(self, restart: bool) -> bytes:
        """The next frame, or nothing once the device has ended."""
        with self._lock, blaming(self._name):
            frame = None
            try:
                if restart or self._container is None:
                    self._open()
                frame = next(self._frames, None)
            finally:
                self._last_read = time.monotonic()
                if frame is None:
                    self._close()
            return b"" if frame is None else frames.raw_bytes(frame, _PIXELS)

    def _open(self) -> None:
        self._close()
        device, driver, options = self._arguments
        av = require("av", "video")
        self._container = av.open(device, format=driver, options=options, timeout=_TIMEOUT_SECONDS)
        self._frames = self._container.decode(video=0)
        threading.Thread(target=self._close_when_idle, args=[self._container], daemon=True).start()

    def _close(self) -> None:
        container, self._container, self._frames = self._container, None, iter(())
        if container is not None:
            container.close()

    def _close_when_idle(self, container: Any) -> None:
        while self._container is container:
            time.sleep(IDLE_SECONDS / 4)
            with self._lock:
                idle = time.monotonic() - self._last_read
                if self._container is container and idle > IDLE_SECONDS:
                    self._close()


_captures: dict[bytes, _Capture] = {}


@registry.function("video.capture")
def _capture(request: bytes, number: int) -> tuple[bytes]:
    """A device can be open only once, so frame 0 of a new iterator takes it over."""
    capture = _Capture(*specs.map_text(locations.reveal, json.loads(request)))
    return (_captures.setdefault(request, capture).read(restart=number == 0),)
