"""Times in text, and times that do not fit int64 nanoseconds."""

import datetime
import struct

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tensorflow_io.python.cli import _tables
from tests.tables import helpers
from tests.tables.helpers import orc, pa, pq, read, rows, write_csv, write_parquet

pd = pytest.importorskip("pandas")
pytestmark = pytest.mark.filterwarnings("error::UserWarning")

HOURS = pd.date_range("2024-01-31", periods=30, freq="h", tz="UTC")
MICROSECONDS = [int(each.timestamp()) * 10**6 for each in HOURS]
SPELLINGS = {
    "pandas": lambda t: str(t.tz_localize(None)),
    "pandas with a zone": lambda t: str(t.tz_convert("-05:00")),
    "PostgreSQL": lambda t: t.tz_convert("+01:00").strftime("%Y-%m-%d %H:%M:%S+01"),
    "Spark": lambda t: t.strftime("%Y-%m-%dT%H:%M:%S.000Z"),
    "Hive": lambda t: t.strftime("%Y-%m-%d %H:%M:%S.000000000"),
    "BigQuery": lambda t: t.strftime("%Y-%m-%d %H:%M:%S UTC"),
    "Japanese Excel": lambda t: f"{t.year}/{t.month}/{t.day} {t.hour}:00",
}
FAR = [datetime.datetime(2021, 6, 9, 1, 2, 3, 4), None, datetime.datetime(9999, 12, 31)]
FAR += [datetime.datetime(1, 1, 1, 0, 0, 0, 1)]
FAR_MICROSECONDS = [x or 0 for x in pa.array(FAR, pa.timestamp("us")).cast("int64").to_pylist()]


@pytest.mark.sweep(every=3)
@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_times_in_text(tmp_path, suffix, spelling):
    texts = [SPELLINGS[spelling](each) for each in HOURS]
    path = helpers.TABLES[suffix](tmp_path / f"a.{suffix}", {"seen": texts, "id": [*range(30)]})
    noon = "seen >= '2024-01-31T12:00'"
    assert read(path, filter=noon)["seen"] == texts[12:]
    assert read(path, filter="seen in ('2024-01-31', '2024-01-31T05:00+02:00')")["id"] == [0, 3]
    assert read(path, filter=[("seen", "<", datetime.date(2024, 2, 1))])["id"] == [*range(24)]
    assert read(path, dtypes={"seen": "timestamp[us]"}, filter=noon)["seen"] == MICROSECONDS[12:]


