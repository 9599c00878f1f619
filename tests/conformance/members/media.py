import numpy as np
import pytest

import tensorflow_io as tfio
from tests.audio.media import ffmpeg, read_audio, sweep, write_audio
from tests.conformance.members import Member
from tests.video.media import write_video

# RGB with no loss, so that every release of FFmpeg decodes it alike.
LOSSLESS = "-c:v libx264rgb -crf 0 -g 5"


def needs(*packages):
    for package in packages:
        pytest.importorskip(package)


def write_sound(folder):
    needs("soundfile", "av")
    write_audio(folder / "a.flac", sweep(200), options="-sample_fmt s16 -frame_size 32")


def sound(folder):
    return list((read_audio(folder / "a.flac") * 32768).astype("i2"))


def write_clips(folder):
    needs("soundfile")
    for number in range(12):
        name = folder / f"class{number // 6}" / f"{number:02}.{('wav', 'flac')[number % 2]}"
        name.parent.mkdir(exist_ok=True)
        write_audio(name, sweep(100 + 10 * number)[10 * number :])


def clips(folder):
    names = sorted(folder.glob("*/*"))
    return [(read_audio(name)[:80].astype("f4"), n // 6) for n, name in enumerate(names)]


def write_pictures(folder):
    needs("av")
    write_video(folder / "a.mkv", LOSSLESS, frames=36, size="16x8")


def pictures(folder, pixels="rgb24"):
    raw = ffmpeg("-i", folder / "a.mkv", "-f", "rawvideo", "-pix_fmt", pixels, "-")
    return np.frombuffer(raw, np.uint8).reshape(36, -1)


def write_planes(folder):
    needs("av")
    write_video(folder / "a.mkv", frames=36, size="16x8")


def write_cues(folder):
    needs("av")
    cues = (f"{n + 1}\n00:00:{n:02},000 --> 00:00:{n:02},500\ncue {n}\n\n" for n in range(20))
    (folder / "a.srt").write_text("".join(cues))


MEMBERS = [
    Member(
        "audio", write_sound, lambda folder: tfio.IODataset.from_audio(folder / "a.flac"), sound
    ),
    Member(
        "audio_files",
        write_clips,
        lambda folder: tfio.IODataset.from_audio_files(folder, duration_seconds=0.005, labels=True),
        clips,
    ),
    Member(
        "ffmpeg_audio",
        write_sound,
        lambda folder: tfio.IODataset.from_ffmpeg(folder / "a.flac", "a:0"),
        sound,
        counted=False,
    ),
    Member(
        "ffmpeg_video",
        write_pictures,
        lambda folder: tfio.IODataset.from_ffmpeg(folder / "a.mkv", "v:0"),
        lambda folder: list(pictures(folder).reshape(36, 8, 16, 3)),
        counted=False,
    ),
    Member(
        "ffmpeg_subtitles",
        write_cues,
        lambda folder: tfio.IODataset.from_ffmpeg(folder / "a.srt", "s:0"),
        lambda folder: [f"cue {n}".encode() for n in range(20)],
        counted=False,
    ),
    Member(
        "raw_video",
        write_planes,
        lambda folder: tfio.experimental.IODataset.from_video(folder / "a.mkv"),
        lambda folder: [frame.tobytes() for frame in pictures(folder, "nv12")],
        counted=False,
    ),
    Member(
        "video_clips",
        write_pictures,
        lambda folder: tfio.IODataset.from_video_clips(folder, frames=3),
        lambda folder: list(pictures(folder).reshape(12, 3, 8, 16, 3)),
    ),
]
