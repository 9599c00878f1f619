"""Types, nulls and filters, which are the same for every format."""

import datetime
import decimal
import operator
import random
import warnings

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tests.support.stores import s3, s3_proxy  # noqa: F401
from tests.tables.helpers import (
    columns,
    pa,
    read,
    rows,
    write_arrow,
    write_orc,
    write_parquet,
)

D = decimal.Decimal
# Each is: an array, the dtype that it reads as, and its values.
TYPES = {
    "uint32": (pa.array([4294967295, 0], "uint32"), tf.uint32, None),
    "uint64": (pa.array([2**64 - 1, 0], "uint64"), tf.uint64, None),
    "int8": (pa.array([-128, 127], "int8"), tf.int8, None),
    "bool": (pa.array([True, False]), tf.bool, None),
    "half": (pa.array(np.array([0.5, -2], "f2")), tf.float16, [0.5, -2]),
    "time": (pa.array([1, -5], pa.timestamp("ns", "UTC")), tf.int64, [1, -5]),
    "date": (
        pa.array([datetime.date(2020, 1, 1), datetime.date(1969, 12, 31)]),
        tf.int32,
        [18262, -1],
    ),
    "clock": (pa.array([7, 8], pa.time32("ms")), tf.int32, [7, 8]),
    "span": (pa.array([7, 8], pa.duration("s")), tf.int64, [7, 8]),
    "words": (pa.array(["a", "é"]).dictionary_encode(), tf.string, None),
    "large": (pa.array(["a", ""], pa.large_string()), tf.string, None),
    "fixed": (pa.array([b"ab", b"\0c"], pa.binary(2)), tf.string, ["ab", "\0c"]),
    "money": (pa.array([D("1.10"), D("-1234567.89")]), tf.float64, [1.1, -1234567.89]),
    "whole": (pa.array([D(10**17 + 1), D(0)]), tf.int64, [10**17 + 1, 0]),
    "nothing": (pa.nulls(2), tf.float64, [None, None]),
    "lists": (pa.array([[1], []]), tf.int64, None),
    "nested": (pa.array([[["a"], []], [["b", "c"]]]), tf.string, None),
    "pairs": (pa.array([[[1, 2]], []], pa.large_list(pa.list_(pa.int8(), 2))), tf.int8, None),
    "rows": (pa.array([[[1], []], [[2], [3, 4]]], pa.list_(pa.list_(pa.int8()), 2)), tf.int8, None),
    "image": (
        pa.FixedShapeTensorArray.from_numpy_ndarray(np.arange(8, dtype="u1").reshape(2, 2, 2)),
        tf.uint8,
        [[[0, 1], [2, 3]], [[4, 5], [6, 7]]],
    ),
}


@pytest.mark.parametrize("write", [write_parquet, write_arrow])
def test_logical_types(tmp_path, write):
    dataset = tfio.read(write(tmp_path / "a", {name: each[0] for name, each in TYPES.items()}))
    found = columns(dataset)
    for name, (array, dtype, values) in TYPES.items():
        assert (dataset.element_spec[name].dtype, found[name]) == (
            dtype,
            values or array.to_pylist(),
        )
    assert dataset.element_spec["image"] == tf.TensorSpec([2, 2], tf.uint8)
    assert isinstance(dataset.batch(2).element_spec["lists"], tf.RaggedTensorSpec)
    assert [row["nested"] for row in rows(dataset)] == found["nested"]


@pytest.mark.parametrize("write", [write_parquet, write_arrow, write_orc])
def test_structs_and_maps(tmp_path, write):
    data = {
        "s": [{"a": 1.0, "t": {"b": "x"}}, None],
        "items": [[{"k": 1, "v": "a"}, {"k": 2, "v": "b"}], []],
        "m": pa.array([[("a", 1)], [("b", 2), ("c", 3)]], pa.map_(pa.string(), pa.int64())),
    }
    path = write(tmp_path / "a", data)
    assert read(path) == {
        "s": {"a": [1.0, None], "t": {"b": ["x", ""]}},
        "items": {"k": [[1, 2], []], "v": [["a", "b"], []]},
        "m": {"key": [["a"], ["b", "c"]], "value": [[1], [2, 3]]},
    }
    assert read(path, columns=["s.t.b", "m.value"]) == {
        "s.t.b": ["x", ""],
        "m.value": [[1], [2, 3]],
    }
    assert read(path, columns=["s.t"], filter="s.a > 0") == {"s.t": {"b": ["x"]}}


