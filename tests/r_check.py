"""Builds, checks and installs the R package, beside the servers that its tests read.

tools/r.sh runs this. A plain `pytest` does not collect it, since it needs R.
"""

import os
import re
import runpy
import subprocess
import sys
import tarfile

import av
import numpy as np
import pytest

import tensorflow_io as tfio
from tests.support.kafka import MockCluster
from tests.support.processes import REPOSITORY
from tests.support.services import kinesis, pubsub  # noqa: F401
from tests.support.stores import s3  # noqa: F401

WORDS = [b"one", b"two", "très".encode()]


@pytest.fixture
def run(tmp_path):
    # An empty repository, so that R does not look for CRAN.
    (tmp_path / "src/contrib").mkdir(parents=True)
    (tmp_path / "src/contrib/PACKAGES").touch()
    (tmp_path / "profile").write_text(f"options(repos = c(CRAN = 'file://{tmp_path}'))\n")
    (tmp_path / "library").mkdir()
    usual = {
        "LC_ALL": "C.UTF-8",
        "PYTHONPATH": REPOSITORY,
        "RETICULATE_PYTHON": sys.executable,
        "R_LIBS": tmp_path / "library",
        "R_PROFILE_USER": tmp_path / "profile",
        "_R_CHECK_TESTS_NLINES_": "0",
    }

    def run(*command, **variables):
        variables = {**os.environ, **usual, **variables}
        done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def write_video(path):
    with av.open(str(path), "w") as file:
        stream = file.add_stream("png", 25, width=32, height=16, pix_fmt="rgb24")
        for shade in range(0, 60, 10):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(np.full((16, 32, 3), shade, "u1"))))
        file.mux(stream.encode())
    return path


def test_r_cmd_check_is_clean(run, tmp_path, kinesis, pubsub, s3):  # noqa: F811
    write_digits = runpy.run_path(str(REPOSITORY / "examples/mnist.py"))["write_digits"]
    write_digits(tmp_path, "train", 8000)
    write_digits(tmp_path, "t10k", 1000)
    run("R", "CMD", "build", REPOSITORY / "R-package", MNIST_URL=tmp_path)
    package = tmp_path / f"tfio_{tfio.__version__}.tar.gz"
    with tarfile.open(package) as archive:
        vignette = archive.extractfile("tfio/inst/doc/mnist.html").read().decode()
        preparing = archive.extractfile("tfio/inst/doc/preparing.html").read().decode()
    for text in ("has 31 days, of which", "has 16 hot days of 32", "is 4 x 16 x 16 x 3"):
        assert text in preparing
    assert float(re.search(r"Test accuracy: ([\d.]+)%", vignette)[1]) > 90

    (stream := kinesis()).put(WORDS, "key")
    (subscription := pubsub()).put(WORDS)
    with MockCluster() as kafka:
        kafka.fill(topic := kafka.new_topic(), WORDS)
        # The vignette has just run, in the build.
        log = run(
            *("R", "CMD", "check", "--no-manual", "--no-vignettes", package),
            TFIO_TEST_BROKERS=kafka.servers,
            TFIO_TEST_TOPIC=topic,
            TFIO_TEST_STREAM=stream.name,
            TFIO_TEST_SUBSCRIPTION=subscription.path,
            TFIO_TEST_BUCKET=s3.url,
            TFIO_TEST_VIDEO=write_video(tmp_path / "shades.mov"),
        )
    assert log.split()[-2:] == ["Status:", "OK"], log
    assert s3.get("verbs/a/bytes") == bytes(range(256))


def test_install_git_and_the_docs(run, tmp_path, s3):  # noqa: F811
    """This installs what is committed."""
    install = "remotes::install_git(commandArgs(TRUE), 'R-package', git='external', upgrade=FALSE)"
    run("Rscript", "-e", install, f"file://{REPOSITORY}")
    origin = run("Rscript", "-e", "cat(tfio:::origin(packageDescription('tfio')))")
    assert (
        origin
        == f"git+file://{REPOSITORY}@{run('git', '-C', REPOSITORY, 'rev-parse', 'HEAD')}"[:-1]
    )

    page = (REPOSITORY / "docs/r.md").read_text()
    blocks = re.findall(r"^```r\n(.*?)^```", page, re.M | re.S)
    code = "".join(block for block in blocks if "install_github" not in block)
    (tmp_path / "docs.R").write_text(code.replace("s3://my-bucket", s3.url))
    run("Rscript", "docs.R")
    assert s3.get("cars.parquet").startswith(b"PAR1")
