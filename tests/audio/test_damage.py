"""Bad files are errors that name them: never a crash or a short read."""

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tests.audio.media import sweep, write_audio

pytest.importorskip("soundfile")
pytest.importorskip("av")

NATIVE = ["wav", "flac", "ogg", "opus", "mp3"]


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    folder = tmp_path_factory.mktemp("good")
    options = {"m4a": "-movflags faststart"}
    return {
        kind: write_audio(
            folder / f"a.{kind}", sweep(160000), options=options.get(kind, "")
        ).read_bytes()
        for kind in [*NATIVE, "m4a", "webm", "aiff"]
    }


def refused(path, match=""):
    readers = [
        lambda: tfio.audio.AudioIOTensor(path).to_tensor(),
        lambda: list(tfio.IODataset.from_audio(path).batch(50000)),
        lambda: list(tfio.IODataset.from_audio_files(path, rate=8000)),
    ]
    for read in readers:
        with pytest.raises(tf.errors.OpError, match=f"{path.name}.*{match}"):
            read()


@pytest.mark.sweep(every=2)
@pytest.mark.parametrize("kind", [*NATIVE, "m4a", "webm", "aiff"])
@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.98])
def test_cut_short(tmp_path, good, kind, share):
    path = tmp_path / f"cut.{kind}"
    path.write_bytes(good[kind][: int(len(good[kind]) * share)])
    refused(path)
    with pytest.raises(ValueError, match="audio content"):
        tfio.audio.decode(path.read_bytes())


@pytest.mark.parametrize("kind", ["flac", "ogg", "opus", "mp3", "m4a", "webm"])
def test_a_hole_in_the_middle(tmp_path, good, kind):
    data, path = good[kind], tmp_path / f"hole.{kind}"
    middle = len(data) // 2
    path.write_bytes(data[:middle] + bytes(1500) + data[middle + 1500 :])
    refused(path, "damaged")
    # A slice across the hole must not come back shifted.
    with pytest.raises(tf.errors.DataLossError, match=path.name):
        tfio.audio.AudioIOTensor(path)[40000:110000]


def test_what_is_not_audio(tmp_path):
    (tmp_path / "page.wav").write_text("<html>Not found</html>" * 50)
    refused(tmp_path / "page.wav", "not audio")
    with pytest.raises(FileNotFoundError, match=r"missing\.wav"):
        tfio.audio.AudioIOTensor(tmp_path / "missing.wav")
    with pytest.raises(ValueError, match="folder"):
        tfio.audio.AudioIOTensor(tmp_path)


@pytest.mark.parametrize("kind", NATIVE)
def test_random_damage_gives_samples_or_an_error(good, kind):
    random, refusals = np.random.default_rng(0), 0
    for attempt in range(60):
        data = np.frombuffer(good[kind], np.uint8).copy()
        places = random.integers(0, 120 if attempt % 2 else len(data), 3)
        data[places] = random.integers(0, 256, 3)
        try:
            assert tfio.audio.decode(data.tobytes())[0].shape.rank == 2
        except (ValueError, tf.errors.UnimplementedError):
            refusals += 1
    assert refusals


@pytest.mark.parametrize("kind", ["flac", "m4a"])
def test_the_size_limit(tmp_path, good, kind, monkeypatch):
    monkeypatch.setenv("TFIO_DECODE_LIMIT_BYTES", "100000")
    with pytest.raises(tf.errors.ResourceExhaustedError, match="TFIO_DECODE_LIMIT_BYTES"):
        tfio.audio.decode(good[kind])
    (tmp_path / "a").write_bytes(good[kind])
    assert tfio.audio.AudioIOTensor(tmp_path / "a")[:1000].shape == (1000, 2)


def test_a_file_that_changes_after_opening(tmp_path):
    path = write_audio(tmp_path / "a.wav", sweep(9000))
    audio = tfio.audio.AudioIOTensor(path)
    write_audio(path, sweep(500))
    with pytest.raises(tf.errors.FailedPreconditionError, match=r"a\.wav has changed"):
        audio[:10]
    assert len(tfio.audio.AudioIOTensor(path)) == 500


@pytest.mark.parametrize("second", [3000, 9000, 20000])
def test_flac_files_joined_end_to_end_are_refused(tmp_path, second):
    parts = [
        tfio.audio.encode_flac(tf.ones([n, 1], tf.int16), 8000).numpy() for n in (9000, second)
    ]
    (tmp_path / "joined.flac").write_bytes(b"".join(parts))
    with pytest.raises(tf.errors.DataLossError, match=r"joined\.flac.*several FLAC files"):
        tfio.audio.AudioIOTensor(tmp_path / "joined.flac").to_tensor()
