import subprocess
import sys

import pytest

from tensorflow_io import storage
from tensorflow_io.python import cli
from tests.support import processes


@pytest.fixture
def tfio(capsys):
    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as caught:
            cli.main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        assert caught.value.code == status, err
        assert err.count("\n") == (status != 0)
        return err if status else out.splitlines()

    return run


def test_ls_cat_and_runs(tfio, s3):
    s3.put_many({"a/1": b"one\n", "a/b/tfevents": b"", "c\x1b": b"two\n"})
    top = s3.url
    assert tfio("ls", top) == [f"{top}/a/", f"{top}/c\\x1b"]
    assert tfio("ls", "-r", f"{top}/a") == [f"{top}/a/1", f"{top}/a/b/", f"{top}/a/b/tfevents"]
    assert [line.split()[::2] for line in tfio("ls", "-l", f"{top}/a/*")] == [
        ["4", f"{top}/a/1"],
        ["-", f"{top}/a/b/"],
    ]
    assert tfio("cat", f"{top}/a/1", f"{top}/c*") == ["one", "two"]
    assert tfio("runs", top) == [f"a/b\t{top}/a/b"]


def test_cp_and_rm(tfio, s3, web, tmp_path):
    s3.put_many({"a/1": b"1", "a/b/1": b"2"})
    web.files["w"] = b"3"
    top = s3.url
    assert "Add -r" in tfio("cp", f"{top}/a", tmp_path, status=1)
    assert "same name" in tfio("cp", f"{top}/**/1", tmp_path, status=1)
    tfio("cp", "-r", f"{top}/a", tmp_path)
    tfio("cp", tmp_path / "a/b/1", web.url("w") + "?t=1", f"{top}/in/")
    assert "exists" in tfio("cp", "-n", f"{top}/a/1", f"{top}/in/1", status=1)
    assert (s3.get("in/1"), s3.get("in/w")) == (b"2", b"3")
    assert "Add -r" in tfio("rm", f"{top}/a/*", status=1)
    assert len(s3.keys()) == 4
    tfio("rm", "-r", f"{top}/a/**", f"{top}/in/w")
    assert s3.keys() == ["in/1"]


def test_check(tfio, s3, monkeypatch):
    assert s3.url in tfio("check", s3.url, status=1)
    s3.put_many({f"{n:02}": b"ab" for n in range(21)})
    assert tfio("check", s3.url)[-2:] == ["... and 1 more", "OK: 21 files, 42 bytes"]
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    assert "access denied" in tfio("check", s3.url, status=1)


def test_cache(tfio, web):
    web.files["f"] = b"123"
    storage.cached_path(web.url("f") + "?key=SECRET")
    assert tfio("cache")[0].split() == ["3", web.url("f") + "?key=***"]
    assert "0 files" in tfio("cache", "--clear")[0]


@pytest.mark.parametrize(
    ("arguments", "status"),
    [(["ls", "wandb://a/b"], 1), (["cat", "absent"], 1), (["cp"], 2), (["nonsense"], 2)],
)
def test_errors_are_one_line(tfio, arguments, status):
    assert tfio(*arguments, status=status).startswith("tfio: ")


def test_a_closed_pipe_is_quiet(tmp_path):
    (tmp_path / "f").write_bytes(bytes(3 << 20))
    command = f"{sys.executable} -m tensorflow_io.python.cli cat {tmp_path}/f | head -c 1"
    result = subprocess.run(
        command, shell=True, capture_output=True, env=processes.child_environment()
    )
    assert (result.stdout, result.stderr) == (b"\0", b"")


def test_help_imports_nothing_heavy():
    code = """
        import atexit, sys
        from tensorflow_io.python.cli import main
        atexit.register(lambda: print({"tensorflow", "obstore", "botocore"} & set(sys.modules)))
        main(["--help"])
    """
    lines = processes.run_python(code).splitlines()
    assert {"ls", "cp", "cat", "rm", "runs", "cache", "check"} <= {
        line.split()[0] for line in lines if line
    }
    assert lines[-1] == "set()"


def test_cp_shows_a_bar_on_a_terminal(s3, tmp_path, monkeypatch, capsys):
    s3.put_many({"a/1": bytes(1024), "a/2": bytes(1024)})
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with pytest.raises(SystemExit, match="0"):
        cli.main(["cp", "-r", f"{s3.url}/a", str(tmp_path)])
    assert "2.00k/2.00k" in capsys.readouterr().err


def test_rm_removes_a_link_and_not_what_it_leads_to(tfio, tmp_path):
    for name in ("d", "kept"):
        (tmp_path / name).mkdir()
    (tmp_path / "kept/f").touch()
    (tmp_path / "d/link").symlink_to(tmp_path / "kept")
    tfio("rm", "-r", tmp_path / "d/**")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["d", "f", "kept"]
