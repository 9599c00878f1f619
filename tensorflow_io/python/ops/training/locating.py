"""Finds the rows of one step, by running the dataset's steps on row ids alone."""

from __future__ import annotations

import dataclasses
import operator
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.pipeline import history
from tensorflow_io.python.ops.pipeline.dataset import PlannedDataset
from tensorflow_io.python.ops.pipeline.fingerprint import Fingerprint
from tensorflow_io.python.ops.pipeline.plan import Plan
from tensorflow_io.python.ops.pipeline.shuffling import restart
from tensorflow_io.python.ops.readers import provenance
from tensorflow_io.python.ops.readers.order import ShuffledRows
from tensorflow_io.python.ops.training import seeds
from tensorflow_io.python.ops.training.checkpoints import Folder
from tensorflow_io.python.ops.training.pins import Pins


class _Ids:
    """Rows each of which is its own id."""

    row_bytes, has_empty_axis = 8, False

    def __init__(self, rows: Any) -> None:
        self._rows = rows

    def __getattr__(self, name: str) -> Any:
        return getattr(self._rows, name)

    def gather(self, ids: tf.Tensor, **_: Any) -> list[tf.Tensor]:
        return [ids]


def locate(dataset: PlannedDataset, step: int, checkpoint_dir: Any) -> list[provenance.Origin]:
    plan = dataset._plan
    if step < 0:
        raise ValueError(f"step counts elements from zero, so it cannot be {step}.")
    if any(each.method == "regroup" for each in plan.steps):
        raise ValueError("locate cannot follow batch_mode='auto'. Give a batch size instead.")
    if checkpoint_dir is not None:
        chosen, step = _of_run(plan, Folder(checkpoint_dir), step)
    elif not any(each.unseeded for each in plan.steps):
        chosen = seeds.choose(plan, None)
    else:
        raise ValueError(
            "This dataset's shuffle has no seed, so its order is not known. Give it one, or pass "
            "the checkpoint_dir of the tfio.fit run."
        )
    rows, steps = seeds.apply(plan, chosen)
    ids: Any = _Ids(plan.source_rows)

    def fresh() -> PlannedDataset:
        shuffled = isinstance(rows, ShuffledRows)
        own = dataclasses.replace(rows, rows=ids, draws={}) if shuffled else ids
        start = Plan.start(own, operator.itemgetter(0))
        return PlannedDataset(history.replay(start, history.on_ids(steps)))

    length = int(fresh().cardinality())
    if length == tf.data.UNKNOWN_CARDINALITY:
        length = sum(1 for _ in fresh().take(step + 1))
    if length == 0:
        raise ValueError(f"{plan.source_rows.name} gives this dataset no elements.")
    epoch, offset = divmod(step, length) if length > 0 else (0, step)
    rest = fresh().skip(offset)
    for _ in range(epoch):
        # Making an iterator moves each shuffle on by an epoch, but a repeat makes more as it runs.
        earlier = iter(rest)
        for _ in earlier if plan.repeats else ():
            pass
    found = tf.reshape(next(iter(rest)), [-1]).numpy().tolist()
    return provenance.origins(plan.source_rows, found)


def _of_run(plan: Plan, folder: Folder, step: int) -> tuple[seeds.Seeds, int]:
    """The run's seeds, and the step as counted from where its present data began."""
    saved = folder.latest(blobs=False)
    if saved is None:
        raise ValueError(f"{folder.name} holds no checkpoint of tfio.fit.")
    data = saved.facts["data"]
    chosen = seeds.choose(plan, data.get("seeds"))
    if changes := Pins([plan]).changes(folder, saved.facts["inputs"]):
        raise ValueError(f"The data has changed since {saved.name} was saved: {changes}.")
    if str(Fingerprint.of(restart(plan, *seeds.apply(plan, chosen)))) != data.get("pipeline"):
        raise ValueError(f"{saved.name} was saved from a dataset with other steps.")
    if step < (first := saved.facts["progress"]["first_step"]):
        raise ValueError(f"The run's data changed at step {first}, so earlier rows are not known.")
    return chosen, step - first
