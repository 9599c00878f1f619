"""Makes audio and video with the ffmpeg program, and reads them back with it."""

import shutil
import subprocess

import numpy as np
import pytest


def ffmpeg(*arguments, stdin=b"", program="ffmpeg"):
    """Runs the program, and returns its standard output."""
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    command = [program, "-v", "error", *map(str, arguments)]
    done = subprocess.run(command, input=stdin, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return done.stdout


def sweep(frames, channels=2, rate=16000):
    """A rising tone, different in each channel, so that any shift shows."""
    t = np.arange(frames)[:, None] / rate
    return (0.5 * np.sin(2 * np.pi * (220 + 90 * np.arange(channels) + 150 * t) * t)).astype("f4")


def write_audio(path, samples, rate=16000, options=""):
    """Encodes as the path's extension says. The path "-" gives what is written to a pipe."""
    source = ["-f", "f32le", "-ar", rate, "-ac", samples.shape[1], "-i", "-"]
    output = ffmpeg(*source, *options.split(), "-y", path, stdin=samples.astype("<f4").tobytes())
    return output if path == "-" else path


def read_audio(path, channels=2, options=""):
    output = ffmpeg(*options.split(), "-i", path, "-vn", "-f", "f64le", "-")
    return np.frombuffer(output, "<f8").reshape(-1, channels)


def unit(samples):
    samples = np.asarray(samples)
    if samples.dtype.kind == "f":
        return samples
    zero = 128 if samples.dtype == np.uint8 else 0
    return (samples.astype("f8") - zero) / 2 ** (8 * samples.itemsize - 1)


def assert_close(got, want, tolerance=0.0):
    got, want = np.asarray(got), np.asarray(want)
    assert got.shape == want.shape
    assert np.abs(got.astype("f8") - want).max(initial=0) <= tolerance
