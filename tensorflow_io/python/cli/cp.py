from __future__ import annotations

from collections.abc import Sequence

import click

from tensorflow_io.python import storage
from tensorflow_io.python.cli._matches import matches


@click.command("cp")
@click.argument("sources", nargs=-1, required=True)
@click.argument("destination")
@click.option("-r", "-R", "--recursive", is_flag=True, help="Copy folders too.")
@click.option("-n", "--no-clobber", is_flag=True, help="Fail rather than replace a file.")
@click.option("-q", "--quiet", is_flag=True, help="Show no progress bar.")
def command(
    sources: tuple[str, ...], destination: str, recursive: bool, no_clobber: bool, quiet: bool
) -> None:
    """Copy files within a store or between stores.

    SOURCES go inside DESTINATION if that is a folder or ends in a slash, or if there are several.

    Example: tfio cp clicks.csv s3://my-bucket/backup/
    """
    entries = matches(sources)
    inside = len(entries) > 1 or destination.endswith("/") or storage.isdir(destination)
    plan: dict[str, str] = {}
    for entry in entries:
        shown = storage.redact(entry.url)
        if entry.is_dir and not recursive:
            raise click.ClickException(f"{shown}: is a folder. Add -r to copy it.")
        name = storage.basename(entry.url)
        if inside and name == "..":
            raise click.ClickException(f"{shown}: would land outside of the destination.")
        target = storage.join(destination, name) if inside else destination
        if plan.setdefault(target, entry.url) != entry.url:
            raise click.ClickException(f"{shown}: another source has the same name.")
    folders = {entry.url for entry in entries if entry.is_dir}
    if inside and not folders and not no_clobber and _as_shards(entries, destination, quiet):
        return
    for target, url in plan.items():
        may_replace = url in folders and not no_clobber and storage.isdir(target)
        if may_replace and _as_shards(storage.scan(url), target, quiet):
            continue
        options = {"overwrite": not no_clobber, "recursive": recursive, "progress_bar": not quiet}
        storage.copy(url, target, **options)


def _as_shards(entries: Sequence[storage.Stat], folder: str, quiet: bool) -> bool:
    """Replaces the shards of a table all at once, if that is what copying these would do."""
    from tensorflow_io.python.sources.writing.publishing import copy_over_shards

    return copy_over_shards([entry.url for entry in entries], folder, not quiet)
