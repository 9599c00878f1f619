import re
import runpy

import pytest

from tests.support.docs import run_examples
from tests.support.processes import REPOSITORY

pytest.importorskip("av")


def test_the_docs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run_examples("docs/video.md")["first_second"].shape == (16000, 1)


def test_the_video_clips_example(capsys):
    runpy.run_path(str(REPOSITORY / "examples/video_clips.py"))["main"]([])
    assert float(re.search(r"Held-out accuracy: (\S+)", capsys.readouterr().out)[1]) > 0.8
