"""The audio and video factories of IODataset."""

from __future__ import annotations

from tensorflow_io.python.ops.dataset import PlannedDataset


class MediaFactories(PlannedDataset):
    pass


class ExperimentalMediaFactories(MediaFactories):
    pass
