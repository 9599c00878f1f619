from __future__ import annotations

import click

from tensorflow_io.python import storage
from tensorflow_io.python.cli._matches import matches, show


@click.command("ls", context_settings={"help_option_names": ["--help"]})
@click.argument("urls", nargs=-1)
@click.option("-l", "--long", is_flag=True, help="Show each size in bytes, and time in UTC.")
@click.option("-h", "--human-readable", is_flag=True, help="With -l, show sizes such as 1.5M.")
@click.option("-r", "-R", "--recursive", is_flag=True, help="List folders within folders too.")
def command(urls: tuple[str, ...], long: bool, human_readable: bool, recursive: bool) -> None:
    """List folders, files or the matches of a glob.

    Example: tfio ls -lh s3://my-bucket
    """
    if human_readable and not (long or recursive or urls):
        # By itself -h asks for help, as it does of every other command.
        return click.echo(click.get_current_context().get_help())
    for url in urls or ["."]:
        for match in matches([url]):
            opened = match.is_dir and (recursive or storage.isdir(url))
            for entry in storage.scan(match.url, recursive=recursive) if opened else [match]:
                show(entry, long, human_readable)
