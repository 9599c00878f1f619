import gzip
import re

import pytest

from tests.support import idx
from tests.support.docs import run_examples
from tests.support.http_server import HttpServer
from tests.support.processes import REPOSITORY

PUBLIC_URL = "https://storage.googleapis.com/cvdf-datasets/mnist/"


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["train-images-idx3-ubyte.gz", "train-labels-idx1-ubyte.gz"]
    contents = [gzip.compress(idx.encode(array), 1) for array in idx.digits(32_000)]
    with HttpServer(zip(names, contents, strict=True)) as server:
        yield {PUBLIC_URL: server.url()}


def test_readme(mirror):
    assert run_examples("README.md", replace=mirror)["model"].optimizer.iterations == 1000


def test_datasets_page(mirror, capsys):
    run_examples("docs/datasets.md", replace=mirror)
    shown = re.search(r"```text\n(.*?)```", (REPOSITORY / "docs/datasets.md").read_text(), re.S)
    assert shown[1] in capsys.readouterr().out
