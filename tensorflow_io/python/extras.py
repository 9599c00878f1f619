"""Optional libraries, imported at first use."""

from __future__ import annotations

import importlib
import sys
from pathlib import Path
from typing import Any

_PROJECT = "tensorflow-io"


def require(module: str, extra: str) -> Any:
    """Imports `module`, or raises an ImportError that names the extra which brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"This needs the package {module.partition('.')[0]!r}, which did not import ({error}). "
            f"In a clone of the tensorflow-io repository, run: {install_command(extra)}"
        ) from error


def install_command(extra: str) -> str:
    return f'pip install ".[{extra}]"'


def connectors() -> dict[str, list[Any]]:
    """For each extra that `all` brings, the `Requirement`s that apply on this machine."""
    from packaging.requirements import Requirement

    declared = [Requirement(text) for text in _declared()]

    def own(extra: str) -> list[Any]:
        marked = (each for each in declared if each.marker and "extra" in str(each.marker))
        return [each for each in marked if each.marker and each.marker.evaluate({"extra": extra})]

    def included(extra: str) -> set[str]:
        names = {name for each in own(extra) if each.name == _PROJECT for name in each.extras}
        return names.union(*map(included, names))

    def packages(extra: str) -> list[Any]:
        found = (each for name in (extra, *sorted(included(extra))) for each in own(name))
        return [Requirement(f"{x.name}{x.specifier}") for x in found if x.name != _PROJECT]

    return {extra: packages(extra) for extra in sorted(included("all"))}


def _declared() -> list[str]:
    """Our requirements, from a clone's pyproject.toml or else from the installed package."""
    from importlib import metadata

    project = Path(__file__).parents[2] / "pyproject.toml"
    if sys.version_info >= (3, 11) and project.is_file():
        import tomllib

        table = tomllib.loads(project.read_text("utf-8")).get("project", {})
        if table.get("name") == _PROJECT:
            return [
                f"{text} {'and' if ';' in text else ';'} extra == '{extra}'"
                for extra, texts in table["optional-dependencies"].items()
                for text in texts
            ]
    return metadata.requires(_PROJECT) or []
