"""Fixtures for real storage servers. Import the ones that a test module or conftest needs:

    from tests.support.stores import s3, s3_proxy  # noqa: F401

    def test_x(s3, s3_proxy):
        s3.put("a/b.bin", b"...")           # through boto3, and never through the proxy
        read(f"{s3.url}/a/b.bin")           # the environment points at the server, for children too
        assert s3_proxy.bytes_down == 3

A server starts at its first use, unless `scheduling` has started it before.
"""

import atexit
import concurrent.futures
import contextlib
import functools
import os
import uuid

import pytest

from tests.support.fault_proxy import FaultProxy
from tools.servers import launch

_running = {}
_CLOUD_VARIABLES = ("AWS_", "S3_", "AZURE_", "TF_AZURE_", "GOOGLE_", "GCS_", "OSS_", "OCI_")
_CLOUD_VARIABLES += ("MLFLOW_", "DATABRICKS_", "HADOOP_", "STORAGE_EMULATOR_HOST")


def server(name):
    """The running `launch.Server` of that name. Skips the test if it is not installed."""
    try:
        _start(name)
    except launch.NotInstalled as error:
        pytest.skip(str(error))
    return _running[name][0]


def start_together(names):
    """Starts servers side by side. One that fails is tried again and reported at first use."""
    with concurrent.futures.ThreadPoolExecutor(len(launch.STARTERS)) as pool:
        for name in names:
            pool.submit(_start, name)


def _start(name):
    if name not in _running:
        stack = contextlib.ExitStack()
        _running[name] = stack.enter_context(launch.running(name)), stack
        atexit.register(stack.close)


def stop(name):
    """Ends a server before the process does. The next use starts a new one."""
    if name in _running:
        _running.pop(name)[1].close()


def forget_credentials(monkeypatch):
    """Keeps a developer's own accounts out of a test."""
    for name in [name for name in os.environ if name.startswith(_CLOUD_VARIABLES)]:
        monkeypatch.delenv(name)
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"):
        monkeypatch.setenv(name, os.devnull)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")


def use(name, monkeypatch):
    """Points the environment at a server, and returns it."""
    for variable, value in server(name).environment.items():
        monkeypatch.setenv(variable, value)
    return server(name)


class Bucket:
    """A new, empty bucket at `url`, with `put`, `get` and `keys` by a client that is not ours."""

    def put_many(self, objects):
        with concurrent.futures.ThreadPoolExecutor(8) as pool:
            list(pool.map(self.put, objects, objects.values()))


@functools.cache
def s3_client(endpoint):
    return pytest.importorskip("boto3").client(
        "s3",
        endpoint_url=endpoint,
        aws_access_key_id="test",
        aws_secret_access_key="dummy-secret",
        region_name="us-east-1",
    )


class S3Bucket(Bucket):
    def __init__(self, server, scheme="s3"):
        self.server, self.name = server, f"b{uuid.uuid4().hex[:12]}"
        self.url = f"{scheme}://{self.name}"
        self.client = s3_client(server.url)
        self.client.create_bucket(Bucket=self.name)

    def put(self, key, data):
        self.client.put_object(Bucket=self.name, Key=key, Body=data)

    def get(self, key):
        return self.client.get_object(Bucket=self.name, Key=key)["Body"].read()

    def keys(self):
        pages = self.client.get_paginator("list_objects_v2").paginate(Bucket=self.name)
        return sorted(item["Key"] for page in pages for item in page.get("Contents", ()))


class AzureContainer(Bucket):
    def __init__(self, server):
        self.server, self.name = server, f"c{uuid.uuid4().hex[:12]}"
        self.url = f"az://test/{self.name}"
        self.key = server.environment["TF_AZURE_STORAGE_KEY"]
        login = {"account_name": "test", "account_key": self.key}
        blob = pytest.importorskip("azure.storage.blob")
        self.client = blob.ContainerClient(f"{server.url}/test", self.name, login)
        self.client.create_container()

    def put(self, key, data):
        self.client.upload_blob(key, data, overwrite=True)

    def get(self, key):
        return self.client.download_blob(key).readall()

    def keys(self):
        return sorted(self.client.list_blob_names())


@pytest.fixture
def s3(monkeypatch):
    """A bucket on MinIO."""
    forget_credentials(monkeypatch)
    return S3Bucket(use("minio", monkeypatch))


@pytest.fixture
def s3_proxy(monkeypatch, request):
    """A FaultProxy between tensorflow_io and `s3`. Set its `latency` or `choose` at any time."""
    with FaultProxy(request.getfixturevalue("s3").server.url) as proxy:
        monkeypatch.setenv("S3_ENDPOINT", proxy.url)
        yield proxy


@pytest.fixture
def azure(monkeypatch):
    """A container on Azurite."""
    return AzureContainer(use("azurite", monkeypatch))
