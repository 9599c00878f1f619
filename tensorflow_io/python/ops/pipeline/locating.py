"""Finds the rows of one element, by running the graph with each row's id among its marks."""

from __future__ import annotations

import itertools
import math
from typing import Any

from tensorflow_io.python.ops.pipeline import stages, states
from tensorflow_io.python.ops.pipeline.flow import Start
from tensorflow_io.python.ops.pipeline.lowering import Lowering, mode_of
from tensorflow_io.python.ops.readers import provenance
from tensorflow_io.python.ops.runs.checkpoints import Folder
from tensorflow_io.python.ops.runs.pins import Pins
from tensorflow_io.python.ops.runtime import internals
from tensorflow_io.python.plan import cursor, seeds
from tensorflow_io.python.plan.graph import Step, steps_of, walk
from tensorflow_io.python.plan.sources import Opaque, Records, Rows
from tensorflow_io.python.plan.steps import Concatenate, Enumerate, Repeat, Shuffle, Skip, Zip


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

    joins = Concatenate | Enumerate | Zip
    blind = not any(each.reads_values or isinstance(each, joins) for each in walk(last))
    numbered = cursor.is_marked(last)
    lowering = Lowering(mode_of(last, origins=True, blind=blind, numbered=numbered))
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
    if changes := Pins(steps_of(last, Rows)).changes(folder, saved.facts["inputs"]):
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
