"""What is particular to each binary format, and the old library's spellings."""

import collections
import datetime
import decimal
import json
import random
import warnings

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tests.tables import helpers
from tests.tables.helpers import columns, h5py, lmdb, pa, plain, read, rows, table


def test_parquet_keys(tmp_path):
    data = {"n": [1, 2], "s": [{"x": 0.5}, {"x": None}], "a": [[10, 11], [20]]}
    path = helpers.write_parquet(tmp_path / "a.parquet", data)
    dataset = tfio.IODataset.from_parquet(path)
    assert isinstance(dataset.element_spec, collections.OrderedDict)
    assert list(dataset.element_spec) == [b"n", b"s.x", b"a.list.element"]
    assert len(dataset) == 2
    assert rows(dataset)[1] == {b"n": 2, b"s.x": None, b"a.list.element": [20]}
    chosen = tfio.IODataset.from_parquet(path, ["a", "s.x", "n"], name="scope")
    assert list(next(iter(chosen))) == ["a", "s.x", "n"]
    assert list(tfio.IODataset.from_parquet(path, [b"n"]).element_spec) == [b"n"]
    specs = {"n": tf.TensorSpec([], tf.int32)}
    assert tfio.IODataset.from_parquet(path, specs).element_spec == specs

    tensor = tfio.IOTensor.from_parquet(path)
    assert plain(tensor.columns) == plain(tensor.keys) == ["n", "s.x", "a.list.element"]
    assert plain(tensor(tensor.columns[2])[0]) == plain(tensor("a")[-2]) == [10, 11]
    assert (plain(tensor(b"n").shape), plain(tensor("n")[:1]), len(tensor("n"))) == ([2], [1], 2)
    assert rows(tensor.to_dataset()) == helpers.records(data)


def test_parquet_strings_across_pages_and_row_groups(tmp_path):
    data = {"id": list(range(9000)), "s": [f"é{i:05d}" * (i % 9) for i in range(9000)]}
    options = {"data_page_size": 512, "write_batch_size": 50, "use_dictionary": False}
    path = helpers.write_parquet(tmp_path / "a.parquet", data, row_group_size=700, **options)
    assert read(path) == data


def test_parquet_in_a_parallel_interleave(tmp_path):
    paths = [str(helpers.write_parquet(tmp_path / f"{i}", table(30 * i))) for i in range(4)]
    specs = {"s": tf.TensorSpec([], tf.string), "id": tf.TensorSpec([], tf.int64)}
    dataset = tf.data.Dataset.from_tensor_slices(paths).interleave(
        lambda name: tfio.IODataset.from_parquet(name, specs), 4, num_parallel_calls=4
    )
    assert sorted((row["id"], row["s"]) for row in rows(dataset)) == [
        (i, f"é{i}") for i in range(120)
    ]


def test_parquet_blocks_stay_small_when_a_dictionary_hides_long_strings(tmp_path):
    words = pa.DictionaryArray.from_arrays(np.zeros(3000, "i1"), ["x" * 20_000])
    path = helpers.write_parquet(
        tmp_path / "a", {"s": words}, row_group_size=3000, store_schema=False
    )
    source = tfio.read(path)._last.reader.rows.source
    sizes = [len(block[0].data) for block in source.read(0, 0)]
    assert sum(sizes) == 3000 * 20_000
    assert max(sizes) <= 16 << 20


def test_tables_with_no_rows_and_repeated_names(tmp_path):
    for write in (helpers.write_parquet, helpers.write_arrow, helpers.write_orc):
        dataset = tfio.read(write(tmp_path / write.__name__, pa.table(table())[:0]))
        assert (rows(dataset), dataset.element_spec["s"].dtype) == ([], tf.string)
    twice = pa.table([[1], [2]], ["a", "a"])
    for write in (helpers.write_parquet, helpers.write_arrow):
        assert read(write(tmp_path / "twice", twice), columns="a_2") == {"a_2": [2]}


