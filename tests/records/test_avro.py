import json

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tensorflow_io.python.experimental.atds import features as atds
from tensorflow_io.python.experimental.atds.dataset import ATDSDataset
from tensorflow_io.python.ops.runtime import library
from tests.records.samples import array, encode, record, write
from tests.support.elements import plain

columnar, serialization = tfio.experimental.columnar, tfio.experimental.serialization
Fixed, Lists = tf.io.FixedLenFeature, columnar.VarLenFeatureWithRank
Invalid = tf.errors.InvalidArgumentError

PARTY = record(
    "party",
    id="long",
    host=record("host", name="string", age=["null", "int"]),
    guests=array(record("guest", name="string", gender="string", seat="int")),
    grid=array(array("float")),
    rooms={"type": "map", "values": record("room", size="double")},
    note=["null", "int", "string"],
)
GUESTS = [("Al", "male", 4), ("Bo", "female", 0), ("Cy", "male", 2)]
PARTIES = [
    {
        "id": -(1 << 62),
        "host": {"name": "Cy", "age": 30},
        "guests": [dict(zip(("name", "gender", "seat"), x, strict=True)) for x in GUESTS],
        "grid": [[1, 2], [3]],
        "rooms": {"a.b": {"size": 2.5}},
        "note": 7,
    },
    {
        "id": 2,
        "host": {"name": "é", "age": None},
        "guests": [],
        "grid": [[4]],
        "rooms": {},
        "note": "x",
    },
]
ROW = record("row", id="int", name="string")
ROWS = [{"id": number, "name": "n" * (number % 5)} for number in range(60)]


def parse(features, records=None):
    return columnar.parse_avro(records or encode(PARTY, PARTIES), json.dumps(PARTY), features)


@pytest.mark.parametrize(
    ("path", "feature", "want"),
    [
        ("id", Fixed([], tf.int64), [-(1 << 62), 2]),
        ("host.name", Fixed([], tf.string), [b"Cy", "é".encode()]),
        ("host.age", Fixed([], tf.int32, -1), [30, -1]),
        ("guests[*].seat", Fixed([4], tf.int32, [6, 7, 8, 9]), [[4, 0, 2, 9], [6, 7, 8, 9]]),
        ("guests[2].name", Fixed([], tf.string, "nobody"), [b"Cy", b"nobody"]),
        ("grid[*][*]", Fixed([2, 2], tf.float32, 9), [[[1, 2], [3, 9]], [[4, 9], [9, 9]]]),
        ("grid[*][*]", Lists(tf.float32, 2), [[[1, 2], [3, 0]], [[4, 0], [0, 0]]]),
        ("grid[0][*]", tf.io.VarLenFeature(tf.float32), [[1, 2], [4, 0]]),
        ("rooms['a.b'].size", Fixed([], tf.float64, 0), [2.5, 0]),
        ("guests[gender='male'].name", Lists(tf.string), [[b"Al", b"Cy"], [b"", b""]]),
        ("guests[name=@host.name].seat", Lists(tf.int32), [[2], [0]]),
        ("note:string", Fixed([], tf.string, ""), [b"", b"x"]),
        (
            "guests",
            tf.io.SparseFeature("seat", "name", tf.string, 5),
            [[b"Bo", b"", b"Cy", b"", b"Al"], [b""] * 5],
        ),
        (
            "any",
            tf.io.SparseFeature("@guests[*].seat", "@guests[*].seat", tf.int32, 5),
            [[0, 0, 2, 0, 4], [0] * 5],
        ),
    ],
)
def test_paths(path, feature, want):
    assert plain(parse({path: feature})[path]).tolist() == want
    # The schema is a tensor here, so the plan is made when the graph runs.
    inputs = tf.data.Dataset.from_tensors((encode(PARTY, PARTIES), json.dumps(PARTY)))
    inputs = inputs.map(lambda *x: columnar.parse_avro(*x, {path: feature})[path])
    assert inputs.element_spec.shape.rank == np.ndim(want)
    assert plain(inputs.get_single_element()).tolist() == want


