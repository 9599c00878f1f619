"""Files as people save them, judged by the ffmpeg program."""

import os
import struct

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tests.audio.media import assert_close, ffmpeg, read_audio, sweep, unit, write_audio

soundfile = pytest.importorskip("soundfile")
pytest.importorskip("av")

LOSSY = 1e-4


def check(path, want, tolerance=0.0, rate=16000):
    """The whole file, by name and from memory, and slices out of order."""
    audio = tfio.audio.AudioIOTensor(path)
    assert (audio.shape.numpy().tolist(), int(audio.rate)) == (list(want.shape), rate)
    assert_close(unit(audio.to_tensor()), want, tolerance)
    starts = np.random.default_rng(0).integers(0, len(want) + 1, 12).tolist()
    for start in [*starts, len(want) - 333, 0, len(want) - 3000, 4095, len(want) - 1]:
        assert_close(unit(audio[start : start + 500]), want[start : start + 500], tolerance)
    samples, found_rate = tfio.audio.decode(path.read_bytes())
    assert found_rate == rate
    assert_close(samples, want, tolerance + 1e-7)
    return audio


def chunk(name, body):
    return name + struct.pack("<I", len(body)) + body + b"\0" * (len(body) % 2)


def id3(size):
    return b"ID3\3\0\0" + bytes(size >> shift & 127 for shift in (21, 14, 7, 0)) + bytes(size)


ID3V1 = b"TAG" + b"title".ljust(125, b"\0")


@pytest.mark.parametrize(
    ("name", "options", "dtype", "tolerance"),
    [
        ("u8.wav", "-c:a pcm_u8", tf.uint8, 0),
        ("16.wav", "", tf.int16, 0),
        ("24.wav", "-c:a pcm_s24le", tf.int32, 0),
        ("32.wav", "-c:a pcm_s32le", tf.int32, 0),
        ("float.wav", "-c:a pcm_f32le", tf.float32, 0),
        ("double.wav", "-c:a pcm_f64le", tf.float64, 0),
        ("rf64.wav", "-rf64 always", tf.int16, 0),
        ("broadcast.wav", "-write_bext 1 -write_peak on", tf.int16, 0),
        ("mulaw.wav", "-c:a pcm_mulaw", tf.int16, 0),
        ("alaw.wav", "-c:a pcm_alaw", tf.int16, 0),
        ("adpcm.wav", "-c:a adpcm_ms", tf.int16, 0),
        ("16.flac", "-sample_fmt s16", tf.int16, 0),
        ("24.flac", "-sample_fmt s32", tf.int32, 0),
        ("flac.oga", "-sample_fmt s16", tf.int16, 0),
        ("a.ogg", "", tf.float32, LOSSY),
        ("cbr.mp3", "", tf.float32, LOSSY),
        ("vbr.mp3", "-q:a 2", tf.float32, LOSSY),
        ("thin.mp3", "-b:a 8k", tf.float32, LOSSY),
        ("untagged-vbr.mp3", "-q:a 2 -write_xing 0 -id3v2_version 0", tf.float32, LOSSY),
        ("layer2.mp2", "", tf.float32, 1e-3),
        ("a.aiff", "", tf.int16, 0),
        ("a.w64", "", tf.int16, 0),
        ("alac.m4a", "-c:a alac -sample_fmt s16p", tf.int16, 0),
        ("bare.aac", "-aac_pns 0", tf.float32, LOSSY),
    ],
)
def test_formats(tmp_path, name, options, dtype, tolerance):
    path = write_audio(tmp_path / name, sweep(70001), options=options)
    assert check(path, read_audio(path), tolerance).dtype == dtype


@pytest.mark.parametrize("frames", [100, 20000, 150001])
@pytest.mark.parametrize("extension", ["ogg", "opus", "mp3", "m4a"])
def test_lossy_files_have_their_exact_length(tmp_path, extension, frames):
    options = "-aac_pns 0 -movie_timescale 48000" if extension == "m4a" else ""
    path = write_audio(tmp_path / f"a.{extension}", sweep(frames, 2, 48000), 48000, options)
    if extension == "ogg":
        # FFmpeg drops the end of a file that has one page of sound.
        want = soundfile.read(path)[0]
    else:
        options = "-c:a libopus -request_sample_fmt flt" if extension == "opus" else ""
        want = read_audio(path, options=options)[:frames]
    assert len(want) == frames
    check(path, want, LOSSY, 48000)


