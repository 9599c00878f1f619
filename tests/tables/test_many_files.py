"""Tables of many files: the survey, where it is kept, and `infer_files=`."""

import gc
import gzip
import hashlib
import json
import os
import random
import shutil
import tracemalloc
import warnings
import zipfile

import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tensorflow_io.python import cli
from tensorflow_io.python.sources import index
from tensorflow_io.python.sources.files import opening, scanned
from tensorflow_io.python.sources.files.format import TableFile
from tensorflow_io.python.sources.formats.csv import CsvFile
from tensorflow_io.python.sources.formats.csv_runs import PartOfRun
from tensorflow_io.python.sources.formats.parquet import ParquetFile
from tensorflow_io.python.sources.tables import open_files, source, surveyor
from tensorflow_io.python.sources.tables.source import FileTable
from tests.support.stores import s3, s3_proxy  # noqa: F401
from tests.tables.helpers import EVERY, pa, read, rows, table, write_parquet

FILES = 24


@pytest.fixture(autouse=True)
def forget(tmp_path, monkeypatch):
    """Gives a function that makes this process know no more than a new worker."""

    def forget():
        shutil.rmtree(tmp_path / "cache", ignore_errors=True)
        opening._kept.clear(), index._lent.clear()

    monkeypatch.setenv("TFIO_CACHE_DIR", str(tmp_path / "cache"))
    return forget


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "t").mkdir()
    return tmp_path / "t"


def fill(folder, suffix="parquet", numbers=range(FILES)):
    for number in numbers:
        EVERY[suffix](folder / f"{number:03}.{suffix}", table(5 * number, 5))


def upload(folder, bucket):
    bucket.put_many({f"t/{path.name}": path.read_bytes() for path in folder.iterdir()})
    return f"{bucket.url}/t"


def tfio_index(*arguments):
    with pytest.raises(SystemExit) as ended:
        cli.main(["index", *map(str, arguments)])
    assert ended.value.code == 0


