"""A progress bar that shows only on a terminal."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Iterator

Advance = Callable[[int], object]


@contextlib.contextmanager
def progress_bar(label: str, total: int | None, *, enabled: bool = True) -> Iterator[Advance]:
    """Yields a function to call with each count of bytes moved."""
    if not (enabled and getattr(sys.stderr, "isatty", bool)()):
        yield lambda _: None
        return
    import tqdm

    with tqdm.tqdm(desc=label, total=total, unit="B", unit_scale=True, unit_divisor=1024) as bar:
        yield bar.update
