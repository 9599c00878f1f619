"""The pages on storage say what is so."""

import re
import shlex
import signal
import subprocess
import sys
import urllib.request

import pytest

from tensorflow_io import storage
from tensorflow_io.python import cli
from tensorflow_io.python.storage import registry
from tests.support import docs, processes, stores


def page(name):
    return (processes.REPOSITORY / "docs" / name).read_text()


def test_toolkit_examples(s3, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(registry, "_registered", {})
    monkeypatch.setattr(registry, "_watchers", [])
    docs.run_examples("docs/storage.md", replace={"s3://my-bucket": s3.url})
    assert s3.get("run/ep3.ckpt") == b"hello\n"


def test_every_public_name_is_described():
    text = page("storage.md")
    assert [name for name in storage.__all__ if not re.search(rf"[`.]{name}\b", text)] == []


def test_command_examples(s3, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    (tmp_path / "data/train.csv").write_text("a,b\n")
    for line in re.findall(r"^tfio (.*)", page("cli.md"), re.MULTILINE):
        with pytest.raises(SystemExit, match="0"):
            cli.main(shlex.split(line.replace("s3://my-bucket", s3.url)))
    assert "a,b\n" in capsys.readouterr().out
    assert s3.keys() == []


def test_the_server_script_starts_and_stops():
    stores.server("nginx")  # Skips unless it is installed.
    command = [sys.executable, "-m", "tools.servers", "start", "nginx"]
    with subprocess.Popen(command, cwd=processes.REPOSITORY, stdout=subprocess.PIPE) as script:
        try:
            url, data = re.search(
                r"at (\S+), data in (\S+)", script.stdout.readline().decode()
            ).groups()
            with storage.open(f"{data}/www/f", "w") as file:
                file.write("x")
            assert urllib.request.urlopen(f"{url}/f").read() == b"x"
        finally:
            script.send_signal(signal.SIGTERM)
    assert (script.returncode, storage.exists(data)) == (0, False)
    with pytest.raises(ConnectionError):
        storage.exists(f"{url}/f")
