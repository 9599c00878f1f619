"""CSV and JSON as people save them."""

import csv
import gzip
import io
import json
import random

import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tensorflow_io.python.sources.files import scratch, text
from tests.tables.helpers import columns, plain, read, records, rows

CLEAN = 'zip,city,price,n\n01234,Zürich,1.5,1\n98765,"Lima, ""PE""\nsouth",1200.25,2\n'
TABLE = {
    "zip": ["01234", "98765"],
    "city": ["Zürich", 'Lima, "PE"\nsouth'],
    "price": [1.5, 1200.25],
    "n": [1, 2],
}
SEMICOLONS = 'zip;city;price;n\n01234;Zürich;1,5;1\n98765;"Lima, ""PE""\nsouth";1.200,25;2\n'
SAVED = {
    "clean": CLEAN.encode(),
    "bom": CLEAN.encode("utf-8-sig"),
    "crlf": CLEAN.replace("\n", "\r\n").replace("\r\nsouth", "\nsouth").encode(),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 with no bom": CLEAN.encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "no last newline": CLEAN.rstrip().encode(),
    "tabs": SEMICOLONS.replace(";", "\t").encode(),
    "semicolons": SEMICOLONS.encode(),
    "sep line": f"sep=;\n{SEMICOLONS}".encode(),
    "blank rows": f"\n{CLEAN}\n,,,\n  \n".replace("1\n9", "1\n\n,,,\n9").encode(),
    "title": f"Prices, 2024\n\n{CLEAN}".encode(),
    "padded title": f"Prices,,,\n,,,\n{CLEAN}".encode(),
    "title and semicolons": f"Prices, all\n{SEMICOLONS}".encode(),
    "trailing delimiter": CLEAN.replace("n\n", "n,\n").replace(",1\n", ",1,\n").encode(),
    "spaces": CLEAN.replace(",", ", ").replace(",  ", ", ").replace(" 1\n", " +1\n").encode(),
    "thousands": CLEAN.replace("1200.25", '"1,200.25"').encode(),
}


@pytest.fixture
def save(tmp_path):
    def save(content, name="a.csv"):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}{name}"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 200)


@pytest.mark.parametrize("name", SAVED)
def test_csv_reads_like_the_clean_file(save, name):
    assert columns(tfio.IODataset.from_csv(save(SAVED[name]))) == TABLE


@pytest.mark.parametrize(
    ("content", "message", "options", "expected"),
    [
        ('a,b\n"1,234",x\n', "1,234.*decimal=", {"decimal": "."}, {"a": [1234], "b": ["x"]}),
        ("a\tb\n1,234\tx\n", "1,234.*decimal=", {"decimal": ","}, {"a": [1.234], "b": ["x"]}),
        (
            "1,2.5\n3,4.5\n",
            "line 1 .*header=",
            {"header": False, "names": ["a", "b"]},
            {"a": [1, 3], "b": [2.5, 4.5]},
        ),
        ("x\n1,5\n2,5\n", "line 2 .*delimiter=", {"delimiter": ";"}, {"x": [1.5, 2.5]}),
        ("Names\na,b\nx,y\n", "skip_rows=", {"skip_rows": 1}, {"a": ["x"], "b": ["y"]}),
        (
            "a,b\n1,2.5\n2,0.5\n3\n",
            "line 4 has 1 cells.*pad_rows=",
            {"pad_rows": True},
            {"a": [1, 2, 3], "b": [2.5, 0.5, None]},
        ),
    ],
)
def test_ambiguous_csv_names_the_option_that_settles_it(save, content, message, options, expected):
    path = save(content)
    with pytest.raises(ValueError, match=f"{path.name}.*{message}"):
        tfio.read(path)
    assert read(path, **options) == expected


def test_csv_types(save):
    path = save(
        "i,f,b,country,hex,big,day,,i,none\n"
        "0,NA,TRUE,NA,0x10,99999999999999999999,2020-01-01,a,1,\n"
        "-7,1e3,false,PE,0x11,1,2020-01-02,b,2,\n"
    )
    assert read(path) == {
        "i": [0, -7],
        "f": [None, 1000.0],
        "b": [True, False],
        "country": ["NA", "PE"],
        "hex": ["0x10", "0x11"],
        "big": ["99999999999999999999", "1"],
        "day": ["2020-01-01", "2020-01-02"],
        "column_7": ["a", "b"],
        "i_2": [1, 2],
        "none": [None] * 2,
    }
    path = save("a,b,c\n007,1.50,-\n")
    options = {"dtypes": {"a": tf.int32, "b": tf.string}, "null_values": ["-"]}
    assert read(path, **options) == {"a": [7], "b": ["1.50"], "c": [None]}
    assert rows(tfio.read(save("a,b\n"))) == []
    found = read(save("ip,box,x\n192.168.100.200,100 200,1.234\n"))
    assert found == {"ip": ["192.168.100.200"], "box": ["100 200"], "x": [1.234]}
    assert read(save("Report, 2024\n\na,b\n1,x\n2,y\n")) == {"a": [1, 2], "b": ["x", "y"]}
    assert read(save("a,b\n\nNA,x\n2.5,y\n")) == {"a": [None, 2.5], "b": ["x", "y"]}
    assert read(save("0,1\n5,6\n")) == {"0": [5], "1": [6]}


