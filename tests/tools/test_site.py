import subprocess
import sys

import pytest

import tensorflow_io as tfio
from tests.support.docs import run_examples
from tests.support.processes import REPOSITORY


def test_the_site_builds_in_strict_mode_with_its_reference(tmp_path):
    pytest.importorskip("mkdocstrings")
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path]
    done = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    page = (tmp_path / "reference/index.html").read_text()
    factories = [f"IODataset.{name}" for name in dir(tfio.IODataset) if name.startswith("from_")]
    stock = {f"IODataset.from_{name}" for name in ("generator", "tensors", "tensor_slices")}
    names = {*tfio.__all__, *factories, "IODataset.global_shuffle"} - stock
    assert [name for name in names if f'id="tensorflow_io.{name}"' not in page] == []
    # Markdown would take the prompts of an example for quotations.
    assert "&gt;&gt;&gt;" in page and "<blockquote>" not in page


def test_the_first_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found = run_examples("docs/index.md")
    assert (found["features"]["x"] % 2 == found["labels"]).numpy().all()
