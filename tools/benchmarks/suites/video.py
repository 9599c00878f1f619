"""Decoding H.264 to RGB beside bare PyAV, cutting clips, and streaming an hour."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from tools.benchmarks.suites import Case, Contender, Job

REQUIREMENTS: list[str] = ["av"]

FPS = 25


def write_video(path: Path, size: str, fps: int, noise: int, repeats: int) -> None:
    """Encodes ten seconds of a moving pattern, and stores them `repeats` times over."""
    import av

    pattern = f"testsrc2=s={size}:r={fps}:d=10,noise=alls={noise}:allf=t,format=yuv420p"
    once = str(path.with_name(f"once-{path.name}"))
    with av.open(pattern, format="lavfi") as source, av.open(once, "w") as output:
        stream: Any = output.add_stream("libx264", fps, {"preset": "veryfast"})
        stream.width, stream.height = map(int, size.split("x"))
        for frame in source.decode(video=0):
            frame.pict_type = av.video.frame.PictureType.NONE
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    with av.open(str(path), "w") as output:
        for repeat in range(repeats):
            with av.open(once) as source:
                original: Any = source.streams.video[0]
                stream = stream if repeat else output.add_stream_from_template(original)
                shift = round(10 * repeat / original.time_base)
                for packet in source.demux(original):
                    if packet.dts is not None:
                        packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                        packet.stream = stream
                        output.mux(packet)


@contextlib.contextmanager
def prepare(folder: Path) -> Iterator[dict[str, str]]:
    write_video(folder / "720p.mp4", "1280x720", FPS, 8, 3)
    write_video(folder / "hour.mp4", "320x240", 5, 0, 360)
    yield {}


def _datasets() -> Any:
    import av  # noqa: F401  (imported before the clock starts, as it is for PyAV itself)
    import tensorflow as tf

    from tensorflow_io import IODataset

    # TensorFlow sets up its runtime, tf.data and AutoGraph at first use, whatever the source.
    list(tf.data.Dataset.range(2).map(lambda number: number + 1))
    return IODataset


def _frames(name: str) -> Callable[[Path], Job]:
    def setup(folder: Path) -> Job:
        datasets = _datasets()
        return lambda: sum(1 for _ in datasets.from_ffmpeg(folder / name, "v:0"))

    return setup


def clips(folder: Path) -> Job:
    datasets = _datasets()
    options = {"frames": 15, "stride": 2, "size": (224, 224)}
    return lambda: sum(
        len(clip) for clip in datasets.from_video_clips(folder / "720p.mp4", **options)
    )


def _pyav(threads: bool, stride: int = 1, **size: Any) -> Callable[[Path], Job]:
    def setup(folder: Path) -> Job:
        import av
        import numpy  # noqa: F401  (PyAV imports it at first use)

        def job() -> float:
            with av.open(str(folder / "720p.mp4")) as container:
                if threads:
                    container.streams.video[0].thread_type = "AUTO"
                return sum(
                    frame.to_ndarray(format="rgb24", **size).ndim == 3
                    for number, frame in enumerate(container.decode(video=0))
                    if number % stride == 0
                )

        return job

    return setup


CASES = [
    Case(
        "30 s of 720p H.264 to RGB frames",
        [
            Contender("This library", _frames("720p.mp4")),
            Contender("PyAV", _pyav(threads=False), goal=1 / 1.15),
            Contender("PyAV with frame threads", _pyav(threads=True)),
        ],
    ),
    Case(
        "The same to clips of every other frame, at 224 x 224",
        [
            Contender("This library", clips),
            Contender("PyAV with frame threads", _pyav(True, 2, width=224, height=224)),
        ],
    ),
    Case(
        "Streaming an hour of 320 x 240 H.264, at 5 frames a second",
        [Contender("This library", _frames("hour.mp4"))],
        memory_goal_mb=200,
        max_rounds=1,
    ),
]
