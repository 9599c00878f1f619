# ruff: noqa: F811 (fixtures are imported)
"""The `tfio` command, as a newcomer meets it."""

import re
import shlex
import shutil
import threading

import click
import h5py
import numpy as np
import pytest

from examples import sample_data
from tensorflow_io.python import cli
from tensorflow_io.python.cli import _advice, doctor
from tests.manual import example_files
from tests.support.stores import s3  # noqa: F401
from tests.tables.test_write import run

COMMANDS = {name: cli.tfio.get_command(None, name) for name in cli.tfio.list_commands(None)}
HOLDS = {
    "speech.wav": "a:0 pcm_s16le, 16000 Hz, 1 channel, 1.00 s",
    "speech.flac": "a:0 flac, 16000 Hz, 1 channel, 1.00 s",
    "speech.mp3": "16000 Hz, 1 channel",
    "clip.mp4": "v:0 h264, frames of [64, 96, 3], 2.40 s",
    "photo.jpg": "JPEG, uint8 [24, 40, 3]",
    "photo.ppm": "PNM, 24 high, 40 wide",
    "scan.tif": "TIFF, uint8 [24, 40, 3]",
    "ct/1.dcm": "CT, [1, 8, 8, 1], from -1024 to -1024",
    "reads.fastq": "1 reads of up to 4 bases",
    "loose.h5": "/weights float32 [3, 2]",
}


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    example_files.write_all(folder := tmp_path_factory.mktemp("files"))
    with h5py.File(folder / "loose.h5", "w") as file:
        file.update(weights=np.ones((3, 2), "f4"), steps=np.arange(5000), name="run")
    return folder


@pytest.fixture(autouse=True)
def folder(originals, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(originals, tmp_path / "files"))
    return tmp_path / "files"


@pytest.mark.parametrize("name", HOLDS)
def test_a_file_that_is_no_table_is_described_and_verified(name, folder, capsys):
    status, out, _ = run(capsys, "inspect", name)
    assert status == 0 and HOLDS[name] in out
    assert run(capsys, "verify", name)[:2] == (0, "OK: 1 files, 1 good, 0 damaged\n")

    whole = (folder / name).read_bytes()
    (folder / name).write_bytes(whole[: len(whole) * 9 // 10])
    status, out, _ = run(capsys, "verify", name)
    assert status == 1 and re.match(f"damaged: .*{name}", out)


def test_a_folder_of_samples_may_hold_notes_and_files_with_no_suffix(folder, capsys):
    shutil.copy("ct/1.dcm", "photos/IM0001")
    (folder / "photos/labels.csv").write_text("file,label\n")
    (folder / "photos/dogs/1.png").write_bytes(b"")
    status, out, _ = run(capsys, "verify", "photos")
    damaged, unchecked, summary = out.splitlines()
    assert status == 1 and "dogs/1.png" in damaged and unchecked.endswith("labels.csv")
    assert summary == "FAILED: 6 files, 4 good, 1 damaged"


def test_a_table_with_a_picture_beside_it_is_no_folder_of_samples(capsys):
    status, out, _ = run(capsys, "verify", "clicks.parquet", "photo.jpg")
    assert status == 1 and "100 good rows" in out


@pytest.mark.parametrize("name", ["t.xlsx", "t.TXT", "t.xml.gz", "t.sqlite"])
def test_convert_makes_no_folder_with_the_name_of_a_file(name, folder, capsys):
    status, _, err = run(capsys, "convert", "clicks.csv", name)
    assert status == 1 and "cannot be written" in err and not (folder / name).exists()
    status, _, err = run(capsys, "convert", "clicks.csv", f"{name.removesuffix('.gz')}/")
    assert status == 0 and "to the folder" in err


def test_convert_to_standard_output(folder, capsys):
    before, asked = set(folder.iterdir()), ["clicks.parquet", "-", "--filter", "age == 18"]
    assert run(capsys, "convert", *asked, "--columns", "age")[1].split() == ['"age"', "18", "18"]
    out = run(capsys, "convert", *asked, "--columns", "age", "--to", "jsonl")[1]
    assert out.replace(" ", "") == '{"age":18}\n' * 2 and set(folder.iterdir()) == before


def test_ls_with_h(folder, capsys):
    (folder / "large").write_bytes(bytes(1536 << 10))
    assert run(capsys, "ls", "-lh", "large")[1].split()[::2] == ["1.5M", "large"]
    assert run(capsys, "ls", "-h")[1] == run(capsys, "ls", "--help")[1]


def test_no_summary_is_cut_off(capsys):
    listed = " ".join(run(capsys, "--help")[1].split())
    for name, command in COMMANDS.items():
        assert f"{name} {' '.join(command.help.partition(chr(10) * 2)[0].split())}" in listed


@pytest.mark.parametrize("name", COMMANDS)
def test_the_example_in_each_help(name, s3, folder, capsys):
    s3.put("clicks.csv", (folder / "clicks.csv").read_bytes())
    example = re.search(r"Example: tfio (.*)", COMMANDS[name].help)[1]
    words = shlex.split(example.replace("s3://my-bucket", s3.url))
    assert words[0] == name
    if name in ("dispatcher", "worker", "doctor"):
        # These run for long, and have tests of their own.
        assert isinstance(COMMANDS[name].make_context(name, words[1:]), click.Context)
    else:
        assert run(capsys, *words)[0] == 0


@pytest.mark.parametrize(
    ("python", "flags"),
    [
        ("whole, or pass format=.", "whole, or pass --format."),
        ("Pass overwrite=True to replace it.", "Pass --overwrite to replace it."),
        ("or pass on_bad_file='skip'.", "or pass --skip-bad-files."),
        ("with dtypes={'a': ...}; or", "with --dtype; or"),
        (
            "pass quoting='none'; if delimiter=';' is",
            "pass -o quoting=none; if -o 'delimiter=;' is",
        ),
        ("a larger infer_rows=, or columns=.", "a larger -o infer_rows=..., or --columns."),
        ("in split=train/0.csv and h://a?format=csv", "in split=train/0.csv and h://a?format=csv"),
    ],
)
def test_advice_names_flags(python, flags):
    assert _advice.in_flags(python, COMMANDS["convert"]) == flags


def test_hints(folder, capsys):
    (folder / "saved").mkdir()
    shutil.copy("clicks.feather", "saved/data.arrow")
    for name in ("info.json", "notes.json"):
        (folder / "saved" / name).write_text('{"a": 1}')
    assert "a glob such as *.arrow." in run(capsys, "inspect", "saved")[2]

    (folder / "parts").mkdir()
    sample_data.clicks("parts/0.parquet", 10)
    (folder / "parts/1.parquet").touch()
    assert "pass --skip-bad-files" in run(capsys, "inspect", "parts")[2]
    assert run(capsys, "inspect", "parts", "--skip-bad-files")[0] == 0


def test_doctor_prints_each_line_as_soon_as_it_is_known(monkeypatch, capsys):
    rows, shown = [], threading.Event()

    def row(name, state, detail):
        rows.append(name)
        if name == "Native library":
            shown.set()
        return state

    monkeypatch.setattr(doctor, "_row", row)
    monkeypatch.setattr(doctor, "_tensorflow", lambda: [("Native library", "ok", "")])
    monkeypatch.setattr(doctor, "_package", lambda _: ("ok" if shown.wait(1) else "broken", ""))
    assert run(capsys, "doctor")[0] == 0 and "arrow" in rows