def test_views_runs_and_sliced_arrays(tmp_path):
    compute = pytest.importorskip("pyarrow.compute")
    data = {
        "view": pa.array(["x", None, "a long string, out of line"], pa.string_view()),
        "lists": pa.array([[1], None, [2, 3]], pa.list_view(pa.int8())),
        "runs": compute.run_end_encode(pa.array([5, 5, 6])),
    }
    expected = {
        "view": ["x", "", data["view"][2].as_py()],
        "lists": [[1], [], [2, 3]],
        "runs": [5, 5, 6],
    }
    assert read(write_arrow(tmp_path / "a", data)) == expected
    sliced = pa.table({"b": [True] * 9 + [False, True], "v": [[i] * (i % 3) for i in range(11)]})[
        9:
    ]
    assert columns(tfio.IOTensor.from_arrow(sliced).to_dataset()) == sliced.to_pydict()


def test_an_unsupported_column_blocks_no_other(tmp_path):
    union = pa.UnionArray.from_sparse(pa.array([0], "int8"), [pa.array([1]), pa.array(["a"])])
    path = write_arrow(tmp_path / "a.arrow", {"u": union, "x": [1]})
    with pytest.warns(UserWarning, match="column 'u' .*left out"):
        assert read(path) == {"x": [1]}
    with pytest.raises(ValueError, match=r"a\.arrow: column 'u'"):
        tfio.read(path, columns=["u"])


@pytest.fixture
def gaps(tmp_path):
    data = {
        "i": [1, None, 3, 4] * 5,
        "f": [0.5, 1.5, None, 2.5] * 5,
        "b": [True, None, True, True] * 5,
        "s": ["a", None, "c", "d"] * 5,
        "v": [[1.0], None, [None, 2.0], []] * 5,
    }
    return write_parquet(tmp_path / "gaps.parquet", data)


def first(path, **options):
    return columns(tfio.read(path, **options).take(4))


def test_nulls_are_filled_with_one_warning_for_integers_and_bools(gaps):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        found = {name: values[:4] for name, values in read([gaps, gaps]).items()}
    assert found == {
        "i": [1, 0, 3, 4],
        "f": [0.5, 1.5, None, 2.5],
        "b": [True, False, True, True],
        "s": ["a", "", "c", "d"],
        "v": [[1.0], [], [None, 2.0], []],
    }
    messages = [str(each.message) for each in caught if "nulls" in str(each.message)]
    assert sorted(message.split("'")[1] for message in messages) == ["b", "i"]


@pytest.mark.filterwarnings("error:.*nulls")
def test_null_policies(gaps):
    fill = {"i": -1, "b": True, "s": "?", "v": 9}
    assert first(gaps, fill=fill, columns=list(fill)) == {
        "i": [1, -1, 3, 4],
        "b": [True] * 4,
        "s": ["a", "?", "c", "d"],
        "v": [[1], [], [9, 2], []],
    }
    assert first(gaps, nulls="drop")["v"] == [[1.0], [], [1.0], []]
    assert first(gaps, nulls="drop", columns=["i", "f"], fill={"i": 7})["i"] == [1, 7, 4, 1]
    assert first(gaps, nulls="mask", columns=["i", "v"]) == {
        "i": [1, 0, 3, 4],
        "i_is_null": [False, True, False, False],
        "v": [[1.0], [], [None, 2.0], []],
        "v_is_null": [False, True, True, False],
    }
    with pytest.raises(
        tf.errors.InvalidArgumentError, match=r"gaps\.parquet: column 'f' has a null"
    ):
        first(gaps, nulls="error", columns=["f"])
    for wrong in ({"fill": {"i": 0.5}}, {"fill": {"s": 1}}, {"fill": {"z": 1}}, {"nulls": "skip"}):
        with pytest.raises(ValueError, match=r"fill=|no column 'z'|nulls="):
            tfio.read(gaps, **wrong)


