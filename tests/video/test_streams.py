"""from_ffmpeg, from_video, decode_video and from_video_capture."""

import time

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tensorflow_io.experimental.ffmpeg import decode_video
from tensorflow_io.python.sources.media import capture
from tests.audio.media import assert_close, ffmpeg, read_audio, sweep, write_audio
from tests.video.media import assert_frames, read_video, write_video

pytest.importorskip("av")

CUES = [b"Hello, world", "Zürich\nby night".encode()]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    folder = tmp_path_factory.mktemp("streams")
    cues = "1\n00:00:00,100 --> 00:00:00,900\n<i>Hello</i>, world\n\n"
    cues += "2\n00:00:01,000 --> 00:00:02,000\nZürich\nby night\n"
    (folder / "a.srt").write_text(cues, "utf-8")
    inputs = [
        write_video(folder / "a.mp4"),
        write_video(folder / "b.mp4", frames=9, size="32x16"),
        write_audio(folder / "a.wav", sweep(30000)),
        folder / "a.srt",
    ]
    arguments = [word for each in inputs for word in ("-i", each)]
    maps = [word for number in range(4) for word in ("-map", number)]
    ffmpeg(*arguments, *maps, "-c", "copy", folder / "all.mkv")
    return folder / "all.mkv"


def test_each_kind_of_stream(path):
    def read(stream):
        return list(tfio.IODataset.from_ffmpeg(path, stream).batch(10**5))[0].numpy()  # noqa: RUF015

    assert_frames(read("v:0"), read_video(path.with_name("a.mp4")))
    assert_frames(read(b"v:1"), read_video(path.with_name("b.mp4"), 16, 32))
    assert_close(read("a:0") / 32768, read_audio(path))
    assert read("s:0").tolist() == CUES
    with pytest.raises(ValueError, match=r"all\.mkv.*no stream 'a:1'.*'s:0'"):
        read("a:1")
    with pytest.raises(ValueError, match="v:0"):
        read("video")


def test_subtitles_in_mp4(path, tmp_path):
    ffmpeg(
        "-i",
        path,
        "-map",
        "0:v:0",
        "-map",
        "0:s",
        "-c:v",
        "copy",
        "-c:s",
        "mov_text",
        tmp_path / "a.mp4",
    )
    assert list(tfio.IODataset.from_ffmpeg(tmp_path / "a.mp4", "s:0").as_numpy_iterator()) == CUES


def test_io_tensor(path):
    streams = tfio.IOTensor.from_ffmpeg(path)
    assert streams.keys == ["v:0", "v:1", "a:0", "s:0"]
    assert [spec.dtype for spec in streams.spec] == [tf.uint8, tf.uint8, tf.int16, tf.string]
    assert_frames(streams("v:1")[2:5], read_video(path.with_name("b.mp4"), 16, 32)[2:5])
    assert isinstance(streams("a:0").rate, np.integer) and streams("a:0").rate == 16000
    assert_close(streams("a:0")[-900:].numpy() / 32768, read_audio(path)[-900:])
    assert streams("s:0")[1] == CUES[1]


@pytest.mark.parametrize(
    ("stream", "dtype", "shape"),
    [("v:0", tf.uint8, (60, 64, 96, 3)), ("a:0", tf.int16, (30000, 2)), ("s:0", tf.string, (2,))],
)
def test_graph_form(path, stream, dtype, shape):
    names = tf.data.Dataset.from_tensor_slices([str(path)] * 2)
    rows = names.flat_map(lambda name: tfio.IODataset.graph(dtype).from_ffmpeg(name, stream))
    assert [(each.dtype, each.shape) for each in rows.batch(shape[0])] == [(dtype, shape)] * 2


def test_decode_video(path, monkeypatch):
    assert_frames(decode_video(path.read_bytes()), read_video(path.with_name("a.mp4")))
    second = tf.function(decode_video)(tf.io.read_file(str(path)), tf.constant(1))
    assert_frames(second, read_video(path.with_name("b.mp4"), 16, 32))
    with pytest.raises(ValueError, match="video content"):
        decode_video(b"junk" * 99)
    monkeypatch.setenv("TFIO_DECODE_LIMIT_BYTES", "100000")
    for read in lambda: decode_video(path.read_bytes()), tfio.video.VideoIOTensor(path).to_tensor:
        with pytest.raises(tf.errors.ResourceExhaustedError, match="TFIO_DECODE_LIMIT_BYTES"):
            read()


def test_from_video_gives_nv12(tmp_path):
    path = write_video(tmp_path / "a.mp4", size="50x34")
    frames = list(tfio.experimental.IODataset.from_video(path).as_numpy_iterator())
    assert len(frames) == 60
    assert b"".join(frames) == ffmpeg("-i", path, "-f", "rawvideo", "-pix_fmt", "nv12", "-")


def test_capture_from_the_synthetic_device():
    device = "smptebars=s=50x34:r=25:d=0.2,format=yuyv422"
    frames = tfio.experimental.IODataset.stream().from_video_capture(device, format="lavfi")
    want = ffmpeg("-f", "lavfi", "-i", device, "-f", "rawvideo", "-pix_fmt", "yuyv422", "-")
    assert len(list(frames.take(2))) == 2
    for _ in range(2):
        got = list(frames.as_numpy_iterator())
        assert [len(each) for each in got] == [50 * 34 * 2] * 5
        difference = np.frombuffer(b"".join(got), "u1").astype(int) - np.frombuffer(want, "u1")
        assert np.abs(difference).mean() < 1


def test_an_unread_device_is_let_go(monkeypatch):
    monkeypatch.setattr(capture, "IDLE_SECONDS", 0.1)
    device = capture._Capture("color=s=16x16", "lavfi", {})
    assert device.read(restart=True)
    deadline = time.monotonic() + 30
    while device._container is not None:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert device.read(restart=False)


def test_a_missing_device(tmp_path):
    frames = tfio.experimental.IODataset.stream().from_video_capture(tmp_path / "video9")
    with pytest.raises(tf.errors.NotFoundError, match="video9"):
        list(frames)
