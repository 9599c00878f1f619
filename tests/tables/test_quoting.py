"""Delimited text as programs quote, escape and encode it. Any warning not expected is an error."""

import csv
import io
import itertools
import json
import random
import re

import pytest

import tensorflow_io as tfio
from tensorflow_io.python.cli import _tables
from tensorflow_io.python.sources import index
from tensorflow_io.python.sources.files import opening, scanned, text
from tests.tables.helpers import columns, plain, read

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

RAIN = 'n\tsaid\n1\tPlain.\n2\t"It began\n3\tNobody came.\n4\tand stopped."\n'
RAIN_SAID = ["Plain.", '"It began', "Nobody came.", 'and stopped."']


@pytest.fixture
def save(tmp_path):
    numbers = itertools.count()

    def save(content, suffix=".csv"):
        path = tmp_path / f"{next(numbers)}{suffix}"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 200)


@pytest.mark.parametrize("delimiter", ",\t")
@pytest.mark.parametrize(
    ("written", "options"),
    [
        ({}, {}),
        ({"quoting": csv.QUOTE_ALL}, {}),
        ({"quoting": csv.QUOTE_NONNUMERIC}, {"quoting": csv.QUOTE_NONNUMERIC}),
        ({"quotechar": "'"}, {"quoting": "'"}),
        ({"escapechar": "\\"}, {"escape": "\\"}),
        ({"escapechar": "\\", "doublequote": False}, {"escape": "\\"}),
        ({"escapechar": "^", "doublequote": False, "quoting": csv.QUOTE_ALL}, {"escape": "^"}),
        (
            {"escapechar": "\\", "quoting": csv.QUOTE_NONE},
            {"escape": "\\", "quoting": csv.QUOTE_NONE},
        ),
    ],
    ids=str,
)
def test_what_the_csv_module_writes(save, small_chunks, delimiter, written, options):
    chance = random.Random(0)
    words = [
        "".join(chance.choices("xnN0,\t\"'\n\\^ é", k=chance.randrange(1, 20)))
        + chance.choice('x"\\')
        for _ in range(200)
    ]
    data = {"n": list(range(200)), "s": words, "t": words[::-1]}
    out = io.StringIO()
    writer = csv.writer(out, delimiter=delimiter, **written)
    writer.writerows([list(data), *zip(*data.values(), strict=True)])
    options = {"escape": "none", "delimiter": delimiter, **options}
    assert read(save(out.getvalue()), **options) == data


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        pytest.param(
            '1\ta\\tb\\nc\n2\t\\N\n3\t\\\\N\n4\t"C:\\\\new"\n',
            {"quoting": "none", "escape": "\\"},
            ["a\tb\nc", "?", "\\N", '"C:\\new"'],
            id="PostgreSQL",
        ),
        pytest.param("1\t\\N\n2\tx\n", {"escape": "\\"}, ["?", "x"], id="only nulls"),
        pytest.param(
            "1\ta\\\tb\\\nc\\0\n2\t\\N\n", {"escape": "\\"}, ["a\tb\nc\0", "?"], id="MySQL"
        ),
        pytest.param(
            '1,"a \\"b\\", \\\\"\n2,\\N\n',
            {"escape": "\\"},
            ['a "b", \\', "?"],
            id="MySQL enclosed",
        ),
        pytest.param(
            '1,"a \\"b\\", \\\\"\n2,\\\\host\\new\\\n3,""\n',
            {"escape": "spark"},
            ['a "b", \\', "\\\\host\\new\\", "?"],
            id="Spark",
        ),
        pytest.param(
            '1\x01"a, b\n2\x01\\N\n', {"quoting": "none", "escape": "\\"}, ['"a, b', "?"], id="Hive"
        ),
        pytest.param(
            '1\t"a, b"\r\n2\t"5"" x"\r\n3\tC:\\Users\\n\r\n',
            {},
            ["a, b", '5" x', "C:\\Users\\n"],
            id="Excel",
        ),
    ],
)
def test_what_other_programs_write(save, content, options, expected):
    found = read(save(content), header=False, names=["n", "s"], fill={"s": "?"}, **options)
    assert found == {"n": list(range(1, len(expected) + 1)), "s": expected}