def test_a_stray_word_among_numbers_is_pointed_out(save):
    path = save("a,b\n#DIV/0!,-999\n\u22121.5,1\n2,2\n3,3\n")
    with pytest.warns(UserWarning, match="'a' is mostly numbers, but holds '#DIV/0!'"):
        assert read(path)["a"][0] == "#DIV/0!"
    found = read(path, null_values=["#DIV/0!", "-999"], fill={"b": 7})
    assert found == {"a": [None, -1.5, 2, 3], "b": [7, 1, 2, 3]}


def test_an_integer_column_turns_float_a_million_rows_in(save):
    path = save("a,b\n" + "1,10\n" * 1_000_000 + "2.5,007\n")
    dataset = tfio.read(path)
    assert len(dataset) == 1_000_001
    assert columns(dataset.skip(999_999)) == {"a": [1.0, 2.5], "b": ["10", "007"]}
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"holds 2\.5.*dtypes="):
        rows(tfio.read(path, infer_rows=10).batch(1 << 20))


@pytest.mark.parametrize("kept", [True, False])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_chunks_never_cut_a_row(save, small_chunks, monkeypatch, pack, kept):
    if not kept:
        monkeypatch.setattr(scratch, "_rings", {})
        monkeypatch.setattr(scratch, "LIMIT_BYTES", 600)
    chance = random.Random(0)
    words = [
        "x" + "".join(chance.choices('a,"\n\\{}[] é', k=chance.randrange(40))) for _ in range(99)
    ]
    data = {"n": list(range(99)), "s": words}
    out = io.StringIO()
    csv.writer(out).writerows([list(data), *zip(*data.values(), strict=True)])
    assert read(save(pack(out.getvalue().encode()))) == data
    assert read(save(pack(json.dumps(records(data), indent=1).encode()), ".json")) == data


def test_stray_quotes_are_text(save, small_chunks):
    assert read(save("a,b\n" + '5" disk,"x\ny"\n' * 99)) == {
        "a": ['5" disk'] * 99,
        "b": ["x\ny"] * 99,
    }


def test_errors_give_the_line(save, small_chunks):
    start = "a,b\n" + "1,2\n" * 500
    for tail, message in [
        ("1,2,3\n", "has 3 cells"),
        ('1,"2\n3,4\n', "opens a quote"),
        ("\0\0", "holds a zero"),
    ]:
        with pytest.raises(ValueError, match=f"line 502 {message}"):
            tfio.read(save(start + tail))


def test_row_size_is_limited(save, small_chunks, monkeypatch):
    monkeypatch.setattr(text, "MAX_TEXT_ROW_BYTES", 1 << 20)
    assert read(save("a,b\n1," + "x" * 500_000))["b"] == ["x" * 500_000]
    with pytest.raises(ValueError, match="line 2 starts a row of over 1 MiB"):
        tfio.read(save('a,b\n1,"' + "x\n" * (1 << 20)))


def test_csv_tensor(save):
    table = tfio.IOTensor.from_csv(save("a,b,c\n1,x,0.5\n,,1.5\n3,z,\n"))
    assert table.columns == ["a", "b", "c"]
    assert (table.spec[0].shape, table.spec[0].dtype, table.spec[0].name) == ([3], tf.int64, "a")
    assert (table("c").shape, plain(table("c")[-2:])) == (tf.TensorShape([3]), [1.5, None])
    assert (
        plain(table.isnull("a").to_tensor()) == plain(table.isnull("b")[:]) == [False, True, False]
    )
    with pytest.raises(tf.errors.InvalidArgumentError, match="has no 'd'"):
        table("d")


OBJECTS = [
    {"n": 1, "s": "Zürich", "day": "2020-01-01", "v": [1, 2], "o": {"ok": True}},
    {"s": "", "n": 2.5, "day": "2020-01-02", "v": [], "o": {"ok": False}},
]
LINES = "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in OBJECTS)