@pytest.mark.parametrize(
    ("path", "feature", "message"),
    [
        ("host.nam", Fixed([], tf.string), r"'nam'.*\['name', 'age'\]"),
        ("id", Fixed([], tf.string), "the schema has long"),
        ("id", Fixed([], tf.int32), "int32 cannot hold"),
        ("id[", Fixed([], tf.int64), "no path"),
        ("host.age", Fixed([], tf.int32), "record 1.*no default"),
        ("guests[*].seat", Fixed([2], tf.int32, 0), "too many"),
        ("grid[*][*]", Lists(tf.float32), "2 levels"),
        ("guests", tf.io.SparseFeature("seat", "name", tf.string, 4), "index 4"),
    ],
)
def test_features_that_do_not_fit(path, feature, message):
    with pytest.raises((ValueError, Invalid), match=message):
        parse({path: feature})


def test_every_cut_record_is_refused():
    whole = encode(PARTY, PARTIES)[0]
    for cut in range(len(whole)):
        with pytest.raises(Invalid, match="record 1"):
            parse({"id": Fixed([], tf.int64)}, [whole, whole[:cut]])


@pytest.mark.parametrize("codec", ["null", "deflate", "snappy", "bzip2", "xz", "zstandard"])
def test_containers(tmp_path, codec):
    write(path := tmp_path / "rows.avro", ROW, ROWS, codec=codec)
    assert list(columnar.AvroRecordDataset(path).as_numpy_iterator()) == encode(ROW, ROWS)
    data = path.read_bytes()
    for bad in (data[:-1], data[:-20], data[:30], data[:-30] + b"\xff" * 14 + data[-16:], b"PAR1"):
        path.write_bytes(bad)
        with pytest.raises((tf.errors.DataLossError, Invalid), match=r"rows\.avro"):
            list(columnar.AvroRecordDataset(path).batch(99))


def test_reader_schemas(tmp_path):
    write(path := tmp_path / "rows.avro", ROW, ROWS)
    grown = record("row", id="double", city="string")
    grown["fields"][1]["default"] = "Lima"
    for schema in (record("row", name="string", id="int"), record("row", name="string"), grown):
        got = columnar.AvroRecordDataset(path, reader_schema=json.dumps(schema)).batch(99)
        assert got.get_single_element().numpy().tolist() == encode(schema, ROWS)


def test_a_schema_that_doubles_at_each_level_does_not_hang(tmp_path):
    schema = record("level0", x="int")
    for level in range(1, 40):
        schema = record(f"level{level}", a=["null", schema], b=["null", f"level{level - 1}"])
    text = write(path := tmp_path / "deep.avro", schema, [{"a": None, "b": None}])
    dataset = columnar.AvroRecordDataset(path, reader_schema=text + " ")
    assert list(dataset.as_numpy_iterator()) == [bytes(2)]
    with pytest.raises(ValueError, match="more than 100000 fields"):
        serialization.decode_avro(b"", text)


def test_many_files(tmp_path):
    paths = [str(tmp_path / f"{number}.avro") for number in range(2)]
    schema, _ = (write(path, ROW, ROWS[i::2]) for i, path in enumerate(paths))
    for names in (paths, tf.constant(paths), tf.data.Dataset.from_tensor_slices(paths)):
        for reads, want in ((None, ROWS[::2] + ROWS[1::2]), (2, ROWS)):
            dataset = columnar.AvroRecordDataset(names, None, reads, reads)
            assert list(dataset.as_numpy_iterator()) == encode(ROW, want)
    for reads, calls in ((None, 2), (1, 2), (2, 0)):
        with pytest.raises(ValueError, match="num_parallel_calls"):
            columnar.AvroRecordDataset(paths, None, reads, calls)

    def ids(count, **options):
        features = {"id": Fixed([], tf.int32)}
        dataset = columnar.make_avro_record_dataset(
            tmp_path / "*.avro", features, 25, schema, **options
        )
        return [batch["id"].numpy().tolist() for batch in dataset.take(count)]

    assert np.concatenate(ids(9, shuffle=False, num_epochs=1)).tolist() == [
        *range(0, 60, 2),
        *range(1, 60, 2),
    ]
    shuffled = ids(12, shuffle_seed=1)
    assert sorted(np.ravel(shuffled)) == sorted([*range(60)] * 5) and shuffled[0] != sorted(
        shuffled[0]
    )


