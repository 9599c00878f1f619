"""tfio.write, and the commands `inspect` and `convert`."""

import csv
import gzip

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tensorflow_io.python import cli
from tests.support.processes import run_python
from tests.support.stores import s3  # noqa: F401
from tests.tables.helpers import pa, pq, read, records, table, write_csv, write_parquet


def dataset_of(data):
    return tf.data.Dataset.from_tensor_slices(data)


def read_back(path):
    """By a reader that is not ours."""
    if path.endswith("parquet"):
        return pq.read_table(path).to_pylist()
    if path.endswith("arrow"):
        return pa.ipc.open_file(path).read_all().to_pylist()
    if path.endswith("csv"):
        with open(path, newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file, quoting=csv.QUOTE_NONNUMERIC))
    kinds = {"id": tf.int64, "s": tf.string, "x": tf.float32}
    specs = {name: tf.io.FixedLenFeature([], kind) for name, kind in kinds.items()}
    examples = tf.data.TFRecordDataset(path).map(lambda x: tf.io.parse_single_example(x, specs))
    return [{**row, "s": row["s"].decode()} for row in examples.as_numpy_iterator()]


@pytest.mark.parametrize("format", ["parquet", "arrow", "csv", "tfrecord"])
def test_files_and_shards(tmp_path, format):
    data = table()
    data["s"][3] = 'a, "b"\nc'
    (path,) = tfio.write(dataset_of(data), tmp_path / f"a.{format}")
    assert read_back(path) == records(data)
    paths = tfio.write(
        dataset_of(data).batch(7), tmp_path / "b", format, batched=True, rows_per_shard=10
    )
    assert paths == [str(tmp_path / f"b/part-0000{i}-of-00003.{format}") for i in range(3)]
    assert [read_back(path) for path in paths] == [records(data)[i : i + 10] for i in (0, 10, 20)]
    tfio.write(tfio.read(tmp_path / "b"), tmp_path / "c", format, compression="zstd")
    assert read(tmp_path / "c") == data
    assert sorted(each.name for each in tmp_path.iterdir()) == [f"a.{format}", "b", "c"]


@pytest.mark.parametrize("format", ["parquet", "arrow"])
def test_structure_is_kept(tmp_path, format):
    features = {
        "image": np.arange(8, dtype="u1").reshape(2, 2, 2),
        "lists": tf.ragged.constant([[["a"], []], [["b", "c"]]]),
        "pairs": tf.ragged.constant([[[1, 2]], []], ragged_rank=1, inner_shape=(2,)),
        "s": {"ok": [True, False], "bytes": [b"\xff", b""]},
    }
    (path,) = tfio.write(dataset_of((features, [1, 2])), tmp_path / f"a.{format}")
    assert read_back(path)[0] == {
        "image": [[0, 1], [2, 3]],
        "lists": [["a"], []],
        "pairs": [[1, 2]],
        "s": {"ok": True, "bytes": b"\xff"},
        "label": 1,
    }
    assert tfio.read(path).element_spec["image"] == tf.TensorSpec([2, 2], tf.uint8)
    (path,) = tfio.write(tf.data.Dataset.range(3).map(tf.range), tmp_path / f"b.{format}")
    assert read_back(path) == [{"values": []}, {"values": [0]}, {"values": [0, 1]}]
    (path,) = tfio.write(dataset_of(features).take(0), tmp_path / f"c.{format}")
    assert (read_back(path), len(tfio.read(path))) == ([], 0)


def test_text_and_records(tmp_path):
    tfio.write(dataset_of({"x": [1.0, np.nan], "s": ["", "a"]}), tmp_path / "a.csv.gz")
    assert gzip.decompress((tmp_path / "a.csv.gz").read_bytes()) == b'"x","s"\n1.0,""\nnan,"a"\n'
    (path,) = tfio.write(dataset_of([b"\xff", b""]), tmp_path / "a.tfrecord")
    assert list(tf.data.TFRecordDataset(path).as_numpy_iterator()) == [b"\xff", b""]
    with pytest.warns(UserWarning, match="rounded to float32"):
        tfio.write(dataset_of({"x": np.array([0.1])}), tmp_path / "b.tfrecord")
    late = dataset_of({"s": [b"a", b"\xff"]}).batch(1)
    with pytest.raises(ValueError, match=r"binary=\['s'\]"):
        tfio.write(late, tmp_path / "a.parquet", batched=True)
    (path,) = tfio.write(late, tmp_path / "a.parquet", batched=True, binary=["s"])
    assert read_back(path) == [{"s": b"a"}, {"s": b"\xff"}]


