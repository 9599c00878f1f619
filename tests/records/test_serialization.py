"""decode_json, and saved datasets."""

import json
import random

import numpy as np
import pytest
import tensorflow as tf
import yaml

import tensorflow_io as tfio
from tests.support.elements import assert_same, rows_of

serialization, Spec = tfio.experimental.serialization, tf.TensorSpec
decode = serialization.decode_json


def test_a_document_and_a_batch():
    specs = {
        "z/~": Spec([], tf.uint64),
        "é": {"grid": Spec([2, None], tf.float32), "tags": Spec([None], tf.string)},
        "pair": (Spec([], tf.bool), Spec([2], tf.int8)),
    }
    first = {
        "z/~": (1 << 64) - 1,
        "é": {"grid": [[1, 2], [3, 4]], "tags": ["😀\n", None]},
        "pair": [True, [1, -2.0]],
    }
    second = {
        "z/~": 0,
        "é": {"grid": [[5], [6]], "tags": None},
        "pair": [False, [3, 4]],
        "more": {},
    }
    texts = ["\ufeff" + json.dumps(first, indent=1), json.dumps(second, ensure_ascii=False)]
    got = decode(texts[0], specs)
    assert got["z/~"].numpy() == first["z/~"] and got["pair"][1].numpy().tolist() == [1, -2]
    assert got["é"]["tags"].numpy().tolist() == ["😀\n".encode(), b""]
    batches = tf.data.Dataset.from_tensors(texts).map(lambda x: decode(x, specs))
    assert batches.element_spec["pair"][1].shape == [2, 2]
    (batch,) = batches
    assert batch["é"]["grid"].to_list() == [[[1, 2], [3, 4]], [[5], [6]]]
    assert batch["é"]["tags"].row_lengths().numpy().tolist() == [2, 0]


def test_numbers_and_strings_are_exactly_pythons():
    rng = random.Random(0)
    numbers = [rng.uniform(-1, 1) * 10 ** rng.randint(-300, 300) for _ in range(500)]
    numbers += [round(rng.uniform(-1e4, 1e4), rng.randint(0, 9)) for _ in range(500)]
    numbers += [float("inf"), -float("inf"), float("nan"), 10**30]
    np.testing.assert_array_equal(
        decode(json.dumps(numbers), Spec([None], tf.float64)), np.array(numbers, float)
    )
    words = ["".join(rng.choices('a"\\/\0\t\x7fé\u2028😀', k=5)) for _ in range(200)]
    assert [x.decode() for x in decode(json.dumps(words), Spec([None], tf.string)).numpy()] == words


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"b": 1}', "no /a"),
        ('{"a": ["1", "2"]}', "/a holds a string"),
        ('{"a": [1, null]}', "/a holds null"),
        ('{"a": [1, 1.5]}', "holds 1.5"),
        ('{"a": [1, 3000000000]}', "int32 cannot"),
        ('{"a": [1]}', "1 values"),
        ('{"a": [1, 2]', "ends at byte 12"),
        ('{"a": [1, 2]} {}', "one document"),
        ("[" * 1000, "limit of 200"),
        ("", "not JSON"),
    ],
)
def test_bad_json(text, message):
    with pytest.raises(tf.errors.InvalidArgumentError, match=f"document 1 .*{message}"):
        decode(['{"a": [1, 2]}', text], {"a": Spec([2], tf.int32)})


def test_save_and_load(tmp_path):
    columns = {"x": np.arange(280.0).reshape(70, 2, 2), "flag": np.arange(70) % 3 == 0}
    columns["s"] = [b"a\0" * number for number in range(70)]
    dataset, paths = (
        tf.data.Dataset.from_tensor_slices(columns),
        (tmp_path / "a", tmp_path / "a.yaml"),
    )
    serialization.save_dataset(dataset, *paths)
    assert yaml.safe_load(paths[1].read_text())["x"] == {"dtype": 2, "shape": [2, 2]}
    loaded = serialization.load_dataset(*paths)
    assert [loaded.element_spec[key].dtype for key in columns] == [tf.float32, tf.int64, tf.string]
    assert_same(rows_of(loaded), rows_of(dataset))
    with pytest.raises(ValueError, match="fixed shapes"):
        serialization.save_dataset(dataset.batch(3), *paths)
    paths[1].write_text("- 1")
    with pytest.raises(ValueError, match=r"a\.yaml.*not a header"):
        serialization.load_dataset(*paths)


def test_a_saved_column_of_size_zero(tmp_path):
    paths = str(tmp_path / "data"), str(tmp_path / "header")
    rows = tf.data.Dataset.range(3).map(lambda n: {"n": n, "none": tf.zeros([2, 0])})
    serialization.save_dataset(rows, *paths)
    loaded = serialization.load_dataset(*paths)
    assert loaded.element_spec == rows.element_spec
    assert [(int(row["n"]), row["none"].shape) for row in loaded] == [(n, [2, 0]) for n in range(3)]


def test_a_failed_save_leaves_the_earlier_one(tmp_path):
    paths = str(tmp_path / "a.tfrecord"), str(tmp_path / "a.yaml")
    rows = tf.data.Dataset.from_tensor_slices({"x": [2.0, 1.0, 0.0]})
    serialization.save_dataset(rows, *paths)
    failing = rows.map(lambda row: {"x": tf.debugging.check_numerics(1 / row["x"], "bad")})
    with pytest.raises(tf.errors.InvalidArgumentError):
        serialization.save_dataset(failing, *paths)
    assert [float(row["x"]) for row in serialization.load_dataset(*paths)] == [2, 1, 0]
