"""Calls that programs for 0.37.1 make, and the structures and errors that they expect."""

import collections
import json

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tensorflow_io import arrow

h5py = pytest.importorskip("h5py")
pa = pytest.importorskip("pyarrow")
feather = pytest.importorskip("pyarrow.feather")

Pair = collections.namedtuple("Pair", ["x", "y"])
X = np.arange(6, dtype="f4").reshape(3, 2)


@pytest.fixture
def hdf5(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["clients/a/x"], file["clients/b/x"], file["w"] = X, -X[:2], np.arange(3)
    return str(tmp_path / "a.h5")


@pytest.mark.parametrize("spec", [tf.float32, tf.TensorSpec([2], tf.float32)])
@pytest.mark.parametrize("traced_file", [False, True])
def test_an_hdf5_dataset_named_in_the_graph(hdf5, spec, traced_file):
    def rows_of(file, client):
        name = tf.strings.join(["/clients", client, "x"], "/")
        return tfio.IODataset.from_hdf5(file if traced_file else hdf5, name, spec=spec)

    clients = tf.data.Dataset.from_tensor_slices(([hdf5] * 2, ["a", "b"]))
    np.testing.assert_array_equal(list(clients.flat_map(rows_of)), [*X, *-X[:2]])
    traced = tf.function(rows_of)
    assert traced(tf.constant(hdf5), tf.constant("b")).cardinality() == 2
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"a\.h5.*no dataset '/clients/c/x'"):
        traced(tf.constant(hdf5), tf.constant("c"))


def test_an_hdf5_dataset_named_in_the_graph_needs_its_type(hdf5):
    with pytest.raises(ValueError, match="Give it, as in spec="):
        tf.function(lambda name: tfio.IODataset.from_hdf5(hdf5, name))(tf.constant("/w"))


def test_hdf5_keys_while_tracing_are_keys_of_a_dict(hdf5):
    def whole(name):
        opened = tfio.IOTensor.from_hdf5(name, spec={"/w": tf.TensorSpec([None], tf.int64)})
        return {key: opened(key).to_tensor() for key in opened.keys}

    (found,) = tf.data.Dataset.from_tensor_slices([hdf5]).map(whole).as_numpy_iterator()
    assert {key: value.tolist() for key, value in found.items()} == {"/w": [0, 1, 2]}


def test_an_eager_hdf5_spec_hides_no_dataset(hdf5):
    opened = tfio.IOTensor.from_hdf5(hdf5, spec={"/w": tf.float64})
    assert [key.numpy() for key in opened.keys] == [b"/w"] and opened("/w").dtype == tf.float64
    np.testing.assert_array_equal(opened("/clients/a/x").to_tensor(), X)
    assert len(tfio.IOTensor.from_hdf5(hdf5, spec=tf.float32).keys) == 3
    rows = tfio.IODataset.from_hdf5(hdf5, "/w", spec={"/w": tf.int64, "/other": tf.string})
    assert list(rows.as_numpy_iterator()) == [0, 1, 2]


def arrow_dataset(kind, table, folder, *arguments, **options):
    columns = tuple(range(table.num_columns))
    if kind == "file":
        feather.write_feather(table, folder / "a.feather")
        return arrow.ArrowFeatherDataset(folder / "a.feather", columns, *arguments, **options)
    owner = arrow.ArrowDataset if kind == "memory" else arrow.ArrowStreamDataset
    return owner.from_record_batches(table.to_batches(), *arguments, **options)


@pytest.mark.sweep(every=3)
@pytest.mark.parametrize("kind", ["file", "memory", "stream"])
@pytest.mark.parametrize("options", [{}, {"batch_size": 2}, {"batch_mode": "auto"}], ids=str)
@pytest.mark.parametrize(
    ("types", "shapes", "row"),
    [
        (tf.int64, None, 1),
        (tf.int64, [], 1),
        (tf.int64, ([],), 1),
        (tf.int64, [None], [1, 2]),
        ((tf.int64,), ([],), (1,)),
        ([tf.int64, tf.string], None, (1, b"a")),
        ((tf.int64, (tf.int64,)), ([None], ([],)), ([1, 2], (3,))),
        (Pair(tf.int64, tf.string), ([], []), Pair(1, b"a")),
        ({"y": tf.string, "x": tf.int64}, {"y": [], "x": [None]}, {"x": [1, 2], "y": b"a"}),
    ],
)
def test_arrow_elements_have_the_structure_of_the_types(
    tmp_path, kind, options, types, shapes, row
):
    structure = tuple(types) if isinstance(types, list) else types
    values = tf.__internal__.nest.flatten_up_to(structure, row)
    table = pa.table({f"c{i}": [value] * 2 for i, value in enumerate(values)})
    first = next(iter(arrow_dataset(kind, table, tmp_path, types, shapes, **options)))
    tf.nest.assert_same_structure(first, structure)
    got = [each.numpy() for each in tf.nest.flatten(first)]
    np.testing.assert_equal(got, [[value] * 2 if options else value for value in values])


SCHEMA = json.dumps({"type": "record", "name": "r", "fields": [{"name": "n", "type": "long"}]})
LONG = tf.io.FixedLenFeature([], tf.int64)


@pytest.mark.parametrize(
    ("record", "schema", "features"),
    [
        (b"\2", SCHEMA, {"other": LONG}),
        (b"\2", SCHEMA, {"n": tf.io.FixedLenFeature([], tf.string)}),
        (b"\2", SCHEMA, {"n": tf.io.FixedLenFeature([2], tf.int64)}),
        (b"\2", SCHEMA, {"n": tf.int64}),
        (b"\2", SCHEMA, {}),
        (b"\2", "{", {"n": LONG}),
        (b"", SCHEMA, {"n": LONG}),
    ],
)
def test_an_error_of_parse_avro_is_of_both_classes(record, schema, features):
    def parse(batch):
        return tfio.experimental.columnar.parse_avro(batch, schema, features)

    with pytest.raises(tf.errors.InvalidArgumentError) as caught:
        parse([record])
    assert isinstance(caught.value, ValueError)
    with pytest.raises(tf.errors.InvalidArgumentError):
        list(tf.data.Dataset.from_tensors([record]).map(parse))


def test_an_error_of_parse_avro_is_of_both_classes_while_tracing():
    def parse(batch):
        return tfio.experimental.columnar.parse_avro(batch, SCHEMA, {"other": LONG})

    with pytest.raises(ValueError, match="names the field 'other'") as caught:
        tf.data.Dataset.from_tensors([b"\2"]).map(parse)
    assert isinstance(caught.value, tf.errors.OpError)


def test_decode_avro_raises_both_classes_too():
    with pytest.raises(tf.errors.InvalidArgumentError) as caught:
        tfio.experimental.serialization.decode_avro(b"", SCHEMA)
    assert isinstance(caught.value, ValueError)
