"""Every store that can be written, as a `Bucket` with an independent client.

A store joins the conformance suite by an entry in `BACKENDS`.
"""

import os
import pathlib
import uuid

import pytest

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
    return bucket


def oci(monkeypatch, tmp_path):
    bucket = stores.S3Bucket(stores.server("minio"), "oci")
    bucket.url += "@namespace"
    monkeypatch.setenv("OCI_ENDPOINT", bucket.server.url)
    monkeypatch.setenv("OCI_ACCESS_KEY_ID", "test")
    monkeypatch.setenv("OCI_SECRET_ACCESS_KEY", "dummy-secret")
    return bucket


BACKENDS = {
    "local": lambda patch, folder: Folder(folder / "store"),
    "s3": lambda patch, folder: stores.S3Bucket(stores.use("minio", patch)),
    "azure": lambda patch, folder: stores.AzureContainer(stores.use("azurite", patch)),
    "gs": lambda patch, folder: stores.S3Bucket(stores.use("moto", patch), "gs"),
    "oss": oss,
    "oci": oci,
    "fsspec": lambda patch, folder: Memory(),
}
