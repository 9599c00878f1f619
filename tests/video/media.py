"""Makes videos with the ffmpeg program, and reads them back with it."""

import numpy as np

from tests.audio.media import ffmpeg

H264 = "-c:v libx264 -preset veryfast -bf 3 -g 12 -pix_fmt yuv420p"


def write_video(path, options=H264, frames=60, size="96x64"):
    """Every frame differs: a pattern moves, and the brightness jumps about."""
    source = (
        f"testsrc2=s={size}:r=25:d={frames / 25},eq=brightness='mod(n*7,11)/22-0.25':eval=frame"
    )
    output = ffmpeg("-f", "lavfi", "-i", source, *options.split(), "-y", path)
    return output if path == "-" else path


def read_video(path, height=64, width=96, options=""):
    raw = ["-fps_mode", "passthrough", "-f", "rawvideo", "-pix_fmt", "rgb24", "-"]
    output = ffmpeg("-i", path, *options.split(), *raw)
    return np.frombuffer(output, np.uint8).reshape(-1, height, width, 3)


def assert_frames(got, want, tolerance=2.0):
    """Two releases of FFmpeg round colours differently, but far less than two frames differ."""
    got, want = np.asarray(got), np.asarray(want)
    assert (got.shape, got.dtype) == (want.shape, np.uint8)
    assert np.abs(got.astype("f4") - want).mean((-3, -2, -1)).max(initial=0) <= tolerance
