"""Every byte order and type of sample, and FLAC's ways to number its frames."""

import struct

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tests.audio import flac
from tests.audio.media import assert_close, ffmpeg, read_audio, sweep, unit, write_audio

soundfile = pytest.importorskip("soundfile")

DTYPES = {"PCM_16": tf.int16, "PCM_24": tf.int32, "PCM_32": tf.int32}
FLOATS = {"FLOAT": tf.float32, "DOUBLE": tf.float64}
PLAIN = {"PCM_U8": tf.uint8, **DTYPES, **FLOATS}
COMPRESSED = ["ULAW", "ALAW", "IMA_ADPCM", "MS_ADPCM", "GSM610", "G721_32", "NMS_ADPCM_24"]
KINDS = [
    *(("WAV", "BIG", subtype) for subtype in [*PLAIN, *COMPRESSED]),
    *(("WAV", "FILE", subtype) for subtype in ("G721_32", "NMS_ADPCM_16")),
    *((format, "FILE", subtype) for format in ("WAVEX", "W64", "RF64") for subtype in PLAIN),
    *(("AIFF", "FILE", subtype) for subtype in [*PLAIN, "PCM_S8", "ULAW", "ALAW", "GSM610"]),
    *((f, order, s) for f in ("AIFF", "AU", "CAF") for order in ("BIG", "LITTLE") for s in DTYPES),
    *(("AU", "LITTLE", subtype) for subtype in [*FLOATS, "ULAW"]),
    *(("AU", "FILE", subtype) for subtype in ("G721_32", "G723_24", "G723_40")),
]


def assert_reads(path, want):
    """Whole, in slices that go forwards and back, and from its bytes."""
    audio = tfio.audio.AudioIOTensor(path)
    assert_close(unit(audio.to_tensor()), want)
    for start, stop in [(7001, 7500), (0, 10), (-333, None), (4095, 4098)]:
        assert_close(unit(audio[start:stop]), want[start:stop])
    assert_close(tfio.audio.decode(path.read_bytes())[0], want, 1e-7)
    return audio


@pytest.mark.parametrize(("format", "order", "subtype"), KINDS)
def test_every_encoding_in_either_byte_order(tmp_path, format, order, subtype):
    path, channels = tmp_path / "a", 3 if subtype in PLAIN else 1
    soundfile.write(path, sweep(9000, channels), 8000, subtype, order, format)
    audio = assert_reads(path, soundfile.read(path, 20000, always_2d=True)[0])
    stored = {**PLAIN, "PCM_S8": tf.uint8}.get(subtype, tf.int16)
    assert (audio.dtype, int(audio.rate)) == (stored, 8000)


@pytest.mark.parametrize("subtype", PLAIN)
def test_big_endian_wav_through_ffmpeg(tmp_path, subtype):
    soundfile.write(path := tmp_path / "a.wav", sweep(9000), 8000, subtype, "BIG")
    want = soundfile.read(path)[0]
    assert_close(unit(tfio.IOTensor.from_ffmpeg(path)("a:0").to_tensor()), want)
    assert_close(unit(next(iter(tfio.IODataset.from_ffmpeg(path, "a:0").batch(9000)))), want)


@pytest.mark.parametrize("encoding", [b"\0\1\0\0", b"\0\0\0\1"], ids=["sox", "libsndfile"])
def test_big_endian_extensible_wav(tmp_path, encoding):
    samples = (sweep(9000, 3) * 2**31).astype(">i4")
    format = struct.pack(">HHIIHHHHI", 0xFFFE, 3, 8000, 96000, 12, 32, 22, 32, 7)
    format += encoding + bytes.fromhex("0000 0010 8000 00aa 0038 9b71")
    chunks = {b"fmt ": format, b"note": b"od", b"data": samples.tobytes()}
    body = b"WAVE" + b"".join(k + struct.pack(">I", len(v)) + v for k, v in chunks.items())
    (path := tmp_path / "a.wav").write_bytes(b"RIFX" + struct.pack(">I", len(body)) + body)
    assert_reads(path, samples / 2**31)


@pytest.mark.parametrize(
    ("format", "order", "subtype"),
    [("WAV", "BIG", "PCM_16"), ("WAV", "BIG", "GSM610"), ("AIFF", "LITTLE", "PCM_24")]
    + [("AU", order, "PCM_16") for order in ("BIG", "LITTLE")],
)
def test_a_cut_is_seen_in_either_byte_order(tmp_path, format, order, subtype):
    soundfile.write(path := tmp_path / "cut", sweep(9000, 1), 8000, subtype, order, format)
    path.write_bytes(path.read_bytes()[:-500])
    with pytest.raises(tf.errors.DataLossError, match="cut is cut short"):
        tfio.audio.AudioIOTensor(path)


@pytest.mark.parametrize("options", ["au", "aiff -c:a pcm_s16le", "aiff -c:a pcm_f32be"])
def test_written_to_a_pipe(tmp_path, options):
    (path := tmp_path / "a").write_bytes(write_audio("-", sweep(9000), options=f"-f {options}"))
    assert_close(unit(tfio.audio.AudioIOTensor(path).to_tensor()), sweep(9000), 2**-15)


def test_an_au_file_that_claims_no_samples(tmp_path):
    data = write_audio("-", sweep(9000), options="-f au")
    (path := tmp_path / "a.au").write_bytes(data[:8] + bytes(4) + data[12:])
    (whole := tmp_path / "whole.au").write_bytes(data)
    assert_reads(path, read_audio(whole))


@pytest.mark.parametrize("numbers", ["samples", "unflagged samples", "frames"])
def test_flac_with_a_range_of_block_sizes(tmp_path, numbers):
    sizes = [1024] * 9 + [50] if numbers == "frames" else [576, 1152, 300, 2304] * 3
    blocks = [flac.noise(size, seed=seed) for seed, size in enumerate(sizes)]
    (path := tmp_path / "a.flac").write_bytes(flac.encode(blocks, numbers, min(sizes)))
    want = np.concatenate([block.samples for block in blocks]) / 2**15
    assert_close(read_audio(path), want)
    assert_reads(path, want)


def test_g726_in_an_au_file_of_ffmpeg(tmp_path):
    tone = 0.5 * np.sin(np.arange(8000) / 5)
    soundfile.write(tmp_path / "a.wav", tone, 8000)
    ffmpeg("-i", tmp_path / "a.wav", "-c:a", "adpcm_g726le", tmp_path / "a.au")
    found = tfio.audio.AudioIOTensor(str(tmp_path / "a.au")).to_tensor().numpy()[:8000, 0]
    np.testing.assert_allclose(found[200:] / 32768, tone[200:], atol=0.05)