def test_orc_tuples(tmp_path):
    data = {**table(0, 5000), "b": [True, False] * 2500}
    path = helpers.write_orc(tmp_path / "a.orc", data)
    assert columns(tfio.IODataset.from_orc(path)) == tuple(data.values())
    assert columns(tfio.IODataset.from_orc(path, columns=["x"])) == data["x"]


def test_feather(tmp_path):
    feather = pytest.importorskip("pyarrow.feather")
    for version in (1, 2):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            feather.write_feather(pa.table(table()), tmp_path / f"{version}", version=version)
        tensor = tfio.IOTensor.from_feather(tmp_path / f"{version}")
        assert {name: plain(tensor(name).to_tensor()) for name in tensor.columns} == table()


def test_one_huge_record_batch(tmp_path):
    values = np.arange(5_000_000)
    dataset = tfio.read(helpers.write_arrow(tmp_path / "a", {"x": values}, size=len(values)))
    np.testing.assert_array_equal(np.concatenate([b["x"] for b in dataset.batch(1 << 19)]), values)


@pytest.mark.parametrize("codec", ["null", "deflate", "snappy", "bzip2"])
def test_avro_blocks_and_codecs(tmp_path, codec):
    data = table(0, 20_000 if codec == "null" else 50)
    path = helpers.write_avro(tmp_path / "a.avro", data, codec=codec)
    schema = json.dumps(helpers.avro_schema({"id": "long", "s": "string", "x": "double"}))
    assert columns(tfio.IODataset.from_avro(path, schema)) == tuple(data.values())
    assert plain(tfio.IOTensor.from_avro(path, schema)("x")[-1]) == data["x"][-1]


def test_avro_types(tmp_path):
    node = {
        "type": "record",
        "name": "node",
        "fields": [{"name": "next", "type": ["null", "node"]}],
    }
    point = {"type": "record", "name": "point", "fields": [{"name": "x", "type": "float"}]}
    kinds = {
        "n": (["long", "null"], [1, None], [1, -1]),
        "s": (["null", "string"], [None, "b"], ["", "b"]),
        "wide": (["int", "double"], [1, 2.5], [1.0, 2.5]),
        "e": ({"type": "enum", "name": "e", "symbols": ["A", "B"]}, ["B", "A"], ["B", "A"]),
        "t": ({"type": "long", "logicalType": "timestamp-micros"}, [1, 2**62], [1, 2**62]),
        "day": ({"type": "int", "logicalType": "date"}, [datetime.date(1970, 1, 3), 0], [2, 0]),
        "d": (
            {"type": "bytes", "logicalType": "decimal", "precision": 5, "scale": 2},
            [decimal.Decimal("1.10")] * 2,
            [1.1, 1.1],
        ),
        "p": (point, [{"x": 1}, {"x": 2}], {"x": [1, 2]}),
        "ps": ({"type": "array", "items": "point"}, [[{"x": 3}], []], {"x": [[3], []]}),
        "m": (
            {"type": "map", "values": "int"},
            [{"a": 1}, {}],
            {"key": [["a"], []], "value": [[1], []]},
        ),
        "either": (["int", "string"], [1, "a"], None),
        "chain": (node, [{"next": None}] * 2, None),
    }
    fields, data, expected = ({name: each[i] for name, each in kinds.items()} for i in range(3))
    path = helpers.write_avro(tmp_path / "a.avro", data, fields)
    with pytest.warns(UserWarning, match="'either'|'chain.next'"):
        assert read(path, fill={"n": -1}) == {k: v for k, v in expected.items() if v is not None}
    reader = helpers.avro_schema({"e": fields["e"]})
    reader["fields"].append({"name": "added", "type": "int", "default": 7})
    assert rows(tfio.IODataset.from_avro(path, json.dumps(reader))) == [("B", 7), ("A", 7)]


