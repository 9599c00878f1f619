"""Links, buckets, background uploads, checkpoint folders and runs."""

import datetime
import json
import os

import pytest

from tensorflow_io import storage
from tensorflow_io.python.storage import ranks
from tests.storage.backends import Folder
from tests.support import processes


@pytest.fixture(params=["local", "s3"])
def folder(request, tmp_path):
    return Folder(tmp_path / "a[1]*") if request.param == "local" else request.getfixturevalue("s3")


@pytest.fixture(autouse=True)
def alone(monkeypatch):
    for name in ("TF_CONFIG", *(name for names in ranks._VARIABLES.values() for name in names)):
        monkeypatch.delenv(name, raising=False)


def test_get_file(folder, tmp_path):
    folder.put_many({"d/f": b"1", "g": b"2"})
    target = tmp_path / "new/f"
    storage.get_file(f"{folder.url}/d/f", target)
    assert (target.read_bytes(), target.is_symlink()) == (b"1", not storage.is_remote(folder.url))
    with pytest.raises(FileExistsError):
        storage.get_file(f"{folder.url}/g", target)
    with pytest.raises(FileNotFoundError, match="absent"):
        storage.get_file(f"{folder.url}/absent", target, overwrite=True)
    storage.get_file("g", target, storage.ObjectStore(folder.url), overwrite=True)
    storage.get_file(target, target, overwrite=True)
    assert (target.read_bytes(), folder.get("d/f"), os.listdir(target.parent)) == (
        b"2",
        b"1",
        ["f"],
    )


def test_a_download_replaces_a_link_and_not_its_target(s3, tmp_path):
    s3.put("f", b"remote")
    (tmp_path / "mine").write_bytes(b"mine")
    storage.get_file(tmp_path / "mine", tmp_path / "f")
    storage.get_file(f"{s3.url}/f", tmp_path / "f", overwrite=True)
    assert [(tmp_path / name).read_bytes() for name in ("mine", "f")] == [b"mine", b"remote"]


def test_symlink_files(folder, web, tmp_path):
    web.files["w"] = b"web"
    folder.put_many({"d/ep2": b"2", "b.symlink": b"a.symlink\n", "loop.symlink": b"loop"})
    storage.create_symlink_file("d/ep2", f"{folder.url}/a.symlink")
    storage.create_symlink_file(web.url("w"), f"{folder.url}/w.symlink")
    assert storage.extract_path_from_symlink(f"{folder.url}/b.symlink") == "a.symlink"
    for name, content in {"a.symlink": b"2", "b": b"2", "w": b"web"}.items():
        storage.get_file(f"{folder.url}/{name}", tmp_path / "got", overwrite=True)
        assert (tmp_path / "got").read_bytes() == content
    with pytest.raises(OSError, match="probably a loop"):
        storage.get_file(f"{folder.url}/loop", tmp_path / "none")
    for target, name in [("x", "no-suffix"), ("https://me:pw@h/x", "secret.symlink")]:
        with pytest.raises(ValueError, match=name):
            storage.create_symlink_file(target, f"{folder.url}/{name}")


