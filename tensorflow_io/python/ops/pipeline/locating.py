"""Finds the rows of one element, by running the graph with each row's id among its marks."""

from __future__ import annotations

import itertools
import math
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.pipeline import keys, stages, states
from tensorflow_io.python.ops.pipeline.flow import Start
from tensorflow_io.python.ops.pipeline.functions import Function
from tensorflow_io.python.ops.pipeline.lowering import Lowering, mode_of
from tensorflow_io.python.ops.readers import provenance
from tensorflow_io.python.ops.runs.checkpoints import Folder
from tensorflow_io.python.ops.runs.input_versions import InputVersions
from tensorflow_io.python.ops.runtime import internals
from tensorflow_io.python.plan import cursor, seeds
from tensorflow_io.python.plan.graph import Step, steps_of, walk
from tensorflow_io.python.plan.grouping import Pack
from tensorflow_io.python.plan.keying import Keyed
from tensorflow_io.python.plan.mixing import Mix
from tensorflow_io.python.plan.sources import Opaque, Records, Rows
from tensorflow_io.python.plan.steps import (
    Concatenate,
    Enumerate,
    Filter,
    Repeat,
    Shuffle,
    Skip,
    Zip,
)


def locate(last: Step, step: int, checkpoint_dir: Any) -> list[provenance.Origin]:
    if step < 0:
        raise ValueError(f"step counts elements from zero, so it cannot be {step}.")
    for each in walk(last):
        if isinstance(each, Opaque | Records):
            raise ValueError(f"locate cannot follow rows through {each.label}. See explain().")
    if checkpoint_dir is not None:
        last, step = _of_run(last, Folder(checkpoint_dir), step)
    elif any(each.unseeded for each in steps_of(last, Shuffle)):
        raise ValueError(
            "This dataset's shuffle has no seed, so its order is not known. Give it one, or pass "
            "the checkpoint_dir of the tfio.fit run."
        )
    last = seeds.apply(last, seeds.choose(last, None))
    if last.length == 0:
        raise ValueError(f"{next(walk(last)).label} gives this dataset no elements.")
    epoch = 0
    if last.length is not None:
        epoch, offset = (0, step) if last.length == math.inf else divmod(step, last.length)
        last, step = Skip((last,), last.spec, offset, stock=lambda x: x.skip(offset)), 0

    ids_only = not any(map(_needs_values, walk(last)))
    numbered = cursor.is_marked(last)
    lowering = Lowering(mode_of(last, origins=True, ids_only=ids_only, numbered=numbered))
    flow, only_ids = lowering.elements(last), stages.Mapping(lambda element: element[1])
    ids = only_ids(flow.build(Start()))
    for _ in range(0 if numbered else epoch):
        # Making an iterator moves each shuffle on by an epoch, but a repeat makes more as it runs.
        earlier = iter(ids)
        for _ in earlier if steps_of(last, Repeat) else ():
            pass
    while True:
        count, ids = 0, only_ids(flow.build(Start(epoch))) if numbered else ids
        for count, found in enumerate(itertools.islice(ids, step + 1), 1):
            if count > step:
                return _origins(found, lowering)
        if not count:
            raise ValueError(f"{next(walk(last)).label} gives this dataset no elements.")
        epoch, step = epoch + 1, step - count


def count(last: Step, epoch: int, limit: int) -> int:
    """The elements in one iteration, up to a limit."""
    flow = Lowering(mode_of(last, numbered=True)).flow(last).held_elements()
    numbers = flow.build(Start(epoch)).take(limit)
    return int(numbers.reduce(stages.int64(0), stages.ours(lambda done, _: done + 1)))


def blame_long_text(last: Step, error: tf.errors.OpError) -> None:
    """The kernel that packs does not know where its texts come from, so this looks for the text."""
    for step in steps_of(last, Pack):
        if f"does not fit {step.label}" not in error.message or not _repeats(step):
            continue
        text, room = keys.inlined(step.text), step.size - (step.eos is not None)  # type: ignore[arg-type]
        test = stages.whole(lambda row: tf.size(text(row)) > room, step.input.spec)  # noqa: B023
        long = Filter(step.inputs, step.input.spec, Function(test, step.input.spec))
        origin = locate(seeds.apply(long, seeds.choose(long, None)), 0, None)[0]
        advice = error.message.partition("does not fit")[2].partition("\n")[0]
        message = f"{origin.file}, row {origin.row}: this text does not fit{advice}"
        raise tf.errors.InvalidArgumentError(None, None, message) from None


def _repeats(last: Step) -> bool:
    """Whether running the graph again gives the same elements, and can tell their rows."""
    return all(
        not isinstance(step, Opaque | Records) and all(x.is_pure for x in step.functions)
        for step in walk(last)
    )


def _needs_values(step: Step) -> bool:
    is_arithmetic = step.is_indexed or not isinstance(step, Keyed | Mix)
    return step.reads_values or isinstance(step, Concatenate | Enumerate | Zip) or not is_arithmetic


def _origins(found: Any, lowering: Lowering) -> list[provenance.Origin]:
    """Row by row; and where a row is made of several sources' rows, source by source."""
    rows: list[tuple[int, provenance.Origin]] = []
    for path, ids in internals.with_paths(found):
        if path[-1] not in lowering.origins:
            continue
        places = [(place, x) for place, x in enumerate(ids.numpy().ravel().tolist()) if x >= 0]
        source: Any = lowering.origins[path[-1]]
        origins = provenance.origins(source.reader.rows, [x for _, x in places])
        rows += zip((place for place, _ in places), origins, strict=True)
    return [origin for _, origin in sorted(rows, key=lambda row: row[0])]


def _of_run(last: Step, folder: Folder, step: int) -> tuple[Step, int]:
    """The graph with the run's orders, and the step as counted from where its data began."""
    saved = folder.latest(blobs=False)
    if saved is None:
        raise ValueError(f"{folder.name} holds no checkpoint of tfio.fit.")
    data = saved.facts["data"]
    last = seeds.apply(last, seeds.choose(last, data.get("seeds")))
    if (draw_seed := saved.facts.get("draw_seed")) is not None:
        last = keys.all_keyed(last, draw_seed)
    if changes := InputVersions(steps_of(last, Rows)).changes(folder, saved.facts["inputs"]):
        raise ValueError(f"The data has changed since {saved.name} was saved: {changes}.")
    if "state" in data:
        last = states.with_orders(last, data["state"].get("orders", []))
        differs = bool(cursor.difference(data["state"], cursor.identity(last)))
    else:
        differs = data["pipeline"] not in states.released().descriptions(last)
    if differs:
        raise ValueError(f"{saved.name} was saved from a dataset with other steps.")
    if step < (first := saved.facts["progress"]["first_step"]):
        raise ValueError(f"The run's data changed at step {first}, so earlier rows are not known.")
    if "state" not in data or data["state"].get("lowering") == states.RELEASE:
        last = states.released().estimated(last)
    return last, step - first
