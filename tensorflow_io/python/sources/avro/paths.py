"""The keys of `parse_avro`, such as `guests[gender='male'].name`, as steps through a schema."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Sequence

from tensorflow_io.python.sources.avro.schemas import KINDS, Schema

# The numbers of `Step::Action` in core/records/avro_paths.h.
_FIELD, _EACH, _INDEX, _KEY, _FILTER, _BRANCH = range(6)
_MAX_STEPS = 100

_QUOTED = r"""'[^']*'|"[^"]*\""""
_INSIDE = rf"""(?:{_QUOTED}|[^][='"]|\[(?:{_QUOTED}|\d+)\])+"""
_STEP = re.compile(
    rf"\.?\[(?P<left>{_INSIDE})(?:=(?P<right>{_INSIDE}))?\]|\.(?P<field>[^][.:]+)|:(?P<branch>\w+)"
)
_LITERAL = re.compile(rf"{_QUOTED}|-?\d+|true|false")

Step = tuple[int, Sequence[int], str]


@dataclasses.dataclass(frozen=True)
class Path:
    steps: tuple[Step, ...]
    #: The types that the picked values can have.
    types: tuple[int, ...]

    @property
    def levels(self) -> int:
        return sum(step[0] in (_EACH, _FILTER) for step in self.steps)


class Paths:
    """Compiles paths. A filter refers to its operands by their places in `all`."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.all: list[Path] = []
        self.root = Path((), tuple(schema.branches(0)))

    def add(self, path: Path) -> int:
        self.all.append(path)
        return len(self.all) - 1

    def kinds(self, path: Path) -> set[str]:
        return {self.schema.types[each].kind for each in path.types}

    def follow(self, path: Path, text: str) -> Path:
        text, at = text if text[:1] in ("", "[", ":") else f".{text}", 0
        while at < len(text):
            if not (step := _STEP.match(text, at)):
                raise ValueError(f"is no path from {text[at:]!r} on")
            at = step.end()
            if step["field"]:
                path = self.field(path, step["field"])
            elif step["branch"]:
                path = self._branch(path, step["branch"])
            elif step["right"]:
                path = self._filter(path, step["left"].strip(), step["right"].strip())
            else:
                path = self._subscript(path, step["left"].strip())
        return path

    def field(self, path: Path, name: str) -> Path:
        types = self.schema.types
        records = [each for each in path.types if types[each].kind == "record"]
        places = [(n, types[n].names.index(name)) for n in records if name in types[n].names]
        if not places:
            names = [name for each in records for name in types[each].names]
            found = f"the fields there are {names}" if records else self._found(path)
            raise ValueError(f"names the field {name!r}, but {found}")
        step = (_FIELD, [number for pair in places for number in pair], "")
        return self._then(path, step, [types[record].children[at] for record, at in places])

    def each(self, path: Path) -> Path:
        return self._items(path, (_EACH, (), ""), "array", "map")

    def _subscript(self, path: Path, text: str) -> Path:
        if text == "*":
            return self.each(path)
        if re.fullmatch(r"[0-9]{1,18}", text):
            return self._items(path, (_INDEX, [int(text)], ""), "array")
        if re.fullmatch(_QUOTED, text):
            return self._items(path, (_KEY, (), text[1:-1]), "map")
        raise ValueError(f"has [{text}], which is not [*], [2], ['key'] or [field='value']")

    def _branch(self, path: Path, kind: str) -> Path:
        types = [each for each in path.types if self.schema.types[each].kind == kind]
        if not types:
            raise ValueError(f"asks for the branch :{kind}, but {self._found(path)}")
        return self._then(path, (_BRANCH, [KINDS.index(kind)], ""), types)

    def _filter(self, path: Path, left: str, right: str) -> Path:
        item = Path((), self.each(path).types)
        if _LITERAL.fullmatch(left):
            left, right = right, left
        literal = _LITERAL.fullmatch(right)
        numbers = self._operand(item, left) + ([-1, 0] if literal else self._operand(item, right))
        text = "" if not literal else right[1:-1] if right[0] in "'\"" else right
        return self._items(path, (_FILTER, numbers, text), "array", "map")

    def _operand(self, item: Path, text: str) -> list[int]:
        absolute = text.startswith("@")
        path = self.follow(self.root if absolute else item, text[absolute:])
        if not self.kinds(path) - {"float", "double", "array", "map", "record"}:
            raise ValueError(f"filters on {text!r}, which is not text, an integer or a boolean")
        return [self.add(path), absolute]

    def _items(self, path: Path, step: Step, *kinds: str) -> Path:
        types = [self.schema.types[each] for each in path.types]
        items = [each.children[0] for each in types if each.kind in kinds]
        if not items:
            raise ValueError(
                f"has brackets that need an {' or '.join(kinds)}, but {self._found(path)}"
            )
        return self._then(path, step, items)

    def _then(self, path: Path, step: Step, types: Sequence[int]) -> Path:
        if len(path.steps) == _MAX_STEPS:
            raise ValueError(f"has more than {_MAX_STEPS} steps")
        branches = {branch for each in types for branch in self.schema.branches(each)}
        return Path((*path.steps, step), tuple(sorted(branches)))

    def _found(self, path: Path) -> str:
        return f"the schema has {' or '.join(sorted(self.kinds(path))) or 'null'} there"
