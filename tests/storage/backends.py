"""Every store that can be written, as a `Bucket` with an independent client.

A store joins the conformance suite by an entry in `BACKENDS`.
"""

import os
import pathlib
import time
import uuid

import pytest

from tensorflow_io import storage
from tensorflow_io.python.storage import registry
from tests.storage import fake_volumes
from tests.support import stores


class Folder(stores.Bucket):
    def __init__(self, path, url=None):
        self.path, self.url = pathlib.Path(path), url or str(path)
        self.path.mkdir(parents=True, exist_ok=True)

    def put(self, key, data):
        path = self.path / key
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)

    def get(self, key):
        return (self.path / key).read_bytes()

    def keys(self):
        files = (path for path in self.path.rglob("*") if path.is_file())
        return sorted(os.path.relpath(path, self.path) for path in files)


class Memory(stores.Bucket):
    def __init__(self):
        self.system = pytest.importorskip("fsspec").filesystem("memory")
        self.root = f"/{uuid.uuid4().hex}"
        self.url = f"memory:/{self.root}"
        self.system.mkdir(self.root)

    def put(self, key, data):
        self.system.pipe_file(f"{self.root}/{key}", data)

    def get(self, key):
        return self.system.cat_file(f"{self.root}/{key}")

    def keys(self):
        return sorted(path[len(self.root) + 1 :] for path in self.system.find(self.root))


def oss(monkeypatch, tmp_path):
    """Virtual-host addressing. With the server as the proxy, `<bucket>.localhost` needs no DNS."""
    bucket = stores.S3Bucket(stores.server("minio"), "oss")
    bucket.url += f"?id=test&key=dummy-secret&host=http://localhost:{bucket.server.port}"
    monkeypatch.setenv("http_proxy", bucket.server.url)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    return bucket


def oci(monkeypatch, tmp_path):
    bucket = stores.S3Bucket(stores.server("minio"), "oci")
    bucket.url += "@namespace"
    monkeypatch.setenv("OCI_ENDPOINT", bucket.server.url)
    monkeypatch.setenv("OCI_ACCESS_KEY_ID", "test")
    monkeypatch.setenv("OCI_SECRET_ACCESS_KEY", "dummy-secret")
    return bucket


class Hdfs(stores.Bucket):
    def __init__(self, server):
        self.server, self.root = server, f"/{uuid.uuid4().hex}"
        self.url = server.url + self.root
        self.client = pytest.importorskip("hdfs_native").Client(server.url)
        self.client.mkdirs(self.root)

    def put(self, key, data):
        with self.client.create(f"{self.root}/{key}") as file:
            file.write(data)

    def get(self, key):
        return self.client.read(f"{self.root}/{key}").read()

    def keys(self):
        entries = self.client.list_status(self.root, recursive=True)
        return sorted(e.path[len(self.root) + 1 :] for e in entries if not e.isdir)


def mlflow_run(monkeypatch, tmp_path):
    """Judged by the server's own disk."""
    server = stores.use("mlflow", monkeypatch)
    run = pytest.importorskip("mlflow").MlflowClient(server.url).create_run("0").info.run_id
    url = f"dbfs:/databricks/mlflow-tracking/0/{run}/artifacts"
    return Folder(server.data / "artifacts/0" / run / "artifacts", url)


def volume(monkeypatch, tmp_path):
    monkeypatch.setenv("DATABRICKS_HOST", fake_volumes.url())
    monkeypatch.setenv("DATABRICKS_TOKEN", fake_volumes.TOKEN)
    path = f"Volumes/main/default/{uuid.uuid4().hex}"
    monkeypatch.setattr(fake_volumes.Handler, "top", tmp_path / "workspace")
    return Folder(tmp_path / "workspace" / path, f"dbfs://{path}")


class Dictionary(stores.Bucket):
    """A user's own store, with no more methods than it must have."""

    def __init__(self, monkeypatch):
        self.url, objects = "vault://bucket", {}
        self.put = lambda key, data: objects.update({key: (data, time.time())})
        self.get, self.keys = lambda key: objects[key][0], lambda: sorted(objects)

        class Vault(storage.Store):
            def head(self, key):
                if key not in objects:
                    raise self.missing(key)
                data, written = objects[key]
                return storage.Info(key, len(data), written, str(written))

            def read(self, key, start, length, version):
                if version not in (None, self.head(key).version):
                    raise self.changed(key)
                return objects[key][0][start:][:length]

            def list(self, prefix, recursive):
                return [self.head(key) for key in objects if key.startswith(prefix)]

            def put(self, key, path):
                objects[key] = (pathlib.Path(path).read_bytes(), time.time())

            def delete(self, key):
                objects.pop(key, None)

        monkeypatch.setattr(registry, "_registered", {})
        monkeypatch.setattr(registry, "_watchers", [])
        storage.register_store("vault", lambda bucket: Vault())


BACKENDS = {
    "local": lambda patch, folder: Folder(folder / "store"),
    "s3": lambda patch, folder: stores.S3Bucket(stores.use("minio", patch)),
    "azure": lambda patch, folder: stores.AzureContainer(stores.use("azurite", patch)),
    "gs": lambda patch, folder: stores.S3Bucket(stores.use("moto", patch), "gs"),
    "oss": oss,
    "oci": oci,
    "fsspec": lambda patch, folder: Memory(),
    "registered": lambda patch, folder: Dictionary(patch),
    "hdfs": lambda patch, folder: Hdfs(stores.use("hdfs", patch)),
    "mlflow": mlflow_run,
    "volume": volume,
}
