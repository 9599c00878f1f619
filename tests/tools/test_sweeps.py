"""Which cases of a sweep run."""

import re
import subprocess
import sys

import pytest

from tests.support import processes

TESTS = """
import pytest

@pytest.mark.sweep(every=2)
@pytest.mark.parametrize(("way", "number"), [("x", 1), ("y", 2)], ids=["x", "y"])
@pytest.mark.parametrize("source", "abc")
def test_swept(source, way, number): ...

@pytest.mark.parametrize("source", "def")
def test_whole(source): ...
"""
SAMPLE = {"a-x", "b-y", "c-x"}
ALL = {f"{source}-{way}" for source in "abc" for way in "xy"} | set("def")


@pytest.mark.parametrize(
    ("arguments", "cases"),
    [
        ([], SAMPLE | set("def")),
        (["--every=1"], ALL),
        (["test_it.py"], ALL),
        (["--every=2", "test_it.py"], SAMPLE | set("df")),
    ],
)
def test_the_cases(tmp_path, arguments, cases):
    (tmp_path / "test_it.py").write_text(TESTS)
    command = [sys.executable, "-m", "pytest", "-p", "tests.support.sweeps", "--co", "-q"]
    environment = processes.child_environment(PYTEST_ADDOPTS="", PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    listed = subprocess.check_output(command + arguments, cwd=tmp_path, env=environment, text=True)
    assert set(re.findall(r"\[(.*)\]", listed)) == cases
