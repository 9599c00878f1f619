"""`set_configuration` changes what really goes to a server."""

import os
import time

import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tensorflow_io.python.storage import settings
from tests.support import stores
from tests.support.docs import run_examples
from tests.support.http_server import HttpServer
from tests.support.stores import azure, s3  # noqa: F401

configure = tfio.experimental.filesystem.set_configuration


@pytest.fixture(autouse=True)
def unconfigured(monkeypatch):
    for scheme in (*settings.VARIABLES, "hdfs"):
        monkeypatch.setattr(settings.of(scheme), "configured", {})
    stores.forget_credentials(monkeypatch)


@pytest.fixture
def web():
    with HttpServer({"bucket/key": b"data"}) as server:
        yield server


def test_the_docs_example_overrides_the_environment(s3, web, monkeypatch):  # noqa: F811
    wrong = {"S3_ENDPOINT": web.root, "AWS_SECRET_ACCESS_KEY": "x", "AWS_SESSION_TOKEN": "x"}
    for name, value in {**wrong, "AWS_NO_SIGN_REQUEST": "1"}.items():
        monkeypatch.setenv(name, value)
    before = dict(os.environ)
    real = {"http://localhost:9000": s3.server.url, "my-id": "test", "my-secret": "dummy-secret"}
    run_examples("docs/stores.md", replace={**real, "s3://my-bucket": s3.url})
    assert s3.get("note.txt") == b"hello"
    assert not web.requests and dict(os.environ) == before


@pytest.mark.parametrize(
    ("scheme", "variables"),
    [
        ("oss", "OSS_ENDPOINT OSS_ACCESS_KEY_ID OSS_ACCESS_KEY_SECRET"),
        ("oci", "OCI_ENDPOINT OCI_ACCESS_KEY_ID OCI_SECRET_ACCESS_KEY"),
    ],
)
def test_other_stores_that_speak_s3(s3, scheme, variables):  # noqa: F811
    for key, value in zip(variables.split(), (s3.server.url, "test", "dummy-secret"), strict=True):
        configure(tf.constant(scheme), key.lower().encode(), tf.constant(value))
    s3.put("key", b"data")
    assert tf.io.read_file(f"{scheme}://{s3.name}/key") == b"data"


def test_azure_key_hides_the_environments_signature(azure, monkeypatch):  # noqa: F811
    azure.put("key", b"data")
    monkeypatch.setenv("TF_AZURE_STORAGE_test_SAS", "sig=wrong")
    configure("azure", "TF_AZURE_STORAGE_KEY", azure.key)
    assert tf.io.read_file(f"{azure.url}/key") == b"data"
    configure("az", "TF_AZURE_STORAGE_KEY", None)
    with pytest.raises(tf.errors.OpError):
        tf.io.read_file(f"{azure.url}/key")


def test_gcs_token(web):
    configure("gs", "STORAGE_EMULATOR_HOST", web.root)
    configure("gs", "GOOGLE_OAUTH_ACCESS_TOKEN", "dummy")
    assert tfio.storage.stat("gs://bucket/key").size == 4
    assert {request.headers["Authorization"] for request in web.requests} == {"Bearer dummy"}


def test_databricks_token(web):
    web.files["api/2.0/fs/files/Volumes/a/b/c/key"] = b"data"
    configure("dbfs", "DATABRICKS_HOST", web.root)
    configure("dbfs", "DATABRICKS_TOKEN", "dummy")
    assert tfio.storage.stat("dbfs:/Volumes/a/b/c/key").size == 4
    assert {request.headers["Authorization"] for request in web.requests} == {"Bearer dummy"}


def test_hdfs_property():
    address = stores.server("hdfs").url
    configure("hdfs", "fs.defaultFS", address)
    tf.io.write_file("hdfs:///configured", "data")
    configure("hdfs", "fs.defaultFS", None)
    assert tf.io.read_file(f"{address}/configured") == b"data"


def test_a_timeout_belongs_to_its_scheme(web, monkeypatch):
    def slow(handler):
        time.sleep(0.5)
        handler.serve()

    monkeypatch.setenv("TFIO_MAX_RETRIES", "0")
    configure("s3", "TFIO_TIMEOUT_SECONDS", 0.05)
    web.script("bucket/key", slow)
    assert tfio.storage.stat(web.url("bucket/key")).size == 4
    configure("https", "TFIO_TIMEOUT_SECONDS", 0.05)
    web.script("bucket/key", slow)
    with pytest.raises(TimeoutError):
        tfio.storage.stat(web.url("bucket/key"))


def test_in_a_graph_it_applies_at_each_run(web):
    @tf.function
    def read(endpoint):
        applied = [configure("s3", "S3_ENDPOINT", endpoint)]
        applied.append(configure("s3", "AWS_NO_SIGN_REQUEST", True))
        with tf.control_dependencies(applied):
            return tf.io.read_file("s3://bucket/key")

    with HttpServer({"bucket/key": b"other"}) as other:
        assert [read(tf.constant(each.root)) for each in (web, other)] == [b"data", b"other"]
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        operation = configure("s3", "S3_ENDPOINT", web.root)
        assert settings.of("s3").get("S3_ENDPOINT") == other.root
        session.run(operation)
    assert tf.io.read_file("s3://bucket/key") == b"data"


@pytest.mark.parametrize(
    ("key", "value"), [("AWS_SECRET_ACCESS_KEY", "hush"), ("S3_ENDPOINT", "http://a:hush@host")]
)
def test_a_secret_stays_out_of_graphs(key, value):
    with pytest.raises(ValueError, match="a graph would store it") as caught:
        tf.function(lambda: configure("s3", key, value), autograph=False)()
    assert "hush" not in str(caught.value)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("ftp", "S3_ENDPOINT", "hush"), "These do: az, azure, dbfs"),
        (("s3", "hush", "S3_ENDPOINT"), "Its keys are S3_ENDPOINT"),
        (("hdfs", "hush", "x"), "Hadoop's properties"),
        (("s3", "S3_REQUEST_TIMEOUT_MSEC", "soon"), "must be a number"),
    ],
)
def test_mistakes_are_refused_at_once(arguments, message):
    with pytest.raises(tf.errors.InvalidArgumentError, match=message) as caught:
        configure(*arguments)
    assert "hush" not in str(caught.value).lower()


def test_oss_loads_the_library():
    assert callable(tfio.experimental.oss().io_gather)
