"""What the commands that take URLs share."""

from __future__ import annotations

import datetime
from collections.abc import Iterable

import click

from tensorflow_io.python import storage


def matches(patterns: Iterable[str]) -> list[storage.Stat]:
    """The files and folders that the patterns name. A name that exists is no pattern."""
    found = []
    for pattern in patterns:
        try:
            found.append(storage.stat(pattern))
        except FileNotFoundError:
            if not (entries := storage.glob_entries(pattern)):
                raise
            found += entries
    return found


def show(entry: storage.Stat, long: bool, rounds_size: bool = False) -> None:
    # A key is someone else's text, and must not drive the terminal.
    name = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in storage.redact(entry.url))
    name += "/" if entry.is_dir and not name.endswith("/") else ""
    if long:
        time = datetime.datetime.fromtimestamp(entry.mtime, datetime.timezone.utc)
        date = f"{time:%Y-%m-%dT%H:%M:%SZ}" if entry.mtime else "-"
        size = "-" if entry.is_dir else _rounded(entry.size) if rounds_size else entry.size
        name = f"{size:>12}  {date:20}  {name}"
    click.echo(name)


def _rounded(size: int) -> str:
    power = min(max(size.bit_length() - 1, 0) // 10, 5)
    return f"{size / 1024**power:.1f}{' KMGTP'[power]}" if power else str(size)
