"""`tfio doctor`, on this installation and on ones that are damaged on purpose."""

import re
from importlib import metadata
from importlib.util import find_spec

import tensorflow as tf

from tensorflow_io.python import extras
from tensorflow_io.python.cli.doctor import _module_of
from tests.support.processes import REPOSITORY, finish, start_python

ONLY = """
    import sys
    from packaging.requirements import Requirement
    from tensorflow_io.python import cli, extras
    sys.path.insert(0, sys.argv[1])
    extras.connectors = lambda: {name: [Requirement(name + ">=2")] for name in sys.argv[2].split()}
    if sys.argv[3] == "hidden":
        sys.modules["tensorflow"] = None
    cli.main(["doctor", *sys.argv[4:]])
"""


def doctor(folder, connectors, tensorflow, *flags, **variables):
    child = start_python(ONLY, folder, connectors, tensorflow, *flags, **variables)
    out, err = finish(child, 300)
    assert not err
    rows = re.findall(r"^(.{15})(ok|missing|broken) +(.*)", out, re.M)
    return child.returncode, {name.strip(): (state, detail) for name, state, detail in rows}


def fake_package(folder, name, version, code=""):
    files = {
        f"py{name}/__init__.py": code,
        "docs/__init__.py": "raise ImportError",
        f"{name}-{version}.dist-info/METADATA": f"Name: {name}\nVersion: {version}\n",
    }
    files[f"{name}-{version}.dist-info/RECORD"] = "".join(f"{path},,\n" for path in files)
    for path, text in files.items():
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_text(text)


def test_every_extra_that_the_code_asks_for_is_listed():
    connectors = extras.connectors()
    text = "".join(path.read_text() for path in (REPOSITORY / "tensorflow_io").rglob("*.py"))
    assert {"audio", "kafka", *re.findall(r'require\("[\w.]+", "(\w+)"\)', text)} <= set(connectors)
    assert {"fastavro", "pyarrow"} <= {each.name for each in connectors["avro"]}
    assert not {"all", "test", "tensorflow"} & set(connectors)


def test_the_module_of_each_connector_is_found():
    for requirement in {each for group in extras.connectors().values() for each in group}:
        assert find_spec(_module_of(metadata.distribution(requirement.name))), requirement
    assert _module_of(metadata.distribution("soundfile")) == "soundfile"
    assert _module_of(metadata.distribution("openexr")) == "OpenEXR"


def test_a_working_installation(tmp_path):
    status, rows = doctor(tmp_path, "urllib3", "", "--strict")
    assert status == 0
    assert rows["TensorFlow"] == ("ok", tf.__version__)
    assert re.fullmatch(r"loaded from /.*libtensorflow_io\.so", rows["Native library"][1])
    assert rows["urllib3"] == ("ok", f"urllib3 {metadata.version('urllib3')}")


def test_what_is_missing_fails_only_if_strict(tmp_path):
    fake_package(tmp_path, "aged", "1.0")
    status, rows = doctor(tmp_path, "absent aged", "hidden")
    assert status == 0 and doctor(tmp_path, "", "hidden", "--strict")[0] == 1
    assert rows["TensorFlow"] == ("missing", "Run: pip install tensorflow")
    assert rows["absent"] == ("missing", 'absent is not installed. Run: pip install ".[absent]"')
    assert rows["aged"] == ("missing", 'aged 1.0 is not >=2. Run: pip install ".[aged]"')


def test_what_is_broken_says_why(tmp_path):
    fake_package(tmp_path, "failing", "2.0", "raise ImportError('needs NumPy 9')")
    fake_package(tmp_path, "crashing", "2.0", "import os; os.kill(os.getpid(), 9)")
    (library := tmp_path / "bad.so").write_text("no library")
    status, rows = doctor(tmp_path, "failing crashing", "", TFIO_LIBRARY=str(library))
    assert status == 1
    assert {rows[name][0] for name in ("failing", "crashing", "Native library")} == {"broken"}
    assert "needs NumPy 9" in rows["failing"][1] and "signal 9" in rows["crashing"][1]
    assert f"{library} did not load" in rows["Native library"][1]
