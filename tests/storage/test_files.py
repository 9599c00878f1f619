"""File objects, URLs as text, globs and the local disk."""

import glob
import io
import os
import random
import stat

import numpy as np
import pytest

from tensorflow_io import storage
from tensorflow_io.python.storage import expand, files, read_range, redact


@pytest.mark.parametrize("seed", range(5))
def test_a_reader_acts_like_bytesio(web, monkeypatch, seed):
    monkeypatch.setattr(files, "_MIN_FETCH_BYTES", 64)
    monkeypatch.setattr(files, "_MAX_AHEAD_BYTES", 512)
    dice = random.Random(seed)
    web.files["f"] = data = dice.randbytes(5000)
    ours, theirs = storage.open(web.url("f"), "rb"), io.BytesIO(data)
    for _ in range(300):
        size = dice.choice([0, 1, 63, 64, 65, 700, dice.randrange(6000)])
        step = dice.choice(
            [
                lambda file, n: file.seek(n),
                lambda file, n: file.seek(-min(n, 5000), os.SEEK_END),
                lambda file, n: file.seek(n % 70, os.SEEK_CUR),
                lambda file, n: file.read(n),
                lambda file, n: file.read1(n),
                lambda file, n: file.readline(n),
                lambda file, n: file.readline(),
                lambda file, n: (file.readinto(buffer := bytearray(n)), buffer),
            ]
        )
        assert (step(ours, size), ours.tell()) == (step(theirs, size), theirs.tell())
    ours.close()
    with pytest.raises(ValueError, match="closed"):
        ours.read()


def test_other_libraries_read_and_write_through_it(s3):
    h5py = pytest.importorskip("h5py")
    array = np.arange(600_000).reshape(1000, -1)
    with storage.open(f"{s3.url}/a.npz", "wb") as file:
        np.savez(file, a=array)
    assert (np.load(io.BytesIO(s3.get("a.npz")))["a"] == array).all()
    with h5py.File(content := io.BytesIO(), "w") as file:
        file["a"] = array
    s3.put("a.h5", content.getvalue())
    with h5py.File(storage.open(f"{s3.url}/a.h5", "rb")) as file:
        assert (file["a"][500:503] == array[500:503]).all()


def test_a_writer_takes_any_buffer(tmp_path):
    array = np.arange(6, dtype="<i2").reshape(2, 3)
    with storage.open(tmp_path / "f", "wb") as file:
        assert [file.write(part) for part in (array, array.T, array[:0])] == [12, 12, 0]
    assert (tmp_path / "f").read_bytes() == array.tobytes() + array.T.tobytes()


@pytest.mark.parametrize("mode", ["r+", "rw", "", "rbt", "w+b"])
def test_unknown_modes(tmp_path, mode):
    with pytest.raises(ValueError, match="mode"):
        storage.open(tmp_path / "f", mode)


def test_a_local_write_keeps_the_mode_and_the_link(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    with storage.open(tmp_path / "link", "w") as file:
        file.write("x")
    assert (tmp_path / "real").read_text() == "x"
    assert stat.S_IMODE((tmp_path / "real").stat().st_mode) == 0o600
    with pytest.raises(ValueError, match="itself"):
        storage.copy(tmp_path / "link", tmp_path / "real", overwrite=True)


def test_links_neither_loop_nor_lose_files(tmp_path):
    (tmp_path / "d").mkdir()
    (tmp_path / "kept").mkdir()
    (tmp_path / "kept/f").touch()
    (tmp_path / "d/loop").symlink_to(tmp_path / "d")
    (tmp_path / "d/out").symlink_to(tmp_path / "kept")
    (tmp_path / "d/broken").symlink_to("absent")
    found = [storage.relpath(entry.url, tmp_path / "d") for entry in expand(tmp_path / "d")]
    assert found == ["broken", "out/f"]
    storage.rmtree(tmp_path / "d")
    assert os.listdir(tmp_path) == ["kept"]
    assert os.listdir(tmp_path / "kept") == ["f"]


def test_an_empty_path_is_not_the_current_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "f").touch()
    assert not storage.exists("")
    for verb in (storage.listdir, storage.rmtree, lambda path: read_range(path, 0, 1)):
        with pytest.raises(FileNotFoundError):
            verb("")


