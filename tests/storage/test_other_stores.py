"""What the conformance suite leaves out of GCS, HDFS, Databricks and the web."""

import gzip
import io
import json
import random
import subprocess
import urllib.parse

import pytest

from tensorflow_io import storage
from tensorflow_io.python.storage import expand, read_range, schemes
from tensorflow_io.python.storage.stores import volumes
from tests.storage import backends
from tests.support import stores
from tests.support.http_server import cut_after, hang_up, redirect, status
from tools.servers import launch

DATA = random.Random(6).randbytes(200_000)


def test_reads_what_googles_client_wrote(monkeypatch):
    server = stores.use("fake-gcs", monkeypatch)
    anonymous = pytest.importorskip("google.auth.credentials").AnonymousCredentials()
    client = pytest.importorskip("google.cloud.storage").Client("project", anonymous)
    assert client.api_endpoint == server.url
    client.create_bucket("bkt").blob("d/a b").upload_from_string(DATA)
    assert storage.listdir("gs://bkt") == ["d"]
    [entry] = expand("gs://bkt/d")
    assert (entry.url, entry.size) == ("gs://bkt/d/a b", len(DATA))
    assert read_range(entry.url, 5, 10, entry.version) == DATA[5:15]
    assert storage.open(entry.url, "rb").read() == DATA


def test_google_credentials_from_a_file(web, monkeypatch, tmp_path):
    pytest.importorskip("google.auth")
    key = pytest.importorskip("trustme").CA(key_type=pytest.importorskip("trustme").KeyType.RSA)
    account = {"type": "service_account", "client_email": "test@example.com", "project_id": "p"}
    account.update(token_uri=web.url("token"), private_key=key.private_key_pem.bytes().decode())
    (tmp_path / "account.json").write_text(json.dumps(account))
    web.files.update({"token": b'{"access_token": "T", "expires_in": 3600}', "bkt/f": b"x"})
    monkeypatch.setenv("STORAGE_EMULATOR_HOST", web.root)
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "account.json"))
    web.script("token", hang_up)
    assert storage.open("gs://bkt/f").read() == "x"
    assert [r.headers["Authorization"] for r in web.requests] == [None] * 2 + ["Bearer T"] * 2
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "absent.json"))
    with pytest.raises(PermissionError, match=r"absent\.json"):
        storage.exists("gs://bkt/f")


def test_a_databricks_profile_and_a_wrong_token(monkeypatch, tmp_path):
    pytest.importorskip("databricks.sdk")
    volume = backends.volume(monkeypatch, tmp_path)
    volume.put("f", b"x")
    monkeypatch.setenv("DATABRICKS_TOKEN", "wrong")
    with pytest.raises(PermissionError, match="DATABRICKS_TOKEN"):
        storage.exists(f"{volume.url}/f")
    host = backends.fake_volumes.url()
    (tmp_path / "profile").write_text(f"[DEFAULT]\nhost = {host}\ntoken = dummy-secret\n")
    monkeypatch.setenv("DATABRICKS_CONFIG_FILE", str(tmp_path / "profile"))
    monkeypatch.delenv("DATABRICKS_TOKEN")
    monkeypatch.delenv("DATABRICKS_HOST")
    assert storage.open(volume.url.replace("//", "/") + "/f").read() == "x"


def test_a_volume_names_its_workspace(web, monkeypatch):
    monkeypatch.setenv("DATABRICKS_HOST", web.root)
    monkeypatch.setenv("DATABRICKS_TOKEN", "dummy-secret")
    monkeypatch.setenv("DATABRICKS_WORKSPACE_ID", "77")
    web.files["api/2.0/fs/files/Volumes/a/b/c/f"] = b"x"
    assert read_range("dbfs:/Volumes/a/b/c/f", 0, 1) == b"x"
    assert {request.headers["X-Databricks-Workspace-Id"] for request in web.requests} == {"77"}


