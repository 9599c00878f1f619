"""The library's errors advise Python arguments. A command has to advise its own flags."""

from __future__ import annotations

import ast
import re
import shlex

import click

# An argument stands alone, with no value or with a literal one. So `split=train/0.csv` and
# `?format=csv`, which are parts of names, are left as they are.
_LITERAL = r"""'[^']*'|"[^"]*"|True|False|None|\d+|\{[^{}]*\}|\[[^][]*\]|\.\.\."""
_ARGUMENT = re.compile(rf"(?<![^\s(`])(\w+)=({_LITERAL})?(?=[\s,;:)`]|\.(?:\s|$)|$)")
_FLAGS = {"dtypes": "--dtype", "on_bad_file": "--skip-bad-files"}


def in_flags(message: str, command: click.Command | None) -> str:
    """Rewrites each argument for which the command has a flag, as `--flag` or `-o name=value`."""
    flags = {flag: each for each in (command.params if command else ()) for flag in each.opts}

    def rewrite(found: re.Match[str]) -> str:
        name, value = found[1], _plain_value(found[2])
        flag = _FLAGS.get(name) or "--" + name.replace("_", "-")
        if flag in flags:
            takes_value = value and not getattr(flags[flag], "is_flag", False)
            return f"{flag} {shlex.quote(value)}" if takes_value else flag
        if "-o" in flags and name in _format_options():
            return f"-o {shlex.quote(f'{name}={value}') if value else f'{name}=...'}"
        return found[0]

    return _ARGUMENT.sub(rewrite, message)


def _plain_value(literal: str | None) -> str:
    """What a user would type for it. Empty for a value that only stands for one."""
    try:
        value = ast.literal_eval(literal or "...")
    except (ValueError, SyntaxError):
        return ""
    return str(value) if isinstance(value, str | int) else ""


def _format_options() -> set[str]:
    from tensorflow_io.python.sources.files import detection

    return {name for format in detection.FORMATS for name in detection.options_of(format)}
