"""Compares this library with tensorflow-io 0.37.1 on every name that needs no server.

    .venv/bin/python -m tools.differential [--match REGEX] [--old-python PATH]

It fails on a difference that docs/migrating.md does not list, and on a listed one that is gone.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from tools.differential import Call, all_calls, inputs, uncovered
from tools.differential.compare import difference

ROOT = Path(__file__).resolve().parents[2]
_OLD = ["tensorflow-io==0.37.1", "tensorflow-cpu==2.16.2", "pyarrow<21", "pandas<3", "pyyaml"]
_QUIET = {"TF_CPP_MIN_LOG_LEVEL": "3", "AWS_EC2_METADATA_DISABLED": "true", "NO_GCE_CHECK": "true"}


def install_old() -> str:
    if sys.version_info >= (3, 13):
        sys.exit("TensorFlow 2.16 needs Python 3.12 or older. Use one, or pass --old-python.")
    python = ROOT / ".cache" / "differential" / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", python.parents[1]], check=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", *_OLD], check=True)
    return str(python)


def results(python: str, path: str, numbers: list[int], folder: Path) -> list[Any]:
    (output := folder / "results").write_text("")
    done = subprocess.run(
        [python, Path(__file__).with_name("child.py"), output, *map(str, numbers)],
        env={**os.environ, **_QUIET, "PYTHONPATH": path},
        cwd=folder,
        capture_output=True,
    )
    if done.returncode:
        sys.exit(done.stderr.decode(errors="replace")[-2000:])
    return list(map(json.loads, output.read_text().splitlines()))


def verdict(call: Call, old: Any, ours: Any, page: str) -> tuple[str, str]:
    if isinstance(ours, dict) and "failed" in ours:
        return "WRONG", f"ours fails with {ours['failed']}"
    found = difference(old, ours, call.tolerance)
    if not call.differs:
        return ("WRONG", found) if found else ("same", "")
    if call.differs not in page:
        return "WRONG", f"docs/migrating.md does not say {call.differs!r}"
    return ("listed", found) if found else ("WRONG", "it is listed as different, but is the same")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--match", default="", help="a regular expression for the titles of calls")
    parser.add_argument(
        "--old-python", help=f"one that has {', '.join(_OLD)}; by default it is made"
    )
    options, calls = parser.parse_args(), all_calls()
    if missing := uncovered(calls):
        sys.exit(f"No call reaches {', '.join(missing)}.")
    numbers = [i for i, call in enumerate(calls) if re.search(options.match, call.title)]
    if not (calls := [calls[number] for number in numbers]):
        parser.error(f"no title matches {options.match!r}")
    with tempfile.TemporaryDirectory() as scratch:
        inputs.write(folder := Path(scratch))
        old = results(os.path.abspath(options.old_python or install_old()), "", numbers, folder)
        ours = results(sys.executable, str(ROOT), numbers, folder)
    page, counts = (
        (ROOT / "docs" / "migrating.md").read_text(),
        {"same": 0, "listed": 0, "WRONG": 0},
    )
    for call, one, other in zip(calls, old, ours, strict=True):
        kind, detail = verdict(call, one, other, page)
        counts[kind] += 1
        if detail:
            print(f"{kind:7}{call.title}: {' '.join(detail.split()):.300}")
    print(f"{len(calls)} calls:", ", ".join(f"{count} {kind}" for kind, count in counts.items()))
    return 1 if counts["WRONG"] else 0


if __name__ == "__main__":
    sys.exit(main())