def test_a_file_too_large_for_a_volume_leaves_the_old_one(monkeypatch, tmp_path):
    volume = backends.volume(monkeypatch, tmp_path)
    volume.put("f", b"old")
    monkeypatch.setattr(volumes, "_MAX_UPLOAD_BYTES", 3)
    (tmp_path / "new").write_text("four")
    with pytest.raises(OSError, match=r"/f: 4 bytes .* Write smaller files"):
        storage.copy(tmp_path / "new", f"{volume.url}/f", overwrite=True)
    assert volume.get("f") == b"old"


@pytest.fixture
def hdfs(monkeypatch):
    return backends.Hdfs(stores.use("hdfs", monkeypatch))


def hadoop_cat(server, url):
    command = launch.hadoop_command(server, "org.apache.hadoop.fs.FsShell", "-cat", url)
    return subprocess.run(command, check=True, capture_output=True).stdout


def test_hadoop_reads_what_went_to_the_default_file_system(hdfs):
    data = DATA * 12  # Three blocks.
    with storage.open(f"hdfs://default{hdfs.root}/f", "wb") as file:
        file.write(data)
    storage.rename(f"hdfs://{hdfs.root}/f", f"{hdfs.url}/f", overwrite=True)
    assert hadoop_cat(hdfs.server, f"{hdfs.url}/f") == data
    assert read_range(f"hdfs://{hdfs.root}/f", 1_000_000, 99_000) == data[1_000_000:1_099_000]


@pytest.mark.parametrize("synced", [100, 0])
def test_an_hdfs_file_that_is_being_written_is_not_read_short(hdfs, synced):
    block, url = 1 << 20, f"{hdfs.url}/f"
    data = (DATA * 7)[: block + 300_000]
    with hdfs.client.create(f"{hdfs.root}/f") as writer:
        writer.write(data[: block + synced])
        if synced:
            writer.hsync()
        writer.write(data[block + synced :])
        assert storage.stat(url).size == block + synced
        assert read_range(url, 5, 10) == data[5:15]
        with pytest.raises(OSError, match="still being written"):
            storage.open(url, "rb").read()
    assert storage.open(url, "rb").read() == data


def test_a_closed_hdfs_file_of_whole_blocks(hdfs):
    hdfs.put("f", data := (DATA * 6)[: 1 << 20])
    hdfs.client.set_replication(f"{hdfs.root}/f", 2)
    assert storage.open(f"{hdfs.url}/f", "rb").read() == data


def test_hdfs_denied(hdfs, monkeypatch):
    hdfs.put("d/f", b"x")
    hdfs.client.set_permission(hdfs.root, 0o700)
    monkeypatch.setenv("HADOOP_USER_NAME", "stranger")
    for verb in (storage.exists, storage.listdir, lambda url: storage.glob(url + "/*")):
        with pytest.raises(PermissionError, match=hdfs.url):
            verb(f"{hdfs.url}/d")


def test_viewfs(hdfs, monkeypatch, tmp_path):
    hdfs.put("f", b"x")
    name = "fs.viewfs.mounttable.view.link./data"
    fallback = "fs.viewfs.mounttable.view.linkFallback"
    rows = (
        f"<property><name>{n}</name><value>{hdfs.url}</value></property>" for n in (name, fallback)
    )
    (tmp_path / "core-site.xml").write_text(f"<configuration>{''.join(rows)}</configuration>")
    monkeypatch.setenv("HADOOP_CONF_DIR", str(tmp_path))
    assert storage.open("viewfs://view/data/f").read() == "x"


