"""Trains a keyword spotter on a folder of clips, and exports it with its audio front end.

    python examples/keyword_spotting.py [FOLDER] [--export MODEL_FOLDER]

FOLDER has a subfolder of clips for each word, as Speech Commands does, in any mix of formats and
rates. Without it, three whistled "words" are made up.
"""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

import tensorflow_io as tfio

RATE = 16000


def make_up_clips(folder: Path) -> None:
    random = np.random.default_rng(0)
    encoders = {"wav": tfio.audio.encode_wav, "flac": tfio.audio.encode_flac}
    for word, slope in {"down": -0.6, "flat": 0.0, "up": 0.9}.items():
        (folder / word).mkdir(parents=True, exist_ok=True)
        for number in range(80):
            rate, extension = (
                int(random.choice([8000, 16000, 44100])),
                str(random.choice(list(encoders))),
            )
            t = np.arange(int(rate * random.uniform(0.7, 1.1))) / rate
            whistle = np.sin(2 * np.pi * random.uniform(700, 1400) * (t + slope * t**2 / 2))
            samples = (0.4 * whistle + random.normal(0, 0.02, len(t))).astype("float32")
            contents = encoders[extension](samples[:, None], rate).numpy()
            (folder / word / f"{number}.{extension}").write_bytes(contents)


def features(clips: tf.Tensor) -> tf.Tensor:
    """[batch, samples, 1] to log-mel [batch, time, mels], scaled to [0, 1]."""
    spectra = tfio.audio.spectrogram(clips[..., 0], nfft=512, window=400, stride=320)
    mels = tfio.audio.melscale(spectra, RATE, mels=40, fmin=20, fmax=4000)
    decibels = tfio.audio.dbscale(mels, top_db=30, axis=(-2, -1))
    return (decibels - tf.reduce_max(decibels, (-2, -1), keepdims=True)) / 30 + 1


def augmented(clips: tf.Tensor) -> tf.Tensor:
    return tfio.audio.time_mask(tfio.audio.freq_mask(features(clips), 4), 6)


def train(folder: Path, epochs: int) -> tuple[Any, list[str]]:
    clips = tfio.IODataset.from_audio_files(
        folder, rate=RATE, channels=1, duration_seconds=1, labels=True
    )
    # The shuffle runs on file names, so it can span the whole folder.
    mixed = clips.shuffle(len(clips), seed=0, reshuffle_each_iteration=False)
    held_out = len(clips) // 5
    training = mixed.skip(held_out).shuffle(len(clips)).batch(16)
    testing = mixed.take(held_out).batch(16)

    model = keras.Sequential(
        [
            keras.Input((50, 40)),
            keras.layers.Reshape((50, 40, 1)),
            keras.layers.Conv2D(16, 5, strides=(3, 1), activation="relu"),
            keras.layers.Conv2D(16, 5, activation="relu"),
            keras.layers.GlobalMaxPooling2D(),
            keras.layers.Dense(len(clips.class_names), activation="softmax"),
        ]
    )
    model.compile(
        keras.optimizers.Adam(0.005), "sparse_categorical_crossentropy", metrics=["accuracy"]
    )
    model.fit(training.map(lambda x, y: (augmented(x), y)), epochs=epochs, shuffle=False, verbose=2)
    _, accuracy = model.evaluate(testing.map(lambda x, y: (features(x), y)), verbose=0)
    print(f"Held-out accuracy: {accuracy:.2f}")
    return model, clips.class_names


def export(model: Any, words: list[str], path: str) -> None:
    """The saved model takes the bytes of an audio file, and needs no Python to run."""

    def spot(contents: tf.Tensor) -> tf.Tensor:
        samples = tfio.audio.decode(contents, rate=RATE, channels=1)[0][:RATE]
        clip = tf.pad(samples, [[0, RATE - tf.shape(samples)[0]], [0, 0]])
        return model(features(tf.reshape(clip, [1, RATE, 1])))[0]

    archive = keras.export.ExportArchive()
    archive.track(model)
    archive.add_endpoint("serve", spot, [tf.TensorSpec([], tf.string, "contents")])
    archive.write_out(path)
    print(f"Saved to {path}. Its scores are for {words}.")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--epochs", type=int, default=8)
    parser.add_argument("--export")
    options = parser.parse_args(arguments)
    keras.utils.set_random_seed(0)
    with tempfile.TemporaryDirectory() as scratch:
        if options.folder is None:
            make_up_clips(Path(scratch))
        model, words = train(options.folder or Path(scratch), options.epochs)
    if options.export:
        export(model, words, options.export)


if __name__ == "__main__":
    main()
