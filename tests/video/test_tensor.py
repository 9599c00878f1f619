"""VideoIOTensor, judged by the ffmpeg program."""

import io
import os
import struct

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tensorflow_io.experimental.ffmpeg import decode_video
from tensorflow_io.python.sources.media import containers, frames
from tests.audio.media import assert_close, ffmpeg
from tests.support.http_server import HttpServer
from tests.video.media import H264, assert_frames, read_video, write_video

pytest.importorskip("av")

VideoIOTensor = tfio.video.VideoIOTensor


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("video") / "a.mp4")


@pytest.fixture(scope="module")
def want(path):
    return read_video(path)


def check(path, want):
    """From start to end, and then every frame on its own, out of order."""
    video = VideoIOTensor(path)
    assert video.shape == want.shape
    whole = np.stack(list(tfio.IODataset.from_ffmpeg(path, "v:0")))
    assert_frames(whole, want)
    assert_close(video.to_tensor(), whole)
    for number in np.random.default_rng(0).permutation(len(want)):
        assert_close(video[number], whole[number])
    return video


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *[(f"a.{kind}", H264) for kind in ("mp4", "mkv", "ts", "avi", "flv", "h264")],
        ("open-gop.mp4", f"{H264} -x264-params open-gop=1:scenecut=0:b-adapt=0"),
        ("open-gop.ts", f"{H264} -x264-params open-gop=1:scenecut=0:b-adapt=0"),
        ("fragments.mp4", f"{H264} -movflags frag_keyframe+empty_moov"),
        ("interlaced.mp4", f"{H264} -flags +ildct+ilme -pix_fmt yuv444p"),
        ("bt709.mp4", f"{H264} -colorspace bt709"),
        ("full-range.webm", "-c:v libvpx-vp9 -g 12 -deadline realtime -color_range pc"),
        ("hevc.mp4", "-c:v libx265 -preset ultrafast -g 12 -x265-params log-level=none"),
        ("vp8.webm", "-c:v libvpx -g 12"),
        ("mpeg2.mpg", "-c:v mpeg2video -bf 2"),
        ("mpeg4.avi", "-c:v mpeg4 -bf 2"),
        ("mjpeg.avi", "-c:v mjpeg"),
        ("a.gif", ""),
    ],
)
def test_every_frame_is_exact(tmp_path, name, options):
    path = write_video(tmp_path / name, options)
    video = check(path, read_video(path))
    assert_close(video.timestamps, np.arange(60) / 25, 1e-3)


def test_written_to_a_pipe_under_a_wrong_name(tmp_path):
    (tmp_path / "a.m3u8").write_bytes(write_video("-", f"{H264} -f matroska"))
    check(tmp_path / "a.m3u8", read_video(write_video(tmp_path / "b.mkv")))


def test_cut_without_encoding_again(path, want, tmp_path):
    ffmpeg("-ss", 0.68, "-i", path, "-c", "copy", tmp_path / "cut.mp4")
    check(tmp_path / "cut.mp4", want[17:])


