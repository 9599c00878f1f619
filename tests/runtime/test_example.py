import re

import pytest

from tests.support import processes
from tests.support.http_server import HttpServer
from tools.servers import install

EXAMPLE = processes.REPOSITORY / "examples" / "mnist.py"
CODE = f"import runpy; runpy.run_path({str(EXAMPLE)!r}, None, '__main__')"


def accuracy(output):
    return float(re.search(r"Test accuracy: ([\d.]+)%", output)[1])


def test_with_no_argument_it_trains_on_generated_digits():
    output = processes.run_python(CODE)
    assert "generated, not the real MNIST" in output and "vectorized" in output
    assert accuracy(output) > 80


def test_it_learns_fashion_mnist_over_http():
    if not install.is_available("fashion-mnist"):
        pytest.skip(install.why_missing("fashion-mnist"))
    with HttpServer(folder=install.fashion_mnist()) as server:
        assert accuracy(processes.run_python(CODE, server.url())) > 78
        assert len(server.requests) == 4


def test_a_wrong_folder_ends_with_a_plain_message(tmp_path):
    child = processes.start_python(CODE, tmp_path)
    _, errors = processes.finish(child)
    assert child.returncode == 1 and "Traceback" not in errors
    assert f"{tmp_path}/train-images-idx3-ubyte.gz: No such file" in errors