def failing():
    numbers = tf.data.Dataset.range(100, output_type=tf.float32).batch(10)
    return numbers.map(lambda x: {"x": tf.debugging.check_numerics(1 / (x - 55), "bad")})


@pytest.mark.parametrize("name", ["a.parquet", "a.arrow", "a.csv.zst", "a.tfrecord.gz", "folder"])
def test_a_failed_write_changes_nothing(tmp_path, name):
    def state():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    options = {
        "batched": True,
        "overwrite": True,
        "rows_per_shard": 10 if name == "folder" else None,
    }
    for _ in range(2):
        before = state()
        with pytest.raises(tf.errors.InvalidArgumentError):
            tfio.write(failing(), tmp_path / name, **options)
        assert state() == before
        tfio.write(dataset_of(table()).batch(4), tmp_path / name, **options)
    assert read(tmp_path / name) == table()


def test_object_store(s3):  # noqa: F811
    url = f"{s3.url}/out"
    with pytest.raises(tf.errors.InvalidArgumentError):
        tfio.write(failing(), url, batched=True, rows_per_shard=10)
    assert not s3.keys()
    tfio.write(dataset_of(table(50)), url, rows_per_shard=10)
    tfio.write(dataset_of(table()), url, rows_per_shard=20, overwrite=True)
    assert sorted(s3.keys()) == [f"out/part-0000{i}-of-00002.parquet" for i in range(2)]
    assert read(url) == table()
    tfio.storage.remove(f"{url}/part-00001-of-00002.parquet")
    with pytest.raises(FileNotFoundError, match="only 1 of its 2 files"):
        tfio.read(url)


def test_refusals(tmp_path):
    dataset = dataset_of(table())
    tfio.write(dataset, tmp_path / "a.csv")
    with pytest.raises(FileExistsError, match="overwrite=True"):
        tfio.write(dataset, tmp_path / "a.csv")
    with pytest.raises(FileExistsError, match=r"holds 'a\.csv'"):
        tfio.write(dataset, tmp_path, overwrite=True)
    with pytest.raises(ValueError, match="never ends"):
        tfio.write(dataset.repeat(), tmp_path / "b")
    with pytest.raises(ValueError, match="avro cannot be written"):
        tfio.write(dataset, tmp_path / "b.avro")
    with pytest.raises(ValueError, match="holds lists"):
        tfio.write(dataset.batch(2), tmp_path / "b.csv")


def run(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        cli.main([str(each) for each in arguments])
    return stop.value.code, *capsys.readouterr()


def test_inspect(tmp_path, capsys):
    path = write_parquet(tmp_path / "a.parquet", {"n": [1, None, 3], "v": [["é"], [], []]})
    assert run(capsys, "inspect", path, "-n", 2) == (
        0,
        "format: parquet\nfiles:  1\nrows:   3\n\n"
        "column  type              tensor\n"
        "n       int64             int64 []\n"
        "v       string lists [?]  ragged string [None]\n\n"
        'n     v\n1     ["é"]\nnull  []\n',
        "",
    )
    assert "rows:   1\n" in run(capsys, "inspect", path, "--filter", "n > 1")[1]
    path.write_bytes(path.read_bytes()[:-5])
    status, _, error = run(capsys, "inspect", path)
    assert (status, error.count("\n"), path.name in error) == (1, 1, True)


def test_convert_keeps_nulls_and_times(tmp_path, capsys):
    data = {"n": [1, None], "t": pa.array([1, 2], pa.timestamp("ms", "UTC")), "v": [None, [1]]}
    source = write_parquet(tmp_path / "a.parquet", data)
    status, _, error = run(capsys, "convert", source, tmp_path / "b.arrow", "--progress")
    assert (status, "100%" in error, "Wrote 2 rows" in error) == (0, True, True)
    assert pa.ipc.open_file(tmp_path / "b.arrow").read_all().equals(pa.table(data))
    assert run(capsys, "convert", source, tmp_path / "b.arrow")[0] == 1


def test_commands_do_not_import_tensorflow(tmp_path):
    code = """
        import contextlib, sys
        from tensorflow_io.python import cli
        with contextlib.suppress(SystemExit):
            cli.main(["convert", *sys.argv[1:], "-o", "delimiter=,", "--dtype", "id=int16"])
        assert "tensorflow" not in sys.modules
    """
    run_python(code, write_csv(tmp_path / "a.csv", table()), tmp_path / "a.parquet")
    assert pq.read_table(tmp_path / "a.parquet").to_pydict() == table()
    assert pq.read_schema(tmp_path / "a.parquet").field("id").type == "int16"
