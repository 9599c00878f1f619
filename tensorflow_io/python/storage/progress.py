"""A progress bar that shows only on a terminal."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Iterator

Advance = Callable[[int], object]


@contextlib.contextmanager
def progress_bar(
    label: str, total: int | None, *, enabled: bool = True, unit: str = "B"
) -> Iterator[Advance]:
    """Yields a function to call with each count of bytes, or of other units, that are done."""
    if not (enabled and getattr(sys.stderr, "isatty", bool)()):
        yield lambda _: None
        return
    import tqdm

    scale = {"unit": unit, "unit_scale": True, "unit_divisor": 1024 if unit == "B" else 1000}
    with tqdm.tqdm(desc=label, total=total, **scale) as bar:
        yield bar.update
