"""from_audio_files."""

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tests.audio.media import assert_close, sweep, write_audio
from tests.support.http_server import HttpServer

pytest.importorskip("soundfile")
pytest.importorskip("av")

from_audio_files = tfio.IODataset.from_audio_files
# Name, rate, channels and seconds, in sorted order.
CLIPS = [
    ("no/a.flac", 44100, 2, 1.5),
    ("no/b.mp3", 22050, 1, 0.5),
    ("no/c.wav", 16000, 1, 1),
    ("yes/d.m4a", 48000, 2, 2),
    ("yes/e.ogg", 8000, 1, 0.75),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    for name, rate, channels, seconds in CLIPS:
        (folder / name).parent.mkdir(exist_ok=True)
        write_audio(folder / name, sweep(int(rate * seconds), channels, rate), rate)
    for other in "README.md", "LICENSE", "no/.DS_Store", "yes/cover.JPG", "yes/._d.m4a":
        (folder / other).write_text("not audio")
    return folder


def test_mixed_clips_come_out_alike(folder):
    dataset = from_audio_files(folder, rate=16000, channels=1, duration_seconds=1, labels=True)
    assert (len(dataset), dataset.class_names) == (5, ["no", "yes"])
    assert dataset.element_spec == (tf.TensorSpec([16000, 1]), tf.TensorSpec([], tf.int64))
    ((clips, labels),) = dataset.batch(8)
    assert_close(labels, [0, 0, 0, 1, 1])
    for clip, (name, _, channels, seconds) in zip(clips.numpy(), CLIPS, strict=True):
        length = min(16000, int(16000 * seconds))
        assert np.abs(clip[:length, 0] - sweep(length, channels).mean(1)).mean() < 0.03
        assert not clip[length:].any()
        whole, _ = tfio.audio.decode((folder / name).read_bytes(), rate=16000, channels=1)
        assert_close(clip[:length], whole[:length], 1e-6)


def test_clips_of_their_own_lengths(folder):
    dataset = from_audio_files(f"{folder}/*/*.[!m]*", rate=8000, channels=2)
    assert [clip.shape for clip in dataset] == [(12000, 2), (8000, 2), (6000, 2)]
    assert next(iter(dataset.padded_batch(3))).shape == (3, 12000, 2)
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"c\.wav.*duration_seconds"):
        list(dataset.batch(3))


def test_mixed_rates_need_a_rate(folder):
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"b\.mp3 is at 22050 Hz.*rate="):
        list(from_audio_files(folder))


def test_labels_in_a_given_order(folder):
    dataset = from_audio_files(folder, rate=800, labels=["yes", "maybe", "no"])
    assert [label for _, label in dataset] == [2, 2, 2, 0, 0]
    with pytest.raises(ValueError, match=r"a\.flac is in the folder 'no'"):
        from_audio_files(folder, labels=["yes"])


def test_a_shuffle_runs_on_names_however_large_the_clips(folder, capsys):
    from_audio_files(folder, rate=48000, duration_seconds=3600).shuffle(10**6).explain()
    assert "runs on row ids" in capsys.readouterr().out


def test_a_bad_file_costs_only_itself_when_errors_are_ignored(folder, tmp_path):
    (tmp_path / "bad.wav").write_bytes(b"RIFF")
    dataset = from_audio_files([tmp_path / "bad.wav", folder], rate=800, duration_seconds=1)
    assert len(list(dataset.ignore_errors())) == 5


def test_urls(folder):
    options = {"rate": 8000, "channels": 1, "duration_seconds": 1, "labels": True}
    with HttpServer(folder=folder) as server:
        urls = [server.url(name) for name, *_ in CLIPS]
        (remote,) = from_audio_files(urls, **options).batch(5)
    (local,) = from_audio_files(folder, **options).batch(5)
    for got, want in zip(remote, local, strict=True):
        assert_close(got, want)


def test_bad_arguments(folder, tmp_path):
    for options in {"rate": 0}, {"channels": -1}, {"duration_seconds": 0}:
        with pytest.raises(ValueError, match=next(iter(options))):
            from_audio_files(folder, **options)
    (tmp_path / "notes.txt").touch()
    with pytest.raises(FileNotFoundError, match=tmp_path.name):
        from_audio_files(tmp_path)
