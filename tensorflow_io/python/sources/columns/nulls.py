"""What becomes of nulls, which a tensor cannot hold."""

from __future__ import annotations

import os
import threading
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tensorflow_io.python.sources.base import Block, Field, Strings
from tensorflow_io.python.sources.columns.cells import Cells, objects_of
from tensorflow_io.python.sources.columns.leaves import Leaf, Path, named

MODES = ("fill", "error", "drop", "mask")
MASK_SUFFIX = "_is_null"
#: As `[WATCHED, nulls]`, a block ends with one more mask for each column, for `stats`.
WATCHED = "watched"


def mode_of(nulls: Any, name: Any) -> str:
    """The mode of the column that has this very name."""
    return nulls.get(name, "fill") if isinstance(nulls, Mapping) else nulls


def modes_in(nulls: Any) -> list[Any]:
    return list(nulls.values()) if isinstance(nulls, Mapping) else [nulls]


def checked(nulls: Any) -> Any:
    """`nulls=` as JSON data."""
    if wrong := [mode for mode in modes_in(nulls) if mode not in MODES]:
        raise ValueError(
            f"nulls= is one of {MODES}, or a dict of them by column, not {wrong[0]!r}."
        )
    return dict(nulls) if isinstance(nulls, Mapping) else nulls


def mask_path(path: Path) -> Path:
    return (*path[:-1], path[-1] + MASK_SUFFIX)


def mask_field(field: Field) -> Field:
    """A dense column has a mask for each value, a ragged one for each row."""
    return Field(field.name + MASK_SUFFIX, "bool", () if field.ragged_rank else field.shape)


class NullPolicy:
    """Turns cells into a block.

    Args:
        columns: Each leaf, with the path that it has in an element.
        nulls: One of MODES, or a dict of them by name, for the columns that `fill` does not name.
        fill: What a null becomes, by column name.
    """

    def __init__(
        self, columns: Sequence[tuple[Path, Leaf]], nulls: Any, fill: Mapping[str, Any] | None
    ) -> None:
        self._is_watched = isinstance(nulls, list) and nulls[:1] == [WATCHED]
        nulls = checked(nulls[1] if self._is_watched else nulls)
        self._leaves = [leaf for _, leaf in columns]
        self._modes = {leaf.path: mode_of(nulls, None) for leaf in self._leaves}
        for name, mode in nulls.items() if isinstance(nulls, Mapping) else ():
            self._modes |= {leaf.path: mode for _, leaf in named(self._leaves, name)}
        self.drops = "drop" in modes_in(nulls)
        self._fill = {
            leaf.path: _filler(leaf, value)
            for name, value in (fill or {}).items()
            for _, leaf in named(self._leaves, name)
        }
        self._warned: set[Path] = set()
        self._lock = threading.Lock()
        #: The path in an element of each column of a block.
        self.paths: list[Path] = []
        self.fields: list[Field] = []
        for path, leaf in columns:
            self.paths.append(path)
            self.fields.append(leaf.field(".".join(path)))
            if self._modes[leaf.path] == "mask":
                self.paths.append(mask_path(path))
                self.fields.append(mask_field(self.fields[-1]))
        if len(set(self.paths)) < len(self.paths):
            twice = next(path for path in self.paths if self.paths.count(path) > 1)
            raise ValueError(f"two columns would be called {'.'.join(twice)!r}. Leave one out.")
        if self._is_watched:
            self.fields += [mask_field(leaf.field(".".join(path))) for path, leaf in columns]

    def apply(self, columns: Sequence[Cells], name: str) -> Block:
        """`name` is what a warning calls the data."""
        if self.drops and not (keep := self.keeps(columns)).all():
            columns = [cells.where(keep) for cells in columns]
        if gaps := self._gaps(columns, "error"):
            column = gaps[0][0].name
            raise ValueError(
                f"column {column!r} has a null, and nulls='error'. Pass fill={{{column!r}: ...}} "
                "or nulls='drop', or leave the column out."
            )

        block = []
        for leaf, cells in zip(self._leaves, columns, strict=True):
            mode = self._modes[leaf.path]
            if cells.null_values is not None and leaf.path in self._fill:
                cells = _filled(cells, self._fill[leaf.path])
            elif cells.null_values is not None and mode == "fill" and not self._is_watched:
                self._warn(leaf, name)
            block += [cells.column, _mask(cells)] if mode == "mask" else [cells.column]
        return block + [_mask(cells) for cells in columns if self._is_watched]

    def keeps(self, columns: Sequence[Cells]) -> np.ndarray:
        """Which rows are not dropped."""
        gaps = [rows for _, rows in self._gaps(columns, "drop")]
        return ~np.logical_or.reduce(gaps) if gaps else np.ones(len(columns[0]), bool)

    def _gaps(self, columns: Sequence[Cells], mode: str) -> list[tuple[Leaf, np.ndarray]]:
        return [
            (leaf, cells.null_rows)
            for leaf, cells in zip(self._leaves, columns, strict=True)
            if self._modes[leaf.path] == mode
            and leaf.path not in self._fill
            and cells.null_rows is not None
        ]

    def _warn(self, leaf: Leaf, name: str) -> None:
        # NaN and b"" show for what they are, but 0 and False pass for data.
        with self._lock:
            if leaf.path in self._warned or not leaf.dtype.startswith(("int", "uint", "bool")):
                return
            self._warned.add(leaf.path)
        warnings.warn(
            f"{name}: column {leaf.name!r} has nulls, which read as "
            f"{False if leaf.kind == 'bool' else 0}. Pass fill={{{leaf.name!r}: ...}}, or "
            "nulls='mask', 'drop' or 'error'.",
            stacklevel=1,
        )


def _mask(cells: Cells) -> np.ndarray:
    mask = cells.null_rows if cells.splits else cells.null_values
    shape = len(cells) if cells.splits else cells.values.shape
    return np.zeros(shape, bool) if mask is None else mask


def _filler(leaf: Leaf, value: Any) -> Any:
    if leaf.is_text and isinstance(value, str):
        return os.fsencode(value)
    if not leaf.is_text and isinstance(value, int | float):
        kind = np.dtype(leaf.dtype).kind
        low, high = 0, 1
        if kind in "iu":
            low, high = np.iinfo(leaf.dtype).min, np.iinfo(leaf.dtype).max
        if kind in "fc" or (low <= value <= high and value == int(value)):
            return np.dtype(leaf.dtype).type(value)
    raise ValueError(f"fill= gives {value!r} for column {leaf.name!r}, which holds {leaf.dtype}.")


def _filled(cells: Cells, filler: Any) -> Cells:
    assert cells.null_values is not None
    if not isinstance(cells.values, Strings):
        return cells.but(values=np.where(cells.null_values, filler, cells.values))
    items = objects_of(cells.values)
    items[cells.null_values] = filler
    return cells.but(values=Strings.of(items.ravel().tolist(), items.shape))