def test_a_row_of_nulls_in_a_dump_is_kept(save):
    path = save("a\tb\n1.5\tx\\ty\n\\N\t\\N\n", ".tsv")
    assert read(path, escape="\\") == {"a": [1.5, None], "b": ["x\ty", ""]}


@pytest.mark.parametrize(
    ("content", "message", "options", "expected"),
    [
        (RAIN, "line 3 .*quoting='none'", {"quoting": "none"}, RAIN_SAID),
        (RAIN.replace("\t", ","), "line 3 .*quoting=", {"quoting": False}, RAIN_SAID),
        ('n,said\n1,"Hi" he said\n', "line 2 .*quoting=", {"quoting": "none"}, ['"Hi" he said']),
        ('n\tsaid\n1\t"Hi."\n', "line 2 .*quoting=", {"quoting": "minimal"}, ["Hi."]),
        ('n\tsaid\n1\t"a, b"\n2\t5"\n', "line 2 .*quoting=", {"quoting": "none"}, ['"a, b"', '5"']),
        ('n,said\n1,"a \\"b\\" c"\n', "line 2 .*escape=", {"escape": "\\"}, ['a "b" c']),
        ('n,said\n1,a \\"b\\"\n', "line 2 .*escape=", {"escape": "\\"}, ['a "b"']),
        ("n\tsaid\n1\tx\n2\t\\N\n", "line 3 .*escape=", {"escape": "\\"}, ["x", ""]),
        ("n\tsaid\n1\tx\n2\t\\N\n", "line 3 .*null_values=", {"null_values": "\\N"}, ["x", ""]),
        ("n\tsaid\n1\ta\\nb\n", "line 2 .*escape=", {"escape": "none"}, ["a\\nb"]),
    ],
)
def test_two_readings_are_pointed_out(save, content, message, options, expected):
    path = save(content)
    with pytest.warns(UserWarning) as seen:
        tfio.read(path)
    assert any(re.search(f"{path.name}: {message}", str(x.message)) for x in seen)
    assert columns(tfio.IODataset.from_csv(path, **options))["said"] == expected
    assert plain(tfio.IOTensor.from_csv(path, **options)("said").to_tensor()) == expected


@pytest.mark.parametrize(
    "content",
    [
        'n,s\n1,"two\nlines"\n2,"a, b"\n',
        'n,s\n1,"{""k"": ""a \\""b\\""\\n""}"\n',
        '"n"\t"s"\n1\t"x"\n',
        "n\ts\n\\N\tx\n1.5\ty\n",
        "name,city\nAnn,Lima\nBo,Lima\n",
        's\n"two\nlines"\n',
    ],
)
def test_ordinary_files_give_no_warning(save, content):
    rows = list(csv.reader(io.StringIO(content), delimiter="\t" if "\t" in content else ","))
    assert read(save(content))[rows[0][-1]] == [row[-1] for row in rows[1:]]


@pytest.mark.parametrize(
    ("content", "suffix"),
    [
        ("It was a dark night\nThe rain fell\nThe end\n", ".txt"),
        ("Well, it rained\nThen, it stopped\n", ""),
        ("It was a dark night\nThe end\n", ".csv"),
        ("a.jpg,cat\nb.jpg,dog\nc.jpg,cat\n", ".csv"),
        ("2024-01-31,rain\n2024-02-01,sun\n", ".csv"),
    ],
)
def test_a_header_that_may_be_data_is_pointed_out(save, content, suffix):
    path = save(content, suffix)
    with pytest.warns(UserWarning, match=f"{path.name}: line 1 .*header=False"):
        tfio.read(path)
    found = read(path, header=False, delimiter="\t", quoting="none")
    assert found == {"column_0": content.splitlines()}


def test_a_short_first_row_with_no_header_is_pointed_out(save):
    path = save("a\nb,c,d\ne,f,1\n")
    with pytest.warns(UserWarning, match=f"{path.name}: line 1 .*skip_rows="):
        tfio.read(path, header=False)
    assert read(path, header=False, skip_rows=1)["column_0"] == ["b", "e"]


