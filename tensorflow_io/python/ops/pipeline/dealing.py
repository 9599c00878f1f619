"""Row ids for the tf.data service, which deals the elements of the first stage to its workers.

That stage counts *runs*: stretches of rows that have to be read from their start. So each block is
read by one worker only. Under a global shuffle the runs are dealt in a new order for each epoch,
and a worker mixes the rows of a few of its runs at a time.
"""

from __future__ import annotations

import inspect
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.pipeline import stages
from tensorflow_io.python.ops.pipeline.flow import FAR, Build
from tensorflow_io.python.ops.pipeline.stages import int64, ours
from tensorflow_io.python.ops.readers import order
from tensorflow_io.python.ops.readers.rows import TableRows
from tensorflow_io.python.ops.runtime.internals import Dataset

_IDS_IN_ORDER, _IDS_SHUFFLED = 8192, 64
# A worker takes that many runs at once, so there have to be many for all workers to get some.
_MAX_MIXED_RUNS, _RUNS_FOR_EACH_MIXED = 4, 8


def is_dynamic_service(transformation: Any) -> bool:
    """Whether it is what `tf.data.experimental.service.distribute` gives for dynamic sharding."""
    # A function that `exec` made belongs to no module.
    module = getattr(transformation, "__module__", None) or ""
    if not inspect.isfunction(transformation) or "data_service" not in module:
        return False
    mode = inspect.getclosurevars(transformation).nonlocals.get("processing_mode")
    return mode in ("distributed_epoch", tf.data.experimental.service.ShardingPolicy.DYNAMIC)


def can_deal(positions: range, shuffle: Any) -> bool:
    """A slice of a shuffle means rows at certain positions, which only its own order can give."""
    whole = shuffle is None or positions == range(FAR if shuffle.stop is None else shuffle.stop)
    return len(positions) > 0 and whole


def runs(rows: TableRows, positions: range, shuffle: Any) -> Build:
    """Chunks of ids."""
    ids = shuffle.order.ids if shuffle else positions
    edges = order.run_edges(rows, ids)
    count = len(edges) - 1
    size = _IDS_SHUFFLED if shuffle else _IDS_IN_ORDER

    @ours
    def of_run(number: tf.Tensor) -> Dataset:
        run = _permuted(number % count, count, shuffle.seed, number // count) if shuffle else number
        first, end = tf.gather(edges, run), tf.gather(edges, run + 1)

        def chunk(start: tf.Tensor) -> Any:
            places = tf.range(start, tf.minimum(start + size, end))
            if shuffle:
                window = min(shuffle.order.window_rows, len(ids))
                base = places - (places - first) % window
                length = tf.minimum(base + window, end) - base
                places = base + _permuted(places - base, length, shuffle.seed, number)
            return (ids.start + places * ids.step,), {}

        return stages.Mapping(chunk)(Dataset.range(first, end, size))

    if not shuffle:
        return lambda _: Dataset.range(count).flat_map(of_run)
    lanes = shuffle.order.lanes if shuffle.order.has_blocks else _MAX_MIXED_RUNS
    mixed = max(1, min(_MAX_MIXED_RUNS, lanes, count // _RUNS_FOR_EACH_MIXED))
    numbers = FAR if shuffle.epochs is None else count * shuffle.epochs
    return lambda _: Dataset.range(numbers).interleave(of_run, mixed)


def _permuted(index: tf.Tensor, length: Any, seed: int, key: tf.Tensor) -> tf.Tensor:
    seeds = tf.stack([int64(seed % (1 << 31)), int64(seed >> 32), key])
    last = tf.broadcast_to(int64(length) - 1, tf.shape(index))
    return tf.raw_ops.RandomIndexShuffle(index=index, seed=seeds, max_index=last)