def test_avro_cut_anywhere_in_a_block(tmp_path):
    data = helpers.write_avro(tmp_path / "a.avro", table(0, 100)).read_bytes()
    last = data.rindex(data[-16:], 0, -16) + 16
    for end in (last + 1, last + 2, last + 5, len(data) - 16, len(data) - 1):
        (path := tmp_path / f"{end}.avro").write_bytes(data[:end])
        with pytest.raises(tf.errors.DataLossError, match=path.name):
            read(path)


@pytest.fixture
def kinds(tmp_path):
    with h5py.File(tmp_path / "kinds.h5", "w") as file:
        file["vlen"] = np.array(["a", "", "naïve"], h5py.string_dtype())
        file["fixed"] = np.array([b"ab", b"wxyz"], "S4")
        file["title"], file["scale"] = "one string", 2.5
        file["g/flags"] = np.array([True, False, True])
        file["g/half"] = np.array([0.5, 1, 2], ">f2")
        file["complex"] = np.array([1 + 2j], "c8")
        file["table"] = np.array([(1, [0.5, 1])], [("id", "i4"), ("w", "f8", 2)])
        file.create_dataset("grid", data=np.arange(12).reshape(3, 4), compression="gzip")
        file.create_dataset("lists", (2,), h5py.vlen_dtype("i4"))[0] = [1, 2]
        file["link"], file["dangling"] = h5py.SoftLink("/g/half"), h5py.SoftLink("/nowhere")
        file.create_dataset("references", (1,), h5py.ref_dtype)
    return str(tmp_path / "kinds.h5")


def test_hdf5_tensors(kinds):
    expected = {
        "/vlen": ["a", "", "naïve"],
        "/fixed": ["ab", "wxyz"],
        "/title": "one string",
        "/scale": 2.5,
        "/g/flags": [True, False, True],
        "/g/half": [0.5, 1, 2],
        "/link": [0.5, 1, 2],
        "/complex": [1 + 2j],
        "/lists": [[1, 2], []],
        "/grid": np.arange(12).reshape(3, 4).tolist(),
    }
    tensors = tfio.IOTensor.from_hdf5(kinds)
    assert set(plain(tensors.keys)) == {*expected, "/table"}
    assert {name: plain(tensors(name).to_tensor()) for name in expected} == expected
    assert len(tensors.spec) == len(tensors.keys)
    assert (plain(tensors("/grid").shape), plain(tensors("/scale").shape)) == ([3, 4], [])
    assert plain(tensors("grid")[-2:, 1:3]) == [[5, 6], [9, 10]]
    assert plain(tensors("/table")("w")[0]) == [0.5, 1]


def test_hdf5_datasets(kinds):
    grid = tfio.IODataset.from_hdf5(kinds, "/grid")
    assert (len(grid), grid.element_spec) == (3, tf.TensorSpec([4], tf.int64))
    assert rows(tfio.IODataset.from_hdf5(kinds, "/table")) == [{"id": 1, "w": [0.5, 1]}]
    assert read(kinds, columns=["g"]) == {"g": {"flags": [True, False, True], "half": [0.5, 1, 2]}}
    with (
        pytest.warns(UserWarning, match="left out"),
        pytest.raises(ValueError, match="differ in length"),
    ):
        tfio.read(kinds)
    with pytest.raises(ValueError, match=r"kinds\.h5: it has no dataset '/gird'.*'/grid'"):
        tfio.IODataset.from_hdf5(kinds, "/gird")
    next(iter(grid))
    h5py.File(kinds, "w").close()  # Nothing holds the file.


@pytest.mark.parametrize("spare", [0, 18])
def test_hdf5_heap_that_would_loop_for_ever(tmp_path, spare):
    data = bytearray(helpers.write_hdf5(tmp_path / "a.h5", {"s": ["a", "b"]}).read_bytes())
    start = data.index(b"GCOL") + 16
    data[start : start + 16], data[start - 9] = bytes(16), spare
    (tmp_path / "b.h5").write_bytes(data)
    with pytest.raises(ValueError, match=r"b\.h5.*damaged"):
        tfio.read(tmp_path / "b.h5")