def test_atds(tmp_path):
    sparse = record("sparse", indices0=array("long"), indices1=array("long"), values=array("float"))
    schema = record(
        "row", label="boolean", pair=array("int"), coo=sparse, words=array(array("string"))
    )
    rows = [
        {
            "label": True,
            "pair": [1, 2],
            "coo": {"indices0": [1], "indices1": [2], "values": [5]},
            "words": [["a"], ["b", "c"]],
        },
        {
            "label": False,
            "pair": [3, 4],
            "coo": {"indices0": [], "indices1": [], "values": []},
            "words": [[], ["d"]],
        },
    ]
    write(path := tmp_path / "a.avro", schema, [*rows, rows[0]])
    features = {
        "label": atds.DenseFeature([], tf.bool),
        "pair": atds.DenseFeature([2], tf.int32),
        "coo": atds.SparseFeature([2, -1], tf.float32),
        "words": atds.VarlenFeature([2, -1], tf.string),
    }
    names = tf.data.Dataset.from_tensors(str(path))
    for dataset in (
        ATDSDataset(path, 2, features, True),
        names.flat_map(lambda x: ATDSDataset(x, 2, features, True)),
    ):
        (batch,) = dataset
        assert {key: plain(value).tolist() for key, value in batch.items()} == {
            "label": [True, False],
            "pair": [[1, 2], [3, 4]],
            "coo": [[[0, 0, 0], [0, 0, 5]], [[0, 0, 0], [0, 0, 0]]],
            "words": [[[b"a", b""], [b"b", b"c"]], [[b"", b""], [b"d", b""]]],
        }


def test_messages_go_both_ways():
    inner = record(
        "inner", flag="boolean", kind={"type": "enum", "name": "k", "symbols": ["a", "b"]}
    )
    schema = record(
        "m", n=["null", "long"], x="float", y="double", s=["bytes", "null"], inner=["null", inner]
    )
    rows = [
        {
            "n": -(1 << 63),
            "x": 1.5,
            "y": 1e300,
            "s": b"\0\xff",
            "inner": {"flag": True, "kind": "b"},
        },
        {"n": 3, "x": -2.0, "y": 0.0, "s": b"", "inner": {"flag": False, "kind": "a"}},
    ]
    data, text = encode(schema, rows), json.dumps(schema)
    decoded = serialization.decode_avro(data, text)
    assert decoded["n"].numpy().tolist() == [-(1 << 63), 3] and decoded["y"][0] == 1e300
    assert decoded["inner"]["kind"].numpy().tolist() == [b"b", b"a"]
    assert serialization.encode_avro(decoded, text).numpy().tolist() == data
    trip = tf.data.Dataset.from_tensor_slices(data).map(
        lambda x: serialization.encode_avro(serialization.decode_avro(x, text), text)
    )
    assert trip.element_spec.shape == [] and list(trip.as_numpy_iterator()) == data
    (nulls,) = encode(schema, [rows[0] | dict.fromkeys(["n", "s", "inner"])])
    got = plain(serialization.decode_avro(nulls + bytes(100), text))
    assert (got["n"], got["s"], got["inner"]["flag"]) == (0, b"", False)
    with pytest.raises(ValueError, match=r"'guests'.*parse_avro"):
        serialization.decode_avro(data, json.dumps(PARTY))
    with pytest.raises(Invalid, match=r"inner\.kind"):
        serialization.encode_avro(rows[0] | {"inner": {"flag": True, "kind": "z"}}, text)


def test_a_stored_plan_still_parses():
    """The plan that a graph holds for a long `id`, and for `tags[*]` as sparse strings."""
    plan = (
        b"tfio-avro/1\n\x08\x18\x00\x04\x02\x04\x00\x06\x00\x00\x00\x14\x00\x02\x06\x00\x0e\x00"
        b"\x00\x00\x04\x02\x00\x04\x00\x00\x00\x04\x00\x04\x00\x02\x00\x02\x00\x00\x04\x04id\x00"
        b"\x12\x00\x00\x02\x00\x02t\x02\x0e\x02\x01\x00\x02\x02"
    )
    dtypes = [tf.int64, tf.int64, tf.string, tf.int64]
    found = library.ops.io_parse_avro([b"\x0e\x04\x02a\x02b\x00"], plan, dtypes=dtypes)
    assert [x.numpy().tolist() for x in found] == [[7], [[0, 0], [0, 1]], [b"a", b"b"], [1, 2]]
