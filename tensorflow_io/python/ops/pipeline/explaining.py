"""Says how each step of a pipeline runs, and how it resumes."""

from __future__ import annotations

import tensorflow as tf

from tensorflow_io.python.ops.pipeline import stock
from tensorflow_io.python.ops.pipeline.lowering import Lowering, mode_of
from tensorflow_io.python.ops.runtime import internals
from tensorflow_io.python.plan import cursor
from tensorflow_io.python.plan.graph import Step, steps_of
from tensorflow_io.python.plan.sources import Opaque, Records, Rows, lineage


def explain(dataset: tf.data.Dataset) -> None:
    """Prints, for each step of any dataset, how it runs and how it resumes.

    Args:
        dataset: A `tf.data.Dataset`, made by this library or not.

    Raises:
        TypeError: If `dataset` is no `tf.data.Dataset`.

    Examples:
        >>> tfio.explain(tfio.read("clicks.parquet").batch(32))
        /.../clicks.parquet: 100 rows, read in blocks; resume: constant
          batch(32)  one kernel call gathers a range of rows; resume: constant
    """
    if not isinstance(dataset, tf.data.Dataset):
        raise TypeError(f"explain takes a tf.data.Dataset, not {type(dataset).__name__}.")
    last = stock.opaque(dataset)
    with internals.eagerly(not last.traced):
        notes = _notes(last, cursor.is_marked(last) and not last.is_live and not last.traced)
    steps = lineage(last)
    width = max((len(x.label) for x in steps if not isinstance(x, Rows | Records)), default=0)
    for step in steps:
        kind, reason = step.resume
        resume = f"resume: {kind.value}" + f" ({reason})" * bool(reason)
        if not step.is_rewritten:
            notes[step] += "; TFIO_OPTIMIZE=0, so no step is rewritten"
        start = (
            f"{step.label}:" if isinstance(step, Rows | Records) else f"  {step.label:<{width}} "
        )
        print(f"{start} {notes[step]}; {resume}")
    if not cursor.is_marked(last):
        first = next(step for step in steps if not step.has_marks)
        print(
            f"Because of {first.label}, the iterator's state is tf.data's own. It holds the rows "
            "in every buffer, and may not restore on another TensorFlow release."
        )


def _notes(last: Step, marked: bool) -> dict[Step, str]:
    notes = dict(Lowering(mode_of(last, marked=marked)).elements(last).notes)
    for opaque in steps_of(last, Opaque):
        for each in opaque.made_from:
            notes |= _notes(each, False)
        if any(isinstance(step, Records) for step in lineage(opaque)):
            notes[opaque] += ", which hides which records were delivered, so none is committed"
    return notes
