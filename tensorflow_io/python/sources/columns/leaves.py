"""Column types. A schema is a list of leaves: structs are taken apart, so each is one tensor."""

from __future__ import annotations

import dataclasses
import difflib
import math
from collections.abc import Iterable, Sequence

import numpy as np

from tensorflow_io.python.sources.base import Field

Path = tuple[str, ...]

MAX_DEPTH = 64
MAX_ROW_BYTES = 1 << 30
NANOSECONDS = {"D": 86_400 * 10**9, "h": 3600 * 10**9, "m": 60 * 10**9}
NANOSECONDS |= {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_TIMES_OF_32_BITS = ("date[D]", "time[s]", "time[ms]")
# Stand in for sizes that only reading can tell.
_GUESSED_STRING_BYTES = 32
_GUESSED_LIST_LENGTH = 8


@dataclasses.dataclass(frozen=True)
class Leaf:
    """The values at one path through a row's structs.

    `kind` is NumPy's name for a number; "string" or "binary"; "null" if no value has shown the
    type; or "date", "time", "timestamp" or "duration" with a unit, as in "timestamp[ms]". In
    a leaf that was asked for, a space and a `pattern` may follow.
    """

    path: Path
    kind: str
    #: The lists around a value, outermost first: a fixed size, or None.
    levels: tuple[int | None, ...] = ()
    zone: str = ""
    #: Another name that it answers to.
    alias: str = ""
    #: Why it cannot be read. Unless `blocking`, it is then left out of "all columns".
    problem: str = ""
    blocking: bool = False
    #: Why it reads as text, if that may surprise.
    note: str = ""

    @property
    def name(self) -> str:
        return ".".join(self.path)

    @property
    def unit(self) -> str:
        return self.kind.partition("[")[2].partition("]")[0]

    @property
    def family(self) -> str:
        return self.kind.partition("[")[0]

    @property
    def pattern(self) -> str:
        """How a time is spelled as text, for `strptime`; empty if it has the year first."""
        return self.kind.partition("] ")[2]

    @property
    def is_text(self) -> bool:
        return self.kind in ("string", "binary")

    @property
    def dtype(self) -> str:
        if self.unit:
            return "int32" if self.kind in _TIMES_OF_32_BITS else "int64"
        return {"binary": "string", "null": "float64"}.get(self.kind, self.kind)

    @property
    def ragged_rank(self) -> int:
        return max((i + 1 for i, size in enumerate(self.levels) if size is None), default=0)

    @property
    def shape(self) -> tuple[int, ...]:
        """The dense axes, which lie inside the ragged ones."""
        return tuple(size or 0 for size in self.levels[self.ragged_rank :])

    @property
    def type(self) -> str:
        sizes = ", ".join("?" if size is None else str(size) for size in self.levels)
        zone = f" {self.zone}" if self.zone else ""
        return f"{self.kind}{zone}" + (f" lists [{sizes}]" if sizes else "")

    @property
    def row_bytes(self) -> int:
        size = _GUESSED_STRING_BYTES if self.is_text else np.dtype(self.dtype).itemsize
        return size * math.prod(_GUESSED_LIST_LENGTH if n is None else n for n in self.levels)

    def field(self, name: str) -> Field:
        return Field(name, self.dtype, self.shape, self.ragged_rank)

    def but(self, **changes: object) -> Leaf:
        return dataclasses.replace(self, **changes)  # type: ignore[arg-type]


def unreadable(path: Path, problem: str, blocking: bool = False) -> Leaf:
    return Leaf(path, "null", problem=problem, blocking=blocking)


def unify(schemas: Iterable[tuple[str, Sequence[Leaf]]], untyped: bool = False) -> list[Leaf]:
    """The leaves that hold every value of several named schemas, in order of first appearance.

    With `untyped`, the data can be read again as another type: what disagrees becomes text, and a
    single value may become a list of one.
    """
    merged: dict[Path, Leaf] = {}
    origin: dict[Path, str] = {}
    for name, leaves in schemas:
        for leaf in leaves:
            known = merged.get(leaf.path)
            if known is None or (leaf.problem and not known.problem):
                merged[leaf.path], origin[leaf.path] = leaf, name
            elif known != leaf and not known.problem:
                both = _common(known, leaf, untyped)
                if both is None:
                    clash = f"is {known.type} in {origin[leaf.path]} but {leaf.type} in {name}"
                    both = unreadable(leaf.path, f"{clash}, and no type holds both", True)
                elif both.type != known.type:
                    origin[leaf.path] = name
                merged[leaf.path] = both
    for path in list(merged):
        for outer in (path[:depth] for depth in range(1, len(path))):
            if path in merged and (leaf := merged.get(outer)):  # type: ignore[assignment]
                if leaf.kind == "null" and not leaf.problem:
                    del merged[outer]
                else:
                    clash = f"is {leaf.type} in {origin[outer]} but a struct in {origin[path]}"
                    merged[outer] = leaf if leaf.problem else unreadable(outer, clash, True)
                    del merged[path]
    return list(merged.values())


def _common(a: Leaf, b: Leaf, untyped: bool) -> Leaf | None:
    for blank, other in ((a, b), (b, a)):
        if blank.kind == "null" and len(blank.levels) <= len(other.levels):
            return other
    if len(a.levels) == len(b.levels):
        levels = tuple(m if m == n else None for m, n in zip(a.levels, b.levels, strict=True))
    elif untyped and {a.levels, b.levels} == {(), (None,)}:
        levels = (None,)
    else:
        return None
    kind = _common_kind(a, b) or ("string" if untyped else None)
    return None if kind is None else a.but(kind=kind, levels=levels, note=a.note or b.note)


def _common_kind(a: Leaf, b: Leaf) -> str | None:
    if bool(a.zone) != bool(b.zone):
        return None
    if a.kind == b.kind or "null" in (a.kind, b.kind):
        return b.kind if a.kind == "null" else a.kind
    if a.is_text or b.is_text:
        return "binary" if a.is_text and b.is_text else None
    if a.unit or b.unit:
        if a.family != b.family or not {a.unit, b.unit} <= NANOSECONDS.keys():
            return None
        return min(a, b, key=lambda leaf: NANOSECONDS[leaf.unit]).kind
    kinds = {np.dtype(a.kind).kind, np.dtype(b.kind).kind}
    both = np.promote_types(a.kind, b.kind)
    # Not every int64 is a float64, so each value is checked as it is converted.
    return None if "b" in kinds or (kinds == {"i", "u"} and both.kind == "f") else both.name


def named(leaves: Sequence[Leaf], name: str | int) -> list[tuple[Path, Leaf]]:
    """The leaves that a name or position stands for, each with its path below that name."""
    tops = list(dict.fromkeys(leaf.path[0] for leaf in leaves))
    if isinstance(name, int):
        if not 0 <= name < len(tops):
            raise ValueError(f"there is no column {name}: its {len(tops)} columns count from 0.")
        name = tops[name]
    found = [(leaf.path[1:], leaf) for leaf in leaves if leaf.path[0] == name]
    found = found or [
        (leaf.path[depth:], leaf)
        for leaf in leaves
        for depth in range(1, len(leaf.path) + 1)
        if name in (".".join(leaf.path[:depth]), "/".join(leaf.path[:depth]))
        or name == "/".join(("", *leaf.path[:depth]))
        or (leaf.alias and name == leaf.alias and depth == len(leaf.path))
    ]
    if not found:
        close = difflib.get_close_matches(name, [leaf.name for leaf in leaves], 1)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        raise ValueError(f"there is no column {name!r}.{hint} The columns are {tops!r:.2000}.")
    return found


def refuse(leaf: Leaf) -> ValueError:
    return ValueError(f"column {leaf.name!r} {leaf.problem}. To leave it out, pass columns=.")
