import pytest
import tensorflow as tf

import tensorflow_io as tfio

OBJECTS = {"a/1.txt": b"one", "a/2.bin": b"", "a/b/3.txt": b"three", "ab": b"\0", "z z": b"last"}


@pytest.mark.parametrize(
    ("names", "keys"),
    [
        ([""], list(OBJECTS)),
        (["/"], list(OBJECTS)),
        (["/a"], ["a/1.txt", "a/2.bin", "a/b/3.txt"]),
        (["/a/"], ["a/1.txt", "a/2.bin", "a/b/3.txt"]),
        (["/a/2"], ["a/2.bin"]),
        (["/**/*.txt"], ["a/1.txt", "a/b/3.txt"]),
        (["/z z", "/ab"], ["z z", "ab"]),
    ],
)
def test_buckets_folders_prefixes_globs_and_keys(s3, names, keys):
    s3.put_many(OBJECTS)
    urls = [s3.url + name for name in names]
    want = [(f"{s3.url}/{key}".encode(), OBJECTS[key]) for key in keys]
    listed = tfio.IODataset.list_objects(urls, region="us-east-1", request_timeout_ms=20_000)
    assert len(listed) == len(keys)
    assert list(listed.as_numpy_iterator()) == [url for url, _ in want]
    assert list(tfio.IODataset.from_objects(urls).as_numpy_iterator()) == want


def test_each_object_is_fetched_once(s3, s3_proxy):
    objects = {f"{n:03}": bytes([n % 256]) * n for n in range(300)}
    s3.put_many(objects)
    dataset = tfio.IODataset.from_objects(s3.url).shuffle(50).batch(16)
    s3_proxy.reset_counts()
    contents = [data for _, batch in dataset.as_numpy_iterator() for data in batch]
    assert sorted(contents, key=len) == list(objects.values())
    assert len(s3_proxy.requests) == 300


def test_a_tensor_url(s3):
    s3.put_many(OBJECTS)
    folders = tf.data.Dataset.from_tensor_slices([f"{s3.url}/a/b", f"{s3.url}/ab"])
    dataset = folders.flat_map(tfio.IODataset.from_objects)
    assert [data for _, data in dataset.as_numpy_iterator()] == [b"three", b"\0"]


@pytest.mark.parametrize("url", ["s3://", "s3:/bucket/key", "s3:///key", "nope://a/b", "", []])
def test_a_malformed_url_is_a_value_error(s3, url):
    with pytest.raises(ValueError, match=r"URL|bucket|no store"):
        tfio.IODataset.list_objects(url)


def test_nothing_there_denied_or_replaced(s3, monkeypatch):
    with pytest.raises(FileNotFoundError, match="absent"):
        tfio.IODataset.list_objects(f"{s3.url}/absent")
    s3.put("a", b"old")
    dataset = tfio.IODataset.from_objects(s3.url)
    s3.put("a", b"new")
    with pytest.raises(tf.errors.FailedPreconditionError, match=f"{s3.url}/a.*changed"):
        list(dataset)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    with pytest.raises(PermissionError, match=s3.name):
        tfio.IODataset.list_objects(s3.url)
