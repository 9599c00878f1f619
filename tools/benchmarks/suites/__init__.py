"""What to measure. Each module here has:

    CASES: list[Case]
    REQUIREMENTS: list[str]     packages that all its cases need, in every environment
    EXTRAS: list[str]           the extras of this library that it needs; ["all"] if it has none
    prepare(folder)             a context manager that makes the data and starts any server, and
                                yields the environment variables that contenders need

A module is imported before anything is installed, and also beside the old library. So it imports
`tensorflow_io`, NumPy and other packages inside its functions. A case's title identifies its stored
results.

Checksums. A job that returns `Checked(work, values)` has its values compared with those of the
other contenders, and a difference fails the case. If one contender of a case does so, all must.
`values` is called in the first round only, after the time and the memory have been taken, so it
may read everything again. `draining(batches)` makes the usual job:

    def ours(folder):
        from tensorflow_io import read

        return draining(lambda: read(folder / "t.parquet").batch(1024))

`values` gives batches, of any sizes. A batch is a column, a tuple or list of columns, or a dict of
them, which is taken in the order of its names. A column is a tensor, a ragged tensor or a NumPy
array, with one row for each index of its first axis; an array of objects may hold strings or
lists. Widths do not matter: int32 equals int64, float32 equals the same number in float64, and
text equals its UTF-8 bytes. The order of rows matters unless the case says `ordered=False`.
"""

from __future__ import annotations

import dataclasses
import importlib
import pkgutil
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any


@dataclasses.dataclass(frozen=True)
class Checked:
    """How much a job did, and a function that gives its values for the checksum."""

    work: float
    values: Callable[[], Iterable[Any]]


#: Returns how much it did (rows, samples or bytes): alone, with its score, or with its values.
Job = Callable[[], float | tuple[float, float] | Checked]


def draining(
    batches: Callable[[], Iterable[Any]], columns: Callable[[Any], Any] = lambda batch: batch
) -> Job:
    """The job of calling `batches` and counting what it yields.

    For the checksum it is called again, and `columns` turns each batch into a form that can be
    compared. Neither is timed.
    """
    return lambda: Checked(sum(1 for _ in batches()), lambda: map(columns, batches()))


@dataclasses.dataclass(frozen=True)
class Contender:
    label: str
    #: Given the data folder, does the imports and returns the job to time. The contenders of a
    #: case must agree within 1% on how much they did.
    setup: Callable[[Path], Job]
    #: Whether to run beside the old library instead of ours.
    old: bool = False
    #: The least that its time divided by ours should be. "Within 1.5x" is 1 / 1.5.
    goal: float | None = None


@dataclasses.dataclass(frozen=True)
class Case:
    title: str
    #: Ours comes first.
    contenders: Sequence[Contender]
    #: The most that our peak memory should grow during the job.
    memory_goal_mb: float | None = None
    #: Fewer than the command's default, for a slow case.
    max_rounds: int | None = None
    #: The heading of a figure that the jobs work out themselves.
    score: str = ""
    #: Whether the checksum depends on the order of the rows. A shuffle's cannot.
    ordered: bool = True
    #: A headline case gets at least five runs, and runs on the newest TensorFlow too.
    headline: bool = False
    #: For a headline case that the overview quotes, its name there.
    quoted: str = ""
    #: Packages and data that only some cases of the suite need. The function is given the folder,
    #: and runs with the suite's environment variables, once for all the cases that name it.
    requirements: Sequence[str] = ()
    prepare: Callable[[Path], None] | None = None


def names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__)]


def load(name: str) -> Any:
    return importlib.import_module(f"{__name__}.{name}")


def choose(names: Iterable[str], match: str, only_headline: bool) -> dict[str, list[Case]]:
    """The cases with `match` in their title, by suite. A suite that has none is left out."""
    chosen = {
        name: [x for x in load(name).CASES if match in x.title and x.headline >= only_headline]
        for name in names
    }
    return {name: cases for name, cases in chosen.items() if cases}
