# ruff: noqa: F811 (fixtures are imported)
"""The quickstart and the tutorials run as they stand, and their models learn."""

import ast
import re
import sys
import types

import keras
import numpy as np
import pytest

import tensorflow_io as tfio
from tensorflow_io.python.sources.files import detection
from tests.support.docs import blocks_of, run_examples
from tests.support.processes import REPOSITORY
from tests.support.stores import s3  # noqa: F401


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    keras.utils.set_random_seed(0)
    yield
    # A global seed would change how later tests' random maps are planned.
    keras.utils.clear_session(free_memory=False)
    sys.modules["tensorflow"].random.set_seed(None)


@pytest.mark.parametrize(
    ("page", "score", "low", "high"),
    [
        ("quickstart", "error", 0, 0.04),
        ("tutorials/mnist", "accuracy", 0.85, 1),
        ("tutorials/photos", "accuracy", 0.9, 1),
        ("tutorials/table", "auc", 0.8, 1),
        ("tutorials/speech", "accuracy", 0.9, 1),
        ("tutorials/language", "loss", 0, 1.5),
        ("tutorials/kafka", "accuracy", 0.8, 1),
        ("tutorials/dicom", "accuracy", 0.9, 1),
    ],
)
def test_it_learns_and_prints_what_the_page_shows(capsys, page, score, low, high):
    assert low < run_examples(f"docs/{page}.md")[score] <= high
    printed = capsys.readouterr().out
    assert [text for text in blocks_of(f"docs/{page}.md", "text") if text not in printed] == []


def test_the_crash(s3, capsys):
    run_examples("docs/tutorials/crash.md", replace={"s3://my-bucket": s3.url})
    assert capsys.readouterr().out.count("The machine is gone.") == 2


def test_the_new_format_works_once_it_is_registered(monkeypatch):
    module = types.ModuleType("tensorflow_io.python.sources.formats.sensor")
    vars(module).update(run_examples("docs/new-format.md"))
    monkeypatch.setitem(sys.modules, module.__name__, module)
    (line,) = blocks_of("docs/new-format.md", "text")
    monkeypatch.setitem(detection.FORMATS, *eval(f"{{{line}}}", vars(detection)).popitem())

    data = b"SENS\0" + np.array([(n, n / 2) for n in range(10)], module.RECORD).tobytes()
    with open("readings.sens", "wb") as file:
        file.write(data)
    (batch,) = tfio.read("readings.sens", filter="time >= 7").batch(10)
    assert batch["value"].numpy().tolist() == [3.5, 4, 4.5]


def test_troubleshooting_quotes_messages_that_exist():
    def texts(path):
        if path.suffix == ".cc":
            return [path.read_text()]
        nodes = ast.walk(ast.parse(path.read_text()))
        return [x.value for x in nodes if isinstance(x, ast.Constant) and isinstance(x.value, str)]

    files = [
        path for path in (REPOSITORY / "tensorflow_io").rglob("*") if path.suffix in (".py", ".cc")
    ]
    source = "\n".join(text for path in files for text in texts(path))
    quoted = re.findall(
        r"^\| `(.*?)` \|", (REPOSITORY / "docs/troubleshooting.md").read_text(), re.M
    )
    assert len(quoted) > 15 and [each for each in quoted if each not in source] == []


def test_migrating():
    assert run_examples("docs/migrating.md")["model"].gain == 3
