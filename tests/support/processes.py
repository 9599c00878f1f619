"""Runs Python code in a fresh interpreter."""

import os
import pathlib
import subprocess
import sys
import textwrap

import tensorflow_io

REPOSITORY = pathlib.Path(__file__).resolve().parents[2]


def child_environment(**variables):
    """The environment in which a child imports the same `tensorflow_io` and `tests` as we do."""
    roots = [str(pathlib.Path(tensorflow_io.__file__).parents[1]), str(REPOSITORY)]
    roots.append(str(REPOSITORY / "tests" / "support" / "startup"))
    return {**os.environ, "PYTHONPATH": os.pathsep.join(roots), **variables}


def python_command(code, *args):
    return [sys.executable, "-c", textwrap.dedent(code), *map(str, args)]


def start_python(code, *args, **variables):
    return subprocess.Popen(
        python_command(code, *args),
        env=child_environment(**variables),
        cwd=REPOSITORY / "tests" / "support",
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(child, timeout=120):
    """Waits for a child, and returns its (stdout, stderr). One that hangs is killed."""
    try:
        return child.communicate(timeout=timeout)
    except subprocess.TimeoutExpired:
        child.kill()
        raise AssertionError(f"still running after {timeout} s: {child.communicate()}") from None


def run_python(code, *args, timeout=120, **variables):
    """Runs `code` to a clean exit, and returns what it printed."""
    child = start_python(code, *args, **variables)
    out, err = finish(child, timeout)
    assert child.returncode == 0, f"exit status {child.returncode}\n{out}\n{err}"
    return out
