"""AudioIOTensor and AudioIODataset: slicing, graphs and URLs."""

import itertools

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tests.audio.media import assert_close, sweep, write_audio
from tests.support.http_server import HttpServer

soundfile = pytest.importorskip("soundfile")


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return write_audio(
        tmp_path_factory.mktemp("audio") / "a.flac", sweep(1000), options="-sample_fmt s16"
    )


@pytest.fixture(scope="module")
def want(path):
    return soundfile.read(path, dtype="int16")[0]


def test_attributes(path):
    audio = tfio.IOTensor.from_audio(str(path))
    assert (audio.shape.dtype, audio.rate.dtype, len(audio)) == (tf.int64, tf.int32, 1000)
    assert repr(audio) == "<AudioIOTensor: shape=[1000    2], dtype=<dtype: 'int16'>, rate=16000>"
    assert tfio.audio.AudioIOTensor(f"file://{path}", dtype=tf.float32).dtype == tf.int16


def test_slices_follow_pythons_rules(path, want):
    audio = tfio.audio.AudioIOTensor(path)
    traced = tf.function(lambda name, a, b, c: tfio.audio.AudioIOTensor(name, tf.int16)[a:b:c])
    bounds = [None, 0, 1, 7, 999, 1000, 5000, -1, -2, -1000, -5000, 10**30]
    for start, stop, step in itertools.product(bounds, bounds, [None, 3, -1, -7, 10**30]):
        assert_close(audio[start:stop:step], want[start:stop:step])
    for key in [(3, 90, 2), (-5, 4000, 1), (90, 3, -4), (5, 2, 1)]:
        assert_close(traced(*map(tf.constant, (str(path), *key))), want[slice(*key)])
    for key in [0, -1, np.int64(5), np.s_[3:9, 0], np.s_[4, 1], np.s_[..., 1], np.s_[2:3, :1]]:
        assert_close(audio[key], want[key])
    assert_close(audio[tf.constant(3) : tf.constant(8)], want[3:8])
    assert_close(audio.window(3)[5], want[5:8])
    with pytest.raises(IndexError, match=r"a\.flac"):
        audio[1000]
    with pytest.raises(ValueError, match="zero"):
        audio[::0]


def test_readers_do_not_share_a_file(tmp_path, path, want):
    first = tfio.audio.AudioIOTensor(path)
    second = tfio.audio.AudioIOTensor(
        write_audio(tmp_path / "b.wav", sweep(50, 1), options="-c:a pcm_f32le")
    )
    assert_close(first.to_tensor(), want)
    assert_close(second.to_tensor(), sweep(50, 1))


def test_datasets(path, want):
    for dataset in [
        tfio.audio.AudioIODataset(path),
        tfio.IODataset.from_audio(path),
        tfio.audio.AudioIOTensor(path).to_dataset(),
    ]:
        assert (len(dataset), dataset.element_spec) == (1000, tf.TensorSpec([2], tf.int16))
        assert_close(np.concatenate(list(dataset.batch(300))), want)


def test_graph_forms_keep_their_own_dtype(path, want):
    tensors, datasets = tfio.IOTensor.graph(tf.int16), tfio.IODataset.graph(tf.int16)
    tfio.IOTensor.graph(tf.float32), tfio.IODataset.graph(tf.float32)
    names = tf.data.Dataset.from_tensor_slices([str(path)] * 2)

    def describe(name):
        audio = tensors.from_audio(name)
        return audio[10:20], audio[-1], audio.shape, audio.rate

    for piece, last, shape, rate in names.map(describe):
        assert_close(piece, want[10:20])
        assert_close(last, want[-1])
        assert (shape.numpy().tolist(), rate) == ([1000, 2], 16000)
    for make in [datasets.from_audio, lambda name: tfio.audio.AudioIODataset(name, tf.int16)]:
        assert_close(next(iter(names.flat_map(make).batch(5000))), np.tile(want, (2, 1)))
    assert_close(tf.function(lambda: tfio.audio.AudioIOTensor(path)[:5])(), want[:5])


