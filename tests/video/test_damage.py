"""Bad videos are errors that name them, and a playlist reaches nothing."""

import re

import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tensorflow_io.experimental.ffmpeg import decode_video
from tensorflow_io.python.sources.media import containers
from tests.support.http_server import HttpServer
from tests.video.media import H264, write_video

pytest.importorskip("av")


def refused(path, match=""):
    for read in [
        lambda: list(tfio.IODataset.from_ffmpeg(path, "v:0")),
        lambda: list(tfio.experimental.IODataset.from_video(path)),
        lambda: tfio.video.VideoIOTensor(path).to_tensor(),
        lambda: list(tfio.IODataset.from_video_clips(path, frames=1).batch(99)),
    ]:
        with pytest.raises(tf.errors.OpError, match=f"{path.name}.*{match}"):
            read()
    with pytest.raises(ValueError, match=f"video content.*{match}"):
        decode_video(path.read_bytes())


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.mp4", ""), ("b.mp4", "-movflags faststart"), ("a.mkv", ""), ("a.avi", "")],
)
@pytest.mark.parametrize("share", [0, 0.6])
def test_cut_short(tmp_path, name, options, share):
    path = write_video(tmp_path / name, f"{H264} {options}")
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    refused(path, "cut short")


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_a_hole_in_the_middle(tmp_path, name):
    data = bytearray(write_video(tmp_path / name).read_bytes())
    data[len(data) // 2 : len(data) // 2 + 3000] = bytes(3000)
    (tmp_path / name).write_bytes(data)
    refused(tmp_path / name, "damaged")


def test_a_lost_cluster(tmp_path):
    """Every frame that is left decodes, so only the container shows the loss."""
    path = write_video(tmp_path / "a.mkv", "-c:v mjpeg -cluster_time_limit 200")
    data = path.read_bytes()
    at = data.rindex(b"\x1f\x43\xb6\x75", 0, len(data) * 3 // 4)
    path.write_bytes(data[:at] + bytes(4) + data[at + 4 :])
    refused(path, "damaged")


def test_a_missing_file(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"gone\.mp4"):
        tfio.IODataset.from_ffmpeg(tmp_path / "gone.mp4", "v:0")


PLAYLISTS = [
    "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:2.4,\n{}\n#EXT-X-ENDLIST\n",
    "ffconcat version 1.0\nfile {}\n",
    '<?xml version="1.0"?><MPD profiles="urn:mpeg:dash:profile:isoff-on-demand:2011" '
    'type="static"><Period><AdaptationSet contentType="video"><Representation id="1">'
    "<BaseURL>{}</BaseURL></Representation></AdaptationSet></Period></MPD>",
]


@pytest.mark.parametrize("playlist", PLAYLISTS, ids=["hls", "concat", "dash"])
@pytest.mark.parametrize("recognised", [True, False])
def test_a_playlist_opens_nothing(tmp_path, playlist, recognised, monkeypatch):
    """Recognising one only improves the message: FFmpeg may open nothing either way."""
    if not recognised:
        monkeypatch.setattr(containers, "_PLAYLIST", re.compile(b"$^"))
    monkeypatch.chdir(tmp_path)
    private = write_video(tmp_path / "private.ts")
    with HttpServer(folder=tmp_path) as server:
        for entry in private.name, private, server.url(private.name):
            for name in "posing.mp4", "posing.m3u8":
                (tmp_path / name).write_text(playlist.format(entry))
                refused(tmp_path / name, "playlist" if recognised else "")
        assert not server.requests