@pytest.mark.parametrize(("channels", "rate"), [(1, 8000), (1, 44100), (2, 22050)])
def test_mp3_versions_and_modes(tmp_path, channels, rate):
    path = write_audio(tmp_path / "a.mp3", sweep(50000, channels, rate), rate, "-q:a 4")
    check(path, read_audio(path, channels), LOSSY, rate)


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.wv"])
def test_eight_channels(tmp_path, name):
    path = write_audio(tmp_path / name, sweep(9000, 8))
    check(path, read_audio(path, 8))


@pytest.mark.parametrize(
    "options", ["-f wav", "-f wav -rf64 always", "-f flac", "-f ogg", "-f mp3 -q:a 2", "-f aiff"]
)
def test_written_to_a_pipe(tmp_path, options):
    path = tmp_path / "piped"
    path.write_bytes(write_audio("-", sweep(70001), options=options))
    lossless = "mp3" not in options and "ogg" not in options
    check(path, sweep(70001) if lossless else read_audio(path), LOSSY)


@pytest.mark.parametrize("size", [0, 0x7FFFF000, 0x7FFFFFFF, 0x80000000])
def test_wav_with_other_programs_placeholder_sizes(tmp_path, size):
    raw = write_audio(tmp_path / "a.wav", sweep(9000)).read_bytes()
    at = raw.index(b"data") + 4
    (tmp_path / "b.wav").write_bytes(raw[:at] + struct.pack("<I", size) + raw[at + 4 :])
    check(tmp_path / "b.wav", read_audio(tmp_path / "a.wav"))


@pytest.mark.parametrize("padded", [True, False])
def test_wav_with_odd_and_unknown_chunks(tmp_path, padded):
    samples = (sweep(9000) * 32767).astype("<i2")
    form = chunk(b"fmt ", struct.pack("<HHIIHH", 1, 2, 16000, 64000, 4, 16))
    note = chunk(b"note", b"odd")[: None if padded else -1]
    body = chunk(b"JUNK", bytes(28)) + form + note + chunk(b"data", samples.tobytes())
    (tmp_path / "a.wav").write_bytes(chunk(b"RIFF", b"WAVE" + body + chunk(b"tail", b"done")))
    check(tmp_path / "a.wav", unit(samples))


@pytest.mark.parametrize("extension", ["mp3", "flac", "ogg", "wav"])
def test_tags_at_both_ends_and_a_wrong_extension(tmp_path, extension):
    clean = write_audio(tmp_path / f"a.{extension}", sweep(50000))
    ape = b"APETAGEX" + struct.pack("<4I8x", 2000, 32 + 40, 1, 0)
    path = tmp_path / "wrong.aac"
    path.write_bytes(id3(70000) + id3(9) + clean.read_bytes() + b"x" * 40 + ape + ID3V1)
    check(path, read_audio(clean), LOSSY)


@pytest.mark.parametrize("extension", ["mp3", "flac"])
def test_cover_art(tmp_path, extension):
    clean, path = (
        write_audio(tmp_path / f"a.{extension}", sweep(50000)),
        tmp_path / f"b.{extension}",
    )
    ffmpeg("-f", "lavfi", "-i", "testsrc2=s=600x600", "-frames:v", 1, tmp_path / "art.jpg")
    inputs = ["-i", clean, "-i", tmp_path / "art.jpg", "-map", 0, "-map", 1]
    ffmpeg(*inputs, "-c:v", "copy", "-disposition:v", "attached_pic", path)
    check(path, read_audio(path), LOSSY)
    assert tfio.IOTensor.from_ffmpeg(path).keys == ["a:0"]