def test_a_missing_or_wrong_dtype_while_tracing(path):
    names = tf.data.Dataset.from_tensor_slices([str(path)])
    with pytest.raises(ValueError, match="Pass dtype="):
        names.map(lambda name: tfio.audio.AudioIOTensor(name).to_tensor())
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"a\.flac holds int16"):
        list(names.map(lambda name: tfio.audio.AudioIOTensor(name, tf.float32).to_tensor()))


def test_rate_and_shape_do_not_depend_on_the_dtype(path):
    names = tf.data.Dataset.from_tensor_slices([str(path)])

    def layout(name):
        audio = tfio.IOTensor.graph(tf.float32).from_audio(name)
        return audio.rate, audio.shape

    for rate, shape in (next(iter(names.map(layout))), tf.function(layout)(tf.constant(str(path)))):
        assert (int(rate), shape.numpy().tolist()) == (16000, [1000, 2])
    for read in (lambda audio: audio[3], lambda audio: next(iter(audio.to_dataset()))):
        wrong = tf.function(lambda name, read=read: read(tfio.audio.AudioIOTensor(name, tf.int32)))
        with pytest.raises(tf.errors.InvalidArgumentError, match=r"a\.flac.* holds int16"):
            wrong(tf.constant(str(path)))


@pytest.mark.parametrize("extension", ["flac", "ogg", "mp3"])
def test_parallel_slices_of_one_file(tmp_path, extension):
    audio = tfio.audio.AudioIOTensor(write_audio(tmp_path / f"a.{extension}", sweep(200000)))
    whole, starts = audio.to_tensor(), np.random.default_rng(0).integers(0, 199000, 100)
    slices = tf.data.Dataset.from_tensor_slices(starts).map(
        lambda start: audio[start : start + 1000], num_parallel_calls=8
    )
    for start, got in zip(starts, slices, strict=True):
        assert_close(got, whole[start : start + 1000], 1e-6)


@pytest.mark.parametrize(
    ("extension", "share"), [("wav", 0.05), ("flac", 0.1), ("ogg", 0.5), ("mp3", 0.5)]
)
def test_a_remote_slice_fetches_little(tmp_path, extension, share):
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, (44100 * 60, 2))
    options = {"ogg": "-q:a 9", "mp3": "-b:a 320k -compression_level 9"}.get(extension, "")
    path = write_audio(tmp_path / f"a.{extension}", noise, 44100, options)
    # MP3 has no index, so it is read up to the slice.
    start = 44100 * (5 if extension == "mp3" else 40)
    with HttpServer(folder=tmp_path) as server:
        got = tfio.audio.AudioIOTensor(server.url(path.name))[start : start + 4000]
        assert server.bytes_sent < share * path.stat().st_size
    assert_close(got, tfio.audio.AudioIOTensor(path).to_tensor()[start : start + 4000], 1e-6)


@pytest.mark.parametrize("ranges", [True, False])
def test_urls_and_their_secrets(path, want, tmp_path, ranges):
    pytest.importorskip("av")
    caf = write_audio(tmp_path / "a.caf", want / 32768).read_bytes()
    files = {"a": path.read_bytes(), "b": caf, "cut": path.read_bytes()[:-9]}
    with HttpServer(files, ranges=ranges) as server:
        for name in "ab":
            dataset = tfio.IODataset.from_audio(server.url(name) + "?X-Amz-Signature=hush")
            assert_close(next(iter(dataset.batch(1000))), want)
            assert b"hush" not in dataset._as_serialized_graph().numpy()
        for name, kind in [("cut", tf.errors.DataLossError), ("gone", FileNotFoundError)]:
            with pytest.raises(kind, match=name) as caught:
                tfio.audio.AudioIOTensor(server.url(name) + "?X-Amz-Signature=hush")
            assert "hush" not in str(caught.value)
