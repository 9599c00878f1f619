"""The table and array factories of IODataset."""

from __future__ import annotations

from tensorflow_io.python.ops.dataset import PlannedDataset


class TableFactories(PlannedDataset):
    pass


class ExperimentalTableFactories(TableFactories):
    pass
