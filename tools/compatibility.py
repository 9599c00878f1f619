"""Tries one wheel on each Python and TensorFlow, and rewrites the table in docs/install.md.

tools/wheel.sh && python -m tools.compatibility

It needs uv, which finds or fetches each Python. Every pair gets a new environment, in which
tools/smoke.py runs. With --dry, --python or --tensorflow, the docs are left alone.
"""

from __future__ import annotations

import argparse
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs" / "install.md"
PYTHONS = ["3.10", "3.11", "3.12", "3.13", "3.14"]
TENSORFLOWS = ["2.16", "2.17", "2.18", "2.19", "2.20", "2.21", "2.22"]
UV = shutil.which("uv") or ROOT / ".cache" / "uv" / "bin" / "uv"
PACKAGE = "tensorflow-cpu" if platform.machine() == "x86_64" else "tensorflow"
ABSENT, FAILED = "no release", "**fails**"


def run(*command: object, cwd: Path) -> subprocess.CompletedProcess[str]:
    # Our own cache, since all the releases together would fill 30 GB of the user's.
    variables = {**os.environ, "UV_CACHE_DIR": str(cwd / "cache"), "PYTHONPATH": ""}
    words = list(map(str, command))
    return subprocess.run(words, cwd=cwd, env=variables, capture_output=True, text=True)


def interpreter(version: str) -> str:
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    return str(next(pyenv.glob(f"versions/{version}.*/bin/python"), version))


def attempt(wheel: Path, python: str, tensorflow: str, work: Path) -> str:
    folder = work / f"{python}-{tensorflow}"
    install = [UV, "pip", "install", "--python", folder, "--only-binary=:all:"]
    release = f"{PACKAGE}=={tensorflow}.*"
    # These two need NumPy 1, which later pyarrows refuse.
    pins = ["pyarrow<21"] if tensorflow in ("2.16", "2.17") else []
    steps: list[list[object]] = [
        [UV, "venv", "--python", interpreter(python), folder],
        [*install, "--no-deps", release],
        [*install, release, f"{wheel}[arrow,audio]", "fsspec", *pins],
        [folder / "bin" / "python", ROOT / "tools" / "smoke.py"],
    ]
    for step in steps:
        if (done := run(*step, cwd=work)).returncode:
            break
    if not done.returncode and f"{folder}/" in done.stdout:
        result = done.stdout.split()[-1]
    elif step is steps[1] and "No solution found" in done.stderr:
        result = ABSENT
    else:
        result = FAILED
        print(done.stdout[-2000:], done.stderr[-4000:], file=sys.stderr)
    print(f"Python {python}, TensorFlow {tensorflow}: {result}", file=sys.stderr)
    shutil.rmtree(folder, ignore_errors=True)
    return result


def table(wheel: Path, pythons: list[str], rows: dict[str, list[str]]) -> str:
    lines = [["TensorFlow", *(f"Python {each}" for each in pythons)], ["---"] * (len(pythons) + 1)]
    for tensorflow, results in rows.items():
        cells = (each if each in (ABSENT, FAILED) else f"works ({each})" for each in results)
        lines.append([tensorflow, *cells])
    return f"`{wheel.name}`:\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--python", nargs="+", default=PYTHONS)
    parser.add_argument("--tensorflow", nargs="+", default=TENSORFLOWS)
    parser.add_argument("--jobs", type=int, default=2, help="pairs at a time")
    parser.add_argument("--dry", action="store_true", help="only print the table")
    options = parser.parse_args()
    built = next((ROOT / "dist").glob("*manylinux*.whl"), None)
    if built is None:
        sys.exit("There is no wheel in dist/. Run tools/wheel.sh.")

    rows = {}
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(options.jobs) as pool:
        work, wheel = Path(name), Path(shutil.copy(built, name))
        for tensorflow in options.tensorflow:
            jobs = [pool.submit(attempt, wheel, each, tensorflow, work) for each in options.python]
            rows[tensorflow] = [job.result() for job in jobs]
            run(UV, "cache", "clean", PACKAGE, cwd=work)
    print(text := table(built, options.python, rows))
    if not options.dry and (options.python, options.tensorflow) == (PYTHONS, TENSORFLOWS):
        between = r"(?s)(?<=<!-- compatibility -->\n).*(?=<!-- /compatibility -->)"
        PAGE.write_text(re.sub(between, f"{text}\n", PAGE.read_text()))
    results = {each for row in rows.values() for each in row}
    return int(FAILED in results or results == {ABSENT})


if __name__ == "__main__":
    sys.exit(main())