def test_hdf5_in_a_graph(kinds):
    @tf.function
    def load(name, start):
        tensors = tfio.IOTensor.from_hdf5(name, {"/grid": tf.int64, "/scale": tf.float64})
        return tensors("/grid")[start:, :2], tensors("/grid").shape, tensors("/scale").to_tensor()

    assert plain(load(tf.constant(kinds), tf.constant(2))) == ([[8, 9]], [3, 4], 2.5)
    dataset = tf.data.Dataset.from_tensors(kinds).flat_map(
        lambda name: tfio.IODataset.from_hdf5(name, "/grid", tf.TensorSpec([4], tf.int64))
    )
    assert columns(dataset) == np.arange(12).reshape(3, 4).tolist()


def test_numpy_files(tmp_path):
    load = tfio.experimental.IODataset.from_numpy_file
    grid = np.arange(24, dtype=">i2").reshape(2, 3, 4)
    np.savez_compressed(tmp_path / "a.npz", np.asfortranarray(grid), np.array(["é", "b"]))
    assert columns(load(tmp_path / "a.npz")) == (grid.tolist(), ["é", "b"])
    traced = tf.data.Dataset.from_tensors(str(tmp_path / "a.npz")).flat_map(
        lambda name: load(name, (tf.TensorSpec([None, 3, 4], tf.int16), tf.string))
    )
    assert rows(traced)[1] == (grid[1].tolist(), "b")
    for words in ([b"", b"ab", b"c"], [b"a\0b", b""]):
        np.save(tmp_path / f"{len(words)}.npy", words)
        assert columns(load(tmp_path / f"{len(words)}.npy")) == {"": plain(words)}
    np.save(tmp_path / "b.npy", big := np.arange(1_500_000))
    assert rows(load(tmp_path / "b.npy").skip(len(big) - 1)) == [{"": len(big) - 1}]
    np.save(tmp_path / "c.npy", np.array([(1, "NaT")], [("n", "u1"), ("t", "M8[s]")]))
    assert read(tmp_path / "c.npy", fill={"values.t": -1}) == {"values": {"n": [1], "t": [-1]}}
    np.savez(tmp_path / "d.npz", x=[1, 2], y=[1], objects=np.array([{}, {}]))
    assert rows(load(tmp_path / "d.npz", {"x": tf.int64})) == [{"x": 1}, {"x": 2}]
    with pytest.raises(ValueError, match="pickles are never loaded"):
        tfio.read(tmp_path / "d.npz", columns="objects")


def test_numpy_in_memory():
    grid = np.arange(6).reshape(2, 3)
    dataset = tfio.experimental.IODataset.from_numpy({"t": grid.T, "pair": (grid[0], grid[1])})
    assert rows(dataset)[2] == {"t": [2, 5], "pair": (2, 5)}
    with pytest.raises(ValueError, match="one length"):
        tfio.experimental.IODataset.from_numpy((grid, grid.T))


@pytest.mark.parametrize("version", [0, 1])
def test_lmdb(tmp_path, version):
    chance = random.Random(0)
    sizes = [0, 1, 10, 300, 2100, 9000]
    items = {
        chance.randbytes(chance.randint(1, 60)): chance.randbytes(chance.choice(sizes))
        for _ in range(3000)
    }
    path = helpers.write_lmdb(tmp_path / "db", items, lib_version=version)
    with lmdb.open(str(path)) as env, env.begin() as txn:
        expected = list(txn.cursor())
        dataset = tfio.IODataset.from_lmdb(path)
        for each in (dataset, dataset, tfio.IODataset.from_lmdb(path / "data.mdb")):
            assert list(zip(*next(each.batch(5000).as_numpy_iterator()), strict=True)) == expected
    tensor = tfio.IOTensor.from_lmdb(path)
    assert [key.numpy() for key in tensor] == sorted(items)
    assert tensor[list(items)].numpy().tolist() == list(items.values())
    assert tensor[expected[7][0]].numpy().tolist() == [expected[7][1]]
    with pytest.raises(tf.errors.InvalidArgumentError, match="no key b'absent'"):
        tensor["absent"]


