"""The saved state of an iterator, and the check that it belongs to a graph.

Note [Marks]
Each row travels with hidden columns, its *mark*, which say where every step stands once that row
has been delivered: a source's next position, a slice's count, the rows that wait in a bucket. A
batch has the mark of its last row. A cursor holds the mark of the last delivered element, and
resuming is lowering the graph again from there. The form of a mark follows from the graph alone,
never from how a step was lowered, so a cursor outlasts chunk sizes and TensorFlow releases.
"""

from __future__ import annotations

import hashlib
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from tensorflow_io.python.plan.graph import Resume, Step, walk
from tensorflow_io.python.plan.grouping import Batch
from tensorflow_io.python.plan.sources import lineage
from tensorflow_io.python.plan.steps import EvenShard, OneToOne, Repeat, Take

FORMAT = "tfio-cursor/1"
# Room for the steps in words, in a cursor that is to stay small.
_MAX_WORDS = 2000


def is_marked(last: Step) -> bool:
    """Whether a mark is all the state that the graph has."""
    return all(step.has_marks for step in walk(last))


def identity(last: Step) -> dict[str, str]:
    """What a cursor says of the graph that it belongs to."""
    steps = lineage(last)
    shared = _shared_by_workers(last)
    texts = (shared.get(step, step.signature) for step in steps)
    words = " | ".join(text for text in texts if text is not None)
    # A map matters to the position only if a later step looks at its values.
    choosing = {id(x) for step in steps if step.reads_values for x in lineage(step)}
    return {
        "format": FORMAT,
        "steps": words
        if len(words) <= _MAX_WORDS
        else f"{words[:_MAX_WORDS]} | {_digest([words])}",
        "choices": _functions([step for step in steps if id(step) in choosing]),
        "maps": _functions([step for step in steps if id(step) not in choosing]),
    }


def shared_shard(last: Step) -> EvenShard | None:
    """The even shard after which a mark holds for any number of workers, if there is one."""
    shard, nearest = last, None
    while isinstance(shard, OneToOne | Batch | Repeat | Take):
        nearest = nearest if isinstance(shard, OneToOne) else shard
        shard = shard.input
    # Right after the shard, a repeat or a take would count one worker's own rows.
    is_shared = not isinstance(nearest, Repeat | Take) and is_marked(last)
    return shard if isinstance(shard, EvenShard) and is_shared else None


def _shared_by_workers(last: Step) -> dict[Step, str]:
    """Signatures that leave out the number of workers and the size of their batches."""
    if not (shard := shared_shard(last)):
        return {}
    before = set(walk(shard))
    batches = (x for x in walk(last) if isinstance(x, Batch) and x not in before)
    return {shard: "even shard"} | {step: step.name for step in batches}


def check_format(state: Any) -> None:
    found = state.get("format") if isinstance(state, Mapping) else None
    if found != FORMAT:
        later = isinstance(found, str) and found.startswith("tfio-cursor/")
        raise ValueError(
            f"This state has the format {found}, and this release reads {FORMAT}. Upgrade "
            "tensorflow-io."
            if later
            else f"This is not what get_state() gave: {state!r:.200}"
        )


def difference(state: Mapping[str, Any], now: Mapping[str, str]) -> str | None:
    """Says why the place in a cursor would mean something else now, if it would."""
    if state["steps"] != now["steps"]:
        return f"\n  saved: {state['steps']}\n  now:   {now['steps']}"
    if state["choices"] != now["choices"]:
        return " A predicate or length function differs, or a map before one."
    return None


def check(state: Mapping[str, Any], last: Step, *, same_maps: bool) -> None:
    """Refuses the cursor of another graph. Without `same_maps`, a changed map is only a warning."""
    now = identity(last)
    found = difference(state, now)
    if not found and state["maps"] != now["maps"]:
        if same_maps:
            found = " A map's function differs."
        else:
            warnings.warn(
                "A map's function has changed since this state was saved. Reading goes on at the "
                "saved row.",
                stacklevel=3,
            )
    if found:
        reasons = (
            why for kind, why in (x.resume for x in lineage(last)) if kind is Resume.IMPOSSIBLE
        )
        raise ValueError(
            f"This state cannot be restored {reason}{found}"
            if (reason := next(reasons, None))
            else "This state was saved from a different dataset. Restore it with the same data and "
            f"steps, or start a new iterator.{found}"
        )


def _functions(steps: Sequence[Step]) -> str:
    return _digest([function.digest for step in steps for function in step.functions])


def _digest(texts: Sequence[str]) -> str:
    return hashlib.sha256(" ".join(texts).encode()).hexdigest()[:16]
