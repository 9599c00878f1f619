import sys
import types

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import tensorflow_io as tfio
from tensorflow_io.python.cli import inspect
from tensorflow_io.python.sources.images import sheets
from tests.decoding.test_pipelines import table
from tests.decoding.test_sound_and_text import tone
from tests.support.docs import run_examples
from tests.support.resuming import listed


@pytest.fixture(autouse=True)
def captions(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found, grid = [], sheets.grid
    monkeypatch.setattr(sheets, "grid", lambda x: (found.extend(y for _, y in x), grid(x))[1])
    return found


def test_pictures_and_their_classes(photos, captions):
    def build():
        files = tfio.IODataset.from_image_files(photos, (24, 32), labels=True, dtype="float32")
        return files.global_shuffle(1).batch(3)

    batches, wanted = build(), listed(build())
    batches.show("sheet.png", count=4)
    assert captions == [[batches.class_names[n]] for n in (wanted[0][1] + wanted[1][1])[:4]]
    sheet = np.asarray(Image.open("sheet.png"))
    middle = sheets.MARGIN + sheets.SIDE // 2
    assert (
        sheet[middle, middle + 3].tolist()
        == np.rint(np.array(wanted[0][0][0][12][16]) * 255).tolist()
    )
    assert sheet[sheets.MARGIN + sheets.SIDE :][:14].min() < 128, "the caption is written"
    assert listed(batches) == wanted, "it uses up no epoch"


def test_a_waveform_in_a_notebook(tmp_path, monkeypatch):
    (tmp_path / "a.flac").write_bytes(tone(8000))
    shown = []
    shell, display = types.SimpleNamespace(kernel=1), types.SimpleNamespace(display=shown.append)
    notebook = types.SimpleNamespace(get_ipython=lambda: shell, display=display)
    clips = tfio.IODataset.from_audio_files(tmp_path)
    monkeypatch.setitem(sys.modules, "IPython", notebook)
    clips.show()
    heights = (np.asarray(shown[0])[..., 0] == 31).sum(0)
    assert abs(heights.max() - sheets.SIDE / 2) < 4


def test_nothing_to_show(tmp_path):
    with pytest.raises(ValueError, match="no picture or sound"):
        tfio.read(table(tmp_path / "t.parquet"), columns=["id"]).show()


def test_the_command(tmp_path, photos, captions):
    (tmp_path / "list.csv").write_text("file,kind\nphotos/dog/20.jpg,dog\n")
    for url in (table(tmp_path / "t.parquet"), "list.csv", photos / "eel"):
        result = CliRunner().invoke(inspect.command, [str(url), "-n", "1", "--plot"])
        assert result.output == "Wrote samples.png\n", result.exception
    assert captions == [["id: 0"], ["kind: dog"], ["eel"]]
    assert Image.open("samples.png").width > sheets.SIDE


def test_the_manual(tmp_path):
    run_examples("docs/decoding.md")
    assert (tmp_path / "photos.png").exists()