def test_transport_streams_cut_and_joined(tmp_path):
    whole = write_video(tmp_path / "a.ts", f"{H264} -sc_threshold 0")
    data, want = whole.read_bytes(), read_video(whole)
    (tmp_path / "cut.ts").write_bytes(data[len(data) // 188 // 2 * 188 :])
    count = len(VideoIOTensor(tmp_path / "cut.ts"))
    assert count in (24, 36)
    check(tmp_path / "cut.ts", want[-count:])
    (tmp_path / "joined.ts").write_bytes(2 * data)
    check(tmp_path / "joined.ts", np.concatenate([want, want]))


@pytest.mark.parametrize(
    ("matrix", "turn"),
    [
        ((0, 1, -1, 0), lambda x: np.rot90(x, -1, (1, 2))),
        ((0, -1, 1, 0), lambda x: np.rot90(x, 1, (1, 2))),
        ((-1, 0, 0, -1), lambda x: np.rot90(x, 2, (1, 2))),
        ((-1, 0, 0, 1), lambda x: x[:, :, ::-1]),
        ((0, 1, 1, 0), lambda x: x.swapaxes(1, 2)),
    ],
)
def test_rotation(path, want, tmp_path, matrix, turn):
    data, turned = bytearray(path.read_bytes()), tmp_path / "turned.mp4"
    a, b, c, d = (each << 16 for each in matrix)
    struct.pack_into(">5i", data, data.index(b"tkhd") + 44, a, b, 0, c, d)
    turned.write_bytes(data)
    assert_frames(read_video(turned, *turn(want).shape[1:3]), turn(want))
    check(turned, turn(want))
    assert_frames(decode_video(bytes(data)), turn(want))
    small = turn(read_video(path, 20, 30, "-vf scale=30:20:flags=bilinear"))
    assert_frames(VideoIOTensor(turned, size=small.shape[1:3])[:], small, 5)


@pytest.mark.parametrize("extension", ["mp4", "mkv"])
def test_variable_frame_rate(tmp_path, extension):
    dropping = r"-vf select=lt(n\,10)+not(mod(n\,7)) -fps_mode vfr"
    path = write_video(tmp_path / f"a.{extension}", f"{H264} {dropping}")
    want = read_video(path)
    times = np.array([n / 25 for n in range(60) if n < 10 or n % 7 == 0])[: len(want)]
    video = check(path, want)
    assert_close(video.timestamps, times, 1e-9)
    assert_close(video.index_at(times.astype("f4")), np.arange(len(times)))
    assert_close(video.index_at(times[1:] - 0.001), np.arange(len(times) - 1))
    assert_frames(video.at(0.7), want[10])
    assert_frames(video.at([[0.9, 0]]), want[None, [11, 0]])
    assert_frames(video.between(0.2, 0.84), want[5:11])
    for seconds in -0.1, video.duration_seconds, np.nan:
        with pytest.raises(IndexError, match=path.name):
            video.at(seconds)


def test_slices_and_attributes(path, want):
    video = VideoIOTensor(path)
    assert (len(video), video.dtype, video.rate, video.duration_seconds) == (60, tf.uint8, 25, 2.4)
    for key in [np.s_[5:9], np.s_[::-7], np.s_[-3:], np.s_[9:2], -1, np.s_[3:5, 8:, :40]]:
        assert_frames(video[key], want[key])
    assert_frames(list(video), want)
    assert_frames(next(iter(video.to_dataset().skip(50).batch(20))), want[50:])
    with pytest.raises(IndexError, match=r"a\.mp4"):
        video[60]


def test_in_a_parallel_map(path, want):
    def pick(name, number):
        video = VideoIOTensor(name)
        return video[number : number + 2], video.at(tf.cast(number, tf.float32) / 25)

    numbers = np.random.default_rng(0).integers(0, 58, 30)
    picks = tf.data.Dataset.from_tensor_slices(([str(path)] * 30, numbers)).map(pick, 4)
    for number, (pair, one) in zip(numbers, picks, strict=True):
        assert_frames(pair, want[number : number + 2])
        assert_frames(one, want[number])


def test_frames_asked_for_slightly_out_of_order_are_decoded_once(tmp_path, monkeypatch):
    video = VideoIOTensor(write_video(tmp_path / "a.mp4", f"{H264} -g 99 -sc_threshold 0"))
    decoded, decode = [], frames.decode

    def counting(*arguments):
        for frame in decode(*arguments):
            decoded.append(frame.pts)
            yield frame

    monkeypatch.setattr(frames, "decode", counting)
    order = [number ^ 3 for number in range(60)]
    assert_frames([video[number] for number in order], read_video(tmp_path / "a.mp4")[order])
    assert len(decoded) == 60


def test_a_url(path, want):
    with HttpServer(folder=path.parent) as server:
        video = VideoIOTensor(server.url("a.mp4") + "?X-Amz-Signature=hush")
        assert_frames(video[::-13], want[::-13])
        assert b"hush" not in video.to_dataset()._as_serialized_graph().numpy()


def test_a_failed_read_is_not_taken_for_the_end(tmp_path, monkeypatch):
    path = write_video(tmp_path / "a.ts", "-c:v mpeg2video -g 1 -q:v 1", frames=400)

    class Failing(io.BytesIO):
        def read(self, size):
            if 0.6 < self.tell() / path.stat().st_size < 0.7:
                raise ConnectionError("the line dropped")
            return super().read(size)

    monkeypatch.setattr(containers.Media, "_file", lambda _: Failing(path.read_bytes()))
    with pytest.raises(tf.errors.OpError, match=r"a\.ts.*line dropped"):
        list(tfio.IODataset.from_ffmpeg(path, "v:0").batch(500))


def test_a_file_that_changes_after_opening(tmp_path):
    video = VideoIOTensor(write_video(tmp_path / "a.mp4"))
    write_video(tmp_path / "a.mp4", frames=5)
    with pytest.raises(ValueError, match=r"a\.mp4.*changed"):
        video[0]


def test_hwaccel(path, want, monkeypatch):
    """No test machine has the hardware, so the request is checked and then dropped."""
    import av
    from av.codec import hwaccel

    with pytest.raises(ValueError, match="abacus"):
        VideoIOTensor(path, hwaccel="abacus")
    requests, real_open = [], av.open

    def spy(*arguments, hwaccel, **options):
        requests.append(hwaccel)
        return real_open(*arguments, **options)

    monkeypatch.setattr(hwaccel, "hwdevices_available", lambda: ["videotoolbox"])
    monkeypatch.setattr(av, "open", spy)
    for read in [
        lambda: VideoIOTensor(path, hwaccel="videotoolbox")[0],
        lambda: next(iter(tfio.IODataset.from_ffmpeg(path, "v:0", hwaccel="videotoolbox"))),
    ]:
        requests.clear()
        assert_frames(read(), want[0])
        assert any(isinstance(each, hwaccel.HWAccel) for each in requests)


def test_tags_that_are_not_utf8_do_not_matter(tmp_path):
    latin = os.fsdecode("title=café".encode("latin-1"))
    ffmpeg(
        "-i",
        write_video(tmp_path / "a.mp4"),
        "-c",
        "copy",
        "-metadata",
        latin,
        "-metadata:s:v",
        latin,
        path := tmp_path / "a.mkv",
    )
    assert b"caf\xe9" in path.read_bytes()
    assert_frames(VideoIOTensor(path).to_tensor().numpy(), read_video(tmp_path / "a.mp4"))
