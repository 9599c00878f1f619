"""Runs the same calls in tensorflow-io 0.37.1 and in this library, and compares the results.

This package is also imported beside the old library, so it imports only what both sides have.
"""

from __future__ import annotations

import dataclasses
import importlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

_NEEDS_A_SERVER = re.compile(
    "bigquery|bigtable|elasticsearch|kafka|kinesis|mongodb|prometheus|pubsub|pulsar|sql|capture",
    re.I,
)


@dataclasses.dataclass(frozen=True)
class Call:
    name: str
    #: Takes what `name` stands for. It runs in the folder that inputs.py fills.
    run: Callable[[Any], Any]
    variant: str = ""
    tolerance: float = 0.0
    #: For a call whose results differ on purpose: words of its row in docs/migrating.md.
    differs: str = ""

    @property
    def title(self) -> str:
        return f"{self.name}, {self.variant}" if self.variant else self.name


def old_names() -> dict[str, list[str]]:
    lines = Path(__file__).with_name("names.txt").read_text().splitlines()[1:]
    pairs = (line.partition(" ")[::2] for line in lines)
    return {name: parameters.split(", ") if parameters else [] for name, parameters in pairs}


def resolve(name: str) -> Any:
    """What a name such as `IODataset.graph().from_audio` stands for. `graph` is given int16."""
    first, *steps = name.split(".")
    if first in ("arrow", "bigquery", "kafka"):
        importlib.import_module(f"tensorflow_io.{first}")
    found = getattr(importlib.import_module("tensorflow_io"), first)
    for step in steps:
        found = getattr(found, step.removesuffix("()"))
        if step.endswith("()"):
            found = (
                found(importlib.import_module("tensorflow").int16) if step == "graph()" else found()
            )
    return found


def all_calls() -> list[Call]:
    modules = (importlib.import_module(f"{__name__}.{x}") for x in ("tables", "media", "records"))
    calls, names = [call for module in modules for call in module.CALLS], old_names()
    twins = (dataclasses.replace(call, name=f"experimental.{call.name}") for call in calls)
    return calls + [twin for twin in twins if twin.name in names]


def uncovered(calls: list[Call]) -> list[str]:
    """The names that need no server, and that no call reaches."""
    reached = {call.name for call in calls} | {call.name.partition("()")[0] for call in calls}
    return [x for x in old_names() if x not in reached and not _NEEDS_A_SERVER.search(x)]
