"""Files whose rate, channels or depth change on the way, and chains in which they do not."""

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tests.audio import flac
from tests.audio.media import assert_close, read_audio, sweep, write_audio
from tests.support.http_server import HttpServer

Invalid = tf.errors.InvalidArgumentError
# With this flag, FFmpeg gives every Ogg stream the same serial number.
ONE_SERIAL = "-fflags +bitexact"
OGG = [f"-f ogg -c:a {c} {flag}" for c in ("libvorbis", "libopus") for flag in ("", ONE_SERIAL)]


def assert_refused(path):
    with pytest.raises(Invalid, match=rf"{path.name}.* changes "):
        tfio.audio.AudioIOTensor(path).to_tensor()
    with pytest.raises(Invalid, match=rf"{path.name}.* changes "):
        list(tfio.IODataset.from_audio(path).batch(1 << 20))
    with pytest.raises(Invalid, match="changes "):
        tfio.audio.decode(path.read_bytes())


@pytest.mark.parametrize("where", [slice(12, None), slice(10, 20), slice(15, 16)], ids=str)
@pytest.mark.parametrize(
    "change", [{"rate": 8000}, {"channels": 1}, {"channels": 6}, {"bits": 8}, {"bits": 24}], ids=str
)
def test_flac_that_changes(tmp_path, change, where):
    blocks = [flac.noise(256, **change if i in range(30)[where] else {}) for i in range(30)]
    (path := tmp_path / "changing.flac").write_bytes(flac.encode(blocks))
    assert_refused(path)


def test_a_slice_of_flac_is_refused_only_near_the_change(tmp_path):
    blocks = [flac.noise(1024, rate=8000 if i == 20 else 16000, seed=i) for i in range(40)]
    (path := tmp_path / "a.flac").write_bytes(flac.encode(blocks))
    audio = tfio.audio.AudioIOTensor(path)
    assert_close(audio[-1024:], blocks[-1].samples)
    with pytest.raises(Invalid, match="changes its rate"):
        audio[20 * 1024 + 5]


def test_flac_samples_that_look_like_the_header_of_another_format(tmp_path):
    other = flac.encode([flac.noise(16, 1, 8000)])[42:]
    blocks = [flac.noise(256, 1, seed=seed) for seed in range(4)]
    disguised = np.frombuffer(other + bytes(len(other) % 2), ">i2")
    blocks[1].samples[: len(disguised), 0] = disguised
    got = tfio.audio.decode_flac(flac.encode(blocks))
    assert_close(got, np.concatenate([block.samples for block in blocks]))


@pytest.mark.parametrize("options", [*OGG, "-f ogg -c:a flac", "-f mp3", "-f adts"])
@pytest.mark.parametrize(("channels", "rate"), [(1, 48000), (2, 24000)])
@pytest.mark.parametrize("returns", [False, True])
def test_joined_files_that_differ(tmp_path, options, channels, rate, returns):
    first = write_audio("-", sweep(30000), 48000, options)
    other = write_audio("-", sweep(10000, channels), rate, options)
    (path := tmp_path / "changing").write_bytes(first + other + first * returns)
    if "opus" in options and channels == 2:
        # The rate in an Opus header is only a suggestion.
        samples, found = tfio.audio.decode(path.read_bytes())
        assert (len(samples), int(found)) == (50000 + 30000 * returns, 48000)
    else:
        assert_refused(path)


@pytest.mark.parametrize("options", OGG)
@pytest.mark.parametrize("lengths", [(30000, 9000), (9000, 30000), (20000, 0, 9000, 20000)])
def test_every_link_of_an_ogg_chain_is_read(tmp_path, options, lengths):
    soundfile = pytest.importorskip("soundfile")
    links = {n: write_audio(tmp_path / f"{n}.ogg", sweep(n), 48000, options) for n in lengths}
    (path := tmp_path / "chain").write_bytes(b"".join(links[n].read_bytes() for n in lengths))
    want = np.concatenate([soundfile.read(links[n])[0] for n in lengths if n])
    audio = tfio.audio.AudioIOTensor(path)
    assert len(audio) == sum(lengths) and int(audio.rate) == 48000
    assert_close(audio.to_tensor(), want, 1e-6)
    for start in (lengths[0] - 100, 5, len(want) - 200):
        assert_close(audio[start : start + 200], want[start : start + 200], 1e-4)


def test_the_ffmpeg_readers_refuse_the_chains_that_they_would_misread(tmp_path):
    opus = write_audio("-", sweep(30000), 48000, f"-f ogg -c:a libopus {ONE_SERIAL}")
    vorbis = [write_audio("-", sweep(9000), rate, "-f ogg") for rate in (16000, 8000)]
    for name, links, cause in [("a", [opus] * 2, "one serial"), ("b", vorbis, "changes its rate")]:
        (tmp_path / name).write_bytes(b"".join(links))
        with pytest.raises(Invalid, match=f"{name}: .*{cause}"):
            tfio.IOTensor.from_ffmpeg(tmp_path / name)("a:0")


def test_an_opus_chain_has_the_full_rate(tmp_path):
    link = write_audio(tmp_path / "a.opus", sweep(8000), 16000)
    samples, rate = tfio.audio.decode(link.read_bytes() * 2)
    assert int(rate) == 48000
    assert_close(samples, np.tile(read_audio(link, options="-c:a libopus"), (2, 1)), 1e-3)


def test_a_remote_chain_is_read_or_refused(tmp_path):
    for name, options in (("two", ""), ("one", ONE_SERIAL)):
        links = [write_audio("-", sweep(n), options=f"-f ogg {options}") for n in (30000, 9000)]
        (tmp_path / name).write_bytes(b"".join(links))
    with HttpServer(folder=tmp_path) as server:
        assert len(tfio.audio.AudioIOTensor(server.url("two")).to_tensor()) == 39000
        with pytest.raises(Invalid, match="several Ogg files"):
            tfio.audio.AudioIOTensor(server.url("one")).to_tensor()