@pytest.mark.parametrize(
    "content",
    [
        LINES,
        LINES.encode("utf-8-sig"),
        LINES.encode("utf-16"),
        LINES.encode("cp1252"),
        "\n" + LINES.replace("\n", "\r\n\r\n"),
        json.dumps(OBJECTS),
        json.dumps(OBJECTS, indent=2).encode("utf-16"),
        "".join(json.dumps(each, indent=2) for each in OBJECTS),
    ],
    ids=range(8),
)
def test_json_reads_like_the_clean_file(save, content):
    path = save(content, ".json")
    assert rows(tfio.read(path)) == OBJECTS
    assert rows(tfio.IODataset.from_json(path, ["s", "n"])) == [("Zürich", 1.0), ("", 2.5)]
    assert rows(tfio.IODataset.from_json(path, ["n"], mode="records")) == [1.0, 2.5]
    assert plain(tfio.IOTensor.from_json(path)("s").to_tensor()) == ["Zürich", ""]


def test_json_types_that_change_late(save, small_chunks):
    early = {"n": 1, "id": 5, "v": [], "o": None, "big": 1}
    late = {
        "n": float("nan"),
        "id": "a",
        "v": [{"k": 1}],
        "o": {"x": "y"},
        "big": 2**70,
        "new": 1.5,
    }
    path = save("\n".join(map(json.dumps, [early] * 50 + [late])), ".jsonl")
    assert rows(tfio.read(path).skip(49)) == [
        {"n": 1.0, "id": "5", "v": {"k": []}, "o": {"x": ""}, "big": "1", "new": None},
        {"n": None, "id": "a", "v": {"k": [1]}, "o": {"x": "y"}, "big": str(2**70), "new": 1.5},
    ]


def test_json_keys_that_are_data_stay_text(save):
    objects = [{"n": i, "counts": {f"word{i}": 1}} for i in range(20_000)]
    found = read(save("\n".join(map(json.dumps, objects)), ".jsonl"))
    assert (found["n"][-1], found["counts"][-1]) == (19_999, '{"word19999": 1}')


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"a":1}\nnull\n', "line 2 has 'null"),
        ("[1, 2]", "line 1 has '1, 2"),
        ('{"a":1}\n{"a":}\n', "line 2 is not valid JSON"),
        ('{"a":1}\n{"a":2', "line 2 is not valid JSON"),
        ('[{"a":1},\n{"a":2},', "line 2 .*cut short"),
        ('[{"a":1}]\n{"a":2}', "line 2 "),
        ('{"a":' + "[" * 100_000 + "]" * 100_000 + "}", "nested more than 64"),
        (" \n", "no JSON"),
        ('{"a": {"0": 1, "1": 2}}', "orient='records'"),
    ],
    ids=range(9),
)
def test_bad_json(save, content, message):
    with pytest.raises(ValueError, match=rf"\.json.*{message}"):
        tfio.read(save(content, ".json"))


def test_libsvm(save):
    datasets = pytest.importorskip("sklearn.datasets")
    content = "# note\r\n+1 qid:3 0:0.5 4:-2e1 # more\r\n\r\n-1 qid:3\r\n2.0 qid:4 3:7\r\n"
    features, labels = datasets.load_svmlight_file(str(save(content)), n_features=5)
    for data in (
        content.encode("utf-8-sig"),
        content.encode("utf-16"),
        gzip.compress(content.encode()),
    ):
        dataset = tfio.experimental.IODataset.from_libsvm(save(data), 5)
        found = [(plain(tf.sparse.to_dense(x)), plain(y)) for x, y in dataset]
        assert found == [
            ([x], [y]) for x, y in zip(features.toarray().tolist(), labels, strict=True)
        ]
    assert dataset.element_spec == (tf.SparseTensorSpec([1, 5]), tf.TensorSpec([1], tf.int64))
    x, _ = next(iter(dataset.batch(3)))
    assert plain(tf.sparse.to_dense(x)[:, 0]) == features.toarray().tolist()
    assert read(save(content, ".svm"))["qid"] == [3, 3, 4]
    with pytest.raises(ValueError, match=r"line 2 .*index 4 is not below num_features=4"):
        tfio.experimental.IODataset.from_libsvm(save(content), 4)
    with pytest.raises(tf.errors.InvalidArgumentError, match="label_dtype"):
        list(tfio.experimental.IODataset.from_libsvm(save("0.5 1:1\n"), 4))
