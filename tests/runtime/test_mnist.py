import gzip
import os
import zipfile

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tests.support import http_server, idx, processes
from tests.support.http_server import HttpServer

from_mnist = tfio.IODataset.from_mnist
IMAGES, LABELS = idx.digits(3000)
PLAIN = idx.encode(IMAGES)
FILES = {"images.gz": gzip.compress(PLAIN, 1), "labels.gz": gzip.compress(idx.encode(LABELS))}


def whole(dataset):
    (batch,) = dataset.batch(10**6).as_numpy_iterator()
    return batch


def assert_digits(dataset):
    images, labels = whole(dataset)
    np.testing.assert_array_equal(images, IMAGES)
    np.testing.assert_array_equal(labels, LABELS)


@pytest.fixture
def paths(tmp_path):
    for name, data in FILES.items():
        (tmp_path / name).write_bytes(data)
    return tmp_path / "images.gz", tmp_path / "labels.gz"


@pytest.mark.parametrize("spell", [str, os.fsencode, lambda path: path, lambda path: path.as_uri()])
def test_every_spelling_of_a_path(paths, spell):
    dataset = from_mnist(*map(spell, paths))
    assert dataset.element_spec == (tf.TensorSpec([28, 28], tf.uint8), tf.TensorSpec([], tf.uint8))
    assert len(dataset) == 3000
    assert_digits(dataset)


def test_a_relative_path_with_odd_characters(paths, monkeypatch):
    monkeypatch.chdir(paths[0].parent)
    name = os.fsdecode(b"a:b [1]*%20?\xff\n.gz")
    paths[0].rename(name)
    dataset = from_mnist(name, tf.constant("labels.gz"), name="digits")
    monkeypatch.chdir("/")
    assert_digits(dataset)


def test_one_file_gives_one_part(paths):
    np.testing.assert_array_equal(whole(from_mnist(paths[0])), IMAGES)
    np.testing.assert_array_equal(whole(from_mnist(labels=paths[1])), LABELS)


@pytest.mark.parametrize("dtype", idx.CODES)
@pytest.mark.parametrize("shape", [(9,), (9, 5), (4, 3, 2, 2), (3, 0)])
def test_every_dtype_and_rank(tmp_path, dtype, shape):
    array = np.random.default_rng(0).uniform(0, 127, shape) * (1 if dtype[0] == "u" else -1)
    array = array.astype(dtype)
    for name in ("plain", "packed.gz"):
        np.testing.assert_array_equal(
            whole(from_mnist(idx.write(tmp_path / name, array))), array, strict=True
        )


