"""from_video_clips."""

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tests.video.media import assert_frames, read_video, write_video

pytest.importorskip("av")

from_video_clips = tfio.IODataset.from_video_clips


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos")
    for name, frames, size in ("run/a.mp4", 40, "96x64"), ("walk/b.mkv", 5, "64x96"):
        (folder / name).parent.mkdir()
        write_video(folder / name, frames=frames, size=size)
    (folder / "run/a.srt").write_text("not a video")
    return folder


def test_resized_clips_with_labels(folder):
    dataset = from_video_clips(folder, frames=4, stride=3, size=(32, 48), labels=True)
    assert (len(dataset), dataset.class_names) == (4, ["run", "walk"])
    assert dataset.element_spec[0] == tf.TensorSpec([4, 32, 48, 3], tf.uint8)
    scale = "-vf scale=48:32:flags=bilinear"
    long, short = (read_video(folder / name, 32, 48, scale) for name in ("run/a.mp4", "walk/b.mkv"))
    want = np.stack([long[0:12:3], long[12:24:3], long[24:36:3], short[[0, 3, 4, 4]]])
    ((clips, labels),) = dataset.batch(9)
    assert_frames(clips, want, 5)
    assert labels.numpy().tolist() == [0, 0, 0, 1]
    order = list(tf.data.Dataset.range(4).shuffle(4, seed=3).as_numpy_iterator())
    assert_frames([clip for clip, _ in dataset.shuffle(4, seed=3)], want[order], 5)


def test_overlapping_clips(folder):
    want = read_video(folder / "run/a.mp4")
    (clips,) = from_video_clips(folder / "run", frames=30, step=5).batch(9)
    assert_frames(clips, [want[:30], want[5:35], want[10:]])


def test_sizes_that_differ(folder):
    dataset = from_video_clips(folder, frames=40)
    assert [clip.shape for clip in dataset] == [(40, 64, 96, 3), (40, 96, 64, 3)]
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"b\.mkv.*size="):
        list(dataset.batch(2))


@pytest.mark.parametrize("options", [{"frames": 0}, {"stride": -1}, {"step": 0.5}, {"size": 64}])
def test_bad_arguments(folder, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        from_video_clips(folder, **options)
