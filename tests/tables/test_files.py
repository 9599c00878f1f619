"""What holds for every format: many files, compression, partitions, stores and bad input."""

import bz2
import gzip
import lzma
import random

import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tensorflow_io import arrow
from tests.support.http_server import HttpServer
from tests.support.processes import run_python
from tests.support.stores import s3, s3_proxy  # noqa: F401
from tests.tables.helpers import (
    EVERY,
    TABLES,
    columns,
    pa,
    read,
    rows,
    table,
    write_csv,
    write_parquet,
    write_zip,
)

CODECS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}
FAILURES = (ValueError, OSError, tf.errors.OpError)


@pytest.mark.parametrize("suffix", TABLES)
def test_files_lists_folders_and_globs(tmp_path, suffix):
    paths = [TABLES[suffix](tmp_path / f"{i}.{suffix}", table(30 * i)) for i in range(3)]
    for name in ("_SUCCESS", ".0.crc", "_temporary/x"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(b"junk")
    for urls in (tmp_path, paths, tmp_path / "*", tmp_path / f"**/*.{suffix}"):
        assert read(urls) == table(0, 90)
    assert read(paths[1], columns=["x", "id"], filter="id < 32") == {
        "x": [30.5, 31.5],
        "id": [30, 31],
    }


@pytest.mark.parametrize("suffix", EVERY)
def test_content_tells_format_and_compression(tmp_path, suffix):
    path = EVERY[suffix](tmp_path / f"a.{suffix}", table())
    expected = read(path)
    assert {len(column) for column in expected.values()} == {30}
    for name, compress in {"plain": bytes, **CODECS}.items():
        (tmp_path / name).write_bytes(compress(path.read_bytes()))
        assert read(tmp_path / name) == expected


@pytest.mark.parametrize("suffix", EVERY)
def test_object_store(tmp_path, s3, suffix):  # noqa: F811
    for i in range(2):
        path = EVERY[suffix](tmp_path / f"{i}.{suffix}", table(30 * i))
        s3.put(f"t/{path.name}", path.read_bytes())
    assert read(f"{s3.url}/t") == read(tmp_path)


@pytest.mark.parametrize("ranges", [True, False])
def test_web(tmp_path, ranges):
    for suffix in ("parquet", "csv", "h5"):
        TABLES[suffix](tmp_path / f"a.{suffix}", table())
    with HttpServer(folder=tmp_path, ranges=ranges) as server:
        for suffix in ("parquet", "csv", "h5"):
            assert read(server.url(f"a.{suffix}")) == table()


def damaged(kind, data):
    return {
        "empty": b"",
        "random": random.Random(0).randbytes(4000),
        "truncated": data[: len(data) // 2 | 1],
    }[kind]


@pytest.mark.sweep(every=2)
@pytest.mark.parametrize("kind", ["missing", "empty", "random", "truncated"])
@pytest.mark.parametrize("suffix", EVERY)
def test_bad_file_is_named_or_skipped(tmp_path, suffix, kind):
    good, bad = EVERY[suffix](tmp_path / f"good.{suffix}", table()), tmp_path / f"bad.{suffix}"
    data = damaged(kind, good.read_bytes()) if kind != "missing" else None
    if kind == "truncated" and suffix in ("csv", "libsvm"):
        # A text file that is cut at the end of a value cannot be told from a whole one.
        data = data[: data.rindex(b"," if suffix == "csv" else b":") + (suffix != "csv")]
    if kind == "truncated" and suffix == "tar":
        data = good.read_bytes()[:3000]
    if data is not None:
        bad.write_bytes(data)
    with pytest.raises(FAILURES, match=bad.name):
        rows(tfio.read(bad))
    with pytest.warns(UserWarning, match=f"Skipping.*{bad.name}"):
        found = rows(tfio.read([bad, good], on_bad_file="skip"))
    assert found[-30:] == rows(tfio.read(good))


@pytest.mark.parametrize("suffix", EVERY)
def test_scattered_damage_is_an_error_or_rows(tmp_path, suffix):
    """A crash or a hang is what this looks for, and an error that does not name the file."""
    data = EVERY[suffix](tmp_path / f"a.{suffix}", table()).read_bytes()
    places = [i for i, byte in enumerate(data) if byte]
    chance, refused = random.Random(1), 0
    for trial in range(12):
        changed, path = bytearray(data), tmp_path / f"{trial}.{suffix}"
        for place in chance.sample(places, 6):
            changed[place] = chance.choice([0, 0x7F, 0xFF])
        path.write_bytes(changed)
        try:
            rows(tfio.read(path).batch(100))
        except FAILURES as error:
            assert path.name in str(error)
            refused += 1
    assert refused or suffix == "pcap"


@pytest.mark.parametrize("codec", CODECS)
def test_truncated_compression(tmp_path, codec):
    data = CODECS[codec](write_csv(tmp_path / "a.csv", table(0, 3000)).read_bytes())
    (path := tmp_path / f"a.csv.{codec}").write_bytes(data[:-9])
    with pytest.raises(ValueError, match=f"{path.name}.*cut short"):
        tfio.read(path)


def test_all_files_bad(tmp_path):
    (tmp_path / "a.parquet").write_bytes(b"")
    with pytest.warns(UserWarning), pytest.raises(ValueError, match=r"No file.*a\.parquet"):
        tfio.read(tmp_path, on_bad_file="skip")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (b"<!DOCTYPE html><html>", "web page"),
    ],
)
def test_stand_ins_for_data(tmp_path, content, message):
    for name in ("a.csv", "a.parquet"):
        (tmp_path / name).write_bytes(content)
        with pytest.raises(ValueError, match=message):
            tfio.read(tmp_path / name)


