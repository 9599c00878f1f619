"""decode and encode, on contents in memory."""

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tests.audio.media import assert_close, ffmpeg, read_audio, sweep, unit, write_audio

pytest.importorskip("soundfile")
pytest.importorskip("av")

audio = tfio.audio
LOSSY = ["vorbis", "opus", "mp3", "aac"]


def integers(dtype, low_bits=0):
    limits = np.iinfo(dtype)
    values = np.random.default_rng(0).integers(limits.min, limits.max, (5000, 2), endpoint=True)
    return (values >> low_bits << low_bits).astype(dtype)


@pytest.mark.parametrize(
    ("kind", "samples", "bits"),
    [
        *[(kind, integers("u1"), 8) for kind in ("wav", "flac")],
        *[(kind, integers("i2"), 16) for kind in ("wav", "flac")],
        *[(kind, integers("i4", 8), 24) for kind in ("wav", "flac")],
        ("wav", integers("i4"), 32),
        ("wav", 3 * sweep(5000), 32),
        ("wav", sweep(5000).astype("f8") / 3, 64),
    ],
)
def test_lossless_round_trip(tmp_path, kind, samples, bits):
    contents = getattr(audio, f"encode_{kind}")(samples, 16000).numpy()
    (tmp_path / "a").write_bytes(contents)
    assert_close(read_audio(tmp_path / "a"), unit(samples))
    entry = "stream=bits_per_sample" if kind == "wav" else "stream=bits_per_raw_sample"
    assert (
        int(ffmpeg("-show_entries", entry, "-of", "csv=p=0", tmp_path / "a", program="ffprobe"))
        == bits
    )
    decode = getattr(audio, f"decode_{kind}")
    traced = tf.function(lambda data: decode(data, dtype=samples.dtype))
    for got in decode(contents), traced(contents):
        assert got.dtype == samples.dtype
        assert_close(got, samples)


@pytest.mark.parametrize("kind", [*LOSSY, "flac"])
@pytest.mark.parametrize(("frames", "channels"), [(4410, 1), (100003, 2)])
def test_floats_keep_their_length_and_place(tmp_path, kind, frames, channels):
    samples = sweep(frames, channels, 48000)
    contents = tf.function(getattr(audio, f"encode_{kind}"))(samples, tf.constant(48000)).numpy()
    (tmp_path / "a").write_bytes(contents)
    ours, theirs = (
        unit(getattr(audio, f"decode_{kind}")(contents)),
        read_audio(tmp_path / "a", channels),
    )
    # FFmpeg keeps AAC's padding, and drops the end of Vorbis that has one page of sound.
    assert ours.shape == samples.shape and len(theirs) >= frames - 128
    for got in ours, theirs[:frames]:
        assert np.sqrt(np.mean((got - samples[: len(got)]) ** 2)) < 0.04


@pytest.mark.parametrize("kind", LOSSY)
def test_integers_are_scaled_for_lossy_formats(kind):
    contents = getattr(audio, f"encode_{kind}")((sweep(9000) * 32767).astype("i2"), 16000)
    assert np.abs(audio.decode(contents)[0] - sweep(9000)).mean() < 0.02


@pytest.mark.parametrize("kind", ["wav", "flac", "vorbis", "opus", "mp3"])
def test_encoding_no_samples(kind):
    contents = getattr(audio, f"encode_{kind}")(np.zeros((0, 2), "i2"), 16000)
    assert audio.decode(contents)[0].shape == (0, 2)


@pytest.mark.parametrize("kind", [*LOSSY, "flac"])
def test_what_cannot_be_encoded(kind):
    encode = getattr(audio, f"encode_{kind}")
    for samples, rate, cause in [
        (sweep(2000).T, 16000, "channels"),
        (sweep(100), 9_999_999, "Hz"),
        (sweep(100), 0, "rate"),
        (sweep(100)[:, 0], 16000, "channels"),
        (np.full((5000, 1), np.nan, "f4"), 16000, "between -1 and 1"),
        (np.zeros((5, 1), "i8"), 16000, "int64"),
    ]:
        with pytest.raises(ValueError, match=cause):
            encode(samples, rate)


def test_shape_and_dtype_are_checks():
    contents = audio.encode_wav(integers("i2"), 8000)
    assert audio.decode_wav(contents, shape=[-1, 2], dtype=tf.int16).shape == (5000, 2)
    traced = tf.function(lambda shape: audio.decode_wav(contents, shape, tf.int16))
    assert traced(tf.constant([5000, -1])).shape == (5000, 2)
    for call in [
        lambda: audio.decode_wav(contents, shape=[10, 2]),
        lambda: audio.decode_wav(contents, dtype=tf.int32),
        lambda: audio.decode_mp3(contents, shape=[-1, 1]),
        lambda: audio.decode([contents, contents]),
        lambda: traced(tf.constant([10, -1])),
    ]:
        with pytest.raises(tf.errors.InvalidArgumentError):
            call()


@pytest.mark.parametrize("extension", ["wav", "flac", "caf"])
def test_decode_brings_any_format_to_one_shape(tmp_path, extension):
    contents = write_audio(tmp_path / f"a.{extension}", sweep(44100, 2, 44100), 44100).read_bytes()
    samples, rate = audio.decode(contents, rate=16000, channels=1)
    assert (rate.dtype, rate, samples.shape) == (tf.int32, 16000, (16000, 1))
    assert_close(samples[200:-200], sweep(16000).mean(1, keepdims=True)[200:-200], 1e-4)
    doubled, _ = audio.decode(audio.encode_wav(samples, rate), channels=2)
    assert_close(doubled, np.tile(samples, (1, 2)))
    with pytest.raises(ValueError, match="channels"):
        audio.decode(contents, channels=0)


@pytest.mark.parametrize("kind", ["flac", *LOSSY])
def test_parallel_calls(kind):
    def round_trip(frames):
        samples = tf.constant(sweep(9000))[:frames]
        return audio.decode(getattr(audio, f"encode_{kind}")(samples, 16000), rate=8000)[0]

    lengths = tf.data.Dataset.range(2000, 9000, 400)
    for got, want in zip(lengths.map(round_trip, 8), map(round_trip, lengths), strict=True):
        assert_close(got, want, 1e-6)
