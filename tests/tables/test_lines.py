"""format="text", and JSON lines as a target of writing."""

import bz2
import datetime
import gzip
import json
import lzma

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tensorflow as tf
from click.testing import CliRunner

import tensorflow_io as tfio
from tensorflow_io.python.cli import convert
from tensorflow_io.python.sources.files import text

LINES = ['a, "quoted', "", "  Köln \t", "猫\u2028 \x0c", "", "last"]


def lines(url, **options):
    rows = tfio.read(url, format="text", **options).batch(1000)
    return [line.decode() for batch in rows for line in batch["text"].numpy()]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_each_line_is_a_row(tmp_path, end, encoding):
    (tmp_path / "a.txt").write_bytes(end.join(LINES).encode(encoding))
    (tmp_path / "b.txt").write_bytes((end.join(LINES) + end).encode(encoding))
    assert lines(tmp_path) == LINES * 2


def test_compressed_and_empty_files(tmp_path):
    data = "\n".join(LINES).encode()
    packed = [gzip.compress(data), bz2.compress(data), lzma.compress(data)]
    packed += [pa.compress(data, "zstd", asbytes=True), b"", gzip.compress(b""), b"\xef\xbb\xbf"]
    for number, content in enumerate(packed):
        (tmp_path / str(number)).write_bytes(content)
    assert lines(tmp_path) == LINES * 4
    assert len(tfio.read(tmp_path / "4", format="text")) == 0


def test_a_stray_carriage_return_ends_no_line(tmp_path):
    (tmp_path / "a").write_bytes(b"a\rb" + b"c" * 5000 + b"\nd\re")
    assert lines(tmp_path) == ["a\rb" + "c" * 5000, "d\re"]


@pytest.mark.parametrize("end", ["\r\n", "\r"])
@pytest.mark.parametrize("infer_rows", [None, 1])
def test_many_blocks_are_shuffled_as_a_whole(tmp_path, monkeypatch, end, infer_rows):
    monkeypatch.setattr(text, "BLOCK_BYTES", 101)
    wanted = [str(n) * (n % 7) for n in range(300)]
    (tmp_path / "a").write_text(end.join(wanted) + end, newline="")
    assert lines(tmp_path, infer_rows=infer_rows) == wanted
    rows = tfio.read(tmp_path, format="text", infer_rows=infer_rows).global_shuffle(seed=1)
    got = [line.decode() for line in next(iter(rows.batch(1000)))["text"].numpy()]
    assert got != wanted and sorted(got) == sorted(wanted)


def test_a_txt_file_is_still_csv_by_default(tmp_path):
    (tmp_path / "a.txt").write_text("x,y\n1,2\n")
    assert list(tfio.read(tmp_path / "a.txt").as_numpy_iterator()) == [{"x": 1, "y": 2}]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (bytes(range(256)), "binary data"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (gzip.compress(b"line\n" * 100, mtime=0)[:-9], "cut short"),
        ("é\n".encode() * 100 + b"\xff\n", "line 101 is not UTF-8"),
    ],
)
def test_what_is_no_text_is_refused(tmp_path, content, message):
    (tmp_path / "a.txt").write_bytes(content)
    with pytest.raises((ValueError, EOFError), match=rf"a\.txt.*{message}"):
        lines(tmp_path / "a.txt")


def objects(path):
    opener = gzip.open if str(path).endswith(".gz") else open
    with opener(path, "rb") as file:
        return [json.loads(line) for line in file]


def test_json_lines_keep_every_value(tmp_path):
    columns = {
        "id": np.array([2**63 - 1, -(2**63), 0]),
        "x": np.array([0.1, 2, -1e30], np.float32),
        "text": ['a\n"b"\\', "猫\0", ""],
        "ok": [True, False, True],
        "grid": np.arange(12).reshape(3, 2, 2),
        "inner": {"lists": tf.ragged.constant([[[1], []], [], [[2, 3]]])},
    }
    rows = tf.data.Dataset.from_tensor_slices(columns)
    files = tfio.write(rows, tmp_path / "out", "jsonl", rows_per_shard=2, compression="gzip")
    assert files[1].endswith("part-00001-of-00002.jsonl.gz")
    got = [row for file in files for row in objects(file)]
    for name in ("id", "x", "text", "ok", "grid"):
        assert [row[name] for row in got] == np.array(columns[name], object).tolist()
    assert [row["inner"]["lists"] for row in got] == columns["inner"]["lists"].to_list()
    again = next(iter(tfio.read(tmp_path / "out").batch(3)))
    assert again["id"].numpy().tolist() == columns["id"].tolist()
    assert again["x"].numpy().tolist() == columns["x"].tolist()


def test_json_lines_say_what_json_cannot_hold(tmp_path):
    def write(values, name):
        tfio.write(tf.data.Dataset.from_tensor_slices({"v": values}), tmp_path / name)

    with pytest.warns(UserWarning, match="'v' holds NaN or infinity"):
        write([np.nan, -np.inf, 1], "a.jsonl")
    again = [row["v"] for row in tfio.read(tmp_path / "a.jsonl").as_numpy_iterator()]
    np.testing.assert_array_equal(again, [np.nan, -np.inf, 1])
    for values, message in (([b"a", b"\xff"], "not UTF-8"), ([1j], "complex")):
        with pytest.raises(ValueError, match=rf"b\.jsonl: column 'v' is {message}"):
            write(values, "b.jsonl")
    assert not (tmp_path / "b.jsonl").exists()


@pytest.mark.filterwarnings("error")
def test_convert_keeps_nulls_and_times(tmp_path):
    table = {"x": [None, 1.5], "v": [None, [1, None]], "day": [datetime.date(2024, 1, 31), None]}
    pq.write_table(pa.table(table), tmp_path / "a.parquet")
    result = CliRunner().invoke(convert.command, [f"{tmp_path}/a.parquet", f"{tmp_path}/a.ndjson"])
    assert result.exit_code == 0, result.exception
    assert objects(tmp_path / "a.ndjson") == [
        {"x": None, "v": None, "day": "2024-01-31"},
        {"x": 1.5, "v": [1, None], "day": None},
    ]