def outcome(url, **options):
    """All that a dataset rests on, or the error. Warnings are compared by what they say."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            made = FileTable(str(url), **options)
            parts = range(len(made.part_rows))
            cells = [[x.to_list() for x in block] for n in parts for block in made.cells(n)]
        except ValueError as error:
            return type(error)
    return made.fields, made.part_rows, made.row_bytes, repr(cells)


def one_by_one(url, monkeypatch, **options):
    """With every file opened by its own constructor and asked for itself, as in a small table."""
    with monkeypatch.context() as patch:
        for module in (open_files, surveyor, source):
            patch.setattr(module, "FEW_FILES", 1000)
        return outcome(url, **options)


USUAL_CELLS = [["1", "-25", "0"], ["0.5", "2", "1e3"], ["Lima", "é", '"a, b"'], ["true", "False"]]
ODD_CELLS = ["", "NA", "007", "1.5", "x", '"1,234"', '"1,5"', "1,5", '"a\nb"', '5" disk', " 3"]
ODD_CELLS += ["\\N", "9007199254740993", "99999999999999999999", "2024-01-31", "true", "a;b", "nan"]


def random_csv(chance, kinds, delimiter, header, oddness):
    lines = [delimiter.join(f"c{n}" for n in range(len(kinds)))] * header
    odd_column = chance.randrange(len(kinds)) if chance.random() < oddness else None
    odd = chance.choice(ODD_CELLS)
    for _ in range(chance.randint(0 if odd_column == 0 else 1, 4)):
        cells = [chance.choice(kind) for kind in kinds]
        if odd_column is not None and chance.random() < 0.7:
            cells[odd_column] = odd
        lines += [delimiter.join(cells)] + [""] * (chance.random() < oddness / 10)
    return "\n".join(lines) + chance.choice(["\n", "\n", ""])


@pytest.mark.sweep(every=3)
@pytest.mark.parametrize("seed", range(40))
def test_tiny_csv_files_read_together_as_they_do_alone(seed, folder, monkeypatch):
    chance = random.Random(seed)
    kinds = chance.choices(USUAL_CELLS, k=chance.randint(2, 3))
    delimiter, header = chance.choice(",,,;\t"), chance.random() < 0.8
    ending, is_packed = chance.choice(["\n", "\r\n"]), chance.random() < 0.2
    for number in range(20):
        text = random_csv(chance, kinds, delimiter, header, 0.12).replace("\n", ending).encode()
        name = f"{number:02}.csv" + ".gz" * is_packed
        (folder / name).write_bytes(gzip.compress(text) if is_packed else text)
    options = {"options": {} if header else {"header": False}, "on_bad_file": "skip"}
    if seed % 3 == 0:
        options["dtypes"] = {"c0" if header else "column_0": "string"}
    expected = one_by_one(folder, monkeypatch, **options)
    assert outcome(folder, **options) == expected == outcome(folder, **options)


@pytest.mark.parametrize("seed", range(6))
def test_parquet_files_are_surveyed_as_they_are_alone(seed, folder, monkeypatch):
    chance = random.Random(seed)
    monkeypatch.setattr("tensorflow_io.python.sources.files.format.in_runs.__defaults__", (300,))
    for number in range(20):
        ids = range(number * 30, number * 30 + chance.randrange(30))
        data = {
            "id": pa.array(ids, chance.choice([pa.int32(), *[pa.int64()] * 5])),
            "a": pa.array(["a" * chance.randrange(40) for _ in ids], pa.string()),
            "b": pa.array([[1.5] * chance.randrange(9) for _ in ids], pa.list_(pa.float32())),
        }
        if chance.random() < 0.1:
            data["late"] = pa.array(map(str, ids), pa.string())
        write_parquet(folder / f"{number:02}.parquet", data, row_group_size=chance.choice([4, 99]))
    for options in ({}, {"columns": ["a"]}, {"columns": ["b"], "filter": [">", "id", 200]}):
        expected = one_by_one(folder, monkeypatch, **options)
        assert len(expected[1]) > 5
        assert outcome(folder, **options) == expected == outcome(folder, **options)


@pytest.mark.parametrize("kind", [CsvFile, ParquetFile])
def test_files_like_the_first_are_not_opened_in_full(kind, folder, monkeypatch):
    fill(folder, "csv" if kind is CsvFile else "parquet", range(100))
    opened, start = [], TableFile.__init__
    monkeypatch.setattr(TableFile, "__init__", lambda *x: opened.append(type(x[0])) or start(*x))
    assert read(folder)["id"] == list(range(500))
    assert opened.count(kind) == 1 and (PartOfRun in opened) == (kind is CsvFile)


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_a_file_costs_under_300_bytes(suffix, folder):
    EVERY[suffix](first := folder.parent / f"first.{suffix}", table(0, 300))
    held = []
    for start, end in ((0, 20), (20, 300), (300, 1300)):
        for number in range(start, end):
            (folder / f"part-{number:05}-c000.snappy.{suffix}").hardlink_to(first)
        FileTable(str(folder))
        tracemalloc.start()
        made = FileTable(str(folder)).indexed()
        gc.collect()
        held.append(tracemalloc.get_traced_memory()[0])
        tracemalloc.stop()
        assert sum(made.part_rows) == 300 * end
    assert 0 < (held[2] - held[1]) / 1000 < 200


def opened(proxy):
    """The data files that have been asked for since the last call."""
    names = {path.rpartition("/")[2] for _, path in proxy.requests if "?" not in path}
    proxy.reset_counts()
    return {name for name in names if name[:3].isdigit()}


def test_only_new_and_changed_files_are_opened_again(folder, s3, s3_proxy):  # noqa: F811
    fill(folder)
    url = upload(folder, s3)
    assert (len(tfio.read(url)), len(opened(s3_proxy))) == (5 * FILES, FILES)
    assert len(tfio.read(url, columns=["s"])) == 5 * FILES and len(opened(s3_proxy)) <= 3

    fill(folder, numbers=[FILES])
    write_parquet(folder / "007.parquet", {"id": [0.5], "new": [1]})
    dataset = tfio.read(upload(folder, s3))
    assert len(dataset) == 5 * FILES + 1
    assert (dataset.element_spec["id"].dtype, "new" in dataset.element_spec) == (tf.float64, True)
    assert {"007.parquet", "024.parquet"} <= (again := opened(s3_proxy)) and len(again) <= 5


@pytest.mark.parametrize("suffix", ["parquet", "csv", "tfrecord"])
def test_an_index_beside_the_data_serves_a_new_worker(suffix, folder, forget, s3, s3_proxy):  # noqa: F811
    fill(folder, suffix)
    url = upload(folder, s3)

    def order(url, **options):
        forget(), opened(s3_proxy)
        dataset = tfio.read(url, **options)
        if suffix == "tfrecord":
            return len(opened(s3_proxy)), len(dataset.global_shuffle(1))
        return len(opened(s3_proxy)), len(dataset)

    assert order(url) == (FILES, 5 * FILES)
    before = rows(tfio.read(url).global_shuffle(1).batch(1000))
    tfio_index(url)
    for way, options in ((url, {}), (f"{url}/*.{suffix}", {"columns": ["id"]})):
        files, count = order(way, **options)
        assert files <= 3 and count == 5 * FILES
    assert rows(tfio.read(url).global_shuffle(1).batch(1000)) == before


def test_an_index_spares_the_scan_of_a_large_file_wherever_it_is_mounted(
    folder, forget, monkeypatch
):
    (folder / "a.csv").write_text("n,text\n" + "".join(f"{n},{'x' * 3000}\n" for n in range(3000)))
    tfio_index(folder / "a.csv")
    moved = folder.rename(folder.with_name("mounted"))
    forget()
    monkeypatch.setattr(scanned.ScannedFile, "_scan", lambda *_: pytest.fail("it was scanned"))
    assert read(moved, columns=["n"])["n"] == list(range(3000))


def test_the_stored_form_of_an_index(folder, forget):
    for number in range(FILES):
        (file := folder / f"{number}.csv").write_text("id,name\n" + "1,abc\n" * 5)
        os.utime(file, ns=(7, 7))
    tfio_index(folder)
    with zipfile.ZipFile(path := folder / "_tfio-index") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    place = "survey/6230060e3bcedb5dc7f7a21d0ff5131e6586d37e8860413854f0cce944bab7f4/"
    assert members["format"] == b"tfio-index/1"
    assert {name.removeprefix(place) for name in members} == {"format", "header", "files", *"012"}
    header = json.loads(members[f"{place}header"])
    assert header["columns"] == [
        "outline",
        f"cut {hashlib.sha256(b'[False]').hexdigest()[:32]}",
        'weight ["name"]',
    ]
    outline, lengths = header["values"].values()
    assert ([x["kind"] for x in outline["leaves"]], lengths) == (["int64", "string"], [5])
    assert (
        members[f"{place}files"][:8]
        == hashlib.blake2s(b"0.csv\x0038\x0038-7", digest_size=8).digest()
    )

    for changed in ({"format": b"tfio-index/2"}, {f"{place}0": b"\7\0\0\0" * FILES}, None):
        with zipfile.ZipFile(path, "w") as archive:
            for name, data in (members | (changed or {})).items():
                archive.writestr(name, data)
        path.write_bytes(path.read_bytes()[: None if changed else 100])
        forget()
        with pytest.warns(UserWarning, match="_tfio-index is damaged, or from a newer release"):
            assert len(tfio.read(folder)) == 5 * FILES


def test_bad_files_among_many(folder):
    fill(folder)
    (folder / "005.parquet").write_bytes((folder / "005.parquet").read_bytes()[:-9])
    (folder / "009.txt").write_text("a,b\n1,2\n")
    with pytest.raises(Exception, match=r"005\.parquet: it has no Parquet footer"):
        tfio.read(folder)
    for _ in range(2):
        with pytest.warns(UserWarning) as caught:
            assert len(read(folder, on_bad_file="skip")["id"]) == 5 * FILES - 5
        first, second = (str(each.message) for each in caught)
        assert "005.parquet" in first and "009.txt looks like csv" in second


def test_the_format_is_that_of_most_files_and_not_of_a_sample(folder):
    for number in range(48):
        fill(folder, "parquet" if number % 3 else "csv", [number])
    with pytest.warns(UserWarning, match="looks like csv"):
        assert len(read(folder, on_bad_file="skip")["id"]) == 5 * 32


def test_infer_files_opens_and_counts_only_what_is_needed(folder, s3, s3_proxy):  # noqa: F811
    fill(folder, numbers=range(60))
    dataset = tfio.read(upload(folder, s3), infer_files=2)
    assert opened(s3_proxy) == {"000.parquet", "001.parquet"}
    assert len(list(dataset.take(3))) == 3 and len(opened(s3_proxy)) < 60
    assert dataset.cardinality() == tf.data.UNKNOWN_CARDINALITY
    assert len(dataset.batch(7)) == 43
    assert sorted(rows(dataset.global_shuffle(1).batch(300))[0]["id"]) == list(range(300))
    assert dataset.batch(2).locate(4) == [(f"{s3.url}/t/001.parquet", n) for n in (3, 4)]


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
@pytest.mark.parametrize(
    ("late", "message", "way_out"),
    [
        ({"id": [0.5]}, "'id' is float64 here, but int64", {"dtypes": {"id": tf.float64}}),
        ({"id": [1], "new": [2]}, "column 'new' that the first files lack", {"columns": ["id"]}),
        ({"other": [1]}, "no column in common", None),
    ],
)
def test_infer_files_checks_each_other_file(folder, suffix, late, message, way_out):
    fill(folder, suffix, range(3))
    EVERY[suffix](folder / f"late.{suffix}", late)
    dataset = tfio.read(folder, infer_files=2, on_bad_file="skip")
    with pytest.raises(tf.errors.InvalidArgumentError, match=f"late.{suffix}: .*{message}"):
        rows(dataset)
    with pytest.raises(ValueError, match=f"late.{suffix}: .*{message}"):
        dataset.global_shuffle(1)
    if way_out:
        assert read(folder, infer_files=2, **way_out)["id"] == [*range(15), *late["id"]]


@pytest.mark.parametrize("wrong", [0, True, 2.5])
def test_infer_files_is_a_count(folder, wrong):
    with pytest.raises(ValueError, match="infer_files= is a number of files"):
        tfio.read(folder, infer_files=wrong)


@pytest.mark.parametrize("lanes", [None, 4], ids=["permutation", "windows"])
def test_the_first_shuffled_batch_reads_few_of_very_many_files(folder, lanes, monkeypatch):
    first = write_parquet(folder.parent / "first.parquet", table(0, 2))
    for number in range(5000):
        (folder / f"{number}.parquet").hardlink_to(first)
    parts, read_part = set(), FileTable.read
    monkeypatch.setattr(FileTable, "read", lambda *x: parts.add(x[1]) or read_part(*x))
    batches = tfio.read(folder).global_shuffle(1, lanes=lanes).batch(8)
    assert set(next(iter(batches))["id"].numpy()) <= {0, 1}
    assert 8 <= len(parts) < 2500
