"""Sound and video that are replaced, in the middle of a read, by others of the same length."""

import os

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tests.audio.media import write_audio
from tests.video.media import write_video

pytest.importorskip("av")


def rewrite(path, new):
    path.write_bytes(new.read_bytes())


def replace(path, new):
    os.replace(new, path)


@pytest.mark.parametrize("change", [rewrite, replace])
@pytest.mark.parametrize("reader", ["from_audio", "from_ffmpeg"])
def test_sound(tmp_path, change, reader):
    path, new = (
        write_audio(tmp_path / f"{name}.wav", np.full((8_000_000, 1), level))
        for name, level in (("a", 0.0), ("b", 0.5))
    )
    arguments = [path] if reader == "from_audio" else [path, "a:0"]
    iterator = iter(getattr(tfio.IODataset, reader)(*arguments).batch(100_000))
    batches = [next(iterator)]
    change(path, new)
    try:
        batches += iterator
        assert len(batches) == 80
    except tf.errors.OpError as error:
        assert "a.wav" in error.message and "changed" in error.message
    assert not np.concatenate(batches).any()


@pytest.mark.parametrize("change", [rewrite, replace])
def test_video(tmp_path, change):
    path = write_video(tmp_path / "a.mp4")
    new = write_video(tmp_path / "b.mp4", "-vf negate -pix_fmt yuv420p")
    video = tfio.video.VideoIOTensor(path)
    first = video[0].numpy()
    change(path, new)
    with pytest.raises(ValueError, match=r"a\.mp4.*changed"):
        video[59]
    assert np.abs(tfio.video.VideoIOTensor(path)[0].numpy() - first.astype(int)).mean() > 50
