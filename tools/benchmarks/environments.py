"""The two Python environments of a benchmark: ours, and the old library's."""

from __future__ import annotations

import ast
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FOLDER = ROOT / ".cache" / "benchmarks"

# The last TensorFlow that the old library runs on. It pins NumPy 1, which newer pyarrows refuse.
_SHARED = ["tensorflow-cpu==2.16.2", "pyarrow<21"]
_OLD = ["tensorflow-io==0.37.1"]
_OURS = ["--editable", f"{ROOT}[all]", "matplotlib"]


def python(old: bool) -> str:
    return str(FOLDER / ("old" if old else "ours") / "bin" / "python")


def inside_ours() -> bool:
    return Path(sys.prefix).resolve() == (FOLDER / "ours").resolve()


def install(suites: Sequence[str]) -> str:
    """Makes or updates both environments, and returns the Python of ours."""
    if sys.version_info >= (3, 13):
        sys.exit(
            "TensorFlow 2.16 needs Python 3.12 or older. Run the benchmarks with one of those."
        )
    packages = [*_SHARED, *(package for suite in suites for package in _requirements(suite))]
    for old in (True, False):
        if not Path(python(old)).exists():
            _run(sys.executable, "-m", "venv", str(Path(python(old)).parents[1]))
        if shutil.which("uv"):
            pip = ["uv", "pip", "install", "--quiet", "--compile-bytecode", "-p", python(old)]
        else:
            pip = [python(old), "-m", "pip", "install", "--quiet"]
        _run(*pip, *packages, *(_OLD if old else _OURS))
    _run(sys.executable, str(ROOT / "tools" / "build_native.py"))
    return python(False)


def _requirements(suite: str) -> list[str]:
    # Parsed, not imported: importing the suite may need the very packages that it lists.
    module = ast.parse((Path(__file__).parent / "suites" / f"{suite}.py").read_text())
    for node in module.body:
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value is not None:
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            if ast.unparse(target) == "REQUIREMENTS":
                return ast.literal_eval(node.value)
    return []


def _run(*command: str) -> None:
    if subprocess.run(command).returncode:
        sys.exit(f"This failed: {' '.join(command)}")
