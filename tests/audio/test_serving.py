"""The docs' examples, and their SavedModel in a C program with no Python in it."""

import contextlib
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tensorflow_io.python.ops.runtime import library
from tests.audio.media import assert_close, sweep, write_audio
from tests.support.docs import run_examples
from tests.support.processes import REPOSITORY, child_environment

soundfile = pytest.importorskip("soundfile")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Where the docs' Python blocks, and then their shell block, have run."""
    if sys.platform != "linux" or not shutil.which("cc"):
        pytest.skip("the docs' commands are for Linux with a C compiler")
    folder = tmp_path_factory.mktemp("serving")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        run_examples("docs/audio.md")
    (folder / "examples").symlink_to(REPOSITORY / "examples")
    (script,) = re.findall(
        r"^```sh\n(.*?)^```", (REPOSITORY / "docs/audio.md").read_text(), re.M | re.S
    )
    # In a checkout no libsndfile lies beside our library, so lay the two out as pip does.
    (folder / "site/tensorflow_io").mkdir(parents=True)
    installed = shutil.copy(library.path, folder / "site/tensorflow_io")
    with contextlib.suppress(FileNotFoundError):
        shutil.copytree(
            Path(soundfile.__file__).with_name("_soundfile_data"), folder / "site/_soundfile_data"
        )
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["sh", "-ec", script],
        cwd=folder,
        env=child_environment(PATH=path, TFIO_LIBRARY=str(installed)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    (folder / "printed").write_text(done.stdout)
    return folder


def serve(folder, path):
    command = ["./serve_audio", str(folder / "site/tensorflow_io/libtensorflow_io.so"), "model"]
    command += ["serving_default_contents", "PartitionedCall", path]
    return subprocess.run(
        command, cwd=folder, env={"LD_DEBUG": "files"}, capture_output=True, text=True
    )


def test_the_docs_commands(folder):
    want, _ = tfio.audio.decode((folder / "clips/chord/a.mp3").read_bytes(), 16000, 1)
    assert_close(np.loadtxt(folder / "printed"), want[:, 0], 1e-5)


@pytest.mark.parametrize("extension", ["wav", "flac", "ogg"])
def test_a_c_program_decodes_and_resamples(folder, extension):
    done = serve(folder, write_audio(folder / f"a.{extension}", sweep(44100, 1, 44100), 44100))
    assert done.returncode == 0, done.stderr[-2000:]
    got = np.array(done.stdout.split(), "f4")
    assert_close(got[300:-300], sweep(16000, 1)[300:-300, 0], 0.03 if extension == "ogg" else 1e-4)
    loaded = re.findall(r"calling init: (\S+)", done.stderr)
    assert not any("libpython" in each for each in loaded)
    assert any("site/_soundfile_data" in each for each in loaded) == (extension != "wav")


def test_a_format_that_needs_python_says_so(folder):
    done = serve(folder, write_audio(folder / "a.m4a", sweep(4000)))
    assert done.returncode == 1
    assert "runs in Python" in done.stderr


def test_the_keyword_spotting_example(tmp_path, capsys):
    example = runpy.run_path(str(REPOSITORY / "examples/keyword_spotting.py"))
    example["main"](["--export", str(tmp_path / "model")])
    assert float(re.search(r"Held-out accuracy: (\S+)", capsys.readouterr().out)[1]) > 0.8
    t = np.arange(22050)[:, None] / 22050
    rising = write_audio(tmp_path / "up.wav", np.sin(2000 * np.pi * (t + 0.45 * t**2)) / 2, 22050)
    assert np.argmax(tf.saved_model.load(tmp_path / "model").serve(rising.read_bytes())) == 2