@pytest.mark.parametrize("seed", range(5))
def test_globs_agree_with_pythons(s3, tmp_path, monkeypatch, seed):
    dice = random.Random(seed)
    monkeypatch.chdir(tmp_path)
    for _ in range(12):
        key = "/".join(
            [*dice.choices(["a", "b", "ab"], k=dice.randrange(4)), dice.choice(["a.x", "b1"])]
        )
        os.makedirs(os.path.dirname(key) or ".", exist_ok=True)
        (tmp_path / key).touch()
        s3.put(key, b"")
    for _ in range(40):
        parts = dice.choices(["*", "**", "a", "a*", "?", "[!a]*", "*.x"], k=dice.randrange(3))
        pattern = "/".join([*parts, dice.choice(["*", "?b", "[ab]*", "b1", "a"])])
        expected = sorted(set(glob.glob(pattern, recursive=True)))
        assert storage.glob(pattern) == expected, pattern
        assert storage.glob(f"{s3.url}/{pattern}") == [f"{s3.url}/{key}" for key in expected]


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://me:pw@h:1/a?sig=x&y", "https://h:1/a?sig=***&***"),
        ("https://token@h/a@b", "https://h/a@b"),
        ("postgresql://me:p/w?@h/db?password=x", "postgresql://h/db?password=***"),
        ("oss://b?id=I&key=a/b&host=h/k", "oss://b/k"),
        ("oss://b?host=h&id=I&key=K/k", "oss://b/k"),
        ("oss://b\x01id=I\x02key=K\x02host=h/k", "oss://b/k"),
        ("az://a/c/k?sv=1&sig=x", "az://a/c/k?sv=***&sig=***"),
        *(
            (same, same)
            for same in ["a?b=c", "me:pw@h", "s3://b/d?/a=1@x", "oci://b@n/k", "", "http://h:1/a@b"]
        ),
    ],
)
def test_redact(url, shown):
    assert redact(url) == redact(shown) == shown


def test_paths():
    assert storage.join("s3://b", "x", "/y") == storage.join("s3://b/x/", "y") == "s3://b/x/y"
    assert storage.join("https://h/a?t=1", "b") == "https://h/a/b?t=1"
    assert storage.join("a", "gs://b", "c") == "gs://b/c"
    assert storage.join("hdfs://", "a") == "hdfs:///a"
    assert storage.join("dbfs:/Volumes", "a") == "dbfs:/Volumes/a"
    assert storage.basename("https://h/a/b.gz?x=/y") == storage.basename("s3://b/a/b.gz") == "b.gz"
    assert [storage.dirname(u) for u in ("s3://b/a/k", "s3://b/a", "s3://b")] == [
        "s3://b/a",
        "s3://b",
        "s3://b",
    ]
    assert storage.relpath("s3://b/a/k", "s3://b/c") == "../a/k"
    assert (storage.abspath("a"), storage.abspath("s3://b/../a")) == (
        os.getcwd() + "/a",
        "s3://b/../a",
    )
    assert [storage.is_remote(u) for u in ("a", "file:///a", "s3://b", "dbfs:/a")] == [0, 0, 1, 1]
    with pytest.raises(ValueError, match="another store"):
        storage.relpath("s3://b/a", "s3://c")


def test_a_pipe_is_copied_whole_or_refused(tmp_path):
    reader, writer = os.pipe()
    os.write(writer, b"piped")
    os.close(writer)
    storage.copy(f"/dev/fd/{reader}", tmp_path / "f")
    os.close(reader)
    assert (tmp_path / "f").read_bytes() == b"piped"
    (tmp_path / "d").mkdir()
    os.mkfifo(tmp_path / "d/pipe")
    with pytest.raises(OSError, match="is a pipe"):
        storage.copy(tmp_path / "d", tmp_path / "e", recursive=True)
    with pytest.raises(OSError, match="is a pipe"):
        read_range(tmp_path / "d/pipe", 0, 1)