@pytest.mark.parametrize("extension", ["flac", "mp3", "wav", "ogg"])
def test_segments_cut_without_encoding_again(tmp_path, extension):
    whole = write_audio(tmp_path / f"a.{extension}", sweep(160000))
    ffmpeg(
        "-i", whole, "-c", "copy", "-f", "segment", "-segment_time", 4, tmp_path / f"%d.{extension}"
    )
    for number in range(3):
        path = tmp_path / f"{number}.{extension}"
        got, want = unit(tfio.audio.AudioIOTensor(path).to_tensor()), read_audio(path)
        if extension == "ogg":
            # Decoders differ over the half block that a cut leaves at each end.
            assert abs(len(got) - len(want)) <= 1024
            everything = read_audio(whole)
            start = np.abs(everything[:-1, :] - got[0]).sum(1) + np.abs(
                everything[1:] - got[1]
            ).sum(1)
            want = everything[start.argmin() :][: len(got)]
        elif extension == "mp3":
            # The first frames lack bytes that were kept in the previous segment.
            want = np.concatenate([got[:4000], want[4000:]])
        check(path, want, LOSSY)


@pytest.mark.parametrize("extension", ["ogg", "mp3"])
def test_slices_at_every_distance_from_the_last(tmp_path, extension, capfd):
    path = write_audio(tmp_path / f"a.{extension}", sweep(400000), options="-q:a 4")
    audio, want = tfio.audio.AudioIOTensor(path), read_audio(path)
    for gap in range(-60000, 60000, 2500):
        for start in 200000, 200000 + gap:
            assert_close(audio[start : start + 99], want[start : start + 99], LOSSY)
    assert "mpg123" not in capfd.readouterr().err


@pytest.mark.parametrize("extension", ["flac", "ogg", "mp3"])
def test_a_long_file_is_the_same_on_several_threads(tmp_path, extension):
    path = write_audio(tmp_path / f"a.{extension}", sweep(1_100_000))
    blocks = np.concatenate(list(tfio.IODataset.from_audio(path).batch(10**6)))
    assert_close(check(path, read_audio(path), LOSSY).to_tensor(), blocks, 1e-6)


def test_mp3_cut_at_any_byte(tmp_path):
    whole = write_audio(tmp_path / "a.mp3", sweep(90000), options="-write_xing 0")
    (tmp_path / "b.mp3").write_bytes(whole.read_bytes()[5001:15002])
    got = tfio.audio.AudioIOTensor(tmp_path / "b.mp3")[5760:].numpy()
    frames = read_audio(whole).reshape(-1, 576, 2)
    first = np.abs(frames - got[:576]).sum((1, 2)).argmin()
    assert len(got) > 20000
    assert_close(got, frames[first:].reshape(-1, 2)[: len(got)], LOSSY)


@pytest.mark.parametrize("extension", ["mp3", "ogg"])
def test_files_joined_end_to_end_lose_nothing(tmp_path, extension):
    parts = [write_audio(tmp_path / f"{n}.{extension}", sweep(n)) for n in (30000, 40000)]
    between = ID3V1 if extension == "mp3" else b""
    (tmp_path / "joined").write_bytes(between.join(part.read_bytes() for part in parts))
    got = tfio.audio.AudioIOTensor(tmp_path / "joined").to_tensor()
    assert 70000 <= len(got) < 75000
    assert_close(got[:29000], read_audio(parts[0])[:29000], LOSSY)


@pytest.mark.parametrize("extension", ["wav", "flac", "ogg", "opus", "mp3"])
def test_zero_samples(tmp_path, extension):
    path = write_audio(tmp_path / f"a.{extension}", sweep(0))
    assert tfio.audio.AudioIOTensor(path).to_tensor().shape == (0, 2)
    assert tfio.audio.decode(path.read_bytes(), rate=8000, channels=1)[0].shape == (0, 1)
    assert list(tfio.IODataset.from_audio(path)) == []


def test_a_long_file_that_needs_ffmpeg_is_sliced_in_blocks(tmp_path):
    path = write_audio(tmp_path / "a.caf", sweep(700000), options="-c:a pcm_f32le")
    check(path, sweep(700000))


@pytest.mark.parametrize("name", ["a [1]*?.wav", "naïve %20 :#.wav", os.fsdecode(b"\xff.wav")])
def test_names_are_only_text(tmp_path, name):
    path = write_audio(tmp_path / "a.wav", sweep(900)).rename(tmp_path / name)
    assert_close(unit(tfio.audio.AudioIOTensor(path)[:]), sweep(900), LOSSY)
    (clip,) = tfio.IODataset.from_audio_files(tmp_path)
    assert_close(clip, sweep(900), LOSSY)
