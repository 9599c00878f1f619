"""Trains a classifier of motion on clips cut from a folder of videos.

    python examples/video_clips.py [FOLDER]

FOLDER has a subfolder of videos for each class, as UCF101 does. Without it, videos of a square
that drifts left or right are made up. No single frame tells those two apart.
"""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path
from typing import Any

import av
import keras
import numpy as np

import tensorflow_io as tfio

FRAMES, SIZE = 4, (24, 32)


def make_up_videos(folder: Path) -> None:
    random = np.random.default_rng(0)
    for name, speed in {"left": -2, "right": 2}.items():
        (folder / name).mkdir()
        for number in range(10):
            picture, top = np.zeros((96, 128, 3), np.uint8), random.integers(72)
            picture[top : top + 24, :24] = random.integers(120, 256, 3)
            start = random.integers(128)
            with av.open(str(folder / name / f"{number}.mp4"), "w") as video:
                height, width = picture.shape[:2]
                stream: Any = video.add_stream("libx264", 25, height=height, width=width)
                for frame in range(64):
                    moved = np.roll(picture, start + speed * frame, axis=1)
                    video.mux(stream.encode(av.VideoFrame.from_ndarray(moved, "rgb24")))
                video.mux(stream.encode())


def train(folder: Path, epochs: int) -> None:
    videos = sorted(folder.glob("*/*"))
    classes = sorted({video.parent.name for video in videos})

    def clips_of(files: list[Path]) -> Any:
        return tfio.IODataset.from_video_clips(
            files, frames=FRAMES, stride=2, size=SIZE, labels=classes
        )

    # Clips of one video are alike, so whole videos are held out.
    training = clips_of([video for number, video in enumerate(videos) if number % 5])
    testing = clips_of(videos[::5])

    model = keras.Sequential(
        [
            keras.Input((FRAMES, *SIZE, 3)),
            keras.layers.Rescaling(1 / 255),
            keras.layers.Conv3D(12, 3, activation="relu"),
            keras.layers.GlobalMaxPooling3D(),
            keras.layers.Dense(len(classes), activation="softmax"),
        ]
    )
    model.compile(
        keras.optimizers.Adam(0.02), "sparse_categorical_crossentropy", metrics=["accuracy"]
    )
    model.fit(training.shuffle(len(training)).batch(8), epochs=epochs, shuffle=False, verbose=2)
    _, accuracy = model.evaluate(testing.batch(8), verbose=0)
    print(f"Held-out accuracy: {accuracy:.2f}")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--epochs", type=int, default=4)
    options = parser.parse_args(arguments)
    keras.utils.set_random_seed(0)
    with tempfile.TemporaryDirectory() as scratch:
        if options.folder is None:
            make_up_videos(Path(scratch))
        train(options.folder or Path(scratch), options.epochs)


if __name__ == "__main__":
    main()