@pytest.mark.parametrize(
    ("dtype", "value"),
    [
        ("date", 19753),
        (datetime.date, 19753),
        (datetime.datetime, MICROSECONDS[0]),
        ("datetime64[ns]", MICROSECONDS[0] * 1000),
        (np.dtype("M8[s]"), MICROSECONDS[0] // 10**6),
        (pa.timestamp("ms"), MICROSECONDS[0] // 1000),
        ("timestamp[s] %Y-%m-%d", MICROSECONDS[0] // 10**6),
    ],
    ids=str,
)
def test_names_of_time_types(tmp_path, dtype, value):
    path = write_csv(tmp_path / "a.csv", {"day": ["2024-01-31", "", "NaT", "\\N"], "n": [1] * 4})
    found = read(path, dtypes={"day": dtype}, fill={"day": -1}, escape="none")
    assert found["day"] == [value, -1, -1, -1]


def test_day_and_month_are_never_guessed(tmp_path):
    path = write_csv(tmp_path / "a.csv", {"day": ["01/02/2024", "03/01/2024"], "n": [1, 2]})
    for options in ({"filter": "day > '2024-01-15'"}, {"dtypes": {"day": "date"}}):
        with pytest.raises(tf.errors.InvalidArgumentError, match=r"a\.csv.*01/02/2024.*dtypes="):
            read(path, **options)
    assert read(path, dtypes={"day": "%d/%m/%Y"}, filter="day > '2024-01-15'")["n"] == [1]
    assert read(path, dtypes={"day": "%m/%d/%Y"}, filter="day > '2024-01-15'")["n"] == [2]
    table = _tables.open_table([str(path)], format=None, dtypes=["day=%d/%m/%Y"], options=())
    assert next(_tables.batches(table))[1][0].to_list()[0] == MICROSECONDS[24]


def test_other_text_still_compares_as_text(tmp_path):
    data = {"s": ["2024-01-30_a.jpg", "2024-02-01_b.jpg", "NULL"], "n": [1, 2, 3]}
    path = write_csv(tmp_path / "a.csv", data)
    assert read(path, filter="s > '2024-01-31'")["n"] == [2]
    assert read(path, filter="s in ('2024-01-31', 'NULL')")["n"] == [3]
    path = write_csv(tmp_path / "b.csv", {"s": ["2024-01-30", "unknown"], "n": [1, 2]})
    with pytest.warns(UserWarning, match="'unknown'"):
        assert read(path, filter="s > '2024-01-31'")["n"] == [2]


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_integers_count_the_unit_or_follow_a_pattern(tmp_path, suffix):
    data = {"at": [MICROSECONDS[0] // 1000], "day": [20240131]}
    path = helpers.TABLES[suffix](tmp_path / f"a.{suffix}", data)
    dtypes = {"at": "timestamp[ms]", "day": "%Y%m%d"}
    found = read(path, dtypes=dtypes, filter="at == '2024-01-31' and day == '2024-01-31'")
    assert found == {"at": data["at"], "day": MICROSECONDS[:1]}
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"20240131.*pattern"):
        read(path, dtypes={"day": "date"})


@pytest.mark.parametrize(
    ("text", "dtype"),
    [
        ("9999-12-31", "timestamp[ns]"),
        ("0001-01-01", "timestamp[ns]"),
        ("2024-01-31 12:00:00.5", "timestamp[s]"),
        ("2024-01-31 12:00", "date"),
        ("2024-02-30", "date"),
        ("0000-00-00 00:00:00", "timestamp[s]"),
    ],
)
def test_a_time_that_does_not_fit_is_refused(tmp_path, text, dtype):
    path = write_csv(tmp_path / "a.csv", {"t": [text], "n": [1]})
    with pytest.raises(tf.errors.InvalidArgumentError, match=rf"a\.csv.*'t' holds '{text}'"):
        read(path, dtypes={"t": dtype})


def test_partition_folders(tmp_path):
    for hour in (11, 12):
        write_parquet(tmp_path / f"at=2024-01-31 {hour}%3A00%3A00" / "a.parquet", {"n": [hour]})
    assert read(tmp_path, filter="at >= '2024-01-31T12:00'")["n"] == [12]
    found = read(tmp_path, filter="at < '2024-01-31T12:00'", dtypes={"at": "timestamp[us]"})
    assert found == {"n": [11], "at": [MICROSECONDS[11]]}


def test_times_in_a_graph(tmp_path):
    path = write_csv(tmp_path / "a.csv", {"t": ["2024-01-31"], "n": [1]})
    options = {"columns": {"t": tf.TensorSpec([], tf.int64)}, "dtypes": {"t": "timestamp[us]"}}
    names = tf.data.Dataset.from_tensor_slices([str(path)])
    assert rows(names.flat_map(lambda x: tfio.read(x, **options))) == [{"t": MICROSECONDS[0]}]


def write_int96(path, data):
    return write_parquet(path, data, use_deprecated_int96_timestamps=True, store_schema=False)


def test_int96_times_that_fit_are_nanoseconds(tmp_path):
    values = [-(2**63) + 10**15, -1, 0, 2**63 - 1, *range(10**18, 10**18 + 200)]
    times = pa.array(values, pa.timestamp("ns"))
    path = write_int96(tmp_path / "a.parquet", {"t": times, "s": ["x"] * len(values)})
    assert read(path)["t"] == values


def test_int96_far_times(tmp_path):
    times = pa.array(FAR * 50, pa.timestamp("us"))
    lists = pa.ListArray.from_arrays([0, *[200] * 200], times)
    path = write_int96(tmp_path / "a.parquet", {"t": times, "all": lists, "s": ["x"] * 200})
    for name in ("t", "all"):
        with pytest.raises(tf.errors.OpError, match=rf"a\.parquet.*'{name}'.*9999-12-31.*\[us\]"):
            read(path, columns=[name])
    options = {"dtypes": dict.fromkeys(["t", "all"], "timestamp[us]"), "fill": {"t": 0, "all": 0}}
    found = read(path, **options)
    assert found["t"] == found["all"][0] == FAR_MICROSECONDS * 50
    assert read(path, filter="t > '2030-01-01'", **options)["t"] == FAR_MICROSECONDS[2:3] * 50


@pytest.mark.parametrize("year", [1400, 1900, 2300])
def test_int96_times_of_day_around_the_limits(tmp_path, year):
    times = pa.array([datetime.datetime(year, 5, 6, 7, 8, 9)], pa.timestamp("us"))
    path, expected = write_int96(tmp_path / "a.parquet", {"t": times}), times[0].value
    assert read(path, dtypes={"t": "timestamp[us]"})["t"] == [expected]
    if year == 1900:
        assert read(path)["t"] == [expected * 1000]
    else:
        with pytest.raises(tf.errors.OpError, match=f"{year}-05-06"):
            read(path)


def test_int96_times_that_spark_lets_overflow(tmp_path):
    microseconds, day = 9089380393200000000, 86_400 * 10**6
    since_julian_epoch = microseconds + 2_440_588 * day - 2**64
    days, rest = divmod(-since_julian_epoch, day)
    path = tmp_path / "a.parquet"
    options = {"compression": "none", "use_dictionary": False, "store_schema": False}
    table = pa.table({"t": pa.array([7], pa.timestamp("ns"))})
    pq.write_table(table, path, use_deprecated_int96_timestamps=True, **options)
    old, new = struct.pack("<qi", 7, 2_440_588), struct.pack("<qi", -rest * 1000, -days)
    path.write_bytes(path.read_bytes().replace(old, new))
    assert read(path, dtypes={"t": "timestamp[us]"})["t"] == [microseconds]


@pytest.mark.parametrize("compression", ["uncompressed", "zlib", "snappy", "zstd"])
def test_orc_far_times_are_refused(tmp_path, compression):
    near, far = (pa.array(x, pa.timestamp("us")) for x in (FAR[:1] * 4, FAR))
    table = pa.table({"near": pa.StructArray.from_arrays([near], ["t"]), "far": far, "n": near})
    orc.write_table(table, tmp_path / "a.orc", compression=compression)
    with pytest.raises(tf.errors.OpError, match=r"a\.orc.*'far'.*columns="):
        read(tmp_path / "a.orc")
    expected = [FAR_MICROSECONDS[0] * 1000] * 4
    assert read(tmp_path / "a.orc", columns=["near", "n"]) == {
        "near": {"t": expected},
        "n": expected,
    }


@pytest.mark.parametrize("suffix", ["parquet", "arrow", "avro"])
def test_far_times_keep_their_unit_and_never_wrap(tmp_path, suffix):
    path, values = tmp_path / f"a.{suffix}", FAR_MICROSECONDS[1:3]
    if suffix == "avro":
        kind = {"type": "long", "logicalType": "timestamp-micros"}
        helpers.write_avro(path, {"t": values}, {"t": kind})
    else:
        helpers.TABLES[suffix](path, {"t": pa.array(values, pa.timestamp("us"))})
    assert read(path, filter="t > '9000-01-01'")["t"] == values[1:]
    assert read(path, filter="t > '9000-01-01'", dtypes={"t": "date"})["t"] == [2_932_896]
    with pytest.raises(tf.errors.InvalidArgumentError, match="'t' holds '9999-12-31"):
        read(path, dtypes={"t": "timestamp[ns]"})