def test_mixed_formats_and_wrong_options(tmp_path):
    path = write_parquet(tmp_path / "a.parquet", table())
    (tmp_path / "README.md").write_text("About\n")
    with pytest.raises(ValueError, match=r"README.md looks like csv.*\*\.parquet"):
        tfio.read(tmp_path)
    with pytest.raises(TypeError, match="no option delimiter"):
        tfio.read(path, delimiter=";")
    with pytest.raises(ValueError, match="is a parquet file, not csv"):
        tfio.read(path, "csv")
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"no column 'ids'.*mean 'id'"):
        tfio.read(path, columns=["ids"])


def test_hive_partitions(tmp_path):
    root = tmp_path / "run=7"
    write_parquet(root / "year=2020/city=S%C3%A3o%20Paulo/a.parquet", {"x": [1, 2]})
    write_parquet(root / "year=2021/city=__HIVE_DEFAULT_PARTITION__/a.parquet", {"x": [3]})
    expected = {"x": [1, 2, 3], "year": [2020, 2020, 2021], "city": ["São Paulo", "São Paulo", ""]}
    assert read(root) == read(root / "*/*/*.parquet") == expected
    assert read(root, columns=["year"]) == {"year": expected["year"]}
    assert read(root, columns=["x"], filter="city == None") == {"x": [3]}
    assert rows(tfio.read(root, filter="year > 3000")) == []
    # A folder that the filter rules out is not opened.
    (root / "year=2019").mkdir()
    (root / "year=2019/a.parquet").write_bytes(b"junk")
    assert read(root, filter="not year < 2020 and x > 1")["x"] == [2, 3]


def test_schemas_are_unified(tmp_path):
    stamps = [pa.array([1], pa.timestamp(unit)) for unit in ("ms", "us")]
    first = {
        "n": pa.array([1], "int8"),
        "f": [1],
        "t": stamps[0],
        "v": pa.array([[1]], pa.list_(pa.int32(), 1)),
    }
    second = {"t": stamps[1], "f": [0.5], "n": pa.array([300], "uint16"), "v": [[2, 3]], "s": ["a"]}
    dataset = tfio.read(
        [write_parquet(tmp_path / f"{i}.parquet", x) for i, x in enumerate([first, second])]
    )
    assert dataset.element_spec["n"].dtype == tf.int32
    assert columns(dataset) == {
        "n": [1, 300],
        "f": [1.0, 0.5],
        "t": [1000, 1],
        "v": [[1], [2, 3]],
        "s": ["", "a"],
    }


@pytest.mark.parametrize(
    ("first", "second"),
    [([1], ["a"]), ([1], [[1]]), ([1], [True]), ([1], [{"a": 1}]), ([-1], pa.array([1], "uint64"))],
)
def test_schemas_that_clash_are_refused_by_name(tmp_path, first, second):
    write_parquet(tmp_path / "a.parquet", {"x": first, "y": [1]})
    write_parquet(tmp_path / "b.parquet", {"x": second, "y": [2]})
    with pytest.raises(ValueError, match=r"column 'x' .*a\.parquet.*b\.parquet"):
        tfio.read(tmp_path)
    assert read(tmp_path, columns="y") == {"y": [1, 2]}


def test_an_integer_is_never_rounded_to_unify(tmp_path):
    write_parquet(tmp_path / "a.parquet", {"x": [2**53 + 1]})
    write_parquet(tmp_path / "b.parquet", {"x": [0.5]})
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"a\.parquet.*9007199254740993"):
        read(tmp_path)


