"""Draws the plots of docs/audio.md and docs/video.md. Needs matplotlib, soxr and av.

python -m tools.plot_media
"""

from __future__ import annotations

import itertools
import tempfile
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import matplotlib.pyplot as plt
import numpy as np
import soxr
import tensorflow as tf

import tensorflow_io as tfio

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"


def resampler() -> Any:
    hertz = np.linspace(50, 22000, 900)
    tones = np.sin(2 * np.pi * hertz / 44100 * np.arange(8820)[:, None]).astype("f4")
    figure, axes = plt.subplots(figsize=(8, 3.2), layout="constrained")
    for label, output in [
        ("soxr (HQ)", soxr.resample(tones, 44100, 16000, "HQ")),
        ("tfio.audio.resample", tfio.audio.resample(tones, 44100, 16000).numpy()),
    ]:
        power = 2 * np.mean(output[600:-600] ** 2, axis=0)
        axes.plot(hertz / 1000, 10 * np.log10(power + 1e-18), label=label, linewidth=1)
    axes.axhline(-90, color="grey", linestyle=":", label="-90 dB")
    axes.axvline(8, color="grey", linewidth=0.5)
    axes.set(xlabel="Input tone (kHz); above 8, any output is aliasing", ylabel="Output level (dB)")
    axes.set(xlim=(0, 22), ylim=(-160, 10), title="44.1 kHz to 16 kHz")
    axes.legend()
    return figure


def transforms() -> Any:
    t = np.arange(32000) / 16000
    envelope = np.maximum(0, np.sin(2 * np.pi * 1.5 * t - 0.8))
    voice = sum(np.sin(2 * np.pi * n * (180 * t + 60 * t**2)) / n for n in range(1, 14))
    samples = (0.4 * envelope * voice + np.random.default_rng(0).normal(0, 0.002, len(t))).astype(
        "f4"
    )
    spectra = tfio.audio.spectrogram(samples, 512, 400, 160)
    mels = tfio.audio.dbscale(tfio.audio.melscale(spectra, 16000, 64, 0, 8000), 60).numpy()
    tf.random.set_seed(4)
    masked = tfio.audio.time_mask(tfio.audio.freq_mask(mels - mels.min(), 14), 30)

    figure, axes = plt.subplots(3, figsize=(8, 5.5), sharex=True, layout="constrained")
    axes[0].plot(t, samples, linewidth=0.3)
    # Each zero crossing is quiet too, so it is the peak of each 10 ms that is split.
    for start, stop in tfio.audio.split(np.abs(samples).reshape(-1, 160).max(1), 0, 0.05).numpy():
        axes[0].axvspan(start / 100, stop / 100, color="orange", alpha=0.2)
    axes[0].set(title="split, on the peak of each 10 ms", ylabel="Sample")
    titles = "spectrogram, melscale, dbscale", "freq_mask, time_mask"
    for each, picture, title in zip(axes[1:], (mels, masked.numpy()), titles, strict=True):
        each.imshow(picture.T, origin="lower", aspect="auto", extent=(0, 2, 0, 64), cmap="magma")
        each.set(title=title, ylabel="Mel band")
    axes[2].set(xlabel="Seconds")
    return figure


def video_times() -> Any:
    tenths = [0, 2, 4, 6, 12, 15, 17]
    with tempfile.TemporaryDirectory() as folder:
        with (
            av.open(f"{folder}/a.mkv", "w") as output,
            av.open("testsrc2=r=10", format="lavfi") as source,
        ):
            stream: Any = output.add_stream("libx264", 5)
            stream.width, stream.height, stream.codec_context.time_base = 320, 240, Fraction(1, 10)
            for frame in itertools.islice(source.decode(video=0), tenths[-1] + 1):
                if frame.pts in tenths:
                    output.mux(stream.encode(frame))
            output.mux(stream.encode())
        video = tfio.video.VideoIOTensor(f"{folder}/a.mkv")
        frames, picked = video.to_tensor().numpy(), int(video.index_at(1.0))
    times = [*video.timestamps.numpy(), float(video.duration_seconds)]

    figure, axes = plt.subplots(figsize=(8, 1.9), layout="constrained")
    for number, (start, stop) in enumerate(itertools.pairwise(times)):
        axes.imshow(frames[number], extent=(start, start + 0.18, 0.06, 0.195))
        axes.plot(
            [start, stop - 0.02],
            [0.03] * 2,
            linewidth=5,
            solid_capstyle="butt",
            color="C1" if number == picked else "C0",
        )
        axes.text(start, 0.205, f"video[{number}]", fontsize=8)
    axes.annotate(
        f"video.at(1.0) is video[{picked}]",
        (1.0, 0.04),
        (1.0, 0.14),
        ha="center",
        fontsize=8,
        arrowprops={"arrowstyle": "->"},
    )
    axes.set(
        xlim=(-0.03, 1.95),
        ylim=(0, 0.25),
        yticks=[],
        xlabel="Seconds; a bar is how long each frame is on show",
    )
    return figure


def main() -> None:
    plots = {"resampler": resampler, "audio-transforms": transforms, "video-times": video_times}
    for name, draw in plots.items():
        draw().savefig(IMAGES / f"{name}.png", dpi=100, metadata={"Software": None})


if __name__ == "__main__":
    main()
