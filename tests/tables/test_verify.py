# ruff: noqa: F811 (fixtures are imported)
"""tfio verify and tfio bench."""

import gzip

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.stores import s3, s3_proxy  # noqa: F401
from tests.tables.test_write import run


@pytest.fixture
def folder(tmp_path):
    for file in range(5):
        table = pa.table({"n": np.arange(1000), "t": [f"text {n}" for n in range(1000)]})
        pq.write_table(table, tmp_path / f"{file}.parquet", row_group_size=400)
    return tmp_path


def test_sound_files(folder, capsys):
    status, out, err = run(capsys, "verify", folder, "--progress")
    assert (status, out) == (0, "OK: 5 files, 5000 good rows, 0 damaged, 0 drifts\n")
    assert "100%" in err


def test_every_damaged_file_is_named(folder, capsys):
    whole = (folder / "0.parquet").read_bytes()
    (folder / "0.parquet").write_bytes(b"a,b\n1,2\n")
    (folder / "2.parquet").write_bytes(whole[:-100])
    last = pq.read_metadata(folder / "4.parquet").row_group(2).column(1).data_page_offset
    (folder / "4.parquet").write_bytes(whole[:last] + b"\xff" * 40 + whole[last + 40 :])
    status, out, _ = run(capsys, "verify", folder)
    *lines, summary = out.splitlines()
    for line, file in zip(lines, (0, 2, 4), strict=True):
        assert line.startswith(f"damaged: {folder}/{file}.parquet")
    assert (status, summary) == (1, "FAILED: 5 files, 2000 good rows, 3 damaged, 0 drifts")


def test_drift(folder, capsys):
    pq.write_table(pa.table({"n": ["1"], "new": [1.5]}), folder / "1.parquet")
    assert run(capsys, "verify", folder)[:2] == (
        1,
        f"drift: column 'n' is string in {folder}/1.parquet, but int64 in 4 files\n"
        f"drift: column 't' is absent in {folder}/1.parquet, but string in 4 files\n"
        f"drift: column 'new' is float64 in {folder}/1.parquet, but absent in 4 files\n"
        "FAILED: 5 files, 4001 good rows, 0 damaged, 3 drifts\n",
    )


def test_text_files(tmp_path, capsys):
    (tmp_path / "a.csv").write_bytes(b"\xef\xbb\xbfn;t\r\n1;x\r\n")
    (tmp_path / "b.csv").write_bytes(b"n;t\n2;\n")
    (tmp_path / "c.csv.gz").write_bytes(gzip.compress(b"n;t\n" + b"3;y\n" * 9999)[:-9])
    status, out, _ = run(capsys, "verify", tmp_path, "-o", "delimiter=;")
    assert status == 1 and out.startswith(f"damaged: {tmp_path}/c.csv.gz")
    assert out.endswith("3 files, 2 good rows, 1 damaged, 0 drifts\n")


def test_bench_tells_what_the_limit_is(folder, s3, s3_proxy, capsys):
    status, out, _ = run(capsys, "bench", folder, "--filter", "n < 10", "--sample-mb", 0)
    assert status == 0 and "1 of 5 files" in out and " 10 rows" in out
    assert "limit:      decoding" in out
    s3.put_many({f"d/k=1/{path.name}": path.read_bytes() for path in folder.iterdir()})
    s3_proxy.latency = 0.7
    status, out, _ = run(capsys, "bench", f"{s3.url}/d", "--columns", "n,k")
    assert status == 0 and " 5000 rows" in out and "limit:      fetching" in out