@pytest.mark.parametrize(
    ("target", "error"),
    [
        ("file://{}", PermissionError),
        ("FILE://{}", PermissionError),
        ("{}", FileNotFoundError),
        ("local://{}", ValueError),
        ("simplecache://{}", ValueError),
        ("x" * 9000, ValueError),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_remote_link_cannot_reach_a_local_file(s3, tmp_path, target, error):
    (tmp_path / "private").write_text("x")
    s3.put("f.symlink", target.format(tmp_path / "private").encode())
    with pytest.raises(error):
        storage.get_file(f"{s3.url}/f", tmp_path / "got")
    assert os.listdir(tmp_path) == ["private"]


@pytest.mark.parametrize(
    ("uri", "parts"),
    [
        ("s3://b/a/k?", ("s3", "b", "a/k?")),
        ("s3://b", ("s3", "b", "")),
        ("oci://b@namespace/k", ("oci", "b", "k")),
        ("az://account/c/k", ("az", "c", "k")),
        ("oss://b?id=I&key=K&host=h/k", ("oss", "b", "k")),
        ("dbfs:/Volumes/a/b/c/k", ("dbfs", "", "Volumes/a/b/c/k")),
        ("/a/k", ("", "", "/a/k")),
    ],
)
def test_parse_uri(uri, parts, monkeypatch):
    monkeypatch.setenv("OCI_REGION", "us-ashburn-1")
    assert storage.parse_uri(uri) == parts
    bucket = storage.maybe_create_object_store_from_uri(uri)
    assert bucket.get_uri(parts[2]).rstrip("/") == uri if parts[0] else bucket is None


def test_object_store(s3, tmp_path):
    (tmp_path / "f").write_bytes(b"123")
    bucket = storage.maybe_create_object_store_from_uri(f"{s3.url}/ignored")
    bucket.upload_object("d/a", tmp_path / "f")
    storage.put_file(tmp_path / "f", "d/b", bucket)
    storage.put_file(tmp_path / "f", f"{s3.url}/e")
    with pytest.raises(FileExistsError):
        storage.put_file(tmp_path / "f", f"{s3.url}/e")
    bucket.download_object("e", tmp_path / "g")
    assert bucket.list_objects() == s3.keys() == ["d/a", "d/b", "e"]
    assert storage.list_remote_objects(f"{s3.url}/d") == ["d/a", "d/b"]
    assert (bucket.get_object_size("d/a"), (tmp_path / "g").read_bytes()) == (3, b"123")


def test_uploader_keeps_order_retries_and_reports(s3, s3_proxy, tmp_path, monkeypatch):
    monkeypatch.setenv("TFIO_MAX_RETRIES", "0")
    faults = ["busy"]
    s3_proxy.choose = lambda method, _: faults.pop() if faults and method == "PUT" else None
    s3.put_many({"taken": b"old", "taken too": b"old"})
    uploader = storage.maybe_create_remote_uploader_downloader_from_uri(f"{s3.url}/a")
    assert uploader is storage.maybe_create_remote_uploader_downloader_from_uri(f"{s3.url}/b")
    assert storage.maybe_create_remote_uploader_downloader_from_uri(tmp_path) is None
    for number in range(3):
        (tmp_path / "f").write_text(str(number))
        uploader.upload_file(tmp_path / "f", "latest", overwrite=True)
    uploader.upload_file(tmp_path / "f", "taken")
    uploader.upload_file(tmp_path / "f", "taken too")
    (tmp_path / "f").write_text("changed since")
    with pytest.raises(FileExistsError, match="2 uploads failed"):
        uploader.close()
    assert (s3.get("latest"), s3.get("taken"), faults) == (b"2", b"old", [])
    with pytest.raises(ValueError, match="closed"):
        uploader.upload_file(tmp_path / "f", "late")
    with storage.maybe_create_remote_uploader_downloader_from_uri(s3.url) as fresh:
        assert fresh is not uploader


def test_uploads_finish_at_exit(s3, s3_proxy):
    s3_proxy.latency = 0.2
    code = """
        import sys
        from tensorflow_io import storage
        storage.Uploader(sys.argv[1]).upload_file(sys.argv[2], "f")
    """
    processes.run_python(code, s3.url, __file__)
    assert s3.keys() == ["f"]


def test_is_tar():
    names = [
        "a.tar",
        "s3://b/a.tar.gz",
        "a.tgz",
        "https://h/a.tar.bz2?x",
        "a.gz",
        "a.tar/b",
        "a.tart",
    ]
    assert [storage.is_tar(name) for name in names] == [True] * 4 + [False] * 3


def test_names(monkeypatch):
    form = "{run_name} {rank} {local_rank} {world_size} {local_world_size} {node_rank} {x}"
    assert storage.format_name_with_dist(form, "r", x="y") == "r 0 0 1 1 0 y"
    cluster = {"ps": ["c:1"], "worker": ["a:2", "b:1", "b:2"], "chief": ["a:1"]}
    for task, expected in [("worker", "r 3 1 4 2 1 y"), ("evaluator", "r 6 2 4 1 2 y")]:
        config = {"cluster": cluster, "task": {"type": task, "index": 2}}
        monkeypatch.setenv("TF_CONFIG", json.dumps(config))
        assert storage.format_name_with_dist(form, "r", x="y") == expected
    monkeypatch.setenv("RANK", "7")
    time = storage.Timestamp(1, 2, 3, 4, 5, 6, 7, datetime.timedelta(minutes=1), 9, 0.5)
    form = "{rank} {epoch} {batch:03} {sample} {token} {batch_in_epoch} {sample_in_epoch} "
    form += "{token_in_epoch} {total_wct} {epoch_wct} {batch_wct}"
    assert (
        storage.format_name_with_dist_and_time(form, "r", time) == "7 1 002 3 4 5 6 7 60.0 9.0 0.5"
    )
    with pytest.raises(ValueError, match="'epoch'"):
        storage.format_name_with_dist("{epoch}", "r")
    monkeypatch.setenv("TF_CONFIG", "{")
    with pytest.raises(ValueError, match="TF_CONFIG"):
        storage.format_name_with_dist("", "r")


def test_ensure_folder_is_empty(folder):
    folder.put_many({"d/.hidden": b"", "d/.git/config": b""})
    storage.makedirs(f"{folder.url}/d/empty")
    storage.ensure_folder_is_empty(f"{folder.url}/d")
    storage.ensure_folder_is_empty(f"{folder.url}/absent")
    folder.put("d/deep/er/f", b"")
    with pytest.raises(FileExistsError, match="deep/er/f"):
        storage.ensure_folder_is_empty(f"{folder.url}/d")


@pytest.mark.parametrize(
    ("name", "conflicts"),
    [
        ("r/ep2-ba007-rank3.pt", False),
        ("r/ep2-ba008-rank3.pt", True),
        ("r/ep1-ba900-rank0.pt", False),
        ("r/ep10-ba000-rank0.pt", True),
        ("r/ep10-ba000-rank0.pt.index", True),
        ("r/ep10-ba000-rank0xpt", False),
        ("r/ep10-ba000-rank0.pt.bak", False),
    ],
)
def test_conflicting_files(folder, name, conflicts):
    folder.put(name, b"")
    form = "{run_name}/ep{epoch}-ba{batch_in_epoch:03}-rank{rank}.pt"
    now = storage.Timestamp(epoch=2, batch_in_epoch=7)
    try:
        storage.ensure_folder_has_no_conflicting_files(folder.url, form, now)
    except FileExistsError as error:
        assert conflicts
        assert name in str(error)
    else:
        assert not conflicts


def test_runs(folder):
    keys = ["events.out.tfevents.1", "b[0]/x.tfevents.2", "a/t/tfevents", "c/tfevents/not-one"]
    folder.put_many(dict.fromkeys(keys, b""))
    top = folder.url
    runs = [(".", top), ("a/t", f"{top}/a/t"), ("b[0]", f"{top}/b[0]")]
    assert list(storage.find_runs(top).items()) == runs
    assert storage.find_runs(f"{top}/b[0]/") == {".": f"{top}/b[0]"}
    assert storage.find_runs(f"{top}/absent") == {}
    with pytest.raises(ValueError, match="is a file"):
        storage.find_runs(f"{top}/{keys[0]}")
    multiplexer = storage.EventMultiplexer().AddRunsFromDirectory(f"{top}/a", "n").AddRun(top, "z")
    folder.put("a/u/tfevents", b"")
    assert multiplexer.list_runs() == ["n/t", "z"]
    assert multiplexer.Reload().list_runs() == ["n/t", "n/u", "z"]


def test_runs_under_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    Folder(tmp_path).put("logs/a/tfevents", b"")
    assert storage.find_runs("~/logs") == {"a": f"{tmp_path}/logs/a"}


def test_needs_neither_tensorflow_nor_tensorboard(s3):
    s3.put("a/tfevents", b"")
    code = """
        import sys
        sys.modules.update(tensorflow=None, tensorboard=None, keras=None)
        from tensorflow_io import storage
        assert not {"obstore", "botocore", "urllib3", "fsspec", "tqdm"} & set(sys.modules)
        print(storage.EventMultiplexer().AddRunsFromDirectory(sys.argv[1]).list_runs())
    """
    assert processes.run_python(code, s3.url) == "['a']\n"