def test_tables_inside_a_zip(tmp_path):
    members = {f"d/{i}.csv": write_csv(tmp_path / "a", table(30 * i)).read_bytes() for i in (0, 1)}
    path = write_zip(tmp_path / "a.zip", {**members, "README.txt": b"hi", "__MACOSX/._0.csv": b"?"})
    assert read(path) == table(0, 60)


def test_a_rewritten_file_is_not_served_stale(tmp_path):
    for count in (5, 500):
        assert read(write_csv(tmp_path / "a.csv", table(0, count))) == table(0, count)


@pytest.mark.parametrize("suffix", TABLES)
def test_traced_file_names(tmp_path, suffix):
    paths = [str(TABLES[suffix](tmp_path / f"{i}.{suffix}", table(30 * i))) for i in range(2)]
    specs = {"s": tf.TensorSpec([], tf.string), "x": tf.float32, "id": tf.int32}
    dataset = tf.data.Dataset.from_tensor_slices(paths).flat_map(
        lambda name: tfio.read(name, columns=specs)
    )
    assert dataset.element_spec["id"].dtype == tf.int32
    assert columns(dataset) == table(0, 60)


@pytest.mark.parametrize(
    ("suffix", "factory"),
    [
        ("parquet", "parquet"),
        ("csv", "csv"),
        ("jsonl", "json"),
        ("orc", "orc"),
        ("arrow", "feather"),
        ("npz", "numpy_file"),
    ],
)
def test_tensors_eager_and_traced(tmp_path, suffix, factory):
    path = str(TABLES[suffix](tmp_path / f"a.{suffix}", table()))
    open_tensor = getattr(tfio.IOTensor, f"from_{factory}")
    assert columns(open_tensor(path).to_dataset()) == table()
    assert columns(open_tensor(path, filter="id > 27")("s").to_dataset()) == ["é28", "é29"]

    @tf.function
    def load(name, start):
        return open_tensor(name, columns={"id": tf.int64, "x": tf.float32})("x")[start:-1]

    assert load(tf.constant(path), tf.constant(27)).numpy().tolist() == [27.5, 28.5]


def test_formats_that_need_no_types_when_traced(tmp_path):
    factories = tfio.experimental.IODataset
    readers = {
        "mdb": factories.from_lmdb,
        "pcap": factories.from_pcap,
        "libsvm": lambda name: factories.from_libsvm(name, 8).map(lambda x, y: (x.values, y)),
        "arrow": lambda name: arrow.ArrowFeatherDataset(name, (0,), (tf.int64,), batch_mode="auto"),
    }
    for suffix, reader in readers.items():
        path = str(EVERY[suffix](tmp_path / f"a.{suffix}", table()))
        assert rows(tf.data.Dataset.from_tensors(path).flat_map(reader)) == rows(reader(path)) != []
    look_up = tf.function(lambda name, key: tfio.IOTensor.from_lmdb(name)[key])
    assert look_up(tf.constant(str(tmp_path / "a.mdb")), tf.constant("0003")) == [b"vvv"]


def test_formats_that_need_no_pyarrow(tmp_path):
    code = """
        import sys
        sys.modules["pyarrow"] = None
        from tensorflow_io.python.sources.tables.source import FileTable
        print([len(next(FileTable(path).read(0, 0))[0]) for path in sys.argv[1:]])
    """
    suffixes = ["h5", "npz", "mdb", "pcap", "libsvm", "tar", "zip", "tfrecord"]
    paths = [EVERY[suffix](tmp_path / f"a.{suffix}", table()) for suffix in suffixes]
    assert run_python(code, *paths).strip() == str([30] * len(paths))


def test_a_traced_name_needs_types(tmp_path):
    with pytest.raises(ValueError, match="columns="):
        tf.data.Dataset.from_tensors("a").flat_map(tfio.IODataset.from_parquet)


def test_labels_feed_keras(tmp_path):
    keras = pytest.importorskip("keras")
    path = write_parquet(tmp_path / "a.parquet", table())
    assert rows(tfio.read(path, label=["id"]).take(1)) == [({"s": "é0", "x": 0.5}, {"id": 0})]
    dataset = tfio.read(path, columns=["x"], label="id")
    assert rows(dataset.take(1)) == [({"x": 0.5}, 0)]
    inputs = {"x": keras.Input((1,), name="x")}
    model = keras.Model(inputs, keras.layers.Dense(1, kernel_initializer="zeros")(inputs["x"]))
    model.compile(keras.optimizers.SGD(1e-3), "mse")
    losses = model.fit(dataset.batch(10), epochs=3, verbose=0).history["loss"]
    assert losses[-1] < losses[0] / 10
    with pytest.raises(ValueError, match="no column 'y' to be the label"):
        tfio.read(path, label="y")