def test_no_rows(tmp_path):
    dataset = from_mnist(idx.write(tmp_path / "none.gz", IMAGES[:0]))
    assert len(dataset) == 0 and list(dataset.batch(2)) == []


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("unpacked-by-a-browser.gz", PLAIN),
        ("no-suffix", FILES["images.gz"]),
        ("two-members", gzip.compress(PLAIN[:7], 1) + gzip.compress(PLAIN[7:], 1)),
        ("padded", FILES["images.gz"] + bytes(512)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_gzip_is_told_by_content(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    np.testing.assert_array_equal(whole(from_mnist(tmp_path / name)), IMAGES)


def test_tensor_names_in_a_function_see_the_file_as_it_is_now(paths):
    @tf.function
    def total(images, labels):
        dataset = from_mnist(images, labels).shuffle(100).batch(500)
        return dataset.reduce(0, lambda n, row: n + tf.reduce_sum(tf.cast(row[1], tf.int32)))

    for labels in (LABELS, LABELS // 2):
        idx.write(paths[1], labels)
        assert total(*(tf.constant(str(path)) for path in paths)) == labels.sum()
        assert total(*map(str, paths)) == labels.sum()


def test_tensor_names_in_an_interleave_can_be_checkpointed(tmp_path):
    arrays = [np.arange(6, dtype=np.int32).reshape(3, 2) + 10 * n for n in range(2)]
    names = [str(idx.write(tmp_path / f"{n}.gz", array)) for n, array in enumerate(arrays)]
    spec = tf.TensorSpec([2], tf.int32)
    files = tf.data.Dataset.from_tensor_slices(names)
    dataset = files.interleave(lambda name: from_mnist(name, spec=spec), cycle_length=2)
    first, second = iter(dataset), iter(dataset)
    next(first)
    saved = tf.train.Checkpoint(iterator=first).write(str(tmp_path / "checkpoint"))
    tf.train.Checkpoint(iterator=second).read(saved)
    assert [int(row[0]) for row in second] == [10, 2, 12, 4, 14]

    with pytest.raises(tf.errors.InvalidArgumentError, match=r"0\.gz: .*int32 \[2\].*uint8"):
        list(files.flat_map(from_mnist))


def test_saved_model_loads_after_a_bare_import(paths, tmp_path):
    module = tf.Module()
    module.count = tf.function(
        lambda name: from_mnist(name).batch(7).reduce(0, lambda n, x: n + tf.shape(x)[0]),
        input_signature=[tf.TensorSpec([], tf.string)],
    )
    tf.saved_model.save(module, tmp_path / "model")
    code = """
        import sys, tensorflow as tf, tensorflow_io
        print(int(tf.saved_model.load(sys.argv[1]).count(sys.argv[2])))
    """
    assert processes.run_python(code, tmp_path / "model", paths[0]) == "3000\n"


@pytest.mark.parametrize("quirk", [{}, {"ranges": False}, {"lengths": False, "etags": False}])
def test_http_through_faults_is_fetched_once(quirk):
    with HttpServer(FILES, **quirk) as server:
        server.script(
            "moved", http_server.redirect("/images.gz"), http_server.redirect("/images.gz")
        )
        server.script("labels.gz", http_server.status(429), http_server.cut_after(100))
        dataset = from_mnist(server.url("moved"), server.url("labels.gz"))
        requests = len(server.requests)
        for _ in range(3):
            assert_digits(dataset)
        assert len(server.requests) == requests


def test_a_signed_url_stays_out_of_graphs_errors_and_checkpoints(tmp_path, capsys):
    with HttpServer({**FILES, "page": b"<html>"}) as server:
        dataset = from_mnist(server.url("labels.gz") + "?signature=hunter2").shuffle(5).batch(2)
        assert "hunter2" in server.requests[0].target
        for name in ("page", "missing"):
            with pytest.raises(tf.errors.OpError, match=name) as caught:
                from_mnist(server.url(name) + "?signature=hunter2")
            assert "hunter2" not in str(caught.value)
    graph = dataset._as_serialized_graph().numpy()
    assert b"labels.gz" in graph and b"hunter2" not in graph
    tf.train.Checkpoint(iterator=iter(dataset)).write(str(tmp_path / "checkpoint"))
    assert not any(b"hunter2" in path.read_bytes() for path in tmp_path.iterdir())
    dataset.explain()
    assert "hunter2" not in capsys.readouterr().out


def flipped(data, position):
    return data[:position] + bytes([data[position] ^ 1]) + data[position + 1 :]


BAD_FILES = {
    "empty": (b"", "is empty"),
    "empty gzip": (gzip.compress(b""), "is empty"),
    "half a header": (PLAIN[:9], "cut short inside its header"),
    "half a file": (PLAIN[: len(PLAIN) // 2], "cut short"),
    "half a gzip": (FILES["images.gz"][:1_000_000], "cut short"),
    "gzip of half": (gzip.compress(PLAIN[:1_000_000], 1), "cut short"),
    "gzip without its checksum": (FILES["images.gz"][:-6], "cut short"),
    "flipped bit": (flipped(FILES["images.gz"], 500_000), "damaged"),
    "html": (b"\xef\xbb\xbf\n<!DOCTYPE html><html>Sign in</html>", "HTML"),
    "git lfs": (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
    "gzipped twice": (gzip.compress(FILES["labels.gz"]), "gzipped twice"),
    "unknown type": (b"\0\0\x07\x01" + bytes(8), "not an IDX file"),
    "rank 0": (idx.header(()) + b"x", "rank 0"),
    "terabytes": (idx.header((2**32 - 1, 28, 28)) + bytes(99), "header claims"),
    "terabytes of gzip": (gzip.compress(idx.header((2**32 - 1, 28, 28))), "header claims"),
    "huge rows": (idx.header((0, *[2**32 - 1] * 8)), "256 MiB at most"),
    "extra bytes": (PLAIN + b"x", "more data than it should"),
    "gzip bomb": (
        gzip.compress(idx.header((2, 2))) + gzip.compress(bytes(1 << 24)) * 600,
        "more data",
    ),
}


@pytest.mark.parametrize("case", BAD_FILES)
def test_bad_file(tmp_path, case):
    data, cause = BAD_FILES[case]
    (tmp_path / "bad-file").write_bytes(data)
    with pytest.raises(tf.errors.OpError, match=f"bad-file.*{cause}"):
        list(from_mnist(tmp_path / "bad-file").batch(500))


def test_things_that_are_not_files(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    zipfile.ZipFile(tmp_path / "archive", "w").close()
    for name, cause in [("", "a folder"), ("pipe", "not a regular file"), ("archive", "a zip")]:
        with pytest.raises(ValueError, match=f"{tmp_path.name}.*{cause}"):
            from_mnist(tmp_path / name)


def test_missing_file_is_an_error_of_both_families(tmp_path):
    with HttpServer() as server:
        for name in (tmp_path / "absent", server.url("absent")):
            with pytest.raises(tf.errors.NotFoundError, match="absent") as caught:
                from_mnist(name)
            assert isinstance(caught.value, FileNotFoundError)
            assert "function_node" not in str(caught.value)


def test_wrong_arguments(paths, tmp_path):
    with pytest.raises(ValueError, match=r"swapped: images .*labels\.gz"):
        from_mnist(*reversed(paths))
    with pytest.raises(ValueError, match=r"counts differ.*\[3000, 28, 28\].*fewer has \[5\]"):
        from_mnist(paths[0], idx.write(tmp_path / "fewer", LABELS[:5]))
    with pytest.raises(ValueError, match="needs images, labels or both"):
        from_mnist()
    with pytest.raises(TypeError, match="one file, not a list"):
        from_mnist(list(paths))


def test_a_file_rewritten_under_a_dataset_is_an_error_not_a_mix(tmp_path):
    dataset = from_mnist(idx.write(tmp_path / "images", IMAGES))
    idx.write(tmp_path / "images", IMAGES[::-1])
    with pytest.raises(tf.errors.FailedPreconditionError, match="images changed while"):
        whole(dataset)


def test_files_far_larger_than_the_budget_stream_in_flat_memory(tmp_path):
    rows = np.zeros((2000, 250, 250), np.uint8)
    idx.write(tmp_path / "large", rows)
    np.save(tmp_path / "large.npy", rows)
    code = """
        import pathlib, re, sys, tensorflow_io as tfio
        def megabytes(field):
            status = pathlib.Path("/proc/self/status").read_text()
            return int(re.search(field + r":\\s*(\\d+)", status)[1]) >> 10
        sources, path = tfio.experimental.IODataset, sys.argv[1]
        for source in sources.from_mnist(path), sources.from_numpy_file(path + ".npy"):
            dataset = source.shuffle(30).batch(8)
            next(iter(dataset))
            before = megabytes("VmRSS")
            assert sum(1 for _ in range(20) for _ in dataset) == 5000
            print(megabytes("VmHWM") - before)
    """
    # By default glibc keeps some tens of freed megabytes, and how many depends on the scheduler.
    settings = {"TFIO_MEMORY_BUDGET_BYTES": str(32 << 20), "MALLOC_MMAP_THRESHOLD_": "131072"}
    out = processes.run_python(code, tmp_path / "large", **settings)
    # Keeping one epoch would take 125 MB.
    assert [int(growth) < 80 for growth in out.split()] == [True, True], out