@pytest.mark.parametrize("version", [0, 1])
def test_lmdb_sub_databases(tmp_path, version):
    with lmdb.open(str(tmp_path), max_dbs=2, lib_version=version) as env:
        assert rows(tfio.IODataset.from_lmdb(tmp_path)) == []
        with env.begin(env.open_db(b"train"), write=True) as txn:
            txn.put(b"a", b"b")
    assert rows(tfio.IODataset.from_lmdb(tmp_path, database="train")) == [("a", "b")]
    with pytest.raises(tf.errors.InvalidArgumentError, match="database='train'"):
        read(tmp_path)


def test_pcap(tmp_path):
    dpkt = pytest.importorskip("dpkt")
    packets = [(1_600_000_000.25, "abc"), (1_600_000_001.5, "defgh")]
    for module in (dpkt.pcap, dpkt.pcapng):
        with open(path := tmp_path / module.__name__, "wb") as file:
            writer = module.Writer(file)
            for time, data in packets:
                writer.writepkt(data.encode(), time)
        dataset = tfio.IODataset.from_pcap(path, capacity=1)
        assert rows(dataset) == rows(dataset) == packets
    path = helpers.write_pcap(tmp_path / "nano", [(1, 500_000_000, b"a")], ">", 0xA1B23C4D)
    assert rows(tfio.IODataset.from_pcap(path)) == [(1.5, "a")]
    path.write_bytes(path.read_bytes()[:32] + b"\xff" * 9)
    with pytest.raises(
        tf.errors.InvalidArgumentError, match=r"nano.*claims a record of 4294967295"
    ):
        read(path)


@pytest.mark.parametrize("write", [helpers.write_tar, helpers.write_zip])
def test_samples(tmp_path, write):
    members = {
        "./a/1.JPG": b"\xff",
        "./a/1.cls": b"3",
        "./a/._1.JPG": b"?",
        "a/2.seg.png": b"p",
        "a/2.cls": b"4\n",
    }
    assert read(write(tmp_path / "shard", members), dtypes={"cls": tf.int64}) == {
        "__key__": ["a/1", "a/2"],
        "jpg": ["\udcff", ""],
        "cls": [3, 4],
        "seg.png": ["", "p"],
    }


def test_tar_loses_nothing_in_silence(tmp_path):
    path = helpers.write_tar(tmp_path / "a.tar", {"1.txt": b"a", "2.txt": b"b", "3.png": b"c"})
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"'png' first appears.*infer_rows="):
        read(path, infer_rows=1)
    path.write_bytes(path.read_bytes()[:2048])
    with pytest.raises(ValueError, match="cut short"):
        tfio.read(path)


@pytest.mark.parametrize("compression", [None, "GZIP", "ZLIB"])
def test_tfrecord(tmp_path, compression):
    data = {"n": [-1, 2], "s": ["a", None], "v": [[0.5], [1.5, 2.5]]}
    path = helpers.write_tfrecord(tmp_path / "a", data, compression)
    assert read(path) == {**data, "s": ["a", ""]}
    stored = rows(tf.data.TFRecordDataset(str(path), compression))
    assert read(path, parse=False) == {"record": stored}
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"'v' .*infer_rows="):
        read(path, infer_rows=1)
    declared = {"v": tf.TensorSpec([None], tf.float32)}
    assert read(path, columns=declared, infer_rows=1) == {"v": data["v"]}


def test_tfrecord_of_any_bytes(tmp_path):
    # These lengths make the file begin as gzip and zlib streams do.
    for size in (0x088B1F, 0x9C78, 3):
        with tf.io.TFRecordWriter(str(path := tmp_path / f"{size}")) as writer:
            writer.write(b"?" * size)
        assert read(path) == {"record": ["?" * size]}
    path.write_bytes(path.read_bytes().replace(b"???", b"?!?"))
    with pytest.raises(ValueError, match="fails its checksum"):
        tfio.read(path)