def test_declared_types_and_shapes(tmp_path):
    path = write_parquet(
        tmp_path / "a.parquet", {"v": [[1.0, 2.0], None, [3.0, 4.0]], "n": [1, 2, 300]}
    )
    dataset = tfio.read(path, columns={"v": tf.TensorSpec([2], tf.float32)})
    assert dataset.element_spec == {"v": tf.TensorSpec([2], tf.float32)}
    assert columns(dataset) == {"v": [[1, 2], [None, None], [3, 4]]}
    with pytest.raises(tf.errors.InvalidArgumentError, match="a row of 2 values"):
        read(path, columns={"v": tf.TensorSpec([3], tf.float32)})
    with pytest.raises(tf.errors.InvalidArgumentError, match="holds 300, which uint8"):
        read(path, dtypes={"n": tf.uint8})


def test_filters_agree_with_python(tmp_path):
    chance = random.Random(0)
    pools = {"i": [None, -3, 0, 2**62 + 1], "f": [None, -1.5, 0.0, 2.5], "s": [None, "", "b", "é"]}
    data = {name: [chance.choice(pool) for _ in range(60)] for name, pool in pools.items()}
    data["i"].sort(key=lambda value: value or 0)
    path = write_parquet(tmp_path / "a.parquet", {**data, "row": range(60)})
    tests = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, ">=": operator.ge}
    tests |= {"in": lambda a, b: a in b, "not in": lambda a, b: a not in b}

    def term():
        name, op = chance.choice(list(pools)), chance.choice(list(tests))
        values = pools[name][1:] + ([2**62, 0.5, -(2**70)] if name == "i" else [])
        return name, op, chance.sample(values, 2) if "in" in op else chance.choice(values)

    def passes(row, terms):
        return all(data[n][row] is not None and tests[op](data[n][row], v) for n, op, v in terms)

    for _ in range(20):
        groups = [[term(), term()], [term()]]
        found = rows(tfio.read(path, columns="row", filter=groups).batch(60))
        expected = [row for row in range(60) if any(passes(row, terms) for terms in groups)]
        assert [row for batch in found for row in batch["row"]] == expected, groups


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 <= n < 3", [1, 2]),
        ("not (n > 0 and ok)", [0, 2]),
        ("x == 0.1", [0]),
        ("x != 0.1", [1, 2]),
        ("x is None or n in (0,)", [0, 3]),
        ("t >= '1970-01-01T00:00:01.500'", [2, 3]),
        ("day == '1970-01-03'", [2]),
        ([("t", "<", datetime.datetime(1970, 1, 1, 0, 0, 1))], [0]),
    ],
)
def test_filter_forms(tmp_path, text, expected):
    data = {
        "n": [0, 1, 2, 3],
        "ok": [True, True, False, None],
        "x": pa.array([0.1, float("nan"), 2, None], "float32"),
        "t": pa.array([0, 1000, 2000, 3000], pa.timestamp("ms")),
        "day": pa.array([0, 1, 2, 3], pa.date32()),
    }
    path = write_parquet(tmp_path / "a.parquet", data, row_group_size=1)
    assert read(path, columns="n", filter=text) == {"n": expected}


@pytest.mark.parametrize("text", ["n >", "f(n)", "n > m", "n + 1 > 2", "n == 'a'", "z > 1"])
def test_bad_filters(tmp_path, text):
    with pytest.raises(ValueError, match=r"filter|no column"):
        tfio.read(write_parquet(tmp_path / "a.parquet", {"n": [1]}), filter=text)


@pytest.mark.parametrize("write", [write_parquet, write_arrow, write_orc])
def test_remote_reads_fetch_only_what_is_needed(tmp_path, s3, s3_proxy, write):  # noqa: F811
    count, chance = 200_000, np.random.default_rng(0)
    data = {"id": np.arange(count), **{f"x{i}": chance.random(count) for i in range(9)}}
    options = {write_parquet: {"row_group_size": 20_000}, write_arrow: {"size": 20_000}}
    content = write(tmp_path / "a", data, **options.get(write, {})).read_bytes()
    s3.put("a", content)

    s3_proxy.reset_counts()
    assert read(f"{s3.url}/a", columns="x3")["x3"] == data["x3"].tolist()
    assert len(content) / 20 < s3_proxy.bytes_down < len(content) / 6
    if write is write_parquet:
        s3_proxy.reset_counts()
        assert read(f"{s3.url}/a", filter="id >= 199990")["id"] == list(range(199990, count))
        assert s3_proxy.bytes_down < len(content) / 8
