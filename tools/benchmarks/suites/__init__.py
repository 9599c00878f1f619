"""What to measure. Each module here has:

    CASES: list[Case]
    REQUIREMENTS: list[str]     packages that its contenders need, in both environments
    prepare(folder)             a context manager that makes the data and starts any server, and
                                yields the environment variables that contenders need

A module is also imported beside the old library, so it imports `tensorflow_io` and other large
packages inside its functions.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from pathlib import Path

#: Returns how much it did (rows, samples or bytes), and then its score if the case has one.
Job = Callable[[], float | tuple[float, float]]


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
