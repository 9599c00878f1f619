from __future__ import annotations

import difflib
import importlib.util
import os
import platform
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from inspect import getmodulename
from pathlib import Path
from typing import Any

import click

import tensorflow_io
from tensorflow_io.python import extras
from tensorflow_io.python.storage import native_reads

_PACKAGE = Path(tensorflow_io.__file__).parent
_PROBE_SECONDS = 300
_TENSORFLOW = "import tensorflow; print(tensorflow.__version__)"
_LIBRARY = "from tensorflow_io.python.ops import library; print(library.path)"


@click.command("doctor")
@click.option("--strict", is_flag=True, help="Fail also if TensorFlow or a connector is missing.")
def command(strict: bool) -> None:
    """Show versions, and the state of the native library and of each connector.

    Fails if something is installed but does not work.

    Example: tfio doctor
    """
    _row("tensorflow-io", "ok", f"{tensorflow_io.__version__} in {_PACKAGE}")
    _row("Python", "ok", f"{platform.python_version()} on {platform.platform()}")
    connectors = extras.connectors()
    needed = dict.fromkeys(each for requirements in connectors.values() for each in requirements)
    _row("Fast reads", *_fast_reads())
    click.echo("\nImporting TensorFlow and each connector, which can take a minute.")
    pool = ThreadPoolExecutor(min(4, os.cpu_count() or 1))
    try:
        core = pool.submit(_tensorflow)
        found = {each: pool.submit(_package, each) for each in needed}
        states = {_row(*row) for row in core.result()}
        click.echo("\nConnectors. Run the commands in a clone of the tensorflow-io repository.")
        for extra, requirements in connectors.items():
            states.add(_connector_row(extra, [found[each].result() for each in requirements]))
    finally:
        pool.shutdown(cancel_futures=True)
    if "broken" in states or (strict and "missing" in states):
        raise click.exceptions.Exit(1)


def _connector_row(extra: str, results: list[tuple[str, str]]) -> str:
    if not (problems := [result for result in results if result[0] != "ok"]):
        return _row(extra, "ok", ", ".join(detail for _, detail in results))
    state, details = min(state for state, _ in problems), "; ".join(x for _, x in problems)
    return _row(extra, state, f"{details}. Run: {extras.install_command(extra)}")


def _fast_reads() -> tuple[str, str]:
    counts = native_reads.recorded_fallbacks()
    if not counts:
        return "ok", "no read from an object store has fallen back from obstore"
    causes = ", ".join(f"{count} times {cause}" for cause, count in counts.most_common(3))
    return "slow", (
        f"{counts.total()} reads failed in obstore and went by Python's slower sockets ({causes}). "
        "A few are normal. `tfio cache --clear` resets the count."
    )


def _row(name: str, state: str, detail: str) -> str:
    click.echo(f"{name:15}{state:9}{detail}")
    return state


def _probe(code: str) -> tuple[list[str], str | None]:
    """What the code printed, and why it failed. In a child, since an import can crash."""
    path = [str(_PACKAGE.parent), *filter(None, sys.path)]
    try:
        child = subprocess.run(
            [sys.executable, "-u", "-c", f"import sys; sys.path[:] = {path!r}; {code}"],
            env={**os.environ, "MLFLOW_DISABLE_TELEMETRY": "true"},
            capture_output=True,
            errors="replace",
            timeout=_PROBE_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return [], f"no answer in {_PROBE_SECONDS} s"
    lines, last = child.stdout.splitlines(), child.stderr.strip().rpartition("\n")[2]
    if child.returncode < 0:
        return lines, f"Python was ended by signal {-child.returncode}"
    return lines, (last.rstrip(".") or f"status {child.returncode}") if child.returncode else None


def _tensorflow() -> list[tuple[str, str, str]]:
    unloaded = ("Native library", "missing", "It needs TensorFlow.")
    if importlib.util.find_spec("tensorflow") is None:
        return [("TensorFlow", "missing", "Run: pip install tensorflow"), unloaded]
    lines, failure = _probe(f"{_TENSORFLOW}; {_LIBRARY}")
    if not lines:
        return [("TensorFlow", "broken", f"{failure}. Reinstall TensorFlow."), unloaded]
    library = ("broken", failure) if failure else ("ok", f"loaded from {lines[-1]}")
    return [("TensorFlow", "ok", lines[0]), ("Native library", *library)]


def _package(requirement: Any) -> tuple[str, str]:
    try:
        installed = metadata.distribution(requirement.name)
    except metadata.PackageNotFoundError:
        return "missing", f"{requirement.name} is not installed"
    named = f"{requirement.name} {installed.version}"
    if not requirement.specifier.contains(installed.version, prereleases=True):
        return "missing", f"{named} is not {requirement.specifier}"
    failure = _probe(f"__import__({_module_of(installed)!r})")[1]
    return ("broken", f"{named} does not import: {failure}") if failure else ("ok", named)


def _module_of(installed: metadata.Distribution) -> str:
    """The outermost package or module in a distribution whose name is most like its own."""
    files = installed.files or ()
    folders = {file.parent for file in files if file.name == "__init__.py"}
    names = [".".join(each.parts) for each in folders if folders.isdisjoint(each.parents)]
    names += filter(None, (getmodulename(file.name) for file in files if len(file.parts) == 1))
    spellings = {name.lower(): name for name in names}
    wanted = installed.metadata["Name"].lower()
    best = difflib.get_close_matches(wanted.replace("-", "."), spellings, 1, 0)
    return spellings[best[0]] if best else wanted.replace("-", "_")