def test_a_hadoop_archive(hdfs):
    properties = "1700000000000+493+root+root"
    index = (
        f"%2F dir {properties} 0 0 d \n%2Fd dir {properties} 0 0 a+b \n"
        f"{urllib.parse.quote_plus('/d/a b')} file part-0 3 5 {properties} \n"
    ).encode()
    master = b"3 \n0 2147483647 0 %d \n" % len(index)
    hdfs.put_many(
        {"x.har/_index": index, "x.har/_masterindex": master, "x.har/part-0": b"...hello.."}
    )
    url = f"har://hdfs-{hdfs.server.address}{hdfs.root}/x.har"
    assert storage.glob(f"{url}/*/*") == [f"{url}/d/a b"]
    assert (
        storage.open(f"{url}/d/a b", "rb").read()
        == hadoop_cat(hdfs.server, f"{url}/d/a*")
        == b"hello"
    )
    assert storage.listdir(f"har://{hdfs.root}/x.har") == ["d"]
    with pytest.raises(io.UnsupportedOperation):
        storage.open(f"{url}/new", "wb")


def test_nginx():
    server = stores.server("nginx")
    (server.data / "www/a b").write_bytes(DATA)
    (server.data / "www/empty").touch()
    url = f"{server.url}/a b?token=1"
    entry = storage.stat(url)
    assert (entry.url, entry.size, storage.glob(url)) == (url, len(DATA), [url])
    assert read_range(url, 199_990, 50, entry.version) == DATA[199_990:]
    assert read_range(url, 300_000, 50, entry.version) == b""
    assert storage.open(url, "rb").read() == open(storage.cached_path(url), "rb").read() == DATA  # noqa: SIM115
    assert storage.open(f"{server.url}/empty", "rb").read() == b""
    assert not storage.exists(f"{server.url}/none")
    for verb in (storage.listdir, storage.remove, lambda url: storage.open(url, "wb")):
        with pytest.raises(io.UnsupportedOperation, match=r"token=\*\*\*"):
            verb(url)


@pytest.mark.parametrize("missing", ["nothing", "ranges", "lengths", "etags"])
def test_web_files_seek_whatever_the_server_lacks(web, missing):
    setattr(web, missing, False)
    web.files["f"] = DATA
    web.script("f", redirect("/f"), status(503), cut_after(0))
    with storage.open(web.url("f"), "rb") as file:
        web.script("f", cut_after(5))
        for start in (150_000, 0, 70_000):
            assert (file.seek(start), file.read(9)) == (start, DATA[start : start + 9])
        assert web.bytes_sent < len(DATA) * (2.5 if missing == "ranges" else 0.6)
        web.files["f"] = DATA[::-1]
        web.modified += 1
        if missing == "ranges":
            assert file.read() == DATA[70_009:]
        else:
            with pytest.raises(OSError, match="changed"):
                file.read()


def test_a_web_file_that_is_always_sent_compressed(web):
    web.script("f", *[status(200, gzip.compress(DATA), Content_Encoding="gzip")] * 2)
    assert storage.open(web.url("f"), "rb").read() == DATA


@pytest.mark.parametrize("url", ["wandb://entity/project/f", "nonsense://b/k"])
def test_an_unknown_scheme_lists_those_that_work(url):
    with pytest.raises(ValueError, match=r"These work.* az, .* gs, .* s3"):
        storage.exists(url)
    assert url.partition(":")[0] not in schemes()


@pytest.mark.parametrize(
    "url",
    [
        *(
            "s3://",
            "s3:///k",
            "s3:/b/k",
            "://b",
            "s3://b c/k",
            "s3://me:hunter2@b/k",
            "gs://",
            "http://",
        ),
        *(
            "http://127.0.0.1:port/f",
            "az://account",
            "azure://c/k",
            "oci://b/k",
            "oss://b/k",
            "har://x",
        ),
        *("oss://b?id=I&key=hunter2/k", "dbfs:/tmp/x", "dbfs:/Volumes/a/b/c/../x", "hdfs://a b/c"),
    ],
)
def test_malformed_urls(url):
    with pytest.raises(ValueError) as caught:
        expand(url)
    assert "hunter2" not in str(caught.value)


def test_makedirs_at_the_root_of_an_fsspec_url():
    system = pytest.importorskip("fsspec").filesystem("memory")
    storage.makedirs("memory://made-here")
    assert system.isdir("/made-here")
    storage.rmtree("memory://made-here")
