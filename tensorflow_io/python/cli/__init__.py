"""The `tfio` command.

Each public module here is a sub-command of the same name, and holds a click command called
`command`. It is imported only when it runs or when help is listed, so import heavy libraries
inside its function.
"""

from __future__ import annotations

import importlib
import os
import pkgutil
import sys
import warnings
from collections.abc import Sequence
from typing import Any

import click

from tensorflow_io.python.cli import _advice
from tensorflow_io.version import VERSION

#: The sub-command that is running, whose flags an error may advise.
_running: list[click.Command | None] = [None]


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(m.name for m in pkgutil.iter_modules(__path__) if not m.name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command = importlib.import_module(f"{__name__}.{cmd_name}").command
        # click would cut the summary at the edge of the terminal, instead of wrapping it.
        command.short_help = " ".join(command.help.partition("\n\n")[0].split())
        return command

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        name, command, rest = super().resolve_command(ctx, args)
        _running[:] = [command]
        return name, command, rest


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, prog_name="tfio")
def tfio() -> None:
    """Files and datasets on disk, on the web and in cloud stores.

    `tfio COMMAND --help` describes one command.

    Example: tfio inspect clicks.csv
    """


def main(arguments: Sequence[str] | None = None) -> None:
    """Runs the command. What the user can put right is one line on stderr, with no traceback."""
    status = 1
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _advise(f"warning: {message}")
            status = tfio.main(arguments, prog_name="tfio", standalone_mode=False) or 0
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has seen enough, as in `tfio cat URL | head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except click.ClickException as error:
        status = error.exit_code
        if "\nCommands:" in error.format_message():
            error.show()  # Newer releases of click deliver the help of a bare `tfio` this way.
        else:
            _say(error.format_message())
    except click.Abort:
        status = 130
    except (OSError, ValueError, ImportError) as error:
        _advise(str(error))
    sys.exit(status)


def _advise(message: str) -> None:
    _say(_advice.in_flags(message, _running[0]))


def _say(message: str) -> None:
    click.echo(f"tfio: {' '.join(message.splitlines())}", err=True)
