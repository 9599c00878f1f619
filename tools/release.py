"""Builds a released commit, so that tests can run it beside today's code.

python -m tools.release     builds each release, and prints its folder
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from pathlib import Path

import filelock

ROOT = Path(__file__).resolve().parents[1]
#: Programs written for these commits must keep working, and what they stored must keep opening.
RELEASES = ("b63f3bc",)


class NotInHistory(Exception):
    pass


def built(commit: str) -> Path:
    """A folder from which `import tensorflow_io` gives that release. It is built only once."""
    folder = Path(os.environ.get("TFIO_RELEASES_DIR") or ROOT / ".cache" / "releases") / commit
    folder.parent.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(f"{folder}.lock"):
        if not (folder / "tensorflow_io" / "libtensorflow_io.so").exists():
            _unpack(commit, folder)
            # The tests ask what the library stores, not how fast, and this compiles sooner.
            environment = {**os.environ, "CXXFLAGS": "-O0"}
            build = [sys.executable, str(folder / "tools" / "build_native.py")]
            subprocess.run(build, env=environment, check=True)
    return folder


def _unpack(commit: str, folder: Path) -> None:
    command = ["git", "-C", str(ROOT), "archive", commit, "tensorflow_io", "tools/build_native.py"]
    try:
        archive = subprocess.run(command, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        raise NotInHistory(
            f"The release {commit} is not in this copy's git history. Use a full clone."
        ) from None
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)


if __name__ == "__main__":
    for release in RELEASES:
        print(built(release))