@pytest.mark.parametrize("options", [{"quoting": "some"}, {"escape": "\\\\"}, {"escape": "n"}])
def test_bad_options(save, options):
    with pytest.raises(ValueError, match=f"{next(iter(options))}= is"):
        tfio.read(save("a,b\n1,2\n"), **options)


def test_the_command_takes_the_options(save):
    path = save(RAIN + "5\ta\\tb\n", ".tsv")
    table = _tables.open_table(
        [str(path)], format=None, dtypes=(), options=["quoting=none", "escape=\\"]
    )
    said = [x.decode() for _, cells in _tables.batches(table) for x in cells[1].to_list()]
    assert said == [*RAIN_SAID, "a\tb"]


@pytest.mark.parametrize(
    "word", ["Zürich", "Köln", "café", "€5", "½", "™", "25°C ± 2 µm", "smørrebrød", "São Paulo"]
)
@pytest.mark.parametrize("rows_before", [0, 500])
def test_western_text_is_cp1252(save, small_chunks, word, rows_before):
    path = save(("s,n\n" + "x,1\n" * rows_before + f"{word},1\n").encode("cp1252"))
    with pytest.warns(
        UserWarning, match=f"{path.name}: line {rows_before + 2} .*encoding='cp1252'"
    ):
        assert read(path)["s"][-1] == word
    assert read(path, encoding="cp1252")["s"][-1] == word


@pytest.mark.parametrize(
    ("sentence", "encoding"),
    [
        ("Москва является столицей России и самым большим городом страны", "cp1251"),
        ("東京は日本の首都であり、たくさんの人が表を見ながら暮らしています", "cp932"),
        ("Plain text", "utf-16-le"),
        ("Zürich", "utf-16-be"),
    ],
)
def test_other_encodings_are_told_and_named(save, sentence, encoding):
    line = json.dumps({"s": sentence, "n": 1}, ensure_ascii=False) + "\n"
    for content, suffix in (("s,n\n" + f"{sentence},1\n" * 9, ".csv"), (line * 9, ".jsonl")):
        with pytest.warns(UserWarning, match=f"read as {encoding}"):
            assert read(save(content.encode(encoding), suffix))["s"] == [sentence] * 9


def test_damaged_utf_8_is_not_taken_for_a_code_page(save):
    with pytest.raises(ValueError, match=r"line 3 is not UTF-8.*encoding="):
        tfio.read(save("s,n\nZürich,1\n".encode() + b"K\xc3ln,2\n"))


def test_many_files_share_one_warning(save, tmp_path):
    for _ in range(5):
        save("s,n\ncafé,1\n".encode("cp1252"))
    with pytest.warns(UserWarning, match="4 more files") as seen:
        assert len(tfio.read(tmp_path)) == 5
    assert len(seen) == 1


def test_doubts_after_the_inferred_rows(save, small_chunks):
    dataset = tfio.read(save("n\tsaid\n" + "0\tx\n" * 500 + '1\t"Hi" you\n'), infer_rows=5)
    with pytest.warns(UserWarning, match="line 502 .*quoting="):
        assert len(columns(dataset)["n"]) == 501


@pytest.mark.parametrize("older_entry", [False, True])
def test_doubts_outlive_the_scan(save, monkeypatch, older_entry):
    path = save(("n\tsaid\n" + "0\tx\n" * 5 + '1\t"Olé" you\n').encode("cp1252"), ".tsv")
    if older_entry:
        real = index.save
        monkeypatch.setattr(index, "save", lambda key, value: real(key[0], value[:3]))
    with pytest.warns(UserWarning):
        tfio.read(path).global_shuffle(seed=1)
    opening._kept.clear()
    monkeypatch.delattr(scanned.ScannedFile, "_scan")
    with pytest.warns(UserWarning) as seen:
        assert len(tfio.read(path)) == 6
    assert ["line 7" in str(x.message) for x in seen] == [True, True]


def test_nan_is_null_to_a_csv_tensor(save):
    table = tfio.IOTensor.from_csv(save("x,s\n1.5,a\nNaN,NaN\n,b\n-nan,c\n1.#QNAN,d\ninf,e\n"))
    assert plain(table.isnull("x").to_tensor()) == [False, True, True, True, True, False]
    assert not any(plain(table.isnull("s").to_tensor()))
