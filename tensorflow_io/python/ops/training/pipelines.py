"""What a dataset is made of, and whether another process can take up its iterator."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.pipeline import stages
from tensorflow_io.python.ops.pipeline.dataset import PlannedDataset
from tensorflow_io.python.ops.pipeline.fingerprint import Fingerprint
from tensorflow_io.python.ops.pipeline.history import known_int
from tensorflow_io.python.ops.pipeline.plan import Plan
from tensorflow_io.python.ops.pipeline.stream_dataset import StreamDataset
from tensorflow_io.python.ops.readers import provenance

# What a saved position means depends on these attributes of TensorFlow's datasets.
_SIZES = ("_batch_size", "_count", "_num_shards", "_index")


def refusal(reason: str) -> ValueError:
    return ValueError(f"tfio.fit could not resume this dataset. {reason}")


def plans(dataset: Any) -> list[Plan]:
    return [each._plan for each in _stages(dataset, False) if isinstance(each, PlannedDataset)]


def check(dataset: Any) -> None:
    """Refuses what can be told to be unresumable without reading."""
    for each in _stages(dataset, True):
        if isinstance(each, StreamDataset):
            raise refusal(
                f"After {each._plan.stream.name}, only map, filter, batch, prefetch and shard keep "
                "track of which records were trained on. Remove its other steps."
            )
        if _is_unseeded(each) and not each._reshuffle_each_iteration:
            raise refusal("A shuffle with reshuffle_each_iteration=False needs a seed.")
    for plan in plans(dataset):
        if plan.unresumable:
            raise refusal(plan.unresumable)
        if getattr(plan.reader.rows, "unseeded", False) and not isinstance(dataset, PlannedDataset):
            raise refusal("Steps that are not planned follow its global_shuffle: give that a seed.")


def describe(dataset: Any) -> str:
    """Text that differs where a saved position would mean something else. It is stored."""

    def one(each: Any) -> str:
        if isinstance(each, PlannedDataset):
            return str(Fingerprint.of(each._plan))
        sizes = [known_int(getattr(each, name)) for name in _SIZES if hasattr(each, name)]
        return f"{_kind(each)}({', '.join(map(str, sizes))})"

    return " > ".join(reversed([one(each) for each in _stages(dataset, False)]))


def choices(plan: Plan) -> dict[str, str]:
    """Digests of the arguments that choose what a source gives. They are stored."""
    rows = Plan.start(plan.source_rows, plan.reader.assemble).dataset.element_spec
    columns = [str(path) for path in tf.__internal__.nest.yield_flat_paths(rows)]
    return provenance.choices(plan.source_rows) | {"label": provenance.digest(columns)}


def generators(dataset: Any) -> int:
    """How many stages keep a count of their epochs outside the iterator."""
    return sum(_kind(each) in ("Shuffle", "Random", "Draws") for each in _stages(dataset, True))


def repeats(dataset: Any) -> bool:
    return any(_kind(each) == "Repeat" for each in _stages(dataset, True))


def is_reproducible(dataset: Any) -> bool:
    return not any(map(_is_unseeded, _stages(dataset, True)))


def _stages(dataset: Any, lowered: bool) -> Iterator[Any]:
    """The dataset and all that it reads from; with `lowered`, also the inside of our plans."""
    yield dataset
    if lowered or not isinstance(dataset, PlannedDataset):
        for each in dataset._inputs():
            yield from _stages(each, lowered)


def _kind(dataset: Any) -> str:
    return type(dataset).__name__.lstrip("_").removesuffix("Dataset")


def _is_unseeded(dataset: Any) -> bool:
    if _kind(dataset) != "Shuffle":
        return False
    return not any(map(known_int, stages.shuffle_arguments(dataset)[1]))
